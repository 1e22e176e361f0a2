//! Examples as coordinates: kernel PCA, discriminant axes, and the kernel's own eigenfunctions.

use crate::data::{Dataset, Matrix};
use crate::error::ensure;
use crate::learner::dense::dot;
use crate::{Context, Error, Model, Options, Result, Spec};

/// Some examples on a model's axes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Projection {
    /// A row an example, a column an axis.
    pub coordinates: Matrix,
    /// For each axis, largest first: the training examples' variance along a principal component,
    /// or the ratio of the variances between and within classes along a discriminant. An axis
    /// beyond the data's rank has 0.
    pub eigenvalues: Vec<f64>,
    /// Each eigenvalue as a share of the sum of all, those left out included.
    pub shares: Vec<f64>,
}

impl Model {
    /// The examples of `data` on the axes of a `pca` or `discriminant` model.
    pub fn project(&self, data: &Dataset, context: &Context) -> Result<Projection> {
        let Some(axes) = &self.history.axes else {
            return Err(cannot_project(&self.learner));
        };
        let prediction = self.predict(data, context)?;
        let values = prediction.decisions();
        let coordinates = match &axes.map {
            // A row of the map has a weight for each function, and then a constant.
            Some(map) => Matrix::from_fn(values.rows(), map.rows(), |i, axis| {
                dot(values.row(i), map.row(axis)) + map.row(axis)[values.columns()]
            }),
            None => values.clone(),
        };
        let share = |eigenvalue: &f64| {
            if axes.total > 0.0 {
                (eigenvalue / axes.total).min(1.0)
            } else {
                0.0
            }
        };
        Ok(Projection {
            coordinates,
            eigenvalues: axes.eigenvalues.clone(),
            shares: axes.eigenvalues.iter().map(share).collect(),
        })
    }

    /// For a `pca` or `discriminant` model, the [eigenvalues](Projection::eigenvalues) of its axes,
    /// and the sum of all, those left out included.
    pub fn eigenvalues(&self) -> Option<(&[f64], f64)> {
        let axes = self.history.axes.as_ref()?;
        Some((&axes.eigenvalues, axes.total))
    }
}

fn cannot_project(learner: &Spec) -> Error {
    Error::usage(format!(
        "`{}` has no axes to project on; use pca or discriminant",
        learner.name()
    ))
}

/// Finds axes for `data` and puts its examples on them. The model [projects](Model::project) new
/// examples.
///
/// The learner of `options` is `pca`, which is the default, or `discriminant`; each takes
/// `components`.
pub fn project(
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<(Model, Projection)> {
    let learner = options.learner.clone().unwrap_or_else(|| Spec::new("pca"));
    if !matches!(learner.name(), "pca" | "discriminant") {
        return Err(cannot_project(&learner));
    }
    let options = Options {
        learner: Some(learner),
        ..options.clone()
    };
    let model = crate::fit(data, &options, context)?;
    let projection = model.project(data, context)?;
    Ok((model, projection))
}

/// The first `count` terms of Mercer's expansion k(x, y) = Σ λⱼψⱼ(x)ψⱼ(y), under the distribution
/// of `data`.
///
/// The projection's eigenvalues are the λⱼ and its coordinates the values of the ψⱼ, which are
/// orthonormal under that distribution. The model [gives](Model::project) their values elsewhere.
pub fn eigenfunctions(
    data: &Dataset,
    options: &Options,
    count: usize,
    context: &Context,
) -> Result<(Model, Projection)> {
    ensure!(
        options.learner.is_none(),
        usage: "eigenfunctions belong to the kernel alone; leave out the learner"
    );
    let learner = Spec::new("pca")
        .with("components", count)
        .with("center", false)
        .with("whiten", true);
    let options = Options {
        learner: Some(learner),
        ..options.clone()
    };
    project(data, &options, context)
}
