//! Scores only those candidates of a step that can win it.

use crate::kernel::Change;
use crate::{Evaluator, Result, TOLERANCE};

/// The winner is nearly always among so many of the best bounds.
const FIRST_ROUND: usize = 3;

/// As [`Evaluator::add_each`], but a loser's score may be any value that still loses.
pub(super) fn add_leaders(
    evaluator: &Evaluator,
    base: &[usize],
    columns: &[usize],
    sign: f64,
) -> Result<Vec<f64>> {
    let change = Change::Add { columns, shuffle: None };
    let (mut scores, are_bounds) = evaluator.scores_or_bounds(base, change, Some(FIRST_ROUND))?;
    let mut unknown: Vec<usize> = (0..columns.len()).filter(|_| are_bounds).collect();
    unknown.sort_by(|&a, &b| (sign * scores[b]).total_cmp(&(sign * scores[a])));
    let (mut round, mut best) = (FIRST_ROUND.min(unknown.len()), f64::NEG_INFINITY);
    while round > 0 {
        let lanes: Vec<usize> = unknown.drain(..round).collect();
        let asked: Vec<usize> = lanes.iter().map(|&lane| columns[lane]).collect();
        for (lane, score) in lanes.into_iter().zip(evaluator.add_each(base, &asked)?) {
            (scores[lane], best) = (score, best.max(sign * score));
        }
        round = unknown.partition_point(|&lane| sign * scores[lane] >= best - 2.0 * TOLERANCE);
    }
    Ok(scores)
}
