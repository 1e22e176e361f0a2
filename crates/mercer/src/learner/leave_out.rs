//! What ridge regression would predict for each example or group if it were left out, without
//! fitting again.
//!
//! Let G be the matrix that takes the targets y to the coefficients: (K + alpha·W⁻¹)⁻¹, less the
//! part that a free bias takes over. The errors on a left-out group g are (G_gg)⁻¹·(G·y)_g, and for
//! a single example i that is (G·y)ᵢ/Gᵢᵢ. G is never formed. It is M·D·Mᵀ for a *root* M and a
//! diagonal D, and if M comes from eigenvectors then only D depends on alpha.

use rustc_hash::FxHashMap;

use super::dense::{self, column_products, dot, product, row_products};
use super::ridge::{Bias, Centred, Factorised};
use super::spectrum::Spectrum;
use super::{Sample, or_all_fail};
use crate::data::Matrix;
use crate::gram::Gram;
use crate::{Error, Result, Run, Spec, parallel};

/// An eigendecomposition, which serves every penalty, costs about as much as this many Cholesky
/// factors with their inverses.
const FACTORS_PER_SPECTRUM: usize = 6;
/// Penalties share a pass over the root until their targets fill this many columns.
const COLUMNS_AT_ONCE: usize = 256;

/// For each spec of a ridge learner, the predictions for the sample's rows.
pub(crate) fn predictions(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Vec<Result<Matrix>> {
    let mut all = Vec::new();
    for specs in specs.chunk_by(|a, b| a.get("center") == b.get("center")) {
        if specs.len() < FACTORS_PER_SPECTRUM {
            all.extend(specs.iter().map(|spec| by_factor(spec, gram, sample, run)));
        } else {
            let shared = by_spectrum(specs, gram, sample, run);
            all.extend(or_all_fail(specs.len(), shared));
        }
    }
    all
}

/// From the root M = L⁻ᵀ, where L is the Cholesky factor for this spec's penalty.
fn by_factor(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Matrix> {
    let size = sample.rows.len();
    // A triangle and a square of f64.
    run.afford(
        12.0 * (size as f64).powi(2),
        &format!("tuning on {size} examples"),
        "fix alpha",
    )?;
    let root = Factorised::new(gram, sample, spec.value("alpha")?, run)?
        .factor
        .inverse_root(&|| !run.cancelled());
    let mut root = Matrix::new(size, size, root)?;
    let bias = Bias::of(spec)?;
    if bias == Bias::Free {
        free_the_bias(&mut root);
    }
    let root = Root::new(root, bias, sample, run)?;
    Ok(root.predict(&[vec![1.0; size]], run)?.remove(0))
}

/// A free bias turns G into G − G·1·1ᵀ·G/(1ᵀ·G·1). That takes from each row of the root its part
/// along q = Mᵀ·1.
fn free_the_bias(root: &mut Matrix) {
    let mut direction = vec![0.0; root.columns()];
    for row in root.iter() {
        for (sum, entry) in direction.iter_mut().zip(row) {
            *sum += entry;
        }
    }
    let squared_length = dot(&direction, &direction);
    for i in 0..root.rows() {
        let along = dot(root.row(i), &direction) / squared_length;
        for (entry, step) in root.row_mut(i).iter_mut().zip(&direction) {
            *entry -= along * step;
        }
    }
}

fn by_spectrum(
    specs: &[Spec],
    gram: &dyn Gram,
    sample: &Sample,
    run: &Run,
) -> Result<Vec<Result<Matrix>>> {
    let alphas = specs.iter().map(|spec| spec.value("alpha"));
    let alphas = alphas.collect::<Result<Vec<f64>>>()?;
    let path = RidgePath::new(Bias::of(&specs[0])?, gram, sample, run)?;
    Ok(path.predict(&alphas, run)?.into_iter().map(Ok).collect())
}

/// One eigendecomposition that gives the left-out predictions for every penalty and target: the
/// root is W^½·V, and the diagonal 1/(λ + alpha). See [`Spectrum`].
pub(crate) struct RidgePath {
    root: Root,
    eigenvalues: Vec<f64>,
    /// The least penalty that rounding does not swamp.
    pub(crate) least_penalty: f64,
}

impl RidgePath {
    pub(crate) fn new(bias: Bias, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Self> {
        let spectrum = match bias {
            Bias::Free => Spectrum::centred(gram, sample, run)?,
            Bias::None => Spectrum::new(gram, sample, run)?,
        };
        let mut root = spectrum.vectors.transposed();
        for (i, root_weight) in spectrum.root_weights.iter().enumerate() {
            for entry in root.row_mut(i) {
                *entry *= root_weight;
            }
        }
        Ok(Self {
            root: Root::new(root, bias, sample, run)?,
            eigenvalues: spectrum.values,
            least_penalty: spectrum.least_penalty,
        })
    }

    /// For each of `alphas`, the predictions for the sample's rows.
    pub(crate) fn predict(&self, alphas: &[f64], run: &Run) -> Result<Vec<Matrix>> {
        let diagonal = |alpha: &f64| -> Vec<f64> {
            let alpha = alpha.max(self.least_penalty);
            let inverse = |value: &f64| (value + alpha).recip();
            self.eigenvalues.iter().map(inverse).collect()
        };
        let diagonals: Vec<Vec<f64>> = alphas.iter().map(diagonal).collect();
        let at_once = (COLUMNS_AT_ONCE / self.root.targets.columns()).max(1);
        let mut predictions = Vec::new();
        for diagonals in diagonals.chunks(at_once) {
            predictions.extend(self.root.predict(diagonals, run)?);
        }
        Ok(predictions)
    }
}

/// The root M of a sample, with its targets.
struct Root {
    /// A row for each example.
    matrix: Matrix,
    targets: Matrix,
    /// Mᵀ·y.
    projected: Matrix,
    /// The places in the sample of each group's examples.
    groups: Vec<Vec<usize>>,
}

impl Root {
    fn new(matrix: Matrix, bias: Bias, sample: &Sample, run: &Run) -> Result<Self> {
        let centred = Centred::new(bias, sample, run)?.targets.select(sample.rows);
        Ok(Self {
            projected: column_products(&matrix, &centred),
            matrix,
            targets: sample.targets_as_numbers(sample.rows)?,
            groups: group_members(sample),
        })
    }

    /// The left-out predictions under each of these `diagonals` D.
    fn predict(&self, diagonals: &[Vec<f64>], run: &Run) -> Result<Vec<Matrix>> {
        let width = self.targets.columns();
        // D·Mᵀ·y for each D, side by side, and then G·y.
        let scaled = Matrix::from_fn(self.projected.rows(), diagonals.len() * width, |j, k| {
            diagonals[k / width][j] * self.projected.row(j)[k % width]
        });
        let coefficients = product(&self.matrix, &scaled);
        parallel::try_map(0..diagonals.len(), |place| {
            let mut predicted = self.targets.clone();
            for group in &self.groups {
                run.check()?;
                let mut errors = Matrix::from_fn(width, group.len(), |k, member| {
                    coefficients.row(group[member])[place * width + k]
                });
                self.divide_by_block(&mut errors, &diagonals[place], group, run)?;
                for (member, &i) in group.iter().enumerate() {
                    for (value, errors) in predicted.row_mut(i).iter_mut().zip(errors.iter()) {
                        *value -= errors[member];
                    }
                }
            }
            Ok(predicted)
        })
    }

    /// Multiplies each row of `vectors` by (G_gg)⁻¹, for the examples g of `group`.
    fn divide_by_block(
        &self,
        vectors: &mut Matrix,
        diagonal: &[f64],
        group: &[usize],
        run: &Run,
    ) -> Result<()> {
        if let [i] = *group {
            let entry = weighted_squares(self.matrix.row(i), diagonal);
            for value in vectors.values_mut() {
                *value /= entry;
            }
            return Ok(());
        }
        let rows = self.matrix.select(group);
        let scaled = Matrix::from_fn(group.len(), diagonal.len(), |i, j| {
            rows.row(i)[j] * diagonal[j]
        });
        let block = row_products(&scaled, &rows);
        let singular = || Error::data("the kernel matrix is singular at this penalty; raise alpha");
        let factor = dense::factor(group.len(), |i, j| block.row(i)[j], run)?;
        factor.ok_or_else(singular)?.solve(vectors.values_mut());
        Ok(())
    }
}

/// Σ weightⱼ·valueⱼ².
fn weighted_squares(values: &[f64], weights: &[f64]) -> f64 {
    // Separate running sums let the compiler use vector registers.
    const LANES: usize = 8;
    let mut sums = [0.0; LANES];
    for (values, weights) in values.chunks(LANES).zip(weights.chunks(LANES)) {
        for ((sum, value), weight) in sums.iter_mut().zip(values).zip(weights) {
            *sum += weight * value * value;
        }
    }
    sums.iter().sum()
}

/// The places in the sample of each group's examples. Without groups, each example is its own.
fn group_members(sample: &Sample) -> Vec<Vec<usize>> {
    let Some(groups) = sample.groups else {
        return (0..sample.rows.len()).map(|place| vec![place]).collect();
    };
    let mut members: Vec<Vec<usize>> = Vec::new();
    let mut numbers = FxHashMap::default();
    for (place, &row) in sample.rows.iter().enumerate() {
        let number = *numbers.entry(&groups[row]).or_insert(members.len());
        if number == members.len() {
            members.push(Vec::new());
        }
        members[number].push(place);
    }
    members
}
