//! Fuzzy relations between the rows of a table.

mod closure;
mod fitted;
mod matrix;
mod similarity;
mod spread;

use std::collections::BTreeMap;

use rayon::prelude::*;

pub(crate) use fitted::{Axis, Fitted};
pub use matrix::RelationMatrix;
pub use similarity::{Overlap, Shape, Similarity, Width};

use crate::{Cancel, Column, Error, Result, TNorm};

/// How alike two rows are: a [`Similarity`] for each column, combined by a [`TNorm`].
///
/// The default is Cornelis and Jensen's, with the Łukasiewicz t-norm.
///
/// ```
/// # use fuzzyrough::*;
/// let quarter = Similarity::default().with_width(Width::Range(0.25))?;
/// let relation = Relation::new(TNorm::Minimum, quarter)
///     .with_column(3, quarter.with_shape(Shape::Gaussian));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relation {
    pub(crate) tnorm: TNorm,
    /// Also the similarity of a continuous target.
    pub(crate) similarity: Similarity,
    columns: BTreeMap<usize, Similarity>,
}

impl Relation {
    /// A relation with one similarity for all columns, and for a continuous target.
    pub fn new(tnorm: TNorm, similarity: Similarity) -> Self {
        Self { tnorm, similarity, columns: BTreeMap::new() }
    }

    /// Gives one column a similarity of its own.
    pub fn with_column(mut self, column: usize, similarity: Similarity) -> Self {
        self.columns.insert(column, similarity);
        self
    }

    pub(crate) fn fit(&self, columns: &[Column], cancel: &Cancel) -> Result<Vec<Fitted>> {
        require_columns(self.columns.keys(), columns.len())?;
        let fitted = columns.par_iter().enumerate().map(|(index, column)| {
            let similarity = self.columns.get(&index).unwrap_or(&self.similarity);
            Fitted::new(column, index, *similarity, cancel)
        });
        // Collecting in order reports the first bad column, whichever thread met one first.
        fitted.collect::<Vec<_>>().into_iter().collect()
    }
}

pub(crate) fn require_columns<'a>(
    indices: impl IntoIterator<Item = &'a usize>,
    columns: usize,
) -> Result<()> {
    match indices.into_iter().find(|&&column| column >= columns) {
        Some(&column) => Err(Error::UnknownColumn { column, columns }),
        None => Ok(()),
    }
}
