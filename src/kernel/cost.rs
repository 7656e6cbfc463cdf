//! Chooses among the routes over a tree, from a sample of its pairs.
//!
//! The choice depends on the table and the job alone, so that all threads and machines agree.
//! Costs are rough nanoseconds: least-squares fits to each route's time on one AVX-512 core, over
//! fifteen tables from 62 × 2,000 to 8,000 × 10. The exact routes differ only in rounding.

use fearless_simd::dispatch;

use super::coarse::{Grain, STRIP};
use super::reach::{Between, above, queries};
use super::simd::{LANES, with_norm};
use super::tree::{LEAF_ROWS, Tree};
use super::{Job, PANEL_LANES, Reduction, Screen, dense, nearest, screen};

/// The pairs of leaves in the sample, at most.
const SAMPLES: usize = 96;
/// A column that is rounded more coarsely than this will have to be confirmed.
const USEFUL_ERROR: f64 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    Pairs,
    Dense,
    Nearest,
    Screen,
}

pub(super) fn cheapest(job: &Job, tree: &Tree) -> Way {
    let screen = job.screen.filter(|_| screen::applies(job, tree));
    let by_leaf = (dense::applies(job, tree).then_some(Way::Dense))
        .or(nearest::applies(job, tree).then_some(Way::Nearest));
    #[cfg(test)]
    match job.way {
        Some(Way::Screen) if screen.is_some() => return Way::Screen,
        Some(Way::Dense | Way::Nearest) => return by_leaf.unwrap_or(Way::Pairs),
        Some(_) => return Way::Pairs,
        None => {}
    }
    if screen.is_none() && by_leaf.is_none() {
        return Way::Pairs;
    }
    let (work, lanes) = (Work::sampled(job, tree), job.change.lanes(job.base));
    let exact = |lanes| match (by_leaf, work.by_pairs(lanes), work.by_leaves(lanes)) {
        (Some(way), pairs, leaves) if leaves < pairs => (way, leaves),
        (_, pairs, _) => (Way::Pairs, pairs),
    };
    let (way, cost) = exact(lanes);
    let Some(Screen { contenders, .. }) = screen else { return way };
    // A sample of the columns tells how many are rounded too coarsely, and if any is scaled.
    let every = lanes.div_ceil(64).max(1);
    let columns = job.change.added().iter().step_by(every).map(|&k| &job.space.columns[k]);
    let grains: Vec<_> = columns.map(Grain::of).collect();
    let left =
        contenders + every * grains.iter().filter(|grain| grain.error > USEFUL_ERROR).count();
    let is_scaled = grains.iter().any(Grain::is_scaled);
    let screening = work.by_screen(screen::strips_of(job).len(), is_scaled);
    if screening + if left > 0 { exact(left).1 } else { 0.0 } < cost { Way::Screen } else { way }
}

/// What a job has to go through.
struct Work {
    rows: f64,
    axes: f64,
    is_conflict: bool,
    /// How often a row is related to some row of a leaf, and the number of related pairs.
    visits: f64,
    pairs: f64,
}

impl Work {
    fn sampled(job: &Job, tree: &Tree) -> Self {
        let is_conflict = matches!(job.reduction, Reduction::Conflict(_));
        let (leaves, labels) = (&tree.leaves, &job.space.table.target.labels);
        let class = |start: u32| labels[tree.order[start as usize] as usize];
        let (samples, mut visits, mut pairs) = (SAMPLES.min(2 * leaves.len()), 0, 0);
        dispatch!(job.level, simd => with_norm!(job.space.tnorm, N => for k in 0..samples {
            // Two irrational strides scatter the sample over the leaves.
            let pick = |stride: f64| leaves[((k as f64 * stride).fract() * leaves.len() as f64) as usize];
            let (ours, theirs) = (pick(0.754_877_666), pick(0.569_840_291));
            if is_conflict && class(ours.start) == class(theirs.start) {
                continue;
            }
            let between = Between::new(tree, ours.index as usize, theirs.index as usize);
            // Every fourth row.
            for query in queries(ours, 0x1111_1111) {
                let found = between.relate::<_, N>(simd, query.place, 0.0);
                let live = above(&found, 0.0) & query.others_in(theirs);
                (visits, pairs) = (visits + u32::from(live != 0), pairs + live.count_ones());
            }
        }));
        let scale = 4.0 * (leaves.len() as f64).powi(2) / samples as f64;
        let (rows, axes) = (tree.order.len() as f64, tree.axes.len() as f64);
        Self {
            rows,
            axes,
            is_conflict,
            visits: scale * f64::from(visits),
            pairs: scale * f64::from(pairs),
        }
    }

    /// A call, a tree, and the base relation once for each panel.
    fn around(&self, lanes: usize, per_row: f64, per_visit: f64) -> f64 {
        let panels = lanes.div_ceil(PANEL_LANES) as f64;
        35_000.0 + self.rows * per_row + panels * self.visits * (per_visit + 2.5 * self.axes)
    }

    fn by_pairs(&self, lanes: usize) -> f64 {
        let packs = lanes.div_ceil(LANES) as f64;
        self.around(lanes, 60.0 + 50.0 * packs, 50.0) + 0.65 * self.pairs * (1.0 + packs)
    }

    fn by_leaves(&self, lanes: usize) -> f64 {
        if self.is_conflict {
            // A search for the nearest rival ends early.
            let visits = self.visits.min(self.rows.powf(1.25));
            self.around(lanes, 90.0 + 3.6 * lanes as f64, 0.0) + 2.5 * visits * lanes as f64
        } else {
            self.around(lanes, 120.0 + 6.5 * lanes as f64, 3.5) + 2.3 * self.visits * lanes as f64
        }
    }

    fn by_screen(&self, strips: usize, is_scaled: bool) -> f64 {
        // Rows are taken two at a time.
        let steps = self.pairs.min(self.visits * LEAF_ROWS as f64 / 2.0);
        let per_strip = 18.0 * self.visits + steps * if is_scaled { 0.55 } else { 0.3 };
        self.around(strips * STRIP, 75.0 + 40.0 * strips as f64, 14.0) + strips as f64 * per_strip
    }
}
