//! One step of a search on each route through the kernels: `cargo bench`.

use divan::Bencher;
use fuzzyrough::{
    Column, Evaluator, Measure, Quantifier, Relation, Similarity, TNorm, Table, Target, Width,
};

const ROWS: usize = 10_000;
const COLUMNS: usize = 32;
/// The number of columns already chosen.
const BASES: [usize; 4] = [0, 1, 3, 6];

fn main() {
    divan::main();
}

/// Bell-shaped columns, or with `nominal` four categories each. The first two decide the class.
fn table(nominal: bool) -> Table {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut column = || (0..ROWS).map(|_| rng.f64() + rng.f64() + rng.f64()).collect::<Vec<_>>();
    let values: Vec<_> = (0..COLUMNS).map(|_| column()).collect();
    let target = Target::classes((0..ROWS).map(|row| values[0][row] > values[1][row]));
    let build = |values: Vec<f64>| match nominal {
        true => Column::nominal(values.iter().map(|value| (value * 4.0 / 3.0) as u8)),
        false => Column::numeric(values),
    };
    Table::new(values.into_iter().map(build).collect(), target).unwrap()
}

fn step(bencher: Bencher, table: &Table, relation: Relation, measure: Measure, base: usize) {
    let columns: Vec<usize> = (0..COLUMNS).rev().collect();
    // A fresh evaluator each time, since a used one remembers the rows that are finished.
    let fresh = || {
        let evaluator = Evaluator::new(table, relation.clone(), measure).unwrap();
        evaluator.score(&[]).unwrap();
        evaluator
    };
    let (base, candidates) = columns.split_at(base);
    bencher.with_inputs(fresh).bench_refs(|evaluator| evaluator.add_each(base, candidates));
}

#[divan::bench(args = BASES, sample_count = 5)]
fn dependency(bencher: Bencher, base: usize) {
    step(bencher, &table(false), Relation::default(), Measure::Dependency, base);
}

#[divan::bench(args = BASES, sample_count = 5)]
fn vqrs(bencher: Bencher, base: usize) {
    step(bencher, &table(false), Relation::default(), Measure::Vqrs(Quantifier::MOST), base);
}

#[divan::bench(args = BASES, sample_count = 5)]
fn leave_one_out(bencher: Bencher, base: usize) {
    let wide = Similarity::default().with_width(Width::Sigma(3.0)).unwrap();
    step(bencher, &table(false), Relation::new(TNorm::Product, wide), Measure::LeaveOneOut, base);
}

#[divan::bench(args = BASES, sample_count = 5)]
fn partitions(bencher: Bencher, base: usize) {
    step(bencher, &table(true), Relation::default(), Measure::Dependency, base);
}
