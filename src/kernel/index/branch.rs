//! The pieces of a tree: its branches, and the values of a leaf.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f64x8, prelude::*};

use crate::kernel::simd::{LANES, Pack};

pub(crate) const LEAF_PACKS: usize = 4;
pub(crate) const LEAF_ROWS: usize = LEAF_PACKS * LANES;

/// One value for each row of a leaf, in registers.
pub(crate) type Degrees<S> = [f64x8<S>; LEAF_PACKS];

/// The same in memory.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct PerRow(pub(crate) [Pack; LEAF_PACKS]);

impl PerRow {
    #[inline(always)]
    pub(crate) fn of<S: Simd>([a, b, c, d]: Degrees<S>) -> Self {
        Self([Pack(a.to_array()), Pack(b.to_array()), Pack(c.to_array()), Pack(d.to_array())])
    }

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> Degrees<S> {
        let [a, b, c, d] = &self.0;
        [a.load(simd), b.load(simd), c.load(simd), d.load(simd)]
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, place: usize, value: f64) {
        bytemuck::cast_mut::<_, [f64; LEAF_ROWS]>(self)[place % LEAF_ROWS] = value;
    }

    #[inline(always)]
    pub(crate) fn get(&self, place: usize) -> f64 {
        bytemuck::cast_ref::<_, [f64; LEAF_ROWS]>(self)[place % LEAF_ROWS]
    }
}

/// A subtree: the rows at `len` positions from `start`. With at most [`LEAF_ROWS`] it is a leaf.
#[derive(Clone, Copy, Default)]
pub(crate) struct Branch {
    pub(crate) start: u32,
    pub(crate) len: u32,
    /// Its number among the leaves or among the nodes.
    pub(crate) index: u32,
    /// How many children it has.
    pub(crate) children: u32,
}

impl Branch {
    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.children == 0
    }

    /// A bit for each row of a leaf.
    #[inline(always)]
    pub(crate) fn rows(self) -> u64 {
        (1 << self.len) - 1
    }

    pub(crate) fn positions(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// The lowest and the highest point. A missing cell is near every point, so it spans the line.
#[inline(always)]
pub(crate) fn extent<S: Simd>(simd: S, packs: &[Pack]) -> (f64, f64) {
    let (mut low, mut high) = (packs[0].load(simd), packs[0].load(simd));
    let mut present = low.simd_eq(low);
    for pack in &packs[1..] {
        let points = pack.load(simd);
        (low, high, present) =
            (low.min(points), high.max(points), present & points.simd_eq(points));
    }
    match present.all_true() {
        true => (low.reduce_min(), high.reduce_max()),
        false => (f64::NEG_INFINITY, f64::INFINITY),
    }
}
