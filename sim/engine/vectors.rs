//! Chooses the vector instructions at run time. The choice changes no result.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// One way through the engine's vector code.
#[derive(Clone, Copy, Debug)]
pub struct Vectors {
    pub level: Level,
    /// Whether Lindley's recursion runs as prefix scans across a vector's lanes. That pays only
    /// with eight lanes and a 64-bit maximum.
    pub scans: bool,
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
            let scans = level.as_avx512().is_some() && option_env!("EDGEPLACE_NO_AVX512").is_none();
            return Self { level: if scans { level } else { Level::Avx2(avx2) }, scans };
        }
        Self { level, scans: false }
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

/// Runs `test` with each set of instructions that this machine has, with and without scans.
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
        for path in [false, true].map(|scans| Vectors { level, scans }) {
            FORCED.set(Some(path));
            test(path);
        }
    }
    FORCED.set(None);
}
