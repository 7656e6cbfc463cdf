//! A measure of your own, on the wine data: `cargo run --example own_measure`.

use fuzzyrough::search::{self, Stop};
use fuzzyrough::{Column, Evaluator, Relation, RowMeasure, RowSums, Table, Target};

/// How far a row's class leads the strongest other class among the rows related to it.
struct Margin;

impl RowMeasure for Margin {
    fn value(&self, sums: RowSums) -> f64 {
        // The row is no evidence for itself, so a column earns nothing by isolating rows.
        (sums.own - sums.largest_other) / (sums.weight + sums.own + sums.other)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // This file has no quoted cells. Read others with a CSV library.
    let lines: Vec<Vec<&str>> =
        include_str!("wine.csv").lines().map(|line| line.split(',').collect()).collect();
    let (names, rows) = (&lines[0], &lines[1..]);
    let last = names.len() - 1;

    let mut columns = Vec::new();
    for column in 0..last {
        let values: Result<Vec<f64>, _> = rows.iter().map(|row| row[column].parse()).collect();
        columns.push(Column::numeric(values?));
    }
    let table = Table::new(columns, Target::classes(rows.iter().map(|row| row[last])))?;

    let evaluator = Evaluator::new(&table, Relation::default(), Margin)?;
    for (column, score) in search::forward(&evaluator, Stop::below_gain(0.01)?)?.steps {
        println!("{score:.4}  {}", names[column]);
    }
    Ok(())
}
