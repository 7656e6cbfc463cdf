//! Sums of products of variables. A variable is held in single precision, and summed in double.
//!
//! A tile has twelve sums, which fill the registers of AVX2. A sum's bits do not depend on its tile
//! or on the processor.

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

/// So many variables are best handled together.
pub(crate) const LANES: usize = 8;
/// So many rows of a few hundred variables stay in the cache.
const CHUNK: usize = 512;
const WIDTH: usize = 4;

#[inline(always)]
fn widened<S: Simd>(simd: S, cells: &[f32; WIDTH]) -> f64x4<S> {
    let [a, b, c, d] = *cells;
    f64x4::load_array(simd, [a.into(), b.into(), c.into(), d.into()])
}

/// The last variable stands in for those that a tile lacks.
#[inline(always)]
fn padded<T: Copy, const N: usize>(some: &[T]) -> [T; N] {
    std::array::from_fn(|k| some[k.min(some.len() - 1)])
}

/// For each of `left`, its sum of products with each of `right`.
pub(crate) fn dots(left: &[&[f32]], right: &[&[f32]]) -> Vec<f64> {
    let mut sums = vec![0.0; left.len() * right.len()];
    dispatch!(Level::new(), simd => add_dots(simd, left, right, &mut sums));
    sums
}

#[inline(always)]
fn add_dots<S: Simd>(simd: S, left: &[&[f32]], right: &[&[f32]], sums: &mut [f64]) {
    const L: usize = 4;
    const R: usize = 3;
    let n_rows = left[0].len();
    let zero = f64x4::splat(simd, 0.0);
    let mut wide = vec![[zero; L]; CHUNK.min(n_rows) / WIDTH];
    for start in (0..n_rows).step_by(CHUNK) {
        let end = n_rows.min(start + CHUNK);
        let wide = &mut wide[..(end - start) / WIDTH];
        let rest = start + WIDTH * wide.len()..end;
        for (ours, sums) in left.chunks(L).zip(sums.chunks_mut(L * right.len())) {
            // Widening is slower than multiplying, so one side is widened beforehand.
            for (l, variable) in ours.iter().enumerate() {
                for (wide, cells) in wide.iter_mut().zip(variable[start..].as_chunks().0) {
                    wide[l] = widened(simd, cells);
                }
            }
            for (j, theirs) in right.chunks(R).enumerate() {
                let [a, b, c] = padded(theirs);
                let [a, b, c] = [&a[start..], &b[start..], &c[start..]];
                let steps = a.as_chunks().0.iter().zip(b.as_chunks().0).zip(c.as_chunks().0);
                let mut tile = [[zero; R]; L];
                for (ours, ((a, b), c)) in wide.iter().zip(steps) {
                    let theirs = [widened(simd, a), widened(simd, b), widened(simd, c)];
                    for l in 0..L {
                        for r in 0..R {
                            tile[l][r] = ours[l].mul_add(theirs[r], tile[l][r]);
                        }
                    }
                }
                let mut totals = [[0.0; R]; L];
                for l in 0..L {
                    for r in 0..R {
                        let [a, b, c, d] = tile[l][r].to_array();
                        totals[l][r] = (a + c) + (b + d);
                    }
                }
                for (l, ours) in ours.iter().enumerate() {
                    for (r, theirs) in theirs.iter().enumerate() {
                        let last = rest.clone().map(|k| f64::from(ours[k]) * f64::from(theirs[k]));
                        sums[l * right.len() + j * R + r] += totals[l][r] + last.sum::<f64>();
                    }
                }
            }
        }
    }
}

/// For each set of `coef`, one for each of `variables`: the sum of coefficient times variable.
pub(crate) fn combine(variables: &[&[f32]], coef: &[&[f64]], n_rows: usize) -> Vec<Vec<f64>> {
    let mut found = Vec::with_capacity(coef.len());
    for coef in coef.chunks(4) {
        match coef.len() {
            1 => found.extend(
                dispatch!(Level::new(), simd => mix::<_, 1, 6>(simd, variables, coef, n_rows)),
            ),
            count => found.extend(
                dispatch!(Level::new(), simd => mix::<_, 4, 3>(simd, variables, coef, n_rows))
                    .into_iter()
                    .take(count),
            ),
        }
    }
    found
}

/// `N` sums, to which `V` variables are added at a time.
#[inline(always)]
fn mix<S: Simd, const N: usize, const V: usize>(
    simd: S,
    variables: &[&[f32]],
    coef: &[&[f64]],
    n_rows: usize,
) -> [Vec<f64>; N] {
    let coef: [_; N] = padded(coef);
    let used = variables.iter().enumerate().map(|(k, &cells)| (cells, coef.map(|each| each[k])));
    let mut used = Vec::from_iter(used.filter(|(_, factors)| factors.iter().any(|&x| x != 0.0)));
    if let Some(&(last, _)) = used.last() {
        used.resize(used.len().next_multiple_of(V), (last, [0.0; N]));
    }
    let mut found = std::array::from_fn(|_| Vec::with_capacity(n_rows));
    let zero = f64x4::splat(simd, 0.0);
    let mut sums = vec![[zero; N]; CHUNK.min(n_rows) / WIDTH];
    for start in (0..n_rows).step_by(CHUNK) {
        let sums = &mut sums[..CHUNK.min(n_rows - start) / WIDTH];
        sums.fill([zero; N]);
        for some in used.as_chunks::<V>().0 {
            let (mut cells, mut factors) = ([&[][..]; V], [[zero; N]; V]);
            for v in 0..V {
                cells[v] = &some[v].0[start..].as_chunks().0[..sums.len()];
                for (wide, &factor) in factors[v].iter_mut().zip(&some[v].1) {
                    *wide = f64x4::splat(simd, factor);
                }
            }
            for (step, sums) in sums.iter_mut().enumerate() {
                let mut wide = [zero; V];
                for v in 0..V {
                    wide[v] = widened(simd, &cells[v][step]);
                }
                for n in 0..N {
                    for v in 0..V {
                        sums[n] = wide[v].mul_add(factors[v][n], sums[n]);
                    }
                }
            }
        }
        for (n, found) in found.iter_mut().enumerate() {
            found.extend(sums.iter().flat_map(|sums| sums[n].to_array()));
        }
    }
    for (n, found) in found.iter_mut().enumerate() {
        for row in found.len()..n_rows {
            let mut sum = zero;
            for (cells, factors) in &used {
                sum = f64x4::splat(simd, cells[row].into()).mul_add(factors[n], sum);
            }
            found.push(sum[0]);
        }
    }
    found
}

/// `sums` += `factor` × `other`.
#[inline(always)]
pub(crate) fn add_scaled(sums: &mut [f64], factor: f64, other: &[f64]) {
    sums.iter_mut().zip(other).for_each(|(ours, theirs)| *ours += factor * theirs);
}

/// [`add_scaled`] for each of `others` in turn, but with a quarter of the stores.
pub(crate) fn add_all<'a>(sums: &mut [f64], others: impl Iterator<Item = (f64, &'a [f64])>) {
    let others = Vec::from_iter(others);
    let (fours, rest) = others.as_chunks();
    dispatch!(Level::new(), _simd => {
        for &[(p, a), (q, b), (r, c), (s, d)] in fours {
            for (sum, (((a, b), c), d)) in sums.iter_mut().zip(a.iter().zip(b).zip(c).zip(d)) {
                *sum = *sum + p * a + q * b + r * c + s * d;
            }
        }
        for &(factor, other) in rest {
            add_scaled(sums, factor, other);
        }
    })
}

/// Of two slices of one length.
pub(crate) fn dot(ours: &[f64], theirs: &[f64]) -> f64 {
    let ((ours, our_rest), (theirs, their_rest)) =
        (ours.as_chunks::<LANES>(), theirs.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (ours, theirs) in ours.iter().zip(theirs) {
        (0..LANES).for_each(|k| sums[k] += ours[k] * theirs[k]);
    }
    our_rest.iter().zip(their_rest).map(|(a, b)| a * b).chain(sums).sum()
}
