//! Copies of the candidates' columns, each in the order that one route reads.

pub(super) mod added;
mod network;
pub(super) mod paired;
pub(super) mod panel;
pub(super) mod ranked;
pub(super) mod rounded;
pub(super) mod sieve;
pub(super) mod sorted;
