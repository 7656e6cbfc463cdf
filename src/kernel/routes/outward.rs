//! Ranked conflicts under one column or none. Going outward from a row along the sorted column
//! meets its rivals in the order of their ranks, so no conflicts are sorted.
//!
//! What bounds it is one step, of two loads and a comparison, for each row and each rank that
//! counts. Under equal weights, the ranks that the quantifier overlooks cost nothing.

use std::array::from_fn;
use std::hint::select_unpredictable;

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::Result;
use crate::kernel::job::{Change, Job};
use crate::kernel::layout::ranked::Ranks;
use crate::kernel::layout::sorted::Line;
use crate::kernel::results::{Reduction, Results};
use crate::relation::Axis;

/// About where sorting a column becomes cheaper than sorting each row's conflicts. The tests reach
/// this route with fewer.
const FEWEST_ROWS: usize = if cfg!(test) { 30 } else { 200 };
/// Each step waits for the one before, so this many queries step together.
const GROUP: usize = 8;
/// Testing after every rank whether any query goes on would cost more than it saves.
const RANKS_PER_TEST: usize = 8;

pub(crate) fn applies(job: &Job) -> bool {
    matches!(job.reduction, Reduction::RankedConflict(_))
        && matches!(job.change, Change::Add { .. } | Change::Keep)
        && job.base.is_empty()
        && job.pairing.is_plain()
        && job.space.target.is_none()
        && job.space.table.rows() >= FEWEST_ROWS
        && job.change.added().iter().all(|&column| job.space.columns[column].axis().is_some())
}

pub(crate) fn run(job: &Job) -> Result<()> {
    let Reduction::RankedConflict(quantifier) = job.reduction else { return Ok(()) };
    let (table, ranks) = (&job.space.table, Ranks::new(job.space, quantifier));
    let lanes = job.part.of(job.change.lanes(job.base));
    lanes.par_iter().try_for_each_init(Results::default, |results, &lane| {
        let line = match job.change {
            Change::Add { columns, shuffle } => {
                let Some(axis) = job.space.columns[columns[lane]].axis() else { return Ok(()) };
                Line::new(axis, table.rows(), shuffle)
            }
            // No columns relate all rows, as a constant one does.
            _ => Line::new(&Axis::constant(table.rows()), table.rows(), None),
        };
        results.reset(table.rows(), job.reduction);
        for class in 0..table.target.classes as u32 {
            reduce_class(job, &line, class, &ranks, &mut results.strongest)?;
        }
        job.emit_lane(lane, results);
        Ok(())
    })
}

/// Writes the averages of the rows of one class.
fn reduce_class(job: &Job, line: &Line, class: u32, ranks: &Ranks, out: &mut [f64]) -> Result<()> {
    let is_own = |row: usize| job.space.table.target.labels[row] == class;
    let rivals = Rivals::new(line, &job.space.weights, is_own);
    let queries = line.points.iter().copied().zip(line.rows.iter().copied());
    let queries = Vec::from_iter(queries.filter(|&(_, row)| is_own(row)));
    // Rows at one point have one average.
    let ties = Vec::from_iter(queries.chunk_by(|a, b| a.0 == b.0));
    let (skipped, mut below) = (rivals.skipped(ranks), 0);
    for ties in ties.chunks(GROUP) {
        job.cancel.check()?;
        let points = from_fn(|k| ties[k.min(ties.len() - 1)][0].0);
        let belows = points.map(|point| {
            below = rivals.below_nearest(point, skipped, below);
            below
        });
        let group = Group { points, belows, taken: skipped };
        let averages = dispatch!(job.level, _ => match &ranks.even {
            Some((rises, first)) => rivals.average_evenly(group, rises, *first),
            None => rivals.average_by_weight(group, ranks),
        });
        for (tied, average) in ties.iter().zip(averages) {
            tied.iter().for_each(|&(_, row)| out[row] = average);
        }
    }
    // A missing cell is fully related to every rival.
    let weights = rivals.missing.iter().chain(&rivals.weights);
    let average = ranks.degree(weights.fold(0.0, |share, &weight| share + ranks.share(weight)));
    line.missing.iter().filter(|&&row| is_own(row)).for_each(|&row| out[row] = average);
    Ok(())
}

/// The rows of all other classes.
struct Rivals {
    /// Ascending, between two infinite points of weight 0.
    points: Vec<f64>,
    weights: Vec<f64>,
    /// The weights of those without a point, which take the first ranks.
    missing: Vec<f64>,
    cap: f64,
}

/// Queries that have each passed their `taken` nearest rivals: those that follow its `belows`.
struct Group {
    points: [f64; GROUP],
    belows: [usize; GROUP],
    taken: usize,
}

impl Rivals {
    fn new(line: &Line, row_weights: &[f64], is_own: impl Fn(usize) -> bool) -> Self {
        let (mut points, mut weights) = (vec![f64::NEG_INFINITY], vec![0.0]);
        for (&point, &row) in line.points.iter().zip(&line.rows).filter(|(_, row)| !is_own(**row)) {
            points.push(point);
            weights.push(row_weights[row]);
        }
        points.push(f64::INFINITY);
        weights.push(0.0);
        let missing = line.missing.iter().filter(|&&row| !is_own(row));
        let missing = missing.map(|&row| row_weights[row]).collect();
        Self { points, weights, missing, cap: line.cap }
    }

    fn len(&self) -> usize {
        self.points.len() - 2
    }

    /// How many of a query's nearest points count for nothing, if that is known beforehand.
    fn skipped(&self, ranks: &Ranks) -> usize {
        let first = ranks.even.as_ref().map_or(0, |&(_, first)| first);
        first.saturating_sub(self.missing.len()).min(self.len())
    }

    /// The place just below the `count` nearest to `point`. It is not below `from`.
    fn below_nearest(&self, point: f64, count: usize, from: usize) -> usize {
        let (lowest, next) = (&self.points[from + 1..], &self.points[from + 1 + count..]);
        let moves = lowest.iter().zip(next).take_while(|&(low, high)| point - low > high - point);
        from + moves.count()
    }

    /// Passes each query's next rival, and gives the conflicts with those and their places.
    #[inline(always)]
    fn step(&self, group: &mut Group) -> ([f64; GROUP], [usize; GROUP]) {
        group.taken += 1;
        let highs = &self.points[group.taken..];
        let lows = &self.points[..highs.len()];
        let (mut conflicts, mut places) = ([0.0; GROUP], [0; GROUP]);
        for k in 0..GROUP {
            let (point, below) = (group.points[k], group.belows[k]);
            let (down, up) = (point - lows[below], highs[below] - point);
            let distance = if down < up { down } else { up };
            conflicts[k] = 1.0 - if distance < self.cap { distance } else { self.cap };
            places[k] = select_unpredictable(down < up, below, below + group.taken);
            group.belows[k] -= usize::from(down < up);
        }
        (conflicts, places)
    }

    #[inline(always)]
    fn average_evenly(&self, mut group: Group, rises: &[f64], first: usize) -> [f64; GROUP] {
        let (at_gaps, rises) =
            rises.split_at(self.missing.len().saturating_sub(first).min(rises.len()));
        let mut averages = [at_gaps.iter().fold(0.0, |sum, rise| sum + rise); GROUP];
        for rises in rises[..rises.len().min(self.len() - group.taken)].chunks(RANKS_PER_TEST) {
            let mut conflicts = [0.0; GROUP];
            for rise in rises {
                conflicts = self.step(&mut group).0;
                for (average, conflict) in averages.iter_mut().zip(conflicts) {
                    *average += rise * conflict;
                }
            }
            if conflicts == [0.0; GROUP] {
                break;
            }
        }
        averages
    }

    #[inline(always)]
    fn average_by_weight(&self, mut group: Group, ranks: &Ranks) -> [f64; GROUP] {
        let share = self.missing.iter().fold(0.0, |share, &weight| share + ranks.share(weight));
        let (mut shares, mut degrees) = ([share; GROUP], [ranks.degree(share); GROUP]);
        let mut averages = degrees;
        while group.taken < self.len() {
            let (conflicts, places) = self.step(&mut group);
            let weights = places.map(|place| self.weights[place]);
            for k in 0..GROUP {
                shares[k] += ranks.share(weights[k]);
                let before = std::mem::replace(&mut degrees[k], ranks.degree(shares[k]));
                averages[k] += (degrees[k] - before) * conflicts[k];
            }
            let is_done = |k: usize| conflicts[k] == 0.0 || degrees[k] == 1.0;
            if group.taken.is_multiple_of(RANKS_PER_TEST) && (0..GROUP).all(is_done) {
                break;
            }
        }
        averages
    }
}
