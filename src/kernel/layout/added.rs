//! The columns that a panel's lanes add, laid out as the tree's own are: by leaf, then by lane.

use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::kernel::index::branch::{Branch, PerRow, extent};
use crate::kernel::index::sketch::Sketch;
use crate::kernel::index::tree::Tree;
use crate::kernel::job::Job;
use crate::kernel::simd::{LANES, Pack};
use crate::memory::Buffer;
use crate::relation::Axis;
use crate::{Result, TNorm};

pub(crate) struct Added<'a> {
    /// Each lane's column, or the first of its group.
    pub(crate) axes: Vec<&'a Axis>,
    points: Buffer<PerRow>,
    /// The other columns of the groups, and where those of each lane are among them.
    further_axes: Vec<&'a Axis>,
    further_points: Buffer<PerRow>,
    spans: Vec<Range<usize>>,
}

/// The ranges of the added columns in each branch, with eight lanes to a vector.
pub(crate) struct Ranges {
    pub(crate) caps: Vec<Pack>,
    /// For the leaves, then for the nodes; by vector: the lowest and the highest points.
    boxes: Vec<[Pack; 2]>,
    leaves: usize,
}

impl<'a> Added<'a> {
    /// `rows` are the tree's [`lane_rows`](Tree::lane_rows).
    pub(crate) fn new(
        job: &Job<'a>,
        tree: &Tree,
        lanes: Range<usize>,
        rows: &[u32],
    ) -> Result<Self> {
        let (mut axes, mut further_axes, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for lane in lanes {
            let columns = job.change.added_by(lane).iter();
            let mut added = columns.flat_map(|&column| job.space.columns[column].axis());
            let start = further_axes.len();
            axes.extend(added.next());
            further_axes.extend(added);
            spans.push(start..further_axes.len());
        }
        let points = tree.gather(&axes, rows, job)?;
        let further_points = tree.gather(&further_axes, rows, job)?;
        Ok(Self { axes, points, further_axes, further_points, spans })
    }

    /// Whether distances must be capped. In a product of several columns, they always must.
    pub(crate) fn is_rough(&self) -> bool {
        !self.further_axes.is_empty() || self.axes.iter().any(|axis| axis.is_rough())
    }

    /// The lanes in 16 bits, if their distances can be added to those of the tree's sketch.
    pub(crate) fn sketch(&self, job: &Job, tree: &Tree) -> Result<Option<Sketch>> {
        let applies = job.space.tnorm == TNorm::Lukasiewicz
            && job.space.target.is_none()
            && tree.sketch.is_some()
            && !self.axes.is_empty()
            && !self.is_rough()
            && Sketch::can_hold(&self.axes);
        applies.then(|| Sketch::of(&self.points, self.axes.len(), job.level)).transpose()
    }

    /// The further columns of a lane, each with its points in two leaves.
    #[inline(always)]
    pub(crate) fn further(
        &self,
        lane: usize,
        leaves: [Branch; 2],
    ) -> impl Iterator<Item = (&'a Axis, [&PerRow; 2])> {
        self.spans[lane].clone().map(move |k| {
            let at = |leaf: Branch| leaf.index as usize * self.further_axes.len() + k;
            (self.further_axes[k], leaves.map(|leaf| &self.further_points[at(leaf)]))
        })
    }

    /// A leaf's points, by lane.
    #[inline(always)]
    pub(crate) fn points_of(&self, leaf: Branch) -> &[PerRow] {
        &self.points[leaf.index as usize * self.axes.len()..][..self.axes.len()]
    }
}

impl Ranges {
    pub(crate) fn new(job: &Job, tree: &Tree, added: &Added) -> Self {
        let packs = added.axes.len().div_ceil(LANES);
        let mut caps = vec![Pack::default(); packs];
        for (lane, axis) in added.axes.iter().enumerate() {
            caps[lane / LANES].0[lane % LANES] = axis.cap;
        }
        let mut boxes = vec![[Pack::default(); 2]; tree.leaves.len() * packs];
        let leaves = boxes.par_chunks_mut(packs.max(1)).zip(&tree.leaves);
        leaves.with_min_len(64).for_each(|(boxes, &leaf)| {
            dispatch!(job.level, simd => for (lane, points) in added.points_of(leaf).iter().enumerate() {
                let [low, high] = &mut boxes[lane / LANES];
                (low.0[lane % LANES], high.0[lane % LANES]) = extent(simd, &points.0);
            })
        });
        let mut ranges = Self { caps, boxes, leaves: tree.leaves.len() };
        for children in &tree.nodes {
            for pack in 0..packs {
                let [mut low, mut high] = ranges.of(children[0])[pack];
                for &child in children.iter().filter(|child| child.len > 0) {
                    let [lows, highs] = ranges.of(child)[pack];
                    for k in 0..LANES {
                        (low.0[k], high.0[k]) =
                            (low.0[k].min(lows.0[k]), high.0[k].max(highs.0[k]));
                    }
                }
                ranges.boxes.push([low, high]);
            }
        }
        ranges
    }

    #[inline(always)]
    pub(crate) fn of(&self, branch: Branch) -> &[[Pack; 2]] {
        let slot = branch.index as usize + if branch.is_leaf() { 0 } else { self.leaves };
        &self.boxes[slot * self.caps.len()..][..self.caps.len()]
    }
}
