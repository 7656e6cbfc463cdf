//! A caller's own measure: against the naive twin, and against the built-in measures.

use fastrand::Rng;

use super::cases::{Case, Mix};
use super::pairing::{give_units, set_apart};
use super::{forced, random_subset};
use crate::kernel::{Change, Level, Way};
use crate::search::{self, Stop};
use crate::*;

#[derive(Clone, Copy)]
struct Formula(fn(RowSums) -> f64);

impl RowMeasure for Formula {
    fn value(&self, sums: RowSums) -> f64 {
        self.0(sums)
    }
}

fn assert_close(found: &[f64], expected: &[f64], seed: u64) {
    assert_eq!(found.len(), expected.len());
    let are_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-11);
    assert!(are_close, "seed {seed}: {found:?} != {expected:?}");
}

#[test]
fn every_field_of_the_sums_matches_the_twin() {
    let formula = Formula(|sums| {
        sums.weight - 2.0 * sums.own + 3.0 * sums.other - 5.0 * sums.largest_other
            + 7.0 * sums.other_squares
    });
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Any, Mix::Crisp][seed as usize % 4];
        let classes = [Some(2), Some(3), Some(7), None][rng.usize(..4)];
        // The tall tables are swept.
        let (rows, size) = if seed < 2 { (760, 0) } else { (rng.usize(7..70), rng.usize(..4)) };
        let mut case = Case::new(rng, rows, 3, mix, classes);
        match seed % 5 {
            3 => give_units(rng, &mut case),
            4 => set_apart(rng, &mut case),
            _ => {}
        }
        let (base, decision) = (random_subset(rng, 3, size), &case.decision);
        let mean = |subset: &[usize]| -> f64 {
            let relation = case.matrix(subset);
            let term = |&i: &usize| decision.p[i] * formula.value(decision.row_sums(&relation, i));
            decision.queries.iter().map(term).sum()
        };
        let added = [0, 1, 2].map(|column| mean(&[&base[..], &[column]].concat()));
        let dropped =
            Vec::from_iter((0..size).map(|k| mean(&[&base[..k], &base[k + 1..]].concat())));
        let kept = [mean(&base)];
        for way in [Way::Pairs, Way::Dense, Way::Screen] {
            let evaluator = forced(&case, formula, Level::new(), way);
            let add = Change::Add { columns: &[0, 1, 2], shuffle: None };
            let (scores, are_bounds) = evaluator.scores_or_bounds(&base, add, Some(0)).unwrap();
            assert!(!are_bounds);
            assert_close(&scores, &added, seed);
            assert_close(&evaluator.drop_each(&base).unwrap(), &dropped, seed);
            assert_close(&[evaluator.score(&base).unwrap()], &kept, seed);
        }
    }
}

#[test]
fn a_built_in_measure_written_anew_gives_its_scores_and_its_selection() -> Result<()> {
    let minus_distance = Formula(|s| -s.other / (s.weight + s.own + s.other));
    let minus_entropy = Formula(|s| ((s.weight + s.own) / (s.weight + s.own + s.other)).log2());
    let negated = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(|value| -value));
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let case = Case::new(rng, 60, 6, Mix::Axes, [Some(3), None][seed as usize / 2 % 2]);
        let (measure, formula) =
            [(Measure::Distance, minus_distance), (Measure::ConditionalEntropy, minus_entropy)]
                [seed as usize % 2];
        let built_in = Evaluator::new(&case.table, case.relation, measure)?;
        let own = built_in.with_measure(formula)?;
        assert_close(&own.row_values(&[0, 1])?, &negated(built_in.row_values(&[0, 1])?), seed);
        for stop in [Stop::at_degree(0.9)?, Stop::below_gain(0.01)?] {
            let (found, expected) =
                (search::forward(&own, stop)?, search::forward(&built_in, stop)?);
            assert_eq!(found.indices, expected.indices, "seed {seed}");
            assert_close(&[found.score], &[-expected.score], seed);
            let pruned = |evaluator| search::prune(evaluator, &[0, 1, 2, 3], stop);
            assert_eq!(pruned(&own)?.indices, pruned(&built_in)?.indices, "seed {seed}");
        }
    }
    Ok(())
}

#[test]
fn a_value_that_no_total_holds_is_refused_for_that_call_only() -> Result<()> {
    let table = Table::new(vec![Column::nominal([0, 1, 2])], Target::classes([0, 0, 1]))?;
    // The column isolates each row, which leaves all sums at 0.
    let not_a_number = Formula(|s| s.own / (s.own + s.other));
    for formula in [not_a_number, Formula(|s| s.other.ln()), Formula(|s| 1.0 / (s.other + 1e-7))] {
        let evaluator = Evaluator::new(&table, Relation::default(), formula)?;
        let refused = evaluator.score(&[0]).unwrap_err();
        assert!(matches!(refused, Error::InvalidValue { name: "a row measure's value", .. }));
        assert!(evaluator.score(&[])?.is_finite());
    }
    Ok(())
}
