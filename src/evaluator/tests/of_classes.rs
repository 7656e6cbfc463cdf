//! The measures that need classes.

use fastrand::Rng;

use super::bounds::slack;
use super::cases::{Case, Mix};
use super::check_calls;
use crate::*;

/// No relation in the cases comes within rounding of this level.
pub(super) const OF_CLASSES: [Measure; 3] =
    [Measure::Boundary, Measure::Discernibility, Measure::Neighbourhood(0.271_828_182_8)];

#[test]
fn they_match_the_twin_and_keep_within_their_bounds() {
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Any, Mix::Crisp][rng.usize(..4)];
        let (rows, columns) =
            if seed < 6 { (760, 2) } else { (rng.usize(7..70), rng.usize(1..12)) };
        let (classes, base_size) = ([2, 3, 7][rng.usize(..3)], rng.usize(..4));
        let case = Case::new(rng, rows, columns, mix, Some(classes));
        let measure = OF_CLASSES[seed as usize % 3];
        check_calls(rng, &case, measure, base_size, &format!("seed {seed}"));
        let slack = slack(rng, &case, measure, &Vec::from_iter(0..columns));
        assert!(slack.iter().all(|&slack| slack > -1e-13), "seed {seed}: {slack:?}");
    }
}

#[test]
fn a_continuous_target_is_refused_by_name() {
    let table = Table::new(vec![Column::numeric([0.0, 1.0])], Target::continuous([0.0, 1.0]));
    let names = ["boundary", "discernibility", "neighbourhood"];
    for (measure, name) in OF_CLASSES.into_iter().zip(names) {
        let refused = Evaluator::new(table.as_ref().unwrap(), Relation::default(), measure);
        assert_eq!(refused.unwrap_err(), Error::NeedsClasses { measure: name });
    }
}
