//! The eigenpairs of a symmetric tridiagonal matrix, by Cuppen's divide and conquer.
//!
//! The matrix is two tridiagonal halves plus a matrix of rank one. In the basis of the halves'
//! eigenvectors it is D + ρ·z·zᵀ, with D diagonal. Pairs that the second term hardly moves are
//! deflated, that is, kept as they are. The secular equation gives the others.

use std::f64::consts::FRAC_1_SQRT_2;
use std::ops::Range;

use mercer_simd::matrix::{View, ViewMut, add_product};

use super::secular::Secular;

/// What deflation may neglect, as a share of the matrix's norm, which is at least 1.
const TOLERANCE: f64 = 4.0 * f64::EPSILON;
/// The eigenvectors that are made between two chances to stop.
const BATCH: usize = 288;

/// Eigenvalues in no order, and their eigenvectors, a row each.
pub(super) struct Eigenpairs {
    pub(super) values: Vec<f64>,
    pub(super) vectors: Vec<f64>,
}

/// Spoils `diagonal`. `None` if `proceed` says no.
pub(super) fn eigenpairs(
    diagonal: &mut [f64],
    off_diagonal: &[f64],
    proceed: &dyn Fn() -> bool,
) -> Option<Eigenpairs> {
    if let [value] = *diagonal {
        return Some(Eigenpairs {
            values: vec![value],
            vectors: vec![1.0],
        });
    }
    let middle = diagonal.len() / 2;
    let coupling = off_diagonal[middle - 1];
    // The term of rank one is |coupling|·u·uᵀ, where u is 1 and ±1 on either side of the cut.
    diagonal[middle - 1] -= coupling.abs();
    diagonal[middle] -= coupling.abs();
    let top = eigenpairs(
        &mut diagonal[..middle],
        &off_diagonal[..middle - 1],
        proceed,
    )?;
    let bottom = eigenpairs(&mut diagonal[middle..], &off_diagonal[middle..], proceed)?;

    let mut merge = Merge::new(top, bottom, coupling);
    let coupled = merge.deflate();
    if !coupled.is_empty() {
        merge.solve(&coupled, proceed)?;
    }
    Some(merge.pairs)
}

pub(super) fn ascending_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

/// The problem D + ρ·z·zᵀ, whose basis `pairs` holds until its solution replaces it.
struct Merge {
    pairs: Eigenpairs,
    rho: f64,
    z: Vec<f64>,
    middle: usize,
    /// For each vector, the entries outside which it is 0: one half, or both.
    supports: Vec<Range<usize>>,
}

impl Merge {
    fn new(top: Eigenpairs, bottom: Eigenpairs, coupling: f64) -> Self {
        let middle = top.values.len();
        let size = middle + bottom.values.len();
        let mut vectors = Vec::with_capacity(size * size);
        // z is u in the new basis, scaled to length 1.
        let mut z = Vec::with_capacity(size);
        for vector in top.vectors.chunks(middle) {
            vectors.extend_from_slice(vector);
            vectors.resize(vectors.len() + size - middle, 0.0);
            z.push(vector[middle - 1] * FRAC_1_SQRT_2);
        }
        for vector in bottom.vectors.chunks(size - middle) {
            vectors.resize(vectors.len() + middle, 0.0);
            vectors.extend_from_slice(vector);
            z.push(vector[0] * FRAC_1_SQRT_2.copysign(coupling));
        }
        let mut supports = vec![0..middle; size];
        supports[middle..].fill(middle..size);
        let values = [top.values, bottom.values].concat();
        Self {
            pairs: Eigenpairs { values, vectors },
            rho: 2.0 * coupling.abs(),
            z,
            middle,
            supports,
        }
    }

    /// The pairs that remain coupled, by strictly rising value.
    fn deflate(&mut self) -> Vec<usize> {
        let mut norm = self.rho.max(1.0);
        for value in &self.pairs.values {
            norm = norm.max(value.abs());
        }
        let tolerance = TOLERANCE * norm;
        let mut coupled: Vec<usize> = Vec::new();
        for index in ascending_order(&self.pairs.values) {
            if self.rho * self.z[index].abs() <= tolerance {
                continue;
            }
            if let Some(&previous) = coupled.last()
                && self.try_to_decouple(previous, index, tolerance)
            {
                coupled.pop();
            }
            coupled.push(index);
        }
        coupled
    }

    /// Rotates two vectors so that z is 0 at the first, if their values are so close that D stays
    /// diagonal within the tolerance.
    fn try_to_decouple(&mut self, first: usize, second: usize, tolerance: f64) -> bool {
        let size = self.z.len();
        let Eigenpairs { values, vectors } = &mut self.pairs;
        let length = (self.z[first].powi(2) + self.z[second].powi(2)).sqrt();
        let cosine = self.z[second] / length;
        let sine = -self.z[first] / length;
        let gap = values[second] - values[first];
        if (gap * cosine * sine).abs() > tolerance {
            return false;
        }
        self.z[second] = length;
        values[first] += gap * sine * sine;
        values[second] -= gap * sine * sine;
        for k in 0..size {
            let a = vectors[first * size + k];
            let b = vectors[second * size + k];
            vectors[first * size + k] = cosine * a + sine * b;
            vectors[second * size + k] = cosine * b - sine * a;
        }
        if self.supports[first] != self.supports[second] {
            self.supports[second] = 0..size;
        }
        true
    }

    /// Replaces the `coupled` pairs by those of the whole problem.
    fn solve(&mut self, coupled: &[usize], proceed: &dyn Fn() -> bool) -> Option<()> {
        let size = self.z.len();
        let poles = coupled.iter().map(|&i| self.pairs.values[i]).collect();
        let z = coupled.iter().map(|&i| self.z[i]).collect();
        let secular = Secular::solve(poles, z, self.rho);
        let halves = [0..self.middle, self.middle..size].map(|half| self.half(coupled, half));

        let mut coordinates = vec![0.0; coupled.len()];
        for (batch, indices) in coupled.chunks(BATCH).enumerate() {
            if !proceed() {
                return None;
            }
            let mut weights = [Vec::new(), Vec::new()];
            for (root, &index) in (batch * BATCH..).zip(indices) {
                self.pairs.values[index] = secular.eigenpair(root, &mut coordinates);
                for (half, weights) in halves.iter().zip(&mut weights) {
                    weights.extend(half.members.iter().map(|&member| coordinates[member]));
                }
            }
            let mut vectors = vec![0.0; indices.len() * size];
            for (half, weights) in halves.iter().zip(&weights) {
                add_product(
                    1.0,
                    View::new(weights, indices.len(), half.members.len()),
                    View::new(&half.vectors, half.members.len(), half.entries.len()),
                    ViewMut::new(&mut vectors, indices.len(), size)
                        .block(0..indices.len(), half.entries.clone()),
                );
            }
            for (&index, vector) in indices.iter().zip(vectors.chunks(size)) {
                self.pairs.vectors[index * size..][..size].copy_from_slice(vector);
            }
        }
        Some(())
    }

    fn half(&self, coupled: &[usize], entries: Range<usize>) -> Half {
        let size = self.z.len();
        let mut members = Vec::with_capacity(coupled.len());
        let mut vectors = Vec::with_capacity(coupled.len() * entries.len());
        for (member, &index) in coupled.iter().enumerate() {
            if self.supports[index].contains(&entries.start) {
                members.push(member);
                vectors.extend_from_slice(&self.pairs.vectors[index * size..][entries.clone()]);
            }
        }
        Half {
            entries,
            members,
            vectors,
        }
    }
}

/// One half of the entries of the coupled vectors. Leaving out those that are 0 halves the work.
struct Half {
    entries: Range<usize>,
    /// The places, among the coupled vectors, of those that are kept.
    members: Vec<usize>,
    vectors: Vec<f64>,
}
