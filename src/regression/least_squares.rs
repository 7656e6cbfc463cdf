//! Least squares and forward selection, from the sums of products of lines alone.

use fearless_simd::{Level, dispatch};

use super::sums::add_scaled;

/// A line with a smaller share of its sum of squares left is explained by the others.
pub(crate) const TINY: f64 = 1e-10;
/// So many terms may enter on credit. Spectra need that: only the difference of two bands counts.
const PATIENCE: usize = 3;

/// A symmetric matrix of sums of products.
#[derive(Clone, Copy)]
pub(crate) struct Gram<'a> {
    pub(crate) sums: &'a [f64],
    pub(crate) size: usize,
}

impl Gram<'_> {
    pub(crate) fn row(&self, line: usize) -> &[f64] {
        &self.sums[line * self.size..][..self.size]
    }
}

/// Cholesky's factor, grown a line at a time. Row k holds each line's coordinate along what is new
/// in the kth line that was taken.
pub(crate) struct Factor<'a> {
    gram: Gram<'a>,
    pub(crate) taken: Vec<usize>,
    rows: Vec<Vec<f64>>,
    /// Each line's sum of squares that the taken ones leave.
    pub(crate) left: Vec<f64>,
}

impl<'a> Factor<'a> {
    #[inline(always)]
    pub(crate) fn of(gram: Gram<'a>, lines: impl IntoIterator<Item = usize>) -> Self {
        let left = (0..gram.size).map(|line| gram.row(line)[line]).collect();
        let mut factor = Self { gram, taken: Vec::new(), rows: Vec::new(), left };
        for line in lines {
            factor.take(line);
        }
        factor
    }

    #[inline(always)]
    fn is_new(&self, line: usize) -> bool {
        self.left[line] > TINY * self.gram.sums[line * (self.gram.size + 1)]
    }

    /// The sums of products of what is left of `line` with all lines.
    #[inline(always)]
    fn residual(&self, line: usize) -> Vec<f64> {
        let mut sums = self.gram.row(line).to_vec();
        for row in &self.rows {
            add_scaled(&mut sums, -row[line], row);
        }
        sums
    }

    /// Passes over a line that the taken ones explain.
    #[inline(always)]
    fn take(&mut self, line: usize) {
        if self.is_new(line) {
            let (mut row, scale) = (self.residual(line), self.left[line].sqrt().recip());
            for (cell, left) in row.iter_mut().zip(&mut self.left) {
                *cell *= scale;
                *left -= *cell * *cell;
            }
            self.rows.push(row);
            self.taken.push(line);
        }
    }

    /// The slope of every line, for a line with these sums of products; and the sum of squares that
    /// they explain of it.
    pub(crate) fn solve(&self, sums: &[f64]) -> (Vec<f64>, f64) {
        let (mut left, mut along) = (sums.to_vec(), Vec::with_capacity(self.taken.len()));
        for (row, &line) in self.rows.iter().zip(&self.taken) {
            let coordinate = left[line] / row[line];
            add_scaled(&mut left, -coordinate, row);
            along.push(coordinate);
        }
        let mut slopes = vec![0.0; self.gram.size];
        for (k, (row, &line)) in self.rows.iter().zip(&self.taken).enumerate().rev() {
            let later = self.taken[k + 1..].iter().map(|&other| row[other] * slopes[other]);
            slopes[line] = (along[k] - later.sum::<f64>()) / row[line];
        }
        (slopes, along.iter().map(|x| x * x).sum())
    }
}

/// The inverse of Cholesky's factor: row k turns the lines into the kth orthonormal one. It is 0 if
/// the earlier lines explain that one.
pub(crate) fn inverse_cholesky(gram: Gram) -> Vec<f64> {
    dispatch!(Level::new(), _simd => invert(gram))
}

#[inline(always)]
fn invert(gram: Gram) -> Vec<f64> {
    let (factor, size) = (Factor::of(gram, 0..gram.size), gram.size);
    let mut inverse = vec![0.0; size * size];
    for (k, &line) in factor.taken.iter().enumerate() {
        let (earlier, own) = inverse.split_at_mut(line * size);
        own[line] = 1.0;
        for (row, &other) in factor.rows.iter().zip(&factor.taken[..k]) {
            add_scaled(own, -row[line], &earlier[other * size..][..=other]);
        }
        own[..=line].iter_mut().for_each(|cell| *cell /= factor.rows[k][line]);
    }
    inverse
}

/// Forward selection.
pub(crate) struct Forward<'a> {
    pub(crate) gram: Gram<'a>,
    pub(crate) goals: &'a [usize],
    pub(crate) given: &'a [usize],
    /// For each line: its column, or any number that it shares with no other line.
    pub(crate) owners: &'a [i64],
    /// What it must gain; and what it must if a line of its column is in, or gains that much at the
    /// start. Infinity bars it.
    pub(crate) penalties: &'a [[f64; 2]],
    pub(crate) rows: f64,
    pub(crate) most: usize,
}

impl Forward<'_> {
    /// The lines that enter, in their order.
    ///
    /// A line's gain is (rows − taken) c′E⁻¹c / |a|², where a and e are what is left of it and of
    /// the goals, c = e′a and E = e′e. By chance it is chi-squared. The line with the highest gain
    /// less penalty comes next, and the result is the stretch over which these add up to most.
    pub(crate) fn run(&self) -> Vec<usize> {
        dispatch!(Level::new(), _simd => self.select())
    }

    #[inline(always)]
    fn select(&self) -> Vec<usize> {
        let mut factor = Factor::of(self.gram, self.given.iter().copied());
        let mut residuals = Vec::from_iter(self.goals.iter().map(|&goal| factor.residual(goal)));
        let mut penalties = Vec::from_iter(self.penalties.iter().map(|[first, _]| *first));
        self.given.iter().for_each(|&line| self.admit(line, &mut penalties));
        let (start, mut kept, mut debt) = (factor.taken.len(), factor.taken.len(), 0.0);
        while factor.taken.len() < (kept + PATIENCE + 1).min(start + self.most) {
            let (shares, freedom) =
                (self.shares(&residuals), self.rows - factor.taken.len() as f64);
            let gain = |line: usize| freedom * shares[line] / factor.left[line];
            if factor.taken.len() == start {
                let passes =
                    |&line: &usize| factor.is_new(line) && gain(line) > self.penalties[line][0];
                (0..self.gram.size)
                    .filter(passes)
                    .for_each(|line| self.admit(line, &mut penalties));
            }
            let mut best = (f64::NEG_INFINITY, 0);
            for line in (0..self.gram.size).filter(|&line| factor.is_new(line)) {
                let profit = gain(line) - penalties[line];
                // The first of two copies wins, whatever the rounding.
                if shares[line] > 0.0 && profit - 1e-7 * (freedom + 1.0) > best.0 {
                    best = (profit, line);
                }
            }
            if best.0 == f64::NEG_INFINITY {
                break;
            }
            factor.take(best.1);
            self.admit(best.1, &mut penalties);
            let row = &factor.rows[factor.rows.len() - 1];
            for (residual, &goal) in residuals.iter_mut().zip(self.goals) {
                add_scaled(residual, -row[goal], row);
            }
            debt -= best.0;
            if debt < 0.0 {
                (kept, debt) = (factor.taken.len(), 0.0);
            }
        }
        factor.taken[start..kept].to_vec()
    }

    fn admit(&self, line: usize, penalties: &mut [f64]) {
        for other in (0..self.gram.size).filter(|&other| self.owners[other] == self.owners[line]) {
            penalties[other] = self.penalties[other][1];
        }
    }

    /// c′E⁻¹c for every line, by making the goals' residuals orthonormal.
    #[inline(always)]
    fn shares(&self, residuals: &[Vec<f64>]) -> Vec<f64> {
        let (mut shares, mut axes) = (vec![0.0; self.gram.size], Vec::<Vec<f64>>::new());
        for (residual, &goal) in residuals.iter().zip(self.goals) {
            let mut axis = residual.clone();
            for other in &axes {
                add_scaled(&mut axis, -other[goal], other);
            }
            if axis[goal] > TINY * self.gram.row(goal)[goal] {
                let scale = axis[goal].sqrt().recip();
                for (cell, share) in axis.iter_mut().zip(&mut shares) {
                    *cell *= scale;
                    *share += *cell * *cell;
                }
                axes.push(axis);
            }
        }
        shares
    }
}

/// For each of `count` items, the goals' sum of squares that comes without its lines; and then that
/// with all lines. `owners` has two items for each line, and the rest of `gram` are the goals.
pub(crate) fn drop_costs(gram: Gram, owners: &[[i64; 2]], count: usize) -> Vec<f64> {
    let (size, goals) = (owners.len(), owners.len()..gram.size);
    let sums = Vec::from_iter((0..size).flat_map(|line| &gram.row(line)[..size]).copied());
    let axes = inverse_cholesky(Gram { sums: &sums, size });
    // The inverse of the lines' matrix, with the goals' slopes as further rows and columns.
    let (mut inverse, mut costs) = (vec![0.0; gram.size * gram.size], vec![0.0; count + 1]);
    for axis in axes.chunks(size) {
        let along = |goal| axis.iter().zip(gram.row(goal)).map(|(a, b)| a * b).sum::<f64>();
        let axis = Vec::from_iter(axis.iter().copied().chain(goals.clone().map(along)));
        for (row, &factor) in inverse.chunks_mut(gram.size).zip(&axis).filter(|(_, x)| **x != 0.0) {
            add_scaled(row, factor, &axis);
        }
    }
    let inverse = Gram { sums: &inverse, size: gram.size };
    for (item, cost) in (0..).zip(&mut costs[..count]) {
        let without = Factor::of(inverse, (0..size).filter(|&line| owners[line].contains(&item)));
        *cost = goals.clone().map(|goal| inverse.row(goal)[goal] - without.left[goal]).sum();
    }
    costs[count] = goals.map(|goal| gram.row(goal)[goal] - inverse.row(goal)[goal]).sum();
    costs
}
