//! Copies a numpy array of any layout into columns.

use std::sync::Arc;

use numpy::ndarray::{ArrayView2, Axis};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::{require_length, reserve};
use crate::relation::require_columns;
use crate::table::Kind;
use crate::{Cancel, Column, Error, Result};

/// The codes in `kinds`. A column with any other is unused, and becomes a constant.
const NUMERIC: u8 = 0;
const NOMINAL: u8 = 1;
/// A tile of this size stays in the cache while it is transposed.
const TILE: (usize, usize) = (256, 16);

/// A `fuzzyrough._table.Columns`. Nominal columns hold codes that count from 0.
#[derive(FromPyObject)]
pub(super) struct Columns<'py> {
    values: PyReadonlyArray2<'py, f64>,
    kinds: PyReadonlyArray1<'py, u8>,
    /// The membership columns of each fuzzy-valued attribute, which takes the first one's place.
    fuzzy: Vec<Vec<usize>>,
    names: Bound<'py, PyAny>,
}

impl Columns<'_> {
    /// The copying, as work that needs no GIL.
    pub(super) fn copier(&self) -> impl FnOnce(&Cancel) -> Result<Vec<Column>> + Send + '_ {
        let (values, kinds) = (self.values.as_array(), self.kinds.as_array().to_vec());
        let fuzzy = &self.fuzzy;
        move |cancel| copy(values, &kinds, fuzzy, cancel)
    }

    /// Puts the column's name where the crate's error has its position.
    pub(super) fn explain(&self, error: Error) -> PyErr {
        let Error::InvalidColumn { column, problem } = error else { return error.into() };
        PyValueError::new_err(match self.names.get_item(column).and_then(|name| name.repr()) {
            Ok(name) => format!("column {name} {problem}"),
            Err(_) => format!("the target {problem}"),
        })
    }
}

fn copy(
    values: ArrayView2<f64>,
    kinds: &[u8],
    fuzzy: &[Vec<usize>],
    cancel: &Cancel,
) -> Result<Vec<Column>> {
    require_length("the list of kinds", values.ncols(), kinds.len())?;
    require_columns(fuzzy.iter().flatten(), kinds.len())?;
    let unused = Column { kind: Kind::Nominal, values: Arc::new(vec![0.0; values.nrows()]) };
    let mut columns = vec![unused; kinds.len()];
    columns.par_chunks_mut(TILE.1).enumerate().try_for_each(|(chunk, columns)| {
        let first = chunk * TILE.1;
        let mut copies = Vec::new();
        for (index, &kind) in (first..).zip(&kinds[first..][..columns.len()]) {
            if let NUMERIC | NOMINAL = kind {
                copies.push((index, reserve(values.nrows())?));
            }
        }
        for rows in values.axis_chunks_iter(Axis(0), TILE.0) {
            cancel.check()?;
            for (index, copy) in &mut copies {
                let cells = rows.column(*index);
                copy.extend((0..cells.len()).map(|row| cells[row]));
            }
        }
        for (index, copy) in copies {
            let kind = if kinds[index] == NOMINAL { Kind::Nominal } else { Kind::Numeric };
            columns[index - first] = Column { kind, values: Arc::new(copy) };
        }
        Ok(())
    })?;
    for members in fuzzy {
        let sets: Vec<Vec<f64>> = members.iter().map(|&set| values.column(set).to_vec()).collect();
        let column = Column::fuzzy(&sets.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        columns[members[0]] = column;
    }
    Ok(columns)
}
