//! A temporary file for coded columns. It has no name, so it goes however the process ends.

use std::fs::File;
use std::io;
#[cfg(unix)]
use std::os::unix::fs::FileExt;
#[cfg(windows)]
use std::os::windows::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

/// Any number of threads may write and read it at once.
pub(crate) struct Scratch {
    file: File,
    end: AtomicU64,
}

/// Where an array lies in a [`Scratch`].
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    offset: u64,
    len: usize,
}

impl Scratch {
    pub(crate) fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile_in(folder)?, end: AtomicU64::new(0) })
    }

    pub(crate) fn write<T: Pod>(&self, items: &[T]) -> io::Result<Extent> {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        let offset = self.end.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        #[cfg(unix)]
        self.file.write_all_at(bytes, offset)?;
        #[cfg(windows)]
        in_steps(bytes.len(), |done| self.file.seek_write(&bytes[done..], offset + done as u64))?;
        Ok(Extent { offset, len: items.len() })
    }

    /// Panics if the disk fails: nothing else can reach the file.
    pub(crate) fn read<T: Pod>(&self, Extent { offset, len }: Extent) -> Vec<T> {
        let mut items = bytemuck::zeroed_vec(len);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut items);
        #[cfg(unix)]
        let outcome = self.file.read_exact_at(bytes, offset);
        #[cfg(windows)]
        let outcome = in_steps(bytes.len(), |done| {
            self.file.seek_read(&mut bytes[done..], offset + done as u64)
        });
        outcome.expect("the temporary file cannot be read back");
        items
    }
}

#[cfg(windows)]
fn in_steps(len: usize, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < len {
        match step(done)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
