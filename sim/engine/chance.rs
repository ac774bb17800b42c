//! Coins, tossed one by one or for a whole batch.

use fearless_simd::dispatch;
use rand::Rng;

use super::picks::Picks;
use super::vectors::Vectors;
use crate::model::{Random, Seed};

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

    /// The toss that a message with this identity meets, as often as it comes.
    pub fn of(id: Seed) -> Self {
        Self(id.child(0).value() >> 11)
    }

    /// Picks those of `count` tosses that come up. The chance is not [`Self::CERTAIN`].
    pub fn toss_all(self, coin: &mut Random, count: usize, picks: &mut Picks) {
        dispatch!(Vectors::chosen().level, simd => {
            // A copy stays in registers.
            let mut copy = coin.clone();
            picks.below(simd, self.0 << 11, count, || copy.next_u64());
            *coin = copy;
        });
    }
}
