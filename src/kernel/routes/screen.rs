//! Estimates in 16-bit integers, with proven margins, to find the few candidates that can win.
//!
//! A vector holds 16 columns of two neighbouring rows, so that one instruction weighs and adds
//! both. That is four times the lanes of the exact kernels.
//! [`rounded`](crate::kernel::layout::rounded) derives the margins.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, f64x8, i16x32, i32x16, prelude::*, u16x32, u32x16};

use crate::kernel::coarse::{Coarse, GAP, ONE, STRIP, Shorts, Strip};
use crate::kernel::index::branch::{Branch, LEAF_ROWS};
use crate::kernel::index::classes::{Route, by_class};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{Between, places, within_reach};
use crate::kernel::index::sketch::Sketch;
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::kernel::layout::paired::{
    LEAF_PAIRS, Paired, both, doubled, halves_of, paired, strips_of,
};
use crate::kernel::layout::rounded::{Prepared, Side, rounding};
use crate::kernel::results::{Block, Estimates, Margin, Reduction, Results};
use crate::kernel::simd::{LANES, Norm, outlined, with_norm};
use crate::{Result, TNorm};

/// Covers the rounding of the floats on the way, which is a few hundred times smaller.
const SAFETY: f64 = 1.02;

/// What the hot loop makes of a leaf's relations: their maximum, or their sum with or without weights.
const LARGEST: u8 = 0;
const WEIGHTED: u8 = 1;
const EVEN: u8 = 2;

pub(crate) fn applies(job: &Job, tree: &Tree) -> bool {
    let has_kernel = match job.reduction {
        Reduction::ClassSums | Reduction::Moment(_) => true,
        Reduction::Conflict(_) => job.space.tnorm != TNorm::Product,
        _ => false,
    };
    has_kernel && tree.shows_rivals() && tree.others.is_empty()
}

/// Whether the base relation comes from the tree's sketch, for the leaves that have one.
pub(crate) fn is_sketched(job: &Job, tree: &Tree) -> bool {
    !tree.is_mixed && Sketch::is_base_of_screen(job, &tree.axes)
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
            strips: used.iter().map(|&k| (&coarse.strips[k], halves_of(job, k))).collect(),
            points: &points,
            ours: vec![Paired::default(); used.len() * LEAF_ROWS],
            largest: vec![Paired::default(); used.len() * LEAF_ROWS],
            sides: vec![
                Side::new(if is_sum(job) { lanes.len() } else { 0 });
                1 + usize::from(tree.is_mixed && is_sum(job))
            ],
            is_sketched: is_sketched(job, tree),
            has_others: false,
            margins: [Margin::default(); LEAF_ROWS],
            results: Results::default(),
        };
        job.each_leaf(tree, worker, |worker, leaf| {
            worker.start(leaf);
            let open = by_class(job, tree, leaf, worker)?;
            if !is_sum(job) {
                worker.close_conflicts(open);
            }
            let row_margins = &std::array::from_fn::<_, LEAF_ROWS, _>(|place| {
                (open >> place & 1 == 1).then_some(worker.margins[place])
            });
            let (rows, results) = (&tree.order[leaf.positions()], &worker.results);
            for (k, &strip) in used.iter().enumerate() {
                let columns: Range<_> = strip * STRIP..(strip + 1) * STRIP;
                let (start, stride) = (start_of(k, 0), STRIP);
                let block = Block { rows, lanes: columns, start, stride, results };
                sink(&Estimates { block, row_margins, lane_margins: &coarse.strips[strip].errors });
            }
            Ok(())
        })
    })
}

struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    /// Each with the number of its halves that are in use.
    strips: Vec<(&'a Strip, usize)>,
    points: &'a [[Paired; LEAF_PAIRS]],
    /// By strip, then by query: its points, paired with themselves.
    ours: Vec<Paired>,
    /// In the same order: its largest conflicts with the first and the second rows of pairs.
    largest: Vec<Paired>,
    /// Sums under a continuous target need a second: above R_target, or weighted by z.
    sides: Vec<Side>,
    is_sketched: bool,
    /// Whether the results hold the sums of any other class yet.
    has_others: bool,
    margins: [Margin; LEAF_ROWS],
    results: Results,
}

impl Route for Worker<'_> {
    fn add(&mut self, leaf: Branch, open: u64, others: Branch) -> u64 {
        dispatch!(self.job.level, simd => with_norm!(self.job.space.tnorm, N => {
            outlined(simd, #[inline(always)] || self.prepare::<_, N>(simd, leaf, open, others));
            for side in 0..self.sides.len() {
                for k in 0..if self.sides[side].met == 0 { 0 } else { self.strips.len() } {
                    macro_rules! fold {
                        ($kind:ident) => {
                            match (self.strips[k].0.is_scaled, self.strips[k].0.has_gaps) {
                                (false, false) => self.fold::<_, N, $kind, false, false>(simd, side, k, others),
                                (true, false) => self.fold::<_, N, $kind, true, false>(simd, side, k, others),
                                (false, true) => self.fold::<_, N, $kind, false, true>(simd, side, k, others),
                                (true, true) => self.fold::<_, N, $kind, true, true>(simd, side, k, others),
                            }
                        };
                    }
                    if const { matches!(N::KIND, TNorm::Product) } {
                        fold!(WEIGHTED)
                    } else if !is_sum(self.job) {
                        fold!(LARGEST)
                    } else if self.sides[side].even_weight.is_some() {
                        fold!(EVEN)
                    } else {
                        fold!(WEIGHTED)
                    }
                }
            }
        }));
        self.sides.last().map_or(0, |side| side.met)
    }

    fn close_class(&mut self, _leaf: Branch, met: u64, is_own: bool) {
        if !is_sum(self.job) {
            let other = SAFETY * rounding(self.job.space.tnorm);
            return self.margins.fill(Margin { own: 0.0, other });
        }
        self.close_sums(met, is_own);
        let reduction = self.job.reduction;
        for place in places(met) {
            let slack = |side: &mut Side| SAFETY * std::mem::take(&mut side.slack[place]);
            let margin = &mut self.margins[place];
            match &mut self.sides[..] {
                [first, second] => {
                    *margin = Margin::of_continuous([slack(first), slack(second)], reduction)
                }
                sides if is_own => margin.own += slack(&mut sides[0]),
                sides => margin.other += slack(&mut sides[0]),
            }
        }
    }
}

/// Where a query's results start. Those of a strip lie together, since a stride of a whole panel
/// would put all queries in the same few sets of the cache.
fn start_of(strip: usize, place: usize) -> usize {
    (strip * LEAF_ROWS + place) * STRIP
}

fn is_sum(job: &Job) -> bool {
    !matches!(job.reduction, Reduction::Conflict(_))
}

impl Worker<'_> {
    fn start(&mut self, leaf: Branch) {
        // Conflicts are written whole at the end, so their results need no clearing.
        if is_sum(self.job) || self.results.strongest.is_empty() {
            self.results.reset(start_of(self.strips.len(), 0), self.job.reduction);
        }
        if !is_sum(self.job) {
            self.largest.fill(Paired::default());
        }
        (self.margins, self.has_others) = Default::default();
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

    /// Enters the sums over one class, of the queries that `met` any of its rows.
    fn close_sums(&mut self, met: u64, is_own: bool) {
        if let [side] = &mut self.sides[..]
            && met != 0
            && (is_own || !self.has_others)
        {
            self.has_others |= !is_own;
            return dispatch!(self.job.level, _ => self.results.take_class(&mut side.sums, is_own));
        }
        dispatch!(self.job.level, _ => for strip in 0..self.strips.len() {
            for start in places(met).map(|place| start_of(strip, place)) {
                match &mut self.sides[..] {
                    [first, second] => {
                        let sums = [&first.sums[start..][..STRIP], &second.sums[start..][..STRIP]];
                        self.results.set_continuous(start, sums, self.job.reduction);
                        second.sums[start..][..STRIP].fill(0.0);
                    }
                    sides => self.results.add_class(start, &sides[0].sums[start..][..STRIP], is_own),
                }
                self.sides[0].sums[start..][..STRIP].fill(0.0);
            }
        })
    }

    /// Enters the largest conflicts of the `open` queries.
    fn close_conflicts(&mut self, open: u64) {
        dispatch!(self.job.level, _ => for strip in 0..self.strips.len() {
            for place in places(open) {
                let pairs: [i32; STRIP] = bytemuck::cast(self.largest[strip * LEAF_ROWS + place]);
                for (out, pair) in self.results.strongest[start_of(strip, place)..][..STRIP].iter_mut().zip(pairs) {
                    *out = f64::from((pair & 0xffff).max(pair >> 16)) / f64::from(ONE);
                }
            }
        })
    }

    /// Rounds the base relation to `others`, and their weights, for each side.
    #[inline(always)]
    fn prepare<S: Simd, N: Norm>(&mut self, simd: S, leaf: Branch, open: u64, others: Branch) {
        let (tree, leaves) = (self.tree, (leaf.index as usize, others.index as usize));
        let between = Between::new(tree, leaves.0, leaves.1);
        let exclusion = Exclusion::between(tree, leaves.0, leaves.1);
        let Some((last, rest)) = self.sides.split_last_mut() else { return };
        let weights = &tree.weights[others.positions()];
        let last_weights = last.open(simd, tree.moments.get(others.positions()).unwrap_or(weights));
        let first_weights = match rest {
            [first] => first.open(simd, weights),
            _ => last_weights,
        };
        if N::KIND == TNorm::Minimum
            && self.is_sketched
            && !exclusion.applies()
            && let Some(sketched) = tree.sketched(leaves.0, leaves.1)
        {
            for place in places(open) {
                last.enter_sketched(place, sketched.farthest(simd, place), &last_weights);
            }
            return;
        }
        for place in places(within_reach::<S, N>(simd, tree, leaves, open, |_| 0.0).0) {
            let found = between.relate::<S, N>(simd, place, 0.0);
            let mut found = exclusion.cleared(simd, place, found);
            if let [first] = rest {
                first.enter::<S, N>(place, found, others, &first_weights);
            }
            if let Some(likeness) = &tree.likeness {
                found = likeness.lowered(simd, leaves, place, found);
            }
            last.enter::<S, N>(place, found, others, &last_weights);
        }
    }

    /// The hot loop: the sums, or maxima, of one strip over one leaf. Its vector instructions bound
    /// it: four for two rows and half a strip, one more under the minimum, and one for weights.
    fn fold<S: Simd, N: Norm, const KIND: u8, const SCALED: bool, const GAPS: bool>(
        &mut self,
        simd: S,
        side: usize,
        k: usize,
        others: Branch,
    ) {
        outlined(
            simd,
            #[inline(always)]
            || {
                let (strip, halves) = self.strips[k];
                let theirs = &self.points[others.index as usize * self.strips.len() + k];
                let ours = &self.ours[k * LEAF_ROWS..][..LEAF_ROWS];
                let (limits, factors) =
                    (doubled(simd, &strip.limits), doubled(simd, &strip.factors));
                let (zero, one) = (i16x32::splat(simd, 0), u16x32::splat(simd, ONE as u16));
                let Side { prepared, weights, met, sums: out, .. } = &mut self.sides[side];
                let largest = &mut self.largest[k * LEAF_ROWS..][..LEAF_ROWS];
                for place in places(*met) {
                    let Prepared { base, pairs, unit } = &prepared[place % LEAF_ROWS];
                    let ours = [0, 1].map(
                        #[inline(always)]
                        |half| ours[place][half].load(simd),
                    );
                    let we_lack = [ours[0].simd_eq(GAP), ours[1].simd_eq(GAP)];
                    let (mut sums, mut shorts) = ([i32x16::splat(simd, 0); 2], [zero; 2]);
                    if KIND == LARGEST {
                        shorts = [largest[place][0].load(simd), largest[place][1].load(simd)];
                    }
                    for pair in places(*pairs).map(|first| first / 2 % LEAF_PAIRS) {
                        let base = both(simd, base, pair);
                        for half in (0..2).filter(|&half| half == 0 || halves == 2) {
                            let theirs = theirs[pair][half].load(simd);
                            let mut distance = (ours[half] - theirs).unsigned_abs();
                            if SCALED {
                                distance = distance.min(limits[half].cast_unsigned())
                                    * factors[half].cast_unsigned();
                            }
                            if GAPS {
                                let is_gap = we_lack[half] | theirs.simd_eq(GAP);
                                distance = is_gap.select(zero.cast_unsigned(), distance);
                            }
                            let related = match N::KIND {
                                TNorm::Minimum => {
                                    one.saturating_sub(distance).min(base.cast_unsigned())
                                }
                                TNorm::Product => one.saturating_sub(distance),
                                // The maximum starts at 0, so a negative relation does no harm.
                                TNorm::Lukasiewicz if KIND == LARGEST => {
                                    base.cast_unsigned() - distance
                                }
                                TNorm::Lukasiewicz => base.cast_unsigned().saturating_sub(distance),
                            }
                            .cast_signed();
                            if KIND == LARGEST {
                                shorts[half] = shorts[half].max(related);
                            } else if KIND == EVEN {
                                let sums = shorts[half].cast_unsigned();
                                shorts[half] =
                                    sums.saturating_add(related.cast_unsigned()).cast_signed();
                            } else if N::KIND == TNorm::Product {
                                sums[half] += related.pairwise_dot_product(base);
                            } else {
                                sums[half] +=
                                    related.pairwise_dot_product(both(simd, weights, pair));
                            }
                        }
                    }
                    if KIND == LARGEST {
                        largest[place] =
                            [Shorts(shorts[0].to_array()), Shorts(shorts[1].to_array())];
                        continue;
                    }
                    let out = out[start_of(k, place)..][..STRIP].as_chunks_mut::<LANES>().0;
                    for half in (0..2).filter(|&half| half == 0 || halves == 2) {
                        let words: u32x16<S> = shorts[half].bitcast();
                        let whole = match KIND {
                            EVEN => ((words & 0xffff) + (words >> 16)).cast_signed(),
                            _ => sums[half],
                        };
                        let (low, high) = whole.to_float::<f32x16<S>>().widen();
                        for (out, found) in out[2 * half..].iter_mut().zip([low, high]) {
                            let so_far = f64x8::load_array_ref(simd, out);
                            found.mul_add(*unit, so_far).store_array(out);
                        }
                    }
                }
            },
        )
    }
}
