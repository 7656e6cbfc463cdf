//! Reductions over the related pairs of rows, in blocks of neighbouring rows over rayon.

use crate::kernel::index::branch::Branch;
use crate::kernel::index::classes::{Route, by_class};
use crate::kernel::index::reach::{Query, queries};
use crate::kernel::index::settled::{settle, unsettled};
use crate::kernel::index::tree::Tree;
use crate::kernel::index::walk::{BATCH, Walk};
use crate::kernel::job::Job;
use crate::kernel::layout::panel::Panel;
use crate::kernel::results::{Block, Reduction, Results};
use crate::kernel::simd::LANES;
use crate::{Implicator, Quantifier, Result};

/// The rows of a block all visit this much of a panel, while it is in the L2 cache, then move on.
const TILE_BYTES: usize = 640 * 1024;
/// A search for the largest conflict raises its floor after this many rows.
const CONFLICT_BATCH: usize = 16;

pub(crate) fn run(job: &Job, tree: &Tree) -> Result<()> {
    let moments = match job.reduction {
        Reduction::Moment(z) => {
            tree.order.iter().zip(&tree.weights).map(|(&row, p)| z[row as usize] * p).collect()
        }
        _ => Vec::new(),
    };
    let rows = tree.lane_rows(job.change);
    job.each_panel(job.change.lanes(job.base), |lanes| {
        let panel = Panel::new(job, lanes, &rows)?;
        let worker = || Worker {
            job,
            tree,
            panel: &panel,
            moments: &moments,
            walk: Walk::new(
                job,
                tree,
                matches!(job.reduction, Reduction::Conflict(_) | Reduction::ClassConflicts),
            ),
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
    /// By position in the tree: p·z.
    moments: &'a [f64],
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
            Reduction::RankedConflict(quantifier) => {
                self.each_unsettled(leaf, |worker, query| {
                    worker.visit_rivals(leaf);
                    worker.ranked_conflict(query, quantifier)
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

    /// Runs `search` for each row, which says whether it met a rival.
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

    /// Under a continuous target there is one class, and any row of it can conflict.
    fn visit_rivals(&mut self, leaf: Branch) {
        let own = self.job.space.target.as_ref().and_then(|_| self.tree.own_class(leaf));
        self.tree.other_classes(leaf).chain(own).for_each(|root| self.walk.visit(root));
    }

    /// One search for each other class, since a near rival in one says nothing of the next.
    fn class_conflicts(&mut self, leaf: Branch, query: Query) -> bool {
        let (tree, width) = (self.tree, self.panel.width());
        let (at, mut met) = (query.place * width..(query.place + 1) * width, false);
        self.sums.clear();
        self.sums.resize(width, 0.0);
        for root in tree.other_classes(leaf) {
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

    /// R_target between the query and the row at a position. Rows of other classes have 0.
    fn target_similarity<'a>(job: &'a Job, tree: &'a Tree, query: Query) -> impl Fn(usize) -> f64 {
        let (target, row) = (job.space.target.as_ref(), tree.order[query.position] as usize);
        move |other| target.map_or(0.0, |target| target.similarity(row, tree.order[other] as usize))
    }

    /// A row that is less related than every lane's conflict so far cannot raise any of them.
    fn largest_conflict(&mut self, query: Query, implicator: Implicator) -> bool {
        let (panel, walk, width) = (self.panel, &mut self.walk, self.panel.width());
        let largest = &mut self.results.strongest[query.place * width..][..width];
        largest[panel.lanes.len()..].fill(1.0);
        let alike = Self::target_similarity(self.job, self.tree, query);
        let (mut floor, mut met, mut wanted) = (0.0, false, CONFLICT_BATCH);
        while walk.advance(query, floor, wanted) {
            met = true;
            wanted = (wanted + wanted / 2).min(BATCH);
            if self.job.space.target.is_none() {
                floor = panel.raise_maxima(query.position, &walk.live, largest);
                continue;
            }
            panel.for_each(query.position, &walk.live, |other, lane, related| {
                let alike = alike(other);
                for (largest, related) in largest[lane..][..LANES].iter_mut().zip(related) {
                    *largest = largest.max(1.0 - implicator.apply(related, alike));
                }
            });
            floor = largest.iter().copied().fold(1.0, f64::min);
        }
        met
    }

    fn ranked_conflict(&mut self, query: Query, quantifier: Quantifier) -> bool {
        let (panel, weights, width) = (self.panel, &self.tree.weights, self.panel.width());
        let alike = Self::target_similarity(self.job, self.tree, query);
        let (mut conflicts, mut met) = (vec![Vec::new(); width], false);
        while self.walk.advance(query, 0.0, BATCH) {
            met = true;
            panel.for_each(query.position, &self.walk.live, |other, lane, related| {
                let alike = alike(other);
                for (conflicts, related) in conflicts[lane..].iter_mut().zip(related) {
                    if related > alike {
                        conflicts.push((related - alike, weights[other]));
                    }
                }
            });
        }
        let averages = &mut self.results.strongest[query.place * width..][..panel.lanes.len()];
        for (average, conflicts) in averages.iter_mut().zip(&mut conflicts) {
            conflicts.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
            let (mut share, mut degree) = (0.0, 0.0);
            for &(conflict, weight) in conflicts.iter() {
                share += weight / self.job.space.total_weight;
                let before = std::mem::replace(&mut degree, quantifier.apply(share));
                *average += (degree - before) * conflict;
            }
        }
        met
    }

    fn add_batch(&mut self, query: Query) {
        let (panel, live, weights) = (self.panel, &self.walk.live, &self.tree.weights);
        let at = query.place * panel.width()..(query.place + 1) * panel.width();
        let (own, other) = (&mut self.sums[at.clone()], &mut self.results.other[at]);
        if let Reduction::Moment(_) = self.job.reduction {
            panel.add_sums(query.position, live, self.moments, own);
            panel.add_sums(query.position, live, weights, other);
        } else if self.job.space.target.is_some() {
            let alike = Self::target_similarity(self.job, self.tree, query);
            panel.for_each(query.position, live, |row, lane, related| {
                let (alike, weight) = (alike(row), weights[row]);
                let (own, other) = (&mut own[lane..][..LANES], &mut other[lane..][..LANES]);
                for (k, related) in related.into_iter().enumerate() {
                    let shared = related.min(alike);
                    own[k] += weight * shared;
                    other[k] += weight * (related - shared);
                }
            });
        } else {
            panel.add_sums(query.position, live, weights, own);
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
            self.results.add_class(query.place * width, sums, is_own);
            sums.fill(0.0);
        }
    }
}
