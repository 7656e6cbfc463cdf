//! The results of rows that no tree holds, because they have nothing to be compared with.

use rayon::prelude::*;

use crate::Result;
use crate::kernel::coarse::STRIP;
use crate::kernel::job::{BLOCK_ROWS, Job, PANEL_LANES};
use crate::kernel::layout::paired::strips_of;
use crate::kernel::results::{Block, Estimates, Results};

/// Tells the job's sink that `rows` have no conflict in any lane.
pub(crate) fn emit(job: &Job, rows: &[u32]) -> Result<()> {
    let (all, results) = (job.change.lanes(job.base), &no_conflicts(job));
    // Rows are left out of a tree for the whole job, so only one part reports them.
    let rows = if job.part.index == 0 { rows } else { &[] };
    job.each_panel(all, |lanes| {
        rows.par_chunks(BLOCK_ROWS).try_for_each(|rows| {
            (job.sink)(&Block { rows, lanes: lanes.clone(), start: 0, stride: 0, results });
            job.cancel.check()
        })
    })
}

/// As [`emit`], for the sink of a screen.
pub(crate) fn emit_estimates(job: &Job, rows: &[u32], sink: &(dyn Fn(&Estimates) + Sync)) {
    let (strips, results) = (strips_of(job), &no_conflicts(job));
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
