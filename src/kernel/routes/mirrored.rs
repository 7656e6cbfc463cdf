//! Sums where most pairs are related, with each pair computed once and added for both its rows.
//!
//! Every leaf meets the others in ascending order, and of two leaves the lower is always in the
//! vectors. So neither threads nor parts change the order of any sum.
//!
//! Its vector instructions bound it: six for a vector of pairs and a lane, or seven under the
//! minimum, where [`dense`](super::dense) takes ten or twelve for both directions.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use fearless_simd::{dispatch, f64x4, f64x8, prelude::*};
use rayon::prelude::*;

use crate::kernel::index::branch::{Branch, LEAF_PACKS, LEAF_ROWS, PerRow};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{Between, any_above, places, within_reach};
use crate::kernel::index::tree::Tree;
use crate::kernel::job::{Change, Job, PANEL_LANES};
use crate::kernel::layout::added::Added;
use crate::kernel::results::{Block, Reduction, Results};
use crate::kernel::simd::{Norm, joined, outlined, with_norm};
use crate::{Result, TNorm};

/// The sums of all rows and lanes are held at once, at 40 bytes each.
const MOST_SUMS: usize = 1 << 21;
/// Two runs of so many leaves stay in the L2 cache.
const LONGEST_RUN: usize = 16;
/// A wave has work for a quarter of the runs, on average.
const RUNS_PER_THREAD: usize = 16;

pub(crate) fn applies(job: &Job, tree: &Tree) -> bool {
    let lanes = job.change.lanes(job.base);
    let is_smooth = |&k: &usize| job.space.columns[k].axis().is_some_and(|axis| !axis.is_rough());
    let has_one_weight =
        |leaf: &Branch| tree.weights[leaf.positions()].windows(2).all(|two| two[0] == two[1]);
    matches!(job.reduction, Reduction::ClassSums)
        && matches!(job.change, Change::Keep | Change::Add { .. })
        && job.pairing.is_plain()
        && !tree.is_mixed
        && tree.others.is_empty()
        && (1..=PANEL_LANES.min(MOST_SUMS / tree.order.len())).contains(&lanes)
        && job.change.added().iter().all(is_smooth)
        && tree.leaves.iter().all(has_one_weight)
}

pub(crate) fn run(job: &Job, tree: &Tree) -> Result<()> {
    let (lanes, leaves) = (job.change.lanes(job.base), tree.leaves.len());
    let added = &Added::new(job, tree, 0..lanes, &tree.lane_rows(job.change))?;
    let tallies = Vec::from_iter(tree.leaves.iter().map(|&leaf| Tally::new(leaf, lanes).into()));
    let size = (leaves / (RUNS_PER_THREAD * rayon::current_num_threads())).clamp(1, LONGEST_RUN);
    let (runs, run) = (leaves.div_ceil(size), |k: usize| k * size..leaves.min((k + 1) * size));
    // The pairs of runs whose numbers add up to one wave have no leaf in common.
    for wave in 0..2 * runs - 1 {
        let lower = (wave.saturating_sub(runs - 1)..wave / 2 + 1).into_par_iter().with_max_len(1);
        lower.try_for_each(|k| {
            Worker::new(job, tree, added, &tallies).meet(run(k), run(wave - k))
        })?;
    }
    let ours = tallies.into_par_iter().enumerate().filter(|&(leaf, _)| job.part.holds(leaf));
    ours.try_for_each(|(_, tally)| {
        let mut tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
        tally.close_class(tree);
        let (rows, results) = (&tree.order[tally.leaf.positions()], &tally.results);
        (job.sink)(&Block { rows, lanes: 0..lanes, start: 0, stride: lanes, results });
        job.cancel.check()
    })
}

/// What one leaf has met so far.
struct Tally {
    leaf: Branch,
    /// A leaf of the class in hand, and by lane the sums over that class.
    partner: Branch,
    sums: Vec<PerRow>,
    results: Results,
}

impl Tally {
    fn new(leaf: Branch, lanes: usize) -> Self {
        let mut results = Results::default();
        results.reset(leaf.len as usize * lanes, Reduction::ClassSums);
        Self { leaf, partner: leaf, sums: vec![PerRow::default(); lanes], results }
    }

    /// The sums over the class of `partner`. Leaves ascend by class, so none comes up twice.
    fn sums_with(&mut self, tree: &Tree, partner: Branch) -> &mut [PerRow] {
        if tree.may_be_rivals(self.partner, partner) {
            self.close_class(tree);
            self.partner = partner;
        }
        &mut self.sums
    }

    fn close_class(&mut self, tree: &Tree) {
        let is_own = !tree.may_be_rivals(self.leaf, self.partner);
        let mut row = vec![0.0; self.sums.len()];
        for place in 0..self.leaf.len as usize {
            row.iter_mut().zip(&self.sums).for_each(|(sum, sums)| *sum = sums.get(place));
            self.results.add_class(place * row.len(), &row, is_own);
        }
        self.sums.fill(PerRow::default());
    }
}

struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    added: &'a Added<'a>,
    tallies: &'a [Mutex<Tally>],
    /// The first `len` rows of the higher leaf that are related to any of the lower.
    related: [Related; LEAF_ROWS],
    len: usize,
}

#[derive(Clone, Copy, Default)]
struct Related {
    degrees: PerRow,
    place: usize,
}

impl<'a> Worker<'a> {
    fn new(job: &'a Job, tree: &'a Tree, added: &'a Added, tallies: &'a [Mutex<Tally>]) -> Self {
        Self { job, tree, added, tallies, related: [Related::default(); LEAF_ROWS], len: 0 }
    }

    fn meet(&mut self, lower: Range<usize>, higher: Range<usize>) -> Result<()> {
        let (job, leaves) = (self.job, &self.tree.leaves);
        for low in lower {
            job.cancel.check()?;
            let higher = higher.start.max(low)..higher.end;
            for high in higher.filter(|&high| job.part.holds(low) || job.part.holds(high)) {
                let leaves = [leaves[low], leaves[high]];
                dispatch!(job.level, simd => with_norm!(job.space.tnorm, N => {
                    outlined(simd, #[inline(always)] || self.relate::<_, N>(simd, leaves));
                    if self.len > 0 {
                        outlined(simd, #[inline(always)] || self.accumulate::<_, N>(simd, leaves));
                    }
                }));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn relate<S: Simd, N: Norm>(&mut self, simd: S, [low, high]: [Branch; 2]) {
        let (tree, leaves) = (self.tree, (high.index as usize, low.index as usize));
        let between = Between::new(tree, leaves.0, leaves.1);
        let exclusion = Exclusion::between(tree, leaves.0, leaves.1);
        let mut len = 0;
        // Where this route pays under the minimum, nearly every row is within reach.
        let near = match N::KIND {
            TNorm::Lukasiewicz => within_reach::<S, N>(simd, tree, leaves, high.rows(), |_| 0.0).0,
            _ => high.rows(),
        };
        for place in places(near) {
            let mut found =
                exclusion.cleared(simd, place, between.relate::<S, N>(simd, place, 0.0));
            let is_related = any_above(found, 0.0);
            found.iter_mut().for_each(
                #[inline(always)]
                |found| *found = found.max(0.0),
            );
            let row = &mut self.related[len % LEAF_ROWS];
            (row.degrees, row.place) = (PerRow::of(found), place);
            len += usize::from(is_related);
        }
        // A spare place repeats the last row, which must not count again for the higher leaf.
        for spare in low.len as usize..LEAF_ROWS {
            self.related[..len].iter_mut().for_each(|row| row.degrees.set(spare, 0.0));
        }
        self.len = len;
    }

    #[inline(always)]
    fn accumulate<S: Simd, N: Norm>(&mut self, simd: S, [low, high]: [Branch; 2]) {
        let (tree, related) = (self.tree, &self.related[..self.len]);
        let lock = |leaf: Branch| {
            self.tallies[leaf.index as usize].lock().unwrap_or_else(PoisonError::into_inner)
        };
        let (mut lower, mut higher) = (lock(low), (low.index != high.index).then(|| lock(high)));
        let mut higher = higher.as_mut().map(|tally| tally.sums_with(tree, low).iter_mut());
        let weights = [low, high].map(|leaf| tree.weights[leaf.start as usize]);
        let mut points = self.added.points_of(low).iter().zip(self.added.points_of(high));
        // Within one leaf, both directions of each pair are listed.
        let (mut unused, mut parts) = (PerRow::default(), [[0.0; 4]; LEAF_ROWS]);
        for lower in lower.sums_with(tree, high) {
            let sums = [lower, higher.as_mut().and_then(Iterator::next).unwrap_or(&mut unused)];
            match points.next() {
                Some((ours, theirs)) => {
                    let ours = ours.load(simd);
                    add_both(
                        simd,
                        related,
                        &mut parts,
                        weights,
                        sums,
                        #[inline(always)]
                        |base, pack, place| joined(N::KIND, base, ours[pack] - theirs.get(place)),
                    )
                }
                None => add_both(
                    simd,
                    related,
                    &mut parts,
                    weights,
                    sums,
                    #[inline(always)]
                    |base, _, _| base,
                ),
            }
        }
    }
}

/// The hot loop, for one lane. `term` is the relation of one pack to the row at a place. Each
/// related row's sum passes through `parts`, which must be 0 for the others.
#[inline(always)]
fn add_both<S: Simd>(
    simd: S,
    related: &[Related],
    parts: &mut [[f64; 4]; LEAF_ROWS],
    [low_weight, high_weight]: [f64; 2],
    [lower, higher]: [&mut PerRow; 2],
    term: impl Fn(f64x8<S>, usize, usize) -> f64x8<S>,
) {
    // The points and sums of half a leaf fit the registers of AVX2.
    for first in [0, LEAF_PACKS / 2] {
        let mut sums = [lower.0[first].load(simd), lower.0[first + 1].load(simd)];
        for row in related {
            let one = term(row.degrees.0[first].load(simd), first, row.place);
            let other = term(row.degrees.0[first + 1].load(simd), first + 1, row.place);
            sums = [one.mul_add(high_weight, sums[0]), other.mul_add(high_weight, sums[1])];
            let (left, right) = (one + other).split();
            let parts = &mut parts[row.place % LEAF_ROWS];
            let both = left + right;
            *parts = if first == 0 { both } else { both + f64x4::load_array_ref(simd, parts) }
                .to_array();
        }
        (lower.0[first].0, lower.0[first + 1].0) = (sums[0].to_array(), sums[1].to_array());
    }
    for (sum, [a, b, c, d]) in
        bytemuck::cast_mut::<_, [f64; LEAF_ROWS]>(higher).iter_mut().zip(&*parts)
    {
        *sum += low_weight * ((a + b) + (c + d));
    }
}
