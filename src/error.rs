//! The crate's one error type.

/// Why a call was refused or cut short.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The table has no rows, or none of positive weight.
    #[error("the table has no rows")]
    NoRows,
    /// Every row has the same class or target value.
    #[error("the target has one class or value only, so there is nothing to tell apart")]
    ConstantTarget,
    /// Two inputs that describe the same rows differ in length.
    #[error("{what} has {found} values where {expected} are expected")]
    LengthMismatch {
        /// The input of the wrong length.
        what: String,
        /// The length that it should have.
        expected: usize,
        /// The length that it has.
        found: usize,
    },
    /// A column holds a value that no relation can use.
    #[error("column {column} {problem}")]
    InvalidColumn {
        /// The column's position in the table.
        column: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A column index lies past the end of the table.
    #[error("there is no column {column}: the table has {columns}")]
    UnknownColumn {
        /// The index that was asked for.
        column: usize,
        /// The number of columns.
        columns: usize,
    },
    /// An option, a weight or a membership degree is out of range.
    #[error("{name} must be {expected}, not {found:?}")]
    InvalidValue {
        /// What the value is for.
        name: &'static str,
        /// The values that are allowed.
        expected: &'static str,
        /// The value that was given.
        found: f64,
    },
    /// The positive region of all columns is empty, so no subset can be scored against it.
    #[error("the columns cannot tell the classes apart: their positive region is empty")]
    EmptyPositiveRegion,
    /// The input is past a stated limit.
    #[error("{found} {what} are more than the limit of {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
        /// The count in the input.
        found: usize,
    },
    /// The system refused an allocation.
    #[error("{bytes} bytes of memory are not available")]
    OutOfMemory {
        /// The size that was asked for.
        bytes: usize,
    },
    /// The work was stopped through a [`Cancel`](crate::Cancel).
    #[error("the computation was cancelled")]
    Cancelled,
    /// The measure is not defined for a continuous target.
    #[error("the {measure} measure needs classes, but the target is continuous")]
    NeedsClasses {
        /// The measure's name.
        measure: &'static str,
    },
}

/// A result with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    expected: &'static str,
    found: f64,
) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::InvalidValue { name, expected, found }),
    }
}

pub(crate) fn require_degree(name: &'static str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), name, "between 0 and 1", value)
}

pub(crate) fn require_length(what: impl ToString, expected: usize, found: usize) -> Result<()> {
    match found == expected {
        true => Ok(()),
        false => Err(Error::LengthMismatch { what: what.to_string(), expected, found }),
    }
}

pub(crate) fn require_at_most(what: &'static str, limit: usize, found: usize) -> Result<()> {
    match found <= limit {
        true => Ok(()),
        false => Err(Error::TooLarge { what, limit, found }),
    }
}

/// An empty vector with room for `len` items, or an error where `Vec` would abort.
pub(crate) fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    match items.try_reserve_exact(len) {
        Ok(()) => Ok(items),
        Err(_) => Err(Error::OutOfMemory { bytes: len.saturating_mul(size_of::<T>()) }),
    }
}
