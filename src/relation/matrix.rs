//! A relation written out for every pair of rows.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Relation;
use crate::error::{require_at_most, require_degree, require_length, reserve};
use crate::{Cancel, Column, Error, Result};

/// The n × n degrees of a relation, row by row. Selection never builds one.
///
/// ```
/// # use fuzzyrough::*;
/// let matrix = RelationMatrix::new(&[Column::numeric([0.0, 1.0, 2.0])], &Relation::default())?;
/// assert_eq!(matrix.values(), [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct RelationMatrix<'a> {
    rows: usize,
    values: Cow<'a, [f64]>,
}

impl<'a> RelationMatrix<'a> {
    /// The most rows that [`new`](Self::new) accepts; their matrix takes 3.2 GB.
    pub const MAX_ROWS: usize = 20_000;

    /// The relation of one or more `columns`.
    pub fn new(columns: &[Column], relation: &Relation) -> Result<Self> {
        Self::cancellable(columns, relation, &Cancel::new())
    }

    pub(crate) fn cancellable(
        columns: &[Column],
        relation: &Relation,
        cancel: &Cancel,
    ) -> Result<Self> {
        let rows = columns.first().map(Column::rows).filter(|&n| n > 0).ok_or(Error::NoRows)?;
        for (index, column) in columns.iter().enumerate() {
            require_length(format_args!("column {index}"), rows, column.rows())?;
        }
        require_at_most("rows of a relation matrix", Self::MAX_ROWS, rows)?;
        let fitted = relation.fit(columns, cancel)?;
        let mut values = reserve(rows * rows)?;
        for _ in 0..rows {
            cancel.check()?;
            values.resize(values.len() + rows, 1.0);
        }
        values.par_chunks_mut(rows).enumerate().try_for_each(|(i, row)| {
            for column in &fitted {
                cancel.check()?;
                for (j, related) in row.iter_mut().enumerate() {
                    *related = relation.tnorm.apply(*related, column.similarity(i, j));
                }
            }
            Ok(())
        })?;
        Ok(Self { rows, values: values.into() })
    }

    /// Borrows a relation of your own: `rows` × `rows` degrees between 0 and 1.
    pub fn from_values(rows: usize, values: &'a [f64]) -> Result<Self> {
        if rows == 0 {
            return Err(Error::NoRows);
        }
        require_length("the relation", rows.saturating_mul(rows), values.len())?;
        values.par_iter().try_for_each(|&value| require_degree("a relation's degree", value))?;
        Ok(Self { rows, values: values.into() })
    }

    /// The number of rows, and of columns.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The degrees, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The degrees, row by row, without a copy where the matrix owns them.
    pub fn into_values(self) -> Vec<f64> {
        self.values.into_owned()
    }
}
