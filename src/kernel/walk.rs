//! Finds the rows that the base columns still relate to one query row.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*, u64x8};

use super::simd::{LANES, Norm, capped, narrowed, outlined, with_norm};
use super::tree::{Branch, LEAF_PACKS, LEAF_ROWS, Tree};
use super::{Change, Job, Level};
use crate::TNorm;

/// The most pairs that one batch is asked for. With their values they fit the L1 cache.
pub(super) const BATCH: usize = 256;
const CAPACITY: usize = BATCH + LEAF_ROWS;
/// Testing after every axis whether any row is left would cost more than it saves.
const AXES_PER_TEST: usize = 4;

/// A row to compare with the others.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub(super) position: usize,
    pub(super) leaf: usize,
    pub(super) place: usize,
}

/// A batch of rows that are related to the query.
pub(super) struct Live {
    pub(super) len: usize,
    positions: [u64; CAPACITY],
    /// The relation under the base. When columns are dropped: without the farthest column.
    related: [f64; CAPACITY],
    /// When columns are dropped: the largest distance in any column.
    pub(super) farthest: [f64; CAPACITY],
}

impl Live {
    /// The largest relation. Positive floats order as their bits do, and integers vectorise.
    #[inline(always)]
    pub(super) fn largest(&self) -> f64 {
        f64::from_bits(self.related[..self.len].iter().map(|x| x.to_bits()).fold(0, u64::max))
    }

    /// Each row's position and relation.
    #[inline(always)]
    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, f64)> {
        let pairs = self.positions[..self.len].iter().zip(&self.related);
        pairs.map(|(&position, &related)| (position as usize, related))
    }
}

/// A depth-first search that can pause, so that its caller can raise the floor between batches.
pub(super) struct Walk<'a> {
    tree: &'a Tree<'a>,
    level: Level,
    tnorm: TNorm,
    dropping: bool,
    nearest_first: bool,
    /// Subtrees to visit, each with a bound on the relation of its rows.
    stack: Vec<(f64, Branch)>,
    pub(super) live: Live,
}

impl<'a> Walk<'a> {
    pub(super) fn new(job: &Job, tree: &'a Tree<'a>, nearest_first: bool) -> Self {
        let live = Live {
            len: 0,
            positions: [0; CAPACITY],
            related: [0.0; CAPACITY],
            farthest: [0.0; CAPACITY],
        };
        let dropping = matches!(job.change, Change::Drop);
        let (level, tnorm) = (job.level, job.space.tnorm);
        Self { tree, level, tnorm, dropping, nearest_first, stack: Vec::new(), live }
    }

    pub(super) fn visit(&mut self, branch: Branch) {
        self.stack.push((1.0, branch));
    }

    /// Refills `live` with about `wanted` rows related by more than `floor`; false at the end.
    pub(super) fn advance(&mut self, query: Query, floor: f64, wanted: usize) -> bool {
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

    /// A bit for each child of `node` that may hold a row related to the query.
    pub(super) fn reachable(&self, query: Query, node: Branch) -> u64 {
        dispatch!(self.level, simd => {
            bounds(simd, self.tree, self.tnorm, self.dropping, query, node, 0.0)
                .simd_gt(0.0)
                .to_bitmask()
        })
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
                            bounds(simd, self.tree, N::KIND, DROPPING, query, branch, floor);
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
        if self.nearest_first {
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
        let (tree, axes) = (self.tree, self.tree.axes.len());
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let mut rows = (1_u64 << leaf.len) - 1;
        if leaf.index as usize == query.leaf {
            rows &= !(1 << query.place);
        }
        let (mut related, mut farthest) = ([zero; LEAF_PACKS], [zero; LEAF_PACKS]);
        for (k, related) in related.iter_mut().enumerate() {
            *related = mask64x8::from_bitmask(simd, rows >> (k * LANES)).select(one, zero);
        }

        let theirs = &tree.points[leaf.index as usize * axes..][..axes];
        let ours = &tree.points[query.leaf * axes..][..axes];
        for (done, ((axis, theirs), ours)) in tree.axes.iter().zip(theirs).zip(ours).enumerate() {
            let point = ours[query.place / LANES % LEAF_PACKS].0[query.place % LANES];
            let cap = f64x8::splat(simd, axis.cap);
            let needs_cap = DROPPING || N::KIND == TNorm::Product || axis.cap < 1.0;
            for k in 0..LEAF_PACKS {
                let mut distance = (theirs[k].load(simd) - point).abs();
                if axis.has_gaps {
                    distance = capped(distance, cap);
                } else if needs_cap {
                    distance = distance.min(cap);
                }
                if DROPPING {
                    (distance, farthest[k]) =
                        (distance.min(farthest[k]), distance.max(farthest[k]));
                }
                related[k] = narrowed(N::KIND, related[k], distance);
            }
            if done % AXES_PER_TEST == AXES_PER_TEST - 1 {
                let mut largest = related[0];
                for &related in &related[1..] {
                    largest = largest.max(related);
                }
                if !largest.simd_gt(floor).any_true() {
                    return;
                }
            }
        }

        let live = &mut self.live;
        let mut len = live.len;
        let mut positions = u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]) + leaf.start as u64;
        for k in 0..LEAF_PACKS {
            let (alive, at) = (related[k].simd_gt(floor), len..len + LANES);
            positions.compress(alive).store_slice(&mut live.positions[at.clone()]);
            related[k].compress(alive).store_slice(&mut live.related[at.clone()]);
            if DROPPING {
                farthest[k].compress(alive).store_slice(&mut live.farthest[at]);
            }
            len += alive.to_bitmask().count_ones() as usize;
            positions += LANES as u64;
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

/// For each child of `node`, a bound on the relation between the query and any of its rows.
#[inline(always)]
fn bounds<S: Simd>(
    simd: S,
    tree: &Tree,
    tnorm: TNorm,
    dropping: bool,
    query: Query,
    node: Branch,
    floor: f64,
) -> f64x8<S> {
    let axes = tree.axes.len();
    let (mut farthest, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let children = (1 << node.children) - 1;
    let mut related = mask64x8::from_bitmask(simd, children).select(one, farthest);
    let boxes = &tree.boxes[node.index as usize * axes..][..axes];
    let ours = &tree.points[query.leaf * axes..][..axes];
    for (done, ((axis, [low, high]), ours)) in tree.axes.iter().zip(boxes).zip(ours).enumerate() {
        let point =
            f64x8::splat(simd, ours[query.place / LANES % LEAF_PACKS].0[query.place % LANES]);
        let outside = (low.load(simd) - point).max(point - high.load(simd));
        let mut distance = capped(outside, f64x8::splat(simd, axis.cap));
        if dropping {
            (distance, farthest) = (distance.min(farthest), distance.max(farthest));
        }
        related = narrowed(tnorm, related, distance);
        if done % (4 * AXES_PER_TEST) == 4 * AXES_PER_TEST - 1 && !related.simd_gt(floor).any_true()
        {
            break;
        }
    }
    related
}
