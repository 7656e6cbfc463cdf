//! Stopping work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Result};

/// A flag that stops an [`Evaluator`](crate::Evaluator). Clones share the flag.
///
/// ```
/// # use fuzzyrough::*;
/// # let table = Table::new(vec![Column::numeric([1.0, 2.0])], Target::classes([0, 1]))?;
/// let cancel = Cancel::new();
/// let evaluator =
///     Evaluator::cancellable(&table, Relation::default(), Measure::Dependency, cancel.clone())?;
/// cancel.cancel();
/// assert_eq!(evaluator.score(&[0]), Err(Error::Cancelled));
/// cancel.reset();
/// assert_eq!(evaluator.score(&[0]), Ok(1.0));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes running and later calls return [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets calls run again.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
