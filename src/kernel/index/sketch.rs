//! A tree's points in 16 bits, which compare a row with a leaf in a quarter of the instructions.
//!
//! Each point is off by at most half a step of 1 / [`ONE`], so a distance by at most one step.
//! Points wrap around, which can only shorten a distance: what the sketch calls far is far.

use fearless_simd::{Level, dispatch, i16x32, prelude::*, u16x32};
use rayon::prelude::*;

use super::branch::{Branch, LEAF_ROWS, PerRow};
use crate::kernel::coarse::{Grain, ONE, Shorts, nearest_short};
use crate::kernel::job::Job;
use crate::kernel::results::Reduction;
use crate::memory::Buffer;
use crate::relation::Axis;
use crate::{Result, TNorm};

/// With fewer axes, the exact base relation costs little more than the test that might spare it.
const FEWEST_AXES: usize = 3;
/// Up to so many widths from 0, a point can be rounded.
const LARGEST_RADIUS: f64 = 1e9;
/// Testing after every axis whether any row is left would cost more than it saves.
const AXES_PER_TEST: usize = 8;

pub(crate) struct Sketch {
    /// By leaf, then by axis. Those of a rough leaf mean nothing.
    points: Buffer<Shorts>,
    axes: usize,
    /// By leaf, where classes share leaves: the class of each row.
    classes: Vec<Shorts>,
}

impl Sketch {
    /// None unless the job has a use for it: most rows that reach a leaf's box of many axes reach
    /// none of its rows, a sieve adds its lanes to it, and a screen may take it for its base.
    pub(super) fn new(job: &Job, axes: &[&Axis], exact: &[PerRow]) -> Result<Option<Self>> {
        let is_sifted = job.space.tnorm == TNorm::Lukasiewicz
            && matches!(job.reduction, Reduction::Conflict(_))
            && !job.change.added().is_empty();
        let is_wanted =
            axes.len() >= FEWEST_AXES || is_sifted || Self::is_base_of_screen(job, axes);
        let is_of_use = is_wanted && job.space.tnorm != TNorm::Product && Self::can_hold(axes);
        is_of_use.then(|| Self::of(exact, axes.len(), job.level)).transpose()
    }

    /// Under the minimum, errors do not add up over the axes.
    pub(crate) fn is_base_of_screen(job: &Job, axes: &[&Axis]) -> bool {
        job.space.tnorm == TNorm::Minimum
            && job.screen.is_some()
            && axes.iter().all(|axis| Grain::fits(axis))
    }

    pub(crate) fn can_hold(axes: &[&Axis]) -> bool {
        axes.iter().all(|axis| axis.radius < LARGEST_RADIUS)
    }

    /// From points by leaf and then by axis.
    pub(crate) fn of(exact: &[PerRow], axes: usize, level: Level) -> Result<Self> {
        const SHARE: usize = 1024;
        let mut points = Buffer::<Shorts>::zeroed(exact.len())?;
        points.par_chunks_mut(SHARE).zip(exact.par_chunks(SHARE)).for_each(|(points, exact)| {
            let exact: &[f64] = bytemuck::cast_slice(exact);
            dispatch!(level, _ => for (short, point) in bytemuck::cast_slice_mut(points).iter_mut().zip(exact) {
                *short = nearest_short(point * f64::from(ONE));
            })
        });
        Ok(Self { points, axes, classes: Vec::new() })
    }

    /// Puts rows of one class out of each other's reach, for a search for conflicts.
    pub(super) fn part_classes(&mut self, labels: &[u32], order: &[u32], leaves: &[Branch]) {
        let of_leaf = |leaf: &Branch| {
            let rows = &order[leaf.positions()];
            Shorts(std::array::from_fn(|k| labels[rows[k.min(rows.len() - 1)] as usize] as i16))
        };
        self.classes = leaves.iter().map(of_leaf).collect();
    }

    #[inline(always)]
    pub(super) fn points_of(&self, leaf: usize) -> &[Shorts] {
        &self.points[leaf * self.axes..][..self.axes]
    }

    #[inline(always)]
    pub(crate) fn between(&self, ours: usize, theirs: usize) -> Sketched<'_> {
        let classes = self.classes.get(ours).zip(self.classes.get(theirs));
        Sketched { ours: self.points_of(ours), theirs: self.points_of(theirs), classes }
    }
}

/// Two leaves of a sketch: that of the queries, and that of the rows they are compared with.
#[derive(Clone, Copy)]
pub(crate) struct Sketched<'a> {
    ours: &'a [Shorts],
    theirs: &'a [Shorts],
    classes: Option<(&'a Shorts, &'a Shorts)>,
}

impl Sketched<'_> {
    #[inline(always)]
    pub(super) fn spares_work(self) -> bool {
        self.ours.len() >= FEWEST_AXES
    }

    /// The summed distances from the query at `place`, and a bit for each row whose Łukasiewicz
    /// relation may be above `floor`. Once there is none, it may stop early.
    #[inline(always)]
    pub(crate) fn summed<S: Simd>(self, simd: S, place: usize, floor: f64) -> (u16x32<S>, u64) {
        let (mut sums, limit) = (u16x32::splat(simd, 0), limit(floor, self.ours.len()));
        if let Some((ours, theirs)) = self.classes {
            let is_own = theirs.load(simd).simd_eq(ours.0[place % LEAF_ROWS]);
            sums = is_own.select(u16x32::splat(simd, u16::MAX), sums);
        }
        let mut axes = self.ours.iter().zip(self.theirs);
        loop {
            for (ours, theirs) in axes.by_ref().take(AXES_PER_TEST) {
                sums = sums.saturating_add(apart(simd, ours, theirs, place));
            }
            let near = sums.simd_lt(limit).to_bitmask();
            if axes.len() == 0 || near == 0 {
                return (sums, near);
            }
        }
    }

    /// The distances in one axis, from the query at `place` to each row.
    #[inline(always)]
    pub(crate) fn apart<S: Simd>(self, simd: S, axis: usize, place: usize) -> u16x32<S> {
        apart(simd, &self.ours[axis], &self.theirs[axis], place)
    }

    /// The largest distance in any axis, from the query at `place` to each row.
    #[inline(always)]
    pub(crate) fn farthest<S: Simd>(self, simd: S, place: usize) -> u16x32<S> {
        let mut farthest = u16x32::splat(simd, 0);
        for (ours, theirs) in self.ours.iter().zip(self.theirs) {
            farthest = farthest.max(apart(simd, ours, theirs, place));
        }
        farthest
    }
}

/// Distances in so many `axes` add up to less than this, if the relation is above `floor`.
#[inline(always)]
pub(crate) fn limit(floor: f64, axes: usize) -> u16 {
    // One step for each axis, one for cutting off the fraction, and one for rounding the relation.
    let limit = ((1.0 - floor) * f64::from(ONE)) as u16 + axes as u16 + 2;
    if floor < 1.0 { limit } else { 0 }
}

#[inline(always)]
fn apart<S: Simd>(simd: S, ours: &Shorts, theirs: &Shorts, place: usize) -> u16x32<S> {
    (i16x32::splat(simd, ours.0[place % LEAF_ROWS]) - theirs.load(simd)).unsigned_abs()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::simd::levels;

    /// Two leaves whose rows lie within `spread` of each other, `offset` from 0.
    fn leaves(rng: &mut fastrand::Rng, axes: usize, spread: f64, offset: f64) -> Vec<PerRow> {
        let mut point = |_| offset + spread * rng.f64();
        let leaf = |_| bytemuck::cast(std::array::from_fn::<_, LEAF_ROWS, _>(&mut point));
        (0..2 * axes).map(leaf).collect()
    }

    fn distances(exact: &[PerRow], place: usize, row: usize) -> impl Iterator<Item = f64> {
        let (ours, theirs) = exact.split_at(exact.len() / 2);
        ours.iter().zip(theirs).map(move |(ours, theirs)| (ours.get(place) - theirs.get(row)).abs())
    }

    #[test]
    fn every_row_above_the_floor_is_near_and_hardly_any_other() {
        let (rng, levels) = (&mut fastrand::Rng::with_seed(0), levels());
        for seed in 0..600 {
            let (axes, level) = (rng.usize(1..30), levels[seed % levels.len()]);
            let spread = [0.01, 2.0, 40.0][rng.usize(..3)] / axes as f64;
            let offset = [0.0, 7.9, -3e8][rng.usize(..3)];
            let exact = leaves(rng, axes, spread, offset);
            let sketch = Sketch::of(&exact, axes, level).unwrap();
            let place = rng.usize(..LEAF_ROWS);
            let related = |row| distances(&exact, place, row).fold(1.0, |left, by| left - by);
            // The floor that is hardest to get right lies just below a row.
            let floor = related(rng.usize(..LEAF_ROWS)).next_down().max(0.0);
            let near = dispatch!(level, simd => sketch.between(0, 1).summed(simd, place, floor).1);
            for row in 0..LEAF_ROWS {
                let is_near = near >> row & 1 == 1;
                assert!(is_near || related(row) <= floor, "seed {seed}");
                let error = (2 * axes + 1) as f64 / f64::from(ONE);
                assert!(!is_near || related(row) >= floor - error || spread > 8.0, "seed {seed}");
            }
        }
    }

    #[test]
    fn the_largest_distance_is_off_by_at_most_a_step() {
        let (rng, levels) = (&mut fastrand::Rng::with_seed(0), levels());
        for seed in 0..200 {
            let (axes, level) = (rng.usize(1..5), levels[seed % levels.len()]);
            let spread = [1.0, 14.9][seed / 7 % 2];
            let exact = leaves(rng, axes, spread, -7.45);
            let (sketch, place) = (Sketch::of(&exact, axes, level).unwrap(), seed % LEAF_ROWS);
            let found =
                dispatch!(level, simd => sketch.between(0, 1).farthest(simd, place).to_array());
            for (row, found) in found.into_iter().enumerate() {
                let expected = distances(&exact, place, row).fold(0.0, f64::max).min(1.0);
                let error = f64::from(found.min(ONE as u16)) - expected * f64::from(ONE);
                assert!(error.abs() <= 1.0, "seed {seed}");
            }
        }
    }
}
