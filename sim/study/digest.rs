//! Hashes that name a piece of work by all that determines it.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::xxh3_128;

/// A 128-bit hash, stored as 32 hexadecimal digits. It is two halves, since a `u128` would pad
/// everything that holds one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u64; 2]);

impl From<u128> for Digest {
    fn from(hash: u128) -> Self {
        Self([(hash >> 64) as u64, hash as u64])
    }
}

impl Digest {
    /// The hash of a value's JSON.
    pub fn of(value: &impl Serialize) -> Self {
        xxh3_128(&serde_json::to_vec(value).unwrap_or_default()).into()
    }

    /// The key of something that `self`, `other` and two numbers determine.
    pub fn and(self, other: Self, numbers: [u64; 2]) -> Self {
        let words = [self.0, other.0, numbers].map(|pair| pair.map(u64::to_le_bytes));
        xxh3_128(words.as_flattened().as_flattened()).into()
    }

    /// Half of it, where a rare collision does no harm.
    pub fn short(self) -> u64 {
        self.0[1]
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}{:016x}", self.0[0], self.0[1]))
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = String::deserialize(deserializer)?;
        u128::from_str_radix(&digits, 16).map(Self::from).map_err(D::Error::custom)
    }
}
