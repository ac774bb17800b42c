//! Lindley's recursion: each departure is max(arrival, previous departure) + service.
//!
//! With arrivals A and the running sum S of the services, departure i is also
//! S(i) + max over j ≤ i of (A(j) − S(j − 1)): a prefix sum and a prefix maximum. All is in whole
//! picoseconds, so both forms give the same bits on every CPU.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x4, u64x4, u64x8};

use super::vectors::{Vectors, Width};

/// How many services are drawn, and scanned, at a time.
pub const BLOCK: usize = 256;
/// Services up to this long can be summed four vectors ahead without overflow.
pub const LONGEST_SERVICE: u64 = 1 << 57;
/// A block's sojourns fit 64 bits while each is shorter than this, which is ten hours.
const LONGEST_SOJOURN: u64 = u64::MAX / BLOCK as u64 / 2;

/// A server as the recursion leaves it, in picoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Server {
    /// When the last service begun ends.
    pub free: u64,
    pub work: u64,
    pub sojourn: u128,
}

/// Room for a block between the two scans.
#[derive(Debug)]
#[repr(align(64))]
pub struct Scans {
    sums: [u64; BLOCK],
    /// After four zeros, each arrival less the sum before it.
    starts: [u64; 4 + BLOCK],
}

impl Default for Scans {
    fn default() -> Self {
        Self { sums: [0; _], starts: [0; _] }
    }
}

impl Server {
    /// Turns arrivals into departures, and counts them. It begins the service of the first message
    /// that would leave at or after `horizon`, and stops there.
    #[inline(always)]
    pub fn serve_each(
        &mut self,
        times: &mut [u64],
        services: impl Iterator<Item = u64>,
        horizon: u64,
    ) -> usize {
        let (Self { mut free, mut work, mut sojourn }, mut count) = (*self, 0);
        for (time, service) in times.iter_mut().zip(services) {
            free = select_unpredictable(*time > free, *time, free) + service;
            work += service;
            if free >= horizon {
                break;
            }
            sojourn += u128::from(free - std::mem::replace(time, free));
            count += 1;
        }
        *self = Self { free, work, sojourn };
        count
    }

    /// As [`Self::serve_each`], for a block at most, of services up to [`LONGEST_SERVICE`].
    pub fn serve_block(
        &mut self,
        times: &mut [u64],
        services: &[u64],
        horizon: u64,
        scans: &mut Scans,
    ) -> usize {
        let limit = times.first().map_or(0, |first| horizon.min(first + LONGEST_SOJOURN));
        let Vectors { level, width } = Vectors::chosen();
        let done = match width {
            Width::Narrow => self.scan_scalars(times, services, limit),
            Width::Four => {
                dispatch!(level, simd => self.scan_windows(simd, times, services, limit, scans))
            }
            Width::Eight => dispatch!(level, simd => {
                let most = self.scan_lanes::<_, 4>(simd, times, services, limit);
                most + self.scan_lanes::<_, 1>(simd, &mut times[most..], &services[most..], limit)
            }),
        };
        done + self.serve_each(&mut times[done..], services[done..].iter().copied(), horizon)
    }

    /// Serves whole groups of messages that leave before `limit`. As prefix scans, each message
    /// waits for two instructions of the one before, and not for three.
    #[inline(never)]
    fn scan_scalars(&mut self, times: &mut [u64], services: &[u64], limit: u64) -> usize {
        const GROUP: usize = 4;
        let (mut peak, mut sum, mut sojourn, mut count) = (self.free as i64, 0, 0_u64, 0);
        for (times, services) in times.as_chunks_mut().0.iter_mut().zip(services.as_chunks().0) {
            let (times, services): (&mut [u64; GROUP], &[u64; GROUP]) = (times, services);
            let (mut new_peak, mut new_sum, mut leaves) = (peak, sum, [0; GROUP]);
            for i in 0..GROUP {
                let start = times[i] as i64 - new_sum;
                new_peak = select_unpredictable(start > new_peak, start, new_peak);
                new_sum += services[i] as i64;
                leaves[i] = new_peak as u64 + new_sum as u64;
            }
            if leaves[GROUP - 1] >= limit {
                break;
            }
            for i in 0..GROUP {
                sojourn += leaves[i] - std::mem::replace(&mut times[i], leaves[i]);
            }
            (peak, sum, count) = (new_peak, new_sum, count + GROUP);
        }
        self.add((peak + sum) as u64, sum as u64, sojourn);
        count
    }

    /// As [`Self::scan_scalars`], in four lanes and without a shuffle: each lane folds the last four
    /// values, loaded at four offsets, into what it had a vector ago.
    #[inline(always)]
    fn scan_windows<S: Simd>(
        &mut self,
        simd: S,
        times: &mut [u64],
        services: &[u64],
        limit: u64,
        Scans { sums, starts }: &mut Scans,
    ) -> usize {
        // Only floats have a maximum in one instruction. Starts are shifted to lie around this
        // number, where their bits are those of normal floats in the same order.
        const MIDDLE: u64 = 1 << 61;
        let (&[first, .., last], &[a, b, c, d, ..]) = (&*times, services) else { return 0 };
        if self.free >= limit || last.wrapping_sub(first) >= MIDDLE {
            return 0;
        }
        let (origin, rows) = (first.wrapping_sub(MIDDLE), times.as_chunks_mut().0);

        let mut sum = u64x4::simd_from(simd, [a, a + b, a + b + c, a + b + c + d]) + origin;
        let slots = starts[4..].as_chunks_mut().0.iter_mut().zip(sums.as_chunks_mut().0);
        let mut slots = slots.zip(&*rows);
        let Some(((start, to), arrivals)) = slots.next() else { return 0 };
        let before = sum - u64x4::simd_from(simd, [a, b, c, d]);
        (u64x4::load_array_ref(simd, arrivals) - before).store_array(start);
        sum.store_array(to);
        for (((start, to), arrivals), window) in slots.zip(services.windows(8).step_by(4)) {
            let [own, a, b, c] = last_four(simd, window);
            let before = sum + a + b + c;
            sum = before + own;
            (u64x4::load_array_ref(simd, arrivals) - before).store_array(start);
            sum.store_array(to);
        }

        let free = self.free.max(first).wrapping_sub(origin);
        let mut peak: f64x4<S> = u64x4::splat(simd, free).bitcast();
        let (mut sojourn, mut count) = (u64x4::splat(simd, 0), 0);
        let windows = starts.windows(8).step_by(4);
        for ((times, sum), window) in rows.iter_mut().zip(sums.as_chunks().0).zip(windows) {
            let [own, a, b, c] = last_four(simd, window);
            let near = own.bitcast::<f64x4<S>>().max(a.bitcast::<f64x4<S>>());
            peak = peak.max(near.max(b.bitcast::<f64x4<S>>().max(c.bitcast::<f64x4<S>>())));
            let leaves = peak.bitcast::<u64x4<S>>() + u64x4::load_array_ref(simd, sum);
            if (u64x4::splat(simd, limit - 1) - leaves).cast_signed().simd_lt(0).any_true() {
                break;
            }
            sojourn += leaves - u64x4::load_array_ref(simd, times);
            leaves.store_array(times);
            count += 4;
        }
        if count > 0 {
            self.add(times[count - 1], sums[count - 1].wrapping_sub(origin), sojourn.reduce_sum());
        }
        count
    }

    /// As [`Self::scan_scalars`], in eight lanes. Departures only rise, so one look at the limit
    /// does for `ROWS` vectors.
    #[inline(always)]
    fn scan_lanes<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        times: &mut [u64],
        services: &[u64],
        limit: u64,
    ) -> usize {
        let [zero, limit, free] =
            [u64x8::splat(simd, 0), u64x8::splat(simd, limit), u64x8::splat(simd, self.free)];
        // A start before time zero cannot be the maximum, so zeros may stand before both scans.
        let (mut sums, mut peaks) = (LaneScan::after(zero), LaneScan::after(free));
        let (mut work, mut sojourn, mut count) = (zero, zero, 0);
        let groups = times.as_chunks_mut::<8>().0.as_chunks_mut::<ROWS>().0.iter_mut();
        for (times, services) in groups.zip(services.as_chunks::<8>().0.as_chunks::<ROWS>().0) {
            let (mut leaves, mut stays) = ([zero; ROWS], sojourn);
            for ((leaves, times), services) in leaves.iter_mut().zip(&*times).zip(services) {
                let arrivals = u64x8::load_array_ref(simd, times);
                let services = u64x8::load_array_ref(simd, services);
                let sum = sums.next(services, Fold::Sum);
                *leaves = peaks.next(arrivals + services - sum, Fold::Maximum) + sum;
                stays += *leaves - arrivals;
            }
            if leaves[ROWS - 1].simd_ge(limit).any_true() {
                break;
            }
            for (leaves, times) in leaves.iter().zip(times) {
                leaves.store_array(times);
            }
            (work, sojourn, count) = (sums.total, stays, count + 8 * ROWS);
        }
        if count > 0 {
            self.add(times[count - 1], work[7], sojourn.reduce_sum());
        }
        count
    }

    #[inline(always)]
    fn add(&mut self, free: u64, work: u64, sojourn: u64) {
        *self = Self { free, work: self.work + work, sojourn: self.sojourn + u128::from(sojourn) };
    }
}

#[derive(Clone, Copy)]
enum Fold {
    Sum,
    /// Of signed numbers.
    Maximum,
}

impl Fold {
    #[inline(always)]
    fn of<S: Simd>(self, a: u64x8<S>, b: u64x8<S>) -> u64x8<S> {
        match self {
            Self::Sum => a + b,
            Self::Maximum => a.cast_signed().max(b.cast_signed()).cast_unsigned(),
        }
    }
}

/// A scan in eight lanes: each folds the last eight values into what it had a vector ago.
struct LaneScan<S: Simd> {
    total: u64x8<S>,
    /// The vector before, folded over the last one, two and four values.
    earlier: [u64x8<S>; 3],
}

impl<S: Simd> LaneScan<S> {
    #[inline(always)]
    fn after(total: u64x8<S>) -> Self {
        Self { total, earlier: [u64x8::splat(total.token(), 0); 3] }
    }

    #[inline(always)]
    fn next(&mut self, ones: u64x8<S>, fold: Fold) -> u64x8<S> {
        let twos = fold.of(ones, self.earlier[0].slide::<7>(ones));
        let fours = fold.of(twos, self.earlier[1].slide::<6>(twos));
        let eights = fold.of(fours, self.earlier[2].slide::<4>(fours));
        *self = Self { total: fold.of(self.total, eights), earlier: [ones, twos, fours] };
        self.total
    }
}

/// The last four of eight values, and the same from one, two and three places earlier.
#[inline(always)]
fn last_four<S: Simd>(simd: S, window: &[u64]) -> [u64x4<S>; 4] {
    [
        u64x4::from_slice(simd, &window[4..8]),
        u64x4::from_slice(simd, &window[3..7]),
        u64x4::from_slice(simd, &window[2..6]),
        u64x4::from_slice(simd, &window[1..5]),
    ]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::engine::vectors::on_every_path;
    use crate::model::Seed;

    #[test]
    fn scans_give_the_bits_of_the_recursion_at_every_scale() {
        on_every_path(|path| {
            let (random, scans) = (&mut Seed::new(1).random(), &mut Scans::default());
            for case in 0..1000 {
                let (count, scale) = (random.random_range(0..=BLOCK), random.random_range(0..54));
                let longest = LONGEST_SERVICE.min(1 << (scale + random.random_range(0..6)));
                let mut clock = random.random_range(0..=1_u64 << [0, 62][case % 2]);
                let start = Server { free: clock + (case as u64 % 3), work: 5, sojourn: 7 };
                let mut times = Vec::from_iter((0..count).map(|_| {
                    clock += random.random_range(0..4_u64 << scale) / 2;
                    clock
                }));
                let services = Vec::from_iter((0..count).map(|_| random.random_range(1..=longest)));
                let horizon = clock + 3 + random.random_range(0..32_u64 << scale);
                let (mut plain, mut scanned, mut expected) = (start, start, times.clone());
                let served = plain.serve_each(&mut expected, services.iter().copied(), horizon);
                assert_eq!(scanned.serve_block(&mut times, &services, horizon, scans), served);
                assert_eq!((scanned, times), (plain, expected), "case {case} on {path:?}");
            }
        });
    }
}
