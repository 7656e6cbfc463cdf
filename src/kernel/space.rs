//! What every job on one table shares.

use std::sync::OnceLock;

use super::coarse::Coarse;
use crate::relation::Fitted;
use crate::{Cancel, Relation, Result, TNorm, Table};

/// A table with its relation fitted.
#[derive(Debug)]
pub(crate) struct Space {
    pub(crate) table: Table,
    pub(crate) columns: Vec<Fitted>,
    pub(crate) tnorm: TNorm,
    /// The relation on a continuous target.
    pub(crate) target: Option<Fitted>,
    /// Row weights, the heaviest being 1: sums of equal weights are then exact.
    pub(crate) weights: Vec<f64>,
    pub(crate) total_weight: f64,
    /// Made for the first screen.
    pub(super) coarse: OnceLock<Coarse>,
}

impl Space {
    pub(crate) fn new(table: &Table, relation: &Relation, cancel: &Cancel) -> Result<Self> {
        let columns = relation.fit(&table.columns, cancel)?;
        let similarity = relation.similarity.with_closure(false);
        let fit = |target| Fitted::new(target, columns.len(), similarity, cancel);
        let target = table.target.continuous.as_ref().map(fit).transpose()?;
        let heaviest = table.weights().iter().copied().fold(0.0, f64::max);
        let weights = table.weights().iter().map(|weight| weight / heaviest).collect();
        let (table, tnorm, total_weight) = (table.clone(), relation.tnorm, 1.0 / heaviest);
        Ok(Self { table, columns, tnorm, target, weights, total_weight, coarse: OnceLock::new() })
    }

    /// The same columns, with the relation of one of them in place of the target's.
    #[cfg(feature = "python")]
    pub(crate) fn aimed_at(&self, column: usize) -> Self {
        let mut table = self.table.clone();
        table.target = crate::Target::classes(std::iter::repeat_n((), table.rows()));
        let (columns, weights) = (self.columns.clone(), self.weights.clone());
        let target = Some(columns[column].clone());
        Self { table, columns, target, weights, coarse: OnceLock::new(), ..*self }
    }
}
