//! Chooses among the routes over a tree, from a sample of its pairs.
//!
//! The choice depends on the table and the job alone, so that all threads and machines agree.
//! Costs are rough nanoseconds: least-squares fits to each route's time on one AVX-512 core, over
//! fifteen tables from 62 × 2,000 to 8,000 × 10. The exact routes differ only in rounding.
//! `fit.rs` fits them anew. It hardly pins the price of an axis, which is set from steps at
//! several sizes of the base. The price of a sketched visit is reckoned from its instructions.

#[cfg(test)]
mod fit;
mod terms;

use fearless_simd::dispatch;

use self::terms::{Price, Term};
use crate::kernel::coarse::{Grain, STRIP};
use crate::kernel::index::branch::{Branch, LEAF_ROWS};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{Between, above, queries};
use crate::kernel::index::tree::Tree;
use crate::kernel::job::{Job, PANEL_LANES, Screen, Way};
use crate::kernel::layout::paired::{halves_of, strips_of};
use crate::kernel::results::Reduction;
use crate::kernel::routes::{dense, mirrored, nearest, screen};
use crate::kernel::simd::{LANES, with_norm};

/// The pairs of leaves in the sample, at most.
const SAMPLES: usize = 96;
/// So many of the added columns are looked at, to judge how well all of them round.
const SAMPLED_COLUMNS: usize = 64;
/// A search for the nearest rival ends early: its visits grow about as this power of the rows.
const NEAREST_GROWTH: f64 = 1.25;
/// A column that is rounded more coarsely than this will have to be confirmed.
const USEFUL_ERROR: f64 = 32.0;

/// What a lane of the mirrored route costs beside one of the dense, by their instructions.
const MIRRORED_SHARE: f64 = 0.65;

pub(super) fn cheapest(job: &Job, tree: &Tree) -> Way {
    let screen = job.screen.filter(|_| screen::applies(job, tree));
    let by_leaf = (dense::applies(job, tree).then_some(Way::Dense))
        .or(nearest::applies(job, tree).then_some(Way::Nearest));
    #[cfg(test)]
    match job.way {
        Some(Way::Screen) if screen.is_some() => return Way::Screen,
        Some(Way::Dense | Way::Nearest) => return by_leaf.unwrap_or(Way::Pairs),
        Some(Way::Mirrored) if mirrored::applies(job, tree) => return Way::Mirrored,
        Some(_) => return Way::Pairs,
        None => {}
    }
    if screen.is_none() && by_leaf.is_none() {
        return Way::Pairs;
    }
    let (work, lanes) = (Work::sampled(job, tree), job.change.lanes(job.base));
    let price = Term::nanoseconds;
    let can_mirror = mirrored::applies(job, tree);
    let exact = |lanes| {
        let by_leaves = by_leaf.map(|way| (way, work.by_leaves(lanes, price)));
        let by_mirror = can_mirror.then(|| (Way::Mirrored, work.by_mirror(lanes, price)));
        let others = by_leaves.into_iter().chain(by_mirror);
        others.fold((Way::Pairs, work.by_pairs(lanes, price)), |a, b| if b.1 < a.1 { b } else { a })
    };
    let (way, cost) = exact(lanes);
    let Some(Screen { contenders, .. }) = screen else { return way };
    // A sample of the columns tells how many are rounded too coarsely, and if any is scaled.
    let every = lanes.div_ceil(SAMPLED_COLUMNS).max(1);
    let columns = job.change.added().iter().step_by(every).map(|&k| &job.space.columns[k]);
    let grains: Vec<_> = columns.map(Grain::of).collect();
    let left =
        contenders + every * grains.iter().filter(|grain| grain.error > USEFUL_ERROR).count();
    let is_scaled = grains.iter().any(Grain::is_scaled);
    let screening = work.by_screen(job, is_scaled, price);
    if screening + if left > 0 { exact(left).1 } else { 0.0 } < cost { Way::Screen } else { way }
}

/// What a job has to go through.
struct Work {
    rows: f64,
    axes: f64,
    is_conflict: bool,
    /// Whether a screen would take its base from the sketch.
    is_sketched: bool,
    /// The rows times the leaves that they could be compared with.
    chances: f64,
    /// How often a row is related to some row of a leaf, and the number of related pairs.
    visits: f64,
    pairs: f64,
}

impl Work {
    fn sampled(job: &Job, tree: &Tree) -> Self {
        let is_conflict = matches!(job.reduction, Reduction::Conflict(_));
        let (asking, asked) = (tree.query_leaves(), tree.reference_leaves());
        let (samples, mut visits, mut pairs) = (SAMPLES.min(asking.len() + asked.len()), 0, 0);
        dispatch!(job.level, simd => with_norm!(job.space.tnorm, N => for k in 0..samples {
            // Two irrational strides scatter the sample over the leaves.
            let pick = |leaves: &[Branch], stride: f64| {
                leaves[((k as f64 * stride).fract() * leaves.len() as f64) as usize]
            };
            let (ours, theirs) = (pick(asking, 0.754_877_666), pick(asked, 0.569_840_291));
            if is_conflict && !tree.may_be_rivals(ours, theirs) {
                continue;
            }
            let between = Between::new(tree, ours.index as usize, theirs.index as usize);
            let exclusion = Exclusion::between(tree, ours.index as usize, theirs.index as usize);
            // Every fourth row.
            for query in queries(ours, 0x1111_1111) {
                let mut found = between.relate::<_, N>(simd, query.place, 0.0);
                if let Some(likeness) = tree.likeness.as_ref().filter(|_| is_conflict) {
                    found = likeness.lowered(simd, (query.leaf, theirs.index as usize), query.place, found);
                }
                let live = above(&found, 0.0) & theirs.rows() & !exclusion.left_out(simd, query.place);
                (visits, pairs) = (visits + u32::from(live != 0), pairs + live.count_ones());
            }
        }));
        let scale = 4.0 * (asking.len() * asked.len()) as f64 / samples as f64;
        let (rows, axes) = (tree.order.len() as f64, tree.axes.len() as f64);
        Self {
            rows,
            axes,
            is_conflict,
            is_sketched: screen::is_sketched(job, tree),
            chances: (asking.len() * asked.len() * LEAF_ROWS) as f64,
            visits: scale * f64::from(visits),
            pairs: scale * f64::from(pairs),
        }
    }

    /// A call, a tree, and the base relation once for each panel.
    fn around(&self, lanes: usize, per_row: f64, per_visit: f64, price: impl Price) -> f64 {
        let panels = lanes.div_ceil(PANEL_LANES) as f64;
        let per_visit = per_visit + price(Term::VisitAxis) * self.axes;
        price(Term::Call) + self.rows * per_row + panels * self.visits * per_visit
    }

    fn by_pairs(&self, lanes: usize, price: impl Price) -> f64 {
        let packs = lanes.div_ceil(LANES) as f64;
        let per_row = price(Term::PairsRow) + price(Term::PairsRowPack) * packs;
        self.around(lanes, per_row, price(Term::PairsVisit), price)
            + price(Term::PairsPairPack) * self.pairs * (1.0 + packs)
    }

    fn by_leaves(&self, lanes: usize, price: impl Price) -> f64 {
        if self.is_conflict {
            let visits = self.visits.min(self.rows.powf(NEAREST_GROWTH));
            let per_row = price(Term::NearestRow) + price(Term::NearestRowLane) * lanes as f64;
            self.around(lanes, per_row, 0.0, price)
                + price(Term::NearestVisitLane) * visits * lanes as f64
        } else {
            let per_row = price(Term::DenseRow) + price(Term::DenseRowLane) * lanes as f64;
            self.around(lanes, per_row, price(Term::DenseVisit), price)
                + price(Term::DenseVisitLane) * self.visits * lanes as f64
        }
    }

    /// It skips no leaf, but takes each pair of them once.
    fn by_mirror(&self, lanes: usize, price: impl Price) -> f64 {
        let per_row = price(Term::DenseRow) + 2.0 * price(Term::DenseRowLane) * lanes as f64;
        let halved = Self { visits: self.chances / 2.0, ..*self };
        halved.around(lanes, per_row, price(Term::DenseVisit), price)
            + MIRRORED_SHARE * price(Term::DenseVisitLane) * self.visits * lanes as f64
    }

    fn by_screen(&self, job: &Job, is_scaled: bool, price: impl Price) -> f64 {
        let used = strips_of(job);
        let halves: usize = used.iter().map(|&strip| halves_of(job, strip)).sum();
        let strips = used.len();
        // Rows are taken two at a time.
        let steps = self.pairs.min(self.visits * LEAF_ROWS as f64 / 2.0);
        let per_step = price(if is_scaled { Term::ScreenScaledStep } else { Term::ScreenStep });
        let per_strip = price(Term::ScreenVisitStrip) * self.visits + steps * per_step;
        let per_row = price(Term::ScreenRow) + price(Term::ScreenRowStrip) * strips as f64;
        // A sketch holds four times as many rows in a vector.
        let (axes, per_visit) = match self.is_sketched {
            true => (self.axes / 4.0, price(Term::ScreenSketchedVisit)),
            false => (self.axes, price(Term::ScreenVisit)),
        };
        Self { axes, ..*self }.around(strips * STRIP, per_row, per_visit, price)
            + halves as f64 / 2.0 * per_strip
    }
}
