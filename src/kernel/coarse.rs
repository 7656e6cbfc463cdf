//! The table in 16-bit integers, for the screen.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, i16x32, prelude::*};
use rayon::prelude::*;

use crate::memory::Buffer;
use crate::relation::{Axis, Fitted};
use crate::{Cancel, Result};

/// The columns of a strip.
pub(crate) const STRIP: usize = 32;
/// The distance of one width.
pub(super) const ONE: i16 = 1 << 12;
/// Between points up to this far from 0, a difference that wraps around is still at least a width.
const REACH: f64 = (i16::MAX - ONE / 2) as f64;
/// A column is rounded so many rows at a time: the processor fetches ahead only on a long run.
const RUN: usize = 8 * STRIP;
/// The point of a missing cell.
pub(super) const GAP: i16 = i16::MIN;

/// One vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Shorts(pub(super) [i16; STRIP]);

impl Shorts {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.0)
    }
}

/// How a strip's points turn into distances: min(|difference|, limit) · factor, or 0 at a gap.
#[derive(Clone, Debug, Default)]
pub(super) struct Strip {
    pub(super) limits: Shorts,
    pub(super) factors: Shorts,
    /// For each column, the most that a distance is off, in units of 1 / [`ONE`].
    pub(super) errors: [f64; STRIP],
    /// Whether any column [is scaled](Grain::is_scaled).
    pub(super) is_scaled: bool,
    pub(super) has_gaps: bool,
}

#[derive(Debug)]
pub(super) struct Coarse {
    pub(super) strips: Vec<Strip>,
    /// By strip, then by row.
    pub(super) points: Buffer<Shorts>,
}

/// How one column is rounded.
pub(super) struct Grain {
    /// From the column's points to the integers.
    scale: f64,
    shift: f64,
    limit: i16,
    factor: i16,
    pub(super) error: f64,
}

impl Grain {
    /// Whether the difference of two points is not yet their distance.
    pub(super) fn is_scaled(&self) -> bool {
        (self.limit, self.factor) != (ONE, 1)
    }

    /// Whether the axis is of numbers, and takes steps of 1 / [`ONE`].
    pub(super) fn fits(axis: &Axis) -> bool {
        axis.categories.is_none() && axis.radius * f64::from(ONE) < REACH
    }

    pub(super) fn of(column: &Fitted) -> Self {
        let (one, largest) = (f64::from(ONE), f64::from(i16::MAX));
        // What does not fit relates all rows, and is off by anything up to a whole width.
        let unknown = Self { scale: 0.0, shift: 0.0, limit: 0, factor: 0, error: one };
        match column.axis() {
            Some(_) if column.is_constant() => {
                Self { limit: ONE, factor: 1, error: 1.0, ..unknown }
            }
            Some(axis) if axis.categories.is_some() && axis.radius <= largest => {
                let factor = (axis.cap * one).round() as i16;
                Self { scale: 1.0, shift: -largest, limit: 1, factor, error: 1.0 }
            }
            Some(axis) if axis.categories.is_none() && axis.radius < REACH => {
                // Each of two points is off by half a step, and long tails need longer steps.
                let step = ((axis.radius * one / REACH) as u16 + 1).next_power_of_two();
                let (factor, error) = (step as i16, f64::from(step));
                Self { scale: one / error, shift: 0.0, limit: ONE / factor, factor, error }
            }
            _ => unknown,
        }
    }
}

impl Coarse {
    pub(super) fn new(
        columns: &[Fitted],
        rows: usize,
        level: Level,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut points = Buffer::zeroed(columns.len().div_ceil(STRIP) * rows)?;
        let strips = columns.par_chunks(STRIP).zip(points.par_chunks_mut(rows));
        let strips = strips.map(|(columns, points)| {
            let mut strip = Strip::default();
            let grains = Vec::from_iter(columns.iter().map(Grain::of));
            for (lane, (column, grain)) in columns.iter().zip(&grains).enumerate() {
                (strip.limits.0[lane], strip.factors.0[lane]) = (grain.limit, grain.factor);
                strip.errors[lane] = grain.error;
                strip.is_scaled |= grain.is_scaled();
                strip.has_gaps |= column.axis().is_some_and(|axis| axis.has_gaps);
            }
            for (k, points) in points.chunks_mut(RUN).enumerate() {
                cancel.check()?;
                dispatch!(level, simd => round(simd, columns, &grains, k * RUN, points));
            }
            Ok(strip)
        });
        Ok(Self { strips: strips.collect::<Result<_>>()?, points })
    }
}

/// The nearest integer, wrapped around, to a value below 2⁵¹.
#[inline(always)]
pub(super) fn nearest_short(value: f64) -> i16 {
    /// Adding this leaves the nearest integer in the low bits, and vectorises where a cast does not.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    (value + ROUNDER).to_bits() as i16
}

/// Fills up to [`RUN`] `points`, from the row `first` on.
#[inline(always)]
fn round<S: Simd>(
    simd: S,
    columns: &[Fitted],
    grains: &[Grain],
    first: usize,
    points: &mut [Shorts],
) {
    let mut lines = [[Shorts::default(); RUN / STRIP]; STRIP];
    for ((column, grain), line) in columns.iter().zip(grains).zip(&mut lines) {
        let Some(axis) = column.axis().filter(|_| grain.scale > 0.0) else { continue };
        let (center, scale) = (axis.center, axis.scale);
        let line: &mut [i16] = bytemuck::cast_slice_mut(line);
        for (rounded, value) in line.iter_mut().zip(&axis.values[first..]) {
            let point = nearest_short((value - center) * scale * grain.scale + grain.shift);
            *rounded = if value.is_nan() { GAP } else { point };
        }
    }
    for (k, points) in points.chunks_mut(STRIP).enumerate() {
        let (mut square, mut spare) =
            (&mut lines.each_ref().map(|line| line[k]), &mut [Shorts::default(); STRIP]);
        // Interleaving the halves of a square, once for each bit of its side, transposes it.
        for _ in 0..STRIP.ilog2() {
            for (k, both) in spare.as_chunks_mut().0.iter_mut().enumerate() {
                let (low, high) = square[k].load(simd).interleave(square[k + STRIP / 2].load(simd));
                *both = [Shorts(low.to_array()), Shorts(high.to_array())];
            }
            std::mem::swap(&mut square, &mut spare);
        }
        points.copy_from_slice(&square[..points.len()]);
    }
}
