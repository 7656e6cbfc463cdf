//! The k smallest distances of a line, without a heap.
//!
//! One vector pass takes the minima of a few times k interleaved sets. The kth smallest of those
//! bounds the line's kth smallest, and a second pass collects the few distances within the bound.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::lines::Scratch;
use crate::TOLERANCE;
use crate::kernel::Level;
use crate::kernel::simd::{LANES, Pack};

/// With so many sets for each wanted row, about 1.2 k distances are within the bound.
const SETS: usize = 3;

impl Scratch {
    /// Leaves the `k` nearest in `found`, nearest first, or all if there are fewer. Among those
    /// tied with the kth, the lowest positions win.
    pub(super) fn find_nearest(&mut self, line: &[f64], k: usize) {
        self.found.clear();
        if k > 0 {
            dispatch!(Level::new(), simd => self.collect(simd, line, k));
        }
        if self.found.len() > k {
            self.distances.clear();
            self.distances.extend(self.found.iter().map(|&(bits, _)| bits));
            let kth = self.kth_distance(k);
            let is_nearer = |bits: u64| f64::from_bits(bits) < kth - TOLERANCE;
            let mut room = k - self.found.iter().filter(|&&(bits, _)| is_nearer(bits)).count();
            self.found.retain(|&(bits, _)| {
                let is_tied = !is_nearer(bits) && f64::from_bits(bits) <= kth + TOLERANCE;
                let wins = is_tied && room > 0;
                room -= usize::from(wins);
                wins || is_nearer(bits)
            });
        }
        self.found.sort_unstable();
    }

    fn kth_distance(&mut self, k: usize) -> f64 {
        f64::from_bits(*self.distances.select_nth_unstable(k - 1).1)
    }

    /// Puts a superset of the nearest into `found`, in the order of their positions.
    #[inline(always)]
    fn collect<S: Simd>(&mut self, simd: S, line: &[f64], k: usize) {
        let (packs, rest) = line.as_chunks::<LANES>();
        let (width, mut bound) = ((SETS * k).div_ceil(LANES), f64::INFINITY);
        if packs.len() >= 2 * width {
            self.minima.clear();
            self.minima.resize(width, Pack([f64::INFINITY; LANES]));
            for stretch in packs.chunks(width) {
                for (least, pack) in self.minima.iter_mut().zip(stretch) {
                    least.0 = least.load(simd).min(f64x8::load_array_ref(simd, pack)).to_array();
                }
            }
            self.distances.clear();
            self.distances.extend_from_slice(bytemuck::cast_slice(&self.minima));
            bound = self.kth_distance(k) + TOLERANCE;
        }
        for (number, pack) in packs.iter().enumerate() {
            let mut within = f64x8::load_array_ref(simd, pack).simd_le(bound).to_bitmask();
            while within != 0 {
                let lane = within.trailing_zeros() as usize;
                self.found.push((pack[lane].to_bits(), number * LANES + lane));
                within &= within - 1;
            }
        }
        let first = line.len() - rest.len();
        self.found.extend(rest.iter().zip(first..).map(|(distance, at)| (distance.to_bits(), at)));
    }
}
