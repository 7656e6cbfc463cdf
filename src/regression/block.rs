//! Some rows of a table, as regressors: the terms of the basis, and any that are added later.

use std::borrow::Cow;
use std::io;
use std::sync::{Arc, OnceLock};

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use super::basis::{Basis, DEGREE, Kind, LEVELS, Shape, Terms};
use super::cells::{Picked, Picker};
use super::scratch::{Extent, Scratch};
use super::sums::{LANES, combine, dots};
use super::whitening::{Stage, whiten};
use crate::{Cancel, Result};

/// The sums of squares that [`Block::cross`] gives for a term.
pub(crate) const SQUARES: usize = 2;
/// Whitening is slow, so a block of up to so many cells keeps every term that it has whitened.
const KEPT_CELLS: usize = 1 << 25;

/// A basis that blocks share.
pub(crate) struct Shared {
    shapes: Vec<Shape>,
    categories: Vec<f64>,
    /// The number of each column's first term, and then that of all terms.
    starts: Vec<usize>,
}

impl Shared {
    pub(crate) fn new(shapes: Vec<Shape>, categories: Vec<f64>) -> Self {
        let mut shared = Self { shapes, categories, starts: vec![0] };
        for column in 0..shared.shapes.len() {
            shared.starts.push(shared.starts[column] + shared.basis().column(column).len());
        }
        shared
    }

    pub(crate) fn basis(&self) -> Basis<'_> {
        Basis { shapes: &self.shapes, categories: &self.categories }
    }
}

/// One column's cells.
#[derive(Clone)]
struct Coded {
    codes: Vec<u8>,
    /// Empty if the value is no term.
    values: Vec<f32>,
    /// As for [`Picked`].
    places: Option<Vec<u32>>,
}

impl Coded {
    fn new(terms: Terms, Picked { values, places }: Picked) -> Self {
        let codes = values.iter().map(|&cell| terms.code(cell)).collect();
        let count = terms.value_term().map_or(0, |_| values.len());
        Self { codes, values: values[..count].iter().map(|&x| terms.value(x)).collect(), places }
    }

    /// `places` has each old row's place among the `rows`, if it has one.
    fn take(&self, rows: &[u32], places: &[Option<u32>]) -> Self {
        let (stored, places) = match &self.places {
            None => (Cow::from(rows), None),
            Some(own) => {
                let moved = (0..).zip(own).filter_map(|(k, &row)| Some((k, places[row as usize]?)));
                let (stored, places): (Vec<u32>, _) = moved.unzip();
                (Cow::from(stored), Some(places))
            }
        };
        let values = gathered(&self.values, if self.values.is_empty() { &[] } else { &stored });
        Self { codes: gathered(&self.codes, &stored), values, places }
    }

    fn term(&self, terms: Terms, term: usize, rows: usize) -> Vec<f32> {
        let mut levels = [0.0; 256];
        let kind = terms.kind(term);
        match kind {
            Kind::Polynomial(degree) => {
                levels[..LEVELS].copy_from_slice(&terms.polynomials()[degree])
            }
            Kind::Value => {}
            Kind::Gap => levels[LEVELS] = 1.0,
            Kind::Indicator { own, other } => {
                levels[..terms.gap()].fill(other);
                levels[term] = own;
            }
        }
        let level = |&code: &u8| levels[usize::from(code)];
        let (stored, zero) = match kind {
            Kind::Value => (self.values.clone(), terms.value(0.0)),
            _ => (self.codes.iter().map(level).collect(), level(&terms.code(0.0))),
        };
        let Some(places) = &self.places else { return stored };
        let mut all = vec![zero; rows];
        places.iter().zip(stored).for_each(|(&place, cell)| all[place as usize] = cell);
        all
    }

    /// Puts the sums of eight vectors by code in `sums`. Returns their sums of products with the
    /// value to a `POWER`.
    #[inline(always)]
    fn tally<S: Simd, const POWER: i32>(
        &self,
        simd: S,
        terms: Terms,
        panel: &Panel,
        sums: &mut [f64x8<S>],
    ) -> f64x8<S> {
        let none = f64x8::splat(simd, 0.0);
        sums.fill(none);
        let power = |value: f32| f64::from(value).powi(POWER);
        let Some(places) = &self.places else {
            for (&code, row) in self.codes.iter().zip(&panel.rows) {
                sums[usize::from(code)] += widened(simd, row);
            }
            // Four sums, so that none waits for the one before it.
            let ((values, rest), mut parts) = (self.values.as_chunks::<4>(), [none; 4]);
            for (values, rows) in values.iter().zip(panel.rows.as_chunks::<4>().0) {
                for k in 0..4 {
                    parts[k] = widened(simd, &rows[k]).mul_add(power(values[k]), parts[k]);
                }
            }
            let mut of_value = (parts[0] + parts[1]) + (parts[2] + parts[3]);
            for (&value, row) in rest.iter().zip(&panel.rows[4 * values.len()..]) {
                of_value = widened(simd, row).mul_add(power(value), of_value);
            }
            return of_value;
        };
        let (mut rest, mut of_value) = (f64x8::load_array(simd, panel.totals), none);
        for (k, &place) in places.iter().enumerate() {
            let row = widened(simd, &panel.rows[place as usize]);
            sums[usize::from(self.codes[k])] += row;
            of_value = row.mul_add(self.values.get(k).map_or(0.0, |&x| power(x)), of_value);
            rest -= row;
        }
        sums[usize::from(terms.code(0.0))] += rest;
        rest.mul_add(terms.value_term().map_or(0.0, |_| power(terms.value(0.0))), of_value)
    }

    /// For each term, its sums of products with the vectors of the panels, and its square's with
    /// those of `weights`.
    #[inline(always)]
    fn cross<S: Simd>(
        &self,
        simd: S,
        terms: Terms,
        panels: &[Panel],
        weights: &Panel,
        out: &mut [f64],
    ) {
        let (width, gap) = (out.len() / terms.len(), terms.gap());
        let levels = (!terms.is_nominal()).then(|| terms.polynomials());
        let none = f64x8::splat(simd, 0.0);
        let mut sums = vec![none; gap + 1];
        for index in 0..=panels.len() {
            let (of_value, power, range) = match panels.get(index) {
                Some(panel) => {
                    let range = index * LANES..(width - SQUARES).min((index + 1) * LANES);
                    (self.tally::<S, 1>(simd, terms, panel, &mut sums), false, range)
                }
                None => (
                    self.tally::<S, 2>(simd, terms, weights, &mut sums),
                    true,
                    width - SQUARES..width,
                ),
            };
            let raised = |x: f32| f64::from(x) * if power { f64::from(x) } else { 1.0 };
            // All polynomials at once, so that no sum waits for its last step.
            let (mut known, mut of_ranks) = (none, [none; DEGREE]);
            for (code, &sum) in sums[..gap].iter().enumerate() {
                known += sum;
                if let Some(levels) = &levels {
                    for (total, levels) in of_ranks.iter_mut().zip(levels) {
                        *total = sum.mul_add(raised(levels[code]), *total);
                    }
                }
            }
            for (term, out) in out.chunks_mut(width).enumerate() {
                let sum = match terms.kind(term) {
                    Kind::Polynomial(degree) => of_ranks[degree],
                    Kind::Value => of_value,
                    Kind::Gap => sums[gap],
                    Kind::Indicator { own, other } => {
                        sums[term] * raised(own) + (known - sums[term]) * raised(other)
                    }
                };
                out[range.clone()].copy_from_slice(&sum.to_array()[..range.len()]);
            }
        }
    }
}

/// Where a block holds a column.
enum Stored {
    InMemory(Coded),
    OnDisk { scratch: Arc<Scratch>, codes: Extent, values: Extent, places: Option<Extent> },
}

impl Stored {
    fn new(coded: Coded, scratch: Option<&Arc<Scratch>>) -> io::Result<Self> {
        let Some(scratch) = scratch else { return Ok(Self::InMemory(coded)) };
        Ok(Self::OnDisk {
            scratch: scratch.clone(),
            codes: scratch.write(&coded.codes)?,
            values: scratch.write(&coded.values)?,
            places: coded.places.map(|places| scratch.write(&places)).transpose()?,
        })
    }

    fn scratch(&self) -> Option<&Arc<Scratch>> {
        match self {
            Self::InMemory(_) => None,
            Self::OnDisk { scratch, .. } => Some(scratch),
        }
    }

    /// Without `with_values`, those may be left out.
    fn read(&self, with_values: bool) -> Cow<'_, Coded> {
        match self {
            Self::InMemory(coded) => Cow::Borrowed(coded),
            Self::OnDisk { scratch, codes, values, places } => Cow::Owned(Coded {
                codes: scratch.read(*codes),
                values: if with_values { scratch.read(*values) } else { Vec::new() },
                places: places.map(|places| scratch.read(places)),
            }),
        }
    }
}

#[inline(always)]
fn widened<S: Simd>(simd: S, cells: &[f32; LANES]) -> f64x8<S> {
    let mut wide = [0.0; LANES];
    wide.iter_mut().zip(cells).for_each(|(wide, &cell)| *wide = f64::from(cell));
    f64x8::load_array(simd, wide)
}

/// Up to eight vectors side by side.
struct Panel {
    rows: Vec<[f32; LANES]>,
    totals: [f64; LANES],
}

impl Panel {
    fn new(vectors: &[Vec<f64>], roots: &[f32]) -> Self {
        let (mut rows, mut totals) = (vec![[0.0; LANES]; roots.len()], [0.0; LANES]);
        for (lane, vector) in vectors.iter().enumerate() {
            for ((row, &cell), &root) in rows.iter_mut().zip(vector).zip(roots) {
                row[lane] = cell as f32 * root;
                totals[lane] += f64::from(row[lane]);
            }
        }
        Self { rows, totals }
    }
}

/// Where a block holds a regressor that is no term.
enum Added {
    InMemory(Vec<f32>),
    OnDisk(Arc<Scratch>, Extent),
}

/// Every regressor is whitened, and is then multiplied by the roots of the rows' weights.
pub(crate) struct Block {
    shared: Arc<Shared>,
    columns: Arc<Vec<Stored>>,
    roots: Vec<f32>,
    stages: Vec<Stage>,
    kept: Vec<OnceLock<Vec<f32>>>,
    added: Vec<Added>,
}

impl Block {
    fn new(shared: Arc<Shared>, columns: Vec<Stored>, roots: Vec<f32>) -> Self {
        let (stages, kept, added) = Default::default();
        Self { shared, columns: Arc::new(columns), roots, stages, kept, added }
    }

    /// A block for each of the picker's parts, with its `roots`, from one pass over each column.
    /// The basis is that of the `columns`. With a `scratch`, their cells are held there.
    pub(crate) fn of_parts(
        shared: &Arc<Shared>,
        picker: &Picker,
        columns: &[usize],
        roots: Vec<Vec<f32>>,
        scratch: Option<Scratch>,
        cancel: &Cancel,
    ) -> io::Result<Vec<Self>> {
        let (width, basis, scratch) = (picker.tile(), shared.basis(), scratch.map(Arc::new));
        let tiles = columns.par_chunks(width).enumerate().map(|(tile, columns)| {
            cancel.check().map_err(io::Error::other)?;
            let mut found = Vec::new();
            picker.pick(columns, |part, picked| {
                for (k, picked) in (width * tile..).zip(picked) {
                    let coded = Coded::new(basis.column(k), picked);
                    found.push(Stored::new(coded, scratch.as_ref()).map(|stored| (part, stored)));
                }
            });
            found.into_iter().collect()
        });
        let tiles: Vec<Vec<_>> = tiles.collect::<io::Result<_>>()?;
        let mut parts = Vec::from_iter(roots.iter().map(|_| Vec::with_capacity(columns.len())));
        tiles.into_iter().flatten().for_each(|(part, stored)| parts[part].push(stored));
        let parts = parts.into_iter().zip(roots);
        Ok(parts.map(|(columns, roots)| Self::new(shared.clone(), columns, roots)).collect())
    }

    /// The same cells under another whitening, without the added regressors.
    /// If it is the table's only block, it may keep the terms that it has spelled out.
    pub(crate) fn whitened(&self, stages: Vec<Stage>, is_alone: bool) -> Self {
        let (shared, columns, roots) =
            (self.shared.clone(), self.columns.clone(), self.roots.clone());
        let kept = vec![OnceLock::new(); if is_alone { self.n_terms() } else { 0 }];
        Self { shared, columns, roots, stages, kept, added: Vec::new() }
    }

    /// These ascending rows, with the terms only. They are held where these are.
    pub(crate) fn take(&self, rows: &[u32]) -> io::Result<Self> {
        let mut places = vec![None; self.n_rows()];
        rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = Some(place));
        let taken = |old: &Stored| Stored::new(old.read(true).take(rows, &places), old.scratch());
        let columns = self.columns.par_iter().with_min_len(64).map(taken);
        let columns = columns.collect::<io::Result<_>>()?;
        Ok(Self::new(self.shared.clone(), columns, gathered(&self.roots, rows)))
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.roots.len()
    }

    pub(crate) fn roots(&self) -> &[f32] {
        &self.roots
    }

    pub(crate) fn n_terms(&self) -> usize {
        self.shared.starts[self.columns.len()]
    }

    pub(crate) fn n_regressors(&self) -> usize {
        self.n_terms() + self.added.len()
    }

    /// One that was made from whitened variables is not whitened again. All are held where the
    /// cells are.
    pub(crate) fn add(&mut self, mut variables: Vec<Vec<f32>>, is_white: bool) -> io::Result<()> {
        let stages = if is_white { &[] } else { &self.stages[..] };
        variables.par_chunks_mut(LANES).for_each(|some| self.finish(stages, some));
        let scratch = self.columns.first().and_then(Stored::scratch);
        for values in variables {
            self.added.push(match scratch {
                Some(scratch) => Added::OnDisk(scratch.clone(), scratch.write(&values)?),
                None => Added::InMemory(values),
            });
        }
        Ok(())
    }

    fn finish(&self, stages: &[Stage], variables: &mut [Vec<f32>]) {
        whiten(stages, variables);
        for values in variables {
            values.iter_mut().zip(&self.roots).for_each(|(cell, root)| *cell *= root);
        }
    }

    /// A term as it is, before the whitening and the weights.
    pub(crate) fn plain(&self, term: usize) -> Vec<f32> {
        let column = self.shared.starts.partition_point(|&start| start <= term) - 1;
        let terms = self.shared.basis().column(column);
        let term = term - self.shared.starts[column];
        self.columns[column].read(terms.value_term() == Some(term)).term(terms, term, self.n_rows())
    }

    /// On this thread. `will_recur` says that they are worth keeping.
    pub(crate) fn some_regressors(
        &self,
        regressors: &[usize],
        will_recur: bool,
    ) -> Vec<Cow<'_, [f32]>> {
        let stored = |regressor: usize| match regressor.checked_sub(self.n_terms()) {
            Some(index) => Some(match &self.added[index] {
                Added::InMemory(values) => Cow::from(values),
                Added::OnDisk(scratch, extent) => Cow::from(scratch.read(*extent)),
            }),
            None => self.kept.get(regressor).and_then(OnceLock::get).map(Cow::from),
        };
        let mut found = Vec::from_iter(regressors.iter().copied().map(stored));
        let missing = Vec::from_iter((0..regressors.len()).filter(|&k| found[k].is_none()));
        let is_small = self.n_terms() * self.n_rows() <= KEPT_CELLS;
        let keeps = will_recur || is_small && !self.stages.is_empty();
        for missing in missing.chunks(LANES) {
            let mut made = Vec::from_iter(missing.iter().map(|&k| self.plain(regressors[k])));
            self.finish(&self.stages, &mut made);
            for (&k, values) in missing.iter().zip(made) {
                found[k] = Some(match self.kept.get(regressors[k]).filter(|_| keeps) {
                    Some(place) => Cow::from(&place.get_or_init(|| values)[..]),
                    None => Cow::from(values),
                });
            }
        }
        found.into_iter().flatten().collect()
    }

    pub(crate) fn regressors(&self, regressors: &[usize]) -> Vec<Cow<'_, [f32]>> {
        regressors
            .par_chunks(LANES)
            .flat_map_iter(|regressors| self.some_regressors(regressors, true))
            .collect()
    }

    /// For each set of `coef`, the sum of coefficient times regressor.
    pub(crate) fn combine(&self, regressors: &[usize], coef: &[&[f64]]) -> Vec<Vec<f64>> {
        let regressors = self.regressors(regressors);
        let (regressors, n_rows) = (slices(&regressors), self.n_rows());
        coef.par_chunks(4).flat_map_iter(|coef| combine(&regressors, coef, n_rows)).collect()
    }

    /// For each of `all` after the `known` ones, its sum of products with every one up to itself.
    /// The rest of the matrix is left at 0, or nearly all of it.
    pub(crate) fn gram(&self, all: &[usize], known: usize) -> Vec<f64> {
        const BAND: usize = 16;
        let held = self.regressors(all);
        let (all, size) = (slices(&held), all.len());
        let mut sums = vec![0.0; (size - known) * size];
        sums.par_chunks_mut(BAND * size).enumerate().for_each(|(band, sums)| {
            let (start, end) = (known + BAND * band, known + BAND * band + sums.len() / size);
            let found = dots(&all[start..end], &all[..end]);
            let pairs = sums.chunks_mut(size).zip(found.chunks(end));
            pairs.for_each(|(sums, found)| sums[..end].copy_from_slice(found));
        });
        sums
    }

    /// For every term a of the basis: Σ a v for each of the `vectors`, Σ a², and Σ a² s. Here s is
    /// the sum of the squares of the first `n_residuals` vectors.
    pub(crate) fn cross(
        &self,
        vectors: &[Vec<f64>],
        n_residuals: usize,
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        let mut spread = vec![0.0; self.n_rows()];
        for residuals in &vectors[..n_residuals] {
            spread.iter_mut().zip(residuals).for_each(|(sum, x)| *sum += x * x);
        }
        let mut sums = vec![0.0; self.n_terms() * (vectors.len() + SQUARES)];
        match self.stages.is_empty() {
            true => self.cross_by_code(vectors, &spread, &mut sums, cancel)?,
            false => self.cross_by_term(vectors, &spread, &mut sums, cancel)?,
        }
        Ok(sums)
    }

    /// All of a column's terms cost one pass over its codes, or over its stored cells.
    fn cross_by_code(
        &self,
        vectors: &[Vec<f64>],
        spread: &[f64],
        mut sums: &mut [f64],
        cancel: &Cancel,
    ) -> Result<()> {
        let panels =
            Vec::from_iter(vectors.chunks(LANES).map(|some| Panel::new(some, &self.roots)));
        let roots = Vec::from_iter(self.roots.iter().map(|&root| f64::from(root)));
        let spread = Vec::from_iter(roots.iter().zip(spread).map(|(root, s)| root * s));
        let (weights, basis) = (Panel::new(&[roots, spread], &self.roots), self.shared.basis());
        let sizes = self
            .shared
            .starts
            .windows(2)
            .map(|ends| (ends[1] - ends[0]) * (vectors.len() + SQUARES));
        let parts =
            Vec::from_iter(sizes.map(|size| sums.split_off_mut(..size).unwrap_or_default()));
        parts.into_par_iter().enumerate().filter(|(_, out)| !out.is_empty()).try_for_each(
            |(k, out)| {
                let (column, terms) = (self.columns[k].read(true), basis.column(k));
                dispatch!(Level::new(), simd => column.cross(simd, terms, &panels, &weights, out));
                cancel.check()
            },
        )
    }

    fn cross_by_term(
        &self,
        vectors: &[Vec<f64>],
        spread: &[f64],
        sums: &mut [f64],
        cancel: &Cancel,
    ) -> Result<()> {
        let narrow = |vector: &Vec<f64>| Cow::from_iter(vector.iter().map(|&cell| cell as f32));
        let (vectors, width) =
            (Vec::from_iter(vectors.iter().map(narrow)), vectors.len() + SQUARES);
        sums.par_chunks_mut(LANES * width).enumerate().try_for_each(|(part, sums)| {
            let numbers = Vec::from_iter((LANES * part..).take(sums.len() / width));
            let terms = self.some_regressors(&numbers, false);
            let found = with_squares(&slices(&terms), &slices(&vectors));
            for ((sums, found), term) in
                sums.chunks_mut(width).zip(found.chunks(width - 1)).zip(terms)
            {
                sums[..width - 1].copy_from_slice(found);
                sums[width - 1] = term.iter().zip(spread).map(|(&a, s)| f64::from(a * a) * s).sum();
            }
            cancel.check()
        })
    }
}

fn gathered<T: Copy>(cells: &[T], places: &[u32]) -> Vec<T> {
    places.iter().map(|&place| cells[place as usize]).collect()
}

pub(crate) fn slices<'a>(regressors: &'a [Cow<[f32]>]) -> Vec<&'a [f32]> {
    regressors.iter().map(Cow::as_ref).collect()
}

/// For each of `regressors`: its sums of products with the `others`, and with itself.
pub(crate) fn with_squares(regressors: &[&[f32]], others: &[&[f32]]) -> Vec<f64> {
    let mut sums = Vec::new();
    for regressors in regressors.chunks(LANES) {
        let found = dots(regressors, &[others, regressors].concat());
        for (k, found) in found.chunks(others.len() + regressors.len()).enumerate() {
            sums.extend(found[..others.len()].iter().chain([&found[others.len() + k]]));
        }
    }
    sums
}
