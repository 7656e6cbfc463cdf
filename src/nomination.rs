//! The pairs of columns whose products follow the target best, for the look-ahead of `loo`.
//!
//! Each column has two contrasts. A pair's evidence is the sum of (Σ response · a · b)² over the
//! responses and over their contrasts a and b. It is computed in 16-bit integers, so the caller asks
//! for some pairs to spare, and ranks them exactly.

use fearless_simd::{Level, dispatch, f32x16, i16x32, i32x16, prelude::*};
use rayon::prelude::*;

use crate::{Cancel, Result};

/// Lines are scaled to at most this length, so that no cell overflows 16 bits and no sum 32.
const LENGTH: f64 = 32_000.0;
/// The columns in one vector.
const BLOCK: usize = 16;
/// So many columns meet a block at once, while their sums fit the registers of AVX-512.
const TOGETHER: usize = 4;
/// A thread takes so many columns through all blocks.
const SHARE: usize = 64;

/// Two neighbouring rows' cells in one word.
type Word = i32;

#[derive(Clone, Copy)]
pub(crate) struct Contrasts<'a> {
    /// By contrast, then by column, then by row.
    pub(crate) cells: &'a [f64],
    pub(crate) rows: usize,
}

#[derive(Clone, Copy)]
struct Pair {
    evidence: f32,
    columns: [usize; 2],
}

impl Contrasts<'_> {
    /// The `wanted` best pairs, best first. `responses` are by response, then by row.
    pub(crate) fn best_pairs(
        self,
        responses: &[f64],
        wanted: usize,
        level: Level,
        cancel: &Cancel,
    ) -> Result<Vec<[usize; 2]>> {
        let blocks = self.packed::<BLOCK>(0..self.columns(), &self.scaled(&vec![1.0; self.rows]));
        let responses = self.scaled(responses);
        let shares = (0..self.columns()).into_par_iter().step_by(SHARE).map(|start| {
            let share = start..self.columns().min(start + SHARE);
            let pulled = self.packed::<TOGETHER>(share, &responses);
            dispatch!(level, simd => self.scan(simd, start, &pulled, &blocks, wanted, cancel))
        });
        let mut best = shares.try_reduce(Vec::new, |mut best, more| {
            best.extend(more);
            keep_best(&mut best, wanted);
            Ok(best)
        })?;
        best.sort_by(better);
        Ok(best.iter().take(wanted).map(|pair| pair.columns).collect())
    }

    fn columns(self) -> usize {
        self.cells.len() / (2 * self.rows)
    }

    /// `factors` by row, scaled so that no line times them is longer than [`LENGTH`].
    fn scaled(self, factors: &[f64]) -> Vec<Vec<f64>> {
        let largest = factors.iter().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
        let factors: Vec<f64> = factors.iter().map(|x| x / largest).collect();
        let squares = self.cells.chunks(self.rows).flat_map(|line| {
            let square = |by: &[f64]| line.iter().zip(by).map(|(a, b)| (a * b).powi(2)).sum();
            factors.chunks(self.rows).map(square)
        });
        let scale = LENGTH / squares.fold(f64::MIN_POSITIVE, f64::max).sqrt();
        factors.chunks(self.rows).map(|by| by.iter().map(|x| x * scale).collect()).collect()
    }

    /// By `N` columns, then by each of `factors`, then by two rows: both contrasts, rounded.
    fn packed<const N: usize>(
        self,
        columns: std::ops::Range<usize>,
        factors: &[Vec<f64>],
    ) -> Vec<Vec<[[Word; N]; 2]>> {
        let words = self.rows.div_ceil(2);
        let mut packs = vec![vec![[[0; N]; 2]; factors.len() * words]; columns.len().div_ceil(N)];
        for (k, column) in columns.enumerate() {
            for (pack, factors) in packs[k / N].chunks_mut(words).zip(factors) {
                for (contrast, lines) in self.cells.chunks(self.cells.len() / 2).enumerate() {
                    let line = &lines[column * self.rows..];
                    for (row, (cell, factor)) in line.iter().zip(factors).enumerate() {
                        let scaled = cell * factor;
                        let short = (scaled + 0.5_f64.copysign(scaled)) as i16 as u16;
                        pack[row / 2][contrast][k % N] |= Word::from(short) << (row % 2 * 16);
                    }
                }
            }
        }
        packs
    }

    /// The best pairs whose first column is among the `pulled` ones, which begin at `start`.
    #[inline(always)]
    fn scan<S: Simd>(
        self,
        simd: S,
        start: usize,
        pulled: &[Vec<[[Word; TOGETHER]; 2]>],
        blocks: &[Vec<[[Word; BLOCK]; 2]>],
        wanted: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Pair>> {
        let (mut best, mut floor) = (Vec::new(), 0.0);
        for (block, theirs) in blocks.iter().enumerate().skip(start / BLOCK) {
            cancel.check()?;
            for (pack, ours) in pulled.iter().enumerate() {
                for (k, found) in evidence(simd, ours, theirs).into_iter().enumerate() {
                    if !found.simd_ge(floor).any_true() {
                        continue;
                    }
                    let first = start + pack * TOGETHER + k;
                    for (second, evidence) in (block * BLOCK..self.columns()).zip(found.to_array())
                    {
                        if evidence >= floor && first < second {
                            best.push(Pair { evidence, columns: [first, second] });
                        }
                    }
                }
            }
            if best.len() / 2 > wanted {
                floor = keep_best(&mut best, wanted);
            }
        }
        Ok(best)
    }
}

/// The hot loop: the evidence for each of our columns with each of theirs.
#[inline(always)]
fn evidence<S: Simd>(
    simd: S,
    ours: &[[[Word; TOGETHER]; 2]],
    theirs: &[[[Word; BLOCK]; 2]],
) -> [f32x16<S>; TOGETHER] {
    let at_once = if S::f32s::LEN == BLOCK { TOGETHER } else { 1 };
    let mut found = [f32x16::splat(simd, 0.0); TOGETHER];
    for ours in ours.chunks(theirs.len()) {
        for first in (0..TOGETHER).step_by(at_once) {
            let mut sums = [[i32x16::splat(simd, 0); 4]; TOGETHER];
            for (ours, theirs) in ours.iter().zip(theirs) {
                for (k, sums) in sums.iter_mut().enumerate().take(at_once) {
                    for (pair, sum) in sums.iter_mut().enumerate() {
                        let a: i16x32<S> = i32x16::splat(simd, ours[pair / 2][first + k]).bitcast();
                        let b: i16x32<S> =
                            i32x16::load_array_ref(simd, &theirs[pair % 2]).bitcast();
                        *sum += a.pairwise_dot_product(b);
                    }
                }
            }
            for (found, sums) in found[first..].iter_mut().zip(&sums[..at_once]) {
                for sum in sums {
                    let sum: f32x16<S> = sum.to_float();
                    *found += sum * sum;
                }
            }
        }
    }
    found
}

fn better(a: &Pair, b: &Pair) -> std::cmp::Ordering {
    b.evidence.total_cmp(&a.evidence).then(a.columns.cmp(&b.columns))
}

/// Returns an evidence below which no pair can be among the best.
fn keep_best(pairs: &mut Vec<Pair>, wanted: usize) -> f32 {
    if pairs.len() <= wanted {
        return 0.0;
    }
    let floor = pairs.select_nth_unstable_by(wanted, better).1.evidence;
    pairs.truncate(wanted);
    floor
}
