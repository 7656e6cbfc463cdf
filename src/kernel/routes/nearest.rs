//! The largest conflict: a search for each row's nearest rival, in every lane.
//!
//! A leaf's rows go down the tree together, nearest branch first. A row leaves out a branch that
//! is farther than all its lanes' rivals so far. It also leaves out each lane whose own column
//! puts the branch too far, so a long search for the sake of one outlier stays cheap.
//!
//! No one loop bounds it. On a million rows, the bounds of branches take about as long as the
//! leaves, and both wait on loads from beyond the L2 cache and on branches that follow the data.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use crate::kernel::coarse::STRIP;
use crate::kernel::index::branch::{Branch, LEAF_ROWS, PerRow};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{
    Between, above_each, any_above, largest, places, queries, to_box, to_children, within_reach,
};
use crate::kernel::index::settled::{settle, unsettled};
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::kernel::layout::added::{Added, Ranges};
use crate::kernel::layout::sieve::Sieve;
use crate::kernel::results::{Block, Reduction, Results};
use crate::kernel::simd::{LANES, Norm, capped, narrowed, outlined, with_norm};
use crate::{Result, TNorm};

pub(crate) fn applies(job: &Job, tree: &Tree) -> bool {
    matches!(job.reduction, Reduction::Conflict(_)) && job.is_over_axes(tree)
}

pub(crate) fn run(job: &Job, tree: &Tree) -> Result<()> {
    let rows = tree.lane_rows(job.change);
    job.each_panel(job.change.lanes(job.base), |lanes| {
        let added = Added::new(job, tree, lanes.clone(), &rows)?;
        let (ranges, width) = (Ranges::new(job, tree, &added), lanes.len().next_multiple_of(LANES));
        let sketch = added.sketch(job, tree)?;
        let worker = || Worker {
            job,
            tree,
            added: &added,
            ranges: &ranges,
            is_rough: added.is_rough(),
            sieve: sketch.as_ref().map(|sketch| Sieve::new(tree, &added, sketch)),
            met: 0,
            width,
            ours: vec![0.0; LEAF_ROWS * width],
            bases: [PerRow::default(); LEAF_ROWS],
            floors: PerRow::default(),
            results: Results::default(),
        };
        job.each_leaf(tree, worker, |worker, leaf| {
            worker.reduce(leaf)?;
            let (rows, results) = (&tree.order[leaf.positions()], &worker.results);
            (job.sink)(&Block { rows, lanes: lanes.clone(), start: 0, stride: width, results });
            Ok(())
        })
    })
}

struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    added: &'a Added<'a>,
    ranges: &'a Ranges,
    is_rough: bool,
    sieve: Option<Sieve<'a>>,
    /// At least the queries that have met a rival.
    met: u64,
    /// The lanes, rounded up to whole vectors.
    width: usize,
    /// By query, then by lane: its points.
    ours: Vec<f64>,
    /// By query: the base relation to the leaf in hand.
    bases: [PerRow; LEAF_ROWS],
    /// By query: its lowest lane. No row that is less related can raise any.
    floors: PerRow,
    results: Results,
}

impl Worker<'_> {
    fn reduce(&mut self, leaf: Branch) -> Result<()> {
        let (job, tree, width) = (self.job, self.tree, self.width);
        let (open, points) = (unsettled(job, tree, leaf), self.added.points_of(leaf));
        self.results.reset(leaf.len as usize * width, job.reduction);
        self.floors = PerRow::default();
        for place in places(open) {
            for (ours, points) in self.ours[place * width..].iter_mut().zip(points) {
                *ours = points.get(place);
            }
            if let Some(sieve) = &mut self.sieve {
                (0..points.len()).for_each(|lane| sieve.set(place, lane, 0.0));
            }
            // Lanes that only fill a vector can never rise.
            self.results.strongest[place * width..][points.len().max(1)..width].fill(1.0);
        }
        self.met = 0;
        for root in tree.rivals(leaf).filter(|_| open != 0) {
            dispatch!(job.level, simd => with_norm!(job.space.tnorm, N => {
                self.search::<_, N>(simd, leaf, open, root)
            }))?;
        }
        settle(job, tree, leaf, open & !self.met);
        Ok(())
    }

    fn search<S: Simd, N: Norm>(
        &mut self,
        simd: S,
        leaf: Branch,
        open: u64,
        branch: Branch,
    ) -> Result<()> {
        if branch.is_leaf() {
            outlined(
                simd,
                #[inline(always)]
                || self.visit::<S, N>(simd, leaf, open, branch),
            );
            return Ok(());
        }
        self.job.cancel.check()?;
        outlined(
            simd,
            #[inline(always)]
            || {
                let (mut bounds, mut nearness) =
                    ([PerRow::default(); LANES], f64x8::splat(simd, 0.0));
                for query in queries(leaf, open) {
                    let floor = self.floors.get(query.place);
                    let found = to_children(simd, self.tree, N::KIND, false, query, branch, floor);
                    for (bounds, bound) in bounds.iter_mut().zip(found.to_array()) {
                        bounds.set(query.place, bound);
                    }
                    nearness += (found - floor).max(0.0);
                }
                loop {
                    let most = nearness.reduce_max();
                    if most == 0.0 {
                        return Ok(());
                    }
                    let child =
                        nearness.simd_eq(most).to_bitmask().trailing_zeros() as usize % LANES;
                    let is_child = mask64x8::from_bitmask(simd, 1 << child);
                    nearness = is_child.select(f64x8::splat(simd, 0.0), nearness);
                    let (bounds, child) =
                        (&bounds[child], self.tree.nodes[branch.index as usize][child]);
                    let mut open = above_each(&bounds.load(simd), &self.floors.load(simd));
                    if !child.is_leaf() && !self.added.axes.is_empty() {
                        for place in places(open) {
                            let can_rise =
                                self.can_rise::<S, N>(simd, place, bounds.get(place), child);
                            // Other columns may still find a rival there, so it counts as met.
                            let is_done = u64::from(!can_rise) << place;
                            (open, self.met) = (open ^ is_done, self.met | is_done);
                        }
                    }
                    if open != 0 {
                        self.search::<S, N>(simd, leaf, open, child)?;
                    }
                }
            },
        )
    }

    /// Each pass goes through all queries, so that none waits for the results of the one before.
    #[inline(always)]
    fn visit<S: Simd, N: Norm>(&mut self, simd: S, leaf: Branch, open: u64, others: Branch) {
        let leaves = (leaf.index as usize, others.index as usize);
        let sifted = match &mut self.sieve {
            Some(sieve) if N::KIND == TNorm::Lukasiewicz => {
                sieve.sift(simd, leaves, open, &self.floors)
            }
            _ => None,
        };
        let (near, hit) = match sifted {
            Some(sifted) => sifted,
            None => (
                within_reach::<S, N>(simd, self.tree, leaves, open, |place| self.floors.get(place))
                    .0,
                open,
            ),
        };
        // Only the exact relation can tell that a row has a rival at all.
        let open = near & (hit | !self.met);
        if open == 0 {
            return;
        }
        let between = Between::new(self.tree, leaves.0, leaves.1);
        let mut met = 0;
        for place in places(open) {
            let floor = self.floors.get(place);
            let base = between.relate::<S, N>(simd, place, floor);
            met |= u64::from(any_above(base, floor)) << place;
            self.bases[place % LEAF_ROWS] = PerRow::of(base);
        }
        let exclusion = Exclusion::between(self.tree, leaves.0, leaves.1);
        if exclusion.applies() || self.tree.likeness.is_some() {
            for place in places(met) {
                let mut base =
                    exclusion.cleared(simd, place, self.bases[place % LEAF_ROWS].load(simd));
                if let Some(likeness) = &self.tree.likeness {
                    base = likeness.lowered(simd, leaves, place, base);
                }
                met ^= u64::from(!any_above(base, self.floors.get(place))) << place;
                self.bases[place % LEAF_ROWS] = PerRow::of(base);
            }
        }
        self.met |= met;
        for place in places(met & hit) {
            self.raise::<S, N>(simd, place, [leaf, others], sifted.is_some());
        }
        for place in places(met & hit) {
            let mut lowest = f64x8::splat(simd, 1.0);
            for lanes in self.results.strongest[place * self.width..][..self.width].as_chunks().0 {
                lowest = lowest.min(f64x8::load_array_ref(simd, lanes));
            }
            self.floors.set(place, lowest.reduce_min());
        }
    }

    /// Raises the lanes of one query by the rows of `others`.
    #[inline(always)]
    fn raise<S: Simd, N: Norm>(
        &mut self,
        simd: S,
        place: usize,
        [leaf, others]: [Branch; 2],
        is_sifted: bool,
    ) {
        let (base, points) =
            (self.bases[place % LEAF_ROWS].load(simd), self.added.points_of(others));
        let (nearest, start) = (largest(base), place * self.width);
        if points.is_empty() {
            return self.results.strongest[start] = nearest;
        }
        for strip in 0..self.width.div_ceil(STRIP) {
            let mut rising = self.rising::<S, N>(simd, place, nearest, others, strip);
            if let Some(sieve) = self.sieve.as_ref().filter(|_| is_sifted) {
                rising &= sieve.hits(place, strip);
            }
            let (ours, conflicts) = (&self.ours[start..], &mut self.results.strongest[start..]);
            let lanes = places(rising).map(|lane| strip * STRIP + lane);
            // A loop of its own keeps the base in registers.
            if !self.is_rough {
                for lane in lanes {
                    let mut found = f64x8::splat(simd, conflicts[lane]);
                    for (theirs, base) in points[lane].0.iter().zip(base) {
                        let distance = (-theirs.load(simd) + ours[lane]).abs();
                        found = found.max(narrowed(N::KIND, base, distance));
                    }
                    conflicts[lane] = found.reduce_max();
                    if let Some(sieve) = &mut self.sieve {
                        sieve.set(place, lane, conflicts[lane]);
                    }
                }
                continue;
            }
            for lane in lanes {
                let mut related = base;
                let first = (self.added.axes[lane], ours[lane], &points[lane]);
                let further = self.added.further(lane, [leaf, others]);
                let further = further.map(|(axis, [ours, theirs])| (axis, ours.get(place), theirs));
                for (axis, ours, theirs) in [first].into_iter().chain(further) {
                    for (related, theirs) in related.iter_mut().zip(theirs.load(simd)) {
                        let distance = capped((theirs - ours).abs(), f64x8::splat(simd, axis.cap));
                        *related = narrowed(N::KIND, *related, distance);
                    }
                }
                let found = largest(related);
                conflicts[lane] = if found > conflicts[lane] { found } else { conflicts[lane] };
            }
        }
    }

    /// For each vector of `lanes`, the most by which `branch` may raise them, if the base relation
    /// is at most `nearest`.
    #[inline(always)]
    fn each_rise<S: Simd, N: Norm>(
        &self,
        simd: S,
        (place, lanes): (usize, Range<usize>),
        nearest: f64,
        branch: Branch,
        mut each: impl FnMut(usize, f64x8<S>),
    ) {
        let (first, at) =
            (lanes.start / LANES, place * self.width + lanes.start..place * self.width + lanes.end);
        let ours = self.ours[at.clone()]
            .as_chunks()
            .0
            .iter()
            .zip(self.results.strongest[at].as_chunks().0);
        let ranges = self.ranges.of(branch)[first..].iter().zip(&self.ranges.caps[first..]);
        for (k, ((ours, conflicts), (range, cap))) in ours.zip(ranges).enumerate() {
            let distance = to_box(f64x8::load_array_ref(simd, ours), range, cap.load(simd));
            let bound = narrowed(N::KIND, f64x8::splat(simd, nearest), distance);
            each(k, bound - f64x8::load_array_ref(simd, conflicts));
        }
    }

    #[inline(always)]
    fn can_rise<S: Simd, N: Norm>(
        &self,
        simd: S,
        place: usize,
        nearest: f64,
        branch: Branch,
    ) -> bool {
        let mut most = f64x8::splat(simd, 0.0);
        self.each_rise::<S, N>(
            simd,
            (place, 0..self.width),
            nearest,
            branch,
            #[inline(always)]
            |_, rise| most = most.max(rise),
        );
        most.simd_gt(0.0).any_true()
    }

    /// The lanes of one `strip` that can rise, as bits.
    #[inline(always)]
    fn rising<S: Simd, N: Norm>(
        &self,
        simd: S,
        place: usize,
        nearest: f64,
        branch: Branch,
        strip: usize,
    ) -> u64 {
        let (lanes, mut rising) = (strip * STRIP..self.width.min((strip + 1) * STRIP), 0);
        self.each_rise::<S, N>(
            simd,
            (place, lanes),
            nearest,
            branch,
            #[inline(always)]
            |k, rise| rising |= rise.simd_gt(0.0).to_bitmask() << (k * LANES),
        );
        rising
    }
}
