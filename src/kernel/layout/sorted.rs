//! A column's rows in ascending order, by a radix sort on short keys.

use crate::relation::Axis;

const DIGIT_BITS: usize = 11;
const DIGITS: usize = 3;

/// A column's rows in ascending order, and those where it is missing.
pub(crate) struct Line {
    pub(crate) points: Vec<f64>,
    pub(crate) rows: Vec<usize>,
    pub(crate) missing: Vec<usize>,
    pub(crate) cap: f64,
}

impl Line {
    pub(crate) fn new(axis: &Axis, rows: usize, shuffle: Option<&[u32]>) -> Self {
        let point_of = axis.points();
        let read = |row| point_of(shuffle.map_or(row, |shuffle| shuffle[row] as usize));
        let unsorted: Vec<f64> = (0..rows).map(read).collect();
        let missing = (0..rows).filter(|&row| axis.has_gaps && unsorted[row].is_nan()).collect();
        let rows = ascending(&unsorted);
        let points = rows.iter().map(|&row| unsorted[row]).collect();
        Self { points, rows, missing, cap: axis.cap }
    }
}

/// The rows whose points are not NaN, lowest first.
fn ascending(points: &[f64]) -> Vec<usize> {
    let lowest = points.iter().fold(f64::INFINITY, |low, &x| if x < low { x } else { low });
    // The bits of floats that are not negative are in the order of their values.
    let key = |row: usize| u64::from(((points[row] - lowest) as f32).abs().to_bits()) << 32;
    let mut keyed = Vec::with_capacity(points.len());
    let present = (0..points.len()).filter(|&row| !points[row].is_nan());
    keyed.extend(present.map(|row| key(row) | row as u64));

    let digit =
        |keyed: u64, k: usize| (keyed >> (32 + k * DIGIT_BITS)) as usize % (1 << DIGIT_BITS);
    let mut starts = [[0_u32; 1 << DIGIT_BITS]; DIGITS];
    for &keyed in &keyed {
        (0..DIGITS).for_each(|k| starts[k][digit(keyed, k)] += 1);
    }
    let mut moved = vec![0; keyed.len()];
    for (k, starts) in starts.iter_mut().enumerate() {
        starts.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
        for &keyed in &keyed {
            let start = &mut starts[digit(keyed, k)];
            moved[*start as usize] = keyed;
            *start += 1;
        }
        std::mem::swap(&mut keyed, &mut moved);
    }

    let row = |keyed: &u64| *keyed as u32 as usize;
    for tied in keyed.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
        tied.sort_by(|a, b| points[row(a)].total_cmp(&points[row(b)]));
    }
    keyed.iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_a_plain_sort() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let far = [0.0, -1e9, 1e300, -1e300][rng.usize(..4)];
            let point = |_| match rng.usize(..9) {
                0 => f64::NAN,
                1 => far,
                2 => f64::from(rng.i8(-2..3)),
                3 => 1.0 + rng.f64() * 1e-12,
                _ => rng.f64() * 8.0 - 4.0,
            };
            let points: Vec<f64> = (0..300).map(point).collect();
            let mut expected = Vec::from_iter((0..300).filter(|&row| !points[row].is_nan()));
            expected.sort_by(|&a, &b| points[a].total_cmp(&points[b]));
            assert_eq!(ascending(&points), expected);
        }
    }
}
