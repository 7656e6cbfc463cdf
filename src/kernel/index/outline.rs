//! A tree's boxes in 16 bits, for a base of many columns under the Łukasiewicz t-norm.
//!
//! One vector holds two axes of all eight children. A box is a centre and a radius, and the radius
//! is widened by what rounding can change, so a bound is never below the exact one.

use fearless_simd::{f32x8, f64x8, i16x16, i32x8, prelude::*, u16x16, u32x8};
use rayon::prelude::*;

use super::branch::LEAF_ROWS;
use super::sketch::Sketch;
use crate::kernel::coarse::{Grain, ONE, nearest_short};
use crate::kernel::simd::{LANES, Pack};
use crate::relation::Axis;

/// With fewer axes the exact bounds are cheap, and they rule out the branches that merely tie.
const FEWEST_AXES: usize = 8;

/// By child, then by axis of a pair.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Boxes {
    centres: [i16; 2 * LANES],
    radii: [u16; 2 * LANES],
}

pub(crate) struct Outline {
    pairs: usize,
    /// By node, then by pair of axes.
    boxes: Vec<Boxes>,
    /// By leaf, by place, then by pair of axes.
    points: Vec<i32>,
}

impl Outline {
    /// Axes that wrap around, and categories, which tie at a whole width, would leave it too loose.
    pub(super) fn suits(axes: &[&Axis]) -> bool {
        axes.len() >= FEWEST_AXES && axes.iter().all(|axis| Grain::fits(axis))
    }

    /// From the exact `boxes`, by node and then by axis.
    pub(super) fn new(sketch: &Sketch, leaves: usize, axes: usize, boxes: &[[Pack; 2]]) -> Self {
        let (pairs, one) = (axes.div_ceil(2), f64::from(ONE));
        let of_pair = |pair: &[[Pack; 2]]| {
            let mut boxes = Boxes { centres: [0; 2 * LANES], radii: [u16::MAX; 2 * LANES] };
            for (axis, [lows, highs]) in pair.iter().enumerate() {
                for (child, (low, high)) in lows.0.iter().zip(highs.0).enumerate() {
                    boxes.centres[2 * child + axis] = nearest_short((low + high) / 2.0 * one);
                    // The cast loses up to a step, and the centre and the point half a step each.
                    boxes.radii[2 * child + axis] = ((high - low) / 2.0 * one + 3.0) as u16;
                }
            }
            boxes
        };
        let boxes = boxes.chunks(axes).flat_map(|node| node.chunks(2)).map(of_pair).collect();
        let mut points = vec![0; leaves * LEAF_ROWS * pairs];
        let by_leaf = points.par_chunks_mut(LEAF_ROWS * pairs).enumerate().with_min_len(64);
        by_leaf.for_each(|(leaf, points)| {
            let rows = bytemuck::cast_slice_mut::<i32, i16>(points).chunks_mut(2 * pairs);
            for (place, row) in rows.enumerate() {
                row.iter_mut()
                    .zip(sketch.points_of(leaf))
                    .for_each(|(to, axis)| *to = axis.0[place]);
            }
        });
        Self { pairs, boxes, points }
    }

    /// For each child of `node`, a bound on its relation to a row of a leaf that has no gaps.
    #[inline(always)]
    pub(super) fn to_children<S: Simd>(
        &self,
        simd: S,
        leaf: usize,
        place: usize,
        node: usize,
    ) -> f64x8<S> {
        let points = &self.points[(leaf * LEAF_ROWS + place) * self.pairs..][..self.pairs];
        let mut sums = u16x16::splat(simd, 0);
        for (&points, boxes) in points.iter().zip(&self.boxes[node * self.pairs..]) {
            let points: i16x16<S> = i32x8::splat(simd, points).bitcast();
            let apart = (points - i16x16::load_array_ref(simd, &boxes.centres)).unsigned_abs();
            sums = sums
                .saturating_add(apart.saturating_sub(u16x16::load_array_ref(simd, &boxes.radii)));
        }
        let sums: u32x8<S> = sums.bitcast();
        let steps = ((sums & 0xffff) + (sums >> 16)).cast_signed().to_float::<f32x8<S>>();
        let (low, high) = (steps * (-1.0 / f32::from(ONE)) + 1.0).widen();
        low.combine(high)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernel::index::branch::PerRow;
    use crate::kernel::simd::levels;

    #[test]
    fn a_bound_is_just_above_the_exact_one() {
        let (rng, levels) = (&mut fastrand::Rng::with_seed(0), levels());
        for seed in 0..300 {
            let (axes, level) = (rng.usize(1..20), levels[seed % levels.len()]);
            let spread = [0.001, 0.3, 7.0, 14.9][rng.usize(..4)];
            let mut point = |_| spread * rng.f64() - 7.45;
            let leaf = |_| bytemuck::cast(std::array::from_fn::<_, LEAF_ROWS, _>(&mut point));
            let points: Vec<PerRow> = (0..2 * axes).map(leaf).collect();
            let mut boxes = vec![[Pack::default(); 2]; 2 * axes];
            for ([low, high], child) in boxes.iter_mut().map(|both| (both, seed % LANES)) {
                for k in 0..LANES {
                    let (a, b) = (point(0), point(0));
                    (low.0[k], high.0[k]) = (a.min(b), a.max(b));
                }
                if seed % 5 == 0 {
                    (low.0[child], high.0[child]) = (f64::NEG_INFINITY, f64::INFINITY);
                }
            }
            let outline = Outline::new(&Sketch::of(&points, axes, level).unwrap(), 2, axes, &boxes);
            let place = seed % LEAF_ROWS;
            let found = dispatch!(level, simd => outline.to_children(simd, 1, place, 1).to_array());
            for (child, found) in found.into_iter().enumerate() {
                let apart = boxes[axes..].iter().zip(&points[axes..]).map(|([low, high], ours)| {
                    (low.0[child] - ours.get(place)).max(ours.get(place) - high.0[child]).max(0.0)
                });
                let slack = found.max(0.0) - apart.fold(1.0, |left, by| left - by).max(0.0);
                let most = if spread < 8.0 { 4.0 * axes as f64 / f64::from(ONE) } else { 1.0 };
                assert!((0.0..=most).contains(&slack), "seed {seed}: {slack}");
            }
        }
    }
}
