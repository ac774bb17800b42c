//! Picks some of a batch's messages, without a branch for each.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u16x32};

use super::batch::{Columns, Padded};
use super::column::Values;
use super::fifo::Fifo;
use super::message::Tag;
use super::vectors::{Vectors, Width, compress, load, store, vectorised};
use crate::model::Time;

const WORD: usize = 32;
/// Under one message in this many, fetching each is quicker than compressing narrow vectors.
const SPARSE: usize = 3;

/// A bit for each message.
#[derive(Debug, Default)]
pub struct Picks(Vec<u32>);

impl Picks {
    /// None of `count` messages.
    pub fn reset(&mut self, count: usize) {
        self.0.clear();
        self.0.resize(count.div_ceil(WORD), 0);
    }

    /// Those of `count` messages that `draw` a number below the `limit`, in turn.
    #[inline(always)]
    pub fn below<S: Simd>(
        &mut self,
        simd: S,
        limit: u64,
        count: usize,
        mut draw: impl FnMut() -> u64,
    ) {
        self.reset(count);
        // Drawn first, the numbers can be compared a vector at a time.
        let mut numbers = [0; WORD];
        for (word, start) in self.0.iter_mut().zip((0..count).step_by(WORD)) {
            let drawn = WORD.min(count - start);
            match drawn {
                WORD => numbers.fill_with(&mut draw),
                _ => numbers[..drawn].fill_with(&mut draw),
            }
            for lane in (0..WORD).step_by(S::u64s::LEN) {
                *word |= (load(simd, &numbers, lane).simd_lt(limit).to_bitmask() as u32) << lane;
            }
            *word &= u32::MAX >> (WORD - drawn);
        }
    }

    /// Appends the picked messages of a batch to `into`, as [`Fifo::append`] does, and counts them.
    #[inline(always)]
    pub fn copy(
        &self,
        batch: Padded,
        into: &mut Fifo,
        delay: Time,
        retag: impl Fn(Tag) -> Tag,
    ) -> usize {
        let count = vectorised(
            #[inline(always)]
            || self.0.iter().map(|word| word.count_ones() as usize).sum(),
        );
        into.extend(count, batch.tags.same().map(&retag), |out| {
            if SPARSE * count < batch.len && Vectors::chosen().width != Width::Eight {
                return vectorised(
                    #[inline(always)]
                    || copy_sparse(&self.0, batch, delay, retag, out),
                );
            }
            let Columns { times, births, mut tags } = out;
            self.write(batch, delay, Columns { times, births, tags: tags.as_deref_mut() });
            if let Some(tags) = tags {
                vectorised(
                    #[inline(always)]
                    || tags.iter_mut().for_each(|tag| *tag = retag(*tag)),
                );
            }
        });
        count
    }

    fn write(&self, batch: Padded, delay: Time, out: Columns) {
        dispatch!(Vectors::chosen().level, simd => copy_picked(simd, &self.0, batch, delay, out));
    }
}

#[inline(always)]
fn copy_sparse(
    words: &[u32],
    batch: Padded,
    delay: Time,
    retag: impl Fn(Tag) -> Tag,
    out: Columns,
) {
    let (batch, mut out, mut kept) = (batch.even(), out.even(), 0);
    // Each word's end is a branch that the CPU cannot predict, so two are taken together.
    for (pair, start) in words.chunks(2).zip((0..).step_by(2 * WORD)) {
        let mut bits = pair.iter().rfold(0, |bits, &word| bits << WORD | u64::from(word));
        while bits != 0 {
            let at = start + bits.trailing_zeros() as usize;
            (out.times[kept], out.births[kept]) = (batch.times[at] + delay.0, batch.births[at]);
            if let (Values::Each(tags), Some(to)) = (batch.tags, &mut out.tags) {
                to[kept] = retag(tags[at]);
            }
            (bits, kept) = (bits & (bits - 1), kept + 1);
        }
    }
}

#[inline(always)]
fn copy_picked<S: Simd>(simd: S, words: &[u32], batch: Padded, delay: Time, out: Columns) {
    let (lanes, len) = (S::u64s::LEN, batch.len.next_multiple_of(S::u64s::LEN));
    // Columns of one length share their bounds checks.
    let (times, births) = (&batch.times[..len], &batch.births[..len]);
    let (to_births, mut kept) = (&mut out.births[..out.times.len()], 0_u32);
    let mut tags = match (batch.tags, out.tags) {
        (Values::Each(tags), Some(to)) => Some((&tags[..len], &mut to[..out.times.len()])),
        _ => None,
    };
    for (word, &bits) in words.iter().enumerate() {
        for part in 0..WORD / lanes {
            let (from, to) = (word * WORD + part * lanes, kept as usize);
            if from + lanes > len {
                return;
            }
            let bits = (bits >> (part * lanes)) & ((1 << lanes) - 1);
            store::<S, _>(compress(simd, load(simd, times, from), bits) + delay.0, out.times, to);
            store::<S, _>(compress(simd, load(simd, births, from), bits), to_births, to);
            if let Some((tags, to_tags)) = &mut tags {
                store::<S, _>(compress(simd, load(simd, tags, from), bits), to_tags, to);
            }
            kept += bits.count_ones();
        }
    }
}

/// The leg of each message of a batch, cut to 16 bits so that one comparison does many.
#[derive(Debug, Default)]
pub struct ShortLegs {
    legs: Vec<[u16; WORD]>,
    /// The bits of the last word that stand for messages.
    last: u32,
}

impl ShortLegs {
    /// Whether these legs, in any order, are still unlike when they are cut.
    pub fn tell_apart(legs: &[u32]) -> bool {
        legs.iter().all(|leg| leg.abs_diff(legs[0]) < 1 << 15)
    }

    pub fn read(&mut self, tags: &[Tag]) {
        self.legs.resize(tags.len().div_ceil(WORD), [0; WORD]);
        self.last = u32::MAX >> (self.legs.len() * WORD - tags.len());
        let pairs = self.legs.as_flattened_mut().iter_mut().zip(tags);
        vectorised(
            #[inline(always)]
            || pairs.for_each(|(leg, tag)| *leg = tag.leg() as u16),
        );
    }

    /// Adds the messages on one leg to `picks`, and counts them.
    pub fn pick(&self, leg: u32, picks: &mut Picks) -> u64 {
        dispatch!(Vectors::chosen().level, simd => self.pick_with(simd, leg as u16, &mut picks.0))
    }

    #[inline(always)]
    fn pick_with<S: Simd>(&self, simd: S, leg: u16, words: &mut [u32]) -> u64 {
        let mut count = 0;
        for (index, (word, legs)) in words.iter_mut().zip(&self.legs).enumerate() {
            let real = if index + 1 == self.legs.len() { self.last } else { u32::MAX };
            let found = u16x32::load_array_ref(simd, legs).simd_eq(leg).to_bitmask() as u32 & real;
            *word |= found;
            count += u64::from(found.count_ones());
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::engine::message::Message;
    use crate::engine::vectors::on_every_path;
    use crate::model::Seed;

    #[test]
    fn picking_is_filtering() {
        on_every_path(|path| {
            let random = &mut Seed::new(1).random();
            let (mut picks, mut short) = (Picks::default(), ShortLegs::default());
            for count in 1..300 {
                let (mut fifo, mut picked) = (Fifo::default(), Fifo::default());
                for at in 0..count as u64 + 3 {
                    let tag = Tag::start(7).on_leg(65_536 + random.random_range(0..=count % 7));
                    fifo.push(Message { time: Time(at), birth: Time(1000 + at), tag });
                }
                let messages = Vec::from_iter(fifo.all().messages().take(count));
                let tags = Vec::from_iter(messages.iter().map(|message| message.tag));
                let wanted = messages.iter().filter(|message| message.tag.leg() == 65_536);
                let expected = Vec::from_iter(wanted.map(|message| message.onward(Time(5))));

                picks.reset(count);
                short.read(&tags);
                assert_eq!(short.pick(65_536, &mut picks), expected.len() as u64);
                picks.copy(fifo.padded(count), &mut picked, Time(5), Tag::onward);
                let mut tags = tags.iter();
                let draw = || tags.next().unwrap().leg() as u64;
                dispatch!(path.level, simd => picks.below(simd, 65_537, count, draw));
                picks.copy(fifo.padded(count), &mut picked, Time(5), Tag::onward);
                assert!(picked.all().messages().eq(expected.repeat(2)), "{count} on {path:?}");
            }
        });
    }
}
