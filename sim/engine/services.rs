//! The service times of a block of messages, from their variates and means.

use super::column::Values;
use super::lindley::BLOCK;
use super::message::Tag;
use super::variate::Variate;
use super::vectors::vectorised;
use crate::model::Time;

/// Below this many messages, one by one is quicker than a block.
const FEW: usize = 12;

/// A buffer for service times, and a table of the means of a link's legs by their last byte.
#[derive(Debug)]
pub struct Services {
    spans: Box<[u64; BLOCK]>,
    rests: Box<[u64; 256]>,
}

impl Default for Services {
    fn default() -> Self {
        Self { spans: Box::new([0; _]), rests: Box::new([0; _]) }
    }
}

impl Services {
    /// [`Variate::times`] for a block at most; `None` where that is not worth doing in bulk.
    /// Messages have the `mean` of their tag, and are on one of the `legs` if that differs.
    #[inline(always)]
    pub fn of(
        &mut self,
        variates: &[Variate],
        tags: Values<Tag>,
        legs: &[u32],
        mean: impl Fn(Tag) -> Time,
    ) -> Option<&[u64]> {
        if variates.len() < FEW {
            return None;
        }
        let rest = |tag| mean(tag).0.saturating_sub(1);
        match tags {
            Values::Each(tags) if legs.len() > 1 => {
                if legs.len() > variates.len() {
                    return None;
                }
                let rest =
                    |&leg: &u32| (leg as u8 as usize, rest(Tag::default().on_leg(leg as usize)));
                legs.iter().map(rest).for_each(|(slot, rest)| self.rests[slot] = rest);
                // Legs may share a slot only with the same mean.
                let longest = legs.iter().map(rest).try_fold(0, |longest, (slot, rest)| {
                    (self.rests[slot] == rest).then_some(rest.max(longest))
                })?;
                self.look_up(tags);
                self.multiply(variates, longest, |rest| rest)
            }
            _ => {
                let rest = rest(tags.get(0));
                self.multiply(variates, rest, move |_| rest)
            }
        }
    }

    #[inline(never)]
    fn look_up(&mut self, tags: &[Tag]) {
        let (spans, rests) = (&mut *self.spans, &*self.rests);
        spans.iter_mut().zip(tags).for_each(|(span, tag)| *span = rests[tag.leg() as u8 as usize]);
    }

    /// `rest` gives a mean less its one tick, from what a span holds. None is above `longest`.
    #[inline(always)]
    fn multiply(
        &mut self,
        variates: &[Variate],
        longest: u64,
        rest: impl Fn(u64) -> u64,
    ) -> Option<&[u64]> {
        let spans = &mut self.spans[..variates.len()];
        match longest {
            // Up to 4 ms, half the multiplications are by zero.
            ..SHORT => multiply_below::<SHORT>(spans, variates, rest),
            SHORT..LONG => multiply_below::<LONG>(spans, variates, rest),
            LONG.. => return None,
        }
        Some(spans)
    }
}

const SHORT: u64 = 1 << 32;
const LONG: u64 = Variate::LONGEST_IN_BULK;

#[inline(always)]
fn multiply_below<const BOUND: u64>(
    spans: &mut [u64],
    variates: &[Variate],
    rest: impl Fn(u64) -> u64,
) {
    vectorised(
        #[inline(always)]
        move || {
            let done = if BOUND == SHORT { multiply_52_bits(spans, variates, &rest) } else { 0 };
            for (span, variate) in spans[done..].iter_mut().zip(&variates[done..]) {
                *span = variate.times_in_halves(rest(*span) % BOUND);
            }
        },
    );
}

/// Does whole vectors of short means where the CPU multiplies 52 bits, and counts their messages.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn multiply_52_bits(spans: &mut [u64], variates: &[Variate], rest: impl Fn(u64) -> u64) -> usize {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = super::vectors::Vectors::chosen().level.as_avx512() {
        use fearless_simd::prelude::*;
        use fearless_simd::u64x8;

        let rows = spans.as_chunks_mut::<8>().0.iter_mut().zip(variates.as_chunks::<8>().0);
        for (spans, variates) in rows {
            let rests = u64x8::from_fn(simd, |lane| rest(spans[lane])) << 20;
            let variates = u64x8::from_fn(simd, |lane| variates[lane].0);
            super::x86::multiply_high(simd, variates, rests).store_array(spans);
        }
        return variates.len() / 8 * 8;
    }
    0
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::engine::vectors::on_every_path;
    use crate::model::Seed;

    #[test]
    fn services_in_bulk_are_those_drawn_one_by_one() {
        let random = &mut Seed::new(1).random();
        let values = [0.0, Variate::LARGEST]
            .into_iter()
            .chain((0..99).map(|_| random.random_range(0.0..20.0)));
        let variates = Vec::from_iter(values.map(Variate::new));
        on_every_path(|path| {
            for longest in [0, 1, 2, 800_000_001, SHORT, SHORT + 1, LONG - 7, LONG, LONG + 1] {
                for legs in [&[3][..], &[3, 7, 300], &[3, 259]] {
                    let mean = |tag: Tag| Time(longest / (tag.leg() as u64 - 2));
                    let on = legs.iter().cycle().take(variates.len());
                    let tags = Vec::from_iter(on.map(|&leg| Tag::start(9).on_leg(leg as usize)));
                    let alone = variates.iter().zip(&tags).map(|(v, &tag)| v.times(mean(tag)).0);
                    let (alone, mut services) = (Vec::from_iter(alone), Services::default());
                    let in_bulk = longest <= LONG && (legs != [3, 259] || longest <= 1);
                    let found = services.of(&variates, Values::Each(&tags), legs, mean);
                    assert_eq!(found, in_bulk.then_some(&alone[..]), "{longest} on {path:?}");
                }
            }
        });
    }
}
