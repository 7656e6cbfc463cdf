//! The fitted coefficients of the cost model.

/// A route, and what it pays for: `DenseRowLane` is paid once for each row and each lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Term {
    Call,
    VisitAxis,
    PairsRow,
    PairsRowPack,
    PairsVisit,
    PairsPairPack,
    NearestRow,
    NearestRowLane,
    NearestVisitLane,
    DenseRow,
    DenseRowLane,
    DenseVisit,
    DenseVisitLane,
    ScreenRow,
    ScreenRowStrip,
    ScreenVisit,
    ScreenSketchedVisit,
    ScreenVisitStrip,
    ScreenStep,
    ScreenScaledStep,
}

/// In the order of [`Term`].
pub(super) const NANOSECONDS: [(Term, f64); 20] = [
    (Term::Call, 35_000.0),
    (Term::VisitAxis, 1.2),
    (Term::PairsRow, 60.0),
    (Term::PairsRowPack, 50.0),
    (Term::PairsVisit, 50.0),
    (Term::PairsPairPack, 0.65),
    (Term::NearestRow, 90.0),
    (Term::NearestRowLane, 3.6),
    (Term::NearestVisitLane, 2.5),
    (Term::DenseRow, 120.0),
    (Term::DenseRowLane, 6.5),
    (Term::DenseVisit, 3.5),
    (Term::DenseVisitLane, 2.3),
    (Term::ScreenRow, 75.0),
    (Term::ScreenRowStrip, 40.0),
    (Term::ScreenVisit, 14.0),
    (Term::ScreenSketchedVisit, 3.0),
    (Term::ScreenVisitStrip, 18.0),
    (Term::ScreenStep, 0.3),
    (Term::ScreenScaledStep, 0.55),
];

impl Term {
    pub(super) fn nanoseconds(self) -> f64 {
        let (term, nanoseconds) = NANOSECONDS[self as usize];
        debug_assert_eq!(term, self);
        nanoseconds
    }
}

/// What each term costs. A route's cost is linear in these, which is what lets them be fitted.
pub(super) trait Price: Fn(Term) -> f64 + Copy {}

impl<F: Fn(Term) -> f64 + Copy> Price for F {}
