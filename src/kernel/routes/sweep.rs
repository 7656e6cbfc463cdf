//! Reductions under a single column, in O(n log n): sort the rows and sweep along them.

use rayon::prelude::*;

use crate::Result;
use crate::kernel::job::{Change, Job};
use crate::kernel::results::{Reduction, Results};
use crate::relation::Axis;

pub(crate) fn applies(job: &Job) -> bool {
    let Change::Add { columns, .. } = job.change else { return false };
    // About where sorting becomes cheaper than comparing all pairs.
    let fewest_rows = match job.reduction {
        Reduction::Conflict(_) if job.space.target.is_none() => 600,
        Reduction::ClassSums if job.space.target.is_none() => {
            300 + 150 * job.space.table.target.classes
        }
        Reduction::Moment(_) => 600,
        _ => return false,
    };
    job.base.is_empty()
        && job.pairing.is_plain()
        && job.space.table.rows() >= fewest_rows
        && columns.iter().all(|&column| job.space.columns[column].axis().is_some())
}

pub(crate) fn run(job: &Job) -> Result<()> {
    let Change::Add { columns, shuffle } = job.change else { return Ok(()) };
    let (table, labels) = (&job.space.table, &job.space.table.target.labels);
    let lanes = job.part.of(columns.len());
    lanes.par_iter().try_for_each_init(Results::default, |results, &lane| {
        job.cancel.check()?;
        let Some(axis) = job.space.columns[columns[lane]].axis() else { return Ok(()) };
        let line = Line::new(axis, table.rows(), shuffle);
        results.reset(table.rows(), job.reduction);
        match job.reduction {
            Reduction::ClassSums => {
                for class in 0..table.target.classes as u32 {
                    job.cancel.check()?;
                    let weight =
                        |row: usize| job.space.weights[row] * f64::from(labels[row] == class);
                    line.sums(weight, |row, sum| {
                        results.add_class(row, &[sum], labels[row] == class)
                    });
                }
            }
            Reduction::Moment(z) => {
                line.sums(|row| job.space.weights[row] * z[row], |row, sum| results.own[row] = sum);
                line.sums(|row| job.space.weights[row], |row, sum| results.other[row] = sum);
            }
            _ => line.conflicts(labels, &mut results.strongest),
        }
        job.emit_lane(lane, results);
        Ok(())
    })
}

/// A column's rows in ascending order, and those where it is missing.
struct Line {
    points: Vec<f64>,
    rows: Vec<usize>,
    missing: Vec<usize>,
    cap: f64,
}

impl Line {
    fn new(axis: &Axis, rows: usize, shuffle: Option<&[u32]>) -> Self {
        let (mut present, mut missing) = (Vec::with_capacity(rows), Vec::new());
        let point_of = axis.points();
        for row in 0..rows {
            match point_of(shuffle.map_or(row, |shuffle| shuffle[row] as usize)) {
                point if point.is_nan() => missing.push(row),
                point => present.push((ordered(point.to_bits() as i64), row)),
            }
        }
        present.sort_unstable_by_key(|&(key, _)| key);
        let restored = |(key, row)| (f64::from_bits(ordered(key) as u64), row);
        let (points, rows) = present.into_iter().map(restored).unzip();
        Self { points, rows, missing, cap: axis.cap }
    }

    /// Writes each row's relation to the nearest row of another class.
    fn conflicts(&self, labels: &[u32], out: &mut [f64]) {
        let classes: Vec<u32> = self.rows.iter().map(|&row| labels[row]).collect();
        let line = || self.points.iter().zip(&classes);
        let below: Vec<f64> = to_rival(line()).collect();
        let places = self.rows.iter().zip(below).rev();
        for ((&row, below), above) in places.zip(to_rival(line().rev())) {
            out[row] = 1.0 - below.min(above).min(self.cap);
        }

        // A missing cell is fully related to every row, and some row is of another class.
        let Some(&first) = self.missing.first() else { return };
        let mixed = self.missing.iter().any(|&row| labels[row] != labels[first]);
        let exposed = self.rows.iter().filter(|&&row| mixed || labels[row] != labels[first]);
        exposed.chain(&self.missing).for_each(|&row| out[row] = 1.0);
    }

    /// Calls `emit` with each row and its Σ weight(j) · R(row, j) over the other rows j.
    fn sums(&self, weight: impl Fn(usize) -> f64, mut emit: impl FnMut(usize, f64)) {
        let mut weights: Vec<f64> = self.rows.iter().map(|&row| weight(row)).collect();
        let mut sums = vec![0.0; weights.len()];
        add_rows_below(&self.points, &weights, &mut sums);
        let mirrored: Vec<f64> = self.points.iter().rev().map(|point| -point).collect();
        weights.reverse();
        sums.reverse();
        add_rows_below(&mirrored, &weights, &mut sums);

        let missing: f64 = self.missing.iter().map(|&row| weight(row)).sum();
        let total = missing + weights.iter().sum::<f64>();
        for ((&row, sum), weight) in self.rows.iter().rev().zip(sums).zip(weights) {
            emit(row, self.cap * (sum + missing) + (1.0 - self.cap) * (total - weight));
        }
        self.missing.iter().for_each(|&row| emit(row, total - weight(row)));
    }
}

/// For each point and class, the distance to the last point before it that is of another class.
fn to_rival<'a>(line: impl Iterator<Item = (&'a f64, &'a u32)>) -> impl Iterator<Item = f64> {
    let (mut last, mut rival) = ((f64::INFINITY, u32::MAX), f64::INFINITY.to_bits());
    line.map(move |(&point, &class)| {
        rival = std::hint::select_unpredictable(class == last.1, rival, last.0.to_bits());
        last = (point, class);
        (point - f64::from_bits(rival)).abs()
    })
}

/// Turns the bits of floats into integers in the same order, which sort faster, and back again.
fn ordered(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

/// Adds to each sum Σ weight · max(0, 1 − distance) over the points before it.
///
/// Differences of prefix sums would lose the digits of a small neighbourhood in a large table.
/// With the line cut into cells of one width, every term is a product of non-negative factors.
fn add_rows_below(points: &[f64], weights: &[f64], sums: &mut [f64]) {
    let mut start = 0;
    while start < points.len() {
        let (origin, mut end) = (points[start], start);
        let (mut mass, mut moment) = (0.0, 0.0);
        while end < points.len() && points[end] - origin < 1.0 {
            let offset = points[end] - origin;
            sums[end] += (1.0 - offset) * mass + moment;
            mass += weights[end];
            moment += weights[end] * offset;
            end += 1;
        }
        // Going back through the cell, the reach into the earlier cells only grows.
        let (mut reached, mut mass, mut moment, mut at) = (start, 0.0, 0.0, origin);
        for k in (start..end).rev() {
            let edge = points[k] - 1.0;
            while reached > 0 && points[reached - 1] > edge {
                reached -= 1;
                moment += mass * (at - points[reached]);
                mass += weights[reached];
                at = points[reached];
            }
            sums[k] += moment + mass * (at - edge);
        }
        start = end;
    }
}
