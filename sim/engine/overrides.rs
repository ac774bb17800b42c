//! The actions in force, by the value that each sets. Of two on one value, the later holds.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::model::{Action, Bandwidth, Element, LinkId, Rate, Seconds, VertexId};

/// Where actions came from. Those of one cause are taken back together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Event(usize),
    Failure(usize),
    /// The program that steps the simulation.
    Caller,
}

/// A value that actions set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dial {
    /// A source's rate or an operator's selectivity.
    Load(VertexId),
    Latency(LinkId),
    Bandwidth(LinkId),
    BandwidthBack(LinkId),
    /// Set, to any value, while the element is down.
    Outage(Element),
}

impl Dial {
    /// What an action sets, and to what; a restoration sets it to nothing.
    pub fn of(action: &Action) -> Option<(Self, Option<f64>)> {
        Some(match *action {
            Action::Move(..) | Action::Scale(..) | Action::Admit(_) => return None,
            Action::SetRate(vertex, Rate(value)) | Action::SetSelectivity(vertex, value) => {
                (Self::Load(vertex), Some(value))
            }
            Action::SetLatency(link, Seconds(value)) => (Self::Latency(link), Some(value)),
            Action::SetBandwidth(link, Bandwidth(value)) => (Self::Bandwidth(link), Some(value)),
            Action::SetBandwidthBack(link, back) => (Self::BandwidthBack(link), Some(back.0)),
            Action::Fail(element) => (Self::Outage(element), Some(1.0)),
            Action::Restore(element) => (Self::Outage(element), None),
        })
    }

    fn turns(self) -> RangeInclusive<(Self, u64)> {
        (self, 0)..=(self, u64::MAX)
    }
}

#[derive(Debug, Default)]
pub struct Overrides {
    /// Each beginning of a cause is a turn, and they are numbered in order.
    values: BTreeMap<(Dial, u64), f64>,
    turn_of: BTreeMap<Cause, u64>,
    turns: u64,
}

impl Overrides {
    pub fn begin(&mut self, cause: Cause, actions: &[Action]) {
        self.turns += 1;
        self.turn_of.insert(cause, self.turns);
        for (dial, value) in actions.iter().filter_map(Dial::of) {
            // Nothing takes a caller's action back, so what it replaces is of no more use.
            if value.is_none() || cause == Cause::Caller {
                self.values.extract_if(dial.turns(), |_, _| true).for_each(drop);
            }
            self.values.extend(value.map(|value| ((dial, self.turns), value)));
        }
    }

    /// Takes back the actions that the cause began with.
    pub fn end(&mut self, cause: Cause, actions: &[Action]) {
        let Some(turn) = self.turn_of.remove(&cause) else { return };
        for (dial, _) in actions.iter().filter_map(Dial::of) {
            self.values.remove(&(dial, turn));
        }
    }

    pub fn get(&self, dial: Dial) -> Option<f64> {
        self.values.range(dial.turns()).next_back().map(|(_, &value)| value)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::model::{NodeId, Seed};

    #[test]
    fn the_value_in_force_is_the_last_in_a_plain_list_of_actions() {
        let r = &mut Seed::new(1).random();
        let (mut overrides, mut list) = (Overrides::default(), Vec::<(Cause, Dial, f64)>::new());
        let (vertex, node) = (VertexId::new(0), Element::Node(NodeId::new(0)));
        let mut begun = BTreeMap::<Cause, Vec<Action>>::new();
        for _ in 0..3000 {
            let cause =
                (r.random_range(0..6_usize).checked_sub(1)).map_or(Cause::Caller, Cause::Event);
            if let Some(actions) = begun.remove(&cause).filter(|_| cause != Cause::Caller) {
                overrides.end(cause, &actions);
                list.retain(|entry| entry.0 != cause);
            } else {
                let actions = [(); 2].map(|()| match r.random_range(0..4) {
                    0 => Action::Fail(node),
                    1 => Action::Restore(node),
                    _ => Action::SetRate(vertex, Rate(r.random())),
                });
                overrides.begin(cause, &actions);
                for (dial, value) in actions.iter().filter_map(Dial::of) {
                    match value {
                        Some(value) => list.push((cause, dial, value)),
                        None => list.retain(|entry| entry.1 != dial),
                    }
                }
                begun.insert(cause, actions.into());
            }
            for dial in [Dial::Load(vertex), Dial::Outage(node)] {
                let last = list.iter().rfind(|entry| entry.1 == dial);
                assert_eq!(overrides.get(dial), last.map(|entry| entry.2));
            }
        }
    }
}
