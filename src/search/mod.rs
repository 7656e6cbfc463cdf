//! Greedy searches for Rust callers. They choose what the Python package's searches choose.
//!
//! ```
//! use fuzzyrough::search::{self, Stop};
//! use fuzzyrough::{Column, Evaluator, Measure, Relation, Table, Target};
//!
//! let columns = vec![
//!     Column::nominal([0, 2, 1, 2, 0, 0, 0]),
//!     Column::nominal([1, 1, 2, 0, 2, 0, 1]),
//!     Column::nominal([0, 1, 1, 1, 0, 0, 0]),
//! ];
//! let table = Table::new(columns, Target::classes([0, 1, 0, 1, 0, 0, 0]))?;
//! let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
//! assert_eq!(search::forward(&evaluator, Stop::default())?.indices, [0]);
//! assert_eq!(search::prune(&evaluator, &[0, 1, 2], Stop::default())?.indices, [1, 2]);
//! # Ok::<(), fuzzyrough::Error>(())
//! ```

mod leaders;
mod stop;

pub use stop::{Stop, StopReason, Ties};

use crate::{Evaluator, Result};

/// What a search found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// The columns, in the order chosen.
    pub indices: Vec<usize>,
    /// Their score.
    pub score: f64,
    /// Each column that was added (by [`forward`]) or removed (by [`prune`]), with the score after.
    pub steps: Vec<(usize, f64)>,
    /// Why the search ended.
    pub stop_reason: StopReason,
}

/// Adds the best column, again and again, until `stop` holds. It always takes a first column.
///
/// With [`Measure::Dependency`](crate::Measure::Dependency) this is QuickReduct.
pub fn forward(evaluator: &Evaluator, stop: Stop) -> Result<Selection> {
    let goal = stop.goal(evaluator)?;
    let mut remaining = evaluator.candidates();
    let (mut indices, mut steps) = (Vec::new(), Vec::new());
    let mut score = if remaining.is_empty() { evaluator.score(&[])? } else { f64::NAN };
    let stop_reason = loop {
        if !indices.is_empty() && goal.is_reached(score) {
            break StopReason::Degree;
        } else if remaining.is_empty() {
            break StopReason::Exhausted;
        } else if indices.len() >= stop.max_features {
            break StopReason::MaxFeatures;
        }
        let scores = leaders::add_leaders(evaluator, &indices, &remaining, goal.sign)?;
        let best = stop.ties.best(&scores, goal.sign);
        let gain = goal.sign * (scores[best] - score);
        if !indices.is_empty() && !stop.gains_enough(gain) {
            break StopReason::MinGain;
        }
        score = scores[best];
        steps.push((remaining[best], score));
        indices.push(remaining.remove(best));
    };
    Ok(Selection { indices, score, steps, stop_reason })
}

/// Goes through `subset` in order and drops each column without which `stop`'s degree still holds.
/// It keeps at least one column.
pub fn prune(evaluator: &Evaluator, subset: &[usize], stop: Stop) -> Result<Selection> {
    let goal = stop.goal(evaluator)?;
    let (mut indices, mut steps) = (subset.to_vec(), Vec::new());
    let (mut score, mut next) = (evaluator.score(subset)?, 0);
    while indices.len() > 1 && next < indices.len() {
        let scores = evaluator.drop_each(&indices)?;
        let Some(found) = (next..indices.len()).find(|&k| goal.is_reached(scores[k])) else {
            break;
        };
        (score, next) = (scores[found], found);
        steps.push((indices.remove(found), score));
    }
    Ok(Selection { indices, score, steps, stop_reason: StopReason::Minimal })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Column, Measure, Relation, Table, Target};

    #[test]
    fn a_minimum_gain_of_zero_stops_before_a_column_that_adds_nothing() -> Result<()> {
        let columns = vec![Column::nominal([0, 0, 1, 1]), Column::nominal([0, 1, 0, 1])];
        let table = Table::new(columns, Target::classes([0, 0, 1, 1]))?;
        let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
        let selection = forward(&evaluator, Stop::below_gain(0.0)?)?;
        assert_eq!((selection.indices, selection.stop_reason), (vec![0], StopReason::MinGain));
        Ok(())
    }
}
