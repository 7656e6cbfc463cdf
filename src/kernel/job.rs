//! What a caller asks of the kernels.

use std::sync::atomic::AtomicBool;

use fearless_simd::Level;

use super::pairing::Pairing;
use super::results::{Block, Estimates, Reduction};
use super::space::Space;
use crate::Cancel;

/// More lanes share one search for related rows; fewer keep a block's results in the cache.
pub(super) const PANEL_LANES: usize = 256;
/// A sink adds a block up in 64 bits, which hold only so many terms.
pub(super) const BLOCK_ROWS: usize = 512;

/// A route over a tree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    Pairs,
    Dense,
    Mirrored,
    Nearest,
    Screen,
}

/// The subsets to reduce, each one a lane, as changes to a base subset.
#[derive(Clone, Copy)]
pub(crate) enum Change<'a> {
    /// The base itself.
    Keep,
    /// The base with each of `columns`. With `shuffle`, row i of them is read at `shuffle[i]`.
    Add { columns: &'a [usize], shuffle: Option<&'a [u32]> },
    /// The base with each group of `columns`. A group ends at its entry in `ends`.
    #[cfg_attr(not(any(test, feature = "python")), expect(dead_code))]
    AddGroups { columns: &'a [usize], ends: &'a [usize] },
    /// The base without each of its columns.
    Drop,
}

/// One of `count` shares of a job. Together they give the sink the same blocks as the whole.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Part {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    pub(super) fn holds(self, item: usize) -> bool {
        self.count == 1 || item % self.count == self.index
    }

    pub(super) fn of(self, items: usize) -> Vec<usize> {
        (self.index..items).step_by(self.count).collect()
    }
}

/// Leave to give estimates in place of results, if that is cheaper.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a> {
    /// About how many lanes the caller will then ask for exactly.
    pub(crate) contenders: usize,
    pub(crate) sink: &'a (dyn Fn(&Estimates) + Sync),
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) space: &'a Space,
    pub(crate) pairing: Pairing<'a>,
    pub(crate) base: &'a [usize],
    pub(crate) change: Change<'a>,
    pub(crate) reduction: Reduction<'a>,
    pub(crate) part: Part,
    pub(crate) level: Level,
    pub(crate) cancel: &'a Cancel,
    /// Rows known to have no rival under the base. The kernel skips them and marks more.
    pub(crate) settled: Option<&'a [AtomicBool]>,
    /// Whether `own` may be left at 0 for a row that no other class is related to.
    pub(crate) needs_rivals: bool,
    pub(crate) sink: &'a (dyn Fn(&Block) + Sync),
    pub(crate) screen: Option<Screen<'a>>,
    /// The route to take where it applies, whatever it costs.
    #[cfg(test)]
    pub(crate) way: Option<Way>,
}

impl<'a> Change<'a> {
    pub(crate) fn added(self) -> &'a [usize] {
        match self {
            Self::Add { columns, .. } | Self::AddGroups { columns, .. } => columns,
            _ => &[],
        }
    }

    /// The columns that one lane adds.
    pub(crate) fn added_by(self, lane: usize) -> &'a [usize] {
        match self {
            Self::Add { columns, .. } => &columns[lane..=lane],
            Self::AddGroups { columns, ends } => {
                &columns[lane.checked_sub(1).map_or(0, |before| ends[before])..ends[lane]]
            }
            _ => &[],
        }
    }

    pub(crate) fn lanes(self, base: &[usize]) -> usize {
        match self {
            Self::Keep => 1,
            Self::Add { columns, .. } => columns.len(),
            Self::AddGroups { ends, .. } => ends.len(),
            Self::Drop => base.len(),
        }
    }
}
