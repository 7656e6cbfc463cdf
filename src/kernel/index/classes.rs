//! Takes one leaf's rows through the tree, class by class. Every route that adds up uses it.

use fearless_simd::{dispatch, prelude::*};

use super::branch::Branch;
use super::reach::{queries, to_children};
use super::settled::{settle, unsettled};
use super::tree::Tree;
use crate::Result;
use crate::kernel::job::{Change, Job};
use crate::kernel::results::Reduction;
use crate::kernel::simd::LANES;

/// A way to reduce over the rows of one class. Rows of the leaf in hand are bits of a `u64`.
pub(crate) trait Route {
    /// Whether `add` takes this branch in one go.
    fn takes_whole(&self, branch: Branch) -> bool {
        branch.is_leaf()
    }

    /// Adds `others` for the `open` rows of `leaf`. Returns at least those that met a related row
    /// or, in a mixed tree, a rival.
    fn add(&mut self, leaf: Branch, open: u64, others: Branch) -> u64;

    /// Enters what was added since the last class.
    fn close_class(&mut self, leaf: Branch, met: u64, is_own: bool);
}

/// Runs `route` for the rows of `leaf`, and returns those that were not found free of rivals.
pub(crate) fn by_class(
    job: &Job,
    tree: &Tree,
    leaf: Branch,
    route: &mut impl Route,
) -> Result<u64> {
    let mut add_class = |root, open, is_own| {
        let met = descend(job, tree, leaf, open, root, route)?;
        route.close_class(leaf, if tree.is_mixed { open } else { met }, is_own);
        Ok(met)
    };
    let (mut open, mut rivalled) = (unsettled(job, tree, leaf), 0);
    for root in tree.rivals(leaf) {
        rivalled |= add_class(root, open, false)?;
    }
    if job.needs_rivals {
        settle(job, tree, leaf, open & !rivalled);
        open &= rivalled;
    }
    if !matches!(job.reduction, Reduction::Conflict(_))
        && !tree.is_mixed
        && let Some(root) = tree.own_class(leaf)
    {
        add_class(root, open, true)?;
    }
    Ok(open)
}

fn descend(
    job: &Job,
    tree: &Tree,
    leaf: Branch,
    open: u64,
    branch: Branch,
    route: &mut impl Route,
) -> Result<u64> {
    if open == 0 {
        return Ok(0);
    }
    if route.takes_whole(branch) {
        job.cancel.check()?;
        return Ok(route.add(leaf, open, branch));
    }
    let (mut open_by_child, dropping) = ([0_u64; LANES], matches!(job.change, Change::Drop));
    dispatch!(job.level, simd => for query in queries(leaf, open) {
        let bounds = to_children(simd, tree, job.space.tnorm, dropping, query, branch, 0.0);
        let reachable = bounds.simd_gt(0.0).to_bitmask();
        if reachable.count_ones() == branch.children {
            // Its neighbours in the leaf reach nearly as far, so testing them would not pay.
            open_by_child[..branch.children as usize].fill(open);
            break;
        }
        for (child, open) in open_by_child.iter_mut().enumerate() {
            *open |= (reachable >> child & 1) << query.place;
        }
    });
    let mut met = 0;
    for (&child, open) in tree.nodes[branch.index as usize].iter().zip(open_by_child) {
        met |= descend(job, tree, leaf, open, child, route)?;
    }
    Ok(met)
}
