//! The keys of a source's messages, and the replica that each key belongs to.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Keys numbered from zero, of which the k-th has a weight of 1 / (k + 1)^skew: Zipf's law.
#[derive(Clone)]
pub struct KeySpace {
    count: u32,
    skew: f64,
    /// The chance of each key or a lower one; empty without skew.
    cumulative: Arc<[f64]>,
}

impl KeySpace {
    /// Under skew it takes time and memory in proportion to `count`. Clones share that.
    pub fn new(count: u32, skew: f64) -> Self {
        let (count, mut sum) = (count.max(1), 0.0);
        let ranks = 1..=if skew > 0.0 { count } else { 0 };
        let sums = Vec::from_iter(ranks.map(|rank| {
            sum += libm::pow(rank.into(), -skew);
            sum
        }));
        Self { count, skew, cumulative: sums.iter().map(|part| part / sum).collect() }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn skew(&self) -> f64 {
        self.skew
    }

    /// The chance of a key below this one.
    pub fn share_below(&self, key: u32) -> f64 {
        match key.min(self.count) {
            0 => 0.0,
            key if self.cumulative.is_empty() => f64::from(key) / f64::from(self.count),
            key => self.cumulative[key as usize - 1],
        }
    }

    /// The key that a uniform random word stands for.
    #[inline]
    pub fn key(&self, word: u64) -> u32 {
        let share = (word >> 11) as f64 / (1_u64 << 53) as f64;
        let key = match self.cumulative.is_empty() {
            true => (share * f64::from(self.count)) as u32,
            false => self.cumulative.partition_point(|&sum| sum <= share) as u32,
        };
        key.min(self.count - 1)
    }
}

impl PartialEq for KeySpace {
    fn eq(&self, other: &Self) -> bool {
        (self.count, self.skew) == (other.count, other.skew)
    }
}

impl fmt::Debug for KeySpace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} keys with skew {}", self.count, self.skew)
    }
}

/// Keys hash into groups, and each replica has a run of groups, as in Flink.
#[derive(Clone, Copy, Debug)]
pub struct KeyGroups {
    /// A power of two.
    pub groups: u32,
    pub replicas: u32,
}

impl KeyGroups {
    /// The number of groups follows from the `most` replicas, so that rescaling splits none.
    pub fn new(replicas: usize, most: usize) -> Self {
        let (replicas, most) = (replicas as u32, most as u32);
        Self { groups: (most + most / 2).next_power_of_two().max(128), replicas }
    }

    /// The groups of the replica at this position.
    pub fn of_replica(self, replica: usize) -> Range<u32> {
        let first = |replica: u32| (replica * self.groups).div_ceil(self.replicas);
        first(replica as u32)..first(replica as u32 + 1)
    }

    /// The share of all groups that these are.
    pub fn share(self, groups: Range<u32>) -> f64 {
        groups.len() as f64 / f64::from(self.groups)
    }

    /// The position among the replicas of the one that has this key.
    #[inline]
    pub fn replica_of_key(self, key: u32) -> usize {
        self.replica_of_hash(Self::hash(key))
    }

    #[inline]
    pub fn hash(key: u32) -> u32 {
        murmur(key).cast_signed().unsigned_abs()
    }

    #[inline]
    pub fn replica_of_hash(self, hash: u32) -> usize {
        ((hash % self.groups) * self.replicas / self.groups) as usize
    }
}

/// MurmurHash3 of one word, which is what Flink makes of an integer key.
#[inline]
fn murmur(word: u32) -> u32 {
    let mixed = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let hash = mixed.rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64) ^ 4;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zipf_puts_its_known_share_on_the_first_key() {
        let keys = KeySpace::new(1000, 1.0);
        assert!((keys.share_below(1) - 0.1336).abs() < 1e-4);
        let at = |share: f64| keys.key((share * u64::MAX as f64) as u64);
        assert_eq!([0.0, 0.133, 0.134, 1.0].map(at), [0, 0, 1, 999]);
        assert_eq!(KeySpace::new(8, 0.0).key(u64::MAX / 2 + (1 << 20)), 4);
    }

    #[test]
    fn the_hash_is_murmur_3() {
        assert_eq!([0, u32::MAX].map(murmur), [0x2362_f9de, 0x7629_3b50]);
    }
}
