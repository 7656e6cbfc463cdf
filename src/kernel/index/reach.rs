//! The base relation from one row: to the rows of a leaf, and at best to the children of a node.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::branch::{Branch, Degrees, LEAF_PACKS, PerRow};
use super::sketch::limit;
use super::tree::Tree;
use crate::TNorm;
use crate::kernel::simd::{Norm, Pack, capped, clipped, narrowed};

/// Testing after every axis whether any row is left would cost more than it saves.
const AXES_PER_TEST: usize = 8;

/// A row to compare with the others.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    pub(crate) position: usize,
    pub(crate) leaf: usize,
    pub(crate) place: usize,
}

/// The places of the bits that are set, ascending.
#[inline(always)]
pub(crate) fn places(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}

/// The rows of `leaf` whose bits are set in `open`.
#[inline(always)]
pub(crate) fn queries(leaf: Branch, open: u64) -> impl Iterator<Item = Query> {
    let (start, index) = (leaf.start as usize, leaf.index as usize);
    places(open & leaf.rows()).map(move |place| Query {
        position: start + place,
        leaf: index,
        place,
    })
}

/// A bit for each of `degrees` that is above its floor.
#[inline(always)]
pub(crate) fn above_each<S: Simd>([a, b, c, d]: &Degrees<S>, floors: &Degrees<S>) -> u64 {
    let low = a.simd_gt(floors[0]).narrow(b.simd_gt(floors[1]));
    low.narrow(c.simd_gt(floors[2]).narrow(d.simd_gt(floors[3]))).to_bitmask()
}

#[inline(always)]
pub(crate) fn above<S: Simd>(degrees: &Degrees<S>, floor: f64) -> u64 {
    above_each(degrees, &[f64x8::splat(degrees[0].simd, floor); LEAF_PACKS])
}

#[inline(always)]
pub(crate) fn any_above<S: Simd>([a, b, c, d]: Degrees<S>, floor: f64) -> bool {
    a.max(b).max(c.max(d)).simd_gt(floor).any_true()
}

#[inline(always)]
pub(crate) fn largest<S: Simd>([a, b, c, d]: Degrees<S>) -> f64 {
    a.max(b).max(c.max(d)).reduce_max()
}

/// Two leaves' points: those of the queries, and those of the rows that they are compared with.
#[derive(Clone, Copy)]
pub(crate) struct Between<'a> {
    ours: &'a [PerRow],
    theirs: &'a [PerRow],
    caps: &'a [f64],
    is_rough: bool,
}

impl<'a> Between<'a> {
    #[inline(always)]
    pub(crate) fn new(tree: &'a Tree, ours: usize, theirs: usize) -> Self {
        let is_rough = tree.is_rough[ours] | tree.is_rough[theirs];
        let (ours, theirs) = (tree.points_of(ours), tree.points_of(theirs));
        Self { ours, theirs, caps: &tree.caps, is_rough }
    }

    /// The relation from the query at `place` to each row, where unrelated rows may be below 0.
    /// Once no row is above `floor`, it may stop early.
    #[inline(always)]
    pub(crate) fn relate<S: Simd, N: Norm>(self, simd: S, place: usize, floor: f64) -> Degrees<S> {
        self.relate_without::<S, N, false>(simd, place, floor).0
    }

    /// With `FARTHEST`, each pair's largest distance is returned apart from the relation.
    #[inline(always)]
    pub(crate) fn relate_without<S: Simd, N: Norm, const FARTHEST: bool>(
        self,
        simd: S,
        place: usize,
        floor: f64,
    ) -> (Degrees<S>, Degrees<S>) {
        match self.is_rough {
            true => self.narrow::<S, N, FARTHEST, true>(simd, place, floor),
            false => self.narrow::<S, N, FARTHEST, false>(simd, place, floor),
        }
    }

    #[inline(always)]
    fn narrow<S: Simd, N: Norm, const FARTHEST: bool, const ROUGH: bool>(
        self,
        simd: S,
        place: usize,
        floor: f64,
    ) -> (Degrees<S>, Degrees<S>) {
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        // The minimum adds its 1 once, at the end.
        let offset = if N::KIND == TNorm::Minimum { 1.0 } else { 0.0 };
        let (mut related, mut farthest) = ([one - offset; LEAF_PACKS], [zero; LEAF_PACKS]);
        let mut axes = self.ours.iter().zip(self.theirs).zip(self.caps);
        loop {
            for ((ours, theirs), &cap) in axes.by_ref().take(AXES_PER_TEST) {
                let point = ours.get(place);
                for k in 0..LEAF_PACKS {
                    let apart = -theirs.0[k].load(simd) + point;
                    let mut distance = if ROUGH {
                        capped(apart.abs(), one * cap)
                    } else if FARTHEST || N::KIND == TNorm::Product {
                        clipped(apart, one)
                    } else {
                        apart.abs()
                    };
                    if FARTHEST {
                        (distance, farthest[k]) =
                            (distance.min(farthest[k]), distance.max(farthest[k]));
                    }
                    related[k] = match N::KIND {
                        TNorm::Minimum => related[k].min(-distance),
                        TNorm::Product => (-related[k]).mul_add(distance, related[k]),
                        TNorm::Lukasiewicz => related[k] - distance,
                    };
                }
            }
            if axes.len() == 0 || !any_above(related, floor - offset) {
                break;
            }
        }
        if N::KIND == TNorm::Minimum {
            for related in &mut related {
                *related += offset;
            }
        }
        (related, farthest)
    }
}

/// Of the `open` queries of our leaf, at least those that have a row of theirs above their floor;
/// and at least those rows.
#[inline(always)]
pub(crate) fn within_reach<S: Simd, N: Norm>(
    simd: S,
    tree: &Tree,
    (ours, theirs): (usize, usize),
    open: u64,
    floor: impl Fn(usize) -> f64,
) -> (u64, u64) {
    let sketched = tree.sketched(ours, theirs).filter(|sketched| sketched.spares_work());
    let Some(sketched) = sketched else { return (open, u64::MAX) };
    let (mut queries, mut rows) = (0, 0);
    for place in places(open) {
        let near = match N::KIND {
            TNorm::Lukasiewicz => sketched.summed(simd, place, floor(place)).1,
            _ => sketched.farthest(simd, place).simd_lt(limit(floor(place), 1)).to_bitmask(),
        };
        (queries, rows) = (queries | u64::from(near != 0) << place, rows | near);
    }
    (queries, rows)
}

/// The distance from each point to the nearest place between a `low` and a `high` one.
#[inline(always)]
pub(crate) fn to_box<S: Simd>(point: f64x8<S>, [low, high]: &[Pack; 2], cap: f64x8<S>) -> f64x8<S> {
    capped((low.load(point.simd) - point).max(point - high.load(point.simd)), cap)
}

/// For each child of `node`, a bound on the relation between the query and any of its rows.
#[inline(always)]
pub(crate) fn to_children<S: Simd>(
    simd: S,
    tree: &Tree,
    tnorm: TNorm,
    dropping: bool,
    query: Query,
    node: Branch,
    floor: f64,
) -> f64x8<S> {
    let (mut farthest, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let children = (1 << node.children) - 1;
    let children = mask64x8::from_bitmask(simd, children);
    if let Some(outline) = tree.outline.as_ref().filter(|_| !dropping && !tree.is_rough[query.leaf])
    {
        let bounds = outline.to_children(simd, query.leaf, query.place, node.index as usize);
        return children.select(bounds, f64x8::splat(simd, 0.0));
    }
    let mut related = children.select(one, farthest);
    let boxes = &tree.boxes[node.index as usize * tree.axes.len()..];
    let axes = tree.caps.iter().zip(boxes).zip(tree.points_of(query.leaf));
    for (done, ((&cap, ranges), ours)) in axes.enumerate() {
        let point = f64x8::splat(simd, ours.get(query.place));
        let mut distance = to_box(point, ranges, f64x8::splat(simd, cap));
        if dropping {
            (distance, farthest) = (distance.min(farthest), distance.max(farthest));
        }
        related = match tnorm {
            // Rounded as the relation itself is, so that the bound holds to the last bit.
            TNorm::Product => (-related).mul_add(distance, related),
            _ => narrowed(tnorm, related, distance),
        };
        if done % 16 == 15 && !related.simd_gt(floor).any_true() {
            break;
        }
    }
    related
}
