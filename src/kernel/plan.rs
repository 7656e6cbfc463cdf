//! Sends a job down the cheapest route.

use super::cost;
use super::index::settled::split_rows;
use super::index::tree::Tree;
use super::job::{Change, Job, Screen, Way};
use super::routes::{dense, nearest, pairs, partition, screen, sweep, unrivalled};
use crate::Result;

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
    let (left_out, rows) = split_rows(job);
    if !rows.is_empty() {
        let tree = Tree::new(job, &rows)?;
        match (cost::cheapest(job, &tree), job.screen) {
            (Way::Screen, Some(Screen { sink, .. })) => {
                unrivalled::emit_estimates(job, &left_out, sink);
                return screen::run(job, &tree, sink).map(|()| true);
            }
            (Way::Dense, _) => dense::run(job, &tree)?,
            (Way::Nearest, _) => nearest::run(job, &tree)?,
            _ => pairs::run(job, &tree)?,
        }
    }
    unrivalled::emit(job, &left_out).map(|()| false)
}
