//! The route that adds each pair for both its rows.

use fastrand::Rng;

use super::cases::{Case, Mix};
use super::{expected, forced, levels, random_shuffle, random_subset};
use crate::kernel::{Change, Level, Part, Way};
use crate::total::Total;
use crate::*;

const MEASURES: [Measure; 4] = [
    Measure::Vqrs(Quantifier::MOST),
    Measure::ConditionalEntropy,
    Measure::LeaveOneOut,
    Measure::Entropy,
];

/// Three plain columns to add, in a table whose classes differ in weight.
fn case(rng: &mut Rng, rows: usize) -> Case {
    let classes = [2, 3, 7][rng.usize(..3)];
    Case::new(rng, rows, 3, Mix::Plain, Some(classes)).with_class_weights()
}

#[test]
fn sums_match_the_twin() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let rows = if seed < 8 { 300 } else { rng.usize(7..110) };
        let (case, measure) = (case(rng, rows), MEASURES[seed as usize % 4]);
        let (base, shuffle) = (random_subset(rng, 3, seed as usize % 5), random_shuffle(rng, rows));
        let add = Change::Add { columns: &[2, 0, 1], shuffle: rng.bool().then_some(&shuffle) };
        for change in [Change::Keep, add] {
            let expected = expected(&case, measure, &base, change);
            for level in levels() {
                let evaluator = forced(&case, measure, level, Way::Mirrored);
                let totals = evaluator.totals(&base, change, Part::WHOLE).unwrap();
                assert_eq!(totals.len(), expected.len());
                for (&found, expected) in totals.iter().zip(&expected) {
                    assert!((evaluator.mean(found) - expected).abs() < 1e-11, "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn threads_and_parts_give_the_same_bits() {
    for seed in 0..4 {
        let rng = &mut Rng::with_seed(seed);
        // One thread takes these leaves in runs of two, and five take them singly.
        let case = case(rng, 1100);
        let evaluator = forced(&case, MEASURES[seed as usize], Level::new(), Way::Mirrored);
        let add = Change::Add { columns: &[1, 2], shuffle: None };
        let on = |threads, part| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| evaluator.totals(&[0], add, part).unwrap())
        };
        let whole = on(1, Part::WHOLE);
        assert_eq!(whole, on(5, Part::WHOLE));
        let parts = [0, 1, 2].map(|index| on(2, Part { index, count: 3 }));
        let summed = (0..2).map(|lane| parts.iter().map(|part| part[lane]).sum());
        assert_eq!(whole, summed.collect::<Vec<Total>>());
    }
}
