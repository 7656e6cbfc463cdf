//! Sorts eight lanes at once, by a bitonic network of minima and maxima.
//!
//! A network compares more often than quicksort does, but needs no branch and no shuffle. Its
//! stores bound it: one for each row in each of about ½·log₂²(rows / 8) passes.

use fearless_simd::{f64x8, prelude::*};

use crate::kernel::simd::Pack;

/// So many rows are ordered in registers.
const BLOCK_ROWS: usize = 8;

type Rows = [Pack; BLOCK_ROWS];

/// Batcher's network for one block.
#[rustfmt::skip]
const SORT: [(usize, usize); 19] = [
    (0, 1), (2, 3), (4, 5), (6, 7), (0, 2), (1, 3), (4, 6), (5, 7), (1, 2), (5, 6),
    (0, 4), (1, 5), (2, 6), (3, 7), (2, 4), (3, 5), (1, 2), (3, 4), (5, 6),
];
/// Sorts a block that is bitonic.
#[rustfmt::skip]
const MERGE: [(usize, usize); 12] = [
    (0, 4), (1, 5), (2, 6), (3, 7), (0, 2), (1, 3), (4, 6), (5, 7), (0, 1), (2, 3), (4, 5), (6, 7),
];

/// Puts each lane's `wanted` largest values first, descending. None may be negative or NaN.
/// Rows of zeros may be added.
#[inline(always)]
pub(crate) fn sort_largest<S: Simd>(simd: S, rows: &mut Vec<Pack>, wanted: usize) {
    rows.resize(rows.len().next_multiple_of(BLOCK_ROWS), Pack::default());
    let size = wanted.div_ceil(BLOCK_ROWS).next_power_of_two();
    let mut best: Option<&mut [Rows]> = None;
    for run in rows.as_chunks_mut().0.chunks_mut(size) {
        sort(simd, run);
        match &mut best {
            Some(best) => {
                split_mirrored(simd, best, run);
                merge(simd, best, size);
            }
            None => best = Some(run),
        }
    }
}

/// Every exchange moves the larger value forward. So the blocks that are missing up to a power of
/// two, which count as zeros, never move and can be left out.
#[inline(always)]
fn sort<S: Simd>(simd: S, blocks: &mut [Rows]) {
    for block in blocks.iter_mut() {
        in_registers(simd, block, SORT);
    }
    let mut size = 1;
    while size < blocks.len() {
        for both in blocks.chunks_mut(2 * size).filter(|both| both.len() > size) {
            let (first, second) = both.split_at_mut(size);
            split_mirrored(simd, first, second);
            merge(simd, both, size);
        }
        size *= 2;
    }
}

/// Turns two sorted runs into two bitonic ones, with the larger values in the first.
#[inline(always)]
fn split_mirrored<S: Simd>(simd: S, first: &mut [Rows], second: &mut [Rows]) {
    for (first, second) in first.iter_mut().rev().zip(second) {
        for k in 0..BLOCK_ROWS {
            exchange(simd, &mut first[BLOCK_ROWS - 1 - k], &mut second[k]);
        }
    }
}

/// Sorts each bitonic run of `size` blocks.
#[inline(always)]
fn merge<S: Simd>(simd: S, blocks: &mut [Rows], mut size: usize) {
    while size > 1 {
        for run in blocks.chunks_mut(size) {
            let Some((first, second)) = run.split_at_mut_checked(size / 2) else { break };
            for (first, second) in first.iter_mut().zip(second) {
                for k in 0..BLOCK_ROWS {
                    exchange(simd, &mut first[k], &mut second[k]);
                }
            }
        }
        size /= 2;
    }
    for block in blocks {
        in_registers(simd, block, MERGE);
    }
}

#[inline(always)]
fn exchange<S: Simd>(simd: S, first: &mut Pack, second: &mut Pack) {
    let (a, b) = (first.load(simd), second.load(simd));
    (first.0, second.0) = (a.max(b).to_array(), a.min(b).to_array());
}

#[inline(always)]
fn in_registers<S: Simd, const N: usize>(simd: S, block: &mut Rows, pairs: [(usize, usize); N]) {
    let mut rows = [f64x8::splat(simd, 0.0); BLOCK_ROWS];
    for k in 0..BLOCK_ROWS {
        rows[k] = block[k].load(simd);
    }
    for (a, b) in pairs {
        (rows[a], rows[b]) = (rows[a].max(rows[b]), rows[a].min(rows[b]));
    }
    for k in 0..BLOCK_ROWS {
        block[k].0 = rows[k].to_array();
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernel::simd::{LANES, levels};

    #[test]
    fn the_leading_values_are_those_of_a_plain_sort() {
        let (mut rng, levels) = (fastrand::Rng::with_seed(0), levels());
        for len in 0..300 {
            let (wanted, steps) = (rng.usize(..=len + 8), [2, 10, u32::MAX][len % 3]);
            let row = |_| Pack(std::array::from_fn(|_| f64::from(rng.u32(..steps))));
            let unsorted = Vec::from_iter((0..len).map(row));
            let mut rows = unsorted.clone();
            dispatch!(levels[rng.usize(..levels.len())], simd => sort_largest(simd, &mut rows, wanted));
            for lane in 0..LANES {
                let mut expected = Vec::from_iter(unsorted.iter().map(|row| row.0[lane]));
                expected.sort_by(|a, b| b.total_cmp(a));
                expected.truncate(wanted);
                let found = Vec::from_iter(rows[..expected.len()].iter().map(|row| row.0[lane]));
                assert_eq!(found, expected, "{wanted} of {len}");
            }
        }
    }
}
