//! The candidates' columns side by side, so that one related pair updates them all at once.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use crate::kernel::index::walk::{Live, Pair};
use crate::kernel::job::{Change, Job};
use crate::kernel::simd::{
    LANES, Norm, Pack, capped, joined, narrowed, outlined, widened, with_norm,
};
use crate::memory::Buffer;
use crate::relation::{Axis, Fitted};
use crate::{Result, TNorm};

/// A strip's accumulators and the query's points stay in registers.
const STRIP_PACKS: usize = 4;
const STRIP_LANES: usize = STRIP_PACKS * LANES;

/// Up to 32 lanes, stored row by row in the tree's order.
struct Strip<'a> {
    packs: usize,
    points: Buffer<Pack>,
    caps: [Pack; STRIP_PACKS],
    rough: bool,
    /// Lanes whose columns are no axes, and are compared pair by pair.
    others: Vec<(usize, &'a Fitted)>,
}

pub(crate) struct Panel<'a> {
    pub(crate) lanes: Range<usize>,
    strips: Vec<Strip<'a>>,
    /// The row that the lanes read at each position.
    rows: &'a [u32],
    level: Level,
    tnorm: TNorm,
    dropping: bool,
}

impl<'a> Panel<'a> {
    pub(crate) fn new(job: &Job<'a>, lanes: Range<usize>, rows: &'a [u32]) -> Result<Self> {
        let columns = match job.change {
            Change::Keep => &[],
            Change::Add { columns, .. } => &columns[lanes.clone()],
            Change::AddGroups { .. } => unreachable!("groups take the routes by leaves"),
            Change::Drop => &job.base[lanes.clone()],
        };
        let strips = columns.chunks(STRIP_LANES).map(|columns| Strip::new(job, columns, rows));
        let (level, tnorm) = (job.level, job.space.tnorm);
        let dropping = matches!(job.change, Change::Drop);
        Ok(Self { lanes, strips: strips.collect::<Result<_>>()?, rows, level, tnorm, dropping })
    }

    /// The lanes, rounded up to whole vectors: the length of every `out` below.
    pub(crate) fn width(&self) -> usize {
        self.lanes.len().next_multiple_of(LANES)
    }

    /// Adds Σ weight · R over the `live` rows to each lane of `out`.
    pub(crate) fn add_sums(&self, query: usize, live: &Live, weights: &[f64], out: &mut [f64]) {
        if self.strips.is_empty() {
            out[0] += live.pairs().map(|(other, related)| weights[other] * related).sum::<f64>();
        } else {
            dispatch!(self.level, simd => self.fold::<_, true>(simd, query, live, weights, out));
        }
    }

    /// Raises each lane of `out` to the largest R among the `live` rows; returns the lowest lane.
    pub(crate) fn raise_maxima(&self, query: usize, live: &Live, out: &mut [f64]) -> f64 {
        if self.strips.is_empty() {
            out[0] = live.pairs().fold(out[0], |largest, (_, related)| largest.max(related));
            return out[0];
        }
        dispatch!(self.level, simd => {
            self.fold::<_, false>(simd, query, live, &[], out);
            let mut lowest = f64x8::splat(simd, 1.0);
            for lanes in out.as_chunks().0 {
                lowest = lowest.min(f64x8::load_array_ref(simd, lanes));
            }
            lowest.reduce_min()
        })
    }

    /// Calls `each(number among the live rows, first lane, R of those lanes)`: the general route,
    /// for reductions that have no loop of their own.
    pub(crate) fn for_each(
        &self,
        query: usize,
        live: &Live,
        mut each: impl FnMut(usize, usize, [f64; LANES]),
    ) {
        if self.strips.is_empty() {
            return live
                .pairs()
                .enumerate()
                .for_each(|(k, (_, related))| each(k, 0, [related; LANES]));
        }
        dispatch!(self.level, simd => {
            for (k, strip) in self.strips.iter().enumerate() {
                self.relate(simd, strip, query, live, #[inline(always)] |number, pack, related| {
                    each(number, k * STRIP_LANES + pack * LANES, related.to_array());
                });
            }
        })
    }

    #[inline(always)]
    fn fold<S: Simd, const SUM: bool>(
        &self,
        simd: S,
        query: usize,
        live: &Live,
        weights: &[f64],
        out: &mut [f64],
    ) {
        for (strip, out) in self.strips.iter().zip(out.chunks_mut(STRIP_LANES)) {
            let out = out.as_chunks_mut().0;
            if self.dropping || !strip.others.is_empty() {
                self.relate(
                    simd,
                    strip,
                    query,
                    live,
                    #[inline(always)]
                    |number, pack, related| {
                        let other = live.positions[number] as usize;
                        let so_far = f64x8::load_array_ref(simd, &out[pack]);
                        let updated = match SUM {
                            true => related.mul_add(weights[other], so_far),
                            false => related.max(so_far),
                        };
                        updated.store_array(&mut out[pack]);
                    },
                );
                continue;
            }
            macro_rules! fold {
                ($packs:literal) => {
                    with_norm!(self.tnorm, N => match strip.rough {
                        true => strip.fold::<S, N, $packs, true, SUM>(simd, query, live, weights, out),
                        false => strip.fold::<S, N, $packs, false, SUM>(simd, query, live, weights, out),
                    })
                };
            }
            match strip.packs {
                1 => fold!(1),
                2 => fold!(2),
                3 => fold!(3),
                _ => fold!(4),
            }
        }
    }

    /// Calls `each(number, pack, R)` for every live row and every pack of `strip`.
    #[inline(always)]
    fn relate<S: Simd>(
        &self,
        simd: S,
        strip: &Strip,
        query: usize,
        live: &Live,
        mut each: impl FnMut(usize, usize, f64x8<S>),
    ) {
        let ours = &strip.points[query * strip.packs..][..strip.packs];
        for (number, pair) in live.each().enumerate() {
            let theirs = &strip.points[pair.other * strip.packs..][..strip.packs];
            for (pack, ((ours, theirs), cap)) in
                ours.iter().zip(theirs).zip(&strip.caps).enumerate()
            {
                let distance = capped((ours.load(simd) - theirs.load(simd)).abs(), cap.load(simd));
                let distance = self.with_others(strip, pack, [query, pair.other], distance);
                each(number, pack, self.changed(pair, distance).max(0.0));
            }
        }
    }

    /// Calls `each` with every pair's item and its R in one of the panel's packs of lanes. An
    /// unrelated pair may come out below 0.
    #[inline(always)]
    pub(crate) fn relate_pack<S: Simd, T>(
        &self,
        simd: S,
        pack: usize,
        query: usize,
        pairs: impl Iterator<Item = (Pair, T)>,
        mut each: impl FnMut(T, f64x8<S>),
    ) {
        let Some(strip) = self.strips.get(pack / STRIP_PACKS) else {
            for (pair, item) in pairs {
                each(item, f64x8::splat(simd, pair.related));
            }
            return;
        };
        let (pack, packs) = (pack % STRIP_PACKS, strip.packs);
        let points = &strip.points[pack..];
        let (ours, cap) = (points[query * packs].load(simd), strip.caps[pack].load(simd));
        if self.dropping || !strip.others.is_empty() {
            for (pair, item) in pairs {
                let distance = capped((ours - points[pair.other * packs].load(simd)).abs(), cap);
                let distance = self.with_others(strip, pack, [query, pair.other], distance);
                each(item, self.changed(pair, distance));
            }
            return;
        }
        with_norm!(self.tnorm, N => for (pair, item) in pairs {
            let distance = capped((ours - points[pair.other * packs].load(simd)).abs(), cap);
            each(item, narrowed(N::KIND, f64x8::splat(simd, pair.related), distance));
        })
    }

    /// Enters the distances between two positions in the lanes of `pack` that are no axes.
    #[inline(always)]
    fn with_others<S: Simd>(
        &self,
        strip: &Strip,
        pack: usize,
        [query, other]: [usize; 2],
        mut distance: f64x8<S>,
    ) -> f64x8<S> {
        for &(lane, column) in strip.others.iter().filter(|(lane, _)| lane / LANES == pack) {
            let (i, j) = (self.rows[query] as usize, self.rows[other] as usize);
            distance[lane % LANES] = 1.0 - column.similarity(i, j);
        }
        distance
    }

    /// The pair's relation with each lane's column, at `distance`, added or dropped.
    #[inline(always)]
    fn changed<S: Simd>(&self, pair: Pair, distance: f64x8<S>) -> f64x8<S> {
        let simd = distance.simd;
        let related = f64x8::splat(simd, pair.related);
        match self.dropping {
            true => widened(self.tnorm, related, f64x8::splat(simd, pair.farthest), distance),
            false => narrowed(self.tnorm, related, distance),
        }
    }
}

impl<'a> Strip<'a> {
    fn new(job: &Job<'a>, columns: &[usize], rows: &[u32]) -> Result<Self> {
        let packs = columns.len().div_ceil(LANES);
        let mut caps = [Pack([1.0; LANES]); STRIP_PACKS];
        let (mut axes, mut others) = (Vec::<(usize, &Axis)>::new(), Vec::new());
        for (lane, column) in columns.iter().map(|&column| &job.space.columns[column]).enumerate() {
            match column.axis() {
                Some(axis) => {
                    caps[lane / LANES].0[lane % LANES] = axis.cap;
                    axes.push((lane, axis));
                }
                None => others.push((lane, column)),
            }
        }
        let mut points = Buffer::zeroed(rows.len() * packs)?;
        // Lanes without an axis read any column and scale it by 0; `others` overrides them.
        let mut sources = [(&job.space.weights[..], 0.0, 0.0); STRIP_LANES];
        for &(lane, axis) in &axes {
            sources[lane] = (&axis.values[..], axis.center, axis.scale);
        }
        const CHUNK: usize = 1024;
        let chunks = points.par_chunks_mut(CHUNK * packs).zip(rows.par_chunks(CHUNK));
        chunks.try_for_each(|(points, rows)| {
            for (pack, sources) in sources.as_chunks::<LANES>().0[..packs].iter().enumerate() {
                let values = sources.map(|source| &source.0[..job.space.weights.len()]);
                let (center, scale) =
                    (sources.map(|source| source.1), sources.map(|source| source.2));
                for (points, &row) in points.chunks_exact_mut(packs).zip(rows) {
                    let point = |k: usize| (values[k][row as usize] - center[k]) * scale[k];
                    points[pack] = Pack(std::array::from_fn(point));
                }
            }
            job.cancel.check()
        })?;
        let rough = axes.iter().any(|(_, axis)| axis.is_rough());
        Ok(Self { packs, points, caps, rough, others })
    }

    /// The hot loop: weighted sums, or maxima, of the relation with each lane's column added.
    fn fold<S: Simd, N: Norm, const PACKS: usize, const ROUGH: bool, const SUM: bool>(
        &self,
        simd: S,
        query: usize,
        live: &Live,
        weights: &[f64],
        out: &mut [[f64; LANES]],
    ) {
        outlined(
            simd,
            #[inline(always)]
            || {
                let rows = self.points.as_chunks::<PACKS>().0;
                let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
                let (mut ours, mut results) = ([zero; PACKS], [zero; PACKS]);
                for k in 0..PACKS {
                    ours[k] = rows[query][k].load(simd);
                    results[k] = f64x8::load_array_ref(simd, &out[k]);
                }
                for (other, related) in live.pairs() {
                    let theirs = &rows[other];
                    let weight = if SUM { weights[other] } else { 0.0 };
                    for k in 0..PACKS {
                        let mut apart = ours[k] - theirs[k].load(simd);
                        if ROUGH {
                            apart = capped(apart.abs(), self.caps[k].load(simd));
                        }
                        let base = f64x8::splat(simd, related);
                        results[k] = if !SUM {
                            narrowed(N::KIND, base, apart.abs()).max(results[k])
                        } else if N::KIND == TNorm::Product {
                            // The base moves into the weight, which saves a product a pack.
                            joined(N::KIND, one, apart).mul_add(weight * related, results[k])
                        } else {
                            joined(N::KIND, base, apart).mul_add(weight, results[k])
                        };
                    }
                }
                for k in 0..PACKS {
                    results[k].store_array(&mut out[k]);
                }
            },
        )
    }
}
