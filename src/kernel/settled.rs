//! Rows that the base has freed of all rivals. No added column can give them one again.

use std::sync::atomic::Ordering;

use rayon::prelude::*;

use super::reach::places;
use super::tree::{Branch, MAX_AXES, Tree};
use super::{BLOCK_ROWS, Block, Estimates, Job, PANEL_LANES, Reduction, Results, STRIP, screen};
use crate::{Result, TNorm};

/// The rows of `leaf` that may still have a rival.
pub(super) fn unsettled(job: &Job, tree: &Tree, leaf: Branch) -> u64 {
    let Some(settled) = job.settled else { return leaf.rows() };
    let is_open = |row: u32| !settled[row as usize].load(Ordering::Relaxed);
    tree.order[leaf.positions()]
        .iter()
        .rev()
        .fold(0, |open, &row| open << 1 | u64::from(is_open(row)))
}

/// Records that these `rows` of `leaf` have no rival.
pub(super) fn settle(job: &Job, tree: &Tree, leaf: Branch, rows: u64) {
    let Some(settled) = job.settled else { return };
    for place in places(rows) {
        settled[tree.order[leaf.start as usize + place] as usize].store(true, Ordering::Relaxed);
    }
}

/// The rows that the tree can leave out, and the others.
///
/// A row without a rival is nobody's rival, so a search for conflicts needs it on neither side.
pub(super) fn split_rows(job: &Job) -> (Vec<u32>, Vec<u32>) {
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
    let has_rival_classes = job.space.target.is_none();
    matches!(job.reduction, Reduction::Conflict(_))
        && has_rival_classes
        && are_bounds_strict
        && is_whole
}

/// Tells the job's sink that `rows` have no conflict in any lane.
pub(super) fn emit(job: &Job, rows: &[u32]) -> Result<()> {
    let (all, results) = (job.change.lanes(job.base), &no_conflicts(job));
    job.each_panel(all, |lanes| {
        rows.par_chunks(BLOCK_ROWS).try_for_each(|rows| {
            (job.sink)(&Block { rows, lanes: lanes.clone(), start: 0, stride: 0, results });
            job.cancel.check()
        })
    })
}

/// As [`emit`], for the sink of a screen.
pub(super) fn emit_estimates(job: &Job, rows: &[u32], sink: &(dyn Fn(&Estimates) + Sync)) {
    let (strips, results) = (screen::strips_of(job), &no_conflicts(job));
    for rows in rows.chunks(BLOCK_ROWS) {
        for strip in &strips {
            let lanes = strip * STRIP..(strip + 1) * STRIP;
            let block = Block { rows, lanes, start: 0, stride: 0, results };
            sink(&Estimates { block, row_margins: &[None; BLOCK_ROWS], lane_margins: &[] });
        }
    }
}

fn no_conflicts(job: &Job) -> Results {
    let mut results = Results::default();
    results.reset(PANEL_LANES, job.reduction);
    results
}
