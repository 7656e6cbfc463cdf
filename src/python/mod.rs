//! The extension module `fuzzyrough._core`. Its types are in `python/fuzzyrough/_core.pyi`.

mod approximation;
mod columns;
mod evaluator;
mod learned;
mod neighbours;
mod nomination;
mod options;
mod regression;
mod runner;

use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::approximation::{lower, quantified, relation_matrix, upper};
    #[pymodule_export]
    use super::evaluator::Evaluator;
    #[pymodule_export]
    use super::learned::{points_of, run_pass, scales_of};
    #[pymodule_export]
    use super::neighbours::{gains, memberships, nearest, qualities, regress};
    #[pymodule_export]
    use super::nomination::best_pairs;
    #[pymodule_export]
    use super::options::quantify;
    #[pymodule_export]
    use super::regression::{Basis, Block, earlier_neighbours, fit_basis, forward, score_test};
    #[pymodule_export]
    use super::regression::{drop_costs, gram_of, inverse_cholesky, kriging_weights, whiten};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const TOLERANCE: f64 = crate::TOLERANCE;
    #[pymodule_export]
    const PRIOR: f32 = crate::learned::PRIOR;
    #[pymodule_export]
    const MAX_CLASSES: usize = crate::Table::MAX_CLASSES;
    #[pymodule_export]
    const MAX_MATRIX_ROWS: usize = crate::RelationMatrix::MAX_ROWS;
}
