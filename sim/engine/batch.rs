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

/// How many slots vector code may read or write past the last message: two vectors' worth.
pub const PADDING: usize = 16;

/// A batch of `len` messages whose columns are [`PADDING`] longer.
#[derive(Clone, Copy, Debug)]
pub struct Padded<'a> {
    pub len: usize,
    pub times: &'a [u64],
    pub births: &'a [u64],
    pub tags: Values<'a, Tag>,
}

impl<'a> Padded<'a> {
    /// `len` slots from `start` on, which may reach into the padding.
    #[inline(always)]
    pub fn window(self, start: usize, len: usize) -> Batch<'a> {
        Batch { times: self.times, births: self.births, tags: self.tags }.part(start..start + len)
    }

    /// The same, with the compiler told that the columns are equally long.
    #[inline(always)]
    pub fn even(self) -> Self {
        let slots = 0..self.times.len();
        Self { births: &self.births[slots.clone()], tags: self.tags.part(slots), ..self }
    }
}

/// Slots to write messages to, padded likewise. There are no tags if all have the same.
#[derive(Debug)]
pub struct Columns<'a> {
    pub times: &'a mut [u64],
    pub births: &'a mut [u64],
    pub tags: Option<&'a mut [Tag]>,
}

impl Columns<'_> {
    /// As [`Padded::window`].
    #[inline(always)]
    pub fn window(&mut self, start: usize, len: usize) -> Columns<'_> {
        let tags = self.tags.as_mut().map(|tags| &mut tags[start..][..len]);
        Columns {
            times: &mut self.times[start..][..len],
            births: &mut self.births[start..][..len],
            tags,
        }
    }

    /// As [`Padded::even`].
    #[inline(always)]
    pub fn even(self) -> Self {
        let (slots, Self { times, births, tags }) = (self.times.len(), self);
        Self { times, births: &mut births[..slots], tags: tags.map(|tags| &mut tags[..slots]) }
    }
}
