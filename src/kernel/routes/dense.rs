//! Sums where most pairs are related: leaf against leaf, with the queries in the vectors.
//!
//! Listing the related pairs does not pay then. Here nothing is compressed, no lane is padding,
//! and both leaves stay in the L1 cache.

use fearless_simd::{dispatch, f64x8, prelude::*};

use crate::kernel::index::branch::{Branch, Degrees, LEAF_PACKS, LEAF_ROWS, PerRow};
use crate::kernel::index::classes::{Route, by_class};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{Between, any_above, places, queries, within_reach};
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::kernel::layout::added::Added;
use crate::kernel::results::{Block, Reduction, Results};
use crate::kernel::simd::{LANES, Norm, capped, joined, outlined, with_norm};
use crate::{Result, TNorm};

pub(crate) fn applies(job: &Job, tree: &Tree) -> bool {
    matches!(job.reduction, Reduction::ClassSums | Reduction::Moment(_)) && job.is_over_axes(tree)
}

pub(crate) fn run(job: &Job, tree: &Tree) -> Result<()> {
    let rows = tree.lane_rows(job.change);
    job.each_panel(job.change.lanes(job.base), |lanes| {
        let added = Added::new(job, tree, lanes.clone(), &rows)?;
        let worker = || Worker {
            job,
            tree,
            added: &added,
            sides: vec![Side::new(lanes.len()); 1 + usize::from(tree.is_mixed)],
            results: Results::default(),
        };
        job.each_leaf(tree, worker, |worker, leaf| {
            worker.results.reset(leaf.len as usize * lanes.len(), job.reduction);
            by_class(job, tree, leaf, worker)?;
            let (rows, results) = (&tree.order[leaf.positions()], &worker.results);
            (job.sink)(&Block {
                rows,
                lanes: lanes.clone(),
                start: 0,
                stride: lanes.len(),
                results,
            });
            Ok(())
        })
    })
}

/// A row of the other leaf that is related to some query.
#[derive(Clone, Copy, Default)]
struct Related {
    degrees: PerRow,
    place: usize,
    weight: f64,
}

/// One sum for each query and lane.
#[derive(Clone)]
struct Side {
    /// The first `len` are of the leaf in hand.
    related: [Related; LEAF_ROWS],
    len: usize,
    /// The same rows, under all but one column of a group.
    narrowed: [Related; LEAF_ROWS],
    /// By lane, the queries' sums over the class in hand; and one query's, side by side.
    sums: Vec<PerRow>,
    row: Vec<f64>,
}

struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    added: &'a Added<'a>,
    /// A continuous target needs a second: above R_target, or weighted by z.
    sides: Vec<Side>,
    results: Results,
}

impl Route for Worker<'_> {
    fn add(&mut self, leaf: Branch, open: u64, others: Branch) -> u64 {
        dispatch!(self.job.level, simd => with_norm!(self.job.space.tnorm, N => {
            let near = outlined(simd, #[inline(always)] || self.relate::<_, N>(simd, leaf, open, others));
            for side in self.sides.iter_mut().filter(|side| side.len > 0) {
                outlined(simd, #[inline(always)] || side.accumulate::<_, N>(simd, self.added, leaf, others));
            }
            if self.sides.last().is_some_and(|side| side.len > 0) { near } else { 0 }
        }))
    }

    fn close_class(&mut self, leaf: Branch, met: u64, is_own: bool) {
        for query in queries(leaf, met) {
            for Side { row, sums, .. } in &mut self.sides {
                row.iter_mut().zip(sums).for_each(|(sum, sums)| *sum = sums.get(query.place));
            }
            let (first, start) = (&self.sides[0].row, query.place * self.sides[0].row.len());
            match self.sides.get(1) {
                Some(second) => {
                    self.results.set_continuous(start, [first, &second.row], self.job.reduction)
                }
                None => self.results.add_class(start, first, is_own),
            }
        }
        self.sides.iter_mut().for_each(|side| side.sums.fill(PerRow::default()));
    }
}

impl Worker<'_> {
    /// Lists the related rows of `others`. Returns at least the `open` queries that have any.
    #[inline(always)]
    fn relate<S: Simd, N: Norm>(
        &mut self,
        simd: S,
        leaf: Branch,
        open: u64,
        others: Branch,
    ) -> u64 {
        let (tree, leaves) = (self.tree, (others.index as usize, leaf.index as usize));
        let between = Between::new(tree, leaves.0, leaves.1);
        let exclusion = Exclusion::between(tree, leaves.0, leaves.1);
        let Some((first, rest)) = self.sides.split_first_mut() else { return 0 };
        first.len = 0;
        rest.iter_mut().for_each(|second| second.len = 0);
        let (near, rows) = within_reach::<S, N>(simd, tree, (leaves.1, leaves.0), open, |_| 0.0);
        let weights = &tree.weights[others.positions()];
        for place in places(rows & others.rows()) {
            let weight = weights[place];
            let mut found =
                exclusion.cleared(simd, place, between.relate::<S, N>(simd, place, 0.0));
            first.push::<S, N>(found, place, weight);
            let [second] = rest else { continue };
            let weight = match &tree.likeness {
                Some(likeness) => {
                    found = likeness.lowered(simd, leaves, place, found);
                    weight
                }
                None => tree.moments[others.start as usize + place],
            };
            second.push::<S, N>(found, place, weight);
        }
        near
    }
}

impl Side {
    fn new(lanes: usize) -> Self {
        let (sums, row) = (vec![PerRow::default(); lanes], vec![0.0; lanes]);
        let related = [Related::default(); LEAF_ROWS];
        Self { related, len: 0, narrowed: related, sums, row }
    }

    /// Lists the row at `place` if any of its `degrees` is above 0.
    #[inline(always)]
    fn push<S: Simd, N: Norm>(&mut self, degrees: Degrees<S>, place: usize, weight: f64) {
        let row = &mut self.related[self.len % LEAF_ROWS];
        for (pack, found) in row.degrees.0.iter_mut().zip(degrees) {
            // In a product the weight moves into the base, which saves work in every lane.
            let found = if N::KIND == TNorm::Product { found * weight } else { found.max(0.0) };
            found.store_array(&mut pack.0);
        }
        (row.place, row.weight) = (place, weight);
        self.len += usize::from(any_above(degrees, 0.0));
    }

    #[inline(always)]
    fn accumulate<S: Simd, N: Norm>(
        &mut self,
        simd: S,
        added: &Added,
        leaf: Branch,
        others: Branch,
    ) {
        let one = f64x8::splat(simd, 1.0);
        let related = &self.related[..self.len];
        if added.axes.is_empty() {
            let unchanged = |_, _| f64x8::splat(simd, 0.0);
            return add_rows::<S, N>(
                simd,
                related,
                &PerRow::default(),
                &mut self.sums[0],
                unchanged,
            );
        }
        let lanes = added.axes.iter().zip(added.points_of(leaf)).zip(added.points_of(others));
        for (lane, (((axis, ours), theirs), sums)) in lanes.zip(&mut self.sums).enumerate() {
            let mut is_narrowed = false;
            for (axis, [ours, theirs]) in added.further(lane, [leaf, others]) {
                let ours = ours.load(simd);
                for (row, to) in related.iter().zip(&mut self.narrowed) {
                    let mut degrees = (if is_narrowed { &*to } else { row }).degrees.load(simd);
                    for (degrees, ours) in degrees.iter_mut().zip(ours) {
                        let mut apart = ours - theirs.get(row.place);
                        if axis.is_rough() {
                            apart = capped(apart.abs(), one * axis.cap);
                        }
                        *degrees = joined(N::KIND, *degrees, apart);
                    }
                    *to = Related { degrees: PerRow::of(degrees), ..*row };
                }
                is_narrowed = true;
            }
            let related = if is_narrowed { &self.narrowed[..self.len] } else { related };
            let cap = one * axis.cap;
            if axis.is_rough() {
                add_rows::<S, N>(
                    simd,
                    related,
                    ours,
                    sums,
                    #[inline(always)]
                    |ours, place| capped((ours - theirs.get(place)).abs(), cap),
                );
            } else {
                add_rows::<S, N>(
                    simd,
                    related,
                    ours,
                    sums,
                    #[inline(always)]
                    |ours, place| ours - theirs.get(place),
                );
            }
        }
    }
}

/// The hot loop, for one lane. `apart` gives the differences to the row at a place.
#[inline(always)]
fn add_rows<S: Simd, N: Norm>(
    simd: S,
    related: &[Related],
    points: &PerRow,
    totals: &mut PerRow,
    apart: impl Fn(f64x8<S>, usize) -> f64x8<S>,
) {
    // The points and sums of a whole leaf fit the registers of AVX-512 alone.
    let packs = if S::f64s::LEN == LANES { LEAF_PACKS } else { LEAF_PACKS / 2 };
    let one = f64x8::splat(simd, 1.0);
    for first in (0..LEAF_PACKS).step_by(packs) {
        let (mut ours, mut sums) = ([one; LEAF_PACKS], [one; LEAF_PACKS]);
        for k in 0..packs {
            (ours[k], sums[k]) = (points.0[first + k].load(simd), totals.0[first + k].load(simd));
        }
        for row in related {
            for k in 0..packs {
                let (apart, base) =
                    (apart(ours[k], row.place), row.degrees.0[first + k].load(simd));
                sums[k] = match N::KIND {
                    TNorm::Product => joined(N::KIND, one, apart).mul_add(base, sums[k]),
                    _ => joined(N::KIND, base, apart).mul_add(row.weight, sums[k]),
                };
            }
        }
        for (total, sum) in totals.0[first..].iter_mut().zip(&sums[..packs]) {
            sum.store_array(&mut total.0);
        }
    }
}
