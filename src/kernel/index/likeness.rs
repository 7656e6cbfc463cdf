//! R_target between the rows of two leaves, where rivals share a branch with other rows.
//!
//! A row's conflict is R − R_target. Under the Łukasiewicz t-norm, or where R_target is 0 or 1,
//! that is the relation under a base which is lower by R_target. The loops for a few classes then
//! serve a continuous target, and many classes in one tree.

use fearless_simd::{f64x8, prelude::*};

use super::branch::{Branch, Degrees, LEAF_ROWS, PerRow};
use crate::kernel::job::{Change, Job};
use crate::kernel::results::Reduction;
use crate::kernel::simd::capped;
use crate::relation::Fitted;
use crate::{Implicator, TNorm};

pub(crate) struct Likeness {
    /// By leaf: the target's points.
    points: Vec<PerRow>,
    cap: f64,
}

impl Likeness {
    /// For a tree with one root. None where lowering the base does not give the job's conflicts.
    pub(super) fn new(job: &Job, order: &[u32], leaves: &[Branch]) -> Option<Self> {
        let by_leaf = |point: &dyn Fn(usize) -> f64| {
            let of_leaf = |leaf: &Branch| {
                let rows = &order[leaf.positions()];
                let point = |place: usize| point(rows[place.min(rows.len() - 1)] as usize);
                bytemuck::cast(std::array::from_fn::<_, LEAF_ROWS, _>(point))
            };
            leaves.iter().map(of_leaf).collect()
        };
        let is_difference = matches!(
            job.reduction,
            Reduction::Conflict(Implicator::Lukasiewicz) | Reduction::ClassSums
        );
        let is_additive =
            job.space.tnorm == TNorm::Lukasiewicz && !matches!(job.change, Change::Drop);
        match &job.space.target {
            None => {
                let labels = &job.space.table.target.labels;
                Some(Self { points: by_leaf(&|row| f64::from(labels[row])), cap: 1.0 })
            }
            Some(Fitted::Axis(axis)) if is_difference && is_additive => {
                Some(Self { points: by_leaf(&axis.points()), cap: axis.cap })
            }
            Some(_) => None,
        }
    }

    /// What is left above R_target of the `degrees` from our leaf's row at `place` to their rows.
    #[inline(always)]
    pub(crate) fn lowered<S: Simd>(
        &self,
        simd: S,
        (ours, theirs): (usize, usize),
        place: usize,
        mut degrees: Degrees<S>,
    ) -> Degrees<S> {
        let (point, one) = (self.points[ours].get(place), f64x8::splat(simd, 1.0));
        for (degrees, points) in degrees.iter_mut().zip(self.points[theirs].load(simd)) {
            let alike = one - capped((points - point).abs(), one * self.cap);
            *degrees = (*degrees - alike).max(0.0);
        }
        degrees
    }
}
