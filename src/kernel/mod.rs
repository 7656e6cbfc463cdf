//! The tuned code: for every row and every candidate subset, one reduction over the other rows.
//!
//! [`run`] takes the cheapest exact route:
//!
//! - [`partition`]: columns whose relation is equality cost O(n) a candidate.
//! - [`sweep`]: a single column costs O(n log n), by sorting.
//! - [`pairs`]: otherwise a [`tree`] on the base columns finds the pairs of rows that are still
//!   related, and a [`panel`] updates all candidates from each pair at once.
//!   Where most pairs are related, [`dense`] compares whole leaves instead.
//!
//! Nothing here knows a measure: the results go to a sink, in blocks.

mod dense;
mod pairs;
mod panel;
mod partition;
mod simd;
mod sweep;
mod tree;
mod walk;

use std::ops::Range;
use std::sync::atomic::AtomicBool;

pub(crate) use fearless_simd::Level;

use crate::relation::Fitted;
use crate::{Cancel, Implicator, Quantifier, Relation, Result, TNorm, Table};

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
        Ok(Self { table, columns, tnorm, target, weights, total_weight })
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

/// The result of a [`Reduction`] for one row and one lane.
#[derive(Clone, Copy)]
pub(crate) struct Reduced {
    pub(crate) own: f64,
    pub(crate) other: f64,
    pub(crate) strongest: f64,
    pub(crate) squares: f64,
}

/// [`Reduced`] values as four arrays.
#[derive(Default)]
pub(crate) struct Results {
    own: Vec<f64>,
    other: Vec<f64>,
    strongest: Vec<f64>,
    squares: Vec<f64>,
}

impl Results {
    /// Makes room for `len` values and clears those that `reduction` fills.
    fn reset(&mut self, len: usize, reduction: Reduction) {
        for values in [&mut self.own, &mut self.other, &mut self.squares] {
            if matches!(reduction, Reduction::ClassSums | Reduction::Moment(_)) {
                values.clear();
            }
            values.resize(len, 0.0);
        }
        self.strongest.clear();
        self.strongest.resize(len, 0.0);
    }

    /// Enters one class's `sums` from position `start` on.
    #[inline(always)]
    fn add_class(&mut self, start: usize, sums: &[f64], is_own: bool) {
        let at = start..start + sums.len();
        if is_own {
            return self.own[at].copy_from_slice(sums);
        }
        let (other, squares) = (&mut self.other[at.clone()], &mut self.squares[at.clone()]);
        let strongest = &mut self.strongest[at];
        for (k, &sum) in sums.iter().enumerate() {
            other[k] += sum;
            squares[k] += sum * sum;
            strongest[k] = if sum > strongest[k] { sum } else { strongest[k] };
        }
    }
}

/// The results of some rows for some lanes. How rows form blocks never depends on the threads.
pub(crate) struct Block<'a> {
    pub(crate) rows: &'a [u32],
    pub(crate) lanes: Range<usize>,
    /// Where in `results` the first row starts, and how far apart the rows are.
    start: usize,
    stride: usize,
    results: &'a Results,
}

impl Block<'_> {
    /// The lanes of the block's `k`th row.
    #[inline(always)]
    pub(crate) fn row(&self, k: usize) -> impl Iterator<Item = Reduced> {
        let start = self.start + k * self.stride;
        let at = start..start + self.lanes.len();
        let Results { own, other, strongest, squares } = self.results;
        let sums = own[at.clone()].iter().zip(&other[at.clone()]);
        sums.zip(&strongest[at.clone()]).zip(&squares[at]).map(
            |(((&own, &other), &strongest), &squares)| Reduced { own, other, strongest, squares },
        )
    }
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
}

impl Change<'_> {
    pub(crate) fn lanes(self, base: &[usize]) -> usize {
        match self {
            Self::Keep => 1,
            Self::Add { columns, .. } => columns.len(),
            Self::Drop => base.len(),
        }
    }
}

impl Job<'_> {
    /// Hands over the results of all rows, in table order, for one lane.
    fn emit_lane(&self, lane: usize, results: &Results) {
        // A sink adds a block up in floating point, which is accurate for short blocks only.
        const ROWS: usize = 512;
        let all = self.space.table.rows();
        for start in (0..all).step_by(ROWS) {
            let rows: [u32; ROWS] = std::array::from_fn(|k| (start + k) as u32);
            let rows = &rows[..ROWS.min(all - start)];
            (self.sink)(&Block { rows, lanes: lane..lane + 1, start, stride: 1, results });
        }
    }
}

pub(crate) fn run(job: &Job) -> Result<()> {
    job.cancel.check()?;
    if let (Change::Keep, [_]) = (job.change, job.base) {
        let change = Change::Add { columns: job.base, shuffle: None };
        return run(&Job { base: &[], change, settled: None, ..*job });
    }
    if partition::applies(job) {
        partition::run(job)
    } else if sweep::applies(job) {
        sweep::run(job)
    } else {
        pairs::run(job)
    }
}
