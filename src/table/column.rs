//! One column of a table.

use std::collections::HashMap;
use std::hash::Hash;

use super::Values;
use crate::Result;
use crate::error::{require, require_length};

/// The values of one attribute. Clones share them.
///
/// ```
/// # use fuzzyrough::Column;
/// let age = Column::numeric([31.0, f64::NAN, 58.0]);
/// let city = Column::nominal([Some("Ghent"), None, Some("Ghent")]);
/// let height = Column::fuzzy(&[&[0.9, 0.5, 0.0], &[0.1, 0.5, 1.0]])?;
/// # Ok::<(), fuzzyrough::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) kind: Kind,
    /// Numbers, category codes, or each row's memberships one after another.
    pub(crate) values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Numeric,
    Nominal,
    Fuzzy { sets: usize },
}

impl Column {
    /// A column of numbers. NaN is a missing cell, which tells no rows apart.
    pub fn numeric(values: impl Into<Vec<f64>>) -> Self {
        Self { kind: Kind::Numeric, values: values.into().into() }
    }

    /// A column of categories. Missing is a category like any other, such as `None`.
    pub fn nominal<T: Hash + Eq>(values: impl IntoIterator<Item = T>) -> Self {
        let codes = encode(values).0.into_iter().map(f64::from);
        Self { kind: Kind::Nominal, values: codes.collect() }
    }

    /// A fuzzy-valued attribute: for each of its fuzzy sets, the membership of every row.
    /// A row with a NaN membership is missing.
    pub fn fuzzy(memberships: &[&[f64]]) -> Result<Self> {
        let sets = memberships.len();
        require(sets > 0, "the number of fuzzy sets", "at least 1", 0.0)?;
        let rows = memberships[0].len();
        for set in memberships {
            require_length("a fuzzy set", rows, set.len())?;
        }
        let values = (0..rows).flat_map(|row| memberships.iter().map(move |set| set[row]));
        Ok(Self { kind: Kind::Fuzzy { sets }, values: values.collect() })
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.values_per_row()
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let per_row = self.values_per_row();
        let values = rows.iter().flat_map(|&row| &self.values[row * per_row..][..per_row]);
        Self { kind: self.kind, values: values.copied().collect() }
    }

    fn values_per_row(&self) -> usize {
        if let Kind::Fuzzy { sets } = self.kind { sets } else { 1 }
    }
}

/// Codes by order of first appearance, and how many there are.
pub(super) fn encode<T: Hash + Eq>(values: impl IntoIterator<Item = T>) -> (Vec<u32>, usize) {
    let mut seen = HashMap::new();
    let codes = values.into_iter().map(|value| {
        let next = seen.len() as u32;
        *seen.entry(value).or_insert(next)
    });
    (codes.collect(), seen.len())
}
