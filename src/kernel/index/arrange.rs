//! Puts rows in an order in which neighbours share a branch.

use super::branch::LEAF_ROWS;
use crate::kernel::simd::LANES;
use crate::relation::Axis;
use crate::{Cancel, Result};

/// A split weighs this many axes, on this many rows.
pub(super) const SPLIT_AXES: usize = 64;
const SPLIT_SAMPLE: usize = 16;
/// The halves of a split choose among this many of its widest axes, and two more for each level.
const SPARE_AXES: usize = 4;
/// Below this many rows, handing work to another thread costs more than it saves.
pub(super) const PARALLEL_ROWS: usize = 2048;

/// The rows in each child of a node with `rows`. Only the last child is not full.
pub(super) fn child_size(rows: usize) -> usize {
    let mut size = LEAF_ROWS;
    while size * LANES < rows {
        size *= LANES;
    }
    size
}

/// Orders `rows` in up to eight parts, by the first axis in which they have a gap, and returns the
/// parts' sizes. One gap makes its branch span the whole axis, so gaps are best kept together.
pub(super) fn arrange_by_gaps(
    rows: &mut [(f32, u32)],
    axes: &[&Axis],
    cancel: &Cancel,
) -> Result<Vec<usize>> {
    let (mut sizes, mut rest) = (Vec::new(), rows);
    let mut gappy = axes.iter().filter(|axis| axis.has_gaps).peekable();
    let mut found = 0;
    while let Some(axis) = gappy.next() {
        let values = &*axis.values;
        let unseen = found..rest.len();
        for k in unseen {
            if values[rest[k].1 as usize].is_nan() {
                rest.swap(found, k);
                found += 1;
            }
        }
        // A part is closed once it fills a leaf. The last but one takes all the gaps that are left.
        let may_close = sizes.len() + 2 < LANES || gappy.peek().is_none();
        if may_close && found >= LEAF_ROWS && found < rest.len() {
            let part;
            (part, rest) = rest.split_at_mut(std::mem::take(&mut found));
            arrange(part, axes, cancel)?;
            sizes.push(part.len());
        }
    }
    arrange(rest, axes, cancel)?;
    sizes.push(rest.len());
    Ok(sizes)
}

/// Orders `rows` by halving them along the axis on which they differ most, down to the leaves.
fn arrange(rows: &mut [(f32, u32)], axes: &[&Axis], cancel: &Cancel) -> Result<()> {
    if rows.len() <= LEAF_ROWS {
        return Ok(());
    }
    cancel.check()?;
    let mut spreads: Vec<_> = axes.iter().map(|&axis| (sampled_spread(rows, axis), axis)).collect();
    spreads.sort_by(|a, b| b.0.total_cmp(&a.0));
    // The few splits that are left will hardly choose any but the widest axes.
    let choice = SPARE_AXES + 2 * (rows.len() / LEAF_ROWS).ilog2() as usize;
    let axes = &Vec::from_iter(spreads.iter().take(choice).map(|&(_, axis)| axis));
    let Some(point) = axes.first().map(|axis| axis.points()) else { return Ok(()) };
    for (key, row) in rows.iter_mut() {
        // The order affects speed only, so a short key will do. Missing cells go last.
        *key = (point(*row as usize) as f32).min(f32::MAX);
    }
    let size = child_size(rows.len());
    let (middle, parallel) = (rows.len().div_ceil(size) / 2 * size, rows.len() > PARALLEL_ROWS);
    rows.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0));
    let (low, high) = rows.split_at_mut(middle);
    if parallel {
        let (low, high) =
            rayon::join(|| arrange(low, axes, cancel), || arrange(high, axes, cancel));
        low.and(high)
    } else {
        arrange(low, axes, cancel).and(arrange(high, axes, cancel))
    }
}

/// The summed distance between some pairs of rows. The cap keeps outliers from deciding.
fn sampled_spread(rows: &[(f32, u32)], axis: &Axis) -> f64 {
    let (step, point) = (rows.len() / SPLIT_SAMPLE, axis.points());
    // Seven is coprime to the sample size: this visits each sampled row once, far from the last.
    let point = |k: usize| point(rows[k * 7 % SPLIT_SAMPLE * step].1 as usize);
    let points: [f64; SPLIT_SAMPLE] = std::array::from_fn(point);
    let reach = if axis.categories.is_some() { axis.cap } else { 2.0 };
    points.windows(2).map(|pair| (pair[0] - pair[1]).abs().max(0.0).min(reach)).sum()
}
