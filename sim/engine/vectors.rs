//! Chooses the vector instructions at run time. The choice changes no result.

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
        let scans = level.as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        let scans = false;
        Self { level, scans }
    }
}

/// Runs `work`, which must be `#[inline(always)]`, as compiled for the chosen instructions.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Vectors::chosen().level, _simd => work())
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
