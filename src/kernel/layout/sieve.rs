//! Tells in 16 bits which lanes of a query a leaf can raise, under the Łukasiewicz t-norm.
//!
//! A row meets many leaves before its search ends, and few of them hold a nearer rival.

use fearless_simd::{prelude::*, u16x32};

use super::added::Added;
use crate::kernel::coarse::{STRIP, Shorts};
use crate::kernel::index::branch::{LEAF_ROWS, PerRow};
use crate::kernel::index::reach::places;
use crate::kernel::index::sketch::{Sketch, limit};
use crate::kernel::index::tree::Tree;

/// One thread's sieve, for the queries of the leaf in hand.
pub(crate) struct Sieve<'a> {
    tree: &'a Tree<'a>,
    lanes: &'a Sketch,
    strips: usize,
    /// By query, then by strip: the distance below which a row may raise each lane.
    limits: Vec<Shorts>,
    /// In the same order: the lanes that the last leaf may raise.
    hits: Vec<u32>,
    /// By query: its distances under the base to the last leaf.
    bases: [Shorts; LEAF_ROWS],
}

impl<'a> Sieve<'a> {
    pub(crate) fn new(tree: &'a Tree, added: &Added, lanes: &'a Sketch) -> Self {
        let strips = added.axes.len().div_ceil(STRIP);
        let (limits, hits) =
            (vec![Shorts::default(); LEAF_ROWS * strips], vec![0; LEAF_ROWS * strips]);
        Self { tree, lanes, strips, limits, hits, bases: [Shorts::default(); LEAF_ROWS] }
    }

    /// Notes the largest conflict so far, in one lane of the query at `place`.
    #[inline(always)]
    pub(crate) fn set(&mut self, place: usize, lane: usize, conflict: f64) {
        self.limits[place * self.strips + lane / STRIP].0[lane % STRIP] =
            limit(conflict, self.tree.axes.len() + 1) as i16;
    }

    #[inline(always)]
    pub(crate) fn hits(&self, place: usize, strip: usize) -> u64 {
        u64::from(self.hits[place * self.strips + strip])
    }

    /// At least those `open` queries of our leaf that have a row of theirs above their floor, and
    /// at least those with a lane that it raises. None if the leaves have no sketch.
    #[inline(always)]
    pub(crate) fn sift<S: Simd>(
        &mut self,
        simd: S,
        (ours, theirs): (usize, usize),
        open: u64,
        floors: &PerRow,
    ) -> Option<(u64, u64)> {
        let (base, lanes) = (self.tree.sketched(ours, theirs)?, self.lanes.between(ours, theirs));
        let (mut near, mut hit) = (0, 0);
        for place in places(open) {
            let (distances, rows) = base.summed(simd, place, floors.get(place));
            self.bases[place % LEAF_ROWS].0 = distances.cast_signed().to_array();
            near |= u64::from(rows != 0) << place;
        }
        for place in places(near) {
            let distances = self.bases[place % LEAF_ROWS].load(simd).cast_unsigned();
            let (least, at) =
                (distances.reduce_min(), place * self.strips..(place + 1) * self.strips);
            for (strip, (limits, hits)) in
                self.limits[at.clone()].iter().zip(&mut self.hits[at]).enumerate()
            {
                let mut found = 0;
                for lane in places(limits.load(simd).cast_unsigned().simd_gt(least).to_bitmask()) {
                    let added = lanes.apart(simd, strip * STRIP + lane, place);
                    let limit = u16x32::splat(simd, limits.0[lane % STRIP] as u16);
                    let room = limit.saturating_sub(distances).saturating_sub(added);
                    found |= u32::from(room.simd_eq(0).any_false()) << lane;
                }
                *hits = found;
                hit |= u64::from(found != 0) << place;
            }
        }
        Some((near, hit))
    }
}
