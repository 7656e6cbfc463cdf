//! What the columns are to predict.

use std::hash::Hash;

use super::column::{Column, encode};

/// The classes or the numbers that the columns are to predict.
///
/// ```
/// # use fuzzyrough::Target;
/// let diagnosis = Target::classes(["benign", "malignant", "benign"]);
/// let price = Target::continuous([1.5, 0.25, 4.0]);
/// ```
#[derive(Clone, Debug)]
pub struct Target {
    /// Each row's class. A continuous target has all rows in class 0.
    pub(crate) labels: Vec<u32>,
    pub(crate) classes: usize,
    pub(crate) continuous: Option<Column>,
}

impl Target {
    /// A class for each row.
    pub fn classes<T: Hash + Eq>(labels: impl IntoIterator<Item = T>) -> Self {
        let (labels, classes) = encode(labels);
        Self { labels, classes, continuous: None }
    }

    /// A finite number for each row.
    pub fn continuous(values: impl Into<Vec<f64>>) -> Self {
        let column = Column::numeric(values);
        Self { labels: vec![0; column.rows()], classes: 1, continuous: Some(column) }
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let continuous = self.continuous.as_ref().map(|column| column.take(rows));
        Self { continuous, ..Self::classes(rows.iter().map(|&row| self.labels[row])) }
    }

    pub(crate) fn is_constant(&self) -> bool {
        match &self.continuous {
            Some(column) => column.values.iter().all(|&value| value == column.values[0]),
            None => self.classes < 2,
        }
    }
}
