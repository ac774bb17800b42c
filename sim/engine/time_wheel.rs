//! Arrivals in order of time, at a constant cost for each: a calendar queue over a known span.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::message::Message;
use crate::model::Time;

/// The end of a list.
const NONE: u32 = u32::MAX;
const MOST_BUCKETS: f64 = 262_144.0;

#[derive(Clone, Copy, Debug)]
pub struct Arrival {
    pub message: Message,
    pub channel: u32,
    pub station: u32,
}

#[derive(Clone, Copy, Debug)]
struct WheelSlot {
    arrival: Arrival,
    /// Tells apart the arrivals on one channel at one time.
    serial: u32,
    /// The next slot of its bucket, or the next free one.
    next: u32,
}

/// Simultaneous arrivals go by channel, and then as they were added.
#[derive(Debug, Default)]
pub struct TimeWheel {
    start: Time,
    /// A bucket is 2 to this power picoseconds wide.
    width: u32,
    /// The first slot of each bucket, and a bit for each bucket that has one.
    buckets: Vec<u32>,
    filled: Vec<u64>,
    /// The buckets before this one are empty, or their slots are in `open`.
    next_bucket: usize,
    open: BinaryHeap<Reverse<(u128, u32)>>,
    slots: Vec<WheelSlot>,
    free: u32,
    serial: u32,
}

impl TimeWheel {
    /// Readies an empty wheel for the span from `start` to `end`, with about this many arrivals.
    pub fn reset(&mut self, start: Time, end: Time, arrivals: f64) {
        let buckets = (2.0 * arrivals).clamp(1.0, MOST_BUCKETS) as u64;
        self.width = ((end - start).0 / buckets).checked_ilog2().unwrap_or(0);
        let words = ((end - start).0 >> self.width) as usize / 64 + 1;
        self.filled.resize(words, 0);
        if self.buckets.len() < 64 * words {
            self.buckets.resize(64 * words, NONE);
        }
        self.slots.clear();
        (self.start, self.next_bucket, self.free, self.serial) = (start, 0, NONE, 0);
    }

    /// The arrival is within the span, and no earlier than the last one taken.
    #[inline(always)]
    pub fn add(&mut self, arrival: Arrival) {
        let bucket = ((arrival.message.time.0 - self.start.0) >> self.width) as usize;
        let slot = WheelSlot { arrival, serial: self.serial, next: self.buckets[bucket] };
        self.serial += 1;
        let mut index = self.free;
        if let Some(free) = self.slots.get_mut(index as usize) {
            self.free = std::mem::replace(free, slot).next;
        } else {
            index = self.slots.len() as u32;
            self.slots.push(slot);
        }
        if bucket < self.next_bucket {
            self.put_in_order(index);
        } else {
            self.buckets[bucket] = index;
            self.filled[bucket / 64] |= 1 << (bucket % 64);
        }
    }

    /// Takes the earliest arrival.
    #[inline(always)]
    pub fn take(&mut self) -> Option<Arrival> {
        let index = match self.open.pop() {
            Some(Reverse((_, index))) => index,
            None => self.open_bucket()?,
        };
        let slot = &mut self.slots[index as usize];
        slot.next = std::mem::replace(&mut self.free, index);
        Some(slot.arrival)
    }

    /// Gives the earliest slot of the next bucket that has any.
    #[inline(always)]
    fn open_bucket(&mut self) -> Option<u32> {
        let mut word = self.next_bucket / 64;
        while *self.filled.get(word)? == 0 {
            word += 1;
        }
        let bucket = 64 * word + self.filled[word].trailing_zeros() as usize;
        self.filled[word] &= self.filled[word] - 1;
        self.next_bucket = bucket + 1;
        let mut index = std::mem::replace(&mut self.buckets[bucket], NONE);
        if self.slots[index as usize].next == NONE {
            return Some(index);
        }
        while index != NONE {
            self.put_in_order(index);
            index = self.slots[index as usize].next;
        }
        self.open.pop().map(|Reverse((_, index))| index)
    }

    fn put_in_order(&mut self, index: u32) {
        let WheelSlot { arrival, serial, .. } = self.slots[index as usize];
        let tie = u64::from(arrival.channel) << 32 | u64::from(serial);
        self.open
            .push(Reverse((u128::from(arrival.message.time.0) << 64 | u128::from(tie), index)));
    }
}
