//! Units, and query rows apart from reference rows.

use fastrand::Rng;

use super::bounds::slack;
use super::cases::{Case, Mix};
use super::of_classes::OF_CLASSES;
use super::{check_calls, expected, forced, measures, random_subset};
use crate::kernel::{Change, Level, Part, Way};
use crate::total::Total;
use crate::*;

pub(super) fn give_units(rng: &mut Rng, case: &mut Case) {
    let rows = case.table.rows();
    let count = [2, 5, rows / 2][rng.usize(..3)];
    case.decision.units = random_subset(rng, count, rows);
    case.table = case.table.clone().with_units(&case.decision.units).unwrap();
}

/// Either the last rows are new, or the two lists overlap at random.
pub(super) fn set_apart(rng: &mut Rng, case: &mut Case) {
    let rows = case.table.rows();
    let (known, is_appended) = (rng.usize(..=rows), rng.bool());
    let mut pick = |is_new| {
        let is_picked =
            |&row: &usize| if is_appended { (row >= known) == is_new } else { rng.bool() };
        Vec::from_iter((0..rows).filter(is_picked))
    };
    let (queries, references) = (pick(true), pick(false));
    case.decision.is_reference = (0..rows).map(|row| references.contains(&row)).collect();
    (case.decision.queries, case.references) = (queries, Some(references));
}

/// In turn with units, with rows apart, and with both; and with each measure.
fn paired_case(rng: &mut Rng, seed: u64, rows: usize, columns: usize) -> (Case, Measure) {
    let measure = [&measures()[..], &OF_CLASSES].concat()[seed as usize % 13];
    let kinds = if OF_CLASSES.contains(&measure) { 3 } else { 4 };
    let classes = [Some(2), Some(3), Some(7), None][rng.usize(..kinds)];
    let mix = [Mix::Plain, Mix::Axes, Mix::Any, Mix::Crisp][rng.usize(..4)];
    let mut case = Case::new(rng, rows, columns, mix, classes);
    if seed % 3 != 1 {
        give_units(rng, &mut case);
    }
    if seed % 3 != 2 {
        set_apart(rng, &mut case);
    }
    (case, measure)
}

#[test]
fn every_route_matches_the_twin_or_bounds_it() {
    let mut screened = 0;
    for seed in 0..312 {
        let rng = &mut Rng::with_seed(seed);
        let (rows, columns) =
            if seed < 6 { (760, 2) } else { (rng.usize(7..90), rng.usize(1..12)) };
        let ((case, measure), base_size) = (paired_case(rng, seed, rows, columns), rng.usize(..4));
        check_calls(rng, &case, measure, base_size, &format!("seed {seed}"));
        let slack = slack(rng, &case, measure, &Vec::from_iter(0..columns));
        assert!(slack.iter().all(|&slack| slack > -1e-13), "seed {seed}: {slack:?}");
        screened += usize::from(!slack.is_empty());
    }
    assert!(screened > 80, "only {screened} cases were screened");
}

#[test]
fn settled_rows_change_no_score() {
    for seed in 0..78 {
        let rng = &mut Rng::with_seed(seed);
        let (case, measure) = paired_case(rng, seed, 50, 5);
        let used = forced(&case, measure, Level::new(), [Way::Pairs, Way::Dense][rng.usize(..2)]);
        let add = Change::Add { columns: &[3, 4], shuffle: None };
        for base in [&[0][..], &[0, 1], &[0, 1, 2]] {
            let totals = used.totals(base, add, Part::WHOLE).unwrap();
            let mut lanes = totals.into_iter().zip(expected(&case, measure, base, add));
            assert!(lanes.all(|(a, b)| (used.mean(a) - b).abs() < 1e-11), "seed {seed}");
        }
    }
}

#[test]
fn threads_and_parts_give_the_same_bits() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let (one, five) = (pool(1), pool(5));
    for seed in 0..39 {
        let rng = &mut Rng::with_seed(seed);
        let (case, measure) = paired_case(rng, seed, 300, 3);
        let way = [None, Some(Way::Dense), Some(Way::Screen)][rng.usize(..3)];
        let evaluator = Evaluator { way, ..forced(&case, measure, Level::new(), Way::Pairs) };
        let add = Change::Add { columns: &[1, 2], shuffle: None };
        let totals = |part| evaluator.totals_or_bounds(&[0], add, part, Some(0)).unwrap().0;
        let whole = one.install(|| totals(Part::WHOLE));
        assert_eq!(whole, five.install(|| totals(Part::WHOLE)), "seed {seed}");
        let parts = [0, 1, 2].map(|index| totals(Part { index, count: 3 }));
        let summed = (0..2).map(|lane| parts.iter().map(|part| part[lane]).sum());
        assert_eq!(whole, summed.collect::<Vec<Total>>(), "seed {seed}");
    }
}

#[test]
fn units_follow_their_rows_and_bad_rows_are_refused() -> Result<()> {
    let table = Table::new(vec![Column::nominal([0, 0, 0, 1])], Target::classes([0, 0, 1, 1]))?;
    assert!(matches!(table.clone().with_units([0]), Err(Error::LengthMismatch { .. })));
    let table = table.with_units([0, 1, 1, 2])?.with_weights(&[0.0, 1.0, 1.0, 1.0])?;
    let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
    assert_eq!(evaluator.row_values(&[0])?, [1.0; 3]);
    assert_eq!(evaluator.row_values_against(&[], &[2, 1, 2], &[0])?, [0.0, 1.0, 0.0]);
    assert_eq!(evaluator.row_values_against(&[], &[2], &[])?, [1.0]);
    assert!(matches!(
        evaluator.row_values_against(&[], &[0], &[3]),
        Err(Error::InvalidValue { .. })
    ));
    Ok(())
}
