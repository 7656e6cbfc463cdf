//! A k-d tree for each class, over the base columns, with eight children to a node.

use std::borrow::Cow;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use super::simd::{LANES, Pack};
use super::{Change, Job, Level, Space};
use crate::memory::Buffer;
use crate::relation::{Axis, Fitted};
use crate::{Cancel, Result};

pub(super) const LEAF_PACKS: usize = 4;
pub(super) const LEAF_ROWS: usize = LEAF_PACKS * LANES;
/// Few pairs outlive this many columns, so copying more into the leaves would not pay.
pub(super) const MAX_AXES: usize = 512;
/// A split weighs this many axes, on this many rows.
const SPLIT_AXES: usize = 64;
const SPLIT_SAMPLE: usize = 16;
const SPARE_AXES: usize = 4;
/// Below this many rows, handing work to another thread costs more than it saves.
const PARALLEL_ROWS: usize = 2048;

/// One value for each row of a leaf.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct PerRow(pub(super) [Pack; LEAF_PACKS]);

impl PerRow {
    #[inline(always)]
    pub(super) fn of<S: Simd>([a, b, c, d]: [f64x8<S>; LEAF_PACKS]) -> Self {
        Self([Pack(a.to_array()), Pack(b.to_array()), Pack(c.to_array()), Pack(d.to_array())])
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> [f64x8<S>; LEAF_PACKS] {
        let [a, b, c, d] = &self.0;
        [a.load(simd), b.load(simd), c.load(simd), d.load(simd)]
    }

    #[inline(always)]
    pub(super) fn set(&mut self, place: usize, value: f64) {
        bytemuck::cast_mut::<_, [f64; LEAF_ROWS]>(self)[place % LEAF_ROWS] = value;
    }

    #[inline(always)]
    pub(super) fn get(&self, place: usize) -> f64 {
        bytemuck::cast_ref::<_, [f64; LEAF_ROWS]>(self)[place % LEAF_ROWS]
    }
}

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

    /// A bit for each row of a leaf.
    #[inline(always)]
    pub(super) fn rows(self) -> u64 {
        (1 << self.len) - 1
    }

    pub(super) fn holds(self, leaf: Self) -> bool {
        self.positions().contains(&(leaf.start as usize))
    }

    pub(super) fn positions(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

pub(super) struct Tree<'a> {
    /// The row at each position. Classes are contiguous, and so is every subtree.
    pub(super) order: Vec<u32>,
    /// The weight at each position.
    pub(super) weights: Vec<f64>,
    pub(super) roots: Vec<Branch>,
    pub(super) leaves: Vec<Branch>,
    /// The children of each node; those that do not exist are empty.
    pub(super) nodes: Vec<[Branch; LANES]>,
    pub(super) axes: Vec<&'a Axis>,
    /// Their caps, and whether any of them is rough.
    pub(super) caps: Vec<f64>,
    pub(super) is_rough: bool,
    /// Base columns that are not in the tree, and are applied pair by pair.
    pub(super) others: Vec<&'a Fitted>,
    /// By leaf, then by axis: the points of the leaf's rows.
    points: Buffer<PerRow>,
    /// By node, then by axis: each child's lowest and highest point.
    pub(super) boxes: Vec<[Pack; 2]>,
}

impl<'a> Tree<'a> {
    pub(super) fn new(job: &Job<'a>, rows: &[u32]) -> Result<Self> {
        let (mut axes, mut others) = (Vec::new(), Vec::new());
        for column in job.base.iter().map(|&column| &job.space.columns[column]) {
            match column.axis() {
                Some(axis) if axes.len() < MAX_AXES => axes.push(axis),
                _ => others.push(column),
            }
        }
        let mut classes = rows_by_class(job.space, rows);
        let split_axes = &axes[..axes.len().min(SPLIT_AXES)];
        classes.par_iter_mut().try_for_each(|rows| arrange(rows, split_axes, job.cancel))?;

        let order: Vec<u32> = classes.iter().flatten().map(|&(_, row)| row).collect();
        let mut tree = Self {
            weights: order.iter().map(|&row| job.space.weights[row as usize]).collect(),
            order,
            roots: Vec::new(),
            leaves: Vec::new(),
            nodes: Vec::new(),
            caps: axes.iter().map(|axis| axis.cap).collect(),
            is_rough: axes.iter().any(|axis| axis.is_rough()),
            axes,
            others,
            points: Buffer::Heap(Vec::new()),
            boxes: Vec::new(),
        };
        let mut start = 0;
        for rows in classes {
            let root = tree.branch(start..start + rows.len());
            tree.roots.push(root);
            start += rows.len();
        }
        tree.points = tree.gather(&tree.axes, &tree.order, job)?;
        tree.fill_boxes(job.level);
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

    /// A leaf's points, by axis.
    #[inline(always)]
    pub(super) fn points_of(&self, leaf: usize) -> &[PerRow] {
        &self.points[leaf * self.axes.len()..][..self.axes.len()]
    }

    /// The row at which added columns are read, for each position.
    pub(super) fn lane_rows(&self, change: Change) -> Cow<'_, [u32]> {
        match change {
            Change::Add { shuffle: Some(shuffle), .. } => {
                self.order.iter().map(|&row| shuffle[row as usize]).collect()
            }
            _ => Cow::Borrowed(&self.order),
        }
    }

    /// The points of `rows`, by leaf and then by axis.
    pub(super) fn gather(&self, axes: &[&Axis], rows: &[u32], job: &Job) -> Result<Buffer<PerRow>> {
        let mut points = Buffer::zeroed(self.leaves.len() * axes.len())?;
        // Reading one column for many leaves keeps it in the cache.
        let share = self.leaves.len().div_ceil(rayon::current_num_threads());
        let share = share.max(PARALLEL_ROWS / LEAF_ROWS);
        let shares =
            points.par_chunks_mut(share * axes.len().max(1)).zip(self.leaves.par_chunks(share));
        shares.try_for_each(|(points, leaves)| {
            for (k, axis) in axes.iter().enumerate() {
                job.cancel.check()?;
                let point = axis.points();
                for (points, leaf) in points[k..].iter_mut().step_by(axes.len()).zip(leaves) {
                    let points = bytemuck::cast_mut::<_, [f64; LEAF_ROWS]>(points);
                    let (used, spare) = points.split_at_mut(leaf.len as usize);
                    for (slot, &row) in used.iter_mut().zip(&rows[leaf.positions()]) {
                        *slot = point(row as usize);
                    }
                    // Repeating the last row, as the screen does too, changes no box and no maximum.
                    spare.fill(used[used.len() - 1]);
                }
            }
            Ok(())
        })?;
        Ok(points)
    }

    fn fill_boxes(&mut self, level: Level) {
        let axes = self.axes.len();
        let extent = |packs: &[Pack]| dispatch!(level, simd => extent(simd, packs));
        let leaf_extents: Vec<_> =
            self.points.par_iter().with_min_len(1024).map(|points| extent(&points.0)).collect();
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
#[inline(always)]
pub(super) fn extent<S: Simd>(simd: S, packs: &[Pack]) -> (f64, f64) {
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

/// The `rows` of each class that has any, with room for a sort key.
fn rows_by_class(space: &Space, rows: &[u32]) -> Vec<Vec<(f32, u32)>> {
    let target = &space.table.target;
    let mut classes = vec![Vec::new(); target.classes];
    for &row in rows {
        classes[target.labels[row as usize] as usize].push((0.0, row));
    }
    classes.retain(|rows| !rows.is_empty());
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
