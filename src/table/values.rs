//! A column's numbers.

use std::ops::{Deref, Range};
use std::sync::Arc;

use crate::memory::Buffer;

/// A stretch of a shared buffer, so that many columns can live in one allocation.
#[derive(Clone)]
pub(crate) struct Values {
    pub(crate) buffer: Arc<Buffer<f64>>,
    pub(crate) range: Range<usize>,
}

impl From<Vec<f64>> for Values {
    fn from(values: Vec<f64>) -> Self {
        Self { range: 0..values.len(), buffer: Arc::new(Buffer::Heap(values)) }
    }
}

impl FromIterator<f64> for Values {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl Deref for Values {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.buffer[self.range.clone()]
    }
}

impl std::fmt::Debug for Values {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.deref().fmt(f)
    }
}
