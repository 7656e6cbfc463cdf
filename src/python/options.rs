//! Relations, quantifiers and measures, from the plain tuples that Python sends.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::measure::Parameters;
use crate::{Implicator, Measure, Overlap, Quantifier, Relation, Shape, Similarity, TNorm, Width};

fn unknown<T>(what: &str, name: &str) -> PyResult<T> {
    Err(PyValueError::new_err(format!("unknown {what} {name:?}")))
}

pub(super) fn tnorm(name: &str) -> PyResult<TNorm> {
    match name {
        "minimum" => Ok(TNorm::Minimum),
        "product" => Ok(TNorm::Product),
        "lukasiewicz" => Ok(TNorm::Lukasiewicz),
        _ => unknown("t-norm", name),
    }
}

pub(super) fn implicator(name: &str) -> PyResult<Implicator> {
    match name {
        "lukasiewicz" => Ok(Implicator::Lukasiewicz),
        "kleene-dienes" => Ok(Implicator::KleeneDienes),
        _ => unknown("implicator", name),
    }
}

/// A name and its parameters.
#[derive(FromPyObject)]
pub(super) struct QuantifierSpec(String, Vec<f64>);

impl QuantifierSpec {
    pub(super) fn build(&self) -> PyResult<Quantifier> {
        Ok(match (self.0.as_str(), &self.1[..]) {
            ("smooth", &[alpha, beta]) => Quantifier::smooth(alpha, beta)?,
            ("at-least", &[share]) => Quantifier::at_least(share)?,
            ("more-than", &[share]) => Quantifier::more_than(share)?,
            (name, _) => return unknown("quantifier", name),
        })
    }
}

#[pyfunction]
pub(super) fn quantify(quantifier: QuantifierSpec, share: f64) -> PyResult<f64> {
    Ok(quantifier.build()?.apply(share))
}

/// The width's unit and multiple, the shape, the mismatch, the overlap and the closure.
#[derive(FromPyObject)]
struct SimilaritySpec(String, f64, String, f64, String, bool);

impl SimilaritySpec {
    fn build(&self) -> PyResult<Similarity> {
        let Self(unit, multiple, shape, mismatch, overlap, closure) = self;
        let width = match unit.as_str() {
            "sigma" => Width::Sigma(*multiple),
            "range" => Width::Range(*multiple),
            _ => return unknown("width", unit),
        };
        let shape = match shape.as_str() {
            "triangular" => Shape::Triangular,
            "gaussian" => Shape::Gaussian,
            "quadratic" => Shape::Quadratic,
            _ => return unknown("shape", shape),
        };
        let overlap = match overlap.as_str() {
            "hamming" => Overlap::Hamming,
            "max-min" => Overlap::MaxMin,
            _ => return unknown("overlap", overlap),
        };
        let similarity = Similarity::default().with_width(width)?.with_mismatch(*mismatch)?;
        Ok(similarity.with_shape(shape).with_overlap(overlap).with_closure(*closure))
    }
}

/// The t-norm, the similarity of all columns, and those of single columns.
#[derive(FromPyObject)]
pub(super) struct RelationSpec(String, SimilaritySpec, Vec<(usize, SimilaritySpec)>);

impl RelationSpec {
    pub(super) fn build(&self) -> PyResult<Relation> {
        let relation = Relation::new(tnorm(&self.0)?, self.1.build()?);
        self.2.iter().try_fold(relation, |relation, (column, similarity)| {
            Ok(relation.with_column(*column, similarity.build()?))
        })
    }
}

#[derive(FromPyObject)]
enum ParameterSpec {
    Quantifier(QuantifierSpec),
    Level(f64),
}

/// A name, which for dependency is that of the implicator, and the parameter if there is one.
#[derive(FromPyObject)]
pub(super) struct MeasureSpec(String, Option<ParameterSpec>);

impl MeasureSpec {
    pub(super) fn build(&self) -> PyResult<Measure> {
        let mut given = Parameters { implicator: implicator(&self.0).ok(), ..Default::default() };
        match &self.1 {
            Some(ParameterSpec::Quantifier(spec)) => given.quantifier = Some(spec.build()?),
            Some(ParameterSpec::Level(level)) => given.level = Some(*level),
            None => {}
        }
        let name = if given.implicator.is_some() { "dependency-with" } else { &self.0 };
        Measure::named(name, &given).map_or_else(|| unknown("measure", name), Ok)
    }
}
