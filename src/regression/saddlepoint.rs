//! The tail of a weighted sum of independent draws, where the normal curve would be far too thin.

/// A distribution with the mean 0.
pub(crate) struct Draws {
    /// Each value, with its chance.
    values: Vec<(f64, f64)>,
    ends: (f64, f64),
    /// The second, third and fourth.
    cumulants: [f64; 3],
}

impl Draws {
    /// From values with their counts.
    pub(crate) fn new(mut values: Vec<(f64, f64)>) -> Self {
        values.retain(|&(_, count)| count > 0.0);
        let total: f64 = values.iter().map(|(_, count)| count).sum();
        let mean = values.iter().map(|(value, count)| value * count).sum::<f64>() / total;
        values
            .iter_mut()
            .for_each(|(value, count)| (*value, *count) = (*value - mean, *count / total));
        let moment =
            |power| values.iter().map(|(value, chance)| chance * value.powi(power)).sum::<f64>();
        let cumulants = [moment(2), moment(3), moment(4) - 3.0 * moment(2).powi(2)];
        let ends = values.iter().fold((0.0, 0.0), |(low, high), &(x, _)| (x.min(low), x.max(high)));
        Self { values, ends, cumulants }
    }

    /// K(u) = log E exp(u X), and its first two derivatives.
    fn generating(&self, u: f64) -> [f64; 3] {
        if u.abs() * self.ends.1.max(-self.ends.0) < 0.5 {
            let [a, b, c] = self.cumulants;
            let value = u * u * (a / 2.0 + u * (b / 6.0 + u * c / 24.0));
            return [value, u * (a + u * (b / 2.0 + u * c / 6.0)), a + u * (b + u * c / 2.0)];
        }
        let peak = if u > 0.0 { self.ends.1 } else { self.ends.0 };
        let [mut total, mut first, mut second] = [0.0; 3];
        for &(value, chance) in &self.values {
            let (offset, tilted) = (value - peak, chance * libm::exp(u * (value - peak)));
            [total, first, second] =
                [total + tilted, first + tilted * offset, second + tilted * offset * offset];
        }
        let mean = first / total;
        [libm::log(total) + u * peak, mean + peak, second / total - mean * mean]
    }
}

/// So many draws from one distribution, each times this weight.
pub(crate) struct Part<'a> {
    pub(crate) count: f64,
    pub(crate) weight: f64,
    pub(crate) draws: &'a Draws,
}

/// The z-score whose upper tail is the chance that the `parts` add up to `z` or more. Their
/// sum has the variance 1.
///
/// With K′(t) = z, r = √(2 (t z − K(t))) and u = t √K″(t), it is r + log(u / r) / r, after
/// Barndorff-Nielsen. That fails at the largest possible sum, where Chernoff's bound, a tail of at
/// most exp(−r² / 2), takes over.
pub(crate) fn z_score(z: f64, parts: &[Part]) -> f64 {
    let generating = |t: f64| {
        parts.iter().fold([0.0; 3], |[value, slope, bend], Part { count, weight, draws }| {
            let [a, b, c] = draws.generating(t * weight);
            [value + count * a, slope + count * weight * b, bend + count * weight * weight * c]
        })
    };
    // Newton's steps, within a bracket that each one narrows.
    let (mut low, mut high, mut t) = (0.0, 20.0 * z, z);
    let [value, _, bend] = loop {
        let found @ [_, slope, bend] = generating(t);
        if slope < z {
            low = t
        } else {
            high = t
        }
        let next = t + (z - slope) / bend;
        if (next - t).abs() < 1e-3 * t || high - low < 1e-3 * t || !slope.is_finite() {
            break found;
        }
        t = if low < next && next < high { next } else { (low + high) / 2.0 };
    };
    let r = (2.0 * (t * z - value)).max(1e-9).sqrt();
    let corrected = r + libm::log(t * bend.max(1e-300).sqrt() / r) / r;
    // The z-score of a tail of exp(−r² / 2) is at least this.
    let bound = (r * r - libm::log(std::f64::consts::TAU * (1.0 + r * r))).max(0.0).sqrt();
    corrected.max(bound)
}
