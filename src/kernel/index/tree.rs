//! A k-d tree for each class, or one for all, over the base columns, with eight children to a node.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::arrange::{PARALLEL_ROWS, SPLIT_AXES, arrange_by_gaps, child_size};
use super::branch::{Branch, LEAF_ROWS, PerRow, extent};
use super::likeness::Likeness;
use super::outline::Outline;
use super::sketch::{Sketch, Sketched};
use crate::kernel::job::{Change, Job};
use crate::kernel::results::Reduction;
use crate::kernel::simd::{LANES, Pack};
use crate::kernel::space::Space;
use crate::memory::Buffer;
use crate::relation::{Axis, Fitted};
use crate::{Result, TNorm};

/// Few pairs outlive this many columns, so copying more into the leaves would not pay.
pub(crate) const MAX_AXES: usize = 512;

/// A search for conflicts puts all classes in one tree if none has more than one row in so many.
/// Its leaves are then much smaller in space, and still hold mostly rivals.
const MIXED_CLASSES: usize = 3;

pub(crate) struct Tree<'a> {
    /// The row at each position. Every subtree is contiguous.
    pub(crate) order: Vec<u32>,
    /// The weight at each position.
    pub(crate) weights: Vec<f64>,
    /// For a [`Reduction::Moment`], p·z at each position.
    pub(crate) moments: Vec<f64>,
    /// Whether one root holds rivals and other rows alike, as under a continuous target.
    pub(crate) is_mixed: bool,
    pub(crate) likeness: Option<Likeness>,
    /// Each class that has reference rows, and the branch that holds them.
    roots: Vec<(u32, Branch)>,
    /// The class of each row of the table.
    labels: &'a [u32],
    /// Those of the reference rows, then those of the queries if they are apart.
    pub(crate) leaves: Vec<Branch>,
    reference_leaves: usize,
    first_query_leaf: usize,
    /// By leaf: the unit at each place. Empty under the plain pairing.
    pub(super) units: Vec<[u32; LEAF_ROWS]>,
    /// The children of each node; those that do not exist are empty.
    pub(crate) nodes: Vec<[Branch; LANES]>,
    pub(crate) axes: Vec<&'a Axis>,
    pub(crate) caps: Vec<f64>,
    /// By leaf: whether any axis is rough there.
    pub(crate) is_rough: Vec<bool>,
    /// Base columns that are not in the tree, and are applied pair by pair.
    pub(crate) others: Vec<&'a Fitted>,
    /// By leaf, then by axis: the points of the leaf's rows.
    points: Buffer<PerRow>,
    pub(crate) sketch: Option<Sketch>,
    pub(super) outline: Option<Outline>,
    /// By node, then by axis: each child's lowest and highest point.
    pub(crate) boxes: Vec<[Pack; 2]>,
}

impl<'a> Tree<'a> {
    /// Queries that are apart from the reference `rows` get branches of their own.
    pub(crate) fn new(job: &Job<'a>, rows: &[u32]) -> Result<Self> {
        let (mut axes, mut others) = (Vec::new(), Vec::new());
        for column in job.base.iter().map(|&column| &job.space.columns[column]) {
            match column.axis() {
                Some(axis) if axes.len() < MAX_AXES => axes.push(axis),
                _ => others.push(column),
            }
        }
        let mut classes = rows_by_class(job.space, rows);
        let are_small = classes.iter().all(|class| class.len() * MIXED_CLASSES < rows.len());
        let is_mixed = job.space.target.is_some()
            || (are_small && matches!(job.reduction, Reduction::Conflict(_)));
        let together =
            |classes: Vec<Vec<_>>| if is_mixed { vec![classes.concat()] } else { classes };
        classes = together(classes);
        let reference_classes = classes.len();
        if let Some(apart) = job.pairing.apart {
            classes.extend(together(rows_by_class(job.space, apart.queries)));
        }
        let split_axes = &axes[..axes.len().min(SPLIT_AXES)];
        let arranged =
            classes.par_iter_mut().map(|rows| arrange_by_gaps(rows, split_axes, job.cancel));
        let sizes: Vec<Vec<usize>> = arranged.collect::<Result<_>>()?;

        let order: Vec<u32> = classes.iter().flatten().map(|&(_, row)| row).collect();
        let mut tree = Self {
            weights: order.iter().map(|&row| job.space.weights[row as usize]).collect(),
            order,
            moments: Vec::new(),
            is_mixed,
            likeness: None,
            roots: Vec::new(),
            labels: &job.space.table.target.labels,
            leaves: Vec::new(),
            reference_leaves: 0,
            first_query_leaf: 0,
            units: Vec::new(),
            nodes: Vec::new(),
            caps: axes.iter().map(|axis| axis.cap).collect(),
            is_rough: Vec::new(),
            axes,
            others,
            points: Buffer::Heap(Vec::new()),
            sketch: None,
            outline: None,
            boxes: Vec::new(),
        };
        let mut start = 0;
        for sizes in sizes {
            let root = match sizes[..] {
                [size] => tree.branch(start..start + size),
                _ => tree.node(start, sizes),
            };
            if tree.roots.len() < reference_classes {
                tree.roots.push((tree.class_of(root), root));
                tree.reference_leaves = tree.leaves.len();
            }
            start += root.len as usize;
        }
        if job.pairing.apart.is_some() {
            tree.first_query_leaf = tree.reference_leaves;
        }
        if !job.pairing.is_plain() {
            tree.units = tree.leaves.iter().map(|&leaf| tree.units_of(job, leaf)).collect();
        }
        if is_mixed {
            tree.likeness = Likeness::new(job, &tree.order, &tree.leaves);
        }
        if let Reduction::Moment(z) = job.reduction {
            let rows = tree.order.iter().zip(&tree.weights);
            tree.moments = rows.map(|(&row, p)| z[row as usize] * p).collect();
        }
        tree.points = tree.gather(&tree.axes, &tree.order, job)?;
        tree.sketch = Sketch::new(job, &tree.axes, &tree.points)?;
        if let Some(sketch) =
            tree.sketch.as_mut().filter(|_| is_mixed && job.space.target.is_none())
        {
            sketch.part_classes(tree.labels, &tree.order, &tree.leaves);
        }
        tree.fill_boxes(job.level);
        if job.space.tnorm == TNorm::Lukasiewicz && Outline::suits(&tree.axes) {
            let (leaves, axes) = (tree.leaves.len(), tree.axes.len());
            let outline = |sketch| Outline::new(sketch, leaves, axes, &tree.boxes);
            tree.outline = tree.sketch.as_ref().map(outline);
        }
        Ok(tree)
    }

    /// Spare places repeat the last row, as they do among the points.
    fn units_of(&self, job: &Job, leaf: Branch) -> [u32; LEAF_ROWS] {
        let rows = &self.order[leaf.positions()];
        std::array::from_fn(|place| job.pairing.unit(rows[place.min(rows.len() - 1)]))
    }

    pub(crate) fn query_leaves(&self) -> &[Branch] {
        &self.leaves[self.first_query_leaf..]
    }

    pub(crate) fn reference_leaves(&self) -> &[Branch] {
        &self.leaves[..self.reference_leaves]
    }

    fn class_of(&self, branch: Branch) -> u32 {
        if self.is_mixed { 0 } else { self.labels[self.order[branch.start as usize] as usize] }
    }

    pub(crate) fn may_be_rivals(&self, ours: Branch, theirs: Branch) -> bool {
        self.is_mixed || self.class_of(ours) != self.class_of(theirs)
    }

    /// The roots that may hold rivals of the rows of `leaf`.
    pub(crate) fn rivals(&self, leaf: Branch) -> impl Iterator<Item = Branch> {
        let roots = self.roots.iter().map(|&(_, root)| root);
        roots.filter(move |&root| self.may_be_rivals(leaf, root))
    }

    /// Whether the routes by leaves can tell the rivals from the other rows.
    pub(crate) fn shows_rivals(&self) -> bool {
        !self.is_mixed || self.likeness.is_some() || !self.moments.is_empty()
    }

    /// The reference rows of the class of `leaf`, if there are any.
    pub(crate) fn own_class(&self, leaf: Branch) -> Option<Branch> {
        let own = self.class_of(leaf);
        self.roots.iter().find(|(class, _)| *class == own).map(|&(_, root)| root)
    }

    /// Creates the subtree over `positions`. Children are numbered before their parents.
    fn branch(&mut self, positions: Range<usize>) -> Branch {
        let (start, len) = (positions.start as u32, positions.len() as u32);
        if positions.len() <= LEAF_ROWS {
            self.leaves.push(Branch { start, len, index: self.leaves.len() as u32, children: 0 });
            return self.leaves[self.leaves.len() - 1];
        }
        let size = child_size(positions.len());
        let sizes = positions.clone().step_by(size).map(|from| size.min(positions.end - from));
        self.node(positions.start, sizes.collect())
    }

    /// Creates a node whose children have these `sizes`.
    fn node(&mut self, start: usize, sizes: Vec<usize>) -> Branch {
        let (mut children, mut end) = ([Branch::default(); LANES], start);
        for (child, size) in children.iter_mut().zip(&sizes) {
            *child = self.branch(end..end + size);
            end += size;
        }
        self.nodes.push(children);
        let (index, children) = (self.nodes.len() as u32 - 1, sizes.len() as u32);
        Branch { start: start as u32, len: (end - start) as u32, index, children }
    }

    /// A leaf's points, by axis.
    #[inline(always)]
    pub(crate) fn points_of(&self, leaf: usize) -> &[PerRow] {
        &self.points[leaf * self.axes.len()..][..self.axes.len()]
    }

    /// Two leaves in 16 bits, if the tree has a sketch and that holds for them.
    #[inline(always)]
    pub(crate) fn sketched(&self, ours: usize, theirs: usize) -> Option<Sketched<'_>> {
        let sketch = self.sketch.as_ref()?;
        if self.is_rough[ours] | self.is_rough[theirs] {
            None
        } else {
            Some(sketch.between(ours, theirs))
        }
    }

    /// The row at which added columns are read, for each position.
    pub(crate) fn lane_rows(&self, change: Change) -> Cow<'_, [u32]> {
        match change {
            Change::Add { shuffle: Some(shuffle), .. } => {
                self.order.iter().map(|&row| shuffle[row as usize]).collect()
            }
            _ => Cow::Borrowed(&self.order),
        }
    }

    /// The points of `rows`, by leaf and then by axis.
    pub(crate) fn gather(&self, axes: &[&Axis], rows: &[u32], job: &Job) -> Result<Buffer<PerRow>> {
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
        let has_caps = self.caps.iter().any(|&cap| cap < 1.0);
        let has_gaps = |leaf: usize| {
            leaf_extents[leaf * axes..][..axes].iter().any(|(_, high)| *high == f64::INFINITY)
        };
        self.is_rough = (0..self.leaves.len()).map(|leaf| has_caps || has_gaps(leaf)).collect();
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
