//! Measures: each is the weighted mean of a small function of one row's reduction.
//!
//! A built-in measure is one file that implements [`PreparedMeasure`], and one entry in the list below.

mod boundary;
mod dependency;
mod discernibility;
mod distance;
mod entropy;
mod leave_one_out;
mod neighbourhood;
mod prepared;
mod registry;
mod row;
mod vqrs;

use std::fmt;
use std::sync::Arc;

pub(crate) use prepared::{PreparedMeasure, Scale};
#[cfg(feature = "python")]
pub(crate) use registry::Parameters;
pub use row::{RowMeasure, RowSums};

use self::dependency::Dependency;
use self::registry::measures;
use self::row::OverRows;
use crate::kernel::{Pairing, Reduction, Space};
use crate::{Implicator, Quantifier, Result};

measures! {
    /// How well a subset of columns determines the target.
    ///
    /// All take row weights. They take both kinds of target, unless they say that they need classes.
    ///
    /// Below, a row's *share* in a class is that class's part of all weight related to the row.
    ///
    /// ```
    /// # use fuzzyrough::*;
    /// // The counterexample to the monotonicity of the distance.
    /// let columns = vec![Column::numeric([0.0, 0.0, 1.0, 8.0]), Column::numeric([0.0, 1.0, 1.0, 8.0])];
    /// let table = Table::new(columns, Target::classes([0, 0, 1, 1]))?;
    /// let quarter = Similarity::default().with_width(Width::Range(0.25))?;
    /// let evaluator = Evaluator::new(&table, Relation::new(TNorm::Minimum, quarter), Measure::Distance)?;
    /// assert!((evaluator.score(&[0])? - 0.225).abs() < 1e-12);
    /// assert!((evaluator.score(&[0, 1])? - 0.25).abs() < 1e-12);
    /// # Ok::<(), Error>(())
    /// ```
    pub enum Measure, prepared from (space, pairing);

    /// Fuzzy-rough dependency: the size of the positive region over that of all columns.
    Dependency: "dependency", Higher, AnyTarget
        => Box::new(Dependency(Reduction::Conflict(Implicator::default())));

    /// Dependency under a given implicator, which matters for a continuous target only.
    DependencyWith(implicator: Implicator): "dependency-with", Higher, AnyTarget
        => Box::new(Dependency(Reduction::Conflict(implicator)));

    /// Dependency with the OWA lower approximation: the nearest rows of other classes count by the
    /// rise of the quantifier over their weight, nearest first.
    Owa(quantifier: Quantifier): "owa", Higher, AnyTarget
        => Box::new(Dependency(Reduction::RankedConflict(quantifier)));

    /// Cornelis and Jensen's VQRS dependency, from each row's largest share, capped at 1.
    Vqrs(quantifier: Quantifier): "vqrs", Higher, AnyTarget
        => Box::new(vqrs::Vqrs { quantifier, own_class: false });

    /// VQRS dependency from each row's share in its own class.
    VqrsOwnClass(quantifier: Quantifier): "vqrs-own-class", Higher, AnyTarget
        => Box::new(vqrs::Vqrs { quantifier, own_class: true });

    /// Liu, Zhou and Feng's weighted conditional entropy H(D|B), in bits. Lower is better.
    ConditionalEntropy: "conditional-entropy", Lower, AnyTarget
        => Box::new(entropy::Conditional);

    /// Cao et al.'s fuzzy Jaccard distance. Lower is better.
    Distance: "distance", Lower, AnyTarget
        => Box::new(distance::Distance);

    /// The skill of predicting each row from the others, relative to using no column.
    LeaveOneOut: "leave-one-out", Higher, AnyTarget
        => leave_one_out::prepare(space);

    /// H(B), the entropy of the columns' relation, in bits. It ignores the target.
    Entropy: "entropy", Higher, Nothing
        => Box::new(entropy::OfColumns { total_weight: space.total_weight });

    /// H(B ∪ D), the entropy of the columns and the target together, in bits.
    JointEntropy: "joint-entropy", Higher, AnyTarget
        => Box::new(entropy::Joint { total_weight: space.total_weight });

    /// Jensen and Shen's boundary region: what lies outside every class's boundary, over that of
    /// all columns. It needs classes.
    Boundary: "boundary", Higher, Classes
        => boundary::prepare(space);

    /// Jensen and Shen's discernibility: how far the pairs of different classes are told apart,
    /// over that of all columns. It needs classes.
    Discernibility: "discernibility", Higher, Classes
        => Box::new(discernibility::Discernibility::new(space, pairing));

    /// Hu et al.'s neighbourhood dependency: rows are neighbours where their relation is at least
    /// this level, above 0 and at most 1. It needs classes.
    ///
    /// With widths of h ranges, a radius δ < h is the level 1 − δ/h in the maximum norm, under the
    /// minimum t-norm. In the Euclidean norm it is 1 − (δ/h)², under the Łukasiewicz t-norm and
    /// [`Shape::Quadratic`](crate::Shape::Quadratic).
    Neighbourhood(level: f64): "neighbourhood", Higher, Classes
        => Box::new(neighbourhood::Neighbourhood::new(level)?);
}

/// What an [`Evaluator`](crate::Evaluator) scores by. Both kinds of measure convert into it.
#[derive(Clone)]
pub enum AnyMeasure {
    /// One of the crate's.
    BuiltIn(Measure),
    /// One of your own.
    Own(Arc<dyn RowMeasure>),
}

impl AnyMeasure {
    /// Whether a higher score is the better one.
    pub fn higher_is_better(&self) -> bool {
        match self {
            Self::BuiltIn(measure) => measure.higher_is_better(),
            Self::Own(_) => true,
        }
    }

    pub(crate) fn prepare(
        &self,
        space: &Space,
        pairing: Pairing,
    ) -> Result<Arc<dyn PreparedMeasure>> {
        Ok(match self {
            Self::BuiltIn(measure) => measure.prepare(space, pairing)?.into(),
            Self::Own(measure) => {
                Arc::new(OverRows { measure: measure.clone(), to_share: 1.0 / space.total_weight })
            }
        })
    }
}

impl From<Measure> for AnyMeasure {
    fn from(measure: Measure) -> Self {
        Self::BuiltIn(measure)
    }
}

impl<M: RowMeasure + 'static> From<M> for AnyMeasure {
    fn from(measure: M) -> Self {
        Self::Own(Arc::new(measure))
    }
}

impl fmt::Debug for AnyMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(measure) => measure.fmt(f),
            Self::Own(_) => f.write_str("Own(..)"),
        }
    }
}
