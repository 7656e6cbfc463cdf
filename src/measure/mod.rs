//! Measures: each is the weighted mean of a small function of one row's reduction.

mod bound;
mod dependency;
mod distance;
mod entropy;
mod leave_one_out;
mod vqrs;

use fearless_simd::dispatch;

use self::bound::Bounded;
use crate::kernel::{Block, Level, Reduced, Reduction, Space};
use crate::total::Sums;
use crate::{Error, Implicator, Quantifier, Result};

/// How well a subset of columns determines the target. All take row weights and both kinds of target.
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
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// Fuzzy-rough dependency: the size of the positive region over that of all columns.
    Dependency,
    /// Dependency under a given implicator, which matters for a continuous target only.
    DependencyWith(Implicator),
    /// Dependency with the OWA lower approximation: the nearest rows of other classes count by the
    /// rise of the quantifier over their weight, nearest first.
    Owa(Quantifier),
    /// Cornelis and Jensen's VQRS dependency, from each row's largest share, capped at 1.
    Vqrs(Quantifier),
    /// VQRS dependency from each row's share in its own class.
    VqrsOwnClass(Quantifier),
    /// Liu, Zhou and Feng's weighted conditional entropy H(D|B), in bits. Lower is better.
    ConditionalEntropy,
    /// Cao et al.'s fuzzy Jaccard distance. Lower is better.
    Distance,
    /// The skill of predicting each row from the others, relative to using no column.
    LeaveOneOut,
    /// H(B), the entropy of the columns' relation, in bits. It ignores the target.
    Entropy,
    /// H(B ∪ D), the entropy of the columns and the target together, in bits.
    JointEntropy,
}

impl Measure {
    /// Whether a higher score is the better one.
    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::ConditionalEntropy | Self::Distance)
    }

    pub(crate) fn prepare(self, space: &Space) -> Result<Box<dyn RowMeasure>> {
        if self != Self::Entropy && space.table.target.is_constant() {
            return Err(Error::ConstantTarget);
        }
        let total_weight = space.total_weight;
        let conflict = |reduction| Box::new(dependency::Dependency(reduction));
        Ok(match self {
            Self::Dependency => conflict(Reduction::Conflict(Implicator::default())),
            Self::DependencyWith(implicator) => conflict(Reduction::Conflict(implicator)),
            Self::Owa(quantifier) => conflict(Reduction::RankedConflict(quantifier)),
            Self::Vqrs(quantifier) => Box::new(vqrs::Vqrs { quantifier, own_class: false }),
            Self::VqrsOwnClass(quantifier) => Box::new(vqrs::Vqrs { quantifier, own_class: true }),
            Self::ConditionalEntropy => Box::new(entropy::Conditional),
            Self::Entropy => Box::new(entropy::OfColumns { total_weight }),
            Self::JointEntropy => Box::new(entropy::Joint { total_weight }),
            Self::Distance => Box::new(distance::Distance),
            Self::LeaveOneOut => leave_one_out::prepare(space),
        })
    }
}

/// How the mean of the row values becomes a score.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scale {
    /// The mean itself.
    Absolute,
    /// The mean over that of all columns, at most 1.
    OfFullSet,
    /// One minus the mean over that of no columns.
    Skill,
}

/// What a measure has to define.
pub(crate) trait RowMeasure: Send + Sync {
    fn reduction(&self) -> Reduction<'_> {
        Reduction::ClassSums
    }

    fn scale(&self) -> Scale {
        Scale::Absolute
    }

    /// Whether a row that is related to no rival has one value, whatever its own class adds.
    /// The kernel then skips such rows, which late in a search are most of them.
    fn needs_rivals(&self) -> bool {
        false
    }

    /// The measure itself, if it can be screened.
    fn bounded(&self) -> Option<&dyn Bounded> {
        None
    }

    /// The value of `row`, whose own `weight` is not in `reduced`.
    fn value(&self, row: usize, weight: f64, reduced: Reduced) -> f64;

    /// Adds the block's weighted values to each lane's total.
    /// As a provided method, the loop is compiled for each measure with `value` inlined.
    fn add_block(&self, level: Level, block: &Block, weights: &[f64], mut sums: Sums) {
        dispatch!(level, _ => for (k, &row) in block.rows.iter().enumerate() {
            let weight = weights[row as usize];
            sums.add(block.row(k).map(|reduced| weight * self.value(row as usize, weight, reduced)));
        })
    }
}

impl Reduced {
    /// The share of the row's own class, for a row of `weight` that counts as its own neighbour.
    #[inline(always)]
    fn own_share(self, weight: f64) -> f64 {
        (self.own + weight) / (self.own + weight + self.other)
    }
}
