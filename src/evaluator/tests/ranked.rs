//! OWA, whose routes depend on the quantifier, the weights and the number of lanes that count.

use fastrand::Rng;

use super::cases::{Case, Mix};
use super::{check_calls, random_subset};
use crate::kernel::{Change, Part};
use crate::*;

/// Mostly of equal weights, under each kind of quantifier in turn.
fn owa_case(rng: &mut Rng, seed: u64, rows: usize, columns: usize) -> (Case, Measure) {
    let quantifiers = [
        Quantifier::MOST,
        Quantifier::smooth(0.0, 0.1).unwrap(),
        Quantifier::smooth(0.05, 0.4).unwrap(),
        Quantifier::at_least(0.25).unwrap(),
        Quantifier::SOME,
    ];
    let mix = [Mix::Plain, Mix::Axes, Mix::Axes, Mix::Any, Mix::Crisp][rng.usize(..5)];
    let classes = [Some(2), Some(2), Some(3), Some(7), None][rng.usize(..5)];
    let case = Case::new(rng, rows, columns, mix, classes);
    let case = if seed % 3 == 2 { case } else { case.with_equal_weights() };
    (case, Measure::Owa(quantifiers[seed as usize % 5]))
}

#[test]
fn every_quantifier_matches_the_twin() {
    for seed in 0..90 {
        let rng = &mut Rng::with_seed(seed);
        let (rows, columns) = (rng.usize(7..70), if seed < 5 { 42 } else { rng.usize(1..12) });
        let (case, measure) = owa_case(rng, seed, rows, columns);
        check_calls(rng, &case, measure, [0, 0, 1, 3][seed as usize % 4], &format!("seed {seed}"));
    }
}

#[test]
fn under_equal_weights_every_route_gives_the_same_bits() {
    for seed in (0..30).filter(|seed| seed % 3 != 2) {
        let rng = &mut Rng::with_seed(seed);
        let (case, measure) = owa_case(rng, seed, 400, 8);
        let columns = Vec::from_iter(0..8);
        let evaluator = Evaluator::new(&case.table, case.relation, measure).unwrap();
        let totals = |evaluator: &Evaluator, base: &[usize], columns: &[usize]| {
            evaluator.totals(base, Change::Add { columns, shuffle: None }, Part::WHOLE).unwrap()
        };
        // A lane that is alone takes selection, not the network.
        let base = random_subset(rng, 8, 1);
        let alone = columns.iter().flat_map(|&column| totals(&evaluator, &base, &[column]));
        assert_eq!(totals(&evaluator, &base, &columns), Vec::from_iter(alone), "seed {seed}");
        // With the queries listed apart, a single column is not walked outward.
        let rows = Vec::from_iter(0..400);
        let by_pairs = totals(&evaluator.against(&rows, &rows).unwrap(), &[], &columns);
        assert_eq!(totals(&evaluator, &[], &columns), by_pairs, "seed {seed}");
    }
}
