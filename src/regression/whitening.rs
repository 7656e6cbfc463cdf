//! Linear maps of the rows, which make dependent rows independent or absorb a factor.

use super::sums::LANES;

/// Eight variables side by side.
type Panel = Vec<[f32; LANES]>;

/// A variable that keeps a smaller share of its sum of squares was absorbed: the rest is rounding.
const ROUNDING: f64 = 1e-11;

/// For each row, a weighted sum of `width` rows.
pub(crate) struct Mixes {
    pub(crate) width: usize,
    pub(crate) rows: Vec<u32>,
    pub(crate) weights: Vec<f32>,
}

pub(crate) enum Stage {
    /// Each row becomes its mix.
    Neighbours(Mixes),
    /// Each row loses its group's mix of the groups' sums, in which rows count by their `masses`.
    Means { groups: Vec<u32>, masses: Vec<f32>, taken: Mixes },
}

/// Passes up to eight variables through all `stages`.
pub(crate) fn whiten(stages: &[Stage], variables: &mut [Vec<f32>]) {
    let Some(first) = variables.first().filter(|_| !stages.is_empty()) else { return };
    let mut panel = vec![[0.0; LANES]; first.len()];
    for (lane, values) in variables.iter().enumerate() {
        panel.iter_mut().zip(values).for_each(|(row, &cell)| row[lane] = cell);
    }
    let before = squares(&panel);
    let panel = stages.iter().fold(panel, |panel, stage| stage.apply(panel));
    let after = squares(&panel);
    for (lane, values) in variables.iter_mut().enumerate() {
        let kept = f32::from(after[lane] > ROUNDING * before[lane]);
        values.iter_mut().zip(&panel).for_each(|(cell, row)| *cell = kept * row[lane]);
    }
}

fn squares(panel: &Panel) -> [f64; LANES] {
    panel.iter().fold([0.0; LANES], |sums, row| {
        std::array::from_fn(|lane| sums[lane] + f64::from(row[lane]).powi(2))
    })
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
        let (groups, masses, taken) = match self {
            Self::Neighbours(mixes) => return mixes.of(&panel),
            Self::Means { groups, masses, taken } => (groups, masses, taken),
        };
        let mut sums = vec![[0.0; LANES]; taken.rows.len() / taken.width];
        for ((row, &group), &mass) in panel.iter().zip(groups).zip(masses) {
            let pairs = sums[group as usize].iter_mut().zip(row);
            pairs.for_each(|(sum, &x)| *sum += f64::from(x) * f64::from(mass));
        }
        let taken = taken.of(&sums.into_iter().map(|sums| sums.map(|sum| sum as f32)).collect());
        for (row, &group) in panel.iter_mut().zip(groups) {
            row.iter_mut().zip(taken[group as usize]).for_each(|(cell, taken)| *cell -= taken);
        }
        panel
    }
}
