//! Verbiest, Cornelis and Herrera, "OWA-FRPS", 2013. Here the queries are the references.

use std::sync::atomic::{AtomicI64, Ordering};

use super::{Owa, Pairs, class_ranges};
use crate::error::require_length;
use crate::{Cancel, Result, TOLERANCE};

impl Pairs<'_> {
    /// Each row's average distance to the rows of other classes, nearest first. The rows are
    /// sorted into classes of the given `sizes`.
    pub(crate) fn qualities(&self, sizes: &[usize], owa: Owa, cancel: &Cancel) -> Result<Vec<f64>> {
        require_length("the list of queries", self.references.count, self.queries.count)?;
        let classes = class_ranges(sizes, self.references.count)?;
        self.map_lines(1, cancel, &|row, line, scratch, out| {
            let own = &classes[classes.partition_point(|members| members.end <= row)];
            let others = &mut scratch.distances;
            others.clear();
            others.extend_from_slice(bytemuck::cast_slice(&line[..own.start]));
            others.extend_from_slice(bytemuck::cast_slice(&line[own.end..]));
            others.sort_unstable();
            out[0] = owa.mean(others.len(), others.iter().map(|&bits| f64::from_bits(bits)));
        })
    }

    /// If the rows are kept one by one, in order: how each changes the count of rows whose nearest
    /// kept row, other than themselves, has their class. The lowest of `numbers` wins a tie.
    pub(crate) fn gains(
        &self,
        classes: &[usize],
        numbers: &[usize],
        cancel: &Cancel,
    ) -> Result<Vec<i64>> {
        for count in [self.queries.count, classes.len(), numbers.len()] {
            require_length("a list of rows", self.references.count, count)?;
        }
        let gains: Vec<AtomicI64> = classes.iter().map(|_| AtomicI64::new(0)).collect();
        self.map_lines(1, cancel, &|row, line, _, _| {
            let (mut least, mut winner, mut is_right) = (f64::INFINITY, usize::MAX, false);
            for (other, &distance) in line.iter().enumerate() {
                if distance > least + TOLERANCE || other == row {
                    continue;
                }
                if distance < least - TOLERANCE || numbers[other] < winner {
                    let was_right = is_right;
                    (winner, is_right) = (numbers[other], classes[other] == classes[row]);
                    let gain = i64::from(is_right) - i64::from(was_right);
                    gains[other].fetch_add(gain, Ordering::Relaxed);
                }
                least = least.min(distance);
            }
        })?;
        Ok(gains.into_iter().map(AtomicI64::into_inner).collect())
    }
}
