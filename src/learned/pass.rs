//! One pass of query rows over reference rows: predictions, and the gradient of their loss.
//!
//! A query's results depend on no other query, so threads and machines cannot change a bit.

use std::f32::consts::LOG2_E;

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};
use rayon::prelude::*;

use super::lanes::{Floats, LANES, apart, power_of_two, sum};
use crate::error::{require, require_length, reserve};
use crate::relation::require_columns;
use crate::{Cancel, Result};

/// So many queries share each load of a reference column.
const QUERIES: usize = 4;
/// The distances to so many vectors of references stay in the first cache.
const TILE: usize = 32;
/// The distance of a pair that is left out.
const EXCLUDED: f32 = 1e30;
/// From so many halvings to the nearest reference on, a prediction is the prior anyway.
const FARTHEST: f32 = 30.0;

/// A table as points.
#[derive(Clone, Copy)]
pub(crate) struct Points<'a> {
    /// By column, then by row.
    pub(crate) cells: &'a [f32],
    pub(crate) caps: &'a [f32],
    /// By target, then by row. They are centred, so that 0 is the prediction without neighbours.
    pub(crate) targets: &'a [f32],
    /// Rows of one unit never predict each other.
    pub(crate) units: &'a [u32],
}

#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub(crate) columns: &'a [usize],
    /// For each of `models`, the weights of the `columns`. A model costs only as much as it
    /// differs from the one before it.
    pub(crate) weights: &'a [f32],
    pub(crate) models: usize,
    /// The columns by whose weights the last model's loss is differentiated.
    pub(crate) by: &'a [usize],
    pub(crate) queries: &'a [u32],
    pub(crate) references: &'a [u32],
    pub(crate) masses: &'a [f32],
    /// The mass that stands for knowing nothing.
    pub(crate) prior: f32,
}

impl Points<'_> {
    fn rows(&self) -> usize {
        self.units.len()
    }

    pub(crate) fn n_targets(&self) -> usize {
        self.targets.len() / self.rows().max(1)
    }

    fn column(&self, column: usize) -> &[f32] {
        &self.cells[column * self.rows()..][..self.rows()]
    }

    /// The length of one query's results.
    pub(crate) fn width(&self, pass: &Pass) -> usize {
        pass.models * self.n_targets() + pass.by.len() + 2
    }

    /// For each query: every model's predictions; the derivative Σⱼ cⱼ·dⱼ of its squared error by
    /// each weight; then Σⱼ cⱼ and Σⱼ cⱼ², which say what a useless column's derivative would be.
    pub(crate) fn run(&self, pass: &Pass, level: Level, cancel: &Cancel) -> Result<Vec<f32>> {
        self.check(pass)?;
        let (references, width) = (References::gather(self, pass)?, self.width(pass));
        let mut results = reserve(pass.queries.len() * width)?;
        results.resize(pass.queries.len() * width, 0.0);
        let blocks = results.par_chunks_mut(QUERIES * width).zip(pass.queries.par_chunks(QUERIES));
        let worker = || Worker::new(self, pass, &references);
        blocks.with_min_len(4).try_for_each_init(worker, |worker, (out, queries)| {
            let rows = std::array::from_fn(|k| queries[k.min(queries.len() - 1)] as usize);
            dispatch!(level, simd => worker.run(simd, rows));
            out.copy_from_slice(&worker.results[..out.len()]);
            cancel.check()
        })?;
        Ok(results)
    }

    fn check(&self, pass: &Pass) -> Result<()> {
        require_length("the list of points", self.caps.len() * self.rows(), self.cells.len())?;
        require_length("the list of masses", pass.references.len(), pass.masses.len())?;
        require_length(
            "the list of weights",
            pass.models * pass.columns.len(),
            pass.weights.len(),
        )?;
        require_columns(pass.columns.iter().chain(pass.by), self.caps.len())?;
        let last = pass.queries.iter().chain(pass.references).max();
        last.map_or(Ok(()), |&row| require_row(row as usize, self.rows()))
    }
}

pub(super) fn require_row(row: usize, rows: usize) -> Result<()> {
    require(row < rows, "a row's position", "below the number of rows", row as f64)
}

/// The reference rows side by side: the weighted columns, those of `by`, the targets, the masses.
struct References {
    vectors: usize,
    cells: Vec<Floats>,
    /// Where the columns of `by` and the targets start.
    by: usize,
    targets: usize,
    units: Vec<[u32; LANES]>,
}

impl References {
    fn gather(points: &Points, pass: &Pass) -> Result<Self> {
        let vectors = pass.references.len().div_ceil(LANES);
        let by = if pass.by == pass.columns { &[] } else { pass.by };
        let columns = pass.columns.iter().chain(by).map(|&column| points.column(column));
        let sources: Vec<_> = columns.chain(points.targets.chunks(points.rows().max(1))).collect();
        // An odd stride keeps the columns from sharing a few sets of the cache.
        let mut cells = reserve((sources.len() + 1) * (vectors + 1))?;
        cells.resize((sources.len() + 1) * (vectors + 1), Floats::default());
        let (gathered, masses) = cells.split_at_mut(sources.len() * (vectors + 1));
        let lines = gathered.par_chunks_mut(vectors + 1).zip(&sources).with_min_len(64);
        lines.for_each(|(line, source)| {
            let line = bytemuck::cast_slice_mut::<_, f32>(line);
            line.iter_mut().zip(pass.references).for_each(|(x, &row)| *x = source[row as usize]);
        });
        bytemuck::cast_slice_mut(masses)[..pass.masses.len()].copy_from_slice(pass.masses);
        let mut units = vec![[0; LANES]; vectors];
        for (unit, &row) in units.as_flattened_mut().iter_mut().zip(pass.references) {
            *unit = points.units[row as usize];
        }
        let targets = pass.columns.len() + by.len();
        Ok(Self { vectors, cells, by: targets - pass.by.len(), targets, units })
    }

    #[inline(always)]
    fn line(&self, index: usize) -> &[Floats] {
        &self.cells[index * (self.vectors + 1)..][..self.vectors]
    }

    #[inline(always)]
    fn masses(&self) -> &[Floats] {
        &self.cells[self.cells.len() - self.vectors - 1..][..self.vectors]
    }
}

/// A column whose weight changes, with the queries' points in it.
struct Change<'a> {
    theirs: &'a [Floats],
    ours: [f32; QUERIES],
    weight: f32,
    cap: f32,
}

struct Worker<'a> {
    points: &'a Points<'a>,
    pass: &'a Pass<'a>,
    references: &'a References,
    changes: Vec<Change<'a>>,
    /// By vector, then by query: the distance in halvings; and mass times relation, and then c.
    distances: Vec<[Floats; QUERIES]>,
    shares: Vec<[Floats; QUERIES]>,
    results: Vec<f32>,
}

impl<'a> Worker<'a> {
    fn new(points: &'a Points, pass: &'a Pass, references: &'a References) -> Self {
        let distances = vec![[Floats::default(); QUERIES]; references.vectors];
        let (shares, results) = (distances.clone(), vec![0.0; QUERIES * points.width(pass)]);
        Self { points, pass, references, changes: Vec::new(), distances, shares, results }
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, rows: [usize; QUERIES]) {
        self.leave_out(simd, rows);
        let mut per_total = [0.0; QUERIES];
        for model in 0..self.pass.models {
            self.list_changes(rows, model);
            let nearest = self.add_distances(simd);
            per_total = self.relate(simd, nearest);
            self.predict(simd, model, per_total);
        }
        if self.pass.models > 0 && !self.pass.by.is_empty() {
            self.weigh_by_error(simd, rows, per_total);
            self.differentiate(simd, rows);
        }
    }

    /// The one rule of exclusion. The padding has no mass.
    #[inline(always)]
    fn leave_out<S: Simd>(&mut self, simd: S, rows: [usize; QUERIES]) {
        let (near, far) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, EXCLUDED));
        let ours = rows.map(|row| self.points.units[row]);
        let theirs = self.references.units.iter().zip(self.references.masses());
        for (distances, (units, masses)) in self.distances.iter_mut().zip(theirs) {
            let start = masses.load(simd).simd_gt(0.0).select(near, far);
            for (distance, ours) in distances.iter_mut().zip(ours) {
                let is_ours = u32x16::load_array_ref(simd, units).simd_eq(ours);
                is_ours.select(far, start).store_array(&mut distance.0);
            }
        }
    }

    fn list_changes(&mut self, rows: [usize; QUERIES], model: usize) {
        let Pass { columns, weights, .. } = *self.pass;
        self.changes.clear();
        for (k, &column) in columns.iter().enumerate() {
            let before = model.checked_sub(1).map_or(0.0, |last| weights[last * columns.len() + k]);
            let weight = (weights[model * columns.len() + k] - before) * LOG2_E;
            if weight != 0.0 {
                let (ours, cap) = (self.points.column(column), self.points.caps[column]);
                let theirs = self.references.line(k);
                self.changes.push(Change { theirs, ours: rows.map(|row| ours[row]), weight, cap });
            }
        }
    }

    /// The first hot loop. Returns each query's distance to its nearest reference.
    #[inline(always)]
    fn add_distances<S: Simd>(&mut self, simd: S) -> [f32; QUERIES] {
        for (tile, distances) in self.distances.chunks_mut(TILE).enumerate() {
            for &Change { theirs, ours, weight, cap } in &self.changes {
                let cap = f32x16::splat(simd, cap);
                for (distances, theirs) in distances.iter_mut().zip(&theirs[tile * TILE..]) {
                    let theirs = theirs.load(simd);
                    for (sum, ours) in distances.iter_mut().zip(ours) {
                        let before = sum.load(simd);
                        apart(theirs, ours, cap).mul_add(weight, before).store_array(&mut sum.0);
                    }
                }
            }
        }
        let mut nearest = [f32x16::splat(simd, EXCLUDED); QUERIES];
        for distances in &self.distances {
            for q in 0..QUERIES {
                nearest[q] = nearest[q].min(distances[q].load(simd));
            }
        }
        let mut found = [0.0; QUERIES];
        for (found, nearest) in found.iter_mut().zip(nearest) {
            *found = Some(nearest.reduce_min()).filter(|&x| x < EXCLUDED / 2.0).unwrap_or(0.0);
        }
        found
    }

    /// Relations are relative to the nearest reference's, so that none underflows in a wide table.
    /// Returns one over each query's total mass.
    #[inline(always)]
    fn relate<S: Simd>(&mut self, simd: S, nearest: [f32; QUERIES]) -> [f32; QUERIES] {
        let mut per_total = [0.0; QUERIES];
        for q in 0..QUERIES {
            let (mut total, ours) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, nearest[q]));
            let pairs = self.shares.iter_mut().zip(&self.distances).zip(self.references.masses());
            for ((shares, distances), masses) in pairs {
                let share = power_of_two(ours - distances[q].load(simd)) * masses.load(simd);
                share.store_array(&mut shares[q].0);
                total += share;
            }
            let relation = power_of_two(f32x16::splat(simd, -nearest[q].clamp(0.0, FARTHEST)))[0];
            let total = sum(total) + self.pass.prior / relation;
            per_total[q] = if total >= f32::MIN_POSITIVE { 1.0 / total } else { 0.0 };
        }
        per_total
    }

    #[inline(always)]
    fn predict<S: Simd>(&mut self, simd: S, model: usize, per_total: [f32; QUERIES]) {
        let (n_targets, width) = (self.points.n_targets(), self.results.len() / QUERIES);
        for target in 0..n_targets {
            let mut sums = [f32x16::splat(simd, 0.0); QUERIES];
            let values = self.references.line(self.references.targets + target);
            for (shares, values) in self.shares.iter().zip(values) {
                for q in 0..QUERIES {
                    sums[q] = shares[q].load(simd).mul_add(values.load(simd), sums[q]);
                }
            }
            for q in 0..QUERIES {
                self.results[q * width + model * n_targets + target] = sum(sums[q]) * per_total[q];
            }
        }
    }

    /// Turns each share into c = −2 (q − yᵢ)·(yⱼ − q) · share / total.
    #[inline(always)]
    fn weigh_by_error<S: Simd>(
        &mut self,
        simd: S,
        rows: [usize; QUERIES],
        per_total: [f32; QUERIES],
    ) {
        let (n_targets, width) = (self.points.n_targets(), self.results.len() / QUERIES);
        let zero = f32x16::splat(simd, 0.0);
        // The distances are spent, so their place takes the products of errors and targets.
        let mut along = [0.0; QUERIES];
        for target in 0..n_targets {
            let mut errors = [0.0; QUERIES];
            for q in 0..QUERIES {
                let found = self.results[q * width + (self.pass.models - 1) * n_targets + target];
                let truth = self.points.targets[target * self.points.rows() + rows[q]];
                errors[q] = -2.0 * (found - truth) * per_total[q];
                along[q] += errors[q] * found;
            }
            let values = self.references.line(self.references.targets + target);
            for (products, values) in self.distances.iter_mut().zip(values) {
                for q in 0..QUERIES {
                    let so_far = if target == 0 { zero } else { products[q].load(simd) };
                    values.load(simd).mul_add(errors[q], so_far).store_array(&mut products[q].0);
                }
            }
        }
        let (mut sums, mut squares) = ([zero; QUERIES], [zero; QUERIES]);
        for (shares, products) in self.shares.iter_mut().zip(&self.distances) {
            for q in 0..QUERIES {
                let c = (products[q].load(simd) - along[q]) * shares[q].load(simd);
                c.store_array(&mut shares[q].0);
                // A smaller square would be subnormal, which is slow.
                let size = c.abs().max(1e-18);
                (sums[q], squares[q]) = (sums[q] + c, size.mul_add(size, squares[q]));
            }
        }
        for (q, results) in self.results.chunks_mut(width).enumerate() {
            results[width - 2..].copy_from_slice(&[sum(sums[q]), sum(squares[q])]);
        }
    }

    /// The second hot loop.
    #[inline(always)]
    fn differentiate<S: Simd>(&mut self, simd: S, rows: [usize; QUERIES]) {
        let width = self.results.len() / QUERIES;
        let start = width - 2 - self.pass.by.len();
        for (k, &column) in self.pass.by.iter().enumerate() {
            let ours = rows.map(|row| self.points.column(column)[row]);
            let cap = f32x16::splat(simd, self.points.caps[column]);
            let mut sums = [f32x16::splat(simd, 0.0); QUERIES];
            for (c, theirs) in self.shares.iter().zip(self.references.line(self.references.by + k))
            {
                for q in 0..QUERIES {
                    sums[q] =
                        apart(theirs.load(simd), ours[q], cap).mul_add(c[q].load(simd), sums[q]);
                }
            }
            for (q, sums) in sums.into_iter().enumerate() {
                self.results[q * width + start + k] = sum(sums);
            }
        }
    }
}
