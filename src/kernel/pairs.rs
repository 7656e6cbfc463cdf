//! Reductions over the related pairs of rows, in blocks of neighbouring rows over rayon.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::dense::{self, Dense};
use super::panel::Panel;
use super::simd::LANES;
use super::tree::{Branch, Tree};
use super::walk::{BATCH, Query, Walk};
use super::{Block, Change, Job, Reduction, Results};
use crate::{Implicator, Quantifier, Result};

/// More lanes share one search for related rows; fewer keep a block's results in the cache.
const PANEL_LANES: usize = 256;
/// The rows of a block all visit this much of a panel, while it is in the L2 cache, then move on.
const TILE_BYTES: usize = 640 * 1024;
/// A search for the largest conflict raises its floor after this many rows.
const CONFLICT_BATCH: usize = 16;

pub(super) fn run(job: &Job) -> Result<()> {
    let tree = Tree::new(job)?;
    let in_order = |values: &[f64]| tree.order.iter().map(|&row| values[row as usize]).collect();
    let weights: Vec<f64> = in_order(&job.space.weights);
    let moments = match job.reduction {
        Reduction::Moment(values) => {
            in_order(values).iter().zip(&weights).map(|(z, p)| z * p).collect()
        }
        _ => Vec::new(),
    };
    let lane_rows = match job.change {
        Change::Add { shuffle: Some(shuffle), .. } => {
            &tree.order.iter().map(|&row| shuffle[row as usize]).collect()
        }
        _ => &tree.order,
    };
    let (lanes, leaves) = (job.change.lanes(job.base), job.part.of(tree.leaves.len()));
    let is_dense = dense::pays(job, &tree);
    (0..lanes.div_ceil(PANEL_LANES)).into_par_iter().try_for_each(|k| {
        let panel = Panel::new(job, k * PANEL_LANES..lanes.min((k + 1) * PANEL_LANES), lane_rows)?;
        let worker = || Worker {
            job,
            tree: &tree,
            panel: &panel,
            weights: &weights,
            moments: &moments,
            walk: Walk::new(job, &tree, matches!(job.reduction, Reduction::Conflict(_))),
            dense: is_dense.then(|| Dense::new(&panel)),
            results: Results::default(),
            sums: Vec::new(),
        };
        // Leaves differ widely in cost, so the pieces stay small enough to steal.
        let leaves = leaves.par_iter().with_max_len(16);
        leaves.try_for_each_init(worker, |worker, &leaf| worker.reduce(tree.leaves[leaf]))
    })
}

/// One thread's view of a job. A block is one leaf of the tree, so its rows are of one class.
struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    panel: &'a Panel<'a>,
    /// By position in the tree: p, and p·z.
    weights: &'a [f64],
    moments: &'a [f64],
    walk: Walk<'a>,
    dense: Option<Dense>,
    results: Results,
    /// The block's sums over the class in hand.
    sums: Vec<f64>,
}

impl Worker<'_> {
    fn reduce(&mut self, leaf: Branch) -> Result<()> {
        let (job, stride) = (self.job, self.panel.width());
        let rows = &self.tree.order[leaf.positions()];
        self.results.reset(rows.len() * stride, job.reduction);
        match job.reduction {
            Reduction::Conflict(implicator) => self
                .each_unsettled(leaf, |worker, query| worker.largest_conflict(query, implicator))?,
            Reduction::RankedConflict(quantifier) => self
                .each_unsettled(leaf, |worker, query| worker.ranked_conflict(query, quantifier))?,
            Reduction::ClassSums | Reduction::Moment(_) => self.class_sums(leaf)?,
        }
        let lanes = self.panel.lanes.clone();
        (job.sink)(&Block { rows, lanes, start: 0, stride, results: &self.results });
        Ok(())
    }

    /// Starts a walk over each row's rivals and runs `search`, which says whether it met any.
    fn each_unsettled(
        &mut self,
        leaf: Branch,
        search: impl Fn(&mut Self, Query) -> bool,
    ) -> Result<()> {
        for query in queries(leaf, self.unsettled(leaf)) {
            self.job.cancel.check()?;
            for &root in &self.tree.roots {
                if self.job.space.target.is_some() || !root.positions().contains(&query.position) {
                    self.walk.visit(root);
                }
            }
            if !search(self, query) {
                self.settle(query);
            }
        }
        Ok(())
    }

    /// A bit for each row of `leaf` that may still have a rival.
    fn unsettled(&self, leaf: Branch) -> u64 {
        let Some(settled) = self.job.settled else { return u64::MAX };
        let rows = self.tree.order[leaf.positions()].iter().rev();
        rows.fold(0, |open, &row| {
            open << 1 | u64::from(!settled[row as usize].load(Ordering::Relaxed))
        })
    }

    fn settle(&self, query: Query) {
        if let Some(settled) = self.job.settled {
            settled[self.tree.order[query.position] as usize].store(true, Ordering::Relaxed);
        }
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
        let (panel, weights, width) = (self.panel, self.weights, self.panel.width());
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

    fn class_sums(&mut self, leaf: Branch) -> Result<()> {
        let width = self.panel.width();
        self.sums.resize(leaf.len as usize * width, 0.0);
        if let Some(dense) = &mut self.dense {
            dense.start(self.panel, leaf);
        }
        let (mut open, mut rivalled) = (self.unsettled(leaf), 0);
        let own = |root: &&Branch| root.positions().contains(&(leaf.start as usize));
        for &root in self.tree.roots.iter().filter(|root| !own(root)) {
            rivalled |= self.add_class(root, leaf, open, false)?;
        }
        if self.job.needs_rivals && self.job.space.target.is_none() {
            queries(leaf, open & !rivalled).for_each(|query| self.settle(query));
            open &= rivalled;
        }
        for &root in self.tree.roots.iter().filter(own) {
            self.add_class(root, leaf, open, true)?;
        }
        Ok(())
    }

    /// Enters one class's sums for the `open` rows, and returns the bits of those that met it.
    fn add_class(&mut self, root: Branch, leaf: Branch, open: u64, is_own: bool) -> Result<u64> {
        let width = self.panel.width();
        let met = if open == 0 { 0 } else { self.sum_over(root, leaf, open)? };
        if let Some(dense) = self.dense.as_mut().filter(|_| met != 0) {
            dense.drain(&mut self.sums, width);
        }
        for query in queries(leaf, met) {
            let sums = &mut self.sums[query.place * width..][..width];
            self.results.add_class(query.place * width, sums, is_own);
            sums.fill(0.0);
        }
        Ok(met)
    }

    /// Adds the rows under `branch` to the sums of the leaf's rows whose bits are set in `open`.
    /// Returns the bits of those that met a related row.
    fn sum_over(&mut self, branch: Branch, leaf: Branch, open: u64) -> Result<u64> {
        let mut met = 0;
        let row_bytes = (self.panel.width() + self.tree.axes.len()) * size_of::<f64>();
        if let Some(dense) = &mut self.dense {
            if branch.is_leaf() {
                self.job.cancel.check()?;
                dense.add(self.job, self.tree, self.panel, self.weights, [leaf, branch]);
                return Ok(u64::MAX);
            }
        } else if branch.len as usize * row_bytes <= TILE_BYTES || branch.is_leaf() {
            self.job.cancel.check()?;
            for query in queries(leaf, open) {
                self.walk.visit(branch);
                while self.walk.advance(query, 0.0, BATCH) {
                    met |= 1 << query.place;
                    self.add_batch(query);
                }
            }
            return Ok(met);
        }
        let mut open_by_child = [0_u64; LANES];
        for query in queries(leaf, open) {
            let reachable = self.walk.reachable(query, branch);
            if self.dense.is_some() && reachable.count_ones() == branch.children {
                // One query that reaches a leaf brings all the others along.
                open_by_child[..branch.children as usize].fill(open);
                break;
            }
            for (child, open) in open_by_child.iter_mut().enumerate() {
                *open |= (reachable >> child & 1) << query.place;
            }
        }
        for (&child, open) in self.tree.nodes[branch.index as usize].iter().zip(open_by_child) {
            if open != 0 {
                met |= self.sum_over(child, leaf, open)?;
            }
        }
        Ok(met)
    }

    fn add_batch(&mut self, query: Query) {
        let (panel, live, weights) = (self.panel, &self.walk.live, self.weights);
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

/// The rows of `leaf` whose bits are set in `open`.
fn queries(leaf: Branch, open: u64) -> impl Iterator<Item = Query> {
    let mut open = open & ((1 << leaf.len) - 1);
    std::iter::from_fn(move || {
        let place = (open != 0).then(|| open.trailing_zeros() as usize)?;
        open &= open - 1;
        Some(Query { position: leaf.start as usize + place, leaf: leaf.index as usize, place })
    })
}
