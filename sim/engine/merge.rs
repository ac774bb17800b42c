//! Merges batches by time, a vector of messages at a time.
//!
//! Only times are sorted, each with a bit that says which batch it is from. Those bits then deal
//! out the other columns.

use std::hint::select_unpredictable;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::batch::{Batch, Columns, Padded};
use super::column::Values;
use super::fifo::Fifo;
use super::message::Tag;
use super::vectors::{Vectors, interleave, load, sort_bitonic, store};
use crate::model::Time;

/// Up to this many messages, one by one is quicker.
const FEW: usize = 6;

/// The `count` messages of a channel that come before some horizon, of which there is one at least.
#[derive(Clone, Copy, Debug)]
pub struct ChannelPrefix {
    pub channel: usize,
    pub count: usize,
}

/// Buffers for what is merged in part, shared by all stations so that they stay in the cache.
#[derive(Debug, Default)]
pub struct Merger {
    #[expect(clippy::vec_box, reason = "a box is quicker to take out and put back")]
    spare: Vec<Box<Fifo>>,
}

impl Merger {
    /// Moves two or more `prefixes` to the end of `into`. At equal times they keep their order.
    pub fn merge(&mut self, prefixes: &[ChannelPrefix], channels: &mut [Fifo], into: &mut Fifo) {
        let total: usize = prefixes.iter().map(|prefix| prefix.count).sum();
        if total <= FEW || span(prefixes, channels) >= LONGEST_SPAN {
            return merge_few(prefixes, total, channels, into);
        }
        // Halves of like weight move the fewest messages twice.
        let (mut cut, mut weight) = (1, prefixes[0].count);
        while cut + 1 < prefixes.len() && 2 * weight + prefixes[cut].count < total {
            weight += prefixes[cut].count;
            cut += 1;
        }
        let (left, right) = prefixes.split_at(cut);
        let merged = [self.merge_half(left, channels), self.merge_half(right, channels)];
        let first = merged[0].as_deref().unwrap_or(&channels[left[0].channel]).padded(weight);
        let second = merged[1].as_deref().unwrap_or(&channels[right[0].channel]);
        let second = second.padded(total - weight);
        let tag = first.tags.same().filter(|&tag| second.tags.same() == Some(tag));
        into.extend(total, tag, |out| {
            dispatch!(Vectors::chosen().level, simd => merge_any_pair(simd, first, second, out));
        });
        for (half, buffer) in [left[0], right[0]].into_iter().zip(merged) {
            match buffer {
                None => channels[half.channel].skip(half.count),
                Some(mut buffer) => {
                    buffer.skip(buffer.len());
                    self.spare.push(buffer);
                }
            }
        }
    }

    /// `None` for a single prefix, which stays in its channel.
    #[inline(always)]
    fn merge_half(
        &mut self,
        prefixes: &[ChannelPrefix],
        channels: &mut [Fifo],
    ) -> Option<Box<Fifo>> {
        (prefixes.len() > 1).then(|| {
            let mut buffer = self.spare.pop().unwrap_or_default();
            self.merge(prefixes, channels, &mut buffer);
            buffer
        })
    }
}

fn span(prefixes: &[ChannelPrefix], channels: &[Fifo]) -> u64 {
    let ends = prefixes.iter().map(|&ChannelPrefix { channel, count }| {
        let times = channels[channel].all().times;
        (times[0], times[count - 1])
    });
    ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map_or(0, |(first, last)| last - first)
}

/// What lies beyond a prefix is later than all prefixes, so the earliest `total` are theirs.
fn merge_few(prefixes: &[ChannelPrefix], total: usize, channels: &mut [Fifo], into: &mut Fifo) {
    for _ in 0..total {
        let mut earliest = (Time::NEVER, 0);
        for &ChannelPrefix { channel, .. } in prefixes {
            let time = channels[channel].next_time();
            earliest = select_unpredictable(time < earliest.0, (time, channel), earliest);
        }
        into.push(channels[earliest.1].pop());
    }
}

/// Sort keys are floats, whose minimum takes one instruction on every CPU. Their bits are twice the
/// time since the earliest message, plus the side, above those of this normal number.
const LOWEST_KEY: u64 = f64::MIN_POSITIVE.to_bits();
/// Over this span, which is 26 days, keys stay finite.
const LONGEST_SPAN: u64 = 1 << 61;

/// The keys of two vectors of messages from `start` on. Past the end they are the highest.
#[inline(always)]
fn keys<S: Simd>(simd: S, batch: Padded, start: usize, shift: u64) -> [S::f64s; 2] {
    let lanes = S::u64s::LEN;
    let times = &batch.times[start..start + 2 * lanes];
    let mut low = (load(simd, times, 0) << 1) + shift;
    let mut high = (load(simd, times, lanes) << 1) + shift;
    if start + 2 * lanes > batch.len {
        let (lane, left) = (S::i64s::from_fn(simd, |lane| lane as i64), (batch.len - start) as i64);
        let last = S::u64s::splat(simd, f64::MAX.to_bits());
        low = lane.simd_lt(left).select(low, last);
        high = lane.simd_lt(left - lanes as i64).select(high, last);
    }
    [low.bitcast(), high.bitcast()]
}

/// Each arm is compiled for its kinds of tags, and so has no branch on them.
#[inline(always)]
fn merge_any_pair<S: Simd>(simd: S, first: Padded, second: Padded, out: Columns) {
    use Values::{Each, Same};
    let (Columns { times, births, tags }, pair) = (out, (first, second));
    let Some(tags) = tags else {
        let out = Columns { times, births, tags: None };
        return merge_pair(simd, pair, [Same(Tag::default()); 2], out);
    };
    let out = Columns { times, births, tags: Some(tags) };
    match (first.tags, second.tags) {
        (Same(a), Same(b)) => merge_pair(simd, pair, [Same(a), Same(b)], out),
        (Same(a), Each(b)) => merge_pair(simd, pair, [Same(a), Each(b)], out),
        (Each(a), Same(b)) => merge_pair(simd, pair, [Each(a), Same(b)], out),
        (Each(a), Each(b)) => merge_pair(simd, pair, [Each(a), Each(b)], out),
    }
}

/// The sorted keys of the earliest two vectors of messages from some positions on.
#[derive(Clone, Copy)]
struct Round<S: Simd> {
    keys: (S::f64s, S::f64s),
    from: (u32, u32),
    /// How many of them the first batch has.
    taken: u32,
}

/// A round is dealt out while the next is sorted, so that neither waits for the other.
#[inline(always)]
fn merge_pair<S: Simd>(
    simd: S,
    (first, second): (Padded, Padded),
    tags: [Values<Tag>; 2],
    out: Columns,
) {
    let first = Padded { tags: tags[0], ..first }.even();
    let (second, mut out) = (Padded { tags: tags[1], ..second }.even(), out.even());
    let shift = LOWEST_KEY.wrapping_sub(2 * first.times[0].min(second.times[0]));
    let (lanes, total) = (S::u64s::LEN, first.len + second.len);
    let mut next = sort(simd, (first, second), (0, 0), shift);
    for round in 0..total.div_ceil(2 * lanes) as u32 {
        let done = round as usize * 2 * lanes;
        let Round { keys: (low, high), from: (i, j), taken } = next;
        if done + 2 * lanes < total {
            next = sort(simd, (first, second), (i + taken, j + 2 * lanes as u32 - taken), shift);
        }
        let first = first.window(i as usize, 2 * lanes);
        let second = second.window(j as usize, 2 * lanes);
        let mut out = out.window(done, 2 * lanes);
        let taken = deal(simd, low, shift, [(first, 0), (second, 0)], (&mut out, 0));
        deal(simd, high, shift, [(first, taken), (second, lanes - taken)], (&mut out, lanes));
    }
}

/// Positions of 32 bits cannot overflow, which spares a check at each load.
#[inline(always)]
fn sort<S: Simd>(
    simd: S,
    (first, second): (Padded, Padded),
    from: (u32, u32),
    shift: u64,
) -> Round<S> {
    let (lanes, i, j) = (S::u64s::LEN, from.0 as usize, from.1 as usize);
    let ([a, b], [c, d]) = (keys(simd, first, i, shift), keys(simd, second, j, shift + 1));
    let (c, d) = (c.reverse(), d.reverse());
    // The next round waits for this count, which four lanes give later than scalars do.
    let taken = if lanes == 4 && i + 8 <= first.len && j + 8 <= second.len {
        firsts_of_eight(&first.times[i..i + 8], &second.times[j..j + 8])
    } else {
        (a.simd_lt(d).to_bitmask() | b.simd_lt(c).to_bitmask() << lanes).count_ones()
    };
    Round { keys: sort_bitonic::<S>(a.min(d), b.min(c)), from, taken }
}

/// How many of the earliest eight times are the first's, by a search in two steps.
#[inline(always)]
fn firsts_of_eight(first: &[u64], second: &[u64]) -> u32 {
    let is_taken = |at: usize| usize::from(first[at] <= second[7 - at]);
    let least = 3 * (is_taken(2) + is_taken(5));
    (least + is_taken(least) + is_taken(least + 1)) as u32
}

/// Writes the messages of some sorted keys, and gives the number that the first batch had of them.
#[inline(always)]
fn deal<S: Simd>(
    simd: S,
    keys: S::f64s,
    shift: u64,
    [(first, i), (second, j)]: [(Batch, usize); 2],
    (out, at): (&mut Columns, usize),
) -> usize {
    let keys: S::u64s = keys.bitcast();
    let seconds = (keys << 63).cast_signed().simd_lt(0);
    store::<S, _>((keys - shift) >> 1, out.times, at);
    let births = (load(simd, first.births, i), load(simd, second.births, j));
    store::<S, _>(interleave::<S>(births, seconds), out.births, at);
    if let Some(out) = &mut out.tags {
        let tags = (first.tags.load(simd, i), second.tags.load(simd, j));
        store::<S, _>(interleave::<S>(tags, seconds), out, at);
    }
    S::u64s::LEN - seconds.to_bitmask().count_ones() as usize
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::engine::message::{Message, Tag};
    use crate::engine::vectors::on_every_path;
    use crate::model::Seed;

    #[test]
    fn merging_is_a_stable_sort() {
        on_every_path(|path| {
            let (random, mut merger) = (&mut Seed::new(1).random(), Merger::default());
            for case in 0..600 {
                let span = 1_u64 << random.random_range(0..64);
                let (mut channels, mut prefixes, mut expected) = (vec![], vec![], vec![]);
                for channel in 0..random.random_range(2..8) {
                    let count = random.random_range(1..[3, 70][case % 2]);
                    let times = (0..count).map(|_| random.random_range(0..span));
                    let times = times.chain(std::iter::repeat_n(span, case % 3));
                    let (mut times, mut fifo) = (Vec::from_iter(times), Fifo::default());
                    times.sort_unstable();
                    for (birth, time) in (100 * channel as u64..).zip(times) {
                        let tag = Tag::start([0, channel as u32, birth as u32][case / 6 % 3]);
                        fifo.push(Message { time: Time(time), birth: Time(birth), tag });
                    }
                    expected.extend(fifo.all().messages().take(count));
                    channels.push(fifo);
                    prefixes.push(ChannelPrefix { channel, count });
                }
                expected.sort_by_key(|message| message.time);
                let mut merged = Fifo::default();
                merger.merge(&prefixes, &mut channels, &mut merged);
                assert!(merged.all().messages().eq(expected), "case {case} on {path:?}");
                assert!(channels.iter().all(|channel| channel.len() == case % 3));
            }
        });
    }
}
