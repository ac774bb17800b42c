//! Uniform and exponential numbers, a vector at a time.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16, i32x16, u32x8, u32x16, u64x8};
use rand::Rng;

use super::lindley::BLOCK;
use super::variate::Variate;
use super::vectors::Vectors;
use crate::model::Seed;

const LANES: usize = 8;

/// Eight xoshiro128++ generators (Blackman and Vigna) side by side, one per vector lane.
#[derive(Clone, Debug)]
pub struct Lanes([[u32; LANES]; 4]);

impl Lanes {
    pub fn new(seed: Seed) -> Self {
        let mut random = seed.random();
        Self([(); 4].map(|()| [(); LANES].map(|()| random.next_u32())))
    }

    pub fn words(&mut self) -> [u32; BLOCK] {
        let mut words = [0; BLOCK];
        dispatch!(Vectors::chosen().level, simd => {
            let mut state = self.load(simd);
            for row in words.as_chunks_mut().0 {
                next_words(&mut state).store_array(row);
            }
            self.0 = state.map(|row| row.to_array());
        });
        words
    }

    /// −ln u for the uniform u that each of [`Self::words`] stands for, to single precision. The
    /// tail ends at 22 means, which one draw in four billion would pass.
    pub fn fill_exponential(&mut self, block: &mut [Variate; BLOCK]) {
        dispatch!(Vectors::chosen().level, simd => self.exponentials(simd, block));
    }

    /// Two short loops keep more vectors in flight than one long one. Between them, the block
    /// holds the halfway results.
    #[inline(always)]
    fn exponentials<S: Simd>(&mut self, simd: S, block: &mut [Variate; BLOCK]) {
        let (mut state, rows) = (self.load(simd), block.as_chunks_mut().0.as_chunks_mut().0);
        for [first, second] in &mut *rows {
            let (whole, rest) = reduce(next_words(&mut state));
            put(whole.bitcast::<u64x8<S>>(), first);
            put(rest.bitcast::<u64x8<S>>(), second);
        }
        self.0 = state.map(|row| row.to_array());
        for [first, second] in rows {
            let (low, high) = (get(simd, first) - series(get(simd, second))).widen();
            put((low + Variate::ALIGN).to_bits(), first);
            put((high + Variate::ALIGN).to_bits(), second);
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> [u32x8<S>; 4] {
        let [a, b, c, d] = self.0;
        [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)]
    }
}

#[inline(always)]
fn put<S: Simd>(vector: u64x8<S>, row: &mut [Variate; 8]) {
    for (slot, bits) in row.iter_mut().zip(vector.to_array()) {
        slot.0 = bits;
    }
}

#[inline(always)]
fn get<S: Simd>(simd: S, row: &[Variate; 8]) -> f32x16<S> {
    u64x8::from_fn(simd, |lane| row[lane].0).bitcast()
}

/// Two steps of each generator.
#[inline(always)]
fn next_words<S: Simd>(state: &mut [u32x8<S>; 4]) -> u32x16<S> {
    let ([a, .., d], [next_a, .., next_d]) = (*state, step(*state));
    *state = step(step(*state));
    let (a, d) = (a.combine(next_a), d.combine(next_d));
    ((a + d) << 7 | (a + d) >> 25) + a
}

#[inline(always)]
fn step<S: Simd>([a, b, c, d]: [u32x8<S>; 4]) -> [u32x8<S>; 4] {
    let (c, d) = (c ^ a, d ^ b);
    [a ^ d, b ^ c, c ^ (b << 9), d << 11 | d >> 21]
}

/// −ln u is the first of these less the [`series`] of the second.
#[inline(always)]
fn reduce<S: Simd>(words: u32x16<S>) -> (f32x16<S>, f32x16<S>) {
    const ROOT_OF_HALF: i32 = 0x3f35_04f3;
    // 2³¹u = 2^exponent × mantissa, with the mantissa within a factor √2 of 1.
    let scaled = (words >> 1).cast_signed().to_float::<f32x16<S>>() + 0.5;
    let offset = scaled.bitcast::<i32x16<S>>() - ROOT_OF_HALF;
    let mantissa: f32x16<S> = ((offset & 0x7f_ffff) + ROOT_OF_HALF).bitcast();
    let doublings = (i32x16::splat(words.token(), 31) - (offset >> 23)).to_float::<f32x16<S>>();
    (doublings * std::f32::consts::LN_2, (mantissa - 1.0) / (mantissa + 1.0))
}

/// ln m = 2 artanh s for s = (m − 1)/(m + 1), whose series has converged after four terms.
#[inline(always)]
fn series<S: Simd>(s: f32x16<S>) -> f32x16<S> {
    let z = s * s;
    s * (z * (z * (z * (2.0 / 7.0) + 2.0 / 5.0) + 2.0 / 3.0) + 2.0)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro128PlusPlus;

    use super::*;
    use crate::engine::vectors::on_every_path;

    #[test]
    fn each_lane_is_a_xoshiro_generator() {
        on_every_path(|path| {
            let mut lanes = Lanes::new(Seed::new(1));
            let (start, words) = (lanes.0, [lanes.words(), lanes.words()].concat());
            for lane in 0..LANES {
                let seed = start.map(|row| row[lane].to_le_bytes()).concat();
                let mut plain = Xoshiro128PlusPlus::from_seed(seed.try_into().unwrap());
                let mut own = words[lane..].iter().step_by(LANES);
                assert!(own.all(|&word| word == plain.next_u32()), "{path:?}");
            }
        });
    }

    #[test]
    fn the_logarithm_matches_libm_with_the_same_bits_on_every_path() {
        let exact = |word: u32| -libm::log((f64::from(word >> 1) + 0.5) / 2_147_483_648.0);
        let near = |found: f64, word| (found - exact(word)).abs() < 2e-7 * (1.0 + exact(word));
        let mut first = None;
        on_every_path(|path| {
            let (mut lanes, mut block) = (Lanes::new(Seed::new(1)), [Variate::ONE; BLOCK]);
            let mut all = Vec::new();
            for _ in 0..100 {
                let words = lanes.clone().words();
                lanes.fill_exponential(&mut block);
                assert!(block.iter().zip(words).all(|(found, word)| near(found.value(), word)));
                all.extend(block);
            }
            assert!(*first.get_or_insert(all.clone()) == all, "{path:?}");
            for word in [0, 1, 2, 1 << 10, 1 << 20, u32::MAX] {
                let found = dispatch!(path.level, simd => {
                    let (whole, rest) = reduce(u32x16::splat(simd, word));
                    (whole - series(rest))[0]
                });
                assert!(found >= 0.0 && near(found.into(), word), "{word}");
            }
        });
    }
}
