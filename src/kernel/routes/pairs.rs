//! Reductions over the related pairs of rows, in blocks of neighbouring rows over rayon.

use crate::kernel::index::branch::Branch;
use crate::kernel::index::classes::{Route, by_class};
use crate::kernel::index::reach::{Query, queries};
use crate::kernel::index::settled::{settle, unsettled};
use crate::kernel::index::tree::Tree;
use crate::kernel::index::walk::{BATCH, Pair, Walk};
use crate::kernel::job::{Job, PANEL_LANES};
use crate::kernel::layout::panel::Panel;
use crate::kernel::layout::ranked::{Conflicts, Ranks, Rival};
use crate::kernel::results::{Block, Reduction, Results};
use crate::kernel::simd::LANES;
use crate::relation::Fitted;
use crate::{Implicator, Result};

/// The rows of a block all visit this much of a panel, while it is in the L2 cache, then move on.
const TILE_BYTES: usize = 640 * 1024;
/// A search for the largest conflict raises its floor after this many rows.
const CONFLICT_BATCH: usize = 16;

pub(crate) fn run(job: &Job, tree: &Tree) -> Result<()> {
    let target_points: Vec<f64> = match job.space.target.as_ref().and_then(Fitted::axis) {
        Some(axis) => tree.order.iter().map(|&row| row as usize).map(axis.points()).collect(),
        None => Vec::new(),
    };
    let ranks = match job.reduction {
        Reduction::RankedConflict(quantifier) => Some(Ranks::new(job.space, quantifier)),
        _ => None,
    };
    let rows = tree.lane_rows(job.change);
    job.each_panel(job.change.lanes(job.base), |lanes| {
        let panel = Panel::new(job, lanes, &rows)?;
        let worker = || Worker {
            job,
            tree,
            panel: &panel,
            target_points: &target_points,
            ranks: ranks.as_ref(),
            alike: Vec::new(),
            conflicts: Conflicts::default(),
            walk: Walk::new(job, tree),
            results: Results::default(),
            sums: Vec::new(),
        };
        job.each_leaf(tree, worker, Worker::reduce)
    })
}

/// One thread's view of a job.
struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    panel: &'a Panel<'a>,
    /// By position in the tree: the point of a target that is an axis.
    target_points: &'a [f64],
    ranks: Option<&'a Ranks>,
    /// By live row: R_target.
    alike: Vec<f64>,
    conflicts: Conflicts,
    walk: Walk<'a>,
    results: Results,
    /// The block's sums over the class in hand, or one row's largest conflicts so far.
    sums: Vec<f64>,
}

impl Worker<'_> {
    fn reduce(&mut self, leaf: Branch) -> Result<()> {
        let (job, stride) = (self.job, self.panel.width());
        let rows = &self.tree.order[leaf.positions()];
        self.results.reset(rows.len() * stride, job.reduction);
        match job.reduction {
            Reduction::Conflict(implicator) => self.each_unsettled(leaf, |worker, query| {
                worker.visit_rivals(leaf);
                worker.largest_conflict(query, implicator)
            })?,
            Reduction::RankedConflict(_) => {
                let ranks = self.ranks.expect("`run` made the ranks");
                self.each_unsettled(leaf, |worker, query| {
                    worker.visit_rivals(leaf);
                    worker.ranked_conflict(query, ranks)
                })?
            }
            Reduction::ClassConflicts => {
                self.each_unsettled(leaf, |worker, query| worker.class_conflicts(leaf, query))?
            }
            Reduction::ClassSums | Reduction::Moment(_) => {
                self.sums.resize(rows.len() * stride, 0.0);
                by_class(job, self.tree, leaf, self)?;
            }
        }
        let lanes = self.panel.lanes.clone();
        (job.sink)(&Block { rows, lanes, start: 0, stride, results: &self.results });
        Ok(())
    }

    /// Runs `search` for each row, which says whether it met a rival that counts.
    fn each_unsettled(
        &mut self,
        leaf: Branch,
        search: impl Fn(&mut Self, Query) -> bool,
    ) -> Result<()> {
        for query in queries(leaf, unsettled(self.job, self.tree, leaf)) {
            self.job.cancel.check()?;
            if !search(self, query) {
                settle(self.job, self.tree, leaf, 1 << query.place);
            }
        }
        Ok(())
    }

    fn visit_rivals(&mut self, leaf: Branch) {
        self.tree.rivals(leaf).for_each(|root| self.walk.visit(root));
    }

    /// One search for each other class, since a near rival in one says nothing of the next.
    fn class_conflicts(&mut self, leaf: Branch, query: Query) -> bool {
        let (tree, width) = (self.tree, self.panel.width());
        let (at, mut met) = (query.place * width..(query.place + 1) * width, false);
        self.sums.clear();
        self.sums.resize(width, 0.0);
        for root in tree.rivals(leaf) {
            self.walk.visit(root);
            met |= self.largest_conflict(query, Implicator::default());
            let found = &mut self.results.strongest[at.clone()];
            let so_far = self.results.other[at.clone()].iter_mut().zip(&mut self.sums);
            for (found, (sum, largest)) in found.iter_mut().zip(so_far) {
                (*sum, *largest, *found) = (*sum + *found, largest.max(*found), 0.0);
            }
        }
        self.results.strongest[at].copy_from_slice(&self.sums);
        met
    }

    /// Fills `alike` with R_target between the query and each live row, or 0 between classes.
    fn relate_targets(&mut self, query: Query) {
        let (tree, live) = (self.tree, &self.walk.live);
        self.alike.clear();
        match &self.job.space.target {
            None => self.alike.resize(live.len, 0.0),
            Some(Fitted::Axis(axis)) => {
                let (points, ours) = (self.target_points, self.target_points[query.position]);
                // `max` turns the NaN of a missing cell into 0.
                let distance = |other: usize| (points[other] - ours).abs().max(0.0).min(axis.cap);
                self.alike.extend(live.pairs().map(|(other, _)| 1.0 - distance(other)));
            }
            Some(target) => {
                let row = |position: usize| tree.order[position] as usize;
                let alike = |(other, _)| target.similarity(row(query.position), row(other));
                self.alike.extend(live.pairs().map(alike));
            }
        }
    }

    /// A row that is less related than every lane's conflict so far cannot raise any of them.
    fn largest_conflict(&mut self, query: Query, implicator: Implicator) -> bool {
        let (panel, width) = (self.panel, self.panel.width());
        let at = query.place * width..(query.place + 1) * width;
        self.results.strongest[at.clone()][panel.lanes.len()..].fill(1.0);
        let (mut floor, mut met, mut wanted) = (0.0, false, CONFLICT_BATCH);
        let is_graded = !self.tree.shows_rivals();
        while self.walk.advance(query, floor, wanted) {
            met = true;
            wanted = (wanted + wanted / 2).min(BATCH);
            if is_graded {
                self.relate_targets(query);
            }
            let (largest, alike) = (&mut self.results.strongest[at.clone()], &self.alike);
            if is_graded {
                panel.for_each(
                    query.position,
                    &self.walk.live,
                    #[inline(always)]
                    |k, lane, related| {
                        for (largest, related) in largest[lane..][..LANES].iter_mut().zip(related) {
                            let conflict = 1.0 - implicator.apply(related, alike[k]);
                            *largest = if conflict > *largest { conflict } else { *largest };
                        }
                    },
                );
                floor = largest.iter().copied().fold(1.0, f64::min);
                continue;
            }
            floor = panel.raise_maxima(query.position, &self.walk.live, largest);
        }
        met
    }

    fn ranked_conflict(&mut self, query: Query, ranks: &Ranks) -> bool {
        let (panel, width) = (self.panel, self.panel.width());
        self.conflicts.rivals.clear();
        while self.walk.advance(query, 0.0, BATCH) {
            self.relate_targets(query);
            let (rivals, weights) = (&mut self.conflicts.rivals, &self.tree.weights[..]);
            let rival =
                |(pair, &alike): (Pair, _)| Rival { pair, alike, weight: weights[pair.other] };
            let found = self.walk.live.each().zip(&self.alike).map(rival);
            match self.job.space.target {
                None => rivals.extend(found),
                Some(_) => rivals.extend(found.filter(|rival| rival.pair.related > rival.alike)),
            }
        }
        let averages = &mut self.results.strongest[query.place * width..][..panel.lanes.len()];
        self.conflicts.average(ranks, panel, query.position, self.job.level, averages)
    }

    fn add_batch(&mut self, query: Query) {
        let is_graded =
            self.job.space.target.is_some() && matches!(self.job.reduction, Reduction::ClassSums);
        if is_graded {
            self.relate_targets(query);
        }
        let (panel, weights, can_lower) =
            (self.panel, &self.tree.weights, self.tree.likeness.is_some());
        let at = query.place * panel.width()..(query.place + 1) * panel.width();
        let (own, other) = (&mut self.sums[at.clone()], &mut self.results.other[at]);
        let (live, alike) = (&mut self.walk.live, &self.alike);
        if let Reduction::Moment(_) = self.job.reduction {
            panel.add_sums(query.position, live, &self.tree.moments, own);
            panel.add_sums(query.position, live, weights, other);
        } else if !is_graded {
            panel.add_sums(query.position, live, weights, own);
        } else if can_lower {
            // min(R, R_target) is R less what lies above R_target.
            let mut above = [0.0; PANEL_LANES];
            let above = &mut above[..panel.width()];
            panel.add_sums(query.position, live, weights, own);
            live.lower(alike, 0.0);
            panel.add_sums(query.position, live, weights, above);
            for ((own, other), above) in own.iter_mut().zip(other).zip(above) {
                (*own, *other) = ((*own - *above).max(0.0), *other + *above);
            }
        } else {
            let positions = &live.positions;
            panel.for_each(
                query.position,
                live,
                #[inline(always)]
                |k, lane, related| {
                    let (alike, weight) = (alike[k], weights[positions[k] as usize]);
                    let (own, other) = (&mut own[lane..][..LANES], &mut other[lane..][..LANES]);
                    for (k, related) in related.into_iter().enumerate() {
                        let shared = if related < alike { related } else { alike };
                        own[k] += weight * shared;
                        other[k] += weight * (related - shared);
                    }
                },
            );
        }
    }
}

impl Route for Worker<'_> {
    fn takes_whole(&self, branch: Branch) -> bool {
        let row_bytes = (self.panel.width() + self.tree.axes.len()) * size_of::<f64>();
        branch.len as usize * row_bytes <= TILE_BYTES || branch.is_leaf()
    }

    fn add(&mut self, leaf: Branch, open: u64, others: Branch) -> u64 {
        let mut met = 0;
        for query in queries(leaf, open) {
            self.walk.visit(others);
            while self.walk.advance(query, 0.0, BATCH) {
                met |= 1 << query.place;
                self.add_batch(query);
            }
        }
        met
    }

    fn close_class(&mut self, leaf: Branch, met: u64, is_own: bool) {
        let width = self.panel.width();
        for query in queries(leaf, met) {
            let sums = &mut self.sums[query.place * width..][..width];
            self.results.add_class(query.place * width, sums, is_own || self.tree.is_mixed);
            sums.fill(0.0);
        }
    }
}
