//! The score test: does a regressor say anything about a response, beside some given regressors?
//!
//! The statistic is T = Σ aᵢeᵢ, where a and e are what least squares leaves of the regressor and of
//! the response. Rows are put in strata by their fitted value, and each stratum has a constant of
//! its own in that fit. Under the null hypothesis, each e is drawn from those of its stratum. So
//! the noise may change its size and its skew with the mean. A sampling weight is drawn along with
//! its e, since it may depend on the target.
//!
//! It takes two passes over the blocks: one for the fit, and one for T and its distribution.

use std::borrow::Cow;
use std::collections::HashMap;

use rayon::prelude::*;

use super::block::{Block, slices, with_squares};
use super::histogram::{Bin, RegressorBins, ResidualBins};
use super::least_squares::{Factor, Gram, TINY};
use super::saddlepoint::{self, Draws, Part};
use super::sums::{LANES, add_scaled, combine};
use crate::{Cancel, Result};

const STRATA: usize = 8;
const STRATUM_ROWS: usize = 40;
/// Within so many deviations the normal curve serves.
const NORMAL_WITHIN: f64 = 2.0;

pub(crate) struct Hypothesis<'a> {
    /// The given regressors, and then the response.
    pub(crate) model: &'a [usize],
    /// Their sums of products over all rows.
    pub(crate) gram: Gram<'a>,
    pub(crate) tested: &'a [usize],
    /// Whether the variance is at least White's. A class's noise varies only with its mean.
    pub(crate) is_robust: bool,
}

pub(crate) struct Rows<'a> {
    pub(crate) blocks: &'a [&'a Block],
    /// Each way in which the rows fall into clusters. Rows that have any are in one block.
    pub(crate) clusterings: &'a [&'a [u32]],
    /// The degrees of freedom that the whitening took.
    pub(crate) absorbed: f64,
    pub(crate) is_sampled: bool,
}

pub(crate) struct Outcome {
    /// The point of the normal curve that has T's p-value if rows are independent, with T's sign.
    /// It is NaN for a regressor that the given ones explain.
    pub(crate) z: f64,
    /// T over its standard error.
    pub(crate) t: f64,
    pub(crate) clustered: Vec<Clustered>,
}

/// The variance of T that the clusters' sums give.
pub(crate) struct Clustered {
    /// Over that for independent rows.
    pub(crate) ratio: f64,
    /// Satterthwaite's.
    pub(crate) freedom: f64,
}

/// For each hypothesis in turn, an outcome for each of its tested regressors.
pub(crate) fn test(
    rows: &Rows,
    hypotheses: &[Hypothesis],
    cancel: &Cancel,
) -> Result<Vec<Outcome>> {
    let mut held = (0, Held::new(rows.blocks[0], hypotheses));
    let start = |hypothesis| Test::new(hypothesis, rows, &held.1);
    let mut tests: Vec<_> = hypotheses.par_iter().map(start).collect();
    // The second pass runs backwards, and so starts with the block that is at hand.
    let order = 0..rows.blocks.len();
    for (step, index) in order.clone().chain(order.rev()).enumerate() {
        let (block, is_new) = (rows.blocks[index], held.0 != index);
        if is_new {
            held = (index, Held::new(block, hypotheses));
        }
        tests.par_iter_mut().try_for_each(|test| {
            let model = held.1.of(test.hypothesis);
            if is_new {
                test.stratify(&test.hypothesis.fitted(&model, block.roots()));
            }
            if step == rows.blocks.len() {
                test.fit();
            }
            match step < rows.blocks.len() {
                true => test.add_products(block, &model, cancel),
                false => test.add_scores(block, &model, cancel),
            }
        })?;
    }
    Ok(tests.par_iter().flat_map(Test::outcomes).collect())
}

/// The models' regressors in one block, each made once.
struct Held<'a>(HashMap<usize, Cow<'a, [f32]>>);

impl<'a> Held<'a> {
    fn new(block: &'a Block, hypotheses: &[Hypothesis]) -> Self {
        let mut all = Vec::from_iter(hypotheses.iter().flat_map(|each| each.model).copied());
        all.sort_unstable();
        all.dedup();
        Self(all.iter().copied().zip(block.regressors(&all)).collect())
    }

    fn of(&self, hypothesis: &Hypothesis) -> Vec<&[f32]> {
        hypothesis.model.iter().map(|regressor| &*self.0[regressor]).collect()
    }
}

impl Hypothesis<'_> {
    /// Rounded, so that equal values stay in one stratum.
    fn fitted(&self, model: &[&[f32]], roots: &[f32]) -> Vec<i32> {
        let response = self.model.len() - 1;
        let (coef, _) = Factor::of(self.gram, 0..response).solve(self.gram.row(response));
        let fitted = combine(model, &[&coef], roots.len()).remove(0);
        fitted.iter().zip(roots).map(|(x, &root)| (x * 1e4 / f64::from(root)) as i32).collect()
    }
}

/// The quantiles at which the strata meet.
fn cuts(fitted: &[i32]) -> Vec<i32> {
    let mut sample = Vec::from_iter(fitted.iter().step_by(fitted.len().div_ceil(1024)).copied());
    sample.sort_unstable();
    let count = (fitted.len() / STRATUM_ROWS).clamp(1, STRATA);
    let mut cuts = Vec::from_iter((1..count).map(|k| sample[k * sample.len() / count]));
    cuts.dedup();
    cuts.retain(|&cut| cut < sample[sample.len() - 1]);
    cuts
}

/// A variable's sums of products with the strata's constants, the given regressors and the
/// response; and then what their fit leaves of it.
#[derive(Clone, Default)]
struct Variable {
    products: Vec<f64>,
    squares: f64,
    coef: Vec<f64>,
    /// It brings the residuals to a mean square of 1, or is 0 if nothing is left.
    scale: f64,
}

impl Variable {
    /// From the sums of products, followed by the sum of squares.
    fn add(&mut self, sums: &[f64]) {
        self.products.resize(sums.len() - 1, 0.0);
        add_scaled(&mut self.products, 1.0, sums);
        self.squares += sums[sums.len() - 1];
    }

    fn fit(&mut self, factor: &Factor, n_rows: f64) {
        let (coef, explained) = factor.solve(&self.products);
        let left = self.squares - explained;
        self.scale = if left > TINY * self.squares { (n_rows / left).sqrt() } else { 0.0 };
        self.coef = coef;
    }
}

#[derive(Clone)]
struct Stratum {
    constant: Variable,
    n_rows: f64,
    /// Of the response's residuals.
    squares: f64,
    residuals: ResidualBins,
}

/// Sums over rows or over clusters, in each of which u = Σ a e and s = Σ a².
#[derive(Clone, Copy, Default)]
struct Moments {
    u: f64,
    uu: f64,
    us: f64,
    ss: f64,
}

impl Moments {
    #[inline(always)]
    fn with(self, (u, s): (f64, f64)) -> Self {
        Self { u: self.u + u, uu: self.uu + u * u, us: self.us + u * s, ss: self.ss + s * s }
    }

    /// White's variance of T, without the regressor's own slope: that spares a rare flag with a
    /// large effect.
    fn variance(&self, n_rows: f64) -> f64 {
        let slope = self.u / n_rows;
        (self.uu - 2.0 * slope * self.us + slope * slope * self.ss).max(0.0)
    }

    fn freedom(&self, n_rows: f64) -> f64 {
        (n_rows * n_rows / self.ss - 1.0).max(1e-3)
    }
}

#[derive(Clone)]
struct Tested {
    variable: Variable,
    of_rows: Moments,
    of_clusters: Vec<Moments>,
    /// Its residuals in each stratum.
    histograms: Vec<RegressorBins>,
}

struct Test<'a> {
    hypothesis: &'a Hypothesis<'a>,
    rows: &'a Rows<'a>,
    cuts: Vec<i32>,
    /// Each row's stratum, in the block that is at hand.
    members: Vec<u8>,
    strata: Vec<Stratum>,
    response: Variable,
    tested: Vec<Tested>,
    n_rows: f64,
    freedom: f64,
}

impl<'a> Test<'a> {
    fn new(hypothesis: &'a Hypothesis, rows: &'a Rows, held: &Held) -> Self {
        let fitted = hypothesis.fitted(&held.of(hypothesis), rows.blocks[0].roots());
        let (cuts, variable) = (cuts(&fitted), Variable::default());
        let (constant, residuals) = (variable.clone(), ResidualBins::new());
        let stratum = Stratum { constant, n_rows: 0.0, squares: 0.0, residuals };
        let tested = Tested {
            variable: variable.clone(),
            of_rows: Moments::default(),
            of_clusters: Vec::new(),
            histograms: vec![RegressorBins::new(); cuts.len() + 1],
        };
        let mut test = Self {
            hypothesis,
            rows,
            members: Vec::new(),
            strata: vec![stratum; cuts.len() + 1],
            response: variable,
            tested: vec![tested; hypothesis.tested.len()],
            n_rows: rows.blocks.iter().map(|block| block.n_rows() as f64).sum(),
            freedom: 0.0,
            cuts,
        };
        test.stratify(&fitted);
        test
    }

    fn stratify(&mut self, fitted: &[i32]) {
        let stratum = |&x: &i32| self.cuts.iter().map(|&cut| u8::from(cut < x)).sum::<u8>();
        self.members = fitted.iter().map(stratum).collect();
    }

    /// The first pass.
    fn add_products(&mut self, block: &Block, model: &[&[f32]], cancel: &Cancel) -> Result<()> {
        let mut constants = vec![vec![0.0; block.n_rows()]; self.strata.len()];
        for (row, (&stratum, &root)) in self.members.iter().zip(block.roots()).enumerate() {
            constants[usize::from(stratum)][row] = root;
            self.strata[usize::from(stratum)].n_rows += 1.0;
        }
        let constants = Vec::from_iter(constants.iter().map(Vec::as_slice));
        let sums = with_squares(&constants, model);
        for (stratum, sums) in self.strata.iter_mut().zip(sums.chunks(model.len() + 1)) {
            stratum.constant.add(sums);
        }
        let others = [&constants, model].concat();
        let batches = self.tested.par_chunks_mut(LANES);
        batches.zip(self.hypothesis.tested.par_chunks(LANES)).try_for_each(|(tested, numbers)| {
            let sums = with_squares(&slices(&block.some_regressors(numbers, false)), &others);
            for (tested, sums) in tested.iter_mut().zip(sums.chunks(others.len() + 1)) {
                tested.variable.add(sums);
            }
            cancel.check()
        })
    }

    /// Least squares on the strata's constants and the given regressors together.
    fn fit(&mut self) {
        let (n_strata, gram) = (self.strata.len(), self.hypothesis.gram);
        let size = n_strata + gram.size;
        let mut sums = vec![0.0; size * size];
        for (k, Stratum { constant, .. }) in self.strata.iter().enumerate() {
            sums[k * size + k] = constant.squares;
            for (other, &sum) in (n_strata..).zip(&constant.products) {
                (sums[k * size + other], sums[other * size + k]) = (sum, sum);
            }
        }
        for (k, row) in sums.chunks_mut(size).skip(n_strata).enumerate() {
            row[n_strata..].copy_from_slice(gram.row(k));
        }
        let joint = Gram { sums: &sums, size };
        let factor = Factor::of(joint, 0..size - 1);
        self.freedom = self.n_rows - self.rows.absorbed - factor.taken.len() as f64;
        self.response.products = joint.row(size - 1).to_vec();
        self.response.squares = joint.row(size - 1)[size - 1];
        self.response.fit(&factor, self.n_rows);
        self.tested.par_iter_mut().for_each(|tested| tested.variable.fit(&factor, self.n_rows));
    }

    /// The second pass.
    fn add_scores(&mut self, block: &Block, model: &[&[f32]], cancel: &Cancel) -> Result<()> {
        let (members, n_strata, rows) = (&self.members, self.strata.len(), self.rows);
        let residuals = |values: &[&[f32]], variables: &[&Variable]| {
            let coef = Vec::from_iter(variables.iter().map(|each| &each.coef[n_strata..]));
            let mut fitted = combine(model, &coef, block.n_rows());
            for ((fitted, values), variable) in fitted.iter_mut().zip(values).zip(variables) {
                let rows = values.iter().zip(members).zip(block.roots());
                for (cell, ((&value, &stratum), &root)) in fitted.iter_mut().zip(rows) {
                    let constant = variable.coef[usize::from(stratum)] * f64::from(root);
                    *cell = (f64::from(value) - *cell - constant) * variable.scale;
                }
            }
            fitted
        };
        let errors = residuals(&model[model.len() - 1..], &[&self.response]).remove(0);
        let drawn = |&root: &f32| if rows.is_sampled { f64::from(root) } else { 1.0 };
        let drawn = Vec::from_iter(block.roots().iter().map(drawn));
        for ((error, root), &stratum) in errors.iter().zip(&drawn).zip(members) {
            let (stratum, error) = (&mut self.strata[usize::from(stratum)], error * root);
            stratum.squares += error * error;
            stratum.residuals.add(error, error.abs());
        }
        let undrawn = Vec::from_iter(drawn.iter().map(|root| root.recip()));
        let batches = self.tested.par_chunks_mut(LANES);
        batches.zip(self.hypothesis.tested.par_chunks(LANES)).try_for_each(|(tested, numbers)| {
            let variables = Vec::from_iter(tested.iter().map(|each| &each.variable));
            let left = residuals(&slices(&block.some_regressors(numbers, false)), &variables);
            for (tested, left) in tested.iter_mut().zip(left) {
                tested.add_rows(&left, &errors, members, &undrawn);
                let of_clustering = |clusters: &&[u32]| moments(&left, &errors, clusters);
                tested.of_clusters = rows.clusterings.iter().map(of_clustering).collect();
            }
            cancel.check()
        })
    }

    fn outcomes(&self) -> Vec<Outcome> {
        let of_stratum = |stratum: &Stratum| {
            let variance = stratum.squares / stratum.n_rows.max(1.0);
            (variance, stratum.residuals.draws(variance))
        };
        let noise = Vec::from_iter(self.strata.iter().map(of_stratum));
        self.tested.par_iter().map(|tested| self.outcome(tested, &noise)).collect()
    }

    /// `noise` has the variance and the distribution of each stratum's residuals.
    fn outcome(&self, tested: &Tested, noise: &[(f64, Draws)]) -> Outcome {
        let (n_rows, total) = (self.n_rows, tested.of_rows.u);
        let bins = || {
            let strata = tested.histograms.iter().zip(noise);
            strata.flat_map(|(bins, noise)| bins.filled().map(move |bin| (bin, noise)))
        };
        let shuffled: f64 = bins().map(|((_, bin), (variance, _))| bin.sum * variance).sum();
        let white = tested.of_rows.variance(n_rows);
        // Residuals are smaller than errors, by the share of the freedom that the fit took.
        let unbiased = |variance: f64| variance * n_rows / self.freedom + 1e-12;
        let variance = unbiased(shuffled.max(f64::from(self.hypothesis.is_robust) * white));
        let is_testable = tested.variable.scale > 0.0 && self.freedom >= 2.0;
        let t = if is_testable { total.abs() / variance.sqrt() } else { f64::NAN };
        let mut z = t;
        if t > NORMAL_WITHIN {
            let parts = bins().map(|((sign, Bin { count, sum }), (_, draws))| Part {
                count,
                weight: (sum / count / shuffled).sqrt().copysign(sign * total),
                draws,
            });
            z = saddlepoint::z_score(t, &Vec::from_iter(parts));
        }
        if self.rows.is_sampled && is_testable {
            // A few rows with large weights leave few degrees of freedom.
            let freedom = tested.of_rows.freedom(n_rows);
            let error = unbiased(white * (1.0 + 1.0 / freedom)).sqrt();
            z = z.min(z_of_student(total / error, freedom));
        }
        let clustered = tested.of_clusters.iter().map(|moments| {
            // What was absorbed lies within the clusters, and takes nothing off their sums.
            let (freedom, kept) = (moments.freedom(n_rows), 1.0 - self.rows.absorbed / n_rows);
            let own = unbiased(moments.variance(n_rows) * (1.0 + 1.0 / freedom) * kept);
            Clustered { ratio: own / variance, freedom }
        });
        Outcome { z: z.copysign(total), t: t.copysign(total), clustered: clustered.collect() }
    }
}

impl Tested {
    fn add_rows(&mut self, left: &[f64], errors: &[f64], members: &[u8], factors: &[f64]) {
        let mut moments = self.of_rows;
        for ((&a, &e), (&stratum, factor)) in
            left.iter().zip(errors).zip(members.iter().zip(factors))
        {
            moments = moments.with((a * e, a * a));
            self.histograms[usize::from(stratum)].add(a * factor, (a * factor).powi(2));
        }
        self.of_rows = moments;
    }
}

fn moments(left: &[f64], errors: &[f64], clusters: &[u32]) -> Moments {
    let mut sums = vec![(0.0, 0.0); clusters.iter().max().map_or(0, |&last| last as usize + 1)];
    for ((&a, &e), &cluster) in left.iter().zip(errors).zip(clusters) {
        let (u, s) = &mut sums[cluster as usize];
        (*u, *s) = (*u + a * e, *s + a * a);
    }
    sums.into_iter().fold(Moments::default(), Moments::with)
}

/// By Wallace's approximation.
fn z_of_student(t: f64, freedom: f64) -> f64 {
    (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0) * (freedom * libm::log1p(t * t / freedom)).sqrt()
}
