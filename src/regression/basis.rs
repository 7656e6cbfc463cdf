//! The terms of each column.
//!
//! A number has the orthonormal polynomials of its rank, its value itself, and a mark for gaps.
//! Categories have an indicator each. All but the value depend on the cell through one byte, its
//! code, so a sum over rows is a sum over codes.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::cells::{Cells, Picked};
use crate::learned::scale::sorted;
use crate::{Cancel, Result};

/// Ranks are rounded to so many levels.
pub(crate) const LEVELS: usize = 64;
pub(crate) const DEGREE: usize = 5;
/// The commonest categories have an indicator, if they have two rows.
const MOST_INDICATORS: usize = 250;
/// This share of each tail is pulled in before a value's deviation is taken.
const TAIL: f64 = 0.01;
/// A value is cut off at so many of those deviations, or where its tail ends if that is further.
const CLIP: f64 = 8.0;
/// A tail ends before a cell that lies so many times as far from the centre as the one before it.
const LEAP: f64 = 3.0;

/// What is fitted of one column. All fields are floats, so that numpy can hold an array of them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Shape {
    /// How many terms of each kind it has, in their order: the first polynomial, the value, the
    /// other polynomials, the gap; or else the indicators.
    degree: f64,
    has_value: f64,
    has_gap: f64,
    indicators: f64,
    /// How many distinct cells it had, a gap being one; and how many were infinite.
    distinct: f64,
    infinite: f64,
    /// For categories: how many there are, and where their codes, then their shares, are listed.
    categories: f64,
    offset: f64,
    /// The value is x/2 less the centre, over the scale; cut off; and standardised.
    centre: f64,
    scale: f64,
    mean: f64,
    deviation: f64,
    /// The polynomials' recurrence: Pⱼ₊₁ = ((u − αⱼ) Pⱼ − βⱼ₋₁ Pⱼ₋₁) / βⱼ.
    alphas: [f64; DEGREE],
    betas: [f64; DEGREE],
    /// A number's code is the count of cuts at or below it. The last is always infinite.
    cuts: [f64; LEVELS],
}

#[derive(Clone, Copy)]
pub(crate) struct Basis<'a> {
    pub(crate) shapes: &'a [Shape],
    pub(crate) categories: &'a [f64],
}

/// One column of a [`Basis`].
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    shape: &'a Shape,
    /// Each category's code, and the share of the rows that each indicator marks.
    codes: &'a [f64],
    shares: &'a [f64],
}

impl<'a> Basis<'a> {
    pub(crate) fn column(&self, column: usize) -> Terms<'a> {
        let shape = &self.shapes[column];
        shape.terms(&self.categories[shape.offset as usize..])
    }
}

impl Shape {
    fn terms<'a>(&'a self, listed: &'a [f64]) -> Terms<'a> {
        let (codes, rest) = listed.split_at(self.categories as usize);
        Terms { shape: self, codes, shares: &rest[..self.indicators as usize] }
    }

    fn clipped(&self, cell: f64) -> f64 {
        ((cell / 2.0 - self.centre) / self.scale).clamp(-CLIP, CLIP)
    }
}

impl Terms<'_> {
    pub(crate) fn len(&self) -> usize {
        let Shape { degree, has_value, has_gap, indicators, .. } = *self.shape;
        (degree + has_value + has_gap + indicators) as usize
    }

    pub(crate) fn is_nominal(&self) -> bool {
        !self.codes.is_empty()
    }

    /// Which term is the value.
    pub(crate) fn value_term(&self) -> Option<usize> {
        (self.shape.has_value > 0.0).then_some(1)
    }

    /// The highest code: that of a missing number or an unknown category. At it, every term but
    /// the mark for gaps is at its mean, 0.
    pub(crate) fn gap(&self) -> usize {
        if self.is_nominal() { self.shares.len() + 1 } else { LEVELS }
    }

    #[inline]
    pub(crate) fn code(&self, cell: f64) -> u8 {
        if !cell.is_finite() {
            return self.gap() as u8;
        }
        if self.is_nominal() {
            let known = self.codes.get(cell as usize).filter(|_| cell >= 0.0);
            return known.map_or(self.gap() as u8, |&code| code as u8);
        }
        let below =
            |code: usize, step| code + step * usize::from(self.shape.cuts[code + step - 1] <= cell);
        [32, 16, 8, 4, 2, 1].into_iter().fold(0, below) as u8
    }

    #[inline]
    pub(crate) fn value(&self, cell: f64) -> f32 {
        let standard = (self.shape.clipped(cell) - self.shape.mean) / self.shape.deviation;
        if cell.is_finite() { standard as f32 } else { 0.0 }
    }

    pub(crate) fn kind(&self, term: usize) -> Kind {
        if let Some(share) = self.shares.get(term) {
            let deviation = (share * (1.0 - share)).sqrt();
            let (own, other) = ((1.0 - share) / deviation, -share / deviation);
            return Kind::Indicator { own: own as f32, other: other as f32 };
        }
        let degree = term - usize::from(self.value_term().is_some_and(|value| term > value));
        match self.value_term() == Some(term) {
            true => Kind::Value,
            false if degree < self.shape.degree as usize => Kind::Polynomial(degree),
            false => Kind::Gap,
        }
    }

    /// Of a numeric column: by degree, then by code. Those that it lacks are 0.
    pub(crate) fn polynomials(&self) -> [[f32; LEVELS]; DEGREE] {
        let (shape, mut levels) = (self.shape, [[0.0; LEVELS]; DEGREE]);
        let mut polynomials = Polynomials::new();
        for (degree, levels) in levels.iter_mut().enumerate().take(shape.degree as usize) {
            polynomials.advance(shape.alphas[degree], |_| shape.betas[degree]);
            *levels = polynomials.last.map(|x| x as f32);
        }
        levels
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// From 0 for the first.
    Polynomial(usize),
    Value,
    Gap,
    /// Its level in its own category, and in the others.
    Indicator {
        own: f32,
        other: f32,
    },
}

/// Two orthogonal polynomials in a row, at each level of the rank.
struct Polynomials {
    before: [f64; LEVELS],
    last: [f64; LEVELS],
    beta: f64,
}

impl Polynomials {
    fn new() -> Self {
        Self { before: [0.0; LEVELS], last: [1.0; LEVELS], beta: 0.0 }
    }

    fn rank(code: usize) -> f64 {
        (2 * code + 1) as f64 / LEVELS as f64 - 1.0
    }

    fn advance(&mut self, alpha: f64, norm: impl FnOnce(&[f64; LEVELS]) -> f64) {
        let next = |k| (Self::rank(k) - alpha) * self.last[k] - self.beta * self.before[k];
        let next: [f64; LEVELS] = std::array::from_fn(next);
        self.beta = norm(&next);
        let factor = 1.0 / self.beta;
        (self.before, self.last) = (self.last, next.map(|x| x * factor));
    }
}

/// A fitted basis, and for each row a hash of its codes.
pub(crate) struct Fitted {
    pub(crate) shapes: Vec<Shape>,
    pub(crate) categories: Vec<f64>,
    pub(crate) hashes: Vec<u64>,
}

/// Fits the `columns`, each with whether it is nominal. `seeds` tell rows apart by their targets.
///
/// Nothing here depends on the order of the rows, on a number's unit or on a category's name.
pub(crate) fn fit(
    cells: Cells,
    columns: &[usize],
    is_nominal: &[bool],
    seeds: &[u64],
    cancel: &Cancel,
) -> Result<Fitted> {
    let rows = Vec::from_iter(0..seeds.len() as u32);
    let whole = [&rows[..]];
    let (picker, mut shapes) = (cells.picker(&whole), vec![Shape::zeroed(); columns.len()]);
    let width = picker.tile();
    let tiles = shapes.par_chunks_mut(width).zip(columns.par_chunks(width)).enumerate();
    let start = || (Hashes::new(rows.len()), Vec::new());
    let parts = tiles.try_fold(start, |(mut hashes, mut lists), (tile, (shapes, columns))| {
        let mut all = Vec::new();
        picker.pick(columns, |_, picked| all = picked);
        for (k, (shape, picked)) in shapes.iter_mut().zip(all).enumerate() {
            let (index, mut list) = (width * tile + k, Vec::new());
            *shape = match is_nominal[index] {
                true => of_categories(&picked, seeds, &mut list),
                false => of_numbers(&picked, rows.len()),
            };
            hashes.add(shape.terms(&list), &picked, index);
            lists.extend(is_nominal[index].then_some((index, list)));
        }
        cancel.check().map(|()| (hashes, lists))
    });
    let (hashes, lists) = parts.try_reduce(start, |(ours, mut lists), (theirs, more)| {
        lists.extend(more);
        Ok((ours.joined(theirs), lists))
    })?;
    let mut categories = Vec::new();
    for (index, list) in lists {
        shapes[index].offset = categories.len() as f64;
        categories.extend(list);
    }
    let hashes = hashes.rows.iter().zip(seeds);
    let hashes = hashes.map(|(&row, &seed)| mix(row.wrapping_add(mix(seed)))).collect();
    Ok(Fitted { shapes, categories, hashes })
}

/// The finaliser of SplitMix64.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Sums that wrap around, and so do not depend on the order of their terms.
struct Hashes {
    rows: Vec<u64>,
    /// What a row of zeros gets from the sparse columns. It is added when two parts are joined.
    shared: u64,
}

impl Hashes {
    fn new(rows: usize) -> Self {
        Self { rows: vec![0; rows], shared: 0 }
    }

    fn add(&mut self, terms: Terms, picked: &Picked, column: usize) {
        let hash = |cell| mix((column as u64 + 1) << 8 | u64::from(terms.code(cell)));
        match &picked.places {
            _ if terms.len() == 0 => {}
            None => {
                let cells = self.rows.iter_mut().zip(&picked.values);
                cells.for_each(|(row, &cell)| *row = row.wrapping_add(hash(cell)));
            }
            Some(places) => {
                let zero = hash(0.0);
                self.shared = self.shared.wrapping_add(zero);
                for (&place, &cell) in places.iter().zip(&picked.values) {
                    let row = &mut self.rows[place as usize];
                    *row = row.wrapping_add(hash(cell).wrapping_sub(zero));
                }
            }
        }
    }

    fn joined(mut self, other: Self) -> Self {
        let shared = std::mem::take(&mut self.shared).wrapping_add(other.shared);
        let pairs = self.rows.iter_mut().zip(other.rows);
        pairs.for_each(|(ours, theirs)| *ours = ours.wrapping_add(theirs).wrapping_add(shared));
        self
    }
}

/// Lists each category's code, the commonest first, and then the indicators' shares.
fn of_categories(picked: &Picked, seeds: &[u64], list: &mut Vec<f64>) -> Shape {
    let mut cells = picked.values.clone();
    if let Some(places) = &picked.places {
        cells = vec![0.0; seeds.len()];
        places.iter().zip(&picked.values).for_each(|(&at, &cell)| cells[at as usize] = cell);
    }
    let size = cells.iter().fold(0, |most, &cell| most.max(cell as usize)) + 1;
    // Equally common categories are ordered by their rows' targets.
    let mut tallies = vec![(0_usize, 0_u64); size];
    for (&cell, &seed) in cells.iter().zip(seeds) {
        let (count, hash) = &mut tallies[cell as usize];
        (*count, *hash) = (*count + 1, hash.wrapping_add(mix(seed)));
    }
    let mut order = Vec::from_iter(0..size);
    order.sort_by_key(|&category| std::cmp::Reverse(tallies[category]));
    let counts = order.iter().map(|&category| tallies[category].0);
    let distinct = counts.clone().filter(|&count| count > 0).count();
    // Of two categories, one says it all.
    let most = if distinct <= 2 { distinct.saturating_sub(1) } else { MOST_INDICATORS };
    let marked = counts.clone().take(most).filter(|&count| count > 1).count();
    list.resize(size, 0.0);
    for (rank, &category) in order.iter().enumerate() {
        list[category] = if rank < distinct { rank.min(marked) } else { marked + 1 } as f64;
    }
    list.extend(counts.take(marked).map(|count| count as f64 / cells.len() as f64));
    let (indicators, categories) = (marked as f64, size as f64);
    Shape { indicators, categories, distinct: distinct as f64, ..Shape::zeroed() }
}

/// The distinct numbers in order, each with its share of them all.
fn runs(picked: &Picked, rows: usize) -> (Vec<(f64, f64)>, usize) {
    let present = picked.values.iter().filter(|cell| cell.is_finite());
    let cells = sorted(present.map(|cell| cell + 0.0).collect());
    let zeros = rows - picked.values.len();
    let total = cells.len() + zeros;
    let share = |count: usize| count as f64 / total as f64;
    let mut runs = Vec::from_iter(cells.chunk_by(f64::eq).map(|run| (run[0], share(run.len()))));
    if zeros > 0 {
        runs.insert(runs.partition_point(|&(cell, _)| cell < 0.0), (0.0, share(zeros)));
    }
    (runs, total)
}

fn of_numbers(picked: &Picked, rows: usize) -> Shape {
    let ((runs, present), mut shape) = (runs(picked, rows), Shape::zeroed());
    shape.infinite = picked.values.iter().filter(|cell| cell.is_infinite()).count() as f64;
    shape.distinct = (runs.len() + usize::from(present < rows)) as f64;
    shape.has_gap = f64::from(0 < present && present < rows);
    shape.cuts = [f64::INFINITY; LEVELS];

    let (mut shares, mut below, mut cut, mut previous) = ([0.0; LEVELS], 0.0, 0, f64::NEG_INFINITY);
    let mut inner = [0.0; 2];
    for &(cell, share) in &runs {
        // The small addition keeps a middle rank of exactly k/64 from hanging on rounding.
        let code = (((below + share / 2.0) * LEVELS as f64 + 1e-7) as usize).min(LEVELS - 1);
        if code > cut {
            shape.cuts[cut..code].fill((previous / 2.0 + cell / 2.0).max(previous.next_up()));
        }
        for (end, bound) in inner.iter_mut().zip([TAIL, 1.0 - TAIL]) {
            *end = if below <= bound + 1e-9 { cell } else { *end };
        }
        shares[code] += share;
        (below, cut, previous) = (below + share, code, cell);
    }
    shape.fit_polynomials(&shares);
    if runs.len() > 2 {
        let ends = if inner[0] < inner[1] { inner } else { [runs[0].0, previous] };
        shape.fit_value(&runs, ends);
    }
    shape
}

impl Shape {
    /// By Stieltjes' procedure.
    fn fit_polynomials(&mut self, shares: &[f64; LEVELS]) {
        let levels = shares.iter().filter(|&&share| share > 0.0).count();
        let mean =
            |term: &dyn Fn(usize) -> f64| (0..LEVELS).map(|k| shares[k] * term(k)).sum::<f64>();
        let mut polynomials = Polynomials::new();
        self.degree = DEGREE.min(levels.saturating_sub(1)) as f64;
        for degree in 0..self.degree as usize {
            self.alphas[degree] = mean(&|k| Polynomials::rank(k) * polynomials.last[k].powi(2));
            polynomials.advance(self.alphas[degree], |next| mean(&|k| next[k].powi(2)).sqrt());
            self.betas[degree] = polynomials.beta;
        }
    }

    fn fit_value(&mut self, runs: &[(f64, f64)], [low, high]: [f64; 2]) {
        fn moments(runs: &[(f64, f64)], of: impl Fn(f64) -> f64) -> (f64, f64) {
            let (mean, square) = runs.iter().fold((0.0, 0.0), |(mean, square), &(cell, share)| {
                let x = of(cell);
                (mean + share * x, square + share * x * x)
            });
            (mean, f64::max(square - mean * mean, 0.0).sqrt())
        }
        // In halves, and in units of the inner range, nothing can overflow or vanish.
        let span = high / 2.0 - low / 2.0;
        let (mean, deviation) = moments(runs, |x| ((x / 2.0 - low / 2.0) / span).clamp(0.0, 1.0));
        (self.centre, self.scale) = (low / 2.0 + mean * span, deviation * span);
        if self.scale > 0.0 {
            let distance = |&(cell, _): &(f64, f64)| (cell / 2.0 - self.centre) / CLIP;
            let reach = |end: f64, next: f64| if next < LEAP * end { end.max(next) } else { end };
            let above = runs.iter().map(distance).fold(self.scale, reach);
            let below = runs.iter().rev().map(|run| -distance(run)).fold(self.scale, reach);
            self.scale = above.max(below);
            (self.mean, self.deviation) = moments(runs, |cell| self.clipped(cell));
            self.has_value = f64::from(self.deviation > 0.0);
        }
    }
}
