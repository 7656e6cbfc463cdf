//! How the values of one column are compared.

use crate::Result;
use crate::error::require;

/// The distance at which two numbers stop being similar. Missing cells and weights play no part.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Width {
    /// A multiple of the column's sample standard deviation.
    Sigma(f64),
    /// A multiple of the column's range.
    Range(f64),
}

/// How similarity falls with the distance d between two numbers, for a width h.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// max(0, 1 − d/h)
    Triangular,
    /// exp(−d²/2h²)
    Gaussian,
    /// max(0, 1 − d²/h²). Under the Łukasiewicz t-norm, these add up to a Euclidean distance.
    Quadratic,
}

/// How two membership vectors of a fuzzy-valued column are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// 1 minus the mean absolute difference.
    Hamming,
    /// The sum of the minima over the sum of the maxima; 1 for two zero vectors.
    MaxMin,
}

/// The similarity of two cells of a column. Each kind of column uses the settings that apply to it.
///
/// The default is Cornelis and Jensen's: triangular, one standard deviation wide, with unequal
/// categories unrelated.
///
/// ```
/// # use fuzzyrough::*;
/// let soft = Similarity::default().with_width(Width::Sigma(3.0))?.with_mismatch(1.0 / 3.0)?;
/// assert!(soft.with_width(Width::Range(0.0)).is_err());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Similarity {
    pub(super) width: Width,
    pub(super) shape: Shape,
    pub(super) mismatch: f64,
    pub(super) overlap: Overlap,
    pub(super) closure: bool,
}

impl Default for Similarity {
    fn default() -> Self {
        Self {
            width: Width::Sigma(1.0),
            shape: Shape::Triangular,
            mismatch: 0.0,
            overlap: Overlap::Hamming,
            closure: false,
        }
    }
}

impl Similarity {
    /// Sets the width of numeric columns. The multiple must be finite and at least 1e-6.
    pub fn with_width(self, width: Width) -> Result<Self> {
        let (Width::Sigma(multiple) | Width::Range(multiple)) = width;
        // Cells are stored in units of the width, which a narrower one would leave too few digits.
        let usable = multiple >= 1e-6 && multiple.is_finite();
        require(usable, "width", "finite and at least 1e-6", multiple)?;
        Ok(Self { width, ..self })
    }

    /// Sets the shape for numeric columns.
    pub fn with_shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Sets λ, the similarity of two different categories. Needs 0 ≤ λ < 1.
    pub fn with_mismatch(self, mismatch: f64) -> Result<Self> {
        require((0.0..1.0).contains(&mismatch), "mismatch", "at least 0 and below 1", mismatch)?;
        Ok(Self { mismatch, ..self })
    }

    /// Sets the comparison for fuzzy-valued columns.
    pub fn with_overlap(self, overlap: Overlap) -> Self {
        Self { overlap, ..self }
    }

    /// Replaces the column's relation by its max-min transitive closure.
    ///
    /// A missing cell is fully similar to every other, so the closure of a numeric or
    /// fuzzy-valued column with one relates all rows. A fuzzy-valued column may have up to
    /// 50,000 rows.
    pub fn with_closure(self, closure: bool) -> Self {
        Self { closure, ..self }
    }
}
