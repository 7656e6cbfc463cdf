//! Linear filters that make dependent rows independent.

use super::sums::LANES;

/// Eight lines side by side.
type Panel = Vec<[f32; LANES]>;

pub(crate) enum Stage {
    /// Each row becomes a weighted sum of `width` rows, itself among them.
    Neighbours { width: usize, rows: Vec<u32>, weights: Vec<f32> },
    /// Each row loses its share of its group's sum.
    Groups { groups: Vec<u32>, shares: Vec<f32> },
}

/// Passes up to eight lines through all `stages`.
pub(crate) fn apply(stages: &[Stage], lines: &mut [Vec<f32>]) {
    let Some(first) = lines.first().filter(|_| !stages.is_empty()) else { return };
    let mut panel = vec![[0.0; LANES]; first.len()];
    for (lane, line) in lines.iter().enumerate() {
        panel.iter_mut().zip(line).for_each(|(row, &cell)| row[lane] = cell);
    }
    let panel = stages.iter().fold(panel, |panel, stage| stage.apply(panel));
    for (lane, line) in lines.iter_mut().enumerate() {
        line.iter_mut().zip(&panel).for_each(|(cell, row)| *cell = row[lane]);
    }
}

impl Stage {
    fn apply(&self, mut panel: Panel) -> Panel {
        match self {
            Self::Neighbours { width, rows, weights } => {
                let sum = |(rows, weights): (&[u32], &[f32])| {
                    rows.iter().zip(weights).fold([0.0; LANES], |sum, (&row, weight)| {
                        let cells = &panel[row as usize];
                        std::array::from_fn(|lane| sum[lane] + weight * cells[lane])
                    })
                };
                rows.chunks(*width).zip(weights.chunks(*width)).map(sum).collect()
            }
            Self::Groups { groups, shares } => {
                let mut sums =
                    vec![[0.0; LANES]; groups.iter().max().map_or(0, |&last| last as usize + 1)];
                for (row, &group) in panel.iter().zip(groups) {
                    let cells = sums[group as usize].iter_mut().zip(row);
                    cells.for_each(|(sum, &cell)| *sum += f64::from(cell));
                }
                for ((row, &group), share) in panel.iter_mut().zip(groups).zip(shares) {
                    let cells = row.iter_mut().zip(sums[group as usize]);
                    cells.for_each(|(cell, sum)| *cell -= share * sum as f32);
                }
                panel
            }
        }
    }
}
