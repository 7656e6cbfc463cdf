//! The tuned code: for every query row and every candidate subset, one reduction over the
//! reference rows.
//!
//! A kernel knows reductions, and never how a measure turns one into a score: results go to the
//! job's sink. A measure tells it only whether rows without a rival may be skipped.
//!
//! # Words
//!
//! | Word | Meaning |
//! |---|---|
//! | query, reference | A row that gets a result, and a row that it is compared with |
//! | unit | Rows that are never compared with each other. By default each row is its own |
//! | rival | A related reference row of another class |
//! | conflict | How strongly a rival is related |
//! | base | The columns that all subsets of a job start from |
//! | lane | One subset: the base with one column or group added, or one column dropped |
//! | pack | Eight lanes, or eight rows, in one vector |
//! | strip | Up to 32 lanes, which stay in registers together |
//! | panel | Up to 256 lanes, which share one search for related rows |
//! | axis, point | A column whose rows lie on a line, and a row's place on it |
//! | rough | An axis with gaps or a cap, whose distance is more than a subtraction |
//! | leaf | Up to 32 neighbouring rows, at the bottom of the tree. Each class has its own tree |
//! | mixed | One tree for all rows: under a continuous target, or many small classes |
//! | likeness | The relation on the target, which tells the rivals in a mixed tree |
//! | side | One sum for each row and lane. A continuous target needs two |
//! | position, place | A row's number in the tree's order, and within its leaf |
//! | open | The rows of a leaf that still search, as bits |
//! | reach | The base relation from a row to a leaf, or at best to a branch |
//! | floor | A relation below which no row can raise a maximum |
//! | settled | A row that the base has freed of rivals, so that later steps skip it |
//! | coarse | The table rounded to 16 bits |
//! | sketch, outline | A tree's own points, and its boxes, in 16 bits |
//! | screen | To estimate all lanes on the coarse table, with proven margins |
//! | block, sink | The results of some rows for some lanes, and the function that takes them |
//! | part | A share of a job, for one of several machines |
//!
//! # Routes
//!
//! | Route | Serves |
//! |---|---|
//! | `partition` | Columns whose relation is equality, in O(n) a lane |
//! | `sweep` | A single column, in O(n log n) |
//! | `outward` | Ranked conflicts under a single column, without sorting them |
//! | `pairs` | Any job: it lists the related pairs, and each updates a whole panel |
//! | `dense` | Sums where most pairs are related: it compares whole leaves |
//! | `mirrored` | The same under weights by class, computing each pair once for both its rows |
//! | `nearest` | The largest conflict: it searches for each row's nearest rivals |
//! | `screen` | Sums and conflicts, for a caller that wants only the best lanes |
//!
//! [`plan`] takes the first three where they apply, which needs the plain [`Pairing`]. The others
//! work on a tree over the base, and [`cost`] chooses among them. Where sharing that tree does
//! not pay, [`plan`] makes a job of each lane.
//!
//! # Layers
//!
//! Each module imports only from those before it: [`simd`], [`coarse`], [`space`], [`pairing`],
//! [`results`], [`job`], [`index`], [`layout`], [`routes`], [`cost`], [`plan`].

mod coarse;
mod cost;
mod index;
mod job;
mod layout;
mod pairing;
mod plan;
mod results;
mod routes;
pub(crate) mod simd;
mod space;

pub(crate) use coarse::STRIP;
pub(crate) use fearless_simd::Level;
#[cfg(test)]
pub(crate) use job::Way;
pub(crate) use job::{Change, Job, Part, Screen};
pub(crate) use pairing::{Apart, Pairing};
pub(crate) use plan::run;
pub(crate) use results::{Block, Estimates, Margin, Reduced, Reduction};
pub(crate) use space::Space;
