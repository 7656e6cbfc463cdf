//! A table's cells, dense or sparse, read a few columns at a time.

use ndarray::ArrayView2;

/// So many neighbouring columns of a row share a cache line.
const TILE: usize = 8;
/// More rows of a tile of columns than this overflow the cache.
const LONG: usize = 1 << 15;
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

/// Some parts of a table, each with its rows in any order. No row is in two.
pub(crate) struct Picker<'a, 'r> {
    cells: Cells<'a>,
    parts: &'r [&'r [u32]],
    /// For sparse cells, each row's part and its place in that.
    places: Vec<(u32, u32)>,
}

impl<'a> Cells<'a> {
    pub(crate) fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(cells) => cells.dim(),
            Self::Sparse { n_rows, starts, .. } => (*n_rows, starts.len() - 1),
        }
    }

    pub(crate) fn picker<'r>(self, parts: &'r [&'r [u32]]) -> Picker<'a, 'r> {
        let mut places = Vec::new();
        if let Self::Sparse { .. } = self {
            places.resize(self.shape().0, (ABSENT, 0));
            for (rows, part) in parts.iter().zip(0..) {
                rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = (part, place));
            }
        }
        Picker { cells: self, parts, places }
    }
}

impl Picker<'_, '_> {
    /// How many columns are best picked together. A long one that lies in one piece is read alone,
    /// so that only it need be in memory.
    pub(crate) fn tile(&self) -> usize {
        match self.cells {
            Cells::Dense(cells) if cells.strides()[0] == 1 && cells.nrows() > LONG => 1,
            _ => TILE,
        }
    }

    /// Gives `visit` each part's number, and its rows of the `columns`.
    pub(crate) fn pick(&self, columns: &[usize], mut visit: impl FnMut(usize, Vec<Picked>)) {
        match self.cells {
            Cells::Dense(cells) => {
                for (part, rows) in self.parts.iter().enumerate() {
                    let picked = gathered(cells, rows, columns);
                    visit(part, picked.into_iter().map(Picked::of_all).collect());
                }
            }
            Cells::Sparse { starts, rows, values, .. } => {
                let mut stored = vec![vec![Vec::new(); columns.len()]; self.parts.len()];
                for (index, &column) in columns.iter().enumerate() {
                    for k in starts[column] as usize..starts[column + 1] as usize {
                        let (part, place) = self.places[rows[k] as usize];
                        if part != ABSENT && values[k] != 0.0 {
                            stored[part as usize][index].push((place, values[k]));
                        }
                    }
                }
                for (part, stored) in stored.into_iter().enumerate() {
                    let picked = |cells| Picked::of_stored(cells, self.parts[part].len());
                    visit(part, stored.into_iter().map(picked).collect());
                }
            }
        }
    }
}

fn gathered(cells: ArrayView2<f64>, rows: &[u32], columns: &[usize]) -> Vec<Vec<f64>> {
    let mut picked = vec![vec![0.0; rows.len()]; columns.len()];
    for (tile, rows) in rows.chunks(256).enumerate() {
        for (values, &column) in picked.iter_mut().zip(columns) {
            let (source, values) = (cells.column(column), &mut values[256 * tile..]);
            values.iter_mut().zip(rows).for_each(|(x, &row)| *x = source[row as usize]);
        }
    }
    picked
}

fn is_sparse(n_stored: usize, n_rows: usize) -> bool {
    4 * n_stored <= n_rows
}

impl Picked {
    fn of_all(values: Vec<f64>) -> Self {
        let n_rows = values.len();
        if !is_sparse(values.iter().filter(|&&x| x != 0.0).count(), n_rows) {
            return Self { values, places: None };
        }
        Self::of_stored((0..).zip(values).filter(|&(_, x)| x != 0.0).collect(), n_rows)
    }

    fn of_stored(mut stored: Vec<(u32, f64)>, n_rows: usize) -> Self {
        if is_sparse(stored.len(), n_rows) {
            stored.sort_unstable_by_key(|&(place, _)| place);
            let (places, values) = stored.into_iter().unzip();
            return Self { values, places: Some(places) };
        }
        let mut values = vec![0.0; n_rows];
        stored.into_iter().for_each(|(place, x)| values[place as usize] = x);
        Self { values, places: None }
    }
}
