//! Finds the rows that the base columns relate, without comparing all pairs.

mod arrange;
pub(super) mod branch;
pub(super) mod classes;
pub(super) mod exclusion;
pub(super) mod likeness;
mod outline;
pub(super) mod reach;
pub(super) mod settled;
pub(super) mod sketch;
pub(super) mod tree;
pub(super) mod walk;
