//! Finds the rows that the base columns still relate to one query row.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::branch::{Branch, LEAF_ROWS, PerRow};
use super::exclusion::Exclusion;
use super::reach::{Between, Query, above, places, to_children, within_reach};
use super::tree::Tree;
use crate::TNorm;
use crate::kernel::job::{Change, Job};
use crate::kernel::results::Reduction;
use crate::kernel::simd::{LANES, Norm, outlined, with_norm};

/// The most pairs that one batch is asked for. With their values they fit the L1 cache.
pub(crate) const BATCH: usize = 256;
const CAPACITY: usize = BATCH + LEAF_ROWS;

/// A batch of rows that are related to the query.
pub(crate) struct Live {
    pub(crate) len: usize,
    pub(crate) positions: [u64; CAPACITY],
    /// The relation under the base. When columns are dropped: without the farthest column.
    related: [f64; CAPACITY],
    /// When columns are dropped: the largest distance in any column.
    farthest: [f64; CAPACITY],
}

/// One of the [`Live`] rows.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub(crate) other: usize,
    pub(crate) related: f64,
    pub(crate) farthest: f64,
}

impl Live {
    #[inline(always)]
    pub(crate) fn each(&self) -> impl Iterator<Item = Pair> {
        let pairs = self.pairs().zip(&self.farthest);
        pairs.map(|((other, related), &farthest)| Pair { other, related, farthest })
    }

    /// Lowers each row's relation by its entry in `by`, and keeps the rows left above `floor`.
    pub(crate) fn lower(&mut self, by: &[f64], floor: f64) {
        let mut kept = 0;
        for (k, by) in by[..self.len].iter().enumerate() {
            (self.positions[kept], self.related[kept]) = (self.positions[k], self.related[k] - by);
            kept += usize::from(self.related[kept] > floor);
        }
        self.len = kept;
    }

    /// Each row's position and relation.
    #[inline(always)]
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (usize, f64)> {
        let pairs = self.positions[..self.len].iter().zip(&self.related);
        pairs.map(|(&position, &related)| (position as usize, related))
    }
}

/// A depth-first search that can pause, so that its caller can raise the floor between batches.
pub(crate) struct Walk<'a> {
    tree: &'a Tree<'a>,
    level: Level,
    tnorm: TNorm,
    dropping: bool,
    /// In a search for conflicts, the nearest branch comes first, and the tree's likeness applies.
    seeks_conflicts: bool,
    /// Subtrees to visit, each with a bound on the relation of its rows.
    stack: Vec<(f64, Branch)>,
    pub(crate) live: Live,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(job: &Job, tree: &'a Tree<'a>) -> Self {
        let live = Live {
            len: 0,
            positions: [0; CAPACITY],
            related: [0.0; CAPACITY],
            farthest: [0.0; CAPACITY],
        };
        let dropping = matches!(job.change, Change::Drop);
        let (level, tnorm) = (job.level, job.space.tnorm);
        let seeks_conflicts =
            matches!(job.reduction, Reduction::Conflict(_) | Reduction::ClassConflicts);
        Self { tree, level, tnorm, dropping, seeks_conflicts, stack: Vec::new(), live }
    }

    pub(crate) fn visit(&mut self, branch: Branch) {
        self.stack.push((1.0, branch));
    }

    /// Refills `live` with about `wanted` rows related by more than `floor`; false at the end.
    pub(crate) fn advance(&mut self, query: Query, floor: f64, wanted: usize) -> bool {
        self.live.len = 0;
        while self.live.len == 0 && !self.stack.is_empty() {
            dispatch!(self.level, simd => with_norm!(self.tnorm, N => match self.dropping {
                true => self.collect::<_, N, true>(simd, query, floor, wanted),
                false => self.collect::<_, N, false>(simd, query, floor, wanted),
            }));
            if !self.tree.others.is_empty() {
                self.apply_other_columns(query, floor);
            }
        }
        self.live.len > 0
    }

    fn collect<S: Simd, N: Norm, const DROPPING: bool>(
        &mut self,
        simd: S,
        query: Query,
        floor: f64,
        wanted: usize,
    ) {
        outlined(
            simd,
            #[inline(always)]
            || {
                while self.live.len < wanted
                    && let Some((bound, branch)) = self.stack.pop()
                {
                    if bound <= floor {
                        continue;
                    }
                    if branch.is_leaf() {
                        self.scan::<S, N, DROPPING>(simd, query, branch, floor);
                    } else {
                        let bounds =
                            to_children(simd, self.tree, N::KIND, DROPPING, query, branch, floor);
                        self.push_children(branch, bounds, floor);
                    }
                }
            },
        )
    }

    #[inline(always)]
    fn push_children<S: Simd>(&mut self, node: Branch, bounds: f64x8<S>, floor: f64) {
        let children = &self.tree.nodes[node.index as usize];
        let mut open = bounds.simd_gt(floor).to_bitmask();
        let first = self.stack.len();
        // Highest first, so that leaves come off the stack in the order of memory.
        while open != 0 {
            let child = open.ilog2() as usize % LANES;
            open ^= 1 << child;
            self.stack.push((bounds[child], children[child]));
        }
        if self.seeks_conflicts {
            // The bounds are positive, so their bits are in the same order as their values.
            self.stack[first..].sort_unstable_by_key(|(bound, _)| bound.to_bits());
        }
    }

    /// Appends the related rows of one leaf to `live`.
    #[inline(always)]
    fn scan<S: Simd, N: Norm, const DROPPING: bool>(
        &mut self,
        simd: S,
        query: Query,
        leaf: Branch,
        floor: f64,
    ) {
        let leaves = (query.leaf, leaf.index as usize);
        if !DROPPING
            && within_reach::<S, N>(simd, self.tree, leaves, 1 << query.place, |_| floor).0 == 0
        {
            return;
        }
        let between = Between::new(self.tree, leaves.0, leaves.1);
        let (mut related, farthest) =
            between.relate_without::<S, N, DROPPING>(simd, query.place, floor);
        if let Some(likeness) = self.tree.likeness.as_ref().filter(|_| self.seeks_conflicts) {
            related = likeness.lowered(simd, leaves, query.place, related);
        }
        let exclusion = Exclusion::between(self.tree, leaves.0, leaves.1);
        let alive = above(&related, floor) & leaf.rows() & !exclusion.left_out(simd, query.place);
        let (related, farthest) = (PerRow::of(related), PerRow::of(farthest));
        let (mut len, live) = (self.live.len, &mut self.live);
        for place in places(alive) {
            live.positions[len] = u64::from(leaf.start) + place as u64;
            live.related[len] = related.get(place);
            if DROPPING {
                live.farthest[len] = farthest.get(place);
            }
            len += 1;
        }
        live.len = len;
    }

    fn apply_other_columns(&mut self, query: Query, floor: f64) {
        let (live, order) = (&mut self.live, &self.tree.order);
        let row = order[query.position] as usize;
        for column in &self.tree.others {
            let mut kept = 0;
            for k in 0..live.len {
                let other = order[live.positions[k] as usize] as usize;
                let mut distance = 1.0 - column.similarity(row, other);
                if self.dropping {
                    let farthest = live.farthest[k];
                    (distance, live.farthest[kept]) =
                        (distance.min(farthest), distance.max(farthest));
                }
                live.positions[kept] = live.positions[k];
                live.related[kept] = self.tnorm.apply(live.related[k], 1.0 - distance);
                kept += usize::from(live.related[kept] > floor);
            }
            live.len = kept;
            if kept == 0 {
                return;
            }
        }
    }
}
