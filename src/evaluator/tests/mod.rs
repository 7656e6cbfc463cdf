//! Seeded property tests: every route through the kernels against the naive twin.

mod bounds;
mod cases;
mod mirrored;
mod naive;
mod of_classes;
mod own_measure;
mod pairing;
mod ranked;
mod settled;
mod sketched;

use fastrand::Rng;

use self::cases::{Case, Mix};
use crate::kernel::simd::levels;
use crate::kernel::{Change, Level, Part, Way};
use crate::total::Total;
use crate::*;

fn measures() -> [Measure; 10] {
    [
        Measure::Dependency,
        Measure::LeaveOneOut,
        Measure::Vqrs(Quantifier::MOST),
        Measure::DependencyWith(Implicator::KleeneDienes),
        Measure::ConditionalEntropy,
        Measure::Distance,
        Measure::VqrsOwnClass(Quantifier::smooth(0.1, 0.6).unwrap()),
        Measure::Entropy,
        Measure::JointEntropy,
        Measure::Owa(Quantifier::smooth(0.05, 0.4).unwrap()),
    ]
}

/// The twin's unscaled mean for each lane of one call.
fn expected(case: &Case, measure: Measure, base: &[usize], change: Change) -> Vec<f64> {
    let rows = case.table.rows();
    let base_matrix = case.matrix(base);
    let lane_matrix = |lane: usize| match change {
        Change::Keep => base_matrix.clone(),
        Change::Drop => case.matrix(&[&base[..lane], &base[lane + 1..]].concat()),
        Change::AddGroups { .. } => case.matrix(&[base, change.added_by(lane)].concat()),
        Change::Add { columns, shuffle } => {
            let (added, at) =
                (&case.matrices[columns[lane]], |i: usize| shuffle.map_or(i, |s| s[i] as usize));
            let added =
                (0..rows).map(|i| (0..rows).map(|j| added[at(i)][at(j)]).collect()).collect();
            naive::combine(rows, case.tnorm, [&base_matrix, &added].into_iter())
        }
    };
    // The kernel standardises a continuous target for the leave-one-out loss.
    let Case { decision, .. } = case;
    let moment = |term: &dyn Fn(f64) -> f64| {
        decision.y.iter().zip(&decision.p).map(|(&y, p)| p * term(y)).sum::<f64>()
    };
    let mean = moment(&|y| y);
    let is_regression = measure == Measure::LeaveOneOut && decision.classes.is_none();
    let unit = if is_regression { moment(&|y| (y - mean).powi(2)) } else { 1.0 };
    (0..change.lanes(base)).map(|lane| decision.mean(measure, &lane_matrix(lane)) / unit).collect()
}

/// An evaluator that takes `way` wherever it applies. For a conflict, `Dense` stands for `Nearest`.
fn forced(case: &Case, measure: impl Into<AnyMeasure>, level: Level, way: Way) -> Evaluator {
    let evaluator = Evaluator::new(&case.table, case.relation.clone(), measure).unwrap();
    let evaluator = Evaluator { level, way: Some(way), ..evaluator };
    match &case.references {
        Some(references) => evaluator.against(&case.decision.queries, references).unwrap(),
        None => evaluator,
    }
}

/// Compares one call with the twin's, at every level and by both exact ways.
fn check(case: &Case, measure: Measure, base: &[usize], change: Change, label: &str) {
    let expected = expected(case, measure, base, change);
    for (level, way) in levels().into_iter().flat_map(|k| [(k, Way::Pairs), (k, Way::Dense)]) {
        let evaluator = forced(case, measure, level, way);
        let totals = evaluator.totals(base, change, Part::WHOLE).unwrap();
        assert_eq!(totals.len(), expected.len());
        for (lane, (&found, expected)) in totals.iter().zip(&expected).enumerate() {
            let found = evaluator.mean(found);
            assert!(
                (found - expected).abs() < 1e-11,
                "{label}, {measure:?}, {:?}, {level:?}, {way:?}, base {base:?}, lane {lane}: {found} != {expected}",
                case.tnorm
            );
        }
    }
}

fn random_subset(rng: &mut Rng, columns: usize, size: usize) -> Vec<usize> {
    (0..size).map(|_| rng.usize(..columns)).collect()
}

fn random_shuffle(rng: &mut Rng, rows: usize) -> Vec<u32> {
    let mut shuffle: Vec<u32> = (0..rows as u32).collect();
    rng.shuffle(&mut shuffle);
    shuffle
}

/// Checks every kind of call on one case.
fn check_calls(rng: &mut Rng, case: &Case, measure: Measure, base_size: usize, label: &str) {
    let columns: Vec<usize> = (0..case.matrices.len()).collect();
    let base = random_subset(rng, columns.len(), base_size);
    let shuffle = random_shuffle(rng, case.table.rows());
    let shuffle = rng.bool().then_some(&shuffle[..]);
    let grouped = random_subset(&mut rng.fork(), columns.len(), 7);
    let groups = Change::AddGroups { columns: &grouped, ends: &[2, 3, 7] };
    for change in [Change::Keep, Change::Drop, Change::Add { columns: &columns, shuffle }, groups] {
        check(case, measure, &base, change, label);
    }
}

#[test]
fn small_tables_of_every_kind_match_the_twin() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Any, Mix::Crisp][rng.usize(..4)];
        let classes = [Some(2), Some(2), Some(3), Some(7), None][rng.usize(..5)];
        let (rows, columns, base_size) = (rng.usize(7..70), rng.usize(1..42), rng.usize(..7));
        let case = Case::new(rng, rows, columns, mix, classes);
        check_calls(rng, &case, measures()[seed as usize % 10], base_size, &format!("seed {seed}"));
    }
}

#[test]
fn tall_tables_with_deep_trees_and_sorted_sweeps_match_the_twin() {
    for seed in 0..36 {
        let rng = &mut Rng::with_seed(seed);
        let mix = if seed % 4 == 0 { Mix::Plain } else { Mix::Axes };
        let classes = [Some(2), Some(3), Some(12), None][rng.usize(..4)];
        let case = Case::new(rng, 760, 4, mix, classes);
        let base_size = if seed < 18 { 0 } else { 1 + seed as usize / 3 % 3 };
        check_calls(rng, &case, measures()[seed as usize % 3], base_size, &format!("seed {seed}"));
    }
}

#[test]
fn wide_tables_with_several_panels_and_tiles_match_the_twin() {
    for seed in 0..3 {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng, 480, 2, Mix::Axes, Some(2));
        let columns = random_subset(rng, 2, 270);
        let add = Change::Add { columns: &columns, shuffle: None };
        check(&case, measures()[seed as usize], &[0], add, &format!("seed {seed}"));
    }
}

#[test]
fn a_base_with_more_columns_than_the_tree_holds_matches_the_twin() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let mut case = Case::new(rng, 12, 4, Mix::Axes, Some(2));
        // Under the minimum, repeats of one column leave pairs alive for the late columns to part.
        (case.tnorm, case.relation.tnorm) = (TNorm::Minimum, TNorm::Minimum);
        let base = [vec![0; 520], vec![1, 2]].concat();
        for change in [Change::Keep, Change::Drop, Change::Add { columns: &[3], shuffle: None }] {
            check(&case, measures()[seed as usize % 3], &base, change, &format!("seed {seed}"));
        }
    }
}

#[test]
fn row_values_and_the_explicit_matrix_match_the_twin() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (case, measure) =
            (Case::new(rng, 40, 3, Mix::Any, Some(3)), measures()[seed as usize % 10]);
        let expected = case.matrix(&[0, 1, 2]);
        let matrix = RelationMatrix::new(case.table.columns(), &case.relation).unwrap();
        assert!(matrix.values().iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-12));

        let evaluator = Evaluator::new(&case.table, case.relation.clone(), measure).unwrap();
        for (row, found) in evaluator.row_values(&[0, 1, 2]).unwrap().into_iter().enumerate() {
            assert!(
                (found - case.decision.row_value(measure, &expected, row)).abs() < 1e-11,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn earlier_calls_never_change_a_score() {
    for seed in 0..90 {
        let rng = &mut Rng::with_seed(seed);
        let classes = [Some(3), Some(12), None][seed as usize / 10 % 3];
        let case = Case::new(rng, 90, 8, Mix::Axes, classes);
        let fresh = || {
            Evaluator::new(&case.table, case.relation.clone(), measures()[seed as usize % 10])
                .unwrap()
        };
        let (used, all) = (fresh(), (0..8).collect::<Vec<_>>());
        let add = Change::Add { columns: &all, shuffle: None };
        let path = random_subset(rng, 8, 6);
        for base in (0..=6).chain([2, 5]).map(|size| &path[..size]).chain([&path[3..]]) {
            assert_eq!(used.totals(base, add, Part::WHOLE), fresh().totals(base, add, Part::WHOLE));
        }
    }
}

#[test]
fn rivals_that_one_candidate_separates_still_count_for_the_next() {
    let rng = &mut Rng::with_seed(0);
    let classes: Vec<u8> = (0..3000).map(|_| rng.u8(..2)).collect();
    let mut noise = || Column::numeric(Vec::from_iter(classes.iter().map(|_| rng.f64())));
    let perfect = Column::numeric(Vec::from_iter(classes.iter().map(|&class| f64::from(class))));
    let table = Table::new(vec![noise(), perfect, noise()], Target::classes(&classes)).unwrap();
    for way in [Way::Pairs, Way::Nearest, Way::Screen] {
        let fresh = || Evaluator {
            way: Some(way),
            ..Evaluator::new(&table, Relation::default(), Measure::Dependency).unwrap()
        };
        let (used, add) = (fresh(), Change::Add { columns: &[1], shuffle: None });
        assert_eq!(used.scores_or_bounds(&[0], add, Some(0)).unwrap().0, [1.0]);
        assert_eq!(used.add_each(&[0], &[2]), fresh().add_each(&[0], &[2]));
    }
}

#[test]
fn threads_and_parts_give_the_same_bits() {
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Crisp][seed as usize % 3];
        let case = Case::new(rng, 620, 5, mix, (seed % 7 != 0).then_some(2));
        let evaluator =
            Evaluator::new(&case.table, case.relation.clone(), measures()[seed as usize % 10])
                .unwrap();
        let base = random_subset(rng, 5, seed as usize % 4);
        for change in
            [Change::Keep, Change::Drop, Change::Add { columns: &[0, 1, 2, 3, 4], shuffle: None }]
        {
            let on = |threads, part| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| evaluator.totals(&base, change, part).unwrap())
            };
            let whole = on(1, Part::WHOLE);
            assert_eq!(whole, on(5, Part::WHOLE));
            let parts = [0, 1, 2].map(|index| on(2, Part { index, count: 3 }));
            let summed = (0..whole.len()).map(|lane| parts.iter().map(|part| part[lane]).sum());
            assert_eq!(whole, summed.collect::<Vec<Total>>());
        }
    }
}
