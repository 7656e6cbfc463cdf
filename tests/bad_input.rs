//! Bad input to the crate gives an error that names the cause.

use fuzzyrough::{Column, Error, Evaluator, Measure, Relation, RelationMatrix, Table, Target};

fn evaluate(values: &[f64], labels: &[u8], weights: &[f64]) -> Result<f64, Error> {
    let table = Table::new(vec![Column::numeric(values)], Target::classes(labels))?;
    let table = table.with_weights(weights)?;
    Evaluator::new(&table, Relation::default(), Measure::Dependency)?.score(&[0])
}

#[test]
fn a_bad_table_is_refused() {
    let message =
        |values, labels, weights| evaluate(values, labels, weights).unwrap_err().to_string();
    assert!(message(&[], &[], &[]).contains("no rows"));
    assert!(message(&[1.0, 2.0], &[0, 1], &[0.0, 0.0]).contains("no rows"));
    assert!(message(&[1.0], &[0, 1], &[1.0, 1.0]).contains("column 0 has 1 values"));
    assert!(message(&[1.0, 2.0], &[0, 0], &[1.0, 1.0]).contains("one class"));
    assert!(message(&[1.0, 2.0], &[0, 1], &[1.0, 0.0]).contains("one class"));
    assert!(message(&[1.0, 2.0], &[0, 1], &[1.0, -1.0]).contains("a weight"));
    assert!(message(&[1.0, 2.0], &[0, 1], &[1.0, 1e-300]).ends_with("not 1e-300"));
    assert!(message(&[1.0, f64::INFINITY], &[0, 1], &[1.0, 1.0]).contains("infinite"));
    assert!(message(&[1.0, 1.0], &[0, 1], &[1.0, 1.0]).contains("cannot tell the classes apart"));
}

#[test]
fn the_largest_floats_are_measured_like_any_others() {
    assert_eq!(evaluate(&[f64::MIN, f64::MAX], &[0, 1], &[f64::MAX, f64::MAX]), Ok(1.0));
}

#[test]
fn unknown_columns_and_oversized_requests_are_refused() -> Result<(), Error> {
    let table = Table::new(vec![Column::nominal([0, 1])], Target::classes([0, 1]))?;
    let evaluator = Evaluator::new(&table, Relation::default(), Measure::Distance)?;
    assert_eq!(evaluator.add_each(&[], &[7]), Err(Error::UnknownColumn { column: 7, columns: 1 }));
    assert_eq!(evaluator.drop_each(&[7]), Err(Error::UnknownColumn { column: 7, columns: 1 }));

    let long = [Column::nominal(0..200_000)];
    assert!(matches!(
        RelationMatrix::new(&long, &Relation::default()),
        Err(Error::TooLarge { .. })
    ));
    assert!(matches!(
        Table::new(long.to_vec(), Target::classes(0..200_000)),
        Err(Error::TooLarge { .. })
    ));
    Ok(())
}
