//! Merges batches by time. Only keys take part, and the columns follow once, at the end.

use std::hint::select_unpredictable;

use super::batch::Batch;
use super::column::Values;
use super::fifo::Fifo;
use super::message::Tag;
use super::vectors::vectorised;

/// Below this many messages, one by one is quicker.
const FEW: usize = 12;

/// Buffers for merging, shared by all stations so that they stay in the cache.
#[derive(Debug, Default)]
pub struct Merger {
    /// The messages of all batches, one batch after the other.
    times: Vec<u64>,
    births: Vec<u64>,
    tags: Vec<Tag>,
    lengths: Vec<usize>,
    /// A key is a time above a position, so no two are equal and ties go by position. Each sorted
    /// run lies between a 0 and a `MAX`, which stop a merge at its ends without a test.
    keys: Vec<u64>,
    merged: Vec<u64>,
}

impl Merger {
    /// At equal times, a batch comes after those added before it.
    pub fn add(&mut self, batch: Batch) {
        self.lengths.push(batch.len());
        self.times.extend_from_slice(batch.times);
        self.births.extend_from_slice(batch.births);
        match batch.tags {
            Values::Same(tag) => self.tags.resize(self.times.len(), tag),
            Values::Each(tags) => self.tags.extend_from_slice(tags),
        }
    }

    /// Moves all that was added, in batches that are not empty, to the end of `into`.
    #[inline(never)]
    pub fn finish(&mut self, into: &mut Fifo) {
        let (count, mut start, mut first, mut last) = (self.times.len(), 0, u64::MAX, 0);
        for length in &self.lengths {
            first = first.min(self.times[start]);
            start += length;
            last = last.max(self.times[start - 1]);
        }
        let bits = count.next_power_of_two().trailing_zeros();
        if count >= FEW && (last - first + 2).leading_zeros() >= bits {
            let origin = first.wrapping_sub(1);
            self.sort_keys(origin, bits);
            let picked = self.keys[1..=count]
                .iter()
                .map(|key| (origin.wrapping_add(key >> bits), (key & ((1 << bits) - 1)) as usize));
            let columns = (&self.births[..], Values::Each(&self.tags));
            vectorised(
                #[inline(always)]
                || into.append_picked(picked, columns, |tag| tag),
            );
        } else {
            self.keys.clear();
            self.keys.extend(0..count as u64);
            self.keys.sort_by_key(|&at| self.times[at as usize]);
            let picked = self.keys.iter().map(|&at| (self.times[at as usize], at as usize));
            into.append_picked(picked, (&self.births, Values::Each(&self.tags)), |tag| tag);
        }
        self.times.clear();
        self.births.clear();
        self.tags.clear();
        self.lengths.clear();
    }

    /// Makes a run of keys for each batch, and merges them in pairs until one is left.
    fn sort_keys(&mut self, origin: u64, bits: u32) {
        let Self { times, lengths, keys, merged, .. } = self;
        let slots = times.len() + 2 * lengths.len();
        for buffer in [&mut *keys, merged].into_iter().filter(|buffer| buffer.len() < slots) {
            buffer.resize(slots, 0);
        }
        vectorised(
            #[inline(always)]
            || {
                let mut start = 0;
                for (number, &length) in lengths.iter().enumerate() {
                    let run = fenced(&mut keys[start + 2 * number..], length);
                    for (at, (key, time)) in run.iter_mut().zip(&times[start..]).enumerate() {
                        *key = time.wrapping_sub(origin) << bits | (start + at) as u64;
                    }
                    start += length;
                }
            },
        );
        while lengths.len() > 1 {
            let (mut from, mut to, pairs) = (0, 0, lengths.len().div_ceil(2));
            for pair in 0..pairs {
                let (left, right) = (lengths[2 * pair], lengths.get(2 * pair + 1).unwrap_or(&0));
                let out = fenced(&mut merged[to..], left + right);
                match right {
                    0 => out.copy_from_slice(&keys[from + 1..][..left]),
                    _ => merge_pair(&keys[from..][..out.len() + 4], left, out),
                }
                (from, to, lengths[pair]) = (from + out.len() + 4, to + out.len() + 2, out.len());
            }
            lengths.truncate(pairs);
            std::mem::swap(keys, merged);
        }
    }
}

/// The place for a run of this length, between its 0 and its `MAX`.
#[inline(always)]
fn fenced(keys: &mut [u64], length: usize) -> &mut [u64] {
    (keys[0], keys[length + 1]) = (0, u64::MAX);
    &mut keys[1..=length]
}

/// Merges two fenced runs, of which the first has `left` keys.
///
/// Each step of a merge waits for the load before it. So four run side by side: from both ends,
/// and from the middle both ways.
#[inline(never)]
fn merge_pair(keys: &[u64], left: usize, out: &mut [u64]) {
    let (half, second) = (out.len() / 2, left + 3);
    // How many of the lower half are from the first run.
    let (mut low, mut high) = (half.saturating_sub(out.len() - left), half.min(left));
    while low < high {
        let middle = (low + high) / 2;
        let more = keys[1 + middle] < keys[second + half - middle - 1];
        (low, high) = select_unpredictable(more, (middle + 1, high), (low, middle));
    }
    let up = |(a, b): &mut (usize, usize)| {
        let first = keys[*a] < keys[*b];
        let key = select_unpredictable(first, keys[*a], keys[*b]);
        (*a, *b) = (*a + usize::from(first), *b + 1 - usize::from(first));
        key
    };
    let down = |(a, b): &mut (usize, usize)| {
        let first = keys[*b] < keys[*a];
        let key = select_unpredictable(first, keys[*a], keys[*b]);
        (*a, *b) = (*a - usize::from(first), *b + usize::from(first) - 1);
        key
    };
    let (mut start, mut end) = ((1, second), (left, keys.len() - 2));
    let (mut below, mut above) = ((low, second + half - low - 1), (low + 1, second + half - low));
    let (lower, upper) = out.split_at_mut(half);
    let (steps, last) = (half / 2, upper.len() - 1);
    for step in 0..steps {
        lower[step] = up(&mut start);
        lower[half - 1 - step] = down(&mut below);
        upper[step] = up(&mut above);
        upper[last - step] = down(&mut end);
    }
    lower[steps..half - steps].fill_with(|| up(&mut start));
    upper[steps..=last - steps].fill_with(|| up(&mut above));
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::engine::message::Message;
    use crate::model::{Seed, Time};

    #[test]
    fn merging_is_a_stable_sort() {
        let (random, mut merger) = (&mut Seed::new(1).random(), Merger::default());
        for case in 0..1500 {
            let (span, mut expected) = (1_u64 << random.random_range(0..63), Vec::new());
            for input in 0..random.random_range(1..8) {
                let count = random.random_range(1..[3, 70][case % 2]);
                let mut times = Vec::from_iter((0..count).map(|_| random.random_range(0..span)));
                times.sort_unstable();
                let births = Vec::from_iter(0..count);
                let tags = Values::Same(Tag::start(input));
                let batch = Batch { times: &times, births: &births, tags };
                merger.add(batch);
                expected.extend(batch.messages());
            }
            expected.sort_by_key(|message: &Message| -> Time { message.time });
            let mut merged = Fifo::default();
            merger.finish(&mut merged);
            assert!(merged.all().messages().eq(expected), "case {case}");
        }
    }
}
