//! One row's conflicts in every lane, and their ordered weighted averages.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::network::sort_largest;
use super::panel::Panel;
use crate::Quantifier;
use crate::kernel::index::walk::Pair;
use crate::kernel::simd::{LANES, Pack};
use crate::kernel::space::Space;

/// The network costs the same for any number of lanes. For fewer than these, selection is cheaper.
const NETWORK_LANES: usize = 3;

/// What each rank counts for.
pub(crate) struct Ranks {
    quantifier: Quantifier,
    total_weight: f64,
    /// If all rows weigh the same: the quantifier's rise at each rank, from the first that has
    /// any to the last, and the number of ranks before those.
    pub(crate) even: Option<(Vec<f64>, usize)>,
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

    #[inline(always)]
    pub(crate) fn share(&self, weight: f64) -> f64 {
        weight / self.total_weight
    }

    /// What the first ranks count for together, if they hold this `share` of the weight.
    #[inline(always)]
    pub(crate) fn degree(&self, share: f64) -> f64 {
        self.quantifier.apply(share)
    }

    /// Under "most", the conflicts of most rows weigh too little to count, and need no order.
    fn may_count(&self, weight: f64) -> bool {
        // The factor covers adding the same weights in another order.
        self.degree(self.share(weight) * (1.0 + 1e-9)) > 0.0
    }
}

/// A row that the base leaves in conflict with the query.
#[derive(Clone, Copy)]
pub(crate) struct Rival {
    pub(crate) pair: Pair,
    /// R_target, which a lane's relation must exceed to be a conflict.
    pub(crate) alike: f64,
    pub(crate) weight: f64,
}

#[derive(Default)]
pub(crate) struct Conflicts {
    pub(crate) rivals: Vec<Rival>,
    /// By rival: its conflict in each lane of the pack in hand.
    values: Vec<Pack>,
    /// One lane's conflicts, as bits that sort largest first, and with their weights.
    keys: Vec<u64>,
    weighted: Vec<(u64, f64)>,
}

impl Conflicts {
    /// Writes each lane's average. Returns false if the rivals weigh too little to count, in any
    /// lane and under any larger base.
    pub(crate) fn average(
        &mut self,
        ranks: &Ranks,
        panel: &Panel,
        query: usize,
        level: Level,
        out: &mut [f64],
    ) -> bool {
        if !ranks.may_count(self.rivals.iter().map(|rival| rival.weight).sum()) {
            return false;
        }
        for (pack, out) in out.chunks_mut(LANES).enumerate() {
            let weights = dispatch!(level, simd => self.fill(simd, panel, pack, query));
            let counting = (0..out.len()).filter(|&lane| ranks.may_count(weights[lane]));
            match &ranks.even {
                Some((rises, skipped)) if counting.clone().count() >= NETWORK_LANES => {
                    let averages =
                        dispatch!(level, simd => self.average_pack(simd, rises, *skipped));
                    counting.for_each(|lane| out[lane] = averages[lane]);
                }
                Some((rises, skipped)) => {
                    counting.for_each(|lane| out[lane] = self.average_evenly(lane, rises, *skipped))
                }
                None => counting.for_each(|lane| out[lane] = self.average_by_weight(lane, ranks)),
            }
        }
        true
    }

    /// Takes one pack of lanes in hand, and returns the weight of each one's conflicts.
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, panel: &Panel, pack: usize, query: usize) -> [f64; LANES] {
        self.values.resize(self.rivals.len(), Pack::default());
        let zero = f64x8::splat(simd, 0.0);
        let mut weights = zero;
        let pairs = self.rivals.iter().zip(&mut self.values).map(|both| (both.0.pair, both));
        panel.relate_pack(
            simd,
            pack,
            query,
            pairs,
            #[inline(always)]
            |(rival, out), related| {
                let conflicts = (related - rival.alike).max(zero);
                weights = conflicts.simd_gt(zero).select(weights + rival.weight, weights);
                out.0 = conflicts.to_array();
            },
        );
        weights.to_array()
    }

    /// As [`average_evenly`](Self::average_evenly), to the last bit, for all lanes in hand.
    #[inline(always)]
    fn average_pack<S: Simd>(&mut self, simd: S, rises: &[f64], skipped: usize) -> [f64; LANES] {
        sort_largest(simd, &mut self.values, skipped + rises.len());
        let mut averages = f64x8::splat(simd, 0.0);
        for (conflicts, &rise) in self.values.iter().skip(skipped).zip(rises) {
            averages += conflicts.load(simd) * rise;
        }
        averages.to_array()
    }

    fn average_evenly(&mut self, lane: usize, rises: &[f64], skipped: usize) -> f64 {
        self.keys.resize(self.values.len(), 0);
        let mut len = 0;
        for Pack(row) in &self.values {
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
        let rows =
            self.values.iter().zip(&self.rivals).map(|(row, rival)| (row.0[lane], rival.weight));
        self.weighted.clear();
        self.weighted.extend(
            rows.filter(|&(conflict, _)| conflict > 0.0)
                .map(|(conflict, p)| (!conflict.to_bits(), p)),
        );
        self.weighted.sort_unstable_by_key(|&(key, _)| key);
        let (mut share, mut degree, mut average) = (0.0, 0.0, 0.0);
        for &(key, weight) in &self.weighted {
            share += ranks.share(weight);
            let before = std::mem::replace(&mut degree, ranks.degree(share));
            average += (degree - before) * f64::from_bits(!key);
        }
        average
    }
}
