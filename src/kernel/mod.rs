//! The tuned code: for every row and every candidate subset, one reduction over the other rows.
//!
//! [`run`] takes the cheapest route:
//!
//! - [`partition`]: columns whose relation is equality cost O(n) a candidate.
//! - [`sweep`]: a single column costs O(n log n), by sorting.
//!
//! Otherwise a [`tree`] on the base columns keeps apart the rows that they separate, and may leave
//! out those that are [`settled`]. Then [`cost`] chooses one of these:
//!
//! - [`pairs`]: a [`walk`] lists the related pairs, and each updates a whole [`panel`] of lanes.
//! - [`dense`]: where most pairs are related, it compares whole leaves.
//! - [`nearest`]: for the largest conflict, it searches for each row's nearest rivals.
//! - [`screen`]: if the caller wants only the best candidates, it estimates all in 16 bits.
//!
//! Nothing here knows a measure: the results go to a sink, in blocks.

mod added;
mod classes;
mod coarse;
mod cost;
mod dense;
mod nearest;
mod pairs;
mod panel;
mod partition;
mod reach;
mod results;
mod screen;
mod settled;
mod simd;
mod sweep;
mod tree;
mod walk;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

pub(crate) use coarse::STRIP;
pub(crate) use cost::Way;
pub(crate) use fearless_simd::Level;
use rayon::prelude::*;
use results::Results;
pub(crate) use results::{Block, Reduced};
pub(crate) use screen::{Estimates, Margin};

use self::coarse::Coarse;
use self::tree::{Branch, Tree};
use crate::relation::Fitted;
use crate::{Cancel, Implicator, Quantifier, Relation, Result, TNorm, Table};

/// More lanes share one search for related rows; fewer keep a block's results in the cache.
const PANEL_LANES: usize = 256;
/// A sink adds a block up in 64 bits, which hold only so many terms.
const BLOCK_ROWS: usize = 512;

/// A table with its relation fitted.
#[derive(Debug)]
pub(crate) struct Space {
    pub(crate) table: Table,
    pub(crate) columns: Vec<Fitted>,
    pub(crate) tnorm: TNorm,
    /// The relation on a continuous target.
    pub(crate) target: Option<Fitted>,
    /// Row weights, the heaviest being 1: sums of equal weights are then exact.
    pub(crate) weights: Vec<f64>,
    pub(crate) total_weight: f64,
    /// Made for the first screen.
    coarse: OnceLock<Coarse>,
}

impl Space {
    pub(crate) fn new(table: &Table, relation: &Relation, cancel: &Cancel) -> Result<Self> {
        let columns = relation.fit(&table.columns, cancel)?;
        let similarity = relation.similarity.with_closure(false);
        let fit = |target| Fitted::new(target, columns.len(), similarity, cancel);
        let target = table.target.continuous.as_ref().map(fit).transpose()?;
        let heaviest = table.weights().iter().copied().fold(0.0, f64::max);
        let weights = table.weights().iter().map(|weight| weight / heaviest).collect();
        let (table, tnorm, total_weight) = (table.clone(), relation.tnorm, 1.0 / heaviest);
        Ok(Self { table, columns, tnorm, target, weights, total_weight, coarse: OnceLock::new() })
    }
}

/// The subsets to reduce, each one a lane, as changes to a base subset.
#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    /// The base itself.
    Keep,
    /// The base with each of `columns`. With `shuffle`, row i of them is read at `shuffle[i]`.
    Add { columns: &'a [usize], shuffle: Option<&'a [u32]> },
    /// The base without each of its columns.
    Drop,
}

/// What to compute for row i from R(i, j) and the weights p. Row i itself is always left out.
#[derive(Clone, Copy)]
pub(crate) enum Reduction<'a> {
    /// `strongest` is the largest conflict: R to a row of another class, or 1 − I(R, R_target).
    Conflict(Implicator),
    /// `strongest` is the ordered weighted average of the conflicts, largest first.
    RankedConflict(Quantifier),
    /// Σ p·R over the row's `own` class and over all `other` classes. Of the other classes' sums,
    /// `strongest` is the largest, and `squares` adds their squares. For a continuous target,
    /// `own` is Σ p·min(R, R_target) and `other` is what remains of Σ p·R.
    ClassSums,
    /// `own` is Σ p·R·z for the given z, and `other` is Σ p·R.
    Moment(&'a [f64]),
}

/// One of `count` shares of a job. Together they give the sink the same blocks as the whole.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Part {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    fn of(self, items: usize) -> Vec<usize> {
        (self.index..items).step_by(self.count).collect()
    }
}

/// Leave to give estimates in place of results, if that is cheaper.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a> {
    /// About how many lanes the caller will then ask for exactly.
    pub(crate) contenders: usize,
    pub(crate) sink: &'a (dyn Fn(&Estimates) + Sync),
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) space: &'a Space,
    pub(crate) base: &'a [usize],
    pub(crate) change: Change<'a>,
    pub(crate) reduction: Reduction<'a>,
    pub(crate) part: Part,
    pub(crate) level: Level,
    pub(crate) cancel: &'a Cancel,
    /// Rows known to have no rival under the base. The kernel skips them and marks more.
    pub(crate) settled: Option<&'a [AtomicBool]>,
    /// Whether `own` may be left at 0 for a row that no other class is related to.
    pub(crate) needs_rivals: bool,
    pub(crate) sink: &'a (dyn Fn(&Block) + Sync),
    pub(crate) screen: Option<Screen<'a>>,
    /// The route to take where it applies, whatever it costs.
    #[cfg(test)]
    pub(crate) way: Option<Way>,
}

impl<'a> Change<'a> {
    pub(crate) fn added(self) -> &'a [usize] {
        if let Self::Add { columns, .. } = self { columns } else { &[] }
    }

    pub(crate) fn lanes(self, base: &[usize]) -> usize {
        match self {
            Self::Keep => 1,
            Self::Add { columns, .. } => columns.len(),
            Self::Drop => base.len(),
        }
    }
}

impl Job<'_> {
    /// Whether the target is classes, no column is dropped, and every column is an axis of a leaf.
    fn is_over_axes(&self, tree: &Tree) -> bool {
        !matches!(self.change, Change::Drop)
            && self.space.target.is_none()
            && tree.others.is_empty()
            && self.change.added().iter().all(|&column| self.space.columns[column].axis().is_some())
    }

    fn each_panel(
        &self,
        lanes: usize,
        run: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let starts = (0..lanes).into_par_iter().step_by(PANEL_LANES);
        starts.try_for_each(|start| run(start..lanes.min(start + PANEL_LANES)))
    }

    /// Reduces each leaf of this job's part. A leaf is one block, and its rows are of one class.
    fn each_leaf<W>(
        &self,
        tree: &Tree,
        worker: impl Fn() -> W + Sync + Send,
        reduce: impl Fn(&mut W, Branch) -> Result<()> + Sync + Send,
    ) -> Result<()> {
        // Leaves differ widely in cost, so the pieces stay small enough to steal.
        let leaves =
            self.part.of(tree.leaves.len()).into_par_iter().with_min_len(4).with_max_len(16);
        leaves.try_for_each_init(worker, |worker, leaf| reduce(worker, tree.leaves[leaf]))
    }

    /// Hands over the results of all rows, in table order, for one lane.
    fn emit_lane(&self, lane: usize, results: &Results) {
        let all = self.space.table.rows();
        for start in (0..all).step_by(BLOCK_ROWS) {
            let rows: [u32; BLOCK_ROWS] = std::array::from_fn(|k| (start + k) as u32);
            let rows = &rows[..BLOCK_ROWS.min(all - start)];
            (self.sink)(&Block { rows, lanes: lane..lane + 1, start, stride: 1, results });
        }
    }
}

/// Returns whether it gave estimates, to the sink of the job's [`Screen`].
pub(crate) fn run(job: &Job) -> Result<bool> {
    job.cancel.check()?;
    if let (Change::Keep, [_]) = (job.change, job.base) {
        let change = Change::Add { columns: job.base, shuffle: None };
        return run(&Job { base: &[], change, settled: None, ..*job });
    }
    if partition::applies(job) {
        return partition::run(job).map(|()| false);
    } else if sweep::applies(job) {
        return sweep::run(job).map(|()| false);
    }
    let (left_out, rows) = settled::split_rows(job);
    if !rows.is_empty() {
        let tree = Tree::new(job, &rows)?;
        match (cost::cheapest(job, &tree), job.screen) {
            (Way::Screen, Some(Screen { sink, .. })) => {
                settled::emit_estimates(job, &left_out, sink);
                return screen::run(job, &tree, sink).map(|()| true);
            }
            (Way::Dense, _) => dense::run(job, &tree)?,
            (Way::Nearest, _) => nearest::run(job, &tree)?,
            _ => pairs::run(job, &tree)?,
        }
    }
    settled::emit(job, &left_out).map(|()| false)
}
