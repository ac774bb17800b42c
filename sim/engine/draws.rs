//! Random service times and gaps, drawn in bulk, and coins.
//!
//! Only IEEE addition, multiplication and division and the portable `libm` are used, so every
//! CPU and every vector width gives the same bits.

use std::f64::consts::TAU;

use rand::Rng;

use super::lindley::{BLOCK, LONGEST_SERVICE};
use super::vectors::vectorised;
use crate::model::{Random, Seconds, Seed, Service, Time};

const LANES: usize = 8;
/// No span is longer, so that adding one to the clock cannot overflow.
const LONGEST: u64 = 1 << 62;

/// A variate of mean 1, with 44 bits after the binary point.
#[derive(Clone, Copy, Debug)]
pub struct Variate(u64);

impl Variate {
    const ONE: Self = Self(1 << 44);
    /// Cutting variates off here keeps every product below [`LONGEST`].
    const LARGEST: f64 = 131_072.0;
    /// The longest mean that [`Self::scale`] takes, about a second.
    pub const LONGEST_IN_BULK: Time = Time(LONGEST_SERVICE / Self::LARGEST as u64);

    /// Adding 2²⁰ lines the mantissa up with the fixed point, without a conversion instruction.
    #[inline(always)]
    fn new(value: f64) -> Self {
        Self((value + 1_048_576.0).to_bits() << 12)
    }

    /// A span of this many means. One tick of it is not random, so it is never zero.
    #[inline(always)]
    pub fn times(self, mean: Time) -> Time {
        let (variate, rest) = (u128::from(self.0), mean.0.saturating_sub(1));
        // Up to 17 s, the upper half of one multiplication is the answer.
        Time(
            1 + match rest < 1 << 44 {
                true => ((variate * u128::from(rest << 20)) >> 64) as u64,
                false => self.times_long(rest),
            },
        )
    }

    /// [`Self::times`] for each, by the multiplications of 32 bits that every vector unit has.
    pub fn scale<'a>(variates: &[Self], mean: Time, spans: &'a mut Vec<u64>) -> &'a [u64] {
        let halves = |number: u64| (number >> 32, number & u64::from(u32::MAX));
        spans.resize(BLOCK, 0);
        let pairs = spans.iter_mut().zip(variates);
        vectorised(
            #[inline(always)]
            || {
                let (high, low) = halves(mean.0.saturating_sub(1));
                // The last twelve bits of a variate are zero.
                let part = |variate: &Self| {
                    let (whole, fraction) = halves(variate.0 >> 12);
                    1 + whole * low + ((fraction * low) >> 32)
                };
                match high {
                    0 => pairs.for_each(|(span, variate)| *span = part(variate)),
                    _ => pairs.for_each(|(span, v)| *span = part(v) + (v.0 >> 12) * high),
                }
            },
        );
        &spans[..variates.len()]
    }

    #[cold]
    fn times_long(self, mean: u64) -> u64 {
        ((u128::from(self.0) * u128::from(mean)) >> 44).min(LONGEST.into()) as u64
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }
}

/// A mean or a latency on the clock, cut to what can be added safely.
pub fn bounded(span: Seconds) -> Time {
    Time::from(span).min(Time(LONGEST))
}

/// The distribution of a variate.
#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    Service(Service),
    /// Uniform within ± this much of 1.
    Jitter(f64),
}

/// Eight xoshiro128++ generators (Blackman and Vigna) side by side, one per vector lane.
#[derive(Clone, Debug)]
struct Lanes([[u32; LANES]; 4]);

impl Lanes {
    #[inline(always)]
    fn fill(&mut self, words: &mut [u32; BLOCK]) {
        let [mut a, mut b, mut c, mut d] = self.0;
        for row in words.as_chunks_mut::<LANES>().0 {
            for i in 0..LANES {
                row[i] = a[i].wrapping_add(d[i]).rotate_left(7).wrapping_add(a[i]);
                let shifted = b[i] << 9;
                c[i] ^= a[i];
                d[i] ^= b[i];
                b[i] ^= c[i];
                a[i] ^= d[i];
                c[i] ^= shifted;
                d[i] = d[i].rotate_left(11);
            }
        }
        self.0 = [a, b, c, d];
    }
}

/// −ln u for the uniform u that `word` stands for, to single precision and without a branch.
/// The tail ends at 22 means, which one draw in four billion would pass.
#[inline(always)]
fn exponential(word: u32) -> f32 {
    const ROOT_OF_HALF: i32 = 0x3f35_04f3;
    // 2³¹u = 2^exponent × mantissa, with the mantissa within a factor √2 of 1.
    let offset = (((word >> 1) as i32 as f32 + 0.5).to_bits() as i32).wrapping_sub(ROOT_OF_HALF);
    let mantissa = f32::from_bits((offset & 0x7f_ffff).wrapping_add(ROOT_OF_HALF) as u32);
    // ln m = 2 artanh((m − 1)/(m + 1)), whose series has converged after four terms.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let z = s * s;
    let log = s * (2.0 + z * (2.0 / 3.0 + z * (2.0 / 5.0 + z * (2.0 / 7.0))));
    31_i32.wrapping_sub(offset >> 23) as f32 * std::f32::consts::LN_2 - log
}

#[inline(always)]
fn fill_exponential(lanes: &mut Lanes, block: &mut [Variate; BLOCK]) {
    let mut words = [0; BLOCK];
    lanes.fill(&mut words);
    // Two loops, so that the first runs at the full vector width of single precision.
    for word in &mut words {
        *word = exponential(*word).to_bits();
    }
    for (variate, &bits) in block.iter_mut().zip(&words) {
        *variate = Variate::new(f64::from(f32::from_bits(bits)));
    }
}

/// An endless supply of variates from one random stream.
#[derive(Clone, Debug)]
pub struct Draws {
    shape: Distribution,
    lanes: Box<Lanes>,
    block: Box<[Variate; BLOCK]>,
    used: usize,
}

impl Draws {
    pub fn new(shape: Distribution, seed: Seed) -> Self {
        let mut random = seed.random();
        let lanes = Box::new(Lanes([(); 4].map(|()| [(); LANES].map(|()| random.next_u32()))));
        Self { shape, lanes, block: Box::new([Variate::ONE; BLOCK]), used: BLOCK }
    }

    /// The next variates, one at least. [`Self::consume`] says how many were used.
    #[inline]
    pub fn peek(&mut self) -> &[Variate] {
        if self.used >= BLOCK {
            self.refill();
        }
        &self.block[self.used..]
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.used += count;
    }

    #[inline]
    pub fn next(&mut self) -> Variate {
        let variate = self.peek()[0];
        self.consume(1);
        variate
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.used = 0;
        match self.shape {
            Distribution::Service(Service::Constant) => {}
            Distribution::Service(Service::Exponential) => vectorised(
                #[inline(always)]
                || fill_exponential(&mut self.lanes, &mut self.block),
            ),
            Distribution::Service(Service::Lognormal { cv }) => {
                let variance = libm::log1p(cv * cv);
                self.fill_pairs(|u, v| {
                    // Box–Muller.
                    let radius = (-2.0 * variance * libm::log(u)).sqrt();
                    let (sin, cos) = libm::sincos(TAU * v);
                    [sin, cos]
                        .map(|part| libm::exp(radius * part - variance / 2.0).min(Variate::LARGEST))
                });
            }
            Distribution::Jitter(jitter) => {
                self.fill_pairs(|u, v| [u, v].map(|u| 1.0 + jitter * (2.0 * u - 1.0)))
            }
        }
    }

    fn fill_pairs(&mut self, from_uniforms: impl Fn(f64, f64) -> [f64; 2]) {
        let mut words = [0; BLOCK];
        self.lanes.fill(&mut words);
        for (pair, words) in self.block.as_chunks_mut().0.iter_mut().zip(words.as_chunks().0) {
            let [u, v] = words.map(|word| (f64::from(word) + 0.5) / 4_294_967_296.0);
            *pair = from_uniforms(u, v).map(Variate::new);
        }
    }
}

/// A probability, as the number of the 2⁵³ tosses that fall below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Chance(u64);

impl Chance {
    pub const NONE: Self = Self(0);
    pub const CERTAIN: Self = Self(1 << 53);

    /// Shares that should add up to 1 count as certain, whatever their rounding.
    pub fn new(probability: f64) -> Self {
        match probability > 1.0 - 1e-9 {
            true => Self::CERTAIN,
            false => Self((probability * Self::CERTAIN.0 as f64) as u64),
        }
    }

    /// A toss, which is below a chance with that probability.
    #[inline]
    pub fn toss(coin: &mut Random) -> Self {
        Self(coin.next_u64() >> 11)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::vectors::on_every_path;

    #[test]
    fn the_logarithm_matches_libm() {
        for word in (0..=u32::MAX).step_by(65_521).chain([0, 1, 2, u32::MAX]) {
            let exact = -libm::log((f64::from(word >> 1) + 0.5) / 2_147_483_648.0);
            let found = f64::from(exponential(word));
            assert!(found >= 0.0 && (found - exact).abs() < 2e-7 * (1.0 + exact), "{word}");
        }
    }

    #[test]
    fn vector_and_scalar_code_give_the_same_bits() {
        on_every_path(|path| {
            let mut draws = Draws::new(Distribution::Service(Service::Exponential), Seed::new(1));
            let mut words = [0; BLOCK];
            draws.lanes.clone().fill(&mut words);
            for word in words {
                let alone = Variate::new(f64::from(exponential(std::hint::black_box(word))));
                assert_eq!(draws.next().0, alone.0, "{path:?}");
            }
            let mut variates = draws.peek().to_vec();
            variates[..2].copy_from_slice(&[0.0, Variate::LARGEST].map(Variate::new));
            let longest = Variate::LONGEST_IN_BULK.0;
            for mean in [0, 1, 2, 800_000_001, 1 << 32, (1 << 32) + 1, longest - 7, longest] {
                let alone = Vec::from_iter(variates.iter().map(|v| v.times(Time(mean)).0));
                assert_eq!(Variate::scale(&variates, Time(mean), &mut Vec::new()), alone);
            }
        });
    }

    #[test]
    fn variates_have_the_mean_and_spread_of_their_shape() {
        for (shape, variance) in [
            (Distribution::Service(Service::Constant), 0.0),
            (Distribution::Service(Service::Exponential), 1.0),
            (Distribution::Service(Service::Lognormal { cv: 0.5 }), 0.25),
            (Distribution::Jitter(0.3), 0.03),
        ] {
            let mut draws = Draws::new(shape, Seed::new(2));
            let values: Vec<f64> = (0..400_000).map(|_| draws.next().value() - 1.0).collect();
            let moment = |power| values.iter().map(|v| v.powi(power)).sum::<f64>() / 4e5;
            assert!(moment(1).abs() < 0.005, "{shape:?}");
            assert!((moment(2) - variance).abs() <= 0.02 * variance, "{shape:?}");
        }
    }
}
