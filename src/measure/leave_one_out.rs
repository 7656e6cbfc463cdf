//! Leave-one-out skill: the squared error of predicting each row from the rows related to it.
//!
//! One extra row's worth of weight stands for knowing nothing, so a row without neighbours gets
//! the prediction of the empty set, and a column earns nothing by isolating rows.

use super::prepared::{Bounded, PreparedMeasure, Scale, larger, positive};
use crate::kernel::{Margin, Reduced, Reduction, Space};

pub(super) fn prepare(space: &Space) -> Box<dyn PreparedMeasure> {
    let table = &space.table;
    let prior = space.total_weight / table.rows() as f64;
    match &table.target.continuous {
        Some(target) => {
            Box::new(Regression { prior, z: standardised(&target.values, table.weights()) })
        }
        None => Box::new(Brier { prior, per_class: prior / table.target.classes as f64 }),
    }
}

struct Brier {
    prior: f64,
    per_class: f64,
}

impl PreparedMeasure for Brier {
    fn scale(&self) -> Scale {
        Scale::Skill
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, _row: usize, _weight: f64, reduced: Reduced) -> f64 {
        let Reduced { own, other, squares, .. } = reduced;
        let (mass, per_class) = (own + other, self.per_class);
        // Σ (sum + per_class)² over the classes, expanded so that it needs no single class's sum.
        let smoothed_squares = own * own + squares + per_class * (2.0 * mass + self.prior);
        let per_total = 1.0 / (mass + self.prior);
        (smoothed_squares * per_total - 2.0 * (own + per_class)) * per_total + 1.0
    }
}

impl Bounded for Brier {
    /// The loss is (1 − q)² for the own class's q, times one plus the concentration of the rest:
    /// the sum of the squares of the other classes' parts of 1 − q.
    #[inline(always)]
    fn best_case(&self, _row: usize, _weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        let (per_class, rivals_prior) = (self.per_class, self.prior - self.per_class);
        let Reduced { own, other, .. } = estimate.hopeful(margin);
        let missed = (other + rivals_prior) / (own + other + self.prior);

        let rest = estimate.other + rivals_prior;
        let squares = estimate.squares + per_class * (estimate.other + rest);
        let concentration = (squares - 2.0 * rest * margin.other) / (rest + margin.other).powi(2);
        missed * missed * (1.0 + larger(concentration, per_class / rivals_prior))
    }
}

struct Regression {
    prior: f64,
    z: Vec<f64>,
}

impl PreparedMeasure for Regression {
    fn reduction(&self) -> Reduction<'_> {
        Reduction::Moment(&self.z)
    }

    fn scale(&self) -> Scale {
        Scale::Skill
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, row: usize, _weight: f64, reduced: Reduced) -> f64 {
        (reduced.own / (reduced.other + self.prior) - self.z[row]).powi(2)
    }
}

impl Bounded for Regression {
    /// The residual is (own − z · mass) / mass: the least numerator over the largest denominator.
    #[inline(always)]
    fn best_case(&self, row: usize, _weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        let (z, mass) = (self.z[row], estimate.other + self.prior);
        let missed = (estimate.own - z * mass).abs() - margin.own - z.abs() * margin.other;
        (positive(missed) / (mass + margin.other)).powi(2)
    }
}

/// Weighted mean 0 and variance 1. The skill is the same in any unit, and this one cannot overflow.
fn standardised(values: &[f64], weights: &[f64]) -> Vec<f64> {
    let mean = |terms: &mut dyn Iterator<Item = f64>| terms.zip(weights).map(|(x, p)| x * p).sum();
    let shifted: Vec<f64> = values.iter().map(|value| value / 2.0 - values[0] / 2.0).collect();
    let largest = shifted.iter().fold(0.0_f64, |largest, value| largest.max(value.abs()));
    let unit = || shifted.iter().map(|value| value / largest);
    let center: f64 = mean(&mut unit());
    let variance: f64 = mean(&mut unit().map(|value| (value - center).powi(2)));
    unit().map(|value| (value - center) / variance.sqrt()).collect()
}
