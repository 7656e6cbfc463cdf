//! Jensen and Cornelis, "Fuzzy-rough nearest neighbour classification and prediction", 2011.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{Owa, Pairs, class_ranges};
use crate::error::require_length;
use crate::kernel::Level;
use crate::kernel::simd::LANES;
use crate::{Cancel, Result};

impl Pairs<'_> {
    /// For each query: the positions of its `k` nearest references, then their distances.
    pub(crate) fn nearest(&self, k: usize, cancel: &Cancel) -> Result<Vec<f64>> {
        let k = k.min(self.references.count);
        self.map_lines(2 * k, cancel, &|_, line, scratch, out| {
            scratch.find_nearest(line, k);
            for (rank, &(bits, row)) in scratch.found.iter().enumerate() {
                (out[rank], out[k + rank]) = (row as f64, f64::from_bits(bits));
            }
        })
    }

    /// For each query: its membership in each class's lower approximation, then in each upper one.
    /// The references are sorted into classes of the given `sizes`.
    pub(crate) fn memberships(
        &self,
        sizes: &[usize],
        k: usize,
        owa: Owa,
        cancel: &Cancel,
    ) -> Result<Vec<f64>> {
        let rows = self.references.count;
        let (classes, k) = (class_ranges(sizes, rows)?, k.min(rows));
        let related = |&(bits, _): &(u64, usize)| (1.0 - f64::from_bits(bits)).max(0.0);
        self.map_lines(2 * sizes.len(), cancel, &|_, line, scratch, out| {
            let (lower, upper) = out.split_at_mut(sizes.len());
            scratch.merged.clear();
            for (class, members) in classes.iter().enumerate() {
                scratch.find_nearest(&line[members.clone()], k);
                upper[class] = owa.mean(scratch.found.len(), scratch.found.iter().map(related));
                scratch.merged.extend(scratch.found.iter().map(|&(bits, _)| (bits, class)));
            }
            // The nearest rows outside a class are among the nearest of the other classes.
            scratch.merged.sort_unstable();
            for (class, lower) in lower.iter_mut().enumerate() {
                let others = scratch.merged.iter().filter(|&&(_, theirs)| theirs != class);
                *lower = 1.0 - owa.mean(k.min(rows - sizes[class]), others.map(related));
            }
        })
    }

    /// For each query, the weighted mean target of its `k` nearest. `targets` lie from 0 to 1.
    pub(crate) fn regress(&self, targets: &[f64], k: usize, cancel: &Cancel) -> Result<Vec<f64>> {
        require_length("the list of targets", self.references.count, targets.len())?;
        let (k, level) = (k.min(targets.len()), Level::new());
        self.map_lines(1, cancel, &|_, line, scratch, out| {
            scratch.find_nearest(line, k);
            let (mut sum, mut total) = (0.0, 0.0);
            for &(_, row) in &scratch.found {
                let weight = dispatch!(level, simd => weight(simd, line, targets, targets[row]));
                sum += weight * targets[row];
                total += weight;
            }
            out[0] = sum / total;
        })
    }
}

/// A query's lower plus its upper membership in the set of rows whose target is like `target`.
#[inline(always)]
fn weight<S: Simd>(simd: S, line: &[f64], targets: &[f64], target: f64) -> f64 {
    let one = f64x8::splat(simd, 1.0);
    // `apart` is 1 − upper. Starting from 1 caps the distances, as the relation does.
    let (mut lower, mut apart) = (one, one);
    let (distances, last_distances) = line.as_chunks::<LANES>();
    let (theirs, last_targets) = targets.as_chunks::<LANES>();
    for (distance, theirs) in distances.iter().zip(theirs) {
        let distance = f64x8::load_array_ref(simd, distance);
        let unlike = (f64x8::load_array_ref(simd, theirs) - target).abs();
        lower = lower.min(distance.max(one - unlike));
        apart = apart.min(distance.max(unlike));
    }
    let [mut lower, mut apart] =
        [lower.to_array(), apart.to_array()].map(|lanes| lanes.into_iter().fold(1.0, f64::min));
    for (distance, theirs) in last_distances.iter().zip(last_targets) {
        let unlike = (theirs - target).abs();
        lower = lower.min(distance.max(1.0 - unlike));
        apart = apart.min(distance.max(unlike));
    }
    lower + (1.0 - apart)
}
