//! Times each route on a spread of tables, and prints the coefficients that fit those times.
//!
//! On an idle machine: `cargo test --release --lib fit_costs -- --ignored --nocapture`

use std::time::Instant;

use fastrand::Rng;
use fearless_simd::Level;

use super::Work;
use super::terms::{NANOSECONDS, Term};
use crate::kernel::coarse::Grain;
use crate::kernel::index::tree::Tree;
use crate::kernel::job::{Change, Job, Part, Screen, Way};
use crate::kernel::pairing::Pairing;
use crate::kernel::results::Reduction;
use crate::kernel::space::Space;
use crate::{
    Cancel, Column, Evaluator, Measure, Relation, Similarity, TNorm, Table, Target, Width,
};

/// Rows and columns, from wide to tall.
const SHAPES: [(usize, usize); 7] =
    [(62, 2000), (200, 500), (500, 30), (1000, 200), (2000, 60), (4000, 24), (8000, 10)];
/// The fastest of so many runs counts.
const RUNS: usize = 5;
/// Terms that rise together make coordinate descent slow, but a round takes microseconds.
const ROUNDS: usize = 20_000;

type PerTerm = [f64; NANOSECONDS.len()];

/// How often one call pays each term, and the nanoseconds that it took.
struct Timing {
    counts: PerTerm,
    nanoseconds: f64,
}

#[test]
#[ignore = "a measurement, for a release build on an idle machine"]
fn fit_costs() {
    let timings: Vec<_> = SHAPES.into_iter().flat_map(|shape| timings(shape, RUNS)).collect();
    let (current, fitted) = (NANOSECONDS.map(|(_, value)| value), fit(&timings));
    println!("{:20}{:>12}{:>12}", "term", "current", "fitted");
    for ((term, current), fitted) in NANOSECONDS.into_iter().zip(fitted) {
        println!("{:20}{current:12.2}{fitted:12.2}", format!("{term:?}"));
    }
    let [current, fitted] = [current, fitted].map(|prices| relative_error(&timings, &prices));
    println!("{:20}{current:12.2}{fitted:12.2}", "relative error");
}

#[test]
fn the_fit_recovers_times_that_follow_the_model() {
    let mut timings: Vec<_> = [(40, 9), (70, 40)].into_iter().flat_map(|k| timings(k, 1)).collect();
    for timing in &mut timings {
        timing.nanoseconds = predicted(timing, &NANOSECONDS.map(|(_, value)| value));
    }
    assert!((0..NANOSECONDS.len()).all(|k| timings.iter().any(|timing| timing.counts[k] > 0.0)));
    assert!(relative_error(&timings, &fit(&timings)) < 1e-3);
}

fn timings((rows, columns): (usize, usize), runs: usize) -> Vec<Timing> {
    let mut rng = Rng::with_seed(0);
    let mut column = |_| Column::numeric(Vec::from_iter((0..rows).map(|_| rng.f64())));
    let target = Target::classes((0..rows).map(|row| row % 2));
    let table = Table::new((0..columns).map(&mut column).collect(), target).unwrap();
    let mut timings = Vec::new();
    // The narrowest width makes the screen scale its columns.
    for (tnorm, width) in
        [(TNorm::Minimum, 0.5), (TNorm::Lukasiewicz, 0.25), (TNorm::Minimum, 0.05)]
    {
        let similarity = Similarity::default().with_width(Width::Range(width)).unwrap();
        for (base, way) in [1, 2, 4]
            .into_iter()
            .flat_map(|k| [Way::Pairs, Way::Dense, Way::Screen].map(|way| (k, way)))
        {
            for is_conflict in [false, true] {
                let call = Call {
                    table: &table,
                    relation: Relation::new(tnorm, similarity),
                    base,
                    way,
                    is_conflict,
                };
                timings.push(call.time(runs));
            }
        }
    }
    timings
}

/// Adds each other column to the first `base` columns. For a conflict, `Dense` means `Nearest`.
struct Call<'a> {
    table: &'a Table,
    relation: Relation,
    base: usize,
    way: Way,
    is_conflict: bool,
}

impl Call<'_> {
    fn time(&self, runs: usize) -> Timing {
        let all = Vec::from_iter(0..self.table.columns().len());
        let (base, columns) = all.split_at(self.base);
        let change = Change::Add { columns, shuffle: None };
        let measure = if self.is_conflict { Measure::Dependency } else { Measure::LeaveOneOut };
        let fitted = Evaluator::new(self.table, self.relation.clone(), measure).unwrap();
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let run = |_| {
            // A fresh evaluator has settled no rows.
            let mut evaluator = fitted.with_measure(measure).unwrap();
            evaluator.way = Some(self.way);
            let start = Instant::now();
            evaluator.totals_or_bounds(base, change, Part::WHOLE, Some(0)).unwrap();
            start.elapsed().as_nanos() as f64
        };
        let nanoseconds = one_core.install(|| (0..runs).map(run).fold(f64::INFINITY, f64::min));
        Timing { counts: self.counts(base, change), nanoseconds }
    }

    fn counts(&self, base: &[usize], change: Change) -> PerTerm {
        let cancel = &Cancel::new();
        let space = &Space::new(self.table, &self.relation, cancel).unwrap();
        let conflict = Reduction::Conflict(Default::default());
        let job = Job {
            space,
            pairing: Pairing::new(self.table, None),
            base,
            change,
            reduction: if self.is_conflict { conflict } else { Reduction::ClassSums },
            part: Part::WHOLE,
            level: Level::new(),
            cancel,
            settled: None,
            needs_rivals: false,
            sink: &|_| {},
            screen: Some(Screen { contenders: 0, sink: &|_| {} }),
            way: None,
        };
        let tree = Tree::new(&job, &Vec::from_iter(0..self.table.rows() as u32)).unwrap();
        let (work, lanes) = (Work::sampled(&job, &tree), change.lanes(base));
        let is_scaled = space.columns.iter().any(|column| Grain::of(column).is_scaled());
        NANOSECONDS.map(|(counted, _)| {
            let only = |term: Term| f64::from(term == counted);
            match self.way {
                Way::Pairs => work.by_pairs(lanes, only),
                Way::Dense | Way::Nearest => work.by_leaves(lanes, only),
                Way::Mirrored => work.by_mirror(lanes, only),
                Way::Screen => work.by_screen(&job, is_scaled, only),
            }
        })
    }
}

fn predicted(timing: &Timing, prices: &PerTerm) -> f64 {
    timing.counts.iter().zip(prices).map(|(count, price)| count * price).sum()
}

/// The root of the mean square.
fn relative_error(timings: &[Timing], prices: &PerTerm) -> f64 {
    let squares = timings.iter().map(|t| (predicted(t, prices) / t.nanoseconds - 1.0).powi(2));
    (squares.sum::<f64>() / timings.len() as f64).sqrt()
}

/// Non-negative least squares on the relative errors, by coordinate descent.
fn fit(timings: &[Timing]) -> PerTerm {
    let shares = || timings.iter().map(|t| t.counts.map(|count| count / t.nanoseconds));
    let product = |j: usize, k: usize| shares().map(|share| share[j] * share[k]).sum();
    let products: [PerTerm; NANOSECONDS.len()] =
        std::array::from_fn(|j| std::array::from_fn(|k| product(j, k)));
    let totals: PerTerm = std::array::from_fn(|k| shares().map(|share| share[k]).sum());
    let mut prices = PerTerm::default();
    for k in (0..prices.len()).cycle().take(ROUNDS * prices.len()) {
        let reached: f64 = products[k].iter().zip(&prices).map(|(a, b)| a * b).sum();
        prices[k] = (prices[k] + (totals[k] - reached) / products[k][k]).max(0.0);
    }
    prices
}
