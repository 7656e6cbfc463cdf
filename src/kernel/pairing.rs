//! Which rows are compared with which.

use crate::Table;

/// Each query row is compared with each reference row of another unit.
#[derive(Clone, Copy)]
pub(crate) struct Pairing<'a> {
    /// Without it, all rows are both.
    pub(crate) apart: Option<Apart<'a>>,
    /// Without them, each row is a unit of its own.
    units: Option<&'a [u32]>,
}

/// A row may be in both lists. It is still not compared with itself.
#[derive(Clone, Copy)]
pub(crate) struct Apart<'a> {
    pub(crate) queries: &'a [u32],
    pub(crate) references: &'a [u32],
}

impl<'a> Pairing<'a> {
    pub(crate) fn new(table: &'a Table, apart: Option<Apart<'a>>) -> Self {
        Self { apart, units: table.units.as_deref() }
    }

    /// Whether each row is compared with all rows but itself.
    pub(crate) fn is_plain(self) -> bool {
        self.apart.is_none() && self.units.is_none()
    }

    /// A number below that of the table's rows.
    pub(crate) fn unit(self, row: u32) -> u32 {
        self.units.map_or(row, |units| units[row as usize])
    }
}
