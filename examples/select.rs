//! QuickReduct on the wine data: `cargo run --release --example select`.

use fuzzyrough::search::{self, Stop};
use fuzzyrough::{Column, Evaluator, Measure, Relation, Table, Target};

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

    let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
    for (column, score) in search::forward(&evaluator, Stop::default())?.steps {
        println!("{score:.4}  {}", names[column]);
    }
    Ok(())
}
