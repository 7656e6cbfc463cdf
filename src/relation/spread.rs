//! The centre and the spread of a numeric column.

use super::Width;

/// Independent accumulators, so that the compiler can vectorise the passes.
const WAYS: usize = 8;

pub(crate) struct Spread {
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// The number of cells that are not missing.
    pub(crate) present: usize,
}

impl Spread {
    pub(crate) fn of(values: &[f64]) -> Self {
        // A comparison with NaN is false, so missing cells never win.
        let low = fold(values, f64::INFINITY, |low, x| if x < low { x } else { low });
        let high = fold(values, f64::NEG_INFINITY, |high, x| if x > high { x } else { high });
        Self {
            low: low.into_iter().fold(f64::INFINITY, f64::min),
            high: high.into_iter().fold(f64::NEG_INFINITY, f64::max),
            present: values.iter().filter(|value| !value.is_nan()).count(),
        }
    }

    /// Halving first keeps this, and every distance from it, finite.
    pub(crate) fn center(&self) -> f64 {
        self.low / 2.0 + self.high / 2.0
    }

    /// One over the width.
    pub(crate) fn scale(&self, values: &[f64], width: Width) -> f64 {
        let per_radius = 1.0 / (self.high / 2.0 - self.low / 2.0);
        match width {
            Width::Range(multiple) => per_radius / (2.0 * multiple),
            Width::Sigma(multiple) => {
                // In units of half the range, squares can neither overflow nor vanish.
                let center = self.center();
                let unit = |value: f64| (value - center) * per_radius;
                let mean = sum_present(values, unit) / self.present as f64;
                let squares = sum_present(values, |value| (unit(value) - mean).powi(2));
                per_radius / (multiple * (squares / (self.present - 1) as f64).sqrt())
            }
        }
    }
}

fn sum_present(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold(values, 0.0, |sum, x| sum + if x.is_nan() { 0.0 } else { term(x) }).iter().sum()
}

fn fold(values: &[f64], start: f64, step: impl Fn(f64, f64) -> f64) -> [f64; WAYS] {
    let mut ways = [start; WAYS];
    let (chunks, rest) = values.as_chunks::<WAYS>();
    for chunk in chunks {
        ways = std::array::from_fn(|way| step(ways[way], chunk[way]));
    }
    for (way, &value) in ways.iter_mut().zip(rest) {
        *way = step(*way, value);
    }
    ways
}
