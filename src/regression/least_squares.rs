//! Least squares and forward selection, from the sums of products of variables alone.

use fearless_simd::{Level, dispatch};

use super::sums::{add_all, add_scaled, dot};

/// A variable with a smaller share of its sum of squares left is explained by the others.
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
    pub(crate) fn row(&self, variable: usize) -> &[f64] {
        &self.sums[variable * self.size..][..self.size]
    }
}

/// Cholesky's factor, grown a variable at a time. Row k holds each variable's coordinate along what
/// is new in the kth variable that was taken.
pub(crate) struct Factor<'a> {
    gram: Gram<'a>,
    pub(crate) taken: Vec<usize>,
    rows: Vec<Vec<f64>>,
    /// Each variable's sum of squares that the taken ones leave.
    pub(crate) left: Vec<f64>,
    /// Nothing is left of the variables before this one, so no work is spent on them.
    first: usize,
}

impl<'a> Factor<'a> {
    pub(crate) fn of(gram: Gram<'a>, variables: impl IntoIterator<Item = usize>) -> Self {
        let left = (0..gram.size).map(|variable| gram.row(variable)[variable]).collect();
        let mut factor = Self { gram, taken: Vec::new(), rows: Vec::new(), left, first: 0 };
        for variable in variables {
            factor.take(variable);
        }
        factor
    }

    #[inline(always)]
    fn is_new(&self, variable: usize) -> bool {
        self.left[variable] > TINY * self.gram.sums[variable * (self.gram.size + 1)]
    }

    /// The sums of products of what is left of `variable` with all variables.
    fn residual(&self, variable: usize) -> Vec<f64> {
        let mut sums = self.gram.row(variable).to_vec();
        let (spent, open) = sums.split_at_mut(self.first);
        spent.fill(0.0);
        add_all(open, self.rows.iter().map(|row| (-row[variable], &row[self.first..])));
        sums
    }

    /// Passes over a variable that the taken ones explain.
    #[inline(always)]
    fn take(&mut self, variable: usize) {
        if self.is_new(variable) {
            let (mut row, scale) = (self.residual(variable), self.left[variable].sqrt().recip());
            for (cell, left) in row.iter_mut().zip(&mut self.left) {
                *cell *= scale;
                *left -= *cell * *cell;
            }
            self.rows.push(row);
            self.taken.push(variable);
        }
        self.first += usize::from(variable == self.first);
    }

    /// The coefficient of every variable, for a variable with these sums of products; and the sum
    /// of squares that they explain of it. The variables must have been taken in ascending order.
    pub(crate) fn solve(&self, sums: &[f64]) -> (Vec<f64>, f64) {
        debug_assert!(self.taken.is_sorted());
        let (mut left, mut along) = (sums.to_vec(), Vec::with_capacity(self.taken.len()));
        for (row, &variable) in self.rows.iter().zip(&self.taken) {
            let coordinate = left[variable] / row[variable];
            add_scaled(&mut left[variable..], -coordinate, &row[variable..]);
            along.push(coordinate);
        }
        let mut coef = vec![0.0; self.gram.size];
        for (k, (row, &variable)) in self.rows.iter().zip(&self.taken).enumerate().rev() {
            coef[variable] = (along[k] - dot(&row[variable..], &coef[variable..])) / row[variable];
        }
        (coef, along.iter().map(|x| x * x).sum())
    }
}

/// The inverse of Cholesky's factor: row k turns the variables into the kth orthonormal one. It is
/// 0 if the earlier variables explain that one.
pub(crate) fn inverse_cholesky(gram: Gram) -> Vec<f64> {
    let (factor, size) = (Factor::of(gram, 0..gram.size), gram.size);
    let mut inverse = vec![0.0; size * size];
    for (k, &variable) in factor.taken.iter().enumerate() {
        let (earlier, own) = inverse.split_at_mut(variable * size);
        own[variable] = 1.0;
        let pairs = factor.rows.iter().zip(&factor.taken[..k]);
        let rows =
            pairs.map(|(row, &other)| (-row[variable], &earlier[other * size..][..variable]));
        add_all(&mut own[..variable], rows);
        own[..=variable].iter_mut().for_each(|cell| *cell /= factor.rows[k][variable]);
    }
    inverse
}

/// Forward selection.
pub(crate) struct Forward<'a> {
    pub(crate) gram: Gram<'a>,
    pub(crate) responses: &'a [usize],
    pub(crate) given: &'a [usize],
    /// For each variable: its column, or any number that it shares with no other variable.
    pub(crate) owners: &'a [i64],
    /// What it must gain; and what it must if a variable of its column is in, or gains that much at
    /// the start. Infinity bars it.
    pub(crate) penalties: &'a [[f64; 2]],
    pub(crate) rows: f64,
    pub(crate) most: usize,
}

impl Forward<'_> {
    /// The variables that enter, in their order.
    ///
    /// A variable's gain is (rows − taken) c′E⁻¹c / |a|², where a and e are what is left of it and
    /// of the responses, c = e′a and E = e′e. By chance it is chi-squared. The variable with the
    /// highest gain less penalty comes next, and the result is the stretch over which these add up
    /// to most.
    pub(crate) fn run(&self) -> Vec<usize> {
        dispatch!(Level::new(), _simd => self.select())
    }

    #[inline(always)]
    fn select(&self) -> Vec<usize> {
        let mut factor = Factor::of(self.gram, self.given.iter().copied());
        let mut residuals =
            Vec::from_iter(self.responses.iter().map(|&response| factor.residual(response)));
        let mut penalties = Vec::from_iter(self.penalties.iter().map(|[first, _]| *first));
        self.given.iter().for_each(|&variable| self.admit(variable, &mut penalties));
        let (start, mut kept, mut debt) = (factor.taken.len(), factor.taken.len(), 0.0);
        while factor.taken.len() < (kept + PATIENCE + 1).min(start + self.most) {
            let (shares, freedom) =
                (self.shares(&residuals), self.rows - factor.taken.len() as f64);
            let gain = |variable: usize| freedom * shares[variable] / factor.left[variable];
            if factor.taken.len() == start {
                let passes = |&variable: &usize| {
                    factor.is_new(variable) && gain(variable) > self.penalties[variable][0]
                };
                (0..self.gram.size)
                    .filter(passes)
                    .for_each(|variable| self.admit(variable, &mut penalties));
            }
            let mut best = (f64::NEG_INFINITY, 0);
            for variable in (0..self.gram.size).filter(|&variable| factor.is_new(variable)) {
                let profit = gain(variable) - penalties[variable];
                // The first of two copies wins, whatever the rounding.
                if shares[variable] > 0.0 && profit - 1e-7 * (freedom + 1.0) > best.0 {
                    best = (profit, variable);
                }
            }
            if best.0 == f64::NEG_INFINITY {
                break;
            }
            factor.take(best.1);
            self.admit(best.1, &mut penalties);
            let row = &factor.rows[factor.rows.len() - 1];
            for (residual, &response) in residuals.iter_mut().zip(self.responses) {
                add_scaled(residual, -row[response], row);
            }
            debt -= best.0;
            if debt < 0.0 {
                (kept, debt) = (factor.taken.len(), 0.0);
            }
        }
        factor.taken[start..kept].to_vec()
    }

    fn admit(&self, variable: usize, penalties: &mut [f64]) {
        for other in
            (0..self.gram.size).filter(|&other| self.owners[other] == self.owners[variable])
        {
            penalties[other] = self.penalties[other][1];
        }
    }

    /// c′E⁻¹c for every variable, by making the responses' residuals orthonormal.
    #[inline(always)]
    fn shares(&self, residuals: &[Vec<f64>]) -> Vec<f64> {
        let (mut shares, mut axes) = (vec![0.0; self.gram.size], Vec::<Vec<f64>>::new());
        for (residual, &response) in residuals.iter().zip(self.responses) {
            let mut axis = residual.clone();
            add_all(&mut axis, axes.iter().map(|other| (-other[response], &other[..])));
            if axis[response] > TINY * self.gram.row(response)[response] {
                let scale = axis[response].sqrt().recip();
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

/// For each of `count` items, the responses' sum of squares that comes without its variables; and
/// then that with all variables. `owners` has two items for each variable, and the rest of `gram`
/// are the responses.
pub(crate) fn drop_costs(gram: Gram, owners: &[[i64; 2]], count: usize) -> Vec<f64> {
    let (size, responses) = (owners.len(), owners.len()..gram.size);
    let sums = Vec::from_iter((0..size).flat_map(|variable| &gram.row(variable)[..size]).copied());
    let axes = inverse_cholesky(Gram { sums: &sums, size });
    // The inverse of the variables' matrix, with the responses' coefficients as further rows and
    // columns.
    let (mut inverse, mut costs) = (vec![0.0; gram.size * gram.size], vec![0.0; count + 1]);
    let axes = Vec::from_iter(axes.chunks(size).map(|axis| {
        let along = |response| dot(axis, &gram.row(response)[..size]);
        Vec::from_iter(axis.iter().copied().chain(responses.clone().map(along)))
    }));
    for (k, row) in inverse.chunks_mut(gram.size).enumerate() {
        add_all(row, axes.iter().filter(|axis| axis[k] != 0.0).map(|axis| (axis[k], &axis[..])));
    }
    let inverse = Gram { sums: &inverse, size: gram.size };
    for (item, cost) in (0..).zip(&mut costs[..count]) {
        let without =
            Factor::of(inverse, (0..size).filter(|&variable| owners[variable].contains(&item)));
        *cost = responses
            .clone()
            .map(|response| inverse.row(response)[response] - without.left[response])
            .sum();
    }
    costs[count] = responses
        .map(|response| gram.row(response)[response] - inverse.row(response)[response])
        .sum();
    costs
}
