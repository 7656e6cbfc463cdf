//! The base relation and the weights in 16 bits, for the screen, and what that rounding can change.
//!
//! The base relation is computed exactly or, under the minimum, to within ε = 1 / [`ONE`]. Only
//! pairs that may be related are added. With a column's error e ≥ 1, a pair's term w·R is off by
//! at most:
//!
//! - |w|·e·ε for the column's distance; in a product, w here includes the base;
//! - |w|·ε / 2 for rounding the base, under Łukasiewicz (a minimum takes the larger of the two);
//! - half a step of the weights, which are rounded to [`WEIGHT_STEPS`] of the heaviest.
//!
//! The integer arithmetic after that is exact, so a sum's margin is the sum of these. Equal weights
//! are not rounded, and their share of the margin covers the one ε that a 16-bit sum can lose.

use fearless_simd::{f32x16, i16x32, i32x16, mask16x32, prelude::*, u16x32};

use super::paired::LEAF_PAIRS;
use crate::TNorm;
use crate::kernel::coarse::{ONE, Shorts};
use crate::kernel::index::branch::{Branch, Degrees, LEAF_ROWS};
use crate::kernel::index::reach::above;
use crate::kernel::simd::{Minimum, Norm};

/// A leaf's rows times this times [`ONE`] fits 31 bits.
const WEIGHT_STEPS: f32 = 16_383.0;

/// What one query needs to know of the other leaf.
#[derive(Clone, Copy, Default)]
pub(crate) struct Prepared {
    /// For each row: the base relation or, in a product, that times the weight.
    pub(crate) base: Shorts,
    /// The first bit of every two neighbouring rows that include a related one.
    pub(crate) pairs: u64,
    /// The value of 1 in the integer sum.
    pub(crate) unit: f64,
}

/// One sum for each query and lane.
#[derive(Clone)]
pub(crate) struct Side {
    /// For the leaf in hand: by query, its rows' weights, and the queries that met any of them.
    pub(crate) prepared: [Prepared; LEAF_ROWS],
    pub(crate) weights: Shorts,
    pub(crate) met: u64,
    /// The weight of all its rows, if they have one. Then a sum needs no products.
    pub(crate) even_weight: Option<f64>,
    /// For the class in hand: each query's sums by lane, and their margin.
    pub(crate) sums: Vec<f64>,
    pub(crate) slack: [f64; LEAF_ROWS],
}

/// A leaf's weights, and the step that they are rounded to.
#[derive(Clone, Copy)]
pub(crate) struct Weights<S: Simd> {
    values: [f32x16<S>; 2],
    step: f64,
    rows: mask16x32<S>,
}

impl Side {
    pub(crate) fn new(lanes: usize) -> Self {
        let (prepared, sums) = ([Prepared::default(); LEAF_ROWS], vec![0.0; LEAF_ROWS * lanes]);
        let (weights, slack) = (Shorts::default(), [0.0; LEAF_ROWS]);
        Self { prepared, weights, met: 0, even_weight: None, sums, slack }
    }

    /// Starts on a leaf with these `weights`.
    #[inline(always)]
    pub(crate) fn open<S: Simd>(&mut self, simd: S, weights: &[f64]) -> Weights<S> {
        let mut singles = [0.0; LEAF_ROWS];
        for (single, &weight) in singles.iter_mut().zip(weights) {
            *single = weight as f32;
        }
        let (low, high) = singles.split_at(LEAF_PAIRS);
        let values = [f32x16::from_slice(simd, low), f32x16::from_slice(simd, high)];
        let (shorts, step) = rounded(values);
        (self.weights, self.met) = (shorts, 0);
        let is_even =
            weights.iter().fold(true, |is_even, &weight| is_even & (weight == weights[0]));
        self.even_weight = is_even.then_some(weights[0]);
        // A spare place repeats the last row, and must not be added.
        let rows = mask16x32::from_bitmask(simd, (1 << weights.len()) - 1);
        Weights { values, step, rows }
    }

    /// Enters the base relation from the query at `place` to the rows of `others`.
    #[inline(always)]
    pub(crate) fn enter<S: Simd, N: Norm>(
        &mut self,
        place: usize,
        found: Degrees<S>,
        others: Branch,
        weights: &Weights<S>,
    ) {
        let live = above(&found, 0.0) & others.rows();
        if live == 0 {
            return;
        }
        let base = [found[0].narrow(found[1]), found[2].narrow(found[3])];
        if N::KIND != TNorm::Product {
            let base = scaled([base[0].max(0.0), base[1].max(0.0)], f32::from(ONE));
            return self.enter_steps::<S, N>(
                place,
                base.load(weights.values[0].simd),
                live,
                weights,
            );
        }
        let weighed = [base[0] * weights.values[0], base[1] * weights.values[1]];
        let (base, step) = rounded(weighed);
        let mass = f64::from((weighed[0].abs() + weighed[1].abs()).reduce_sum());
        let slack = mass * rounding(N::KIND) + f64::from(live.count_ones()) * step / 2.0;
        self.record(place, base, live, step, slack);
    }

    /// As [`enter`](Self::enter), under the minimum, from the distances in a sketch.
    #[inline(always)]
    pub(crate) fn enter_sketched<S: Simd>(
        &mut self,
        place: usize,
        farthest: u16x32<S>,
        weights: &Weights<S>,
    ) {
        let one = u16x32::splat(farthest.simd, ONE as u16);
        let live = (farthest.simd_le(one) & weights.rows).to_bitmask();
        if live != 0 {
            let base = one.saturating_sub(farthest).cast_signed();
            self.enter_steps::<S, Minimum>(place, base, live, weights);
        }
    }

    /// Enters a base relation that is in steps of 1 / [`ONE`], and holds no weights.
    #[inline(always)]
    fn enter_steps<S: Simd, N: Norm>(
        &mut self,
        place: usize,
        base: i16x32<S>,
        live: u64,
        weights: &Weights<S>,
    ) {
        let base = Shorts(weights.rows.select(base, i16x32::splat(base.simd, 0)).to_array());
        let each = weights.step * (f64::from(WEIGHT_STEPS) * rounding(N::KIND) + 0.5);
        let step = self.even_weight.unwrap_or(weights.step);
        self.record(place, base, live, step, f64::from(live.count_ones()) * each);
    }

    #[inline(always)]
    fn record(&mut self, place: usize, base: Shorts, live: u64, step: f64, slack: f64) {
        let (pairs, unit) = ((live | live >> 1) & 0x5555_5555, step / f64::from(ONE));
        self.prepared[place % LEAF_ROWS] = Prepared { base, pairs, unit };
        self.slack[place % LEAF_ROWS] += slack;
        self.met |= 1 << place;
    }
}

/// The most that rounding changes one relation, in a column whose error is 1.
pub(crate) fn rounding(tnorm: TNorm) -> f64 {
    (if tnorm == TNorm::Lukasiewicz { 1.5 } else { 1.0 }) / f64::from(ONE)
}

/// Values as multiples of a step, and that step.
#[inline(always)]
fn rounded<S: Simd>(values: [f32x16<S>; 2]) -> (Shorts, f64) {
    // Half of the shortest step is more than anything that 32-bit floats lose to underflow.
    let step = values[0].abs().max(values[1].abs()).max(1e-30).reduce_max() * (1.0 / WEIGHT_STEPS);
    (scaled(values, 1.0 / step), f64::from(step))
}

#[inline(always)]
fn scaled<S: Simd>([low, high]: [f32x16<S>; 2], scale: f32) -> Shorts {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let offset = ROUNDER.to_bits() as i32;
    let low = low.mul_add(scale, ROUNDER).bitcast::<i32x16<S>>() - offset;
    let high = high.mul_add(scale, ROUNDER).bitcast::<i32x16<S>>() - offset;
    Shorts(low.saturating_narrow(high).to_array())
}
