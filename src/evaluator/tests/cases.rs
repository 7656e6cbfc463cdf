//! Random tables with gaps, ties, weights and large offsets, in both forms: fitted and naive.

use fastrand::Rng;

use super::naive::{self, Cells, Decision, Matrix};
use crate::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Mix {
    /// Triangular numeric columns without gaps.
    Plain,
    /// Also gaps and nominal columns.
    Axes,
    /// Also columns that span from tens to a million widths, and categories that barely differ.
    Tails,
    /// Also Gaussian, quadratic, fuzzy-valued and closed columns.
    Any,
    Crisp,
}

pub struct Case {
    pub table: Table,
    pub relation: Relation,
    pub tnorm: TNorm,
    pub matrices: Vec<Matrix>,
    pub decision: Decision,
    /// The reference rows, if they are apart from the queries.
    pub references: Option<Vec<usize>>,
}

impl Case {
    pub fn new(
        rng: &mut Rng,
        rows: usize,
        columns: usize,
        mix: Mix,
        classes: Option<usize>,
    ) -> Self {
        let tnorm = [TNorm::Minimum, TNorm::Product, TNorm::Lukasiewicz][rng.usize(..3)];
        let mut relation = Relation::new(tnorm, Similarity::default());
        let (mut built, mut matrices) = (Vec::new(), Vec::new());
        for index in 0..columns {
            let (cells, closed) =
                (random_cells(rng, rows, mix), mix == Mix::Any && rng.u8(..6) == 0);
            let (column, similarity) = build(&cells);
            relation = relation.with_column(index, similarity.with_closure(closed));
            built.push(column);
            let matrix = naive::relation(&cells);
            matrices.push(if closed { naive::closure(matrix) } else { matrix });
        }

        let y: Vec<f64> = match classes {
            // Skewed, with every class present.
            Some(c) => (0..rows)
                .map(|i| (if i < c { i } else { rng.usize(..c).min(rng.usize(..c)) }) as f64)
                .collect(),
            None => (0..rows).map(|_| 100.0 + 7.0 * rng.f64()).collect(),
        };
        let codes: Vec<u32> = y.iter().map(|&class| class as u32).collect();
        let (target, cells) = match classes {
            Some(_) => (Target::classes(&codes), Cells::Nominal(codes, 0.0)),
            None => (
                Target::continuous(y.clone()),
                Cells::Numeric(y.clone(), Width::Sigma(1.0), Shape::Triangular),
            ),
        };
        let spread = [0.0, 1.0, 8.0][rng.usize(..3)];
        let weights: Vec<f64> = (0..rows).map(|_| (spread * rng.f64()).exp()).collect();
        let p = weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect();
        let table = Table::new(built, target).unwrap().with_weights(&weights).unwrap();
        let (units, queries, is_reference) =
            ((0..rows).collect(), (0..rows).collect(), vec![true; rows]);
        let decision = Decision {
            y,
            classes,
            relation: naive::relation(&cells),
            p,
            units,
            queries,
            is_reference,
        };
        Self { table, relation, tnorm, matrices, decision, references: None }
    }

    pub fn with_equal_weights(self) -> Self {
        self.with_weights(|_| 1.0)
    }

    pub fn with_class_weights(self) -> Self {
        self.with_weights(|class| 1.0 + class * class)
    }

    fn with_weights(mut self, of_target: impl Fn(f64) -> f64) -> Self {
        let weights = Vec::from_iter(self.decision.y.iter().map(|&y| of_target(y)));
        let total: f64 = weights.iter().sum();
        self.decision.p = weights.iter().map(|weight| weight / total).collect();
        Self { table: self.table.with_weights(&weights).unwrap(), ..self }
    }

    pub fn matrix(&self, subset: &[usize]) -> Matrix {
        naive::combine(self.table.rows(), self.tnorm, subset.iter().map(|&a| &self.matrices[a]))
    }
}

fn random_cells(rng: &mut Rng, rows: usize, mix: Mix) -> Cells {
    let gaps =
        if mix != Mix::Plain && rng.u8(..3) == 0 { [0.03, 0.3, 1.0][rng.usize(..3)] } else { 0.0 };
    let kind = rng.u8(..8);
    if mix == Mix::Crisp || (mix != Mix::Plain && kind < 3) {
        let categories = [1, 2, 3, 5, rows as u32][rng.usize(..5)];
        let mismatch = if mix == Mix::Crisp || rng.bool() { 0.0 } else { 1.0 / 3.0 };
        // This leaves one step of the screen between two categories.
        let mismatch = if mix == Mix::Tails && rng.bool() { 0.9998 } else { mismatch };
        return Cells::Nominal((0..rows).map(|_| rng.u32(..categories)).collect(), mismatch);
    }
    let or_gap = |rng: &mut Rng, value: f64| if rng.f64() < gaps { f64::NAN } else { value };
    if mix == Mix::Any && kind == 3 {
        let overlap = if rng.bool() { Overlap::Hamming } else { Overlap::MaxMin };
        let row = |_| {
            let [first, second] = [0, 1].map(|_| (rng.f64() * 1.5 - 0.5).max(0.0));
            [or_gap(rng, first), second]
        };
        return Cells::Fuzzy((0..rows).map(row).collect(), overlap);
    }
    let (offset, levels) = ([0.0, -3.0, 1e9][rng.usize(..3)], [2.0, 6.0, 1e6][rng.usize(..3)]);
    let skew = if rng.u8(..4) == 0 { 8 } else { 1 };
    let value = |_| {
        let value = offset + (rng.f64().powi(skew) * levels).floor() / levels;
        or_gap(rng, value)
    };
    let values = (0..rows).map(value).collect();
    let width = [Width::Sigma(1.0), Width::Sigma(3.0), Width::Range(0.25), Width::Range(1.5)]
        [rng.usize(..4)];
    let narrow =
        (mix == Mix::Tails).then(|| Width::Range(0.1_f64.powf(1.0 + 5.0 * rng.f64().powi(2))));
    let width = narrow.unwrap_or(width);
    Cells::Numeric(
        values,
        width,
        match kind {
            4 if mix == Mix::Any => Shape::Gaussian,
            5 if mix == Mix::Any => Shape::Quadratic,
            _ => Shape::Triangular,
        },
    )
}

fn build(cells: &Cells) -> (Column, Similarity) {
    let similarity = Similarity::default();
    match cells {
        Cells::Numeric(values, width, shape) => (
            Column::numeric(values.clone()),
            similarity.with_width(*width).unwrap().with_shape(*shape),
        ),
        Cells::Nominal(codes, mismatch) => {
            (Column::nominal(codes), similarity.with_mismatch(*mismatch).unwrap())
        }
        Cells::Fuzzy(rows, overlap) => {
            let [first, second] =
                [0, 1].map(|set| rows.iter().map(|row| row[set]).collect::<Vec<_>>());
            (Column::fuzzy(&[&first, &second]).unwrap(), similarity.with_overlap(*overlap))
        }
    }
}
