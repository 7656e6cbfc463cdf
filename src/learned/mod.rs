//! A relation with a weight for each column, and the gradient by which to learn those weights.
//!
//! R(i, j) = exp(−Σₖ wₖ·dₖ(i, j)) is a fuzzy relation under the product t-norm, of width 1/wₖ in
//! column k. Each row is predicted from the rows outside its unit, and one pass gives the squared
//! error's derivative by every weight. That exists at wₖ = 0 too, so it also tells whether a column
//! outside the model would help. The idea is close to that of Yang, Wang and Zuo, "Neighborhood
//! Component Feature Selection for High-Dimensional Data", 2012.
//!
//! ```
//! use fuzzyrough::learned::Model;
//! use fuzzyrough::{Column, Table, Target};
//!
//! let signal: Vec<f64> = (0..60).map(|row| f64::from(row * 7 % 60)).collect();
//! let noise = Column::nominal((0..60).map(|row| row % 4));
//! let classes = Target::classes(signal.iter().map(|&x| x > 30.0));
//! let model = Model::new(&Table::new(vec![Column::numeric(signal), noise], classes)?)?;
//!
//! let (rows, mut weights) = (Vec::from_iter(0..60), [0.0; 2]);
//! for _ in 0..20 {
//!     let gradient = model.evaluate(&weights, &rows, &rows)?.gradient;
//!     for (weight, slope) in weights.iter_mut().zip(gradient) {
//!         *weight = f64::max(0.0, *weight - 5.0 * slope);
//!     }
//! }
//! assert!(weights[0] > 3.0 && weights[1] < 0.3);
//! // Row 7 holds 49, which is in the second class. The last 50 rows predict that.
//! assert!(model.predict(&weights, &[7], &rows[10..])?[1] > 0.9);
//! # Ok::<(), fuzzyrough::Error>(())
//! ```

mod lanes;
pub(crate) mod pass;
pub(crate) mod scale;
#[cfg(test)]
mod tests;

use fearless_simd::Level;
use rayon::prelude::*;

use self::pass::{Pass, Points, require_row};
use crate::error::{require, require_length};
use crate::table::Kind;
use crate::{Cancel, Error, Result, Table};

/// The mass that stands for knowing nothing, where a row's averages 1.
pub(crate) const PRIOR: f32 = 0.02;
/// Queries are taken so many at a time, which bounds the memory for their derivatives.
const BATCH: usize = 4096;
/// Far beyond the weight at which only equal cells are related.
const LARGEST_WEIGHT: f64 = 1e6;

/// A table made ready for weighted relations.
///
/// A number's point is the mean of its z-score and its scaled rank, and two points are at most 3
/// apart. Missing cells are 0 from each other and 3 from the rest. Different categories are 1.5
/// apart. It computes in 32-bit floats, in the caller's rayon pool, with the same bits for any
/// number of threads.
#[derive(Clone, Debug)]
pub struct Model {
    cells: Vec<f32>,
    caps: Vec<f32>,
    targets: Vec<f32>,
    /// Each target's mean, and the deviation that was divided out of them all.
    means: Vec<f64>,
    deviation: f64,
    units: Vec<u32>,
    weights: Vec<f64>,
    cancel: Cancel,
}

/// The loss at some weights.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The queries' weighted mean squared error, over the target's variance.
    pub loss: f64,
    /// Its derivative by the weight of each of the table's columns.
    pub gradient: Vec<f64>,
}

impl Model {
    /// Takes the columns, the target, the row weights and the units of `table`.
    pub fn new(table: &Table) -> Result<Self> {
        if table.target.is_constant() {
            return Err(Error::ConstantTarget);
        }
        let mut cells = vec![0.0; table.columns.len() * table.rows()];
        let columns = cells.par_chunks_mut(table.rows()).zip(&table.columns).enumerate();
        let caps = columns.map(|(index, (out, column))| match column.kind {
            Kind::Fuzzy { .. } => Err(Error::InvalidColumn { column: index, problem: FUZZY }),
            kind => place(&column.values, kind == Kind::Nominal, index, out),
        });
        let caps = caps.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        let (targets, means, deviation) = standardised_targets(table);
        let units = table.units.clone().unwrap_or_else(|| (0..table.rows() as u32).collect());
        let weights = table.weights().to_vec();
        Ok(Self { cells, caps, targets, means, deviation, units, weights, cancel: Cancel::new() })
    }

    /// Lets `cancel` stop the model's calls.
    pub fn with_cancel(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    /// The loss of predicting the rows `queries` from the rows `references`, and its gradient.
    /// There is one weight, of at least 0, for each column.
    pub fn evaluate(
        &self,
        weights: &[f64],
        queries: &[usize],
        references: &[usize],
    ) -> Result<Evaluation> {
        let (all, n_targets) = (Vec::from_iter(0..self.caps.len()), self.means.len());
        let (mut loss, mut gradient, mut total) = (0.0, vec![0.0; all.len()], 0.0);
        self.each_query(weights, &all, queries, references, |row, results| {
            let truth = self.targets[row..].iter().step_by(self.units.len());
            let errors = truth.zip(results).map(|(truth, found)| f64::from(found - truth).powi(2));
            loss += self.weights[row] * errors.sum::<f64>();
            total += self.weights[row];
            for (slope, &term) in gradient.iter_mut().zip(&results[n_targets..]) {
                *slope += self.weights[row] * f64::from(term);
            }
        })?;
        gradient.iter_mut().for_each(|slope| *slope /= total);
        Ok(Evaluation { loss: loss / total, gradient })
    }

    /// For each query in turn, its predicted number, or its membership in each class. Classes are
    /// in the order of their first rows.
    ///
    /// To predict new rows, append them to the table with any target, and keep them out of the
    /// `references`.
    pub fn predict(
        &self,
        weights: &[f64],
        queries: &[usize],
        references: &[usize],
    ) -> Result<Vec<f64>> {
        let mut predictions = Vec::with_capacity(queries.len() * self.means.len());
        self.each_query(weights, &[], queries, references, |_, results| {
            let found = self.means.iter().zip(results);
            predictions
                .extend(found.map(|(mean, &found)| mean + self.deviation * f64::from(found)));
        })?;
        Ok(predictions)
    }

    fn each_query(
        &self,
        weights: &[f64],
        by: &[usize],
        queries: &[usize],
        references: &[usize],
        mut visit: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        require_length("the list of weights", self.caps.len(), weights.len())?;
        for &weight in weights {
            require((0.0..=LARGEST_WEIGHT).contains(&weight), "a weight", "from 0 to 1e6", weight)?;
        }
        if queries.is_empty() || references.is_empty() {
            return Err(Error::NoRows);
        }
        queries.iter().chain(references).try_for_each(|&row| require_row(row, self.units.len()))?;
        let columns: Vec<usize> = (0..weights.len()).filter(|&k| weights[k] > 0.0).collect();
        let weights: Vec<f32> = columns.iter().map(|&k| weights[k] as f32).collect();
        let of_references = || references.iter().map(|&row| self.weights[row]);
        let mean = of_references().sum::<f64>() / references.len() as f64;
        let masses: Vec<f32> = of_references().map(|weight| (weight / mean) as f32).collect();
        let narrow = |rows: &[usize]| Vec::from_iter(rows.iter().map(|&row| row as u32));
        let (references, Self { cells, caps, targets, units, .. }) = (&narrow(references), self);
        let points = Points { cells, caps, targets, units };
        for batch in queries.chunks(BATCH) {
            let (columns, weights, masses, queries) = (&columns, &weights, &masses, &narrow(batch));
            let pass =
                Pass { columns, weights, models: 1, by, queries, references, masses, prior: PRIOR };
            let results = points.run(&pass, Level::new(), &self.cancel)?;
            batch
                .iter()
                .zip(results.chunks(points.width(&pass)))
                .for_each(|(&row, x)| visit(row, x));
        }
        Ok(())
    }
}

const FUZZY: &str = "is fuzzy-valued, which a learned relation cannot take";

/// [`scale::place`], for the column at `index`.
fn place(values: &[f64], is_nominal: bool, index: usize, out: &mut [f32]) -> Result<f32> {
    match values.iter().fold(false, |any, value| any | value.is_infinite()) {
        true => Err(Error::InvalidColumn { column: index, problem: "holds an infinite value" }),
        false => {
            Ok(scale::place(values, (!is_nominal).then(|| scale::Scale::of(values)).as_ref(), out))
        }
    }
}

/// The numbers or the class indicators, with weighted means of 0 and variances that add up to 1.
fn standardised_targets(table: &Table) -> (Vec<f32>, Vec<f64>, f64) {
    let (target, weights) = (&table.target, table.weights());
    let numbers = target.continuous.as_ref().map(|column| &column.values[..]);
    // In units of the largest number, squares cannot overflow.
    let unit = numbers.map_or(1.0, |all| all.iter().fold(0.0_f64, |most, x| most.max(x.abs())));
    let line = |class: usize| {
        (0..table.rows()).map(move |row| match numbers {
            Some(numbers) => numbers[row] / unit,
            None => f64::from(target.labels[row] as usize == class),
        })
    };
    let mean = |terms: &mut dyn Iterator<Item = f64>| terms.zip(weights).map(|(x, p)| x * p).sum();
    let means: Vec<f64> = (0..target.classes).map(|class| mean(&mut line(class))).collect();
    let centred =
        |class: usize| line(class).zip(std::iter::repeat(means[class])).map(|(x, m)| x - m);
    let variances =
        (0..target.classes).map(|class| -> f64 { mean(&mut centred(class).map(|x| x * x)) });
    let deviation = variances.sum::<f64>().sqrt();
    let targets = (0..target.classes).flat_map(centred).map(|x| (x / deviation) as f32).collect();
    (targets, means.iter().map(|mean| mean * unit).collect(), deviation * unit)
}
