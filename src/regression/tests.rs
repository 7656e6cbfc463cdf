//! Each fast path against a naive twin, on seeded tables.

use std::sync::Arc;

use fastrand::Rng;
use ndarray::{Array2, Axis, ShapeBuilder};

use super::basis::{self, DEGREE};
use super::block::{Block, SQUARES, Shared};
use super::cells::Cells;
use super::kriging::Places;
use super::least_squares::{Factor, Forward, Gram, drop_costs, inverse_cholesky};
use super::saddlepoint::{Draws, Part, z_score};
use super::score_test::{Hypothesis, Rows, test};
use super::scratch::Scratch;
use super::whitening::{Mixes, Stage, whiten};
use crate::Cancel;

const ROWS: usize = 403;
const IS_NOMINAL: [bool; 5] = [false, false, true, false, false];
const COLUMNS: [usize; 5] = [0, 1, 2, 3, 4];

fn noise(rng: &mut Rng, count: usize) -> Vec<f64> {
    (0..count).map(|_| (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0).collect()
}

fn dot<A: Copy + Into<f64>, B: Copy + Into<f64>>(ours: &[A], theirs: &[B]) -> f64 {
    ours.iter().zip(theirs).map(|(&a, &b)| a.into() * b.into()).sum()
}

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * (1.0 + expected.abs()), "{found}, {expected}");
}

/// A number, one with gaps, a category, a rare count and a constant.
fn table(n_rows: usize) -> Array2<f64> {
    let mut rng = Rng::with_seed(0);
    Array2::from_shape_fn((n_rows, COLUMNS.len()), |(_, column)| match column {
        0 => rng.f64(),
        1 if rng.f64() < 0.2 => f64::NAN,
        1 => rng.f64().powi(3),
        2 => f64::from(rng.u8(..4)),
        3 if rng.f64() < 0.1 => f64::from(rng.u8(1..9)),
        3 => 0.0,
        _ => 1.0,
    })
}

fn root(row: u32) -> f32 {
    0.5 + (row % 3) as f32 / 2.0
}

fn blocks(cells: Cells, parts: &[&[u32]], is_on_disk: bool) -> Vec<Block> {
    let (cancel, seeds) = (Cancel::new(), vec![0; cells.shape().0]);
    let fitted = basis::fit(cells, &COLUMNS, &IS_NOMINAL, &seeds, &cancel).unwrap();
    let shared = Arc::new(Shared::new(fitted.shapes, fitted.categories));
    let roots = parts.iter().map(|rows| rows.iter().map(|&row| root(row)).collect()).collect();
    let scratch = is_on_disk.then(|| Scratch::new(&std::env::temp_dir()).unwrap());
    Block::of_parts(&shared, &cells.picker(parts), &COLUMNS, roots, scratch, &cancel).unwrap()
}

fn whole(is_on_disk: bool) -> Block {
    let rows = Vec::from_iter(0..ROWS as u32);
    blocks(Cells::Dense(table(ROWS).view()), &[&rows], is_on_disk).remove(0)
}

fn terms(block: &Block) -> Vec<Vec<f32>> {
    (0..block.n_terms()).map(|term| block.plain(term)).collect()
}

fn taken(terms: &[Vec<f32>], rows: &[u32]) -> Vec<Vec<f32>> {
    terms.iter().map(|term| rows.iter().map(|&row| term[row as usize]).collect()).collect()
}

/// Each row less half the one before it.
fn differences() -> Vec<Stage> {
    let rows = (0..ROWS as u32).flat_map(|row| [row.saturating_sub(1), row]).collect();
    vec![Stage::Neighbours(Mixes { width: 2, rows, weights: [-0.5, 1.0].repeat(ROWS) })]
}

#[test]
fn the_polynomials_of_a_rank_are_orthonormal() {
    let mut polynomials = terms(&whole(false));
    polynomials.remove(1);
    for (i, ours) in polynomials[..DEGREE].iter().enumerate() {
        assert_close(dot(ours, &[1.0; ROWS]), 0.0, 1e-3);
        for (j, theirs) in polynomials[..DEGREE].iter().enumerate() {
            assert_close(dot(ours, theirs) / ROWS as f64, f64::from(i == j), 1e-5);
        }
    }
}

#[test]
fn the_terms_do_not_depend_on_the_parts_or_on_how_the_cells_are_held() {
    // The longer table is read a column at a time.
    for n_rows in [ROWS, 40_000] {
        let by_row = table(n_rows);
        let by_column = Array2::from_shape_fn(by_row.raw_dim().f(), |at| by_row[at]);
        let (mut starts, mut rows, mut values) = (vec![0], Vec::new(), Vec::new());
        for column in by_row.columns() {
            for (row, &cell) in (0..).zip(column).filter(|(_, cell)| **cell != 0.0) {
                rows.push(row);
                values.push(cell);
            }
            starts.push(rows.len() as i64);
        }
        let sparse = Cells::Sparse { n_rows, starts: &starts, rows: &rows, values: &values };
        let mut order = Vec::from_iter(0..n_rows as u32);
        let expected = terms(&blocks(Cells::Dense(by_row.view()), &[&order], false)[0]);
        Rng::with_seed(1).shuffle(&mut order);
        let parts = [&order[..100], &order[100..101], &order[150..]];
        for cells in [Cells::Dense(by_row.view()), Cells::Dense(by_column.view()), sparse] {
            for is_on_disk in [false, true] {
                for (block, rows) in blocks(cells, &parts, is_on_disk).iter().zip(parts) {
                    assert!(terms(block) == taken(&expected, rows));
                }
            }
        }
    }
}

#[test]
fn a_row_keeps_its_hash_in_any_order() {
    let (cells, seeds) = (table(ROWS), [0; ROWS]);
    let hashes = |cells| {
        let fitted = basis::fit(Cells::Dense(cells), &COLUMNS, &IS_NOMINAL, &seeds, &Cancel::new());
        fitted.unwrap().hashes
    };
    let mut reversed = cells.view();
    reversed.invert_axis(Axis(0));
    let (forwards, backwards) = (hashes(cells.view()), hashes(reversed));
    assert!(forwards.iter().eq(backwards.iter().rev()) && forwards[0] != forwards[1]);
}

#[test]
fn a_block_gives_up_some_rows() {
    let rows = Vec::from_iter((0..ROWS as u32).filter(|row| row % 3 > 0));
    for block in [whole(false), whole(true)] {
        assert_eq!(terms(&block.take(&rows).unwrap()), taken(&terms(&block), &rows));
    }
}

#[test]
fn the_sums_of_a_block_are_those_of_its_regressors() {
    for (is_on_disk, is_whitened) in [(false, false), (true, false), (true, true)] {
        let stages = if is_whitened { differences() } else { Vec::new() };
        let (block, mut rng) = (whole(is_on_disk).whitened(stages, !is_on_disk), Rng::with_seed(2));
        let regressor = |term: Vec<f32>| {
            let before = |row: usize| f32::from(is_whitened) * term[row.saturating_sub(1)] / 2.0;
            Vec::from_iter((0..ROWS).map(|row| (term[row] - before(row)) * root(row as u32)))
        };
        let naive = Vec::from_iter(terms(&block).into_iter().map(regressor));
        let all = Vec::from_iter(0..naive.len());
        let vectors = Vec::from_iter((0..9).map(|_| noise(&mut rng, ROWS)));
        let (gram, cross) =
            (block.gram(&all, 0), block.cross(&vectors, 1, &Cancel::new()).unwrap());
        for (k, (ours, sums)) in naive.iter().zip(cross.chunks(9 + SQUARES)).enumerate() {
            (0..=k).for_each(|j| assert_close(gram[k * all.len() + j], dot(ours, &naive[j]), 1e-4));
            (0..9).for_each(|j| assert_close(sums[j], dot(ours, &vectors[j]), 1e-4));
            let scores =
                Vec::from_iter(ours.iter().zip(&vectors[0]).map(|(&a, e)| f64::from(a) * e));
            assert_close(sums[9], dot(ours, ours), 1e-4);
            assert_close(sums[10], dot(&scores, &scores), 1e-4);
        }
        let coef = noise(&mut rng, all.len());
        for (row, &found) in block.combine(&all, &[&coef])[0].iter().enumerate() {
            let cells = Vec::from_iter(naive.iter().map(|regressor| regressor[row]));
            assert_close(found, dot(&cells, &coef), 1e-5);
        }
    }
}

#[test]
fn a_factor_is_absorbed_by_its_means() {
    let groups = vec![0, 1, 0, 1];
    let taken = Mixes { width: 1, rows: vec![0, 1], weights: vec![0.5; 2] };
    let mut variables = [vec![1.0, 2.0, 3.0, 8.0], vec![5.0, 7.0, 5.0, 7.0]];
    whiten(&[Stage::Means { groups, masses: vec![1.0; 4], taken }], &mut variables);
    assert_eq!(variables, [[-1.0, -3.0, 1.0, 3.0], [0.0; 4]]);
}

/// Five regressors, of which the last repeats the first; and a response of the second and fourth.
fn variables() -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut rng = Rng::with_seed(3);
    let mut all = Vec::from_iter((0..6).map(|_| noise(&mut rng, ROWS)));
    all[4] = all[0].clone();
    all[5] = (0..ROWS).map(|row| all[5][row] + all[1][row] - 2.0 * all[3][row]).collect();
    let sums = all.iter().flat_map(|ours| all.iter().map(|theirs| dot(ours, theirs))).collect();
    (all, sums)
}

/// By Gram and Schmidt.
fn residuals(response: &[f64], regressors: &[&[f64]]) -> Vec<f64> {
    let Some((last, earlier)) = regressors.split_last() else { return response.to_vec() };
    let (left, axis) = (residuals(response, earlier), residuals(last, earlier));
    let coef = dot(&left, &axis) / dot(&axis, &axis).max(1e-9);
    left.iter().zip(&axis).map(|(e, a)| e - coef * a).collect()
}

fn residual_squares(all: &[Vec<f64>], model: &[usize]) -> f64 {
    let left = residuals(&all[5], &Vec::from_iter(model.iter().map(|&k| &all[k][..])));
    dot(&left, &left)
}

#[test]
fn least_squares_agrees_with_gram_and_schmidt() {
    let (all, sums) = variables();
    let gram = Gram { sums: &sums, size: 6 };
    let factor = Factor::of(gram, 0..5);
    let ((coef, explained), left) =
        (factor.solve(gram.row(5)), residual_squares(&all, &[0, 1, 2, 3]));
    assert_eq!(factor.taken, [0, 1, 2, 3]);
    assert_close(gram.row(5)[5] - explained, left, 1e-9);
    (0..5).for_each(|k| assert_close(dot(gram.row(k), &coef), gram.row(k)[5], 1e-9));

    let inverse = inverse_cholesky(gram);
    for (i, ours) in inverse.chunks(6).enumerate() {
        let products = Vec::from_iter((0..6).map(|k| dot(gram.row(k), ours)));
        for (j, theirs) in inverse.chunks(6).enumerate() {
            assert_close(dot(&products, theirs), f64::from(i == j && i != 4), 1e-9);
        }
    }

    let costs = drop_costs(gram, &[[0, 0], [1, 1], [1, 2], [3, 3], [0, 0]], 4);
    let models: [&[usize]; 4] = [&[1, 2, 3], &[0, 3], &[0, 1, 3], &[0, 1, 2]];
    for (&cost, model) in costs.iter().zip(models) {
        assert_close(cost, residual_squares(&all, model) - left, 1e-8);
    }
    assert_close(costs[4], left, 1e-9);
}

#[test]
fn forward_selection_takes_the_true_regressors_by_their_size() {
    let (sums, mut penalties) = (variables().1, [[12.0; 2]; 6]);
    penalties[5] = [f64::INFINITY; 2];
    let forward = Forward {
        gram: Gram { sums: &sums, size: 6 },
        responses: &[5],
        given: &[],
        owners: &[0, 1, 2, 3, 4, 5],
        penalties: &penalties,
        rows: ROWS as f64,
        most: 5,
    };
    assert_eq!(forward.run(), [3, 1]);
}

#[test]
fn the_score_test_is_the_classical_one_on_plain_noise() {
    let (cells, rows) = (table(ROWS), Vec::from_iter(0..ROWS as u32));
    let (mut blocks, mut rng) = (
        blocks(Cells::Dense(cells.view()), &[&rows[..200], &rows[200..]], true),
        Rng::with_seed(4),
    );
    let roots = Vec::from_iter(rows.iter().map(|&row| f64::from(root(row))));
    let (tested, errors) = (noise(&mut rng, ROWS), noise(&mut rng, ROWS));
    let response = Vec::from_iter(tested.iter().zip(errors).map(|(x, e)| 0.2 * x + e));
    for (block, part) in blocks.iter_mut().zip([0..200, 200..ROWS]) {
        // The block multiplies them by the roots.
        let plain = |all: &Vec<f64>| part.clone().map(|k| (all[k] / roots[k]) as f32).collect();
        block.add([&roots, &response, &tested].map(plain).to_vec(), false).unwrap();
    }
    let first = blocks[0].n_regressors() - 3;
    let mixed = dot(&roots, &response);
    let sums = [dot(&roots, &roots), mixed, mixed, dot(&response, &response)];
    let hypothesis = Hypothesis {
        model: &[first, first + 1],
        gram: Gram { sums: &sums, size: 2 },
        tested: &[first + 2, first],
        is_robust: false,
    };
    let blocks = &[&blocks[0], &blocks[1]];
    let rows = Rows { blocks, clusterings: &[], absorbed: 0.0, is_sampled: false };
    let outcomes = test(&rows, &[hypothesis], &Cancel::new()).unwrap();
    let (a, e) = (residuals(&tested, &[&roots]), residuals(&response, &[&roots]));
    let expected = dot(&a, &e) / (dot(&a, &a) * dot(&e, &e) / (ROWS - 1) as f64).sqrt();
    assert_close(outcomes[0].t, expected, 1e-4);
    assert_close(outcomes[0].z, expected, 0.03);
    assert!(expected > 2.0 && outcomes[1].z.is_nan() && outcomes[0].clustered.is_empty());
}

#[test]
fn rows_that_come_twice_double_the_variance() {
    let (mut block, mut rng) = (whole(false), Rng::with_seed(6));
    let clusters = Vec::from_iter((0..ROWS as u32).map(|row| row / 2));
    let mut twice = || {
        let drawn = noise(&mut rng, ROWS);
        Vec::from_iter((0..).zip(&clusters).map(|(row, &k)| drawn[k as usize] as f32 / root(row)))
    };
    let first = block.n_regressors();
    block.add(vec![vec![1.0; ROWS], twice(), twice()], false).unwrap();
    let model = &[first, first + 1];
    let sums = block.gram(model, 0);
    let gram = Gram { sums: &sums, size: 2 };
    let hypothesis = Hypothesis { model, gram, tested: &[first + 2], is_robust: false };
    let rows =
        Rows { blocks: &[&block], clusterings: &[&clusters], absorbed: 0.0, is_sampled: false };
    let outcomes = test(&rows, &[hypothesis], &Cancel::new()).unwrap();
    assert_close(outcomes[0].clustered[0].ratio, 2.0, 0.2);
    // The squares of normal draws leave a third of the clusters' number.
    assert_close(outcomes[0].clustered[0].freedom, ROWS as f64 / 6.0, 0.3);
}

#[test]
fn the_saddlepoint_follows_a_binomial_tail() {
    let (count, chance, least) = (200, 0.01_f64, 9);
    let (mut mass, mut tail) = ((1.0 - chance).powi(count), 0.0);
    for k in 0..count {
        // The approximation is of a smooth curve, which passes through the middle of each step.
        tail += mass * if k == least { 0.5 } else { f64::from(k > least) };
        mass *= f64::from(count - k) / f64::from(k + 1) * chance / (1.0 - chance);
    }
    let (count, draws) = (f64::from(count), Draws::new(vec![(0.0, 1.0 - chance), (1.0, chance)]));
    let weight = (count * chance * (1.0 - chance)).sqrt().recip();
    let z = (f64::from(least) - count * chance) * weight;
    let found = z_score(z, &[Part { count, weight, draws: &draws }]);
    assert_close(libm::erfc(found / std::f64::consts::SQRT_2) / 2.0 / tail, 1.0, 0.1);
}

#[test]
fn kriging_on_a_line_takes_the_nearest_earlier_place() {
    let mut rng = Rng::with_seed(5);
    let coordinates = Vec::from_iter((0..50).map(|_| rng.f64()));
    let places = Places { coordinates: &coordinates, axes: 1 };
    let neighbours = places.neighbours(2);
    let weights = places.weights(&neighbours, 2, (1.0, 0.0, false));
    for row in 1..50 {
        let distance = |other: usize| (coordinates[other] - coordinates[row]).abs();
        let nearest = (0..row).min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap();
        assert_eq!(neighbours[2 * row..][..2], [nearest as u32, row as u32]);
        assert_close(weights[2 * row] / weights[2 * row + 1], -(-distance(nearest)).exp(), 1e-6);
    }
}
