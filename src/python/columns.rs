//! Copies a numpy array of any layout into columns.

use std::sync::Arc;

use numpy::ndarray::{ArrayView2, ArrayViewMut1, Axis};
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

use crate::error::require_length;
use crate::memory::Buffer;
use crate::relation::require_columns;
use crate::table::{Kind, Values};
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
    let rows = values.nrows();
    let used: Vec<usize> =
        (0..kinds.len()).filter(|&k| matches!(kinds[k], NUMERIC | NOMINAL)).collect();
    let mut buffer = Buffer::zeroed(used.len() * rows)?;
    let tiles = buffer.par_chunks_mut(rows.max(1) * TILE.1).zip(used.par_chunks(TILE.1));
    tiles.try_for_each(|(copies, used)| {
        for (k, tile) in values.axis_chunks_iter(Axis(0), TILE.0).enumerate() {
            cancel.check()?;
            for (copy, &column) in copies.chunks_mut(rows).zip(used) {
                let copy = &mut copy[k * TILE.0..][..tile.nrows()];
                ArrayViewMut1::from(copy).assign(&tile.column(column));
            }
        }
        Ok(())
    })?;
    let (buffer, zeros) = (Arc::new(buffer), Values::from(vec![0.0; rows]));
    let mut starts = (0..).map(|k| k * rows);
    let column = |&kind| {
        let start = matches!(kind, NUMERIC | NOMINAL).then(|| starts.next()).flatten();
        let copy = start.map(|start| Values { buffer: buffer.clone(), range: start..start + rows });
        let kind = if kind == NUMERIC { Kind::Numeric } else { Kind::Nominal };
        Column { kind, values: copy.unwrap_or_else(|| zeros.clone()) }
    };
    let mut columns: Vec<Column> = kinds.iter().map(column).collect();
    for members in fuzzy {
        let sets: Vec<Vec<f64>> = members.iter().map(|&set| values.column(set).to_vec()).collect();
        let column = Column::fuzzy(&sets.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
        columns[members[0]] = column;
    }
    Ok(columns)
}
