//! The first-in-first-out buffer that holds the messages of a channel, a queue or a window.

use std::convert::identity;
use std::ops::Range;

use super::batch::{Batch, Columns, PADDING, Padded};
use super::column::{OptionalColumn, Values, lengthen};
use super::message::{Message, Tag};
use super::vectors::vectorised;
use crate::model::Time;

/// Two buffers trade their storage for a batch of this many messages or more.
const TRADE_FROM: usize = 48;
/// Larger storage stays where it is, or in time every buffer would grow to the largest backlog.
const TRADE_UP_TO: usize = 1 << 15;
/// Storage beyond this is given back when a batch empties it, so that a burst does not leave its
/// size behind at every station. A queue at the default bound stays below it.
const KEEP_UP_TO: usize = 1 << 21;
/// One slot in this many is kept free ahead of the first message, for what a trade puts there.
const HEADROOM: usize = 16;

/// Unlike a ring, it keeps each column in one slice, so that batches run without a branch per
/// message.
#[derive(Clone, Debug, Default)]
pub struct Fifo {
    head: usize,
    tail: usize,
    times: Vec<u64>,
    births: Vec<u64>,
    tags: OptionalColumn<Tag>,
}

impl Fifo {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    #[inline(always)]
    fn held(&self) -> Range<usize> {
        self.head..self.tail
    }

    #[inline(always)]
    fn slots(&self) -> usize {
        self.times.len()
    }

    #[inline(always)]
    fn view(&self, slots: Range<usize>) -> Batch<'_> {
        let (times, births) = (&self.times[slots.clone()], &self.births[slots.clone()]);
        Batch { times, births, tags: self.tags.values(slots) }
    }

    #[inline(always)]
    pub fn all(&self) -> Batch<'_> {
        self.view(self.held())
    }

    /// The first `len` messages, of which there is one at least, for vector code.
    #[inline(always)]
    pub fn padded(&self, len: usize) -> Padded<'_> {
        let Batch { times, births, tags } = self.view(self.head..self.head + len + PADDING);
        Padded { len, times, births, tags }
    }

    #[inline(always)]
    pub fn times_mut(&mut self) -> (&mut [u64], Values<'_, Tag>) {
        (&mut self.times[self.head..self.tail], self.tags.values(self.head..self.tail))
    }

    #[inline(always)]
    pub fn first_tag(&self) -> Option<Tag> {
        (!self.is_empty()).then(|| self.tags.get(self.head))
    }

    /// The time of the first message; `NEVER` when there is none.
    #[inline(always)]
    pub fn next_time(&self) -> Time {
        if self.is_empty() { Time::NEVER } else { Time(self.times[self.head]) }
    }

    /// How many messages come strictly before `horizon`.
    #[inline(always)]
    pub fn count_before(&self, horizon: Time) -> usize {
        match &self.times[self.held()] {
            [] => 0,
            [.., last] if *last < horizon.0 => self.len(),
            times => times.partition_point(|&time| time < horizon.0),
        }
    }

    /// Takes the first `count` messages off. They stay readable until the next write.
    #[inline(always)]
    pub fn take(&mut self, count: usize) -> Batch<'_> {
        let taken = self.head..self.head + count;
        self.step(count);
        self.view(taken)
    }

    /// Takes off the first message, of which there is one.
    #[inline(always)]
    pub fn pop(&mut self) -> Message {
        let (time, birth) = (Time(self.times[self.head]), Time(self.births[self.head]));
        let message = Message { time, birth, tag: self.tags.get(self.head) };
        self.step(1);
        message
    }

    /// Takes the first `count` messages off for good.
    #[inline(always)]
    pub fn skip(&mut self, count: usize) {
        self.step(count);
        if self.slots() > KEEP_UP_TO && self.is_empty() {
            *self = Self::default();
        }
    }

    #[inline(always)]
    fn step(&mut self, count: usize) {
        self.head += count;
        if self.is_empty() {
            (self.head, self.tail) = (self.slots() / HEADROOM, self.slots() / HEADROOM);
        }
    }

    /// Keeps the first `count` messages, and gives the rest.
    pub fn truncate(&mut self, count: usize) -> Batch<'_> {
        let end = self.tail;
        self.tail = end.min(self.head + count);
        self.view(self.tail..end)
    }

    /// Moves the messages whose tags are `wanted` to the end of `into`, in order.
    pub fn extract(&mut self, wanted: impl Fn(Tag) -> bool, into: &mut Self) {
        self.extract_after(0, wanted, into);
    }

    /// The same, but the first `kept` stay.
    pub fn extract_after(&mut self, kept: usize, wanted: impl Fn(Tag) -> bool, into: &mut Self) {
        let mut others = self.head + kept..self.tail;
        let Some(first) = others.find(|&slot| wanted(self.tags.get(slot))) else { return };
        if first == self.head && self.held().all(|slot| wanted(self.tags.get(slot))) {
            return into.take_from(self, self.len(), Time::ZERO, identity);
        }
        let end = std::mem::replace(&mut self.tail, first);
        for slot in first..end {
            let message = self.view(slot..slot + 1).get(0);
            // What stays moves up, and needs no more room.
            if wanted(message.tag) { into.push(message) } else { self.push(message) }
        }
    }

    /// Has all messages reach this place at `time`, on this leg.
    pub fn restart(&mut self, time: Time, leg: usize) {
        self.times_mut().0.fill(time.0);
        self.tags.change(self.held(), |tag| tag.on_leg(leg));
    }

    /// Makes room for `count` more messages and the padding, and gives their slots.
    #[inline(always)]
    fn reserve(&mut self, count: usize) -> Range<usize> {
        if self.tail + count + PADDING > self.slots() {
            self.grow(count);
        }
        self.tail..self.tail + count
    }

    #[inline(never)]
    fn grow(&mut self, count: usize) {
        // Spare slots in proportion to what is moved keep the moving rare.
        let spare = self.len() / if self.len() > KEEP_UP_TO { 4 } else { 2 };
        let slots = self.slots().max((self.len() + spare + count + PADDING) * 9 / 8 + 8);
        let (held, head) = (self.held(), slots / HEADROOM);
        for column in [&mut self.times, &mut self.births] {
            lengthen(column, slots);
            column.copy_within(held.clone(), head);
        }
        self.tags.relocate(held.clone(), head, slots);
        (self.head, self.tail) = (head, head + held.len());
    }

    #[inline(always)]
    pub fn push(&mut self, message: Message) {
        let slot = self.reserve(1).start;
        (self.times[slot], self.births[slot]) = (message.time.0, message.birth.0);
        self.tags.push(self.held(), self.slots(), message.tag);
        self.tail += 1;
    }

    /// Lends out the times and births of `most` new messages, of which `write` counts those to keep.
    #[inline(always)]
    pub fn fill(
        &mut self,
        most: usize,
        tag: Tag,
        write: impl FnOnce(&mut [u64], &mut [u64]) -> usize,
    ) -> usize {
        let new = self.reserve(most);
        let count = write(&mut self.times[new.clone()], &mut self.births[new]);
        let places = (self.held(), self.tail..self.tail + count, self.slots());
        self.tags.write(places, Values::Same(tag), identity);
        self.tail += count;
        count
    }

    /// Appends a batch, `delay` later and with what `retag` makes of its tags.
    #[inline(always)]
    pub fn append(&mut self, batch: Batch, delay: Time, retag: impl Fn(Tag) -> Tag) {
        let new = self.reserve(batch.len());
        self.write(new, batch, delay, retag);
        self.tail += batch.len();
    }

    #[inline(always)]
    fn write(&mut self, new: Range<usize>, batch: Batch, delay: Time, retag: impl Fn(Tag) -> Tag) {
        let to = self.times[new.clone()].iter_mut().zip(&mut self.births[new.clone()]);
        for (to, (time, birth)) in to.zip(batch.times.iter().zip(batch.births)) {
            (*to.0, *to.1) = (time + delay.0, *birth);
        }
        self.tags.write((self.held(), new, self.slots()), batch.tags, retag);
    }

    /// Lends out the slots of `count` new messages, all of which `write` fills. `tag` is that of
    /// all of them, where there is one.
    #[inline(always)]
    pub fn extend(&mut self, count: usize, tag: Option<Tag>, write: impl FnOnce(Columns)) {
        let (new, held, slots) = (self.reserve(count), self.held(), self.slots());
        let padded = new.start..new.end + PADDING;
        self.tail = new.end;
        let tags = match tag {
            Some(tag) => {
                self.tags.write((held, new, slots), Values::Same(tag), identity);
                None
            }
            None => Some(&mut self.tags.spread(held, slots)[padded.clone()]),
        };
        let (times, births) = (&mut self.times[padded.clone()], &mut self.births[padded]);
        write(Columns { times, births, tags });
    }

    /// Drops the column of tags if they all agree, which spares later steps from moving it.
    #[inline(always)]
    pub fn tidy(&mut self) {
        self.tags.tidy(self.held());
    }

    /// As [`Self::append`], for the first `count` messages of `other`, which loses them.
    ///
    /// When they are most of what the two hold, the buffers trade their storage and the few other
    /// messages move instead. So along a chain a batch stays where it is, and in the cache.
    pub fn take_from(
        &mut self,
        other: &mut Self,
        count: usize,
        delay: Time,
        retag: impl Fn(Tag) -> Tag,
    ) {
        if count < TRADE_FROM {
            return self.append(other.take(count), delay, retag);
        }
        let (ours, rest) = (self.len(), other.len() - count);
        let small = self.slots().max(other.slots()) <= TRADE_UP_TO;
        // The very largest is given back once it is empty, and must not be there twice.
        let trades = small || count > KEEP_UP_TO;
        vectorised(
            #[inline(always)]
            || {
                if !(trades && ours + rest < count && ours <= other.head) {
                    self.append(other.all().part(0..count), delay, retag);
                    return other.skip(count);
                }
                std::mem::swap(self, other);
                let (rest, tag) = (self.head + count..self.tail, self.tags.same());
                self.tail = rest.start;
                if delay > Time::ZERO {
                    self.times_mut().0.iter_mut().for_each(|time| *time += delay.0);
                }
                self.tags.change(self.held(), retag);
                self.write(self.head - ours..self.head, other.take(ours), Time::ZERO, identity);
                self.head -= ours;
                let rest = self.view(rest);
                let tags = tag.map_or(rest.tags, Values::Same);
                other.append(Batch { tags, ..rest }, Time::ZERO, identity);
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use rand::RngExt;

    use super::*;
    use crate::model::Seed;

    #[test]
    fn a_burst_leaves_no_storage_behind() {
        let (mut first, mut second, count) = (Fifo::default(), Fifo::default(), KEEP_UP_TO + 1);
        first.fill(count, Tag::start(0), |_, _| count);
        second.take_from(&mut first, count, Time::ZERO, identity);
        // The two have traded their storage, and even an empty buffer has its padding.
        let mut empty = Fifo::default();
        empty.reserve(0);
        assert_eq!((first.slots(), second.len()), (empty.slots(), count));
        second.skip(count);
        assert_eq!(second.slots(), 0);
    }

    #[test]
    fn memory_that_cannot_be_had_ends_the_run_and_not_the_process() {
        let ending = std::panic::catch_unwind(|| Fifo::default().reserve(1 << 58));
        assert!(ending.unwrap_err().is::<crate::engine::OutOfMemory>());
    }

    #[test]
    fn buffers_hold_what_plain_queues_would() {
        let random = &mut Seed::new(1).random();
        let mut buffers = <[(Fifo, VecDeque<Message>); 2]>::default();
        for step in 0..4000 {
            buffers.rotate_left(random.random_range(0..2));
            let [(fifo, plain), (other, other_plain)] = &mut buffers;
            let (count, tag) = (random.random_range(0..200), Tag::start(random.random_range(0..2)));
            let message = |at: usize| Message { time: Time(step), birth: Time(at as u64), tag };
            match random.random_range(0..6) {
                0 => {
                    fifo.push(message(count));
                    plain.push_back(message(count));
                }
                1 => {
                    fifo.fill(count + 5, tag, |times, births| {
                        times.fill(step);
                        births.iter_mut().zip(0..).for_each(|(birth, at)| *birth = at);
                        count
                    });
                    plain.extend((0..count).map(message));
                }
                2 => {
                    let count = plain.len().saturating_sub(count % 4);
                    assert!(fifo.take(count).messages().eq(plain.drain(..count)));
                }
                3 => {
                    fifo.extract(|own| own.path() == tag.path(), other);
                    other_plain.extend(plain.iter().filter(|m| m.tag.path() == tag.path()));
                    plain.retain(|m| m.tag.path() != tag.path());
                    other.tidy();
                }
                _ => {
                    let (count, delay) = (other.len().saturating_sub(count % 4), Time(step % 2));
                    fifo.take_from(other, count, delay, Tag::onward);
                    plain.extend(other_plain.drain(..count).map(|m| m.onward(delay)));
                }
            }
            for (fifo, plain) in &buffers {
                assert!(fifo.all().messages().eq(plain.iter().copied()), "step {step}");
            }
        }
    }
}
