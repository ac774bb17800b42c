//! A random factor in fixed point, and the spans that it makes of a mean.

use super::lindley::LONGEST_SERVICE;
use crate::model::{Seconds, Time};

/// No span is longer, so that adding one to the clock cannot overflow.
const LONGEST: u64 = 1 << 62;

/// A variate of mean 1 in its low 52 bits, of which 32 are after the binary point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variate(pub u64);

impl Variate {
    pub const ONE: Self = Self::new(1.0);
    /// Cutting variates off here keeps every product below [`LONGEST`].
    pub const LARGEST: f64 = 131_072.0;
    /// Means that are multiplied in bulk are below this, in picoseconds: about a second.
    pub const LONGEST_IN_BULK: u64 = LONGEST_SERVICE / Self::LARGEST as u64;

    /// Adding this lines the mantissa up with the fixed point, without a conversion instruction.
    pub const ALIGN: f64 = 1_048_576.0;

    #[inline(always)]
    pub const fn new(value: f64) -> Self {
        Self((value + Self::ALIGN).to_bits())
    }

    /// A span of this many means. One tick of it is not random, so it is never zero.
    #[inline(always)]
    pub fn times(self, mean: Time) -> Time {
        let (variate, rest) = (u128::from(self.0 << 12), mean.0.saturating_sub(1));
        // Up to 17 s, the upper half of one multiplication is the answer.
        Time(
            1 + match rest < 1 << 44 {
                true => ((variate * u128::from(rest << 20)) >> 64) as u64,
                false => self.times_long(rest),
            },
        )
    }

    /// [`Self::times`], by the multiplications of 32 bits that every vector unit has. `rest` is the
    /// mean less its one tick, and below [`Self::LONGEST_IN_BULK`].
    #[inline(always)]
    pub fn times_in_halves(self, rest: u64) -> u64 {
        let halves = |number: u64| (number >> 32, number & u64::from(u32::MAX));
        let ((whole, fraction), (high, low)) = (halves(self.0), halves(rest));
        let whole = whole & u64::from(u32::MAX >> 12);
        1 + whole * low + ((fraction * low) >> 32) + fraction * high + ((whole * high) << 32)
    }

    #[cold]
    fn times_long(self, mean: u64) -> u64 {
        ((u128::from(self.0 << 12) * u128::from(mean)) >> 44).min(LONGEST.into()) as u64
    }

    pub fn value(self) -> f64 {
        f64::from_bits(self.0) - Self::ALIGN
    }
}

/// A mean or a latency on the clock, cut to what can be added safely.
pub fn bounded(span: Seconds) -> Time {
    Time::from(span).min(Time(LONGEST))
}
