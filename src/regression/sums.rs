//! Sums of products of variables. A variable is held in single precision, and summed in double.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

pub(crate) const LANES: usize = 8;
/// So many rows of a few hundred variables stay in the cache.
const CHUNK: usize = 512;

#[inline(always)]
pub(crate) fn widened<S: Simd>(simd: S, cells: &[f32; LANES]) -> f64x8<S> {
    let mut wide = [0.0; LANES];
    wide.iter_mut().zip(cells).for_each(|(wide, &cell)| *wide = f64::from(cell));
    f64x8::load_array(simd, wide)
}

#[inline(always)]
fn total<S: Simd>(lanes: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = lanes.to_array();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// For each of `left`, its sum of products with each of `right` over the `rows`.
pub(crate) fn dots(left: &[&[f32]], right: &[&[f32]], rows: Range<usize>) -> Vec<f64> {
    let mut sums = vec![0.0; left.len() * right.len()];
    for start in rows.clone().step_by(CHUNK) {
        let rows = start..rows.end.min(start + CHUNK);
        dispatch!(Level::new(), simd => add_dots(simd, left, right, rows, &mut sums));
    }
    sums
}

#[inline(always)]
fn add_dots<S: Simd>(
    simd: S,
    left: &[&[f32]],
    right: &[&[f32]],
    rows: Range<usize>,
    sums: &mut [f64],
) {
    // As many sums as the registers hold. A sum's bits do not depend on its tile.
    match S::f64s::LEN {
        LANES => add_tiles::<S, 4, 4>(simd, left, right, rows, sums),
        _ => add_tiles::<S, 2, 2>(simd, left, right, rows, sums),
    }
}

#[inline(always)]
fn add_tiles<S: Simd, const L: usize, const R: usize>(
    simd: S,
    left: &[&[f32]],
    right: &[&[f32]],
    rows: Range<usize>,
    sums: &mut [f64],
) {
    let (steps, rest) = (rows.len() / LANES, rows.end - rows.len() % LANES..rows.end);
    for (i, ours) in left.chunks(L).enumerate() {
        let a: [_; L] = vectors(ours, rows.start, steps);
        for (j, theirs) in right.chunks(R).enumerate() {
            let b: [_; R] = vectors(theirs, rows.start, steps);
            let mut tile = [[f64x8::splat(simd, 0.0); R]; L];
            for step in 0..steps {
                let mut wide = tile[0];
                for r in 0..R {
                    wide[r] = widened(simd, &b[r][step]);
                }
                for l in 0..L {
                    let ours = widened(simd, &a[l][step]);
                    for r in 0..R {
                        tile[l][r] = ours.mul_add(wide[r], tile[l][r]);
                    }
                }
            }
            for (l, ours) in ours.iter().enumerate() {
                for (r, theirs) in theirs.iter().enumerate() {
                    let last =
                        rest.clone().map(|row| f64::from(ours[row]) * f64::from(theirs[row]));
                    sums[(i * L + l) * right.len() + j * R + r] +=
                        total(tile[l][r]) + last.sum::<f64>();
                }
            }
        }
    }
}

/// The last variable stands in for those that a tile lacks.
#[inline(always)]
fn vectors<'a, const N: usize>(
    variables: &[&'a [f32]],
    start: usize,
    steps: usize,
) -> [&'a [[f32; LANES]]; N] {
    std::array::from_fn(|k| &variables[k.min(variables.len() - 1)][start..].as_chunks().0[..steps])
}

/// For each set of `coef`, one for each of `variables`: the sum of coefficient times variable, in
/// the `rows`.
pub(crate) fn combine(variables: &[&[f32]], coef: &[&[f64]], rows: Range<usize>) -> Vec<Vec<f64>> {
    let mut found = vec![vec![0.0; rows.len()]; coef.len()];
    for (coef, found) in coef.chunks(4).zip(found.chunks_mut(4)) {
        let rows = rows.clone();
        match coef.len() {
            1 => {
                dispatch!(Level::new(), simd => mix::<_, 1>(simd, variables, coef, rows, found))
            }
            _ => {
                dispatch!(Level::new(), simd => mix::<_, 4>(simd, variables, coef, rows, found))
            }
        }
    }
    found
}

#[inline(always)]
fn mix<S: Simd, const N: usize>(
    simd: S,
    variables: &[&[f32]],
    coef: &[&[f64]],
    rows: Range<usize>,
    found: &mut [Vec<f64>],
) {
    const VECTORS: usize = 4;
    let factors =
        |k: usize| -> [f64; N] { std::array::from_fn(|n| coef[n.min(coef.len() - 1)][k]) };
    let used = (0..variables.len()).map(|k| (&variables[k][rows.clone()], factors(k)));
    let used = Vec::from_iter(used.filter(|(_, factors)| factors.iter().any(|&x| x != 0.0)));
    for start in (0..rows.len()).step_by(VECTORS * LANES) {
        let count = (rows.len() - start).min(VECTORS * LANES);
        let (mut sums, mut padded) =
            ([[f64x8::splat(simd, 0.0); VECTORS]; N], [0.0; VECTORS * LANES]);
        for (variable, factors) in &used {
            let cells = variable[start..].first_chunk().unwrap_or_else(|| {
                padded[..count].copy_from_slice(&variable[start..]);
                &padded
            });
            for (v, cells) in cells.as_chunks().0.iter().enumerate() {
                let cells = widened(simd, cells);
                for n in 0..N {
                    sums[n][v] = cells.mul_add(factors[n], sums[n][v]);
                }
            }
        }
        for (found, sums) in found.iter_mut().zip(sums) {
            let mut cells = [[0.0; LANES]; VECTORS];
            cells.iter_mut().zip(sums).for_each(|(cells, sum)| *cells = sum.to_array());
            found[start..][..count].copy_from_slice(&cells.as_flattened()[..count]);
        }
    }
}

/// `sums` += `factor` × `other`.
#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f64], factor: f64, other: &[f64]) {
    sums.iter_mut().zip(other).for_each(|(ours, theirs)| *ours += factor * theirs);
}
