//! A line for each query: its distance to every reference row.

use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use crate::error::{require_length, reserve};
use crate::kernel::Level;
use crate::kernel::simd::{LANES, Pack, capped};
use crate::{Cancel, Error, Result};

/// So many queries share each load of a pack. Their totals fill half of AVX2's registers.
const GROUP: usize = 4;
/// So many queries share each read of the references from memory.
const BLOCK: usize = 2 * GROUP;

/// Points, row by row. NaN is a missing cell, which is 0 from every other.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) cells: &'a [f64],
    pub(crate) count: usize,
}

/// Query rows, reference rows, and the distance between them.
#[derive(Clone, Copy)]
pub(crate) struct Pairs<'a> {
    pub(crate) queries: Rows<'a>,
    pub(crate) references: Rows<'a>,
    /// The most that two cells of each column are apart.
    pub(crate) caps: &'a [f64],
    /// The distance is the sum over the columns times this, or without it their maximum.
    pub(crate) factor: Option<f64>,
}

impl Pairs<'_> {
    /// `width` results for each query, which `visit` writes given the query's number and its line.
    /// It also gets scratch space, which is kept from one query to the next.
    pub(super) fn map_lines(
        &self,
        width: usize,
        cancel: &Cancel,
        visit: &Visit,
    ) -> Result<Vec<f64>> {
        let (columns, count) = (self.caps.len(), self.references.count);
        for rows in [self.queries, self.references] {
            require_length("the list of points", rows.count * columns, rows.cells.len())?;
        }
        if count == 0 || width == 0 {
            return Err(Error::NoRows);
        }
        let (packed, level) = (Packed::new(self)?, Level::new());
        let mut results = reserve(self.queries.count * width)?;
        results.resize(self.queries.count * width, 0.0);
        let packs = count.div_ceil(LANES);
        let worker = || (vec![Pack::default(); BLOCK * packs], Scratch::default());
        let blocks = results.par_chunks_mut(BLOCK * width).enumerate();
        blocks.try_for_each_init(worker, |(lines, scratch), (block, out)| {
            let groups = self.groups(block * BLOCK);
            match self.factor {
                Some(by) => {
                    dispatch!(level, simd => packed.fill::<_, true>(simd, &groups, by, lines))
                }
                None => {
                    dispatch!(level, simd => packed.fill::<_, false>(simd, &groups, 1.0, lines))
                }
            }
            for (place, (out, line)) in out.chunks_mut(width).zip(lines.chunks(packs)).enumerate() {
                visit(block * BLOCK + place, &bytemuck::cast_slice(line)[..count], scratch, out);
            }
            cancel.check()
        })?;
        Ok(results)
    }

    /// The cells of a block of queries, by group and then by column. The last query pads it.
    fn groups(&self, first: usize) -> Vec<[f64; GROUP]> {
        let (columns, Rows { cells, count }) = (self.caps.len(), self.queries);
        let mut groups = Vec::with_capacity(BLOCK / GROUP * columns);
        for start in (first..first + BLOCK).step_by(GROUP) {
            let rows: [usize; GROUP] = std::array::from_fn(|k| (start + k).min(count - 1));
            groups.extend((0..columns).map(|column| rows.map(|row| cells[row * columns + column])));
        }
        groups
    }
}

type Visit<'a> = dyn Fn(usize, &[f64], &mut Scratch, &mut [f64]) + Sync + 'a;

/// Distances are held as their bits, which sort as they do and faster.
#[derive(Default)]
pub(super) struct Scratch {
    pub(super) distances: Vec<u64>,
    pub(super) minima: Vec<Pack>,
    /// Distances, each with a row or a class.
    pub(super) found: Vec<(u64, usize)>,
    pub(super) merged: Vec<(u64, usize)>,
}

/// The references, eight rows at a time and then by column.
struct Packed {
    cells: Vec<Pack>,
    /// None for a column whose distance is a plain difference: it has no cap and no gap.
    caps: Vec<Option<f64>>,
}

impl Packed {
    fn new(pairs: &Pairs) -> Result<Self> {
        let columns = pairs.caps.len();
        let size = pairs.references.count.div_ceil(LANES) * columns;
        let mut cells = reserve(size)?;
        cells.resize(size, Pack::default());
        for (row, points) in pairs.references.cells.chunks(columns.max(1)).enumerate() {
            for (pack, &point) in cells[row / LANES * columns..].iter_mut().zip(points) {
                pack.0[row % LANES] = point;
            }
        }
        let mut is_rough: Vec<bool> = pairs.caps.iter().map(|cap| cap.is_finite()).collect();
        for rows in [pairs.queries, pairs.references] {
            for points in rows.cells.chunks(columns.max(1)) {
                is_rough.iter_mut().zip(points).for_each(|(is, point)| *is |= point.is_nan());
            }
        }
        let caps = is_rough.iter().zip(pairs.caps).map(|(is, &cap)| is.then_some(cap)).collect();
        Ok(Self { cells, caps })
    }

    #[inline(always)]
    fn fill<S: Simd, const SUMS: bool>(
        &self,
        simd: S,
        groups: &[[f64; GROUP]],
        factor: f64,
        lines: &mut [Pack],
    ) {
        let (columns, packs) = (self.caps.len(), lines.len() / BLOCK);
        for pack in 0..packs {
            let theirs = &self.cells[pack * columns..][..columns];
            for group in 0..BLOCK / GROUP {
                let ours = &groups[group * columns..][..columns];
                let mut totals = [f64x8::splat(simd, 0.0); GROUP];
                for ((theirs, ours), cap) in theirs.iter().zip(ours).zip(&self.caps) {
                    let theirs = theirs.load(simd);
                    if let Some(cap) = *cap {
                        let cap = f64x8::splat(simd, cap);
                        for (total, &ours) in totals.iter_mut().zip(ours) {
                            *total = joined::<S, SUMS>(*total, capped((theirs - ours).abs(), cap));
                        }
                    } else {
                        for (total, &ours) in totals.iter_mut().zip(ours) {
                            *total = joined::<S, SUMS>(*total, (theirs - ours).abs());
                        }
                    }
                }
                for (place, total) in totals.into_iter().enumerate() {
                    lines[(group * GROUP + place) * packs + pack].0 = (total * factor).to_array();
                }
            }
        }
    }
}

#[inline(always)]
fn joined<S: Simd, const SUMS: bool>(total: f64x8<S>, distance: f64x8<S>) -> f64x8<S> {
    if SUMS { total + distance } else { total.max(distance) }
}
