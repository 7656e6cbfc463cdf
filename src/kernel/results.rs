//! What the kernels compute, and how they hand it to their sink.

use std::ops::Range;

use crate::{Implicator, Quantifier};

/// What to compute for row i from R(i, j) and the weights p, over the rows j paired with it.
#[derive(Clone, Copy)]
pub(crate) enum Reduction<'a> {
    /// `strongest` is the largest conflict: R to a row of another class, or 1 − I(R, R_target).
    Conflict(Implicator),
    /// `strongest` is the ordered weighted average of the conflicts, largest first.
    RankedConflict(Quantifier),
    /// Of the largest R in each other class, `other` is the sum and `strongest` the largest.
    ClassConflicts,
    /// Σ p·R over the row's `own` class and over all `other` classes. Of the other classes' sums,
    /// `strongest` is the largest, and `squares` adds their squares. For a continuous target,
    /// `own` is Σ p·min(R, R_target) and `other` is what remains of Σ p·R.
    ClassSums,
    /// `own` is Σ p·R·z for the given z, and `other` is Σ p·R.
    Moment(&'a [f64]),
}

/// The result of a [`Reduction`] for one row and one lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reduced {
    pub(crate) own: f64,
    pub(crate) other: f64,
    pub(crate) strongest: f64,
    pub(crate) squares: f64,
}

/// [`Reduced`] values as four arrays.
#[derive(Default)]
pub(crate) struct Results {
    pub(super) own: Vec<f64>,
    pub(super) other: Vec<f64>,
    pub(super) strongest: Vec<f64>,
    pub(super) squares: Vec<f64>,
}

impl Results {
    /// Makes room for `len` values and clears those that `reduction` fills.
    pub(super) fn reset(&mut self, len: usize, reduction: Reduction) {
        for values in [&mut self.own, &mut self.other, &mut self.squares] {
            if !matches!(reduction, Reduction::Conflict(_) | Reduction::RankedConflict(_)) {
                values.clear();
            }
            values.resize(len, 0.0);
        }
        self.strongest.clear();
        self.strongest.resize(len, 0.0);
    }

    /// Enters one class's `sums` from position `start` on.
    #[inline(always)]
    pub(super) fn add_class(&mut self, start: usize, sums: &[f64], is_own: bool) {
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

    /// As [`add_class`](Self::add_class) for all values, of the own class or the first other one.
    /// It leaves `sums` at 0.
    #[inline(always)]
    pub(super) fn take_class(&mut self, sums: &mut Vec<f64>, is_own: bool) {
        if is_own {
            return std::mem::swap(&mut self.own, sums);
        }
        std::mem::swap(&mut self.other, sums);
        let rest = self.strongest.iter_mut().zip(&mut self.squares);
        for ((strongest, squares), &sum) in rest.zip(&self.other) {
            (*strongest, *squares) = (sum, sum * sum);
        }
    }

    /// Enters the sums under a continuous target: Σ p·R, and the `second` that `reduction` needs.
    #[inline(always)]
    pub(super) fn set_continuous(
        &mut self,
        start: usize,
        [whole, second]: [&[f64]; 2],
        reduction: Reduction,
    ) {
        let results = self.own[start..].iter_mut().zip(&mut self.other[start..]);
        for ((own, other), (&whole, &second)) in results.zip(whole.iter().zip(second)) {
            (*own, *other) = match reduction {
                Reduction::Moment(_) => (second, whole),
                // min(R, R_target) is R less what lies above R_target.
                _ => ((whole - second).max(0.0), second),
            };
        }
    }
}

/// The results of some rows for some lanes. How rows form blocks never depends on the threads.
pub(crate) struct Block<'a> {
    pub(crate) rows: &'a [u32],
    pub(crate) lanes: Range<usize>,
    /// Where in `results` the first row starts, and how far apart the rows are.
    pub(super) start: usize,
    pub(super) stride: usize,
    pub(super) results: &'a Results,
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

/// How far a row's estimates may be from the truth.
#[derive(Clone, Copy, Default)]
pub(crate) struct Margin {
    pub(crate) own: f64,
    /// For the other classes' sums together, or for the largest conflict.
    pub(crate) other: f64,
}

impl Margin {
    /// From the margins of the sums that [`Results::set_continuous`] takes.
    pub(super) fn of_continuous([whole, second]: [f64; 2], reduction: Reduction) -> Self {
        match reduction {
            Reduction::Moment(_) => Self { own: second, other: whole },
            _ => Self { own: whole + second, other: second },
        }
    }
}

/// Estimates for some rows. The block's lanes are one strip of the table's columns.
pub(crate) struct Estimates<'a> {
    pub(crate) block: Block<'a>,
    /// A margin is the row's times the lane's. Rows without one are free of rivals.
    pub(crate) row_margins: &'a [Option<Margin>],
    pub(crate) lane_margins: &'a [f64],
}
