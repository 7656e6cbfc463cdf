//! Reductions under columns whose relation is equality, in O(n) a lane, by refining partitions.

use rayon::prelude::*;

use crate::Result;
use crate::kernel::job::{Change, Job};
use crate::kernel::results::{Reduction, Results};

pub(crate) fn applies(job: &Job) -> bool {
    let added = job.change.added();
    matches!(
        job.reduction,
        Reduction::Conflict(_) | Reduction::ClassConflicts | Reduction::ClassSums
    ) && job.pairing.is_plain()
        && job.space.target.is_none()
        && job.base.iter().chain(added).all(|&column| job.space.columns[column].crisp().is_some())
}

pub(crate) fn run(job: &Job) -> Result<()> {
    let rows = job.space.table.rows();
    let whole = Partition { labels: vec![0; rows], count: 1 };
    let refine = |partition: &Partition, &column: &usize| {
        job.cancel.check().map(|()| partition.grouped().meet(&Partition::of(job, column, None)))
    };
    let each_lane = |partition: &(dyn Fn(usize) -> Partition + Sync)| {
        let lanes = job.part.of(job.change.lanes(job.base));
        lanes.par_iter().try_for_each_init(Results::default, |results, &lane| {
            job.cancel.check()?;
            reduce(job, &partition(lane), results);
            job.emit_lane(lane, results);
            Ok(())
        })
    };
    let base = || job.base.iter().try_fold(whole.clone(), |so_far, column| refine(&so_far, column));
    match job.change {
        Change::Keep => {
            let base = base()?;
            each_lane(&|_| base.clone())
        }
        Change::Add { columns, shuffle } => {
            let base = base()?.grouped();
            each_lane(&|lane| base.meet(&Partition::of(job, columns[lane], shuffle)))
        }
        Change::AddGroups { .. } => unreachable!("the plan makes a job of each group"),
        Change::Drop => {
            // Without one column, the partition is the meet of those before and those after it.
            let running = |columns: &mut dyn Iterator<Item = &usize>| {
                let mut partitions = vec![whole.clone()];
                for column in columns {
                    partitions.push(refine(&partitions[partitions.len() - 1], column)?);
                }
                Ok(partitions)
            };
            let (before, after): (Result<_>, Result<_>) = rayon::join(
                || running(&mut job.base.iter()),
                || running(&mut job.base.iter().rev()),
            );
            let (before, after) = (before?, after?);
            each_lane(&|lane| before[lane].grouped().meet(&after[job.base.len() - 1 - lane]))
        }
    }
}

/// The number of each row's group.
#[derive(Clone)]
struct Partition {
    labels: Vec<u32>,
    count: usize,
}

/// The rows of a partition, group after group.
struct Grouped {
    rows: Vec<u32>,
    ends: Vec<u32>,
}

impl Partition {
    fn of(job: &Job, column: usize, shuffle: Option<&[u32]>) -> Self {
        let axis = job.space.columns[column].crisp().expect("`applies` checked the column");
        let point = axis.points();
        let label = |row: usize| point(shuffle.map_or(row, |rows| rows[row] as usize)) as u32;
        let labels = (0..job.space.table.rows()).map(label).collect();
        Self { labels, count: axis.categories.unwrap_or(1) }
    }

    /// A counting sort.
    fn grouped(&self) -> Grouped {
        let mut ends = vec![0_u32; self.count];
        self.labels.iter().for_each(|&label| ends[label as usize] += 1);
        let mut start = 0;
        for end in &mut ends {
            start += std::mem::replace(end, start);
        }
        let mut rows = vec![0; self.labels.len()];
        for (row, &label) in self.labels.iter().enumerate() {
            rows[ends[label as usize] as usize] = row as u32;
            ends[label as usize] += 1;
        }
        Grouped { rows, ends }
    }
}

impl Grouped {
    fn groups(&self) -> impl Iterator<Item = &[u32]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.rows[start as usize..end as usize])
    }

    /// The partition into rows that share a group in both.
    fn meet(&self, other: &Partition) -> Partition {
        let (mut labels, mut count) = (vec![0; self.rows.len()], 0);
        // For each of the other's groups, one more than the last label given to a row of it.
        let mut given = vec![0; other.count];
        for group in self.groups() {
            let first = count;
            for &row in group {
                let given = &mut given[other.labels[row as usize] as usize];
                if *given <= first {
                    count += 1;
                    *given = count;
                }
                labels[row as usize] = *given - 1;
            }
        }
        Partition { labels, count: count as usize }
    }
}

fn reduce(job: &Job, partition: &Partition, results: &mut Results) {
    let (table, labels) = (&job.space.table, &job.space.table.target.labels);
    results.reset(table.rows(), job.reduction);
    let (mut sums, mut classes) = (vec![0.0; table.target.classes], Vec::new());
    for group in partition.grouped().groups().filter(|group| group.len() > 1) {
        let rows = || group.iter().map(|&row| (row as usize, labels[row as usize] as usize));
        for (row, class) in rows() {
            if sums[class] == 0.0 {
                classes.push(class);
            }
            sums[class] += job.space.weights[row];
        }
        if let Reduction::ClassSums = job.reduction {
            let (mut total, mut squares, mut first, mut second) = (0.0, 0.0, 0.0_f64, 0.0_f64);
            for sum in classes.iter().map(|&class| sums[class]) {
                (total, squares) = (total + sum, squares + sum * sum);
                (first, second) = (first.max(sum), second.max(first.min(sum)));
            }
            for (row, own) in rows().map(|(row, class)| (row, sums[class])) {
                results.own[row] = own - job.space.weights[row];
                results.other[row] = total - own;
                results.squares[row] = squares - own * own;
                results.strongest[row] = if own == first { second } else { first };
            }
        } else if classes.len() > 1 {
            rows().for_each(|(row, _)| results.strongest[row] = 1.0);
            if let Reduction::ClassConflicts = job.reduction {
                rows().for_each(|(row, _)| results.other[row] = (classes.len() - 1) as f64);
            }
        }
        classes.drain(..).for_each(|class| sums[class] = 0.0);
    }
}
