//! Puts the cells of every column on one scale, on which outliers and skew do no harm.

use std::hint::select_unpredictable;

/// Two numbers are at most this far apart, and a missing cell is this far from every number.
pub(crate) const NUMERIC_CAP: f32 = 3.0;
/// Two categories are this far apart: a little more than two numbers are on average.
pub(crate) const NOMINAL_CAP: f32 = 1.5;
/// The point of a missing cell, beyond the reach of every number.
pub(crate) const GAP: f32 = 99.0;

/// So many cells fix every rank to within about 1.5%.
const SAMPLE: usize = 1024;
/// The scale is exact at so many quantiles, and straight between them.
const KNOTS: usize = 64;
/// This share of each tail is pulled in before the mean and the deviation are taken.
const TAIL: f64 = 0.005;
const LARGEST_Z: f64 = 4.0;
/// √12, which gives ranks the deviation 1.
const RANK_SPAN: f64 = 3.46;

/// From a number to its point: the mean of its z-score and its scaled rank.
pub(crate) struct Scale {
    /// Ascending halves of values, whose differences cannot overflow.
    pub(crate) knots: Vec<f64>,
    pub(crate) points: Vec<f64>,
}

impl Scale {
    /// A value that is not finite is a gap.
    pub(crate) fn of(values: &[f64]) -> Self {
        let sample = sorted_sample(values);
        let (Some(&first), Some(&last)) = (sample.first(), sample.last()) else {
            return Self { knots: vec![0.0], points: vec![0.0] };
        };
        // The extremes of all cells, since the sample may lack a rare value.
        let (low, high) = values.iter().fold((first, last), |(low, high), &value| {
            let half = if value.is_finite() { value / 2.0 } else { low };
            (if half < low { half } else { low }, if half > high { half } else { high })
        });
        let tail = (TAIL * sample.len() as f64).ceil() as usize;
        let inner = [tail.min((sample.len() - 1) / 2), (sample.len() - 1).saturating_sub(tail)];
        let inner = [sample[inner[0]], sample[inner[1].max(inner[0])]];
        let quantiles = (1..KNOTS).map(|k| sample[k * sample.len() / KNOTS]);
        let mut knots: Vec<f64> = quantiles.chain(inner).chain([low, high]).collect();
        knots.sort_unstable_by(f64::total_cmp);
        knots.dedup();

        let z_score = z_score(&sample, inner);
        let point = |&knot: &f64| {
            let ends =
                sample.partition_point(|&x| x < knot) + sample.partition_point(|&x| x <= knot);
            (z_score(knot) + RANK_SPAN * (ends as f64 / (2 * sample.len()) as f64 - 0.5)) / 2.0
        };
        Self { points: knots.iter().map(point).collect(), knots }
    }

    pub(crate) fn place(&self, values: &[f64], out: &mut [f32]) {
        const BATCH: usize = 16;
        let (knots, points, last) = (&self.knots, &self.points, self.knots.len() - 1);
        for (out, values) in out.chunks_mut(BATCH).zip(values.chunks(BATCH)) {
            let mut halves = [0.0; BATCH];
            halves.iter_mut().zip(values).for_each(|(half, x)| *half = (x / 2.0).max(knots[0]));
            // Binary searches in step, so that none waits for its own last load.
            let (mut places, mut size) = ([0; BATCH], knots.len());
            while size > 1 {
                let step = size / 2;
                for (place, &half) in places.iter_mut().zip(&halves) {
                    *place =
                        select_unpredictable(knots[*place + step] <= half, *place + step, *place);
                }
                size -= step;
            }
            for ((out, value), (below, half)) in
                out.iter_mut().zip(values).zip(places.into_iter().zip(halves))
            {
                let above = last.min(below + 1);
                let share = (half - knots[below]) / (knots[above] - knots[below]);
                let rise = if below < last { share * (points[above] - points[below]) } else { 0.0 };
                *out = if value.is_finite() { (points[below] + rise) as f32 } else { GAP };
            }
        }
    }
}

/// Whole numbers that order as the floats do sort faster.
pub(crate) fn sorted(values: Vec<f64>) -> Vec<f64> {
    let flip = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    let mut keys = Vec::from_iter(values.into_iter().map(|x| flip(x.to_bits() as i64)));
    keys.sort_unstable();
    keys.into_iter().map(|key| f64::from_bits(flip(key) as u64)).collect()
}

/// Halves of up to [`SAMPLE`] cells that are present.
fn sorted_sample(values: &[f64]) -> Vec<f64> {
    let mut sample: Vec<f64> = values.iter().filter(|x| x.is_finite()).map(|x| x / 2.0).collect();
    if sample.len() > SAMPLE {
        // An irrational stride, so that no period in the rows can bias the sample.
        let at = |k: usize| (k as f64 * 0.618_033_988_749_895).fract() * sample.len() as f64;
        sample = (0..SAMPLE).map(|k| sample[at(k) as usize]).collect();
    }
    sorted(sample)
}

fn z_score(sample: &[f64], [low, high]: [f64; 2]) -> impl Fn(f64) -> f64 + use<> {
    // In units of the inner range, squares can neither overflow nor vanish.
    let unit = move |value: f64| (value - low) / (high - low);
    let tame = || sample.iter().map(|&value| unit(value).clamp(0.0, 1.0));
    let mean = tame().sum::<f64>() / sample.len() as f64;
    let deviation = (tame().map(|x| (x - mean).powi(2)).sum::<f64>() / sample.len() as f64).sqrt();
    move |value| match low < high {
        true => ((unit(value) - mean) / deviation).clamp(-LARGEST_Z, LARGEST_Z),
        // Nearly all cells are equal, so any other is far out.
        false => LARGEST_Z * (f64::from(value > low) - f64::from(value < low)),
    }
}

/// Writes a column's points, and returns its cap. One without a scale holds the codes of categories.
pub(crate) fn place(values: &[f64], scale: Option<&Scale>, out: &mut [f32]) -> f32 {
    if let Some(scale) = scale {
        scale.place(values, out);
        return NUMERIC_CAP;
    }
    // Any two codes are then further apart than the cap.
    out.iter_mut().zip(values).for_each(|(out, code)| *out = 2.0 * *code as f32);
    NOMINAL_CAP
}
