//! When a search ends, and how it breaks ties.

use crate::error::require;
use crate::{Evaluator, Result, TOLERANCE};

/// When a search ends. The default is to reach the score of all columns.
///
/// ```
/// # use fuzzyrough::search::{Stop, Ties};
/// let stop = Stop::at_degree(0.95)?.with_max_features(10)?.with_ties(Ties::Last);
/// let wfrs_ar = Stop::below_gain(0.0125)?;
/// # Ok::<(), fuzzyrough::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    degree: Option<f64>,
    min_gain: Option<f64>,
    pub(super) max_features: usize,
    pub(super) ties: Ties,
}

/// Which of several equally good columns wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ties {
    /// The lowest index.
    #[default]
    First,
    /// The highest index.
    Last,
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StopReason {
    /// The score reached the degree.
    Degree,
    /// No column gained enough.
    MinGain,
    /// The subset reached its largest allowed size.
    MaxFeatures,
    /// No candidate was left.
    Exhausted,
    /// No further column could be dropped.
    Minimal,
}

impl Default for Stop {
    fn default() -> Self {
        Self { degree: Some(1.0), min_gain: None, max_features: usize::MAX, ties: Ties::First }
    }
}

impl Stop {
    /// Stops at `degree`, above 0 and at most 1. For the dependency, OWA and VQRS measures that is
    /// the score itself; for the others, that part of the way from no columns' score to all columns'.
    pub fn at_degree(degree: f64) -> Result<Self> {
        require(degree > 0.0 && degree <= 1.0, "degree", "above 0 and at most 1", degree)?;
        Ok(Self { degree: Some(degree), ..Self::default() })
    }

    /// Stops before a column that would improve the score by less than `min_gain`, or not at all.
    /// With no degree to keep, [`prune`](super::prune) drops nothing.
    pub fn below_gain(min_gain: f64) -> Result<Self> {
        require(min_gain >= 0.0 && min_gain.is_finite(), "min_gain", "at least 0", min_gain)?;
        Ok(Self { degree: None, min_gain: Some(min_gain), ..Self::default() })
    }

    /// Also stops [`forward`](super::forward) at this many columns, at least 1.
    pub fn with_max_features(self, max_features: usize) -> Result<Self> {
        require(max_features > 0, "max_features", "at least 1", 0.0)?;
        Ok(Self { max_features, ..self })
    }

    /// Sets which of several equally good columns wins.
    pub fn with_ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    #[cfg(test)]
    pub(crate) fn never() -> Self {
        Self { degree: None, ..Self::default() }
    }

    /// A minimum of 0 asks for more than nothing.
    pub(super) fn gains_enough(&self, gain: f64) -> bool {
        self.min_gain.is_none_or(|least| gain >= (least - TOLERANCE).max(TOLERANCE))
    }

    pub(super) fn goal(&self, evaluator: &Evaluator) -> Result<Goal> {
        let score = match self.degree {
            Some(degree) if !evaluator.is_relative_to_full_set() => {
                let full = evaluator.full_score()?;
                let empty = if degree < 1.0 { evaluator.score(&[])? } else { full };
                Some(empty + degree * (full - empty))
            }
            degree => degree,
        };
        Ok(Goal { score, sign: if evaluator.measure().higher_is_better() { 1.0 } else { -1.0 } })
    }
}

pub(super) struct Goal {
    score: Option<f64>,
    /// Times this, higher is better.
    pub(super) sign: f64,
}

impl Goal {
    pub(super) fn is_reached(&self, score: f64) -> bool {
        self.score.is_some_and(|goal| self.sign * (score - goal) >= -TOLERANCE)
    }
}

impl Ties {
    /// The position of the winner among `scores`.
    pub(super) fn best(self, scores: &[f64], sign: f64) -> usize {
        let best = scores.iter().map(|score| sign * score).fold(f64::NEG_INFINITY, f64::max);
        let ties = |score: &f64| sign * score >= best - TOLERANCE;
        let winner = match self {
            Self::First => scores.iter().position(ties),
            Self::Last => scores.iter().rposition(ties),
        };
        winner.unwrap_or(0)
    }
}
