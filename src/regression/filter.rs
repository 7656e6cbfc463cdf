//! Linear filters that make dependent rows independent.

use super::sums::LANES;

/// Eight lines side by side.
type Panel = Vec<[f32; LANES]>;

/// For each row, a weighted sum of `width` rows.
pub(crate) struct Mixes {
    pub(crate) width: usize,
    pub(crate) rows: Vec<u32>,
    pub(crate) weights: Vec<f32>,
}

pub(crate) enum Stage {
    /// Each row becomes its mix.
    Neighbours(Mixes),
    /// Each row loses its group's mix of the groups' sums.
    Means { groups: Vec<u32>, taken: Mixes },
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

impl Mixes {
    fn of(&self, panel: &Panel) -> Panel {
        let sum = |(rows, weights): (&[u32], &[f32])| {
            rows.iter().zip(weights).fold([0.0; LANES], |sum, (&row, weight)| {
                let cells = &panel[row as usize];
                std::array::from_fn(|lane| sum[lane] + weight * cells[lane])
            })
        };
        self.rows.chunks(self.width).zip(self.weights.chunks(self.width)).map(sum).collect()
    }
}

impl Stage {
    fn apply(&self, mut panel: Panel) -> Panel {
        let (groups, taken) = match self {
            Self::Neighbours(mixes) => return mixes.of(&panel),
            Self::Means { groups, taken } => (groups, taken),
        };
        let mut sums = vec![[0.0; LANES]; taken.rows.len() / taken.width];
        for (row, &group) in panel.iter().zip(groups) {
            sums[group as usize].iter_mut().zip(row).for_each(|(sum, &x)| *sum += f64::from(x));
        }
        let taken = taken.of(&sums.into_iter().map(|sums| sums.map(|sum| sum as f32)).collect());
        for (row, &group) in panel.iter_mut().zip(groups) {
            row.iter_mut().zip(taken[group as usize]).for_each(|(cell, taken)| *cell -= taken);
        }
        panel
    }
}
