//! A table's cells, dense or sparse, read a few columns at a time.

use numpy::ndarray::ArrayView2;

/// So many neighbouring columns of a row share a cache line.
pub(crate) const TILE: usize = 8;
const ABSENT: u32 = u32::MAX;

/// A cell that is not finite is a gap.
#[derive(Clone, Copy)]
pub(crate) enum Cells<'a> {
    Dense(ArrayView2<'a, f64>),
    /// Compressed by column, as in scipy.
    Sparse {
        n_rows: usize,
        starts: &'a [i64],
        rows: &'a [i64],
        values: &'a [f64],
    },
}

/// Some rows of one column. It is sparse if most are 0, whichever way they were stored.
pub(crate) struct Picked {
    pub(crate) values: Vec<f64>,
    /// The ascending places of `values`, if all other cells are 0.
    pub(crate) places: Option<Vec<u32>>,
}

/// Some rows of a table, in any order.
pub(crate) struct Picker<'a, 'r> {
    cells: Cells<'a>,
    rows: &'r [u32],
    /// For sparse cells, each row's place among `rows`.
    places: Vec<u32>,
}

impl<'a> Cells<'a> {
    pub(crate) fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(cells) => cells.dim(),
            Self::Sparse { n_rows, starts, .. } => (*n_rows, starts.len() - 1),
        }
    }

    pub(crate) fn picker(self, rows: &[u32]) -> Picker<'a, '_> {
        let mut places = Vec::new();
        if let Self::Sparse { n_rows, .. } = self {
            places.resize(n_rows, ABSENT);
            rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = place);
        }
        Picker { cells: self, rows, places }
    }
}

impl Picker<'_, '_> {
    pub(crate) fn pick(&self, columns: &[usize]) -> Vec<Picked> {
        match self.cells {
            Cells::Dense(cells) => {
                let mut lines = vec![vec![0.0; self.rows.len()]; columns.len()];
                for (tile, rows) in self.rows.chunks(256).enumerate() {
                    for (line, &column) in lines.iter_mut().zip(columns) {
                        let (source, line) = (cells.column(column), &mut line[256 * tile..]);
                        line.iter_mut().zip(rows).for_each(|(x, &row)| *x = source[row as usize]);
                    }
                }
                lines.into_iter().map(|line| self.of_line(line)).collect()
            }
            Cells::Sparse { starts, rows, values, .. } => {
                let stored = |&column: &usize| {
                    let range = starts[column] as usize..starts[column + 1] as usize;
                    let cells = range.map(|k| (self.places[rows[k] as usize], values[k]));
                    self.of_stored(cells.filter(|&(at, x)| at != ABSENT && x != 0.0).collect())
                };
                columns.iter().map(stored).collect()
            }
        }
    }

    fn is_sparse(&self, stored: usize) -> bool {
        4 * stored <= self.rows.len()
    }

    fn of_line(&self, values: Vec<f64>) -> Picked {
        if !self.is_sparse(values.iter().filter(|&&x| x != 0.0).count()) {
            return Picked { values, places: None };
        }
        self.of_stored((0..).zip(values).filter(|&(_, x)| x != 0.0).collect())
    }

    fn of_stored(&self, mut stored: Vec<(u32, f64)>) -> Picked {
        if self.is_sparse(stored.len()) {
            stored.sort_unstable_by_key(|&(place, _)| place);
            let (places, values) = stored.into_iter().unzip();
            return Picked { values, places: Some(places) };
        }
        let mut values = vec![0.0; self.rows.len()];
        stored.into_iter().for_each(|(place, x)| values[place as usize] = x);
        Picked { values, places: None }
    }
}
