//! Scores subsets of columns. It is all that a search sees.

#[cfg(test)]
mod tests;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::error::require;
use crate::kernel::{
    self, Apart, Block, Change, Estimates, Job, Level, Pairing, Part, Screen, Space,
};
use crate::measure::{PreparedMeasure, Scale};
use crate::relation::require_columns;
use crate::total::{self, Total, Totals};
use crate::{AnyMeasure, Cancel, Error, Relation, Result, TOLERANCE, Table};

/// Scores subsets of a table's columns under one relation and one measure.
///
/// It runs in the caller's rayon pool, needs memory linear in the table, and gives the same bits
/// for any number of threads. A column that a subset lists twice is applied twice.
///
/// ```
/// # use fuzzyrough::*;
/// let columns = vec![Column::nominal([0, 0, 1, 1]), Column::nominal([0, 1, 0, 0])];
/// let table = Table::new(columns, Target::classes(["no", "yes", "yes", "yes"]))?;
/// let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
/// assert_eq!(evaluator.add_each(&[], &[0, 1])?, [0.5, 0.25]);
/// assert_eq!(evaluator.drop_each(&[0, 1])?, [0.25, 0.5]);
/// assert_eq!(evaluator.score(&[0, 1])?, 1.0);
/// assert_eq!(evaluator.row_values(&[0])?, [0.0, 0.0, 1.0, 1.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Evaluator {
    space: Arc<Space>,
    measure: AnyMeasure,
    prepared: Arc<dyn PreparedMeasure>,
    pub(crate) cancel: Cancel,
    level: Level,
    #[cfg(test)]
    pub(crate) way: Option<kernel::Way>,
    /// The query rows and the reference rows, unless all rows are both.
    apart: Option<Arc<[Vec<u32>; 2]>>,
    /// The total that scores are relative to, computed on first use.
    reference: Arc<OnceLock<Total>>,
    /// The last base, and the rows that it frees of all rivals. Adding columns keeps them free.
    settled: Arc<Mutex<(Vec<usize>, Vec<AtomicBool>)>>,
}

impl Evaluator {
    /// Fits `relation` to the columns of `table`. The `measure` is a
    /// [`Measure`](crate::Measure) or a [`RowMeasure`](crate::RowMeasure).
    pub fn new(table: &Table, relation: Relation, measure: impl Into<AnyMeasure>) -> Result<Self> {
        Self::cancellable(table, relation, measure, Cancel::new())
    }

    /// As [`new`](Self::new), for an evaluator that `cancel` can stop.
    pub fn cancellable(
        table: &Table,
        relation: Relation,
        measure: impl Into<AnyMeasure>,
        cancel: Cancel,
    ) -> Result<Self> {
        Self::over(Arc::new(Space::new(table, &relation, &cancel)?), measure.into(), cancel)
    }

    /// An evaluator for another measure, which shares this one's table, relation and [`Cancel`].
    pub fn with_measure(&self, measure: impl Into<AnyMeasure>) -> Result<Self> {
        Self::over(self.space.clone(), measure.into(), self.cancel.clone())
    }

    fn over(space: Arc<Space>, measure: AnyMeasure, cancel: Cancel) -> Result<Self> {
        let prepared = measure.prepare(&space, Pairing::new(&space.table, None))?;
        let (reference, settled) = Default::default();
        Ok(Self {
            space,
            measure,
            prepared,
            cancel,
            level: Level::new(),
            #[cfg(test)]
            way: None,
            apart: None,
            reference,
            settled,
        })
    }

    /// The mean membership of the rows in the lower approximation of `column`'s relation by that
    /// of `subset`. The evaluator's measure must be the dependency.
    #[cfg(feature = "python")]
    pub(crate) fn dependency_of(&self, column: usize, subset: &[usize]) -> Result<f64> {
        require_columns(&[column], self.space.columns.len())?;
        let aimed = Self { space: Arc::new(self.space.aimed_at(column)), ..self.clone() };
        Ok(aimed.mean(aimed.totals(subset, Change::Keep, Part::WHOLE)?[0]))
    }

    /// The measure that it scores by.
    pub fn measure(&self) -> &AnyMeasure {
        &self.measure
    }

    /// The columns that tell any two rows apart. The others are constant.
    pub fn candidates(&self) -> Vec<usize> {
        let columns = &self.space.columns;
        (0..columns.len()).filter(|&column| !columns[column].is_constant()).collect()
    }

    /// The score of one subset.
    pub fn score(&self, subset: &[usize]) -> Result<f64> {
        Ok(self.scores(subset, Change::Keep)?[0])
    }

    /// The score of all columns together.
    pub fn full_score(&self) -> Result<f64> {
        match self.prepared.scale() {
            Scale::OfFullSet => self.reference().map(|_| 1.0),
            _ => self.score(&self.candidates()),
        }
    }

    /// The score of `base` with each of `candidates` added, in one pass.
    pub fn add_each(&self, base: &[usize], candidates: &[usize]) -> Result<Vec<f64>> {
        self.scores(base, Change::Add { columns: candidates, shuffle: None })
    }

    /// The score of `base` without each of its columns, in one pass.
    pub fn drop_each(&self, base: &[usize]) -> Result<Vec<f64>> {
        self.scores(base, Change::Drop)
    }

    /// What each row contributes to the score of `subset`, before weighting and scaling.
    ///
    /// For the dependency, OWA and VQRS measures this is its membership in the positive region.
    pub fn row_values(&self, subset: &[usize]) -> Result<Vec<f64>> {
        self.part_of_row_values(subset, Part::WHOLE)
    }

    /// As [`row_values`](Self::row_values), for each of `queries`, from the `references` alone.
    ///
    /// To judge new rows by known ones, put both in one table. A row is never compared with its
    /// own unit. Widths, and the target's mean and spread, remain those of the whole table.
    ///
    /// ```
    /// # use fuzzyrough::*;
    /// let table = Table::new(vec![Column::nominal([0, 1, 0, 0])], Target::classes([0, 1, 0, 1]))?;
    /// let evaluator = Evaluator::new(&table, Relation::default(), Measure::Dependency)?;
    /// assert_eq!(evaluator.row_values_against(&[0], &[2, 3], &[0, 1])?, [1.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn row_values_against(
        &self,
        subset: &[usize],
        queries: &[usize],
        references: &[usize],
    ) -> Result<Vec<f64>> {
        let values = self.against(queries, references)?.row_values(subset)?;
        Ok(queries.iter().map(|&row| values[row]).collect())
    }

    /// An evaluator whose totals are those of `queries`, each compared with `references`.
    pub(crate) fn against(&self, queries: &[usize], references: &[usize]) -> Result<Self> {
        let checked = |rows: &[usize]| -> Result<Vec<u32>> {
            for &row in rows {
                require(row < self.space.table.rows(), "a row", "within the table", row as f64)?;
            }
            Ok(rows.iter().map(|&row| row as u32).collect())
        };
        let apart = Some(Arc::new([checked(queries)?, checked(references)?]));
        let (reference, settled) = Default::default();
        let evaluator = Self { apart, reference, settled, ..self.clone() };
        let prepared = self.measure.prepare(&self.space, evaluator.pairing())?;
        Ok(Self { prepared, ..evaluator })
    }

    fn pairing(&self) -> Pairing<'_> {
        let apart =
            self.apart.as_deref().map(|[queries, references]| Apart { queries, references });
        Pairing::new(&self.space.table, apart)
    }

    /// See [`totals_or_bounds`](Self::totals_or_bounds).
    pub(crate) fn scores_or_bounds(
        &self,
        base: &[usize],
        change: Change,
        contenders: Option<usize>,
    ) -> Result<(Vec<f64>, bool)> {
        let (totals, are_bounds) = self.totals_or_bounds(base, change, Part::WHOLE, contenders)?;
        Ok((self.finish(&totals)?, are_bounds))
    }

    fn scores(&self, base: &[usize], change: Change) -> Result<Vec<f64>> {
        self.finish(&self.totals(base, change, Part::WHOLE)?)
    }

    /// Rows outside `part` are left at 0.
    pub(crate) fn part_of_row_values(&self, subset: &[usize], part: Part) -> Result<Vec<f64>> {
        let weights = &self.space.weights;
        let values = Mutex::new(vec![0.0; weights.len()]);
        self.run(subset, Change::Keep, part, None, &|block| {
            let mut values = values.lock().unwrap_or_else(PoisonError::into_inner);
            for (k, row) in block.rows.iter().map(|&row| row as usize).enumerate() {
                let lanes = block.row(k);
                values[row] = lanes.map(|lane| self.prepared.value(row, weights[row], lane)).sum();
            }
        })?;
        Ok(values.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// Each lane's weighted sum of row values over `part`. The parts add up to the whole exactly.
    pub(crate) fn totals(&self, base: &[usize], change: Change, part: Part) -> Result<Vec<Total>> {
        Ok(self.totals_or_bounds(base, change, part, None)?.0)
    }

    /// As [`totals`](Self::totals), for a caller that needs only about so many `contenders` exactly.
    /// If that saves time, it returns true, with totals that are no worse than the real ones.
    pub(crate) fn totals_or_bounds(
        &self,
        base: &[usize],
        change: Change,
        part: Part,
        contenders: Option<usize>,
    ) -> Result<(Vec<Total>, bool)> {
        let Space { weights, columns, .. } = &*self.space;
        let bounded = self.prepared.bounded().zip(contenders);
        let totals = Totals::new(change.lanes(base));
        let bounds = Totals::new(bounded.map_or(0, |_| columns.len()));
        let bound = |estimates: &Estimates| {
            let Some((measure, _)) = bounded else { return };
            bounds.add(&estimates.block.lanes, |sums| {
                measure.add_estimates(self.level, estimates, weights, sums)
            });
        };
        let screen = bounded.map(|(_, contenders)| Screen { contenders, sink: &bound });
        let refused = OnceLock::new();
        let is_screened = self.run(base, change, part, screen, &|block| {
            totals.add(&block.lanes, |sums| {
                if let Err(error) = self.prepared.add_block(self.level, block, weights, sums) {
                    refused.get_or_init(|| error);
                }
            });
        })?;
        refused.into_inner().map_or(Ok(()), Err)?;
        if !is_screened {
            return Ok((totals.into_inner(), false));
        }
        let bounds = bounds.into_inner();
        Ok((change.added().iter().map(|&column| bounds[column]).collect(), true))
    }

    /// Turns whole totals into scores.
    pub(crate) fn finish(&self, totals: &[Total]) -> Result<Vec<f64>> {
        let (scale, reference) = (self.prepared.scale(), self.reference()?);
        let score = |&total| match scale {
            Scale::Absolute => self.mean(total),
            Scale::OfFullSet => (total::float(total) / reference).min(1.0),
            Scale::Skill => 1.0 - total::float(total) / reference,
        };
        Ok(totals.iter().map(score).collect())
    }

    fn mean(&self, total: Total) -> f64 {
        total::float(total) / self.space.total_weight
    }

    /// The subset that scores are relative to, if they are.
    pub(crate) fn reference_subset(&self) -> Option<Vec<usize>> {
        match self.prepared.scale() {
            Scale::Absolute => None,
            Scale::OfFullSet => Some(self.candidates()),
            Scale::Skill => Some(Vec::new()),
        }
    }

    /// Takes the total of the reference subset from a caller that computed it in parts.
    pub(crate) fn set_reference(&self, total: Total) -> Total {
        *self.reference.get_or_init(|| total)
    }

    fn reference(&self) -> Result<f64> {
        let total = match self.reference.get() {
            Some(&total) => total,
            None => match self.reference_subset() {
                Some(subset) => {
                    self.set_reference(self.totals(&subset, Change::Keep, Part::WHOLE)?[0])
                }
                None => return Ok(1.0),
            },
        };
        if self.is_relative_to_full_set() && self.mean(total) <= TOLERANCE {
            return Err(Error::EmptyPositiveRegion);
        }
        Ok(total::float(total))
    }

    pub(crate) fn is_relative_to_full_set(&self) -> bool {
        self.prepared.scale() == Scale::OfFullSet
    }

    fn run(
        &self,
        base: &[usize],
        change: Change,
        part: Part,
        screen: Option<Screen>,
        sink: &(dyn Fn(&Block) + Sync),
    ) -> Result<bool> {
        let (space, reduction) = (&*self.space, self.prepared.reduction());
        require_columns(base, space.columns.len())?;
        let (level, cancel) = (self.level, &self.cancel);
        let (needs_rivals, settled) = (self.prepared.needs_rivals(), None);
        let job = Job {
            space,
            pairing: self.pairing(),
            base,
            change,
            reduction,
            part,
            level,
            cancel,
            settled,
            needs_rivals,
            sink,
            screen,
            #[cfg(test)]
            way: self.way,
        };
        require_columns(change.added(), space.columns.len())?;
        if !needs_rivals || matches!(change, Change::Keep | Change::Drop) {
            return kernel::run(&job);
        }
        // The flags are taken out, so that calls from other threads neither wait nor share them.
        let cache = || self.settled.lock().unwrap_or_else(PoisonError::into_inner);
        let (last_base, mut settled) = std::mem::take(&mut *cache());
        if !base.starts_with(&last_base) {
            settled.clear();
        }
        settled.resize_with(space.table.rows(), AtomicBool::default);
        let outcome = kernel::run(&Job { settled: Some(&settled), ..job });
        *cache() = (base.to_vec(), settled);
        outcome
    }
}

impl std::fmt::Debug for Evaluator {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Evaluator")
            .field("rows", &self.space.table.rows())
            .field("columns", &self.space.columns.len())
            .field("measure", &self.measure)
            .finish_non_exhaustive()
    }
}
