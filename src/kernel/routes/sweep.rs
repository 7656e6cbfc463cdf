//! Reductions under a single column, in O(n log n): sort the rows and sweep along them.

use std::array::from_fn;

use rayon::prelude::*;

use crate::Result;
use crate::kernel::job::{Change, Job};
use crate::kernel::layout::sorted::Line;
use crate::kernel::results::{Reduction, Results};

pub(crate) fn applies(job: &Job) -> bool {
    let Change::Add { columns, .. } = job.change else { return false };
    // About where sorting becomes cheaper than comparing all pairs.
    let fewest_rows = match job.reduction {
        Reduction::Conflict(_) if job.space.target.is_none() => 600,
        Reduction::ClassSums if job.space.target.is_none() => {
            400 + 50 * job.space.table.target.classes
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
            Reduction::ClassSums if table.target.classes <= 2 => {
                line.class_sums::<2>(job, results)?
            }
            Reduction::ClassSums => line.class_sums::<4>(job, results)?,
            Reduction::Moment(z) => line.sums(
                |row| [job.space.weights[row] * z[row], job.space.weights[row]],
                |row, sums| [results.own[row], results.other[row]] = sums,
            ),
            _ => line.conflicts(labels, &mut results.strongest),
        }
        job.emit_lane(lane, results);
        Ok(())
    })
}

impl Line {
    /// Sweeps for `N` classes at a time.
    fn class_sums<const N: usize>(&self, job: &Job, results: &mut Results) -> Result<()> {
        let (target, weights) = (&job.space.table.target, &job.space.weights);
        for first in (0..target.classes).step_by(N) {
            job.cancel.check()?;
            let is_in = |row: usize, k: usize| target.labels[row] as usize == first + k;
            self.sums::<N>(
                |row| from_fn(|k| weights[row] * f64::from(is_in(row, k))),
                |row, sums| {
                    let own = (target.labels[row] as usize).wrapping_sub(first);
                    // Adding nothing for the row's own class is quicker than a branch round it.
                    for (k, sum) in sums.iter().enumerate() {
                        results.add_class(row, &[sum * f64::from(k != own)], false);
                    }
                    if let Some(&sum) = sums.get(own) {
                        results.add_class(row, &[sum], true);
                    }
                },
            );
        }
        Ok(())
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
    fn sums<const N: usize>(
        &self,
        weight: impl Fn(usize) -> [f64; N],
        mut emit: impl FnMut(usize, [f64; N]),
    ) {
        let mut weights: Vec<_> = self.rows.iter().map(|&row| weight(row)).collect();
        let mut sums = vec![[0.0; N]; weights.len()];
        add_rows_below(&self.points, &weights, &mut sums);
        let mirrored: Vec<f64> = self.points.iter().rev().map(|point| -point).collect();
        weights.reverse();
        sums.reverse();
        add_rows_below(&mirrored, &weights, &mut sums);

        let missing = self.missing.iter().map(|&row| weight(row)).fold([0.0; N], plus);
        let total = plus(missing, weights.iter().copied().fold([0.0; N], plus));
        for ((&row, sum), weight) in self.rows.iter().rev().zip(sums).zip(weights) {
            let far = |k: usize| (1.0 - self.cap) * (total[k] - weight[k]);
            emit(row, from_fn(|k| self.cap * (sum[k] + missing[k]) + far(k)));
        }
        self.missing.iter().for_each(|&row| emit(row, plus(total, times(weight(row), -1.0))));
    }
}

fn plus<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|k| a[k] + b[k])
}

fn times<const N: usize>(a: [f64; N], factor: f64) -> [f64; N] {
    from_fn(|k| a[k] * factor)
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

/// Adds to each sum Σ weight · max(0, 1 − distance) over the points before it.
///
/// Differences of prefix sums would lose the digits of a small neighbourhood in a large table.
/// With the line cut into cells of one width, every term is a product of non-negative factors.
fn add_rows_below<const N: usize>(points: &[f64], weights: &[[f64; N]], sums: &mut [[f64; N]]) {
    let mut start = 0;
    while start < points.len() {
        let (origin, mut end) = (points[start], start);
        let (mut mass, mut moment) = ([0.0; N], [0.0; N]);
        while end < points.len() && points[end] - origin < 1.0 {
            let offset = points[end] - origin;
            sums[end] = plus(sums[end], plus(times(mass, 1.0 - offset), moment));
            mass = plus(mass, weights[end]);
            moment = plus(moment, times(weights[end], offset));
            end += 1;
        }
        // Going back through the cell, the reach into the earlier cells only grows.
        let (mut reached, mut mass, mut moment, mut at) = (start, [0.0; N], [0.0; N], origin);
        for k in (start..end).rev() {
            let edge = points[k] - 1.0;
            while reached > 0 && points[reached - 1] > edge {
                reached -= 1;
                moment = plus(moment, times(mass, at - points[reached]));
                mass = plus(mass, weights[reached]);
                at = points[reached];
            }
            sums[k] = plus(sums[k], plus(moment, times(mass, at - edge)));
        }
        start = end;
    }
}
