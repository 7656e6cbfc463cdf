//! Eight-lane arithmetic shared by the kernels. It is the same at every SIMD level.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, prelude::*};

use crate::TNorm;

pub(crate) const LANES: usize = 8;

/// One vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Pack(pub(crate) [f64; LANES]);

impl Pack {
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0)
    }
}

/// A t-norm known at compile time, so that inner loops do not branch on it.
pub(super) trait Norm {
    const KIND: TNorm;
}

pub(super) struct Minimum;
pub(super) struct Product;
pub(super) struct Lukasiewicz;

impl Norm for Minimum {
    const KIND: TNorm = TNorm::Minimum;
}
impl Norm for Product {
    const KIND: TNorm = TNorm::Product;
}
impl Norm for Lukasiewicz {
    const KIND: TNorm = TNorm::Lukasiewicz;
}

/// Evaluates `$body` with `$norm` as the [`Norm`] type of `$tnorm`.
macro_rules! with_norm {
    ($tnorm:expr, $norm:ident => $body:expr) => {
        match $tnorm {
            $crate::TNorm::Minimum => {
                type $norm = $crate::kernel::simd::Minimum;
                $body
            }
            $crate::TNorm::Product => {
                type $norm = $crate::kernel::simd::Product;
                $body
            }
            $crate::TNorm::Lukasiewicz => {
                type $norm = $crate::kernel::simd::Lukasiewicz;
                $body
            }
        }
    };
}
pub(super) use with_norm;

/// Runs `body` as a function of its own with `simd`'s instructions enabled.
///
/// Inlining every variant of a kernel into its dispatcher would slow the build and spill registers.
#[inline(never)]
pub(super) fn outlined<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// Limits distances to `cap`, and makes those that are negative or NaN (a missing cell) 0.
#[inline(always)]
pub(crate) fn capped<S: Simd>(distance: f64x8<S>, cap: f64x8<S>) -> f64x8<S> {
    let mut lanes = distance.to_array();
    for lane in &mut lanes {
        // This compiles to one maximum on x86, where a vector's `select` takes three instructions.
        *lane = if *lane > 0.0 { *lane } else { 0.0 };
    }
    f64x8::load_array(distance.simd, lanes).min(cap)
}

/// min(|difference|, limit), for a difference that is not NaN. AVX-512 has one instruction for it.
#[inline(always)]
pub(super) fn clipped<S: Simd>(difference: f64x8<S>, limit: f64x8<S>) -> f64x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = difference.simd.level().as_avx512() {
        use std::arch::x86_64::_mm512_range_pd;

        use fearless_simd::Avx512;
        fearless_simd::kernel!(
            #[inline(always)]
            fn smaller_magnitude(
                simd: Avx512,
                a: f64x8<Avx512>,
                b: f64x8<Avx512>,
            ) -> f64x8<Avx512> {
                _mm512_range_pd::<0b1010>(a.into(), b.into()).simd_into(simd)
            }
        );
        let a = f64x8::load_array(avx512, difference.to_array());
        let b = f64x8::load_array(avx512, limit.to_array());
        return f64x8::load_array(difference.simd, smaller_magnitude(avx512, a, b).to_array());
    }
    difference.abs().min(limit)
}

/// T(related, max(0, 1 − |difference|)), for `related` of at least 0.
#[inline(always)]
pub(super) fn joined<S: Simd>(tnorm: TNorm, related: f64x8<S>, difference: f64x8<S>) -> f64x8<S> {
    let one = f64x8::splat(related.simd, 1.0);
    let limit = if tnorm == TNorm::Lukasiewicz { related } else { one };
    narrowed(tnorm, related, clipped(difference, limit))
}

/// T(related, 1 − distance), except that an unrelated pair may come out below 0.
#[inline(always)]
pub(super) fn narrowed<S: Simd>(tnorm: TNorm, related: f64x8<S>, distance: f64x8<S>) -> f64x8<S> {
    let one = f64x8::splat(related.simd, 1.0);
    match tnorm {
        TNorm::Minimum => related.min(one - distance),
        TNorm::Product => related * (one - distance),
        TNorm::Lukasiewicz => related - distance,
    }
}

/// The relation without the column at `distance`, from `rest`, the relation without the column
/// that is `farthest`. It too may come out below 0.
#[inline(always)]
pub(super) fn widened<S: Simd>(
    tnorm: TNorm,
    rest: f64x8<S>,
    farthest: f64x8<S>,
    distance: f64x8<S>,
) -> f64x8<S> {
    let one = f64x8::splat(rest.simd, 1.0);
    let swapped = match tnorm {
        TNorm::Minimum => one - farthest,
        TNorm::Product => rest * (one - farthest) / (one - distance),
        TNorm::Lukasiewicz => rest - (farthest - distance),
    };
    distance.simd_ge(farthest).select(rest, swapped)
}

/// Every SIMD level that this machine has.
#[cfg(test)]
pub(crate) fn levels() -> Vec<super::Level> {
    use super::Level;

    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        Some(Level::baseline()),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [Some(Level::fallback())];
    let mut levels = Vec::from_iter([best].into_iter().chain(lower.into_iter().flatten()));
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}
