//! The one test: does a line say anything about a goal, beside some given lines?
//!
//! The statistic is T = Σ aᵢeᵢ, where a and e are what least squares leaves of the line and of the
//! goal. Rows are put in strata by their fitted value, and each stratum has a constant of its own
//! in that fit. Under the null hypothesis, each e is drawn from those of its stratum. So the noise
//! may change its size and its skew with the mean. A sampling weight is drawn along with its e,
//! since it may depend on the target.
//!
//! It takes two passes, [`crosses`] and [`scores`], each of which adds up over blocks.

use std::borrow::Cow;
use std::collections::HashMap;

use rayon::prelude::*;

use super::block::{Block, slices, with_squares};
use super::least_squares::{Factor, Gram, TINY};
use super::saddlepoint::{self, Draws, Part};
use super::sums::{LANES, combine};
use crate::{Cancel, Result};

const STRATA: usize = 8;
const STRATUM_ROWS: usize = 40;
/// Within so many deviations the normal curve serves.
const NORMAL_WITHIN: f64 = 2.0;

pub(crate) struct Question<'a> {
    /// The given lines, and then the goal.
    pub(crate) lines: &'a [usize],
    /// Their sums of products over all rows.
    pub(crate) gram: Gram<'a>,
    pub(crate) tested: &'a [usize],
    /// The fitted values at which the strata meet.
    pub(crate) cuts: &'a [f64],
}

/// Which further variances T is held against.
#[derive(Clone, Copy)]
pub(crate) struct Caution {
    /// Unlike a class's, a number's noise can vary with more than its mean.
    pub(crate) noise_may_vary: bool,
    /// A few rows with large sampling weights leave few degrees of freedom.
    pub(crate) is_sampled: bool,
}

/// The lines of several questions in one block, each made once.
pub(crate) struct Held<'a>(HashMap<usize, Cow<'a, [f32]>>);

impl<'a> Held<'a> {
    pub(crate) fn new(block: &'a Block, questions: &[Question]) -> Self {
        let mut lines = Vec::from_iter(questions.iter().flat_map(|asked| asked.lines).copied());
        lines.sort_unstable();
        lines.dedup();
        Self(lines.iter().copied().zip(block.lines(&lines)).collect())
    }

    fn of(&self, question: &Question) -> Vec<&[f32]> {
        question.lines.iter().map(|line| &*self.0[line]).collect()
    }
}

impl Question<'_> {
    fn n_given(&self) -> usize {
        self.lines.len() - 1
    }

    fn n_strata(&self) -> usize {
        self.cuts.len() + 1
    }

    /// Rounded, so that equal values stay in one stratum.
    fn fitted(&self, lines: &[&[f32]], roots: &[f32]) -> Vec<f64> {
        let (slopes, _) =
            Factor::of(self.gram, 0..self.n_given()).slopes(self.gram.row(self.n_given()));
        let mut fitted = combine(lines, &[&slopes], 0..lines[0].len()).remove(0);
        let pairs = fitted.iter_mut().zip(roots);
        pairs.for_each(|(x, &root)| *x = f64::from((*x * 1e4 / f64::from(root)) as i32));
        fitted
    }

    fn strata(&self, lines: &[&[f32]], roots: &[f32]) -> Vec<u8> {
        let stratum = |x: f64| self.cuts.iter().map(|&cut| u8::from(cut < x)).sum();
        self.fitted(lines, roots).into_iter().map(stratum).collect()
    }
}

/// Quantiles of the fitted values in one block.
pub(crate) fn cuts(block: &Block, held: &Held, question: &Question) -> Vec<f64> {
    let fitted = question.fitted(&held.of(question), block.roots());
    let mut sample =
        Vec::from_iter(fitted.iter().step_by(fitted.len().div_ceil(1024)).map(|&x| x as i64));
    sample.sort_unstable();
    let count = (fitted.len() / STRATUM_ROWS).clamp(1, STRATA);
    let mut cuts = Vec::from_iter((1..count).map(|k| sample[k * sample.len() / count]));
    cuts.dedup();
    cuts.into_iter().filter(|&cut| cut < sample[sample.len() - 1]).map(|cut| cut as f64).collect()
}

/// The first pass. For each stratum: its rows, its sum of each of the question's lines, and its
/// weight. For
/// each tested line: its sum in each stratum, and its sums of products with those lines and itself.
pub(crate) fn crosses(
    block: &Block,
    held: &Held,
    question: &Question,
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let lines = held.of(question);
    let strata = question.strata(&lines, block.roots());
    let rows = || strata.iter().zip(block.roots());
    let member =
        |stratum| Cow::from_iter(rows().map(|(&own, root)| f32::from(own == stratum) * root));
    let members = Vec::from_iter((0..question.n_strata() as u8).map(member));
    let (members, mut sums) = (slices(&members), Vec::new());
    for (stratum, found) in (0..).zip(with_squares(&members, &lines).chunks(lines.len() + 1)) {
        sums.push(strata.iter().filter(|&&own| own == stratum).count() as f64);
        sums.extend(found);
    }
    let others = [members, lines].concat();
    let of_tested = question.tested.par_chunks(LANES).map(|tested| {
        cancel.check().map(|()| with_squares(&slices(&block.some_lines(tested, false)), &others))
    });
    sums.extend(of_tested.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    Ok(sums)
}

/// The fit on the strata's constants and the given lines together, from the first pass.
struct Joint<'a> {
    /// The strata, the given lines and the goal.
    sums: Vec<f64>,
    size: usize,
    tested: &'a [f64],
}

/// What is left of one line: the slopes to take off, and the sum of squares.
struct Residual {
    slopes: Vec<f64>,
    squares: f64,
}

impl<'a> Joint<'a> {
    fn new(question: &Question, crosses: &'a [f64]) -> Self {
        let (strata, lines) = (question.n_strata(), question.lines.len());
        let (size, (by_stratum, tested)) = (strata + lines, crosses.split_at(strata * (2 + lines)));
        let mut sums = vec![0.0; size * size];
        for (stratum, found) in by_stratum.chunks(2 + lines).enumerate() {
            sums[stratum * size + stratum] = found[1 + lines];
            for (line, &sum) in (strata..).zip(&found[1..=lines]) {
                (sums[stratum * size + line], sums[line * size + stratum]) = (sum, sum);
            }
        }
        for line in 0..lines {
            sums[(strata + line) * size + strata..][..lines]
                .copy_from_slice(question.gram.row(line));
        }
        Self { sums, size, tested }
    }

    fn factor(&self) -> Factor<'_> {
        Factor::of(Gram { sums: &self.sums, size: self.size }, 0..self.size - 1)
    }

    /// None if nothing is left.
    fn residual(factor: &Factor, sums: &[f64], squares: f64) -> Option<Residual> {
        let (slopes, explained) = factor.slopes(sums);
        (squares - explained > TINY * squares)
            .then_some(Residual { slopes, squares: squares - explained })
    }

    fn of_goal(&self, factor: &Factor) -> Option<Residual> {
        Self::residual(
            factor,
            &self.sums[(self.size - 1) * self.size..],
            self.sums[self.sums.len() - 1],
        )
    }

    fn of_tested(&self, factor: &Factor, index: usize) -> Option<Residual> {
        let sums = &self.tested[index * (self.size + 1)..];
        Self::residual(factor, &sums[..self.size], sums[self.size])
    }
}

/// Bins whose width grows with the size of a number, so that no range need be known beforehand.
/// Each doubling from 2 to the power −`FLOOR` on has 2 to the power `BITS` of them.
struct Bins<const FLOOR: u32, const BITS: u32>;
type TermBins = Bins<2, 1>;
type ErrorBins = Bins<12, 2>;

impl<const FLOOR: u32, const BITS: u32> Bins<FLOOR, BITS> {
    const OF_A_SIGN: usize = 1 + ((FLOOR as usize + 14) << BITS);
    /// A count and a sum for each.
    const SIZE: usize = 4 * Self::OF_A_SIGN;
    const FIRST: u32 = ((127 - FLOOR) << BITS) - 1;

    /// Where the count is.
    #[inline(always)]
    fn of(x: f64) -> usize {
        let bits = (x as f32).to_bits();
        let size = ((bits << 1) >> (24 - BITS)).saturating_sub(Self::FIRST) as usize;
        4 * size.min(Self::OF_A_SIGN - 1) + 2 * (bits >> 31) as usize
    }

    fn lower_edge(size: usize) -> f64 {
        if size == 0 {
            0.0
        } else {
            f64::from(f32::from_bits((Self::FIRST + size as u32) << (23 - BITS)))
        }
    }
}

/// With u = Σ a e and s = Σ a² in each cluster: Σ u², Σ u s and Σ s².
const MOMENTS: usize = 3;

fn width(question: &Question, clusterings: usize) -> usize {
    1 + MOMENTS * (1 + clusterings) + question.n_strata() * TermBins::SIZE
}

/// The second pass, with a and e scaled to a mean square of 1. For each stratum, Σ e² and a
/// histogram of e. For each tested line: T, the moments of single rows and of each clustering, and
/// in each stratum a histogram of a.
pub(crate) fn scores(
    block: &Block,
    held: &Held,
    (question, crosses): (&Question, &[f64]),
    (clusterings, is_sampled): (&[&[u32]], bool),
    cancel: &Cancel,
) -> Result<Vec<f64>> {
    let (lines, joint, n_strata) =
        (held.of(question), Joint::new(question, crosses), question.n_strata());
    let (strata, factor, rows) =
        (question.strata(&lines, block.roots()), joint.factor(), total_rows(question, crosses));
    let left_of = |own: &[&[f32]], residuals: &[Option<Residual>]| {
        let none = vec![0.0; joint.size];
        let slopes =
            Vec::from_iter(residuals.iter().map(|x| &x.as_ref().map_or(&none, |x| &x.slopes)[..]));
        let of_lines = Vec::from_iter(slopes.iter().map(|slopes| &slopes[n_strata..]));
        let mut found = combine(&lines, &of_lines, 0..block.n_rows());
        for (k, found) in found.iter_mut().enumerate() {
            let scale = residuals[k].as_ref().map_or(0.0, |x| (rows / x.squares).sqrt());
            let rows = strata.iter().zip(block.roots());
            for ((cell, &own), (&stratum, &root)) in found.iter_mut().zip(own[k]).zip(rows) {
                let constant = slopes[k][usize::from(stratum)] * f64::from(root);
                *cell = (f64::from(own) - *cell - constant) * scale;
            }
        }
        found
    };
    let errors = left_of(&lines[question.n_given()..], &[joint.of_goal(&factor)]).remove(0);
    let (head, width) = (n_strata * (1 + ErrorBins::SIZE), width(question, clusterings.len()));
    let mut sums = vec![0.0; head + width * question.tested.len()];
    let roots =
        Vec::from_iter(block.roots().iter().map(|&x| if is_sampled { f64::from(x) } else { 1.0 }));
    let unweighted = Vec::from_iter(roots.iter().map(|root| root.recip()));
    for (error, &stratum) in errors.iter().zip(&roots).map(|(e, root)| e * root).zip(&strata) {
        let sums = &mut sums[usize::from(stratum) * (1 + ErrorBins::SIZE)..];
        sums[0] += error * error;
        sums[1 + ErrorBins::of(error)] += 1.0;
        sums[2 + ErrorBins::of(error)] += error.abs();
    }
    let parts = sums[head..].par_chunks_mut(LANES * width).zip(question.tested.par_chunks(LANES));
    parts.enumerate().try_for_each(|(part, (sums, tested))| {
        let residuals =
            Vec::from_iter((0..tested.len()).map(|k| joint.of_tested(&factor, LANES * part + k)));
        let terms = left_of(&slices(&block.some_lines(tested, false)), &residuals);
        for (sums, terms) in sums.chunks_mut(width).zip(terms) {
            tally(&terms, &errors, (&strata, &unweighted), clusterings, sums);
        }
        cancel.check()
    })?;
    Ok(sums)
}

fn total_rows(question: &Question, crosses: &[f64]) -> f64 {
    crosses.iter().step_by(2 + question.lines.len()).take(question.n_strata()).sum()
}

fn tally(
    terms: &[f64],
    errors: &[f64],
    (strata, unweighted): (&[u8], &[f64]),
    clusterings: &[&[u32]],
    sums: &mut [f64],
) {
    let (moments, histograms) = sums.split_at_mut(1 + MOMENTS * (1 + clusterings.len()));
    let add =
        |[t, uu, us, ss]: [f64; 4], (u, s): (f64, f64)| [t + u, uu + u * u, us + u * s, ss + s * s];
    let mut found = [0.0; 4];
    for ((&a, &e), (&stratum, factor)) in
        terms.iter().zip(errors).zip(strata.iter().zip(unweighted))
    {
        found = add(found, (a * e, a * a));
        let a = a * factor;
        let bin = &mut histograms[usize::from(stratum) * TermBins::SIZE + TermBins::of(a)..][..2];
        (bin[0], bin[1]) = (bin[0] + 1.0, bin[1] + a * a);
    }
    moments[..4].copy_from_slice(&found);
    for (moments, clusters) in moments[4..].chunks_mut(MOMENTS).zip(clusterings) {
        let mut parts =
            vec![(0.0, 0.0); clusters.iter().max().map_or(0, |&last| last as usize + 1)];
        for ((&a, &e), &cluster) in terms.iter().zip(errors).zip(*clusters) {
            let (u, s) = &mut parts[cluster as usize];
            (*u, *s) = (*u + a * e, *s + a * a);
        }
        moments.copy_from_slice(&parts.into_iter().fold([0.0; 4], add)[1..]);
    }
}

/// A stratum's residuals. Each is split between the edges of its bin, which keeps its mean and can
/// only thicken the tail. Those that are small for the stratum are taken as one.
fn draws(sums: &[f64], variance: f64) -> Draws {
    let mut values = Vec::new();
    for (side, sign) in [1.0, -1.0].into_iter().enumerate() {
        let (mut small, mut carried) = ([0.0; 2], 0.0);
        for (size, bins) in sums.chunks(4).enumerate() {
            let [count, sum] = [bins[2 * side], bins[2 * side + 1]];
            let [low, high] = [size, size + 1].map(ErrorBins::lower_edge);
            if 4.0 * high * high <= variance {
                small = [small[0] + count, small[1] + sum];
                continue;
            }
            let upper = ((sum - count * low) / (high - low)).clamp(0.0, count);
            values.push((sign * low, carried + count - upper));
            carried = upper;
        }
        values.push((sign * small[1] / small[0].max(1.0), small[0]));
    }
    Draws::new(values)
}

/// For each tested line: the normal deviate that has T's p-value, with T's sign. It is NaN for a
/// line that the given ones explain.
pub(crate) fn deviates(
    question: &Question,
    crosses: &[f64],
    scores: &[f64],
    caution: Caution,
) -> Vec<f64> {
    let (n_strata, rows) = (question.n_strata(), total_rows(question, crosses));
    let (of_errors, of_terms) = scores.split_at(n_strata * (1 + ErrorBins::SIZE));
    let freedom = rows - Joint::new(question, crosses).factor().taken.len() as f64;
    let sizes = crosses.iter().step_by(2 + question.lines.len());
    let of_strata = of_errors.chunks(1 + ErrorBins::SIZE).zip(sizes).map(|(sums, size)| {
        let variance = sums[0] / size.max(1.0);
        (variance, draws(&sums[1..], variance))
    });
    let strata = Vec::from_iter(of_strata);
    let judge = |sums: &[f64]| {
        let (moments, histograms) = sums.split_at(sums.len() - n_strata * TermBins::SIZE);
        let bins = || {
            let by_stratum = histograms.chunks(TermBins::SIZE).zip(&strata);
            by_stratum.flat_map(|(bins, stratum)| {
                bins.chunks(2).enumerate().map(move |bin| (bin, stratum))
            })
        };
        if moments[3] == 0.0 || freedom < 2.0 {
            return f64::NAN;
        }
        let total = moments[0];
        let shuffled: f64 = bins().map(|((_, bin), (variance, _))| bin[1] * variance).sum();
        // White's variance, without the line's own slope: that spares a rare flag with a large effect.
        let robust = |moments: &[f64]| {
            let slope = total / rows;
            (moments[0] - 2.0 * slope * moments[1] + slope * slope * moments[2]).max(0.0)
        };
        let standard = |variance: f64| total.abs() / (variance * rows / freedom + 1e-12).sqrt();
        let z = standard(shuffled.max(f64::from(caution.noise_may_vary) * robust(&moments[1..])));
        let mut deviate = z;
        if z > NORMAL_WITHIN {
            let parts =
                bins().filter(|((_, bin), _)| bin[1] > 0.0).map(|((index, bin), (_, draws))| {
                    let sign = if index % 2 == 0 { total } else { -total };
                    Part {
                        count: bin[0],
                        weight: (bin[1] / bin[0] / shuffled).sqrt().copysign(sign),
                        draws,
                    }
                });
            deviate = saddlepoint::deviate(z, &Vec::from_iter(parts));
        }
        // Student's t on the clusters' sums, with Satterthwaite's degrees of freedom.
        for moments in moments[1..].chunks(MOMENTS).skip(usize::from(!caution.is_sampled)) {
            let freedom = (rows * rows / moments[2] - 1.0).max(1e-3);
            deviate = deviate
                .min(from_student(standard(robust(moments) * (1.0 + 1.0 / freedom)), freedom));
        }
        deviate.copysign(total)
    };
    of_terms.par_chunks((of_terms.len() / question.tested.len().max(1)).max(1)).map(judge).collect()
}

/// Wallace's normal deviate for Student's t.
fn from_student(t: f64, freedom: f64) -> f64 {
    (8.0 * freedom + 1.0) / (8.0 * freedom + 3.0) * (freedom * libm::log1p(t * t / freedom)).sqrt()
}
