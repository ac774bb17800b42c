//! Random streams keyed by name, so that adding one thing never changes another's draws.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A named generator: `StdRng` and `SmallRng` may change between releases of rand.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A place in a tree of independent random streams.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seed(u64);

impl Seed {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// The stream called `name` below this one.
    pub fn named(self, name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), self.0))
    }

    /// One of a numbered family of streams, such as `("replication", 3)`.
    pub fn numbered(self, family: &str, number: u64) -> Self {
        self.named(family).child(number)
    }

    /// One of the family that this one heads.
    #[inline]
    pub fn child(self, number: u64) -> Self {
        Self(xxh3_64_with_seed(&number.to_le_bytes(), self.0))
    }

    pub fn value(self) -> u64 {
        self.0
    }

    pub fn random(self) -> Random {
        Random::seed_from_u64(self.0)
    }
}
