//! Sends a job down the cheapest route.

use super::cost;
use super::index::settled::split_rows;
use super::index::tree::Tree;
use super::job::{Change, Job, Screen, Way};
use super::results::{Block, Reduction};
use super::routes::{
    dense, mirrored, nearest, outward, pairs, partition, screen, sweep, unrivalled,
};
use crate::Result;

/// Groups with more columns than this, on average, separate so many rows that each repays a tree.
const SHARING_COLUMNS: usize = 6;

/// A search along a base of one column meets about √rows rows for each. From so many rows on, a
/// tree over each pair of columns is cheaper. The tests reach that route with fewer.
const ROWS_FOR_OWN_TREES: usize = if cfg!(test) { 700 } else { 500_000 };

/// Returns whether it gave estimates, to the sink of the job's [`Screen`].
pub(crate) fn run(job: &Job) -> Result<bool> {
    job.cancel.check()?;
    if let (Change::Keep, [_]) = (job.change, job.base) {
        let change = Change::Add { columns: job.base, shuffle: None };
        return run(&Job { base: &[], change, settled: None, ..*job });
    }
    if let Change::AddGroups { .. } = job.change {
        return add_groups(job).map(|()| false);
    } else if partition::applies(job) {
        return partition::run(job).map(|()| false);
    } else if sweep::applies(job) {
        return sweep::run(job).map(|()| false);
    } else if outward::applies(job) {
        return outward::run(job).map(|()| false);
    } else if is_long_line(job) {
        return each_lane_alone(job).map(|()| false);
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
            (Way::Mirrored, _) => mirrored::run(job, &tree)?,
            (Way::Nearest, _) => nearest::run(job, &tree)?,
            _ => pairs::run(job, &tree)?,
        }
    }
    unrivalled::emit(job, &left_out).map(|()| false)
}

/// The groups share the tree over the base where that pays. Otherwise each is a job of its own.
fn add_groups(job: &Job) -> Result<()> {
    let (added, lanes) = (job.change.added(), job.change.lanes(job.base));
    let is_crisp = job.base.iter().chain(added).all(|&k| job.space.columns[k].crisp().is_some());
    if !job.base.is_empty() && !is_crisp && added.len() <= SHARING_COLUMNS * lanes {
        let (left_out, rows) = split_rows(job);
        if rows.is_empty() {
            return unrivalled::emit(job, &left_out);
        }
        let tree = Tree::new(job, &rows)?;
        if dense::applies(job, &tree) {
            return dense::run(job, &tree).and_then(|()| unrivalled::emit(job, &left_out));
        } else if nearest::applies(job, &tree) {
            return nearest::run(job, &tree).and_then(|()| unrivalled::emit(job, &left_out));
        }
    }
    each_lane_alone(job)
}

fn is_long_line(job: &Job) -> bool {
    let is_axis = |&column: &usize| job.space.columns[column].axis().is_some();
    #[cfg(test)]
    if job.way.is_some_and(|way| way != Way::Pairs) {
        return false;
    }
    matches!((job.base, job.change), ([_], Change::Add { shuffle: None, .. }))
        && matches!(job.reduction, Reduction::Conflict(_))
        && job.space.table.rows() >= ROWS_FOR_OWN_TREES
        && job.base.iter().chain(job.change.added()).all(is_axis)
}

fn each_lane_alone(job: &Job) -> Result<()> {
    (0..job.change.lanes(job.base)).try_for_each(|lane| {
        let base = &[job.base, job.change.added_by(lane)].concat();
        let sink = &|block: &Block| (job.sink)(&Block { lanes: lane..lane + 1, ..*block });
        run(&Job { base, change: Change::Keep, settled: None, screen: None, sink, ..*job })
            .map(drop)
    })
}
