//! The centre and the spread of a numeric column.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::Width;

pub(crate) struct Spread {
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// The number of cells that are not missing.
    pub(crate) present: usize,
}

impl Spread {
    pub(crate) fn of(values: &[f64]) -> Self {
        dispatch!(Level::new(), simd => {
            let [mut low, mut high, mut present] = [f64::INFINITY, f64::NEG_INFINITY, 0.0].map(|x| f64x8::splat(simd, x));
            each_vector(simd, values, #[inline(always)] |cells| {
                // A comparison with NaN is false, so missing cells never win.
                low = cells.simd_lt(low).select(cells, low);
                high = cells.simd_gt(high).select(cells, high);
                present = cells.simd_eq(cells).select(present + 1.0, present);
            });
            Self { low: low.reduce_min(), high: high.reduce_max(), present: present.reduce_sum() as usize }
        })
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
                let sums = |mean| sums_of_powers(values, self.center(), per_radius, mean);
                let [_, squares] = sums(sums(0.0)[0] / self.present as f64);
                per_radius / (multiple * (squares / (self.present - 1) as f64).sqrt())
            }
        }
    }
}

/// The sums of (value − center) · scale − mean, and of its square, over the cells that are present.
fn sums_of_powers(values: &[f64], center: f64, scale: f64, mean: f64) -> [f64; 2] {
    dispatch!(Level::new(), simd => {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sum, mut squares) = (zero, zero);
        each_vector(simd, values, #[inline(always)] |cells| {
            let term = cells.simd_eq(cells).select((cells - center) * scale - mean, zero);
            (sum, squares) = (sum + term, squares + term * term);
        });
        // In a fixed order, so that every processor gives the same bits.
        [sum.to_array().iter().sum(), squares.to_array().iter().sum()]
    })
}

/// The last vector is filled up with missing cells.
#[inline(always)]
fn each_vector<S: Simd>(simd: S, values: &[f64], mut visit: impl FnMut(f64x8<S>)) {
    let (whole, rest) = values.as_chunks();
    let last = std::array::from_fn(|k| rest.get(k).copied().unwrap_or(f64::NAN));
    for cells in whole {
        visit(f64x8::load_array_ref(simd, cells));
    }
    visit(f64x8::load_array(simd, last));
}
