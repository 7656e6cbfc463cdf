//! Large arrays. Touching fresh memory in 4 kB pages costs several times as much as filling it.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// An array that is on huge pages if it is large and the system has them.
#[derive(Debug)]
pub(crate) enum Buffer<T> {
    Heap(Vec<T>),
    /// Whole pages, and the number of items in them.
    Mapped(MmapMut, usize),
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < HUGE_PAGE / 2 {
            return Ok(Self::Heap(vec![T::zeroed(); len]));
        }
        let pages = MmapMut::map_anon(bytes.div_ceil(HUGE_PAGE).saturating_mul(HUGE_PAGE))
            .map_err(|_| Error::OutOfMemory { bytes })?;
        // If the system declines, small pages serve as well.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped(pages, len))
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped(pages, len) => bytemuck::cast_slice(&pages[..len * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped(pages, len) => {
                bytemuck::cast_slice_mut(&mut pages[..*len * size_of::<T>()])
            }
        }
    }
}
