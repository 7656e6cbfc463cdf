//! A column together with its similarity, ready to compare rows.

use std::sync::Arc;

use super::closure::Closure;
use super::spread::Spread;
use super::{Overlap, Shape, Similarity};
use crate::table::{Kind, Values};
use crate::{Cancel, Column, Error, Result};

#[derive(Clone, Debug)]
pub(crate) enum Fitted {
    /// The form that the SIMD kernels and the index work on.
    Axis(Axis),
    Gaussian(Axis),
    Quadratic(Axis),
    Fuzzy {
        memberships: Values,
        sets: usize,
        overlap: Overlap,
    },
    Closure(Arc<Closure>),
}

/// Rows as points on a line, with similarity 1 − min(cap, distance), or 1 if a point is NaN.
///
/// Numbers are measured in widths and have the cap 1. Categories lie at whole numbers, so any two
/// are at least 1 apart, and have the cap 1 − λ.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(crate) values: Values,
    pub(crate) center: f64,
    pub(crate) scale: f64,
    pub(crate) cap: f64,
    /// Half the distance between the lowest and the highest point.
    pub(crate) radius: f64,
    pub(crate) has_gaps: bool,
    /// The number of categories, unless the column is numeric.
    pub(crate) categories: Option<usize>,
}

impl Axis {
    fn nominal(values: Values, mismatch: f64) -> Self {
        let highest = Spread::of(&values).high;
        let (cap, radius, categories) = (1.0 - mismatch, highest / 2.0, Some(highest as usize + 1));
        Self { values, center: 0.0, scale: 1.0, cap, radius, has_gaps: false, categories }
    }

    /// The axis that relates all rows.
    pub(crate) fn constant(rows: usize) -> Self {
        Self::nominal(vec![0.0; rows].into(), 0.0)
    }

    /// From a row to its point.
    #[inline(always)]
    pub(crate) fn points(&self) -> impl Fn(usize) -> f64 {
        let (values, center, scale) = (&*self.values, self.center, self.scale);
        // Centring first keeps the digits of values that share a large offset.
        move |row| (values[row] - center) * scale
    }

    /// Whether the distance between points needs more care than a subtraction.
    pub(crate) fn is_rough(&self) -> bool {
        self.has_gaps || self.cap < 1.0
    }

    #[inline]
    fn distance(&self, i: usize, j: usize) -> f64 {
        let point = self.points();
        // `max` turns the NaN of a missing cell into 0.
        (point(i) - point(j)).abs().max(0.0)
    }
}

impl Fitted {
    /// Fits `similarity` to `column`, whose position `index` is for error messages.
    pub(crate) fn new(
        column: &Column,
        index: usize,
        similarity: Similarity,
        cancel: &Cancel,
    ) -> Result<Self> {
        cancel.check()?;
        let invalid = |problem| Err(Error::InvalidColumn { column: index, problem });
        let (values, rows) = (column.values.clone(), column.rows());
        let constant = || Ok(Self::Axis(Axis::constant(rows)));
        let spread = Spread::of(&values);
        let has_gaps = spread.present < values.len();
        if spread.low == f64::NEG_INFINITY || spread.high == f64::INFINITY {
            return invalid("holds an infinite value");
        }
        match column.kind {
            Kind::Nominal if spread.low == spread.high => constant(),
            // Equality is transitive already, whatever λ is.
            Kind::Nominal => Ok(Self::Axis(Axis::nominal(values, similarity.mismatch))),
            Kind::Fuzzy { .. } if spread.low < 0.0 || spread.high > 1.0 => {
                invalid("holds a membership outside 0 to 1")
            }
            _ if similarity.closure && has_gaps => constant(),
            Kind::Numeric if spread.low >= spread.high => constant(),
            Kind::Numeric => {
                let (center, scale) = (spread.center(), spread.scale(&values, similarity.width));
                if !scale.is_finite() {
                    return invalid("varies too little to be measured in 64-bit floats");
                }
                let radius = (spread.high - center).max(center - spread.low) * scale;
                let axis =
                    Axis { values, center, scale, cap: 1.0, radius, has_gaps, categories: None };
                let fitted = match similarity.shape {
                    Shape::Triangular => Self::Axis(axis),
                    Shape::Gaussian => Self::Gaussian(axis),
                    Shape::Quadratic => Self::Quadratic(axis),
                };
                Ok(match similarity.closure {
                    true => Self::Closure(Arc::new(Closure::of_line(&column.values, |i, j| {
                        fitted.similarity(i, j)
                    }))),
                    false => fitted,
                })
            }
            Kind::Fuzzy { sets } => {
                let mut present = values.chunks(sets).filter(|row| !is_missing(row));
                let first = present.next();
                if present.all(|row| Some(row) == first) {
                    return constant();
                }
                let fitted = Self::Fuzzy { memberships: values, sets, overlap: similarity.overlap };
                Ok(match similarity.closure {
                    true => Self::Closure(Arc::new(Closure::of_any(
                        rows,
                        |i, j| fitted.similarity(i, j),
                        cancel,
                    )?)),
                    false => fitted,
                })
            }
        }
    }

    #[inline]
    pub(crate) fn similarity(&self, i: usize, j: usize) -> f64 {
        match self {
            Self::Axis(axis) => 1.0 - axis.distance(i, j).min(axis.cap),
            Self::Gaussian(axis) => (-0.5 * axis.distance(i, j).powi(2)).exp(),
            Self::Quadratic(axis) => (1.0 - axis.distance(i, j).powi(2)).max(0.0),
            Self::Fuzzy { memberships, sets, overlap } => {
                let row = |row: usize| &memberships[row * sets..][..*sets];
                fuzzy_similarity(row(i), row(j), *overlap)
            }
            Self::Closure(closure) => closure.similarity(i, j),
        }
    }

    pub(crate) fn axis(&self) -> Option<&Axis> {
        if let Self::Axis(axis) = self { Some(axis) } else { None }
    }

    pub(crate) fn is_constant(&self) -> bool {
        self.axis().is_some_and(|axis| axis.categories == Some(1))
    }

    /// The column's axis, if its relation is plain equality.
    pub(crate) fn crisp(&self) -> Option<&Axis> {
        self.axis().filter(|axis| axis.categories.is_some_and(|n| n == 1 || axis.cap == 1.0))
    }
}

fn is_missing(memberships: &[f64]) -> bool {
    memberships.iter().any(|membership| membership.is_nan())
}

fn fuzzy_similarity(a: &[f64], b: &[f64], overlap: Overlap) -> f64 {
    if is_missing(a) || is_missing(b) {
        return 1.0;
    }
    let sum = |term: fn(f64, f64) -> f64| a.iter().zip(b).map(|(&a, &b)| term(a, b)).sum::<f64>();
    match overlap {
        Overlap::Hamming => 1.0 - sum(|a, b| (a - b).abs()) / a.len() as f64,
        Overlap::MaxMin => match sum(f64::max) {
            0.0 => 1.0,
            union => sum(f64::min) / union,
        },
    }
}
