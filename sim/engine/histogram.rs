//! Latencies in bounded memory: exact means, and quantiles within 0.4%.
//!
//! A bucket is the exponent and first seven mantissa bits of the latency as a float, which costs
//! one conversion per message. Only the range in use is stored.

use crate::model::{Seconds, Time};

/// Dropping this many low bits of an `f64` leaves 128 buckets per doubling.
const SHIFT: u32 = 45;
/// The bucket of one picosecond, which also takes zero.
const ORIGIN: u64 = 1.0_f64.to_bits() >> SHIFT;
const BUCKETS: usize = 64 * 128;

#[inline]
fn bucket(latency: Time) -> usize {
    // Signed conversion is one instruction; latencies stay below 2⁶³.
    ((latency.0 as i64 as f64).to_bits() >> SHIFT).saturating_sub(ORIGIN) as usize
}

/// The lowest latency of a bucket, in picoseconds.
fn floor(bucket: usize) -> f64 {
    f64::from_bits((bucket as u64 + ORIGIN) << SHIFT)
}

/// A distribution of latencies, with an exact mean and quantiles within 0.4%.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    /// The bucket of `counts[0]`. The first and last counts are never zero.
    first: usize,
    counts: Vec<u64>,
    count: u64,
    sum: u128,
    /// Zero while empty.
    min: Time,
    max: Time,
}

impl Histogram {
    #[inline]
    pub(crate) fn record(&mut self, latency: Time) {
        if latency < self.min || latency > self.max || self.count == 0 {
            self.widen(latency, latency);
        }
        self.counts[bucket(latency) - self.first] += 1;
        self.count += 1;
        self.sum += u128::from(latency.0);
    }

    /// [`Self::record`] for each, in picoseconds. They lie in this range, and have this sum.
    #[inline]
    pub(crate) fn record_all(&mut self, latencies: &[u64], [min, max]: [Time; 2], sum: u128) {
        if min < self.min || max > self.max || self.count == 0 {
            self.widen(min, max);
        }
        let (counts, first) = (&mut self.counts[..], self.first);
        latencies.iter().for_each(|&latency| counts[bucket(Time(latency)) - first] += 1);
        self.count += latencies.len() as u64;
        self.sum += sum;
    }

    #[cold]
    fn widen(&mut self, min: Time, max: Time) {
        if self.count == 0 {
            (self.min, self.first) = (min, bucket(min));
        }
        (self.min, self.max) = (self.min.min(min), self.max.max(max));
        let first = bucket(self.min);
        self.counts.splice(0..0, std::iter::repeat_n(0, self.first - first));
        self.first = first;
        self.counts.resize(bucket(self.max) - first + 1, 0);
    }

    /// Adds another's latencies to these. The order of merging changes nothing.
    pub fn merge(&mut self, other: &Self) {
        if other.count > 0 {
            self.widen(other.min, other.max);
            let counts = self.counts[other.first - self.first..].iter_mut();
            counts.zip(&other.counts).for_each(|(count, more)| *count += more);
            self.count += other.count;
            self.sum += other.sum;
        }
    }

    /// How many latencies it holds.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The exact mean; `None` when empty.
    pub fn mean(&self) -> Option<Seconds> {
        (self.count > 0).then(|| Seconds(self.sum as f64 / self.count as f64 / Time::PER_SECOND))
    }

    /// The exact largest latency; `None` when empty.
    pub fn max(&self) -> Option<Seconds> {
        (self.count > 0).then(|| self.max.seconds())
    }

    /// The least latency that the share `q` of messages do not exceed; `None` when empty.
    pub fn quantile(&self, q: f64) -> Option<Seconds> {
        let rank = ((q * self.count as f64).ceil() as u64).max(1).min(self.count);
        let mut seen = 0;
        let reached = self.buckets().find(|(_, count)| {
            seen += count;
            seen >= rank
        });
        reached.map(|(latency, _)| latency)
    }

    /// The middle and the count of each bucket that is not empty, in rising order.
    pub(crate) fn buckets(&self) -> impl Iterator<Item = (Seconds, u64)> {
        let filled = (self.first..).zip(&self.counts).filter(|&(_, &count)| count > 0);
        filled.map(|(bucket, &count)| {
            let middle = if bucket == 0 { 0.0 } else { (floor(bucket) + floor(bucket + 1)) / 2.0 };
            (Seconds(middle.clamp(self.min.0 as f64, self.max.0 as f64) / Time::PER_SECOND), count)
        })
    }

    /// A compact form for storage: LEB128 numbers giving the minimum, maximum and sum in
    /// picoseconds, then the counts from the minimum's bucket on, each zero followed by how many
    /// more zeros come.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut numbers = vec![self.min.0.into(), self.max.0.into(), self.sum];
        for run in self.counts.chunk_by(|a, b| a | b == 0) {
            numbers.push(run[0].into());
            numbers.extend((run[0] == 0).then(|| run.len() as u128 - 1));
        }
        let mut bytes = Vec::new();
        for mut number in numbers {
            while number >= 0x80 {
                bytes.push(number as u8 | 0x80);
                number >>= 7;
            }
            bytes.push(number as u8);
        }
        bytes
    }

    /// Reads what [`Self::to_bytes`] wrote; `None` when it is damaged.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut numbers = bytes
            .split_inclusive(|byte| byte & 0x80 == 0)
            .map(|digits| digits.iter().rfold(0, |n: u128, byte| n << 7 | u128::from(byte & 0x7f)));
        let mut time = || Some(Time(i64::try_from(numbers.next()?).ok()? as u64));
        let (min, max, sum) = (time()?, time()?, numbers.next()?);
        let (mut counts, mut count) = (Vec::new(), 0_u64);
        while let Some(number) = numbers.next() {
            let more = if number == 0 { usize::try_from(numbers.next()?).ok()? } else { 0 };
            let length = counts.len().checked_add(more).filter(|&length| length < BUCKETS)? + 1;
            counts.resize(length, u64::try_from(number).ok()?);
            count = count.checked_add(number as u64).filter(|&count| count < 1 << 48)?;
        }
        if count == 0 {
            return Some(Self::default());
        }
        let whole = min <= max && counts.len() == bucket(max) - bucket(min) + 1 && sum < 1 << 111;
        whole.then(|| Self { first: bucket(min), counts, count, sum, min, max })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::model::Seed;

    #[test]
    fn quantiles_match_sorted_values_through_merging_and_storage() {
        let mut random = Seed::new(1).random();
        let mut values: Vec<u64> =
            (0..5000).map(|_| random.random::<u64>() >> random.random_range(2..64)).collect();
        let (mut whole, mut halves) = (Histogram::default(), <[Histogram; 2]>::default());
        for (index, &value) in values.iter().enumerate() {
            whole.record(Time(value));
            halves[index % 2].record(Time(value));
        }
        let [mut merged, other] = halves;
        merged.merge(&other);
        assert_eq!(merged, whole);
        assert_eq!(Histogram::from_bytes(&whole.to_bytes()), Some(whole.clone()));
        assert_eq!(Histogram::from_bytes(&whole.to_bytes()[..100]), None);
        values.sort_unstable();
        for rank in (625..=5000).step_by(625) {
            let found = whole.quantile(rank as f64 / 5000.0).unwrap().0 * 1e12;
            assert!((found / values[rank - 1] as f64 - 1.0).abs() < 0.004);
        }
    }
}
