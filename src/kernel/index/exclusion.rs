//! The one rule for which pairs are left out: those of the same unit.

use fearless_simd::{f64x8, mask64x8, prelude::*, u32x16};

use super::branch::{Degrees, LEAF_ROWS};
use super::tree::Tree;
use crate::kernel::simd::LANES;

/// The rule between the rows of two leaves, ours and theirs.
#[derive(Clone, Copy)]
pub(crate) enum Exclusion<'a> {
    Nothing,
    /// The leaves are one, and each row is a unit of its own.
    Itself,
    Units {
        ours: &'a [u32; LEAF_ROWS],
        theirs: &'a [u32; LEAF_ROWS],
    },
}

impl<'a> Exclusion<'a> {
    #[inline(always)]
    pub(crate) fn between(tree: &'a Tree, ours: usize, theirs: usize) -> Self {
        match tree.units.is_empty() {
            true if ours == theirs => Self::Itself,
            true => Self::Nothing,
            false => Self::Units { ours: &tree.units[ours], theirs: &tree.units[theirs] },
        }
    }

    /// Whether any pair may be left out.
    #[inline(always)]
    pub(crate) fn applies(self) -> bool {
        !matches!(self, Self::Nothing)
    }

    /// A bit for each of their rows that our row at `place` is not compared with.
    #[inline(always)]
    pub(crate) fn left_out<S: Simd>(self, simd: S, place: usize) -> u64 {
        match self {
            Self::Nothing => 0,
            Self::Itself => 1 << place,
            Self::Units { ours, theirs } => {
                let (unit, (low, high)) = (ours[place % LEAF_ROWS], theirs.split_at(LEAF_ROWS / 2));
                let low = u32x16::from_slice(simd, low).simd_eq(unit).to_bitmask();
                let high = u32x16::from_slice(simd, high).simd_eq(unit).to_bitmask();
                low | high << (LEAF_ROWS / 2)
            }
        }
    }

    /// The `degrees` from our row at `place` to their rows, with 0 for those left out.
    #[inline(always)]
    pub(crate) fn cleared<S: Simd>(
        self,
        simd: S,
        place: usize,
        mut degrees: Degrees<S>,
    ) -> Degrees<S> {
        let left_out = self.left_out(simd, place);
        if left_out != 0 {
            for (pack, degrees) in degrees.iter_mut().enumerate() {
                let is_left_out = mask64x8::from_bitmask(simd, left_out >> (pack * LANES) & 0xff);
                *degrees = is_left_out.select(f64x8::splat(simd, 0.0), *degrees);
            }
        }
        degrees
    }
}
