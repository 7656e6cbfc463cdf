//! Histograms whose bins widen with the size of a number, so that no range need be known beforehand.

use super::saddlepoint::Draws;

#[derive(Clone, Copy, Default)]
pub(crate) struct Bin {
    pub(crate) count: f64,
    pub(crate) sum: f64,
}

/// Each doubling from 2 to the power −`FLOOR` on has 2 to the power `BITS` sizes, and each size a
/// bin for either sign.
#[derive(Clone)]
pub(crate) struct Bins<const FLOOR: u32, const BITS: u32>(Vec<[Bin; 2]>);
/// Their sums are of squares.
pub(crate) type RegressorBins = Bins<2, 1>;
/// Their sums are of absolute values.
pub(crate) type ResidualBins = Bins<12, 2>;

const SIGNS: [f64; 2] = [1.0, -1.0];

impl<const FLOOR: u32, const BITS: u32> Bins<FLOOR, BITS> {
    const SIZES: usize = 1 + ((FLOOR as usize + 14) << BITS);
    const FIRST: u32 = ((127 - FLOOR) << BITS) - 1;

    pub(crate) fn new() -> Self {
        Self(vec![Default::default(); Self::SIZES])
    }

    /// Counts `x`, and adds the `amount` to its bin's sum.
    #[inline(always)]
    pub(crate) fn add(&mut self, x: f64, amount: f64) {
        let bits = (x as f32).to_bits();
        let size = ((bits << 1) >> (24 - BITS)).saturating_sub(Self::FIRST) as usize;
        let bin = &mut self.0[size.min(Self::SIZES - 1)][(bits >> 31) as usize];
        *bin = Bin { count: bin.count + 1.0, sum: bin.sum + amount };
    }

    /// The bins that hold anything, each with its sign.
    pub(crate) fn filled(&self) -> impl Iterator<Item = (f64, Bin)> {
        let bins = self.0.iter().flat_map(|&bins| SIGNS.into_iter().zip(bins));
        bins.filter(|(_, bin)| bin.sum > 0.0)
    }

    fn lower_edge(size: usize) -> f64 {
        match size {
            0 => 0.0,
            _ => f64::from(f32::from_bits((Self::FIRST + size as u32) << (23 - BITS))),
        }
    }
}

impl ResidualBins {
    /// Each residual is split between the edges of its bin, which keeps its mean and can only
    /// thicken the tail. Those that are small for this `variance` are taken as one.
    pub(crate) fn draws(&self, variance: f64) -> Draws {
        let mut values = Vec::new();
        for (side, sign) in SIGNS.into_iter().enumerate() {
            let (mut small, mut carried) = (Bin::default(), 0.0);
            for (size, bins) in self.0.iter().enumerate() {
                let Bin { count, sum } = bins[side];
                let [low, high] = [size, size + 1].map(Self::lower_edge);
                if 4.0 * high * high <= variance {
                    small = Bin { count: small.count + count, sum: small.sum + sum };
                    continue;
                }
                let upper = ((sum - count * low) / (high - low)).clamp(0.0, count);
                values.push((sign * low, carried + count - upper));
                carried = upper;
            }
            values.push((sign * small.sum / small.count.max(1.0), small.count));
        }
        Draws::new(values)
    }
}
