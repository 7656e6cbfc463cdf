//! The max-min transitive closure of one column's relation, in linear memory.

use crate::error::require_at_most;
use crate::{Cancel, Result};

/// The closure of a fuzzy-valued column compares all pairs of rows, on one thread.
const MAX_FUZZY_ROWS: usize = 50_000;

/// The rows as a chain, in which the closure of two rows is the weakest link between them.
#[derive(Debug)]
pub(crate) struct Closure {
    place: Vec<u32>,
    /// A binary tree of minima. Leaf `rows + k` is the link between places k − 1 and k.
    links: Vec<f64>,
}

impl Closure {
    /// For numbers, the chain is their sorted order.
    pub(super) fn of_line(values: &[f64], similarity: impl Fn(usize, usize) -> f64) -> Self {
        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_unstable_by(|&i, &j| values[i].total_cmp(&values[j]));
        let link = |k: usize| similarity(order[k.saturating_sub(1)], order[k]);
        Self::of_chain(&(0..order.len()).map(|k| (order[k], link(k))).collect::<Vec<_>>())
    }

    /// For any relation, the chain is the order in which Prim's algorithm reaches the rows.
    pub(super) fn of_any(
        rows: usize,
        similarity: impl Fn(usize, usize) -> f64,
        cancel: &Cancel,
    ) -> Result<Self> {
        require_at_most("rows in the closure of a fuzzy-valued column", MAX_FUZZY_ROWS, rows)?;
        let mut chain: Vec<(usize, f64)> = (0..rows).map(|row| (row, 0.0)).collect();
        for reached in 1..rows {
            cancel.check()?;
            let newest = chain[reached - 1].0;
            let mut strongest = reached;
            for k in reached..rows {
                chain[k].1 = chain[k].1.max(similarity(newest, chain[k].0));
                if chain[k].1 > chain[strongest].1 {
                    strongest = k;
                }
            }
            chain.swap(reached, strongest);
        }
        Ok(Self::of_chain(&chain))
    }

    fn of_chain(chain: &[(usize, f64)]) -> Self {
        let rows = chain.len();
        let (mut place, mut links) = (vec![0; rows], vec![1.0_f64; 2 * rows]);
        for (k, &(row, link)) in chain.iter().enumerate() {
            place[row] = k as u32;
            links[rows + k] = link;
        }
        for node in (1..rows).rev() {
            links[node] = links[2 * node].min(links[2 * node + 1]);
        }
        Self { place, links }
    }

    pub(super) fn similarity(&self, i: usize, j: usize) -> f64 {
        let (a, b) = (self.place[i] as usize, self.place[j] as usize);
        let first_link = self.place.len() + 1;
        let (mut from, mut to) = (first_link + a.min(b), first_link + a.max(b));
        let mut weakest = 1.0_f64;
        while from < to {
            weakest = weakest.min(self.links[from]).min(self.links[to - 1]);
            (from, to) = (from.div_ceil(2), to / 2);
        }
        weakest
    }
}
