//! Messages in a row, as columns, so that each step reads only what it needs.

use std::ops::Range;

use super::column::Values;
use super::message::{Message, Tag};
use crate::model::Time;

/// Times and births are bare picoseconds, which is what vector code takes.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub times: &'a [u64],
    pub births: &'a [u64],
    pub tags: Values<'a, Tag>,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.times.len()
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> Message {
        let (time, birth) = (Time(self.times[index]), Time(self.births[index]));
        Message { time, birth, tag: self.tags.get(index) }
    }

    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        let (times, births) = (&self.times[range.clone()], &self.births[range.clone()]);
        Self { times, births, tags: self.tags.part(range) }
    }

    #[inline(always)]
    pub fn messages(self) -> impl Iterator<Item = Message> + 'a {
        (0..self.len()).map(move |index| self.get(index))
    }
}

/// Lists the positions of the `items` that `keep` says yes to, without a branch for each.
#[inline(always)]
pub fn pick<T>(
    positions: &mut Vec<u32>,
    items: impl ExactSizeIterator<Item = T>,
    mut keep: impl FnMut(T) -> bool,
) -> &[u32] {
    if positions.len() < items.len() {
        positions.resize(items.len(), 0);
    }
    let (positions, mut kept) = (&mut positions[..], 0);
    for (position, item) in items.enumerate() {
        positions[kept] = position as u32;
        kept += usize::from(keep(item));
    }
    &positions[..kept]
}
