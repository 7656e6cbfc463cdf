//! Lower and upper approximations of a fuzzy set under an explicit relation.
//!
//! For the positive region, which needs no matrix, see [`Evaluator::row_values`].
//!
//! ```
//! use fuzzyrough::{Implicator, Quantifier, RelationMatrix, TNorm, approximation};
//!
//! let relation = RelationMatrix::from_values(2, &[1.0, 0.25, 0.25, 1.0])?;
//! let set = [1.0, 0.0];
//! assert_eq!(approximation::lower(&relation, &set, Implicator::Lukasiewicz)?, [0.75, 0.0]);
//! assert_eq!(approximation::upper(&relation, &set, TNorm::Minimum)?, [1.0, 0.25]);
//! let mostly = Quantifier::at_least(0.8)?;
//! assert_eq!(approximation::quantified(&relation, &set, mostly, None)?, [1.0, 0.0]);
//! # Ok::<(), fuzzyrough::Error>(())
//! ```
//!
//! [`Evaluator::row_values`]: crate::Evaluator::row_values

use rayon::prelude::*;

use crate::error::{require_degree, require_length};
use crate::table::shares;
use crate::{Implicator, Quantifier, RelationMatrix, Result, TNorm};

/// The fuzzy-rough lower approximation: for each row i, the minimum of I(R(i, j), F(j)).
pub fn lower(relation: &RelationMatrix, set: &[f64], implicator: Implicator) -> Result<Vec<f64>> {
    each_row(relation, set, |row| {
        row.iter().zip(set).map(|(&r, &f)| implicator.apply(r, f)).fold(1.0, f64::min)
    })
}

/// The fuzzy-rough upper approximation: for each row i, the maximum of T(R(i, j), F(j)).
pub fn upper(relation: &RelationMatrix, set: &[f64], tnorm: TNorm) -> Result<Vec<f64>> {
    each_row(relation, set, |row| {
        row.iter().zip(set).map(|(&r, &f)| tnorm.apply(r, f)).fold(0.0, f64::max)
    })
}

/// The vaguely quantified (VQRS) approximation: Q(|Rᵢ ∩ F| / |Rᵢ|), with optional row `weights`.
///
/// A quantifier such as "most" gives the lower approximation, and one such as "some" the upper.
/// A row that is related to nothing has the share 1.
pub fn quantified(
    relation: &RelationMatrix,
    set: &[f64],
    quantifier: Quantifier,
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    let weights = weights.map_or_else(|| Ok(vec![1.0; relation.rows()]), shares)?;
    require_length("the list of weights", relation.rows(), weights.len())?;
    each_row(relation, set, |row| {
        let (mut inside, mut all) = (0.0, 0.0);
        for ((&related, &member), &weight) in row.iter().zip(set).zip(&weights) {
            inside += weight * related.min(member);
            all += weight * related;
        }
        quantifier.apply(if all > 0.0 { inside / all } else { 1.0 })
    })
}

fn each_row(
    relation: &RelationMatrix,
    set: &[f64],
    value: impl Fn(&[f64]) -> f64 + Sync + Send,
) -> Result<Vec<f64>> {
    require_length("the fuzzy set", relation.rows(), set.len())?;
    set.iter().try_for_each(|&member| require_degree("a membership", member))?;
    Ok(relation.values().par_chunks(relation.rows()).map(value).collect())
}
