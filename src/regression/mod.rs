//! The sums over rows behind the learned method's regression and its score test.
//!
//! A [`basis`] gives each column a few terms, and a [`block`] holds some rows of them. Whatever a
//! block computes adds up over blocks, so only one need be spelled out at a time. Each sum
//! is taken by one thread in a fixed order, so the number of threads cannot change a bit.
//!
//! The naive twins are in `tests.rs`, and in `tests/learned/test_sums.py` for the bindings.

pub(crate) mod basis;
pub(crate) mod block;
pub(crate) mod cells;
mod histogram;
pub(crate) mod kriging;
pub(crate) mod least_squares;
mod saddlepoint;
pub(crate) mod score_test;
pub(crate) mod scratch;
pub(crate) mod sums;
#[cfg(test)]
mod tests;
pub(crate) mod whitening;
