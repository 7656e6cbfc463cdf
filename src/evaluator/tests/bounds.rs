//! The screen's bounds against the naive twin: never worse than the truth, and close to it.

use fastrand::Rng;

use super::cases::{Case, Mix};
use super::{expected, forced, levels, random_shuffle, random_subset};
use crate::kernel::{Change, Level, Part, Way};
use crate::total::Total;
use crate::*;

fn measures() -> [Measure; 6] {
    [
        Measure::Dependency,
        Measure::LeaveOneOut,
        Measure::Vqrs(Quantifier::MOST),
        Measure::ConditionalEntropy,
        Measure::Distance,
        Measure::VqrsOwnClass(Quantifier::smooth(0.1, 0.6).unwrap()),
    ]
}

/// How much better than the twin's mean each lane's bound is. Empty if the call is not screened.
pub(super) fn slack(rng: &mut Rng, case: &Case, measure: Measure, columns: &[usize]) -> Vec<f64> {
    let (size, shuffle) = (rng.usize(..5), random_shuffle(rng, case.table.rows()));
    let base = random_subset(rng, case.matrices.len(), size);
    let change = Change::Add { columns, shuffle: rng.bool().then_some(&shuffle) };
    let expected = expected(case, measure, &base, change);
    // The leave-one-out score is a skill, but its total is a loss.
    let is_gain = measure.higher_is_better() && measure != Measure::LeaveOneOut;
    let sign = if is_gain { 1.0 } else { -1.0 };
    let mut slack = Vec::new();
    for level in levels() {
        let evaluator = forced(case, measure, level, Way::Screen);
        if let (bounds, true) =
            evaluator.totals_or_bounds(&base, change, Part::WHOLE, Some(0)).unwrap()
        {
            let lanes = bounds.into_iter().map(|bound| evaluator.mean(bound)).zip(&expected);
            slack.extend(lanes.map(|(bound, exact)| sign * (bound - exact)));
        }
    }
    slack
}

#[test]
fn no_score_is_better_than_its_bound() {
    let mut screened = 0;
    for seed in 0..560 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Tails, Mix::Any][rng.usize(..4)];
        // Few rows leave no room for errors to cancel; many make a tree with several levels.
        let (rows, columns) = match seed % 35 {
            0 => (rng.usize(400..590), 3),
            1..12 => (rng.usize(7..11), rng.usize(1..80)),
            _ => (rng.usize(11..80), rng.usize(1..40)),
        };
        let classes = [Some(2), Some(2), Some(3), Some(7), None][rng.usize(..5)];
        let case = Case::new(rng, rows, columns, mix, classes);
        let added = random_subset(rng, columns, columns);
        let slack = slack(rng, &case, measures()[seed as usize % 6], &added);
        assert!(slack.iter().all(|&slack| slack > -1e-13), "seed {seed}: {slack:?}");
        screened += usize::from(!slack.is_empty());
    }
    assert!(screened > 360, "only {screened} cases were screened");
}

#[test]
fn category_codes_are_never_taken_for_distances() {
    let columns = vec![Column::nominal(0..300)];
    let table = Table::new(columns, Target::classes((0..300).map(|row| row < 150))).unwrap();
    for steps in 0..4 {
        let similarity =
            Similarity::default().with_mismatch(1.0 - (f64::from(steps) + 0.1) / 4096.0);
        let relation = Relation::new(TNorm::Minimum, similarity.unwrap());
        let evaluator = Evaluator::new(&table, relation, Measure::Distance).unwrap();
        let evaluator = Evaluator { way: Some(Way::Screen), ..evaluator };
        let add = Change::Add { columns: &[0], shuffle: None };
        let (bounds, are_bounds) = evaluator.scores_or_bounds(&[], add, Some(0)).unwrap();
        let slack = evaluator.score(&[0]).unwrap() - bounds[0];
        assert!(are_bounds && (0.0..1e-3).contains(&slack), "{steps} steps: {slack}");
    }
}

#[test]
fn bounds_are_tight_on_ordinary_columns_in_several_panels() {
    for seed in 0..18 {
        let rng = &mut Rng::with_seed(seed);
        let mut case = Case::new(rng, 40, 300, Mix::Plain, (seed < 12).then_some(2));
        let tnorm = if seed < 6 { TNorm::Minimum } else { TNorm::Lukasiewicz };
        (case.tnorm, case.relation.tnorm) = (tnorm, tnorm);
        let slack = slack(rng, &case, measures()[seed as usize % 6], &Vec::from_iter(0..300));
        assert!(slack.iter().all(|&slack| slack > -1e-13), "seed {seed}");
        let mean = slack.iter().sum::<f64>() / slack.len() as f64;
        assert!(mean < 0.02, "seed {seed}: {mean}");
    }
}

#[test]
fn a_screened_search_takes_the_steps_of_an_exact_one() {
    for seed in 0..90 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Tails][rng.usize(..3)];
        let rows = rng.usize(8..60);
        let classes = [Some(2), Some(2), Some(7), None][rng.usize(..4)];
        let case = Case::new(rng, rows, 70, mix, classes);
        let ties = if rng.bool() { search::Ties::First } else { search::Ties::Last };
        let stop = search::Stop::never().with_max_features(6).unwrap();
        let [exact, screened] = [Way::Pairs, Way::Screen].map(|way| {
            let evaluator = forced(&case, measures()[seed as usize % 6], Level::new(), way);
            search::forward(&evaluator, stop.with_ties(ties)).unwrap()
        });
        assert_eq!(exact.indices, screened.indices, "seed {seed}");
        // A few contenders may take another exact route than all candidates do, and round otherwise.
        let mut steps = exact.steps.iter().zip(&screened.steps);
        assert!(steps.all(|(a, b)| (a.1 - b.1).abs() < 1e-14), "seed {seed}");
    }
}

#[test]
fn threads_and_parts_give_the_same_bounds() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng, 500, 5, Mix::Axes, Some(3));
        let evaluator = forced(&case, measures()[seed as usize % 6], Level::new(), Way::Screen);
        let add = Change::Add { columns: &[4, 0, 2], shuffle: None };
        let on = |threads, part| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| evaluator.totals_or_bounds(&[1], add, part, Some(0)).unwrap())
        };
        let whole = on(1, Part::WHOLE);
        assert_eq!(whole, on(5, Part::WHOLE));
        let parts = [0, 1, 2].map(|index| on(2, Part { index, count: 3 }));
        assert!(parts.iter().all(|part| part.1 == whole.1));
        let summed = (0..3).map(|lane| parts.iter().map(|part| part.0[lane]).sum());
        assert_eq!(whole.0, summed.collect::<Vec<Total>>());
    }
}
