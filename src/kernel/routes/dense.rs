//! Class sums where most pairs are related: leaf against leaf, with the queries in the vectors.
//!
//! Listing the related pairs does not pay then. Here nothing is compressed, no lane is padding,
//! and both leaves stay in the L1 cache.

use fearless_simd::{dispatch, f64x8, prelude::*};

use crate::kernel::index::branch::{Branch, LEAF_PACKS, LEAF_ROWS, PerRow};
use crate::kernel::index::classes::{Route, by_class};
use crate::kernel::index::exclusion::Exclusion;
use crate::kernel::index::reach::{Between, any_above, queries};
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::kernel::layout::added::Added;
use crate::kernel::results::{Block, Reduction, Results};
use crate::kernel::simd::{LANES, Norm, capped, joined, outlined, with_norm};
use crate::{Result, TNorm};

pub(crate) fn applies(job: &Job, tree: &Tree) -> bool {
    matches!(job.reduction, Reduction::ClassSums) && job.is_over_axes(tree)
}

pub(crate) fn run(job: &Job, tree: &Tree) -> Result<()> {
    let rows = tree.lane_rows(job.change);
    job.each_panel(job.change.lanes(job.base), |lanes| {
        let added = Added::new(job, tree, lanes.clone(), &rows)?;
        let worker = || Worker {
            job,
            tree,
            added: &added,
            related: [Related::default(); LEAF_ROWS],
            len: 0,
            sums: vec![PerRow::default(); lanes.len()],
            row: vec![0.0; lanes.len()],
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

struct Worker<'a> {
    job: &'a Job<'a>,
    tree: &'a Tree<'a>,
    added: &'a Added<'a>,
    /// The first `len` are of the leaf in hand.
    related: [Related; LEAF_ROWS],
    len: usize,
    /// By lane, the queries' sums over the class in hand; and one query's, side by side.
    sums: Vec<PerRow>,
    row: Vec<f64>,
    results: Results,
}

impl Route for Worker<'_> {
    fn add(&mut self, leaf: Branch, open: u64, others: Branch) -> u64 {
        dispatch!(self.job.level, simd => with_norm!(self.job.space.tnorm, N => {
            outlined(simd, #[inline(always)] || self.relate::<_, N>(simd, leaf, others));
            outlined(simd, #[inline(always)] || self.accumulate::<_, N>(simd, leaf, others));
        }));
        if self.len == 0 { 0 } else { open }
    }

    fn close_class(&mut self, leaf: Branch, met: u64, is_own: bool) {
        for query in queries(leaf, met) {
            for (sum, sums) in self.row.iter_mut().zip(&self.sums) {
                *sum = sums.get(query.place);
            }
            self.results.add_class(query.place * self.row.len(), &self.row, is_own);
        }
        self.sums.fill(PerRow::default());
    }
}

impl Worker<'_> {
    /// Lists the related rows of `others`.
    #[inline(always)]
    fn relate<S: Simd, N: Norm>(&mut self, simd: S, leaf: Branch, others: Branch) {
        let between = Between::new(self.tree, others.index as usize, leaf.index as usize);
        let mut len = 0;
        for (place, &weight) in self.tree.weights[others.positions()].iter().enumerate() {
            let found = between.relate::<S, N>(simd, place, 0.0);
            let row = &mut self.related[len % LEAF_ROWS];
            for (pack, found) in row.degrees.0.iter_mut().zip(found) {
                // In a product the weight moves into the base, which saves work in every lane.
                let found = if N::KIND == TNorm::Product { found * weight } else { found.max(0.0) };
                found.store_array(&mut pack.0);
            }
            (row.place, row.weight) = (place, weight);
            len += usize::from(any_above(found, 0.0));
        }
        self.len = len;
        let exclusion = Exclusion::between(self.tree, others.index as usize, leaf.index as usize);
        if exclusion.applies() {
            for Related { degrees, place, .. } in &mut self.related[..len] {
                *degrees = PerRow::of(exclusion.cleared(simd, *place, degrees.load(simd)));
            }
        }
    }

    #[inline(always)]
    fn accumulate<S: Simd, N: Norm>(&mut self, simd: S, leaf: Branch, others: Branch) {
        let one = f64x8::splat(simd, 1.0);
        let related = &self.related[..self.len];
        if self.added.axes.is_empty() {
            let unchanged = |_, _| f64x8::splat(simd, 0.0);
            return add_rows::<S, N>(
                simd,
                related,
                &PerRow::default(),
                &mut self.sums[0],
                unchanged,
            );
        }
        let added = self.added;
        let lanes = added.axes.iter().zip(added.points_of(leaf)).zip(added.points_of(others));
        for (((axis, ours), theirs), sums) in lanes.zip(&mut self.sums) {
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
