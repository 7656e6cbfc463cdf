//! Class sums where most pairs are related: leaf against leaf, with the queries in the vectors.
//!
//! Listing the related pairs does not pay then. Here nothing is compressed, no lane is padding,
//! and both leaves stay in the L1 cache.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::panel::Panel;
use super::simd::{LANES, Norm, Pack, capped, clipped, joined, narrowed, outlined, with_norm};
use super::tree::{Branch, LEAF_PACKS, LEAF_ROWS, Tree};
use super::{Change, Job, Reduction};
use crate::TNorm;

/// One value for each row of a leaf.
type Values = [Pack; LEAF_PACKS];

/// The pairs of leaves from which the share of related pairs is estimated.
const SAMPLES: usize = 48;

/// The rows of one leaf that are related to any query, with their relation to all queries.
struct Related {
    len: usize,
    positions: [usize; LEAF_ROWS],
    degrees: [Values; LEAF_ROWS],
}

impl Related {
    fn new() -> Self {
        Self { len: 0, positions: [0; LEAF_ROWS], degrees: [Values::default(); LEAF_ROWS] }
    }

    fn find(&mut self, job: &Job, tree: &Tree, queries: Branch, others: Branch) {
        dispatch!(job.level, simd => with_norm!(job.space.tnorm, N => {
            outlined(simd, #[inline(always)] || self.fill::<_, N>(simd, tree, queries, others))
        }))
    }

    #[inline(always)]
    fn fill<S: Simd, N: Norm>(&mut self, simd: S, tree: &Tree, queries: Branch, others: Branch) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let points = |leaf: Branch| &tree.points[leaf.index as usize * tree.axes.len()..];
        let axes = tree.axes.iter().zip(points(queries)).zip(points(others));
        self.len = 0;
        for (place, position) in others.positions().enumerate() {
            let mut open = (1_u64 << queries.len) - 1;
            open &= !(u64::from(queries.index == others.index) << place);
            let mut related = [zero; LEAF_PACKS];
            for (k, related) in related.iter_mut().enumerate() {
                *related = mask64x8::from_bitmask(simd, open >> (k * LANES)).select(one, zero);
            }
            for (done, ((axis, ours), theirs)) in axes.clone().enumerate() {
                let point = theirs[place / LANES % LEAF_PACKS].0[place % LANES];
                let cap = f64x8::splat(simd, axis.cap);
                for (related, ours) in related.iter_mut().zip(ours) {
                    let apart = ours.load(simd) - point;
                    let distance =
                        if axis.has_gaps { capped(apart.abs(), cap) } else { clipped(apart, cap) };
                    *related = narrowed(N::KIND, *related, distance);
                }
                if done % 8 == 7 && !any_positive(related) {
                    break;
                }
            }
            self.positions[self.len % LEAF_ROWS] = position;
            for (slot, related) in self.degrees[self.len % LEAF_ROWS].iter_mut().zip(related) {
                related.max(zero).store_array(&mut slot.0);
            }
            self.len += usize::from(any_positive(related));
        }
    }
}

#[inline(always)]
fn any_positive<S: Simd>([a, b, c, d]: [f64x8<S>; LEAF_PACKS]) -> bool {
    a.max(b).max(c.max(d)).simd_gt(0.0).any_true()
}

/// Whether this route is the cheaper one. The answer depends on the table and the job alone.
pub(super) fn pays(job: &Job, tree: &Tree) -> bool {
    let added = match job.change {
        Change::Keep => &[],
        Change::Add { columns, .. } => columns,
        Change::Drop => return false,
    };
    let is_eligible = matches!(job.reduction, Reduction::ClassSums)
        && job.space.target.is_none()
        && tree.others.is_empty()
        && added.iter().all(|&column| job.space.columns[column].axis().is_some());
    if !is_eligible {
        return false;
    }
    let (mut related, leaves) = (Related::new(), &tree.leaves);
    let (mut rows, mut pairs) = (0, 0);
    for k in 0..SAMPLES.min(leaves.len()) {
        // Two large primes scatter the sample over the leaves.
        related.find(
            job,
            tree,
            leaves[k * 7919 % leaves.len()],
            leaves[(k * 104_729 + 1) % leaves.len()],
        );
        let degrees = related.degrees[..related.len].iter().flatten().flat_map(|pack| pack.0);
        pairs += degrees.filter(|&degree| degree > 0.0).count();
        rows += related.len;
    }
    // Rough cycles: here for a row against a whole leaf, and on the other route for a pair.
    let lanes = added.len().max(1);
    pairs * (7 * lanes.div_ceil(LANES) / 2 + 5) > rows * (12 * lanes + 9 * tree.axes.len().min(8))
}

/// One leaf's sums for the lanes of one panel.
pub(super) struct Dense {
    related: Related,
    /// By lane: the queries' points, and their sums.
    ours: Vec<Values>,
    sums: Vec<Values>,
}

impl Dense {
    pub(super) fn new(panel: &Panel) -> Self {
        let zeros = vec![Values::default(); panel.lanes.len()];
        Self { related: Related::new(), ours: zeros.clone(), sums: zeros }
    }

    pub(super) fn start(&mut self, panel: &Panel, queries: Branch) {
        for (ours, lane) in self.ours.iter_mut().zip(panel.each_lane()) {
            for (place, position) in queries.positions().enumerate() {
                ours[place / LANES % LEAF_PACKS].0[place % LANES] = lane.point(position);
            }
        }
    }

    /// Moves the sums so far into `out`, where each query has `width` lanes.
    pub(super) fn drain(&mut self, out: &mut [f64], width: usize) {
        for (place, out) in out.chunks_mut(width).enumerate() {
            for (out, sums) in out.iter_mut().zip(&self.sums) {
                *out = sums[place / LANES % LEAF_PACKS].0[place % LANES];
            }
        }
        self.sums.fill(Values::default());
    }

    /// Adds the rows of the leaf `others` to the sums of the leaf `queries`.
    pub(super) fn add(
        &mut self,
        job: &Job,
        tree: &Tree,
        panel: &Panel,
        weights: &[f64],
        [queries, others]: [Branch; 2],
    ) {
        self.related.find(job, tree, queries, others);
        dispatch!(job.level, simd => with_norm!(job.space.tnorm, N => {
            outlined(simd, #[inline(always)] || self.accumulate::<_, N>(simd, job, panel, weights))
        }))
    }

    #[inline(always)]
    fn accumulate<S: Simd, N: Norm>(&mut self, simd: S, job: &Job, panel: &Panel, weights: &[f64]) {
        let Related { len, positions, degrees } = &mut self.related;
        let (positions, degrees) = (&positions[..*len], &mut degrees[..*len]);
        let is_base_alone = matches!(job.change, Change::Keep);
        if N::KIND == TNorm::Product || is_base_alone {
            // The weight moves into the base relation, which saves a product in every lane.
            for (degrees, &position) in degrees.iter_mut().zip(positions) {
                for pack in degrees {
                    (pack.load(simd) * weights[position]).store_array(&mut pack.0);
                }
            }
        }
        if is_base_alone {
            for (k, sum) in self.sums[0].iter_mut().enumerate() {
                let mut total = sum.load(simd);
                for degrees in &*degrees {
                    total += degrees[k].load(simd);
                }
                total.store_array(&mut sum.0);
            }
            return;
        }
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        for ((lane, stored), stored_sums) in panel.each_lane().zip(&self.ours).zip(&mut self.sums) {
            let (mut ours, mut sums) = ([zero; LEAF_PACKS], [zero; LEAF_PACKS]);
            for k in 0..LEAF_PACKS {
                (ours[k], sums[k]) = (stored[k].load(simd), stored_sums[k].load(simd));
            }
            let cap = f64x8::splat(simd, lane.cap);
            macro_rules! add_rows {
                ($is_rough:literal) => {
                    for (degrees, &position) in degrees.iter().zip(positions) {
                        let point = lane.point(position);
                        for k in 0..LEAF_PACKS {
                            let (apart, related) = (ours[k] - point, degrees[k].load(simd));
                            let apart = if $is_rough { capped(apart.abs(), cap) } else { apart };
                            sums[k] = match N::KIND {
                                TNorm::Product => {
                                    joined(N::KIND, one, apart).mul_add(related, sums[k])
                                }
                                _ => joined(N::KIND, related, apart)
                                    .mul_add(weights[position], sums[k]),
                            };
                        }
                    }
                };
            }
            if lane.is_rough {
                add_rows!(true)
            } else {
                add_rows!(false)
            }
            for (sum, stored) in sums.iter().zip(stored_sums) {
                sum.store_array(&mut stored.0);
            }
        }
    }
}
