//! The groups of nodes that an operator has yet to look at, lowest floor first.
//!
//! Most groups of a large network never get a floor of their own: a lower one stands for them, and
//! is taken apart only if its turn comes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// At equal floors, what stands for groups comes before them, so they keep their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lead {
    /// The groups of a type of machine that are not near the operator's neighbours.
    Far(usize),
    /// A group with a floor that is quick to find, or with none.
    Rough(usize),
    Group(usize),
}

#[derive(Default)]
pub struct Leads(BinaryHeap<Reverse<(u64, Lead)>>);

impl Leads {
    /// One with an infinite floor is dropped.
    pub fn push(&mut self, floor: f64, lead: Lead) {
        if floor.is_finite() {
            // The bits of a number that is not negative rise with it.
            self.0.push(Reverse((floor.max(0.0).abs().to_bits(), lead)));
        }
    }

    pub fn pop(&mut self) -> Option<(f64, Lead)> {
        self.0.pop().map(|Reverse((floor, lead))| (f64::from_bits(floor), lead))
    }
}
