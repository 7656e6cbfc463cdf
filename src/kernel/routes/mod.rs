//! The ways to compute a job. A route that serves only some jobs says which in `applies`.

mod blocks;
pub(super) mod dense;
pub(super) mod mirrored;
pub(super) mod nearest;
pub(super) mod outward;
pub(super) mod pairs;
pub(super) mod partition;
pub(super) mod screen;
pub(super) mod sweep;
pub(super) mod unrivalled;
