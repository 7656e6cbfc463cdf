//! Seeded property tests against a naive twin in 64-bit floats, and against finite differences.

use fastrand::Rng;
use fearless_simd::Level;

use super::pass::{Pass, Points};
use super::scale::{GAP, NOMINAL_CAP, NUMERIC_CAP, Scale, place};
use super::*;
use crate::kernel::simd::levels;
use crate::{Column, Target};

struct Case {
    cells: Vec<f32>,
    caps: Vec<f32>,
    targets: Vec<f32>,
    units: Vec<u32>,
    weights: Vec<Vec<f64>>,
    queries: Vec<u32>,
    references: Vec<u32>,
    masses: Vec<f32>,
    prior: f32,
}

impl Case {
    fn new(rng: &mut Rng) -> Self {
        let (rows, columns, targets) = (rng.u32(2..200), rng.usize(1..9), rng.u32(1..4));
        let caps: Vec<f32> =
            (0..columns).map(|_| [NUMERIC_CAP, NOMINAL_CAP][rng.usize(..2)]).collect();
        let mut cell = |cap: f32| match rng.u8(..10) {
            _ if cap == NOMINAL_CAP => 2.0 * f32::from(rng.u8(..4)),
            0 => GAP,
            _ => 5.0 * rng.f32() - 2.5,
        };
        let cells = caps.iter().flat_map(|&cap| vec![cap; rows as usize]).map(&mut cell).collect();
        let n_units = [1, 3, rows, 10 * rows][rng.usize(..4)];
        let mut weight = || [0.0, 0.3, 1.5][rng.usize(..3)] * rng.f64();
        let weights = (0..3).map(|_| (0..columns).map(|_| weight()).collect()).collect();
        let references: Vec<u32> = (0..rng.u32(1..300)).map(|_| rng.u32(..rows)).collect();
        Self {
            cells,
            caps,
            targets: (0..rows * targets).map(|_| 2.0 * rng.f32() - 1.0).collect(),
            units: (0..rows).map(|_| rng.u32(..n_units)).collect(),
            weights,
            queries: (0..rng.u32(1..40)).map(|_| rng.u32(..rows)).collect(),
            masses: references.iter().map(|_| f32::from(rng.u8(..5)) / 2.0).collect(),
            references,
            prior: [0.0, PRIOR][rng.usize(..2)],
        }
    }

    fn run(&self, level: Level, queries: &[u32], by: &[usize]) -> Vec<f32> {
        let Self { cells, caps, targets, units, references, masses, prior, .. } = self;
        let columns = &Vec::from_iter(0..caps.len());
        let weights = &Vec::from_iter(self.weights.iter().flatten().map(|&w| w as f32));
        let pass =
            Pass { columns, weights, models: 3, by, queries, references, masses, prior: *prior };
        Points { cells, caps, targets, units }.run(&pass, level, &Cancel::new()).unwrap()
    }

    fn naive_predictions(&self, weights: &[f64], i: usize) -> Vec<f64> {
        let rows = self.units.len();
        let distance = |j: usize| -> f64 {
            let columns = self.cells.chunks(rows).zip(&self.caps).zip(weights);
            columns.map(|((x, &cap), w)| w * f64::from((x[i] - x[j]).abs().min(cap))).sum()
        };
        let others = self.references.iter().map(|&j| j as usize).zip(&self.masses);
        let shares: Vec<(usize, f64)> = (others.filter(|&(j, _)| self.units[j] != self.units[i]))
            .map(|(j, &mass)| (j, f64::from(mass) * (-distance(j)).exp()))
            .collect();
        let total = shares.iter().map(|share| share.1).sum::<f64>() + f64::from(self.prior);
        let sum = |y: &[f32]| shares.iter().map(|&(j, share)| share * f64::from(y[j])).sum::<f64>();
        self.targets.chunks(rows).map(|y| if total > 0.0 { sum(y) / total } else { 0.0 }).collect()
    }

    fn naive_slope(&self, i: usize, column: usize) -> f64 {
        let loss = |step: f64| -> f64 {
            let mut weights = self.weights[2].clone();
            weights[column] += step;
            let found = self.naive_predictions(&weights, i);
            let pairs = found.iter().zip(self.targets.chunks(self.units.len()));
            pairs.map(|(found, y)| (found - f64::from(y[i])).powi(2)).sum()
        };
        (loss(1e-6) - loss(-1e-6)) / 2e-6
    }
}

#[test]
fn predictions_match_the_twin_and_the_gradient_its_finite_differences() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng);
        let by: Vec<usize> = match rng.bool() {
            true => (0..case.caps.len()).collect(),
            false => (0..3).map(|_| rng.usize(..case.caps.len())).collect(),
        };
        let expected = case.queries.iter().map(|&i| -> Vec<f64> {
            let predictions =
                case.weights.iter().flat_map(|w| case.naive_predictions(w, i as usize));
            predictions.chain(by.iter().map(|&k| case.naive_slope(i as usize, k))).collect()
        });
        let expected: Vec<_> = expected.collect();
        for level in levels() {
            let found = case.run(level, &case.queries, &by);
            for (found, expected) in found.chunks(expected[0].len() + 2).zip(&expected) {
                let mut pairs = found.iter().zip(expected);
                let is_close = pairs.all(|(&a, b)| (f64::from(a) - b).abs() < 1e-4);
                assert!(is_close, "seed {seed}, {level:?}: {found:?} != {expected:?}");
            }
        }
    }
}

#[test]
fn threads_and_other_queries_change_no_bit() {
    for seed in 0..20 {
        let case = Case::new(&mut Rng::with_seed(seed));
        let on = |threads, queries: &[u32]| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| case.run(Level::new(), queries, &[0]))
        };
        let whole = on(1, &case.queries);
        assert_eq!(whole, on(3, &case.queries));
        assert_eq!(whole, Vec::from_iter(case.queries.chunks(7).flat_map(|part| on(1, part))));
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Level::new().as_avx2() {
            assert_eq!(whole, case.run(Level::Avx2(avx2), &case.queries, &[0]));
        }
    }
}

#[test]
fn points_keep_the_order_of_their_numbers_and_ignore_units_and_outliers() {
    let points = |values: &[f64]| {
        let mut out = vec![0.0; values.len()];
        place(values, Some(&Scale::of(values)), &mut out);
        out
    };
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (rows, power) = (rng.usize(300..3000), rng.i32(1..6));
        let mut values: Vec<f64> = (0..rows).map(|_| rng.f64().powi(power)).collect();
        values.sort_by(f64::total_cmp);
        let plain = points(&values);
        assert!(plain.is_sorted() && plain[rows - 1] - plain[0] > 3.0);
        let factor = [1e-300, 7.0, 1e308][rng.usize(..3)];
        let mut spoilt: Vec<f64> = values.iter().map(|value| value * factor).collect();
        spoilt[rows - 1] = f64::MAX;
        let mut pairs = plain.iter().zip(points(&spoilt)).take(rows * 99 / 100);
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-4), "seed {seed}");
    }
    let mut rare = vec![0.0; 5000];
    (rare[17], rare[18]) = (1.0, f64::NAN);
    let found = points(&rare);
    assert!(found[17] - found[0] > 2.0 && found[18] == GAP);
    assert_eq!(points(&[f64::NAN]), [GAP]);
    assert_eq!(points(&[2.0, 2.0]), [0.0, 0.0]);
}

#[test]
fn the_model_has_the_gradient_of_its_loss_and_refuses_bad_input() {
    let rng = &mut Rng::with_seed(0);
    let x: Vec<f64> = (0..90).map(|_| rng.f64()).collect();
    let columns = vec![Column::numeric(x.clone()), Column::nominal((0..90).map(|row| row % 3))];
    let (rows, masses) = (Vec::from_iter(0..90), Vec::from_iter((1..=90).map(f64::from)));
    let classes = Target::classes(x.iter().map(|x| (3.0 * x) as u8));
    for target in [Target::continuous(x.clone()), classes] {
        let table = Table::new(columns.clone(), target).unwrap().with_weights(&masses).unwrap();
        let model = Model::new(&table).unwrap();
        let at = |weight| model.evaluate(&[weight, 0.2], &rows, &rows).unwrap();
        assert!((at(0.0).loss - 1.0).abs() < 0.1);
        assert!(((at(1.01).loss - at(0.99).loss) / 0.02 - at(1.0).gradient[0]).abs() < 1e-3);
        assert!(model.evaluate(&[-1.0, 0.0], &rows, &rows).is_err());
        assert!(model.evaluate(&[1.0], &rows, &rows).is_err());
        assert!(model.predict(&[1.0, 1.0], &[90], &rows).is_err());
        assert_eq!(model.predict(&[1.0, 1.0], &[0], &[]), Err(Error::NoRows));
    }
    let infinite = Table::new(vec![Column::numeric([0.0, f64::INFINITY])], Target::classes([0, 1]));
    assert!(Model::new(&infinite.unwrap()).is_err());
}
