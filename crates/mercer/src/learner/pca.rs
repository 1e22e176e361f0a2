//! Kernel principal component analysis: the directions of most variance in feature space.
//!
//! With each example's share of the weight on the diagonal of S, take an eigenpair (λ, v) of
//! S^½·K·S^½. Then Σ αᵢk(xᵢ, ·) with α = S^½·v/√λ is an axis of length 1 and variance λ. To centre
//! the examples, Kᵢⱼ becomes Kᵢⱼ − mᵢ − mⱼ + m, with mᵢ the mean of row i and m that of all.
//!
//! Without centring, the axes are the empirical Mercer eigenfunctions.

use mercer_linalg::{Leading, leading_eigen};

use super::basis::Basis;
use super::dense::{self, dot};
use super::operator::Operator;
use super::{Axes, Function, Learner, Link, Machine, Sample, Tuning, fit_each};
use crate::data::{Matrix, Task};
use crate::gram::{self, Gram};
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::{Result, Run, Spec, message, setting};

/// Up to this many examples, and ten more for each component, a full decomposition is quicker than
/// a partial one.
const SMALL: usize = 200;
/// A full decomposition runs on one thread and shows no progress, so above this size it serves only
/// for a fifth or more of all components.
const LARGE: usize = 1500;
/// A variance below this share of the mean of k(x, x) is rounding, and its axis is left at 0.
const LEAST_EXACT_VARIANCE: f64 = 1e-13;
/// The same on the low-rank route, whose basis adds rounding errors of its own.
const LEAST_LOW_RANK_VARIANCE: f64 = 1e-11;

pub(super) const PCA: Learner = Learner {
    name: "pca",
    task: Task::Describe,
    keys: &[
        ("components", Domain::Count(1, 100_000)),
        ("center", Domain::Flag),
        ("whiten", Domain::Flag),
    ],
    cubic: true,
    tuning: Tuning::None,
    grid: |spec, _| Grid::new(spec).default("components", 2),
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| fit_each(fit, specs, gram, sample, run),
};

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let count = spec.value("components")?;
    let whiten = spec.value_or("whiten", false)?;
    let analysis = Analysis {
        gram,
        rows: sample.rows,
        shares: sample.shares(),
        count,
        center: spec.value_or("center", true)?,
        run,
    };
    let Decomposition {
        mut components,
        total_variance,
    } = match sample.rank {
        None => analysis.exact()?,
        Some(rank) => analysis.low_rank(rank)?,
    };
    let rank = components.len();
    if rank < count {
        run.note(format!(
            "the data has rank {rank}, so the later components are 0"
        ));
    }
    components.resize_with(count, Component::default);

    let axes = Axes {
        eigenvalues: components.iter().map(|one| one.variance).collect(),
        total: total_variance,
        map: None,
    };
    let functions = components.iter().map(|one| one.coordinate(whiten));
    Ok(Machine {
        axes: Some(axes),
        ..Machine::new(functions.collect(), Link::Coordinates)
    })
}

/// An axis of length 1, and the variance along it.
#[derive(Default)]
struct Component {
    axis: Function,
    variance: f64,
}

impl Component {
    /// The function that gives an example's coordinate, at variance 1 if it is to `whiten`.
    fn coordinate(&self, whiten: bool) -> Function {
        // An eigenvector's sign is arbitrary, so the largest coefficient is made positive.
        let coefficients = self.axis.terms.iter().map(|&(_, alpha)| alpha);
        let largest = coefficients.max_by(|a, b| a.abs().total_cmp(&b.abs()));
        let sign = largest.map_or(1.0, f64::signum);
        let unit = if whiten && self.variance > 0.0 {
            self.variance.sqrt()
        } else {
            1.0
        };
        self.axis.affine(sign / unit, 0.0)
    }
}

struct Decomposition {
    /// Largest first. They are fewer than were asked for if the data has a lower rank.
    components: Vec<Component>,
    /// The variance along all possible axes together.
    total_variance: f64,
}

/// What is asked for.
struct Analysis<'a> {
    gram: &'a dyn Gram,
    rows: &'a [usize],
    /// Each row's share of the weight.
    shares: Vec<f64>,
    /// The number of components.
    count: usize,
    center: bool,
    run: &'a Run,
}

/// What turns K into the matrix that is decomposed.
struct Centring {
    /// The diagonal of S^½.
    root_shares: Vec<f64>,
    /// mᵢ, or zeros if the examples are not centred.
    row_means: Vec<f64>,
    /// m, likewise.
    mean: f64,
}

impl Analysis<'_> {
    /// The mean of k(x, x), which is the total variance before centring.
    fn mean_diagonal(&self) -> f64 {
        let shares = self.rows.iter().zip(&self.shares);
        shares
            .map(|(&row, share)| share * self.gram.diagonal(row))
            .sum()
    }

    fn exact(&self) -> Result<Decomposition> {
        let size = self.rows.len();
        let scale = self.mean_diagonal();
        let operator = Operator::new(self.gram, self.rows, self.run)?;
        // The origin, as a combination of the examples.
        let origin = Matrix::from_fn(
            1,
            size,
            |_, i| if self.center { self.shares[i] } else { 0.0 },
        );
        let row_means = operator.apply(&origin, self.run)?.into_values();
        let centring = Centring {
            root_shares: self.shares.iter().map(|share| share.sqrt()).collect(),
            mean: dot(&row_means, &self.shares),
            row_means,
        };

        let eigenpairs = if size <= (SMALL + 10 * self.count).min(LARGE.max(5 * self.count)) {
            self.all_eigenpairs(&centring)?
        } else {
            self.leading_eigenpairs(&operator, &centring)?
        };
        let total_variance = scale - centring.mean;
        let scale = scale.abs().max(total_variance);
        dense::check_definite(eigenpairs.least, scale)?;
        if !eigenpairs.converged {
            self.run.warn(
                "the eigenvalues lie too close to tell apart, so the axes are approximate; \
                 lower gamma",
            );
        }

        // A negative eigenvalue shows how large the rounding errors are.
        let least_variance = (LEAST_EXACT_VARIANCE * scale).max(-2.0 * eigenpairs.least);
        let variances = self.wanted(&eigenpairs.values, least_variance);
        let mut components = Vec::new();
        for (&variance, vector) in variances.iter().zip(eigenpairs.vectors.chunks(size)) {
            let entries = vector.iter().zip(&centring.root_shares);
            let mut alphas: Vec<f64> = entries
                .map(|(v, root)| v * root / variance.sqrt())
                .collect();
            // Those combine the centred examples, so take the origin from each.
            let sum: f64 = alphas.iter().sum();
            for (alpha, share) in alphas.iter_mut().zip(origin.values()) {
                *alpha -= sum * share;
            }
            let bias = -dot(&alphas, &centring.row_means);
            let axis = Function::new(self.rows.iter().copied().zip(alphas), bias);
            components.push(Component { axis, variance });
        }
        Ok(Decomposition {
            components,
            total_variance,
        })
    }

    /// By a full decomposition.
    fn all_eigenpairs(&self, centring: &Centring) -> Result<Leading> {
        let size = self.rows.len();
        // K, its centred form, and the decomposition's workspace: six matrices of f64.
        self.afford(48.0 * (size as f64).powi(2))?;
        let block = gram::block(self.gram, self.rows, self.rows, self.run)?;
        let Centring {
            root_shares,
            row_means,
            mean,
        } = centring;
        let matrix = Matrix::from_fn(size, size, |i, j| {
            let centred = block.row(i)[j] - row_means[i] - row_means[j] + mean;
            root_shares[i] * root_shares[j] * centred
        });
        let (values, vectors) = dense::eigen(matrix, self.run)?;
        Ok(Leading {
            least: values[size - 1],
            values,
            vectors: vectors.into_values(),
            converged: true,
        })
    }

    /// By block Lanczos iteration, which needs only products with K.
    fn leading_eigenpairs(&self, operator: &Operator, centring: &Centring) -> Result<Leading> {
        let size = self.rows.len();
        // The iteration keeps about four copies of this many vectors of f64.
        let kept_vectors = 4 * self.count + 160;
        self.afford(32.0 * size as f64 * kept_vectors as f64)?;
        let Centring {
            root_shares,
            row_means,
            mean,
        } = centring;
        // For u = S^½·v, entry i of the centred product is (K·u)ᵢ − (mᵢ − m)·Σⱼuⱼ − Σⱼmⱼuⱼ.
        let multiply = |vectors: &[f64]| {
            let scaled = Matrix::from_fn(vectors.len() / size, size, |k, i| {
                root_shares[i] * vectors[k * size + i]
            });
            let mut products = operator.apply(&scaled, self.run)?;
            for (k, u) in scaled.iter().enumerate() {
                let sum: f64 = u.iter().sum();
                let with_means = dot(u, row_means);
                for (i, entry) in products.row_mut(k).iter_mut().enumerate() {
                    *entry = root_shares[i] * (*entry - (row_means[i] - mean) * sum - with_means);
                }
            }
            Ok(products.into_values())
        };
        let mut random = Random::new(self.run.seed, "eigenvectors");
        let found = leading_eigen(size, self.count, &mut || random.uniform() - 0.5, &multiply)?;
        found.ok_or_else(dense::overflow)
    }

    /// Ordinary PCA of the examples' coordinates in a basis of `rank` landmarks.
    fn low_rank(&self, rank: usize) -> Result<Decomposition> {
        let basis = Basis::random(self.gram, self.rows, rank, self.run)?;
        let rank = basis.rank();
        let shares = self.shares.iter().copied();
        let weighted: Vec<(usize, f64)> = self.rows.iter().copied().zip(shares).collect();
        // The mean products among the coordinates and a last one of 1, whose row holds their means.
        let moments = basis.moments(self.gram, &weighted, &Matrix::default(), self.run)?;
        let means = moments.row(rank)[..rank].iter();
        let origin: Vec<f64> = means.map(|mean| mean * f64::from(self.center)).collect();
        let covariance =
            Matrix::from_fn(rank, rank, |i, j| moments.row(i)[j] - origin[i] * origin[j]);
        let (values, vectors) = dense::eigen(covariance, self.run)?;

        let scale = self.mean_diagonal();
        let variances = self.wanted(&values, LEAST_LOW_RANK_VARIANCE * scale);
        let mut components = Vec::new();
        for (&variance, vector) in variances.iter().zip(vectors.iter()) {
            let axis = basis.function(vector, -dot(vector, &origin));
            components.push(Component { axis, variance });
        }
        Ok(Decomposition {
            components,
            total_variance: scale - dot(&origin, &origin),
        })
    }

    /// The first of the descending `variances`: those that are asked for and lie above `least`.
    fn wanted<'v>(&self, variances: &'v [f64], least: f64) -> &'v [f64] {
        let asked = variances.iter().take(self.count);
        &variances[..asked.take_while(|&&variance| variance > least).count()]
    }

    fn afford(&self, bytes: f64) -> Result<()> {
        let size = self.rows.len();
        let what = format!("finding {} components of {size} examples", self.count);
        let cure = message!["set ", setting("rank"), ", or ask for fewer"];
        self.run.afford(bytes, &what, cure)
    }
}
