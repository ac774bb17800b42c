//! Chooses the vector instructions at run time. The choice changes no result.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// One way through the engine's vector code.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    pub level: Level,
    pub width: Width,
}

/// Which methods pay. Each is right at any [`Level`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Two lanes of 64 bits, or none.
    Narrow,
    /// Four lanes, between which values move slowly.
    #[cfg_attr(not(any(test, target_arch = "x86_64")), expect(dead_code))]
    Four,
    /// Eight lanes, with quick shuffles and a 64-bit maximum.
    #[cfg_attr(not(any(test, target_arch = "x86_64")), expect(dead_code))]
    Eight,
}

impl Vectors {
    #[inline(always)]
    pub fn chosen() -> Self {
        #[cfg(test)]
        if let Some(forced) = FORCED.get() {
            return forced;
        }
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = level.as_avx2() {
            // The variable is read by the compiler, so that one machine can time both paths.
            return match (level.as_avx512(), option_env!("EDGEPLACE_NO_AVX512")) {
                (Some(_), None) => Self { level, width: Width::Eight },
                _ => Self { level: Level::Avx2(avx2), width: Width::Four },
            };
        }
        Self { level, width: Width::Narrow }
    }
}

/// Runs `work`, which must be `#[inline(always)]`, as compiled for the chosen instructions.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Vectors::chosen().level, _simd => work())
}

/// A vector's worth of a column, from `start` on.
#[inline(always)]
pub fn load<S: Simd, T: Copy + Into<u64>>(simd: S, column: &[T], start: usize) -> S::u64s {
    let values = &column[start..start + S::u64s::LEN];
    S::u64s::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane].into(),
    )
}

#[inline(always)]
pub fn store<S: Simd, T: From<u64>>(vector: S::u64s, column: &mut [T], start: usize) {
    let slots = &mut column[start..start + S::u64s::LEN];
    for (slot, &word) in slots.iter_mut().zip(vector.as_slice()) {
        *slot = word.into();
    }
}

/// Moves the lanes whose bits are set to the front, and leaves anything behind them.
#[inline(always)]
pub fn compress<S: Simd>(simd: S, values: S::u64s, bits: u32) -> S::u64s {
    #[cfg(target_arch = "x86_64")]
    if let Level::Avx2(avx2) = simd.level() {
        let values = SimdBase::from_slice(avx2, values.as_slice());
        return S::u64s::from_slice(simd, super::x86::compress(avx2, values, bits).as_slice());
    }
    values.compress(S::mask64s::from_bitmask(simd, bits.into()))
}

/// Fills the lanes that are set from the front of the second vector, and the rest from the first's.
#[inline(always)]
pub fn interleave<S: Simd>((first, second): (S::u64s, S::u64s), seconds: S::mask64s) -> S::u64s {
    #[cfg(target_arch = "x86_64")]
    if let (simd, Level::Avx2(avx2)) = (first.token(), first.token().level()) {
        let first = SimdBase::from_slice(avx2, first.as_slice());
        let second = SimdBase::from_slice(avx2, second.as_slice());
        let (first, second) = super::x86::spread(avx2, first, second, seconds.to_bitmask() as u32);
        return seconds
            .select(S::u64s::from_slice(simd, &*second), S::u64s::from_slice(simd, &*first));
    }
    first.expand(!seconds) | second.expand(seconds)
}

/// Sorts the lanes of two vectors, which rise and then fall, by Batcher's bitonic network.
#[inline(always)]
pub fn sort_bitonic<S: Simd>(mut low: S::f64s, mut high: S::f64s) -> (S::f64s, S::f64s) {
    #[cfg(target_arch = "x86_64")]
    if let (simd, Level::Avx2(avx2)) = (low.token(), low.token().level()) {
        let low = SimdBase::from_slice(avx2, low.as_slice());
        let high = SimdBase::from_slice(avx2, high.as_slice());
        let (low, high) = super::x86::sort_bitonic(avx2, low, high);
        return (S::f64s::from_slice(simd, &*low), S::f64s::from_slice(simd, &*high));
    }
    for _ in 0..=S::f64s::LEN.ilog2() {
        (low, high) = low.min(high).interleave(low.max(high));
    }
    (low, high)
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Vectors>> = const { std::cell::Cell::new(None) };
}

/// Runs `test` with each set of instructions that this machine has, and the methods of each width.
#[cfg(test)]
pub fn on_every_path(mut test: impl FnMut(Vectors)) {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [Some(best)];
    for level in levels.into_iter().flatten() {
        for path in [Width::Narrow, Width::Four, Width::Eight].map(|width| Vectors { level, width })
        {
            FORCED.set(Some(path));
            test(path);
        }
    }
    FORCED.set(None);
}
