//! Trees that are deep enough, and bases that are long enough, for the tests in 16 bits.

use fastrand::Rng;

use super::cases::{Case, Mix};
use super::{check, levels, random_subset};
use crate::kernel::{Change, Part, Way};
use crate::*;

#[test]
fn long_bases_match_the_twin() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let classes = [Some(2), Some(12), None][seed as usize % 3];
        let mut case = Case::new(rng, 200, 3, [Mix::Plain, Mix::Axes][seed as usize / 9], classes);
        (case.tnorm, case.relation.tnorm) = (TNorm::Lukasiewicz, TNorm::Lukasiewicz);
        // Repeats of few columns leave pairs related.
        let base = random_subset(rng, 2, 8 + seed as usize % 4);
        let measure = [Measure::Dependency, Measure::Distance][seed as usize % 2];
        for change in [Change::Keep, Change::Add { columns: &[2, 0], shuffle: None }] {
            check(&case, measure, &base, change, &format!("seed {seed}"));
        }
    }
}

/// Rows so close together that most of their distances differ by less than the sketch can tell.
#[test]
fn the_sieve_loses_no_rival_that_is_barely_nearer() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let mut column = |_| Column::numeric(Vec::from_iter((0..500).map(|_| rng.f64())));
        let columns = (0..40).map(&mut column).collect();
        let labels = Vec::from_iter((0..500).map(|_| rng.u8(..[2, 9][seed as usize % 2])));
        let table = Table::new(columns, Target::classes(labels)).unwrap();
        let wide = Similarity::default().with_width(Width::Range(30.0)).unwrap();
        let (relation, level) = (Relation::new(TNorm::Lukasiewicz, wide), rng.choice(levels()));
        let (base, columns) =
            (random_subset(rng, 40, 1 + seed as usize % 3), Vec::from_iter(0..40));
        let [sifted, plain] = [Way::Nearest, Way::Pairs].map(|way| {
            let evaluator = Evaluator::new(&table, relation.clone(), Measure::Dependency).unwrap();
            let evaluator = Evaluator { level: level.unwrap(), way: Some(way), ..evaluator };
            evaluator.totals(&base, Change::Add { columns: &columns, shuffle: None }, Part::WHOLE)
        });
        assert_eq!(sifted.unwrap(), plain.unwrap(), "seed {seed}");
    }
}
