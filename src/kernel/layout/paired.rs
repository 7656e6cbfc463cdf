//! The coarse points of two neighbouring rows side by side, in the order of a tree.

use fearless_simd::{dispatch, i16x32, i32x16, prelude::*};

use crate::Result;
use crate::kernel::coarse::{Coarse, STRIP, Shorts};
use crate::kernel::index::branch::LEAF_ROWS;
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::memory::Buffer;

pub(crate) const LEAF_PAIRS: usize = LEAF_ROWS / 2;

/// A strip's points of two rows, interleaved.
pub(crate) type Paired = [Shorts; 2];

/// The strips that hold any candidate, ascending.
pub(crate) fn strips_of(job: &Job) -> Vec<usize> {
    let mut is_used = vec![false; job.space.columns.len().div_ceil(STRIP)];
    job.change.added().iter().for_each(|column| is_used[column / STRIP] = true);
    (0..is_used.len()).filter(|&strip| is_used[strip]).collect()
}

/// How many halves of a strip hold any column.
pub(crate) fn halves_of(job: &Job, strip: usize) -> usize {
    (job.space.columns.len() - strip * STRIP).div_ceil(STRIP / 2).min(2)
}

/// The points of the `used` strips in the tree's order: by leaf, then by strip.
pub(crate) fn paired(
    job: &Job,
    tree: &Tree,
    coarse: &Coarse,
    used: &[usize],
    rows: &[u32],
) -> Result<Buffer<[Paired; LEAF_PAIRS]>> {
    let (mut points, all) = (Buffer::zeroed(tree.leaves.len() * used.len())?, &coarse.points[..]);
    let table_rows = job.space.table.rows();
    dispatch!(job.level, simd => for (k, &strip) in used.iter().enumerate() {
        let source = &all[strip * table_rows..][..table_rows];
        // The processor fetches ahead only what is read in order.
        std::hint::black_box(source.iter().fold(0, |any, points| any | points.0[0]));
        for (points, leaf) in points[k..].iter_mut().step_by(used.len()).zip(&tree.leaves) {
            let points: &mut [Paired; LEAF_PAIRS] = points;
            for (pair, rows) in points.iter_mut().zip(rows[leaf.positions()].chunks(2)) {
                let [a, b] = [rows[0], rows[rows.len() - 1]].map(|row| &source[row as usize]);
                let (low, high) = a.load(simd).interleave(b.load(simd));
                *pair = [Shorts(low.to_array()), Shorts(high.to_array())];
            }
        }
    });
    Ok(points)
}

/// The two values of one pair of rows, in every lane.
#[inline(always)]
pub(crate) fn both<S: Simd>(simd: S, values: &Shorts, pair: usize) -> i16x32<S> {
    let words: &[i32; LEAF_PAIRS] = bytemuck::cast_ref(values);
    i32x16::splat(simd, words[pair]).bitcast()
}

/// Each value twice, as a [`Paired`] needs them.
#[inline(always)]
pub(crate) fn doubled<S: Simd>(simd: S, values: &Shorts) -> [i16x32<S>; 2] {
    values.load(simd).interleave(values.load(simd)).into()
}
