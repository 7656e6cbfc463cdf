//! How the routes share a job out among threads, and hand their results to its sink.

use std::ops::Range;

use rayon::prelude::*;

use crate::Result;
use crate::kernel::index::branch::Branch;
use crate::kernel::index::tree::Tree;
use crate::kernel::job::{BLOCK_ROWS, Change, Job, PANEL_LANES};
use crate::kernel::results::{Block, Results};

impl Job<'_> {
    /// Whether rivals can be told apart, no column is dropped, and every column is an axis of a leaf.
    pub(super) fn is_over_axes(&self, tree: &Tree) -> bool {
        !matches!(self.change, Change::Drop)
            && tree.shows_rivals()
            && tree.others.is_empty()
            && self.change.added().iter().all(|&column| self.space.columns[column].axis().is_some())
    }

    pub(super) fn each_panel(
        &self,
        lanes: usize,
        run: impl Fn(Range<usize>) -> Result<()> + Sync,
    ) -> Result<()> {
        let starts = (0..lanes).into_par_iter().step_by(PANEL_LANES);
        starts.try_for_each(|start| run(start..lanes.min(start + PANEL_LANES)))
    }

    /// Reduces each leaf of queries in this job's part. A leaf is one block.
    pub(super) fn each_leaf<W>(
        &self,
        tree: &Tree,
        worker: impl Fn() -> W + Sync + Send,
        reduce: impl Fn(&mut W, Branch) -> Result<()> + Sync + Send,
    ) -> Result<()> {
        // Leaves differ widely in cost, so the pieces stay small enough to steal.
        let queries = tree.query_leaves();
        let leaves = self.part.of(queries.len()).into_par_iter().with_min_len(4).with_max_len(16);
        leaves.try_for_each_init(worker, |worker, leaf| reduce(worker, queries[leaf]))
    }

    /// Hands over the results of all rows, in table order, for one lane.
    pub(super) fn emit_lane(&self, lane: usize, results: &Results) {
        let all = self.space.table.rows();
        for start in (0..all).step_by(BLOCK_ROWS) {
            let rows: [u32; BLOCK_ROWS] = std::array::from_fn(|k| (start + k) as u32);
            let rows = &rows[..BLOCK_ROWS.min(all - start)];
            (self.sink)(&Block { rows, lanes: lane..lane + 1, start, stride: 1, results });
        }
    }
}
