//! The steps that x86 does in far fewer instructions than portable code gets.

use std::arch::x86_64::*;

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, f64x4, kernel, u32x8, u64x4, u64x8};

/// For each choice of four lanes, the halves of the chosen ones in order.
static TO_THE_FRONT: [[u32; 8]; 16] = {
    let (mut table, mut bits) = ([[0; 8]; 16], 0);
    while bits < 16 {
        let (mut half, mut next) = (0, 0);
        while half < 8 {
            table[bits][next] = half as u32;
            next += bits >> (half / 2) & 1;
            half += 1;
        }
        bits += 1;
    }
    table
};

/// For each choice of four lanes, each lane's rank among its like, chosen or not, as two halves.
static RANKS: [[u32; 8]; 16] = {
    let (mut table, mut bits) = ([[0; 8]; 16], 0);
    while bits < 16 {
        let (mut half, mut next) = (0, [0; 2]);
        while half < 8 {
            table[bits][half] = next[bits >> (half / 2) & 1];
            next[bits >> (half / 2) & 1] += 1;
            half += 1;
        }
        bits += 1;
    }
    table
};

kernel!(
    /// Spreads the front of `second` over the lanes whose bits are set, and of `first` over the rest.
    #[inline(always)]
    pub fn spread(
        avx2: Avx2,
        first: u64x4<Avx2>,
        second: u64x4<Avx2>,
        bits: u32,
    ) -> (u64x4<Avx2>, u64x4<Avx2>) {
        let order = u32x8::load_array_ref(avx2, &RANKS[bits as usize % 16]).into();
        let spread =
            |values: u64x4<Avx2>| _mm256_permutevar8x32_epi32(values.into(), order).simd_into(avx2);
        (spread(first), spread(second))
    }
);

kernel!(
    /// Moves the lanes whose bits are set to the front, and leaves anything behind them.
    #[inline(always)]
    pub fn compress(avx2: Avx2, values: u64x4<Avx2>, bits: u32) -> u64x4<Avx2> {
        let order = u32x8::load_array_ref(avx2, &TO_THE_FRONT[bits as usize % 16]);
        _mm256_permutevar8x32_epi32(values.into(), order.into()).simd_into(avx2)
    }
);

kernel!(
    /// Each stage brings its pairs of lanes side by side with the cheapest shuffle that will do.
    #[inline(always)]
    pub fn sort_bitonic(avx2: Avx2, a: f64x4<Avx2>, b: f64x4<Avx2>) -> (f64x4<Avx2>, f64x4<Avx2>) {
        let order = |(a, b)| (_mm256_min_pd(a, b), _mm256_max_pd(a, b));
        let halves =
            |(a, b)| (_mm256_permute2f128_pd::<0x20>(a, b), _mm256_permute2f128_pd::<0x31>(a, b));
        let lanes = |(a, b)| (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
        let (a, b) = halves(lanes(order(lanes(order(halves(order((a.into(), b.into()))))))));
        (a.simd_into(avx2), b.simd_into(avx2))
    }
);

kernel!(
    /// One more than the upper half of the product of the low 52 bits of each.
    #[inline(always)]
    pub fn multiply_high(avx512: Avx512, a: u64x8<Avx512>, b: u64x8<Avx512>) -> u64x8<Avx512> {
        _mm512_madd52hi_epu64(u64x8::splat(avx512, 1).into(), a.into(), b.into()).simd_into(avx512)
    }
);
