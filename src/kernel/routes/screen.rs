//! Estimates in 16-bit integers, with proven margins, to find the few candidates that can win.
//!
//! A vector holds 16 columns of two neighbouring rows, so that one instruction weighs and adds
//! both. That is four times the lanes of the exact kernels.
//!
//! The base relation is computed exactly, and only related pairs are added. With ε = 1 / [`ONE`]
//! and a column's error e ≥ 1, a pair's term w·R is off by at most:
//!
//! - w·e·ε for the column's distance; in a product, w here includes the base;
//! - w·ε / 2 for rounding the base, under Łukasiewicz (a minimum takes the larger of the two);
//! - half a step of the weights, which are rounded to [`WEIGHT_STEPS`] of the heaviest.
//!
//! The integer arithmetic after that is exact, so a sum's margin is the sum of these.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, f64x8, i16x32, i32x16, prelude::*, u16x32};

use crate::kernel::coarse::{Coarse, GAP, ONE, STRIP, Shorts, Strip};
use crate::kernel::index::branch::{Branch, LEAF_ROWS};
use crate::kernel::index::classes::{Route, by_class};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{Between, above, places, queries};
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::kernel::layout::paired::{LEAF_PAIRS, Paired, both, doubled, paired, strips_of};
use crate::kernel::results::{Block, Estimates, Margin, Reduction, Results};
use crate::kernel::simd::{LANES, Norm, outlined, with_norm};
use crate::{Result, TNorm};

/// A leaf's rows times this times [`ONE`] fits 31 bits.
const WEIGHT_STEPS: f32 = 16_383.0;
/// Covers the rounding of the floats on the way, which is a few hundred times smaller.
const SAFETY: f64 = 1.02;

pub(crate) fn applies(job: &Job, tree: &Tree) -> bool {
    let has_kernel = match job.reduction {
        Reduction::ClassSums => true,
        Reduction::Conflict(_) => job.space.tnorm != TNorm::Product,
        _ => false,
    };
    has_kernel && job.space.target.is_none() && tree.others.is_empty()
}

pub(crate) fn run(job: &Job, tree: &Tree, sink: &(dyn Fn(&Estimates) + Sync)) -> Result<()> {
    let coarse = match job.space.coarse.get() {
        Some(coarse) => coarse,
        None => {
            let built =
                Coarse::new(&job.space.columns, job.space.table.rows(), job.level, job.cancel)?;
            job.space.coarse.get_or_init(|| built)
        }
    };
    let (used, rows) = (strips_of(job), tree.lane_rows(job.change));
    job.each_panel(used.len() * STRIP, |lanes| {
        let used = &used[lanes.start / STRIP..lanes.end / STRIP];
        let points = paired(job, tree, coarse, used, &rows)?;
        let worker = || Worker {
            job,
            tree,
            strips: used.iter().map(|&strip| &coarse.strips[strip]).collect(),
            points: &points,
            ours: vec![Paired::default(); used.len() * LEAF_ROWS],
            prepared: [Prepared::default(); LEAF_ROWS],
            sums: vec![0.0; LEAF_ROWS * lanes.len()],
            slack: [0.0; LEAF_ROWS],
            margins: [Margin::default(); LEAF_ROWS],
            results: Results::default(),
        };
        job.each_leaf(tree, worker, |worker, leaf| {
            worker.start(leaf);
            let open = by_class(job, tree, leaf, worker)?;
            let row_margins = &std::array::from_fn::<_, LEAF_ROWS, _>(|place| {
                (open >> place & 1 == 1).then_some(worker.margins[place])
            });
            let (rows, results) = (&tree.order[leaf.positions()], &worker.results);
            for (k, &strip) in used.iter().enumerate() {
                let columns: Range<_> = strip * STRIP..(strip + 1) * STRIP;
                let (start, stride) = (k * STRIP, lanes.len());
                let block = Block { rows, lanes: columns, start, stride, results };
                sink(&Estimates { block, row_margins, lane_margins: &coarse.strips[strip].errors });
            }
            Ok(())
        })
    })
}

/// What one query needs to know of the other leaf.
#[derive(Clone, Copy, Default)]
struct Prepared {
    /// For each row: the base relation or, in a product, that times the weight.
    base: Shorts,
    /// The first bit of every two neighbouring rows that include a related one.
    pairs: u64,
    /// The value of 1 in the integer sum.
    unit: f64,
}

struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    strips: Vec<&'a Strip>,
    points: &'a [[Paired; LEAF_PAIRS]],
    /// By strip, then by query: its points, paired with themselves.
    ours: Vec<Paired>,
    prepared: [Prepared; LEAF_ROWS],
    /// For the class in hand: each query's sums by lane, and their margin.
    sums: Vec<f64>,
    slack: [f64; LEAF_ROWS],
    margins: [Margin; LEAF_ROWS],
    results: Results,
}

impl Route for Worker<'_> {
    fn add(&mut self, leaf: Branch, open: u64, others: Branch) -> u64 {
        dispatch!(self.job.level, simd => with_norm!(self.job.space.tnorm, N => {
            let (weights, met) =
                outlined(simd, #[inline(always)] || self.prepare::<_, N>(simd, leaf, open, others));
            for k in 0..self.strips.len() {
                macro_rules! fold {
                    ($sum:literal) => {
                        match (self.strips[k].is_scaled, self.strips[k].has_gaps) {
                            (false, false) => self.fold::<_, N, $sum, false, false>(simd, k, met, others, &weights),
                            (true, false) => self.fold::<_, N, $sum, true, false>(simd, k, met, others, &weights),
                            (_, true) => self.fold::<_, N, $sum, true, true>(simd, k, met, others, &weights),
                        }
                    };
                }
                if N::KIND == TNorm::Product || self.is_sum() { fold!(true) } else { fold!(false) }
            }
            met
        }))
    }

    fn close_class(&mut self, _leaf: Branch, met: u64, is_own: bool) {
        let width = self.strips.len() * STRIP;
        if !self.is_sum() {
            let other = SAFETY * rounding(self.job.space.tnorm);
            return self.margins.fill(Margin { own: 0.0, other });
        }
        dispatch!(self.job.level, _ => for place in places(met) {
            let (sums, margin) = (&mut self.sums[place * width..][..width], &mut self.margins[place]);
            let margin = if is_own { &mut margin.own } else { &mut margin.other };
            *margin += SAFETY * std::mem::take(&mut self.slack[place]);
            self.results.add_class(place * width, sums, is_own);
            sums.fill(0.0);
        })
    }
}

/// The most that rounding changes one relation, in a column whose error is 1.
fn rounding(tnorm: TNorm) -> f64 {
    (if tnorm == TNorm::Lukasiewicz { 1.5 } else { 1.0 }) / f64::from(ONE)
}

impl Worker<'_> {
    fn is_sum(&self) -> bool {
        matches!(self.job.reduction, Reduction::ClassSums)
    }

    fn start(&mut self, leaf: Branch) {
        self.results.reset(leaf.len as usize * self.strips.len() * STRIP, self.job.reduction);
        self.margins = Default::default();
        let points = self.points[leaf.index as usize * self.strips.len()..].as_flattened();
        dispatch!(self.job.level, simd => {
            for (ours, pair) in self.ours.as_chunks_mut::<2>().0.iter_mut().zip(points) {
                for (half, pair) in pair.iter().enumerate() {
                    let words: i32x16<_> = pair.load(simd).bitcast();
                    for (ours, point) in ours.iter_mut().zip([words & 0xffff, words >> 16 & 0xffff]) {
                        ours[half].0 = (point | point << 16).bitcast::<i16x32<_>>().to_array();
                    }
                }
            }
        })
    }

    /// Rounds the base relation to `others`. Returns their weights, and the queries that met any.
    #[inline(always)]
    fn prepare<S: Simd, N: Norm>(
        &mut self,
        simd: S,
        leaf: Branch,
        open: u64,
        others: Branch,
    ) -> (Shorts, u64) {
        let mut weights = [0.0; LEAF_ROWS];
        for (short, &weight) in weights.iter_mut().zip(&self.tree.weights[others.positions()]) {
            *short = weight as f32;
        }
        let (low, high) = weights.split_at(LEAF_PAIRS);
        let weights = [f32x16::from_slice(simd, low), f32x16::from_slice(simd, high)];
        let (rounded_weights, weight_step) = rounded(weights);
        let between = Between::new(self.tree, leaf.index as usize, others.index as usize);
        let exclusion = Exclusion::between(self.tree, leaf.index as usize, others.index as usize);
        let mut met = 0;
        for query in queries(leaf, open) {
            let found = between.relate::<S, N>(simd, query.place, 0.0);
            let found = exclusion.cleared(simd, query.place, found);
            let live = above(&found, 0.0) & others.rows();
            if live == 0 {
                continue;
            }
            let base = [found[0].narrow(found[1]), found[2].narrow(found[3])];
            let count = f64::from(live.count_ones());
            let (base, step, mass) = if N::KIND == TNorm::Product {
                let weighed = [base[0] * weights[0], base[1] * weights[1]];
                let (base, step) = rounded(weighed);
                (base, step, f64::from((weighed[0] + weighed[1]).reduce_sum()))
            } else {
                let base = scaled([base[0].max(0.0), base[1].max(0.0)], f32::from(ONE));
                (base, weight_step, count * weight_step * f64::from(WEIGHT_STEPS))
            };
            self.slack[query.place % LEAF_ROWS] += mass * rounding(N::KIND) + count * step / 2.0;
            let (pairs, unit) = ((live | live >> 1) & 0x5555_5555, step / f64::from(ONE));
            self.prepared[query.place % LEAF_ROWS] = Prepared { base, pairs, unit };
            met |= 1 << query.place;
        }
        (rounded_weights, met)
    }

    /// The hot loop: the sums, or maxima, of one strip over one leaf.
    fn fold<S: Simd, N: Norm, const SUM: bool, const SCALED: bool, const GAPS: bool>(
        &mut self,
        simd: S,
        k: usize,
        met: u64,
        others: Branch,
        weights: &Shorts,
    ) {
        outlined(
            simd,
            #[inline(always)]
            || {
                let (strip, width) = (self.strips[k], self.strips.len() * STRIP);
                let theirs = &self.points[others.index as usize * self.strips.len() + k];
                let ours = &self.ours[k * LEAF_ROWS..][..LEAF_ROWS];
                let (limits, factors) =
                    (doubled(simd, &strip.limits), doubled(simd, &strip.factors));
                let (zero, one) = (i16x32::splat(simd, 0), u16x32::splat(simd, ONE as u16));
                let out = if SUM { &mut self.sums[..] } else { &mut self.results.strongest[..] };
                for place in places(met) {
                    let Prepared { base, pairs, unit } = &self.prepared[place % LEAF_ROWS];
                    let ours = [0, 1].map(
                        #[inline(always)]
                        |half| ours[place][half].load(simd),
                    );
                    let mut factors = factors;
                    for half in (0..2).filter(|_| GAPS) {
                        factors[half] = ours[half].simd_eq(GAP).select(zero, factors[half]);
                    }
                    let (mut sums, mut largest) = ([i32x16::splat(simd, 0); 2], [zero; 2]);
                    for pair in places(*pairs).map(|first| first / 2 % LEAF_PAIRS) {
                        let base = both(simd, base, pair);
                        for half in 0..2 {
                            let theirs = theirs[pair][half].load(simd);
                            let mut distance = (ours[half] - theirs).unsigned_abs();
                            if SCALED {
                                distance = distance.min(limits[half].cast_unsigned())
                                    * factors[half].cast_unsigned();
                            }
                            if GAPS {
                                distance =
                                    theirs.simd_eq(GAP).select(zero.cast_unsigned(), distance);
                            }
                            let related = match N::KIND {
                                TNorm::Minimum => {
                                    one.saturating_sub(distance).min(base.cast_unsigned())
                                }
                                TNorm::Product => one.saturating_sub(distance),
                                // The maximum starts at 0, so a negative relation does no harm.
                                TNorm::Lukasiewicz if !SUM => base.cast_unsigned() - distance,
                                TNorm::Lukasiewicz => base.cast_unsigned().saturating_sub(distance),
                            }
                            .cast_signed();
                            if !SUM {
                                largest[half] = largest[half].max(related);
                            } else if N::KIND == TNorm::Product {
                                sums[half] += related.pairwise_dot_product(base);
                            } else {
                                sums[half] +=
                                    related.pairwise_dot_product(both(simd, weights, pair));
                            }
                        }
                    }
                    let out = out[place * width + k * STRIP..][..STRIP].as_chunks_mut::<LANES>().0;
                    for half in 0..2 {
                        let words: i32x16<S> = largest[half].bitcast();
                        let whole =
                            if SUM { sums[half] } else { (words & 0xffff).max(words >> 16) };
                        let (low, high) = whole.to_float::<f32x16<S>>().widen();
                        for (out, found) in out[2 * half..].iter_mut().zip([low, high]) {
                            let so_far = f64x8::load_array_ref(simd, out);
                            match SUM {
                                true => found.mul_add(*unit, so_far),
                                false => (found * (1.0 / f64::from(ONE))).max(so_far),
                            }
                            .store_array(out);
                        }
                    }
                }
            },
        )
    }
}

/// Non-negative values as multiples of a step, and that step.
#[inline(always)]
fn rounded<S: Simd>(values: [f32x16<S>; 2]) -> (Shorts, f64) {
    // Half of the shortest step is more than anything that 32-bit floats lose to underflow.
    let step = values[0].max(values[1]).max(1e-30).reduce_max() * (1.0 / WEIGHT_STEPS);
    (scaled(values, 1.0 / step), f64::from(step))
}

#[inline(always)]
fn scaled<S: Simd>([low, high]: [f32x16<S>; 2], scale: f32) -> Shorts {
    let low: i32x16<S> = low.mul_add(scale, 0.5).to_int();
    Shorts(low.saturating_narrow(high.mul_add(scale, 0.5).to_int()).to_array())
}
