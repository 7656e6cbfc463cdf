//! A search for conflicts leaves out the rows that earlier steps have freed of rivals.

use std::sync::atomic::Ordering;

use fastrand::Rng;

use super::cases::{Case, Mix};
use super::{check, forced, levels, random_shuffle, random_subset};
use crate::kernel::{Change, Part, Way};
use crate::total::Total;
use crate::*;

fn settled_rows(evaluator: &Evaluator) -> usize {
    let (_, flags) = &*evaluator.settled.lock().unwrap();
    flags.iter().filter(|flag| flag.load(Ordering::Relaxed)).count()
}

#[test]
fn leaving_rows_out_changes_no_bit_on_any_route() {
    let (mut partly, mut wholly) = (0, 0);
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let mix = [Mix::Plain, Mix::Axes, Mix::Tails, Mix::Any][rng.usize(..4)];
        let (rows, columns) = match seed % 25 {
            0 => (rng.usize(700..900), 8),
            1 => (40, 300),
            _ => (rng.usize(7..130), rng.usize(4..40)),
        };
        let classes = [2, 2, 3, 7][rng.usize(..4)];
        let case = Case::new(rng, rows, columns, mix, Some(classes));
        let level = rng.choice(levels()).unwrap();
        let fresh = |way| forced(&case, Measure::Dependency, level, way);
        let used = [Way::Pairs, Way::Nearest, Way::Screen].map(fresh);
        let (path, added) = (random_subset(rng, columns, 9), random_subset(rng, columns, columns));
        let shuffle = random_shuffle(rng, rows);
        let add = Change::Add { columns: &added, shuffle: rng.bool().then_some(&shuffle) };
        for base in (1..=path.len()).map(|size| &path[..size]) {
            let settled = settled_rows(&used[0]);
            partly += usize::from(0 < settled && settled < rows);
            wholly += usize::from(settled == rows);

            // Parts keep every row in the tree.
            let part = |index| fresh(Way::Pairs).totals(base, add, Part { index, count: 2 });
            let parts = std::iter::zip(part(0).unwrap(), part(1).unwrap());
            let exact: Vec<Total> = parts.map(|(a, b)| a + b).collect();
            for evaluator in &used {
                let (found, are_bounds) =
                    evaluator.totals_or_bounds(base, add, Part::WHOLE, Some(0)).unwrap();
                let mut slack = found.iter().zip(&exact).map(|(a, b)| evaluator.mean(a - b));
                let holds = if are_bounds { slack.all(|x| x > -1e-13) } else { found == exact };
                assert!(holds, "seed {seed}, {:?}, base {base:?}", evaluator.way);
            }
        }
        check(&case, Measure::Dependency, &path, add, &format!("seed {seed}"));
    }
    assert!(partly > 200 && wholly > 10, "only {partly} and {wholly} calls had settled rows");
}
