//! The naive twin: the formulas as written, on whole n × n matrices.

use crate::{Implicator, Measure, Overlap, RowSums, Shape, TNorm, Width};

pub type Matrix = Vec<Vec<f64>>;

#[derive(Clone, Debug)]
pub enum Cells {
    Numeric(Vec<f64>, Width, Shape),
    Nominal(Vec<u32>, f64),
    /// The two memberships of each row.
    Fuzzy(Vec<[f64; 2]>, Overlap),
}

fn matrix(n: usize, value: impl Fn(usize, usize) -> f64) -> Matrix {
    (0..n).map(|i| (0..n).map(|j| value(i, j)).collect()).collect()
}

pub fn relation(cells: &Cells) -> Matrix {
    match cells {
        Cells::Nominal(a, mismatch) => {
            matrix(a.len(), |i, j| if a[i] == a[j] { 1.0 } else { *mismatch })
        }
        Cells::Numeric(a, width, shape) => {
            let present: Vec<f64> = a.iter().copied().filter(|x| !x.is_nan()).collect();
            let shifted: Vec<f64> = present.iter().map(|x| x - present[0]).collect();
            let (count, all) = (shifted.len() as f64, || shifted.iter().copied());
            let mean = all().sum::<f64>() / count;
            let h = match width {
                Width::Sigma(k) => {
                    k * (all().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt()
                }
                Width::Range(k) => k * (all().fold(0.0, f64::max) - all().fold(0.0, f64::min)),
            };
            matrix(a.len(), |i, j| match ((a[i] - a[j]).abs() / h, shape) {
                (d, _) if d.is_nan() => 1.0,
                (d, Shape::Triangular) => (1.0 - d).max(0.0),
                (d, Shape::Gaussian) => (-d * d / 2.0).exp(),
                (d, Shape::Quadratic) => (1.0 - d * d).max(0.0),
            })
        }
        Cells::Fuzzy(a, overlap) => matrix(a.len(), |i, j| {
            let ([p, q], [r, s]) = (a[i], a[j]);
            match overlap {
                _ if (p + q + r + s).is_nan() || p + q + r + s == 0.0 => 1.0,
                Overlap::Hamming => 1.0 - ((p - r).abs() + (q - s).abs()) / 2.0,
                Overlap::MaxMin => (p.min(r) + q.min(s)) / (p.max(r) + q.max(s)),
            }
        }),
    }
}

pub fn closure(mut r: Matrix) -> Matrix {
    for k in 0..r.len() {
        r = matrix(r.len(), |i, j| r[i][j].max(r[i][k].min(r[k][j])));
    }
    r
}

pub fn combine<'a>(n: usize, tnorm: TNorm, relations: impl Iterator<Item = &'a Matrix>) -> Matrix {
    relations.fold(matrix(n, |_, _| 1.0), |x, y| {
        matrix(n, |i, j| match tnorm {
            TNorm::Minimum => x[i][j].min(y[i][j]),
            TNorm::Product => x[i][j] * y[i][j],
            TNorm::Lukasiewicz => (x[i][j] + y[i][j] - 1.0).max(0.0),
        })
    })
}

pub struct Decision {
    /// Classes from 0, or the numbers of a continuous target.
    pub y: Vec<f64>,
    pub classes: Option<usize>,
    pub relation: Matrix,
    pub p: Vec<f64>,
    pub units: Vec<usize>,
    pub queries: Vec<usize>,
    pub is_reference: Vec<bool>,
}

impl Decision {
    pub fn row_value(&self, measure: Measure, r: &Matrix, i: usize) -> f64 {
        let (n, d, p, y) = (r.len(), &self.relation[i], &self.p, &self.y);
        // A row is related to itself, and to no other row that it is not compared with.
        let is_compared = |j: usize| self.is_reference[j] && self.units[j] != self.units[i];
        let r = Vec::from_iter((0..n).map(|j| r[i][j] * f64::from(j == i || is_compared(j))));
        let r = &r;
        let sum = |term: &dyn Fn(usize) -> f64| (0..n).map(|j| p[j] * term(j)).sum::<f64>();
        let (all, own) = (sum(&|j| r[j]), sum(&|j| r[j].min(d[j])));
        let others = |j: usize| if j == i { 0.0 } else { n as f64 * r[j] };
        let lower = |implicator: Implicator| (0..n).map(move |j| implicator.apply(r[j], d[j]));
        match (measure, self.classes) {
            (Measure::Dependency, _) => lower(Implicator::Lukasiewicz).fold(1.0, f64::min),
            (Measure::DependencyWith(implicator), _) => lower(implicator).fold(1.0, f64::min),
            (Measure::Owa(q), _) => {
                let mut terms: Vec<_> = lower(Implicator::Lukasiewicz).zip(p).collect();
                terms.sort_by(|a, b| a.0.total_cmp(&b.0));
                let upto = |k: usize| q.apply(terms[..k].iter().map(|term| term.1).sum());
                (0..n).map(|k| (upto(k + 1) - upto(k)) * terms[k].0).sum()
            }
            (Measure::Vqrs(q), Some(classes)) => {
                let share = |c| sum(&|j| r[j] * f64::from(y[j] == c as f64)) / all;
                q.apply((0..classes).map(share).fold(0.0, f64::max))
            }
            (Measure::Vqrs(q) | Measure::VqrsOwnClass(q), _) => q.apply(own / all),
            (Measure::ConditionalEntropy, _) => -(own / all).log2(),
            (Measure::Entropy, _) => -all.log2(),
            (Measure::JointEntropy, _) => -own.log2(),
            (Measure::Distance, _) => 1.0 - own / all,
            (Measure::Boundary, classes) => {
                let classes = classes.unwrap();
                let boundary = |c: usize| {
                    let member = |j: usize| f64::from(y[j] == c as f64);
                    let upper = (0..n).map(|j| r[j].min(member(j))).fold(0.0, f64::max);
                    upper - (0..n).map(|j| 1.0 - r[j] + member(j)).fold(1.0, f64::min)
                };
                1.0 - (0..classes).map(boundary).sum::<f64>() / classes as f64
            }
            (Measure::Discernibility, _) => {
                sum(&|j| (1.0 - r[j]) * f64::from(is_compared(j) && y[j] != y[i]))
            }
            (Measure::Neighbourhood(level), _) => {
                f64::from((0..n).all(|j| r[j] < level || y[j] == y[i]))
            }
            (Measure::LeaveOneOut, Some(classes)) => (0..classes)
                .map(|c| {
                    let m = sum(&|j| others(j) * f64::from(y[j] == c as f64));
                    let q = (m + 1.0 / classes as f64) / (sum(&others) + 1.0);
                    (q - f64::from(y[i] == c as f64)).powi(2)
                })
                .sum(),
            (Measure::LeaveOneOut, None) => {
                let mean = sum(&|j| y[j]);
                (sum(&|j| others(j) * (y[j] - mean)) / (sum(&others) + 1.0) - (y[i] - mean)).powi(2)
            }
        }
    }

    pub fn row_sums(&self, r: &Matrix, i: usize) -> RowSums {
        let (d, p, y) = (&self.relation[i], &self.p, &self.y);
        let compared =
            (0..r.len()).filter(|&j| self.is_reference[j] && self.units[j] != self.units[i]);
        let sum =
            |term: &dyn Fn(usize) -> f64| compared.clone().map(|j| p[j] * term(j)).sum::<f64>();
        let others = (0..self.classes.unwrap_or(0)).map(|c| c as f64).filter(|&c| c != y[i]);
        let others = others.map(|c| sum(&|j| r[i][j] * f64::from(y[j] == c)));
        RowSums {
            weight: p[i],
            own: sum(&|j| r[i][j].min(d[j])),
            other: sum(&|j| (r[i][j] - d[j]).max(0.0)),
            largest_other: others.clone().fold(0.0, f64::max),
            other_squares: others.map(|sum| sum * sum).sum(),
        }
    }

    pub fn mean(&self, measure: Measure, r: &Matrix) -> f64 {
        self.queries.iter().map(|&i| self.p[i] * self.row_value(measure, r, i)).sum()
    }
}
