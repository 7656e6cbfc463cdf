//! Sixteen 32-bit floats at a time, in the same order at every SIMD level.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, i32x16, prelude::*};

pub(super) const LANES: usize = 16;
/// A pair that is so many halvings less related than the nearest one counts as unrelated.
const REACH: f32 = 32.0;

/// One vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Floats(pub(super) [f32; LANES]);

impl Floats {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// min(|theirs − ours|, cap). AVX-512 has one instruction for all but the subtraction.
#[inline(always)]
pub(super) fn apart<S: Simd>(theirs: f32x16<S>, ours: f32, cap: f32x16<S>) -> f32x16<S> {
    let difference = theirs - ours;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = cap.simd.level().as_avx512() {
        use std::arch::x86_64::_mm512_range_ps;

        use fearless_simd::Avx512;
        fearless_simd::kernel!(
            #[inline(always)]
            fn smaller_magnitude(
                simd: Avx512,
                a: f32x16<Avx512>,
                b: f32x16<Avx512>,
            ) -> f32x16<Avx512> {
                _mm512_range_ps::<0b1010>(a.into(), b.into()).simd_into(simd)
            }
        );
        let a = f32x16::load_array(avx512, difference.to_array());
        let b = f32x16::load_array(avx512, cap.to_array());
        return f32x16::load_array(cap.simd, smaller_magnitude(avx512, a, b).to_array());
    }
    difference.abs().min(cap)
}

/// 2 to the power of an `exponent` of at most 0, to within 1e-5 of it; 0 beyond the [`REACH`].
#[inline(always)]
pub(super) fn power_of_two<S: Simd>(exponent: f32x16<S>) -> f32x16<S> {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let (simd, rounded) = (exponent.simd, exponent + ROUNDER);
    let rest = exponent - (rounded - ROUNDER);
    let power = f32x16::splat(simd, 0.009_582_85).mul_add(rest, 0.055_906_43);
    let power = power.mul_add(rest, 0.240_240_99).mul_add(rest, 0.693_124_2).mul_add(rest, 1.0);
    let bits = power.bitcast::<i32x16<S>>() + (rounded.bitcast::<i32x16<S>>() << 23);
    exponent.simd_gt(-REACH).select(bits.bitcast(), f32x16::splat(simd, 0.0))
}

#[inline(always)]
pub(super) fn sum<S: Simd>(values: f32x16<S>) -> f32 {
    let (low, high) = values.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d] = (low + high).to_array();
    (a + c) + (b + d)
}
