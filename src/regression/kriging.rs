//! Vecchia's whitening for rows with places: each row less its kriging prediction from the nearest
//! earlier ones.

use rayon::prelude::*;

use super::least_squares::{Gram, inverse_cholesky};

#[derive(Clone, Copy)]
pub(crate) struct Places<'a> {
    /// By row, then by axis.
    pub(crate) coordinates: &'a [f64],
    pub(crate) axes: usize,
}

impl Places<'_> {
    fn of(&self, row: u32) -> &[f64] {
        &self.coordinates[row as usize * self.axes..][..self.axes]
    }

    fn squared(&self, one: u32, other: u32) -> f64 {
        self.of(one).iter().zip(self.of(other)).map(|(a, b)| (a - b).powi(2)).sum()
    }

    /// For each row: its `width` − 1 nearest earlier rows and then itself, which also stands in for
    /// those that it lacks. The rows must come in a random order, which keeps the k-d tree flat.
    pub(crate) fn neighbours(&self, width: usize) -> Vec<u32> {
        let count = (self.coordinates.len() / self.axes) as u32;
        // Row 0 is the root, so as a child it stands for none.
        let mut children = vec![[0_u32; 2]; count as usize];
        let (mut found, mut nearest, mut pending) =
            (Vec::new(), Vec::<(f64, u32)>::new(), Vec::new());
        for row in 0..count {
            // Rows at one place go either way, or they would form a chain.
            let side = |node: u32, depth: usize| {
                let offset = self.of(row)[depth % self.axes] - self.of(node)[depth % self.axes];
                (
                    if offset == 0.0 {
                        row as usize >> (depth % 32) & 1
                    } else {
                        usize::from(offset > 0.0)
                    },
                    offset,
                )
            };
            nearest.clear();
            pending.extend((row > 0).then_some((0, 0, 0.0)));
            while let Some((node, depth, least)) = pending.pop() {
                if nearest.len() + 1 == width && least >= nearest[width - 2].0 {
                    continue;
                }
                let distance = self.squared(row, node);
                nearest.insert(
                    nearest.partition_point(|&(other, _)| other <= distance),
                    (distance, node),
                );
                nearest.truncate(width - 1);
                let (near, offset) = side(node, depth);
                let next = [(1 - near, f64::max(least, offset * offset)), (near, least)];
                let next =
                    next.map(|(side, least)| (children[node as usize][side], depth + 1, least));
                pending.extend(next.into_iter().filter(|&(child, ..)| child != 0));
            }
            found.extend(nearest.iter().map(|&(_, node)| node));
            found.resize((row as usize + 1) * width, row);
            let (mut node, mut depth) = (0, 0);
            while row != node {
                let child = &mut children[node as usize][side(node, depth).0];
                *child = if *child == 0 { row } else { *child };
                (node, depth) = (*child, depth + 1);
            }
        }
        found
    }

    /// For each set of `neighbours`, the weights that turn them into the standardised prediction
    /// error of the last. The correlation is Matérn's of smoothness ½ or, if `is_smooth`, 3/2.
    pub(crate) fn weights(
        &self,
        neighbours: &[u32],
        width: usize,
        (range, nugget, is_smooth): (f64, f64, bool),
    ) -> Vec<f64> {
        let of_set = |set: &[u32]| {
            let (own, mut sums) = (set[width - 1], vec![0.0; width * width]);
            let is_real = |k: usize| k == width - 1 || set[k] != own;
            for i in 0..width {
                sums[i * width + i] = 1.0;
                for j in (0..i).filter(|&j| is_real(i) && is_real(j)) {
                    let x = self.squared(set[i], set[j]).sqrt() / range;
                    let correlation =
                        (1.0 - nugget) * (1.0 + f64::from(is_smooth) * x) * libm::exp(-x);
                    (sums[i * width + j], sums[j * width + i]) = (correlation, correlation);
                }
            }
            inverse_cholesky(Gram { sums: &sums, size: width }).split_off((width - 1) * width)
        };
        neighbours.par_chunks(width).with_min_len(64).flat_map_iter(of_set).collect()
    }
}
