//! One row's conflicts in every lane, and their ordered weighted averages.

use fearless_simd::{Level, dispatch};

use crate::Quantifier;
use crate::kernel::space::Space;

/// What each rank counts for.
pub(crate) struct Ranks {
    quantifier: Quantifier,
    total_weight: f64,
    /// If all rows weigh the same: the quantifier's rise at each rank, from the first that has
    /// any to the last, and the number of ranks before those.
    even: Option<(Vec<f64>, usize)>,
}

impl Ranks {
    pub(crate) fn new(space: &Space, quantifier: Quantifier) -> Self {
        let even = space.weights.iter().all(|&weight| weight == 1.0).then(|| {
            let (mut share, mut degree) = (0.0, 0.0);
            let mut rises = Vec::from_iter(space.weights.iter().map(|weight| {
                share += weight / space.total_weight;
                let before = std::mem::replace(&mut degree, quantifier.apply(share));
                degree - before
            }));
            rises.truncate(rises.iter().rposition(|&rise| rise != 0.0).map_or(0, |last| last + 1));
            let skipped = rises.iter().take_while(|&&rise| rise == 0.0).count();
            (rises.split_off(skipped), skipped)
        });
        Self { quantifier, total_weight: space.total_weight, even }
    }
}

#[derive(Default)]
pub(crate) struct Conflicts {
    width: usize,
    /// By related row, then by lane. Only a value above 0 is a conflict.
    values: Vec<f64>,
    weights: Vec<f64>,
    masses: Vec<f64>,
    /// One lane's conflicts, as bits that sort largest first, and with their weights.
    keys: Vec<u64>,
    weighted: Vec<(u64, f64)>,
}

impl Conflicts {
    pub(crate) fn clear(&mut self, width: usize) {
        self.width = width;
        self.weights.clear();
    }

    /// Room for the conflicts with rows of these `weights`.
    pub(crate) fn grow(&mut self, weights: impl Iterator<Item = f64>) -> &mut [f64] {
        let start = self.weights.len() * self.width;
        self.weights.extend(weights);
        let end = self.weights.len() * self.width;
        self.values.resize(self.values.len().max(end), 0.0);
        &mut self.values[start..end]
    }

    /// Writes each lane's average, and returns whether there was any row.
    pub(crate) fn average(&mut self, ranks: &Ranks, level: Level, out: &mut [f64]) -> bool {
        self.masses.clear();
        self.masses.resize(self.width, 0.0);
        dispatch!(level, _ => for (row, &weight) in self.values.chunks(self.width).zip(&self.weights) {
            for (mass, &conflict) in self.masses.iter_mut().zip(row) {
                *mass += if conflict > 0.0 { weight } else { 0.0 };
            }
        });
        for (lane, out) in out.iter_mut().enumerate() {
            // Under "most", the conflicts of most lanes are too few to count, and need no sort.
            // The factor covers adding the same weights in another order.
            if ranks.quantifier.apply(self.masses[lane] / ranks.total_weight * (1.0 + 1e-9)) > 0.0 {
                *out = match &ranks.even {
                    Some((rises, skipped)) => self.average_evenly(lane, rises, *skipped),
                    None => self.average_by_weight(lane, ranks),
                };
            }
        }
        !self.weights.is_empty()
    }

    fn average_evenly(&mut self, lane: usize, rises: &[f64], skipped: usize) -> f64 {
        self.keys.resize(self.weights.len(), 0);
        let mut len = 0;
        for row in self.values.chunks(self.width).take(self.weights.len()) {
            self.keys[len] = !row[lane].to_bits();
            len += usize::from(row[lane] > 0.0);
        }
        let mut keys = &mut self.keys[..len];
        if keys.len() > skipped + rises.len() {
            keys = keys.select_nth_unstable(skipped + rises.len()).0;
        }
        if keys.len() <= skipped {
            return 0.0;
        } else if skipped > 0 {
            keys = keys.select_nth_unstable(skipped - 1).2;
        }
        keys.sort_unstable();
        keys.iter().zip(rises).map(|(&key, rise)| rise * f64::from_bits(!key)).sum()
    }

    fn average_by_weight(&mut self, lane: usize, ranks: &Ranks) -> f64 {
        let rows = self.values.chunks(self.width).zip(&self.weights);
        self.weighted.clear();
        self.weighted.extend(
            rows.filter(|(row, _)| row[lane] > 0.0).map(|(row, &p)| (!row[lane].to_bits(), p)),
        );
        self.weighted.sort_unstable_by_key(|&(key, _)| key);
        let (mut share, mut degree, mut average) = (0.0, 0.0, 0.0);
        for &(key, weight) in &self.weighted {
            share += weight / ranks.total_weight;
            let before = std::mem::replace(&mut degree, ranks.quantifier.apply(share));
            average += (degree - before) * f64::from_bits(!key);
        }
        average
    }
}
