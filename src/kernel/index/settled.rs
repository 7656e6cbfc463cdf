//! Rows that the base has freed of all rivals. No added column can give them one again.

use std::sync::atomic::Ordering;

use super::branch::Branch;
use super::reach::places;
use super::tree::{MAX_AXES, Tree};
use crate::TNorm;
use crate::kernel::job::Job;
use crate::kernel::pairing::Apart;
use crate::kernel::results::Reduction;

/// The rows of `leaf` that may still have a rival.
pub(crate) fn unsettled(job: &Job, tree: &Tree, leaf: Branch) -> u64 {
    let Some(settled) = job.settled else { return leaf.rows() };
    let is_open = |row: u32| !settled[row as usize].load(Ordering::Relaxed);
    tree.order[leaf.positions()]
        .iter()
        .rev()
        .fold(0, |open, &row| open << 1 | u64::from(is_open(row)))
}

/// Records that these `rows` of `leaf` have no rival.
pub(crate) fn settle(job: &Job, tree: &Tree, leaf: Branch, rows: u64) {
    let Some(settled) = job.settled else { return };
    for place in places(rows) {
        settled[tree.order[leaf.start as usize + place] as usize].store(true, Ordering::Relaxed);
    }
}

/// The queries that the tree can leave out, and the reference rows that it must hold.
///
/// A row without a rival is nobody's rival, so a search for conflicts needs it on neither side.
pub(crate) fn split_rows(job: &Job) -> (Vec<u32>, Vec<u32>) {
    if let Some(Apart { queries, references }) = job.pairing.apart {
        let unpaired = queries.is_empty() || references.is_empty();
        return if unpaired {
            (queries.to_vec(), Vec::new())
        } else {
            (Vec::new(), references.to_vec())
        };
    }
    let all = 0..job.space.table.rows() as u32;
    match job.settled.filter(|_| may_leave_out(job)) {
        Some(settled) => all.partition(|&row| settled[row as usize].load(Ordering::Relaxed)),
        None => (Vec::new(), all.collect()),
    }
}

fn may_leave_out(job: &Job) -> bool {
    let is_axis = |&column: &usize| job.space.columns[column].axis().is_some();
    // Otherwise rounding can lift a pair above its branch's bound, and another tree alter a bit.
    let are_bounds_strict = job.space.tnorm != TNorm::Product
        && job.base.len() <= MAX_AXES
        && job.base.iter().all(is_axis);
    // Parts must agree on one tree, but each knows only its own settled rows.
    let is_whole = job.part.count == 1;
    matches!(job.reduction, Reduction::Conflict(_)) && are_bounds_strict && is_whole
}
