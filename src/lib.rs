//! Feature selection by fuzzy-rough sets, for tables of mixed, noisy or imbalanced data.
//!
//! A [`Table`] holds the data, a [`Relation`] says how alike two rows are, and a [`Measure`] says
//! how well alike rows agree on the target. An [`Evaluator`] scores subsets of columns by them, and
//! [`search`] looks for a small subset with a good score. A measure of your own is a [`RowMeasure`].
//!
//! ```
//! use fuzzyrough::search::{self, Stop};
//! use fuzzyrough::{Column, Evaluator, Measure, Relation, Table, Target};
//!
//! let columns = vec![
//!     Column::nominal(["red", "red", "blue", "blue"]),
//!     Column::numeric([0.1, 5.2, 0.3, 4.9]),
//! ];
//! let table = Table::new(columns, Target::classes(["small", "large", "small", "large"]))?;
//! let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
//! let selection = search::forward(&evaluator, Stop::default())?;
//! assert_eq!(selection.indices, [1]);
//! # Ok::<(), fuzzyrough::Error>(())
//! ```
//!
//! The work runs in the caller's rayon pool, on SIMD instructions chosen at run time. Bad input
//! gives an [`Error`], never a panic.

pub mod approximation;
mod cancel;
mod error;
mod evaluator;
mod kernel;
pub mod learned;
mod logic;
mod measure;
mod memory;
#[cfg(feature = "python")]
mod neighbours;
#[cfg(feature = "python")]
mod nomination;
#[cfg(feature = "python")]
mod python;
#[cfg(any(feature = "python", test))]
mod regression;
mod relation;
pub mod search;
mod table;
mod total;

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
mod manual {}

pub use cancel::Cancel;
pub use error::{Error, Result};
pub use evaluator::Evaluator;
pub use logic::{Implicator, Quantifier, TNorm, TOLERANCE};
pub use measure::{AnyMeasure, Measure, RowMeasure, RowSums};
pub use relation::{Overlap, Relation, RelationMatrix, Shape, Similarity, Width};
pub use table::{Column, Table, Target};
