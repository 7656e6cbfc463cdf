//! Fuzzy connectives and quantifiers.

mod connective;
mod quantifier;

pub use connective::{Implicator, TNorm};
pub use quantifier::Quantifier;

/// Two scores or shares this close count as equal, in every tie, threshold and stopping rule.
pub const TOLERANCE: f64 = 1e-12;
