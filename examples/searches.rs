//! Runs the forward and prune searches on a table from standard input. A test holds the output
//! equal to the Python package's.
//!
//! Each line is a row of numbers, separated by spaces, with the class last.

use fuzzyrough::search::{self, Stop};
use fuzzyrough::{
    Column, Evaluator, Measure, Quantifier, Relation, Similarity, TNorm, Table, Target, Width,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for line in std::io::stdin().lines() {
        rows.push(line?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?);
    }
    let last = rows.first().and_then(|row| row.len().checked_sub(1)).ok_or("no input")?;
    if rows.iter().any(|row| row.len() != last + 1) {
        return Err("the rows differ in length".into());
    }
    let column = |k: usize| Column::numeric(rows.iter().map(|row| row[k]).collect::<Vec<_>>());
    let target = Target::classes(rows.iter().map(|row| row[last].to_bits()));
    let table = Table::new((0..last).map(column).collect(), target)?;

    let quarter =
        Relation::new(TNorm::Minimum, Similarity::default().with_width(Width::Range(0.25))?);
    for (name, table, relation, measure, stop) in [
        ("quickreduct", table.clone(), Relation::default(), Measure::Dependency, Stop::default()),
        (
            "vqrs",
            table.clone(),
            Relation::default(),
            Measure::Vqrs(Quantifier::MOST),
            Stop::default(),
        ),
        ("f-dbar", table.clone(), quarter.clone(), Measure::Distance, Stop::default()),
        (
            "wfrs-ar",
            table.balanced(),
            quarter,
            Measure::ConditionalEntropy,
            Stop::below_gain(0.0125)?,
        ),
    ] {
        let evaluator = Evaluator::new(&table, relation, measure)?;
        let forward = search::forward(&evaluator, stop)?;
        let pruned = search::prune(&evaluator, &forward.indices, stop)?;
        println!(r#"["{name}", {:?}, {:?}, {:?}]"#, forward.indices, pruned.indices, forward.score);
    }
    Ok(())
}
