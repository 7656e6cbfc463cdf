//! A k-d tree for each class, over the base columns, with eight children to a node.

use std::ops::Range;

use rayon::prelude::*;

use super::simd::{LANES, Pack};
use super::{Job, Space};
use crate::error::reserve;
use crate::relation::{Axis, Fitted};
use crate::{Cancel, Result};

pub(super) const LEAF_PACKS: usize = 4;
pub(super) const LEAF_ROWS: usize = LEAF_PACKS * LANES;
/// Few pairs outlive this many columns, so copying more into the leaves would not pay.
const MAX_AXES: usize = 512;
/// A split weighs this many axes, on this many rows.
const SPLIT_AXES: usize = 64;
const SPLIT_SAMPLE: usize = 16;
/// Below this many rows, handing work to another thread costs more than it saves.
const PARALLEL_ROWS: usize = 2048;

/// A subtree: the rows at `len` positions from `start`. With at most [`LEAF_ROWS`] it is a leaf.
#[derive(Clone, Copy, Default)]
pub(super) struct Branch {
    pub(super) start: u32,
    pub(super) len: u32,
    /// Its number among the leaves or among the nodes.
    pub(super) index: u32,
    /// How many children it has.
    pub(super) children: u32,
}

impl Branch {
    #[inline(always)]
    pub(super) fn is_leaf(self) -> bool {
        self.children == 0
    }

    pub(super) fn positions(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

pub(super) struct Tree<'a> {
    /// The row at each position. Classes are contiguous, and so is every subtree.
    pub(super) order: Vec<u32>,
    pub(super) roots: Vec<Branch>,
    pub(super) leaves: Vec<Branch>,
    /// The children of each node; those that do not exist are empty.
    pub(super) nodes: Vec<[Branch; LANES]>,
    pub(super) axes: Vec<&'a Axis>,
    /// Base columns that are not in the tree, and are applied pair by pair.
    pub(super) others: Vec<&'a Fitted>,
    /// By leaf, then by axis: the points of the leaf's rows.
    pub(super) points: Vec<[Pack; LEAF_PACKS]>,
    /// By node, then by axis: each child's lowest and highest point.
    pub(super) boxes: Vec<[Pack; 2]>,
}

impl<'a> Tree<'a> {
    pub(super) fn new(job: &Job<'a>) -> Result<Self> {
        let (mut axes, mut others) = (Vec::new(), Vec::new());
        for column in job.base.iter().map(|&column| &job.space.columns[column]) {
            match column.axis() {
                Some(axis) if axes.len() < MAX_AXES => axes.push(axis),
                _ => others.push(column),
            }
        }
        let mut classes = rows_by_class(job.space);
        let split_axes = &axes[..axes.len().min(SPLIT_AXES)];
        classes.par_iter_mut().try_for_each(|rows| arrange(rows, split_axes, job.cancel))?;

        let mut tree = Self {
            order: classes.iter().flatten().map(|&(_, row)| row).collect(),
            roots: Vec::new(),
            leaves: Vec::new(),
            nodes: Vec::new(),
            axes,
            others,
            points: Vec::new(),
            boxes: Vec::new(),
        };
        let mut start = 0;
        for rows in classes {
            let root = tree.branch(start..start + rows.len());
            tree.roots.push(root);
            start += rows.len();
        }
        tree.fill_leaves(job.cancel)?;
        tree.fill_boxes();
        Ok(tree)
    }

    /// Creates the subtree over `positions`. Children are numbered before their parents.
    fn branch(&mut self, positions: Range<usize>) -> Branch {
        let (start, len) = (positions.start as u32, positions.len() as u32);
        if positions.len() <= LEAF_ROWS {
            self.leaves.push(Branch { start, len, index: self.leaves.len() as u32, children: 0 });
            return self.leaves[self.leaves.len() - 1];
        }
        let size = child_size(positions.len());
        let mut children = [Branch::default(); LANES];
        for (child, from) in children.iter_mut().zip(positions.clone().step_by(size)) {
            *child = self.branch(from..positions.end.min(from + size));
        }
        self.nodes.push(children);
        let children = positions.len().div_ceil(size) as u32;
        Branch { start, len, index: self.nodes.len() as u32 - 1, children }
    }

    fn fill_leaves(&mut self, cancel: &Cancel) -> Result<()> {
        let (axes, len) = (self.axes.len(), self.leaves.len() * self.axes.len());
        let mut points = reserve(len)?;
        let gather = |slot: usize| {
            let (leaf, axis) = (self.leaves[slot / axes], self.axes[slot % axes]);
            let rows = &self.order[leaf.positions()];
            let mut packs = [Pack::default(); LEAF_PACKS];
            if cancel.check().is_ok() {
                // Repeating the last row in the spare lanes leaves the leaf's box as it is.
                for k in 0..LEAF_ROWS {
                    packs[k / LANES].0[k % LANES] =
                        axis.point(rows[k.min(rows.len() - 1)] as usize);
                }
            }
            packs
        };
        (0..len).into_par_iter().with_min_len(256).map(gather).collect_into_vec(&mut points);
        self.points = points;
        cancel.check()
    }

    fn fill_boxes(&mut self) {
        let axes = self.axes.len();
        let leaf_extents: Vec<_> =
            self.points.par_iter().with_min_len(1024).map(|packs| extent(packs)).collect();
        self.boxes.reserve_exact(self.nodes.len() * axes);
        for children in &self.nodes {
            for axis in 0..axes {
                // An absent child gets an empty box, which does not widen its parent's.
                let [mut low, mut high] = [f64::INFINITY, f64::NEG_INFINITY].map(|x| Pack([x; 8]));
                for (k, child) in children.iter().enumerate().filter(|(_, child)| child.len > 0) {
                    let slot = child.index as usize * axes + axis;
                    (low.0[k], high.0[k]) = if child.is_leaf() {
                        leaf_extents[slot]
                    } else {
                        let [lows, highs] = self.boxes[slot];
                        (extent(&[lows]).0, extent(&[highs]).1)
                    };
                }
                self.boxes.push([low, high]);
            }
        }
    }
}

/// The lowest and the highest point. A missing cell is near every point, so it spans the line.
fn extent(packs: &[Pack]) -> (f64, f64) {
    let (mut low, mut high, mut missing) = (packs[0].0, packs[0].0, false);
    for pack in packs {
        for (k, &point) in pack.0.iter().enumerate() {
            low[k] = if point < low[k] { point } else { low[k] };
            high[k] = if point > high[k] { point } else { high[k] };
            missing |= point.is_nan();
        }
    }
    if missing {
        return (f64::NEG_INFINITY, f64::INFINITY);
    }
    (low.into_iter().fold(low[0], f64::min), high.into_iter().fold(high[0], f64::max))
}

/// Each class's rows, with room for a sort key.
fn rows_by_class(space: &Space) -> Vec<Vec<(f32, u32)>> {
    let target = &space.table.target;
    let mut classes = vec![Vec::new(); target.classes];
    for (row, &label) in target.labels.iter().enumerate() {
        classes[label as usize].push((0.0, row as u32));
    }
    classes
}

/// The rows in each child of a node with `rows`. Only the last child is not full.
fn child_size(rows: usize) -> usize {
    let mut size = LEAF_ROWS;
    while size * LANES < rows {
        size *= LANES;
    }
    size
}

/// Orders `rows` by halving them along the axis on which they differ most, down to the leaves.
fn arrange(rows: &mut [(f32, u32)], axes: &[&Axis], cancel: &Cancel) -> Result<()> {
    if rows.len() <= LEAF_ROWS {
        return Ok(());
    }
    cancel.check()?;
    let spreads = axes.iter().map(|axis| (sampled_spread(rows, axis), axis));
    let Some((_, axis)) = spreads.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(()) };
    for (key, row) in rows.iter_mut() {
        // The order affects speed only, so a short key will do. Missing cells go last.
        *key = (axis.point(*row as usize) as f32).min(f32::MAX);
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
    let step = rows.len() / SPLIT_SAMPLE;
    // Seven is coprime to the sample size: this visits each sampled row once, far from the last.
    let point = |k: usize| axis.point(rows[k * 7 % SPLIT_SAMPLE * step].1 as usize);
    let points: [f64; SPLIT_SAMPLE] = std::array::from_fn(point);
    let reach = if axis.categories.is_some() { axis.cap } else { 2.0 };
    points.windows(2).map(|pair| (pair[0] - pair[1]).abs().max(0.0).min(reach)).sum()
}
