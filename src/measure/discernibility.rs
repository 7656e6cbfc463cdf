//! Fuzzy discernibility (Jensen and Shen 2009), over the pairs of different classes.

use std::collections::HashMap;

use super::prepared::{Bounded, PreparedMeasure, Scale, positive};
use crate::kernel::{Margin, Pairing, Reduced, Space};

/// The weight of a row's possible rivals, less what is still related to it.
pub(super) struct Discernibility {
    /// For each row, the weight of the rows of other classes that it is compared with.
    rivals: Vec<f64>,
    total_weight: f64,
}

impl Discernibility {
    pub(super) fn new(space: &Space, pairing: Pairing) -> Self {
        let (target, rows) = (&space.table.target, Vec::from_iter(0..space.table.rows() as u32));
        let key = |row: u32| (pairing.unit(row) as usize, target.labels[row as usize] as usize);
        let (mut of_unit, mut of_class) = (vec![0.0; rows.len()], vec![0.0; target.classes]);
        let mut of_both = HashMap::new();
        for &row in pairing.apart.map_or(&rows[..], |apart| apart.references) {
            let ((unit, class), weight) = (key(row), space.weights[row as usize]);
            of_unit[unit] += weight;
            of_class[class] += weight;
            *of_both.entry((unit, class)).or_insert(0.0) += weight;
        }
        // Taking a heavy class from the total would lose the digits of the light ones.
        let outside = |class| of_class[..class].iter().chain(&of_class[class + 1..]).sum();
        let outside: Vec<f64> = (0..target.classes).map(outside).collect();
        let rivals = rows.into_iter().map(key).map(|(unit, class)| {
            outside[class] - (of_unit[unit] - of_both.get(&(unit, class)).unwrap_or(&0.0))
        });
        Self { rivals: rivals.collect(), total_weight: space.total_weight }
    }
}

impl PreparedMeasure for Discernibility {
    fn needs_rivals(&self) -> bool {
        true
    }

    fn scale(&self) -> Scale {
        Scale::OfFullSet
    }

    fn bounded(&self) -> Option<&dyn Bounded> {
        Some(self)
    }

    #[inline(always)]
    fn value(&self, row: usize, _weight: f64, reduced: Reduced) -> f64 {
        positive(self.rivals[row] - reduced.other) / self.total_weight
    }
}

impl Bounded for Discernibility {
    #[inline(always)]
    fn best_case(&self, row: usize, weight: f64, estimate: Reduced, margin: Margin) -> f64 {
        self.value(row, weight, estimate.hopeful(margin))
    }
}
