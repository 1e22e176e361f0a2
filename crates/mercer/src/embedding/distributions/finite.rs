//! Mean embeddings with finitely many features. A model keeps its support distributions' features
//! and not their points.

use std::borrow::Cow;

use mercer_simd::Real;
use rustc_hash::FxHashMap;

use super::cache::{Cache, digest, hash};
use crate::backend::{self, FeatureMeans};
use crate::data::{Bags, Inputs, Matrix};
use crate::distribution::atoms::{self, Atoms};
use crate::distribution::features::{FeatureMap, Method};
use crate::distribution::means::PackedMap;
use crate::embedding::{Arrays, Embedded, Embedding, Piece};
use crate::error::ensure;
use crate::stage::Stage;
use crate::{Approximation, Claim, Error, Result, Run, Spec, parallel};

/// Refuses at once features that cannot fit.
pub(super) fn afford(examples: usize, features: usize, run: &Run) -> Result<()> {
    let what = format!("embedding {examples} distributions with {features} features");
    run.afford(
        bytes(examples, features),
        &what,
        "allow a larger `error`, or use fewer cells",
    )
}

/// The memory of these features, with the two copies that a fit makes of them.
pub(super) fn bytes(examples: usize, features: usize) -> f64 {
    3.0 * size_of::<f64>() as f64 * examples as f64 * features as f64
}

/// The features of `inputs` under each map, a row a distribution, from one pass.
pub(super) fn pass(inputs: &Inputs, maps: &[&FeatureMap], run: &Run) -> Result<Vec<Matrix>> {
    for dim in maps.iter().filter_map(|map| map.dim()) {
        super::check_width(dim, inputs)?;
    }
    let lens: Vec<usize> = maps.iter().map(|map| map.len(inputs.width())).collect();
    afford(inputs.len(), lens.iter().sum(), run)?;

    let describe = |map: &&FeatureMap| format!("{} {}", map.base.spec, digest(&map.state()));
    let cache = Cache::new(inputs, maps.iter().map(describe).collect(), run);
    let cached = parallel::map(0..inputs.len(), |bag| cache.read(bag, &lens));
    let write = |bag: usize, map: usize, means: &[f64]| cache.write(bag, map, means);
    let means = backend::feature_means(FeatureMeans::new(inputs, maps, cached, &write), run)?;
    maps.iter()
        .zip(means)
        .map(|(map, means)| map.finish(means, run))
        .collect()
}

/// A number for each distribution that is the same wherever that distribution is selected.
fn identities(inputs: &Inputs) -> Result<Vec<u64>> {
    if let Inputs::Cohort(cohort) = inputs {
        return Ok((0..inputs.len())
            .map(|i| hash(cohort.identity(i)))
            .collect());
    }
    let (bags, widths) = atoms::parts(inputs)?;
    let bytes = bytemuck::cast_slice::<f64, u8>;
    Ok(parallel::map(0..bags.len(), |i| {
        let atoms = bags.range(i);
        let coordinates = atoms.start * bags.dim()..atoms.end * bags.dim();
        let widths = widths.map(|widths| bytes(&widths.values()[coordinates]));
        let weights = bags.weights().map(|weights| bytes(&weights[atoms]));
        hash((bytes(bags.bag(i)), widths, weights))
    }))
}

/// How closely drawn features stand in for their base.
#[derive(Clone, Copy)]
pub(super) struct Errors {
    pub(super) allowed: f64,
    pub(super) measured: f64,
}

/// The features of the training examples, which are kept so that their files are read only once.
struct TrainingFeatures {
    features: Matrix,
    row_of_identity: FxHashMap<u64, usize>,
}

impl TrainingFeatures {
    /// The features of these examples, if all of them were in training.
    fn look_up(&self, identities: &[u64]) -> Option<Matrix> {
        let rows = identities
            .iter()
            .map(|identity| self.row_of_identity.get(identity).copied());
        Some(self.features.select(&rows.collect::<Option<Vec<_>>>()?))
    }
}

pub(super) struct Finite {
    map: FeatureMap,
    /// `None` if the base is itself finite.
    errors: Option<Errors>,
    /// They are not saved, so a loaded model has none.
    training: Option<TrainingFeatures>,
}

impl Finite {
    /// The embedding that gave `features` to the `training` examples.
    pub(super) fn trained(
        map: FeatureMap,
        errors: Option<Errors>,
        training: &Inputs,
        features: Matrix,
    ) -> Result<Self> {
        let row_of_identity = identities(training)?.into_iter().zip(0..).collect();
        let training = Some(TrainingFeatures {
            features,
            row_of_identity,
        });
        Ok(Self {
            map,
            errors,
            training,
        })
    }

    pub(super) fn restore(map: FeatureMap, arrays: &Arrays) -> Result<Self> {
        let mut errors = None;
        if arrays.has("errors") {
            let &[allowed, measured] = arrays.numbers("errors")? else {
                return Err(Error::data("the errors of the embedding are malformed"));
            };
            errors = Some(Errors { allowed, measured });
        }
        Ok(Self {
            map,
            errors,
            training: None,
        })
    }

    /// The features of training examples, or of what was kept of them.
    fn of_rows<'a>(&self, rows: &'a Inputs, run: &Run) -> Result<Cow<'a, Matrix>> {
        if let Inputs::Dense(features) = rows {
            let got = features.columns();
            let expected = self.map.len(got);
            ensure!(
                got == expected,
                "the support examples have {got} features, but their embedding has {expected}"
            );
            return Ok(Cow::Borrowed(features));
        }
        let identities = identities(rows)?;
        let known = self
            .training
            .as_ref()
            .and_then(|training| training.look_up(&identities));
        Ok(Cow::Owned(match known {
            Some(features) => features,
            None => self.of_new(rows, run)?,
        }))
    }

    fn of_new(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        Ok(pass(inputs, &[&self.map], run)?.remove(0))
    }

    /// As [`Embedding::embed`], with images that borrow nothing.
    pub(super) fn images(
        &self,
        rows: &Inputs,
        columns: Option<&Inputs>,
        run: &Run,
    ) -> Result<Embedded<'static>> {
        let rows = self.of_rows(rows, run)?.into_owned();
        let columns = columns.map(|columns| self.of_new(columns, run));
        Embedded::dense(rows, columns.transpose()?)
    }

    /// The pieces of one example of `new`, along the direction with these `coefficients` of the
    /// means.
    fn pieces_of(
        &self,
        new: &Inputs,
        example: usize,
        packed: &PackedMap,
        coefficients: &[f64],
        run: &Run,
    ) -> Result<Vec<Piece>> {
        let mut weights = Vec::new();
        let mut values = Vec::new();
        atoms::stream(new, example, &mut |chunk| {
            let centres = Bags::new(chunk.points, vec![0, chunk.weights.len()])?;
            let distribution = atoms::join(centres, chunk.widths)?;
            let atoms = Atoms::of(&distribution, self.map.base.binning)?;
            values.extend(packed.at_atoms(&atoms, coefficients)?);
            weights.extend(chunk.weights);
            run.check()
        })?;
        let total: f64 = weights.iter().sum();
        let piece =
            |(weight, value): (f64, f64)| Piece::new(weight / total, weight / total * value);
        Ok(weights.into_iter().zip(values).map(piece).collect())
    }
}

impl Embedding for Finite {
    fn spec(&self) -> Spec {
        let spec = self.map.base.spec.clone();
        match self.errors {
            Some(errors) => spec.with("error", errors.allowed),
            None => spec,
        }
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        self.images(rows, columns, run)
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        Ok(Inputs::Dense(self.of_rows(&support, run)?.into_owned()))
    }

    fn state(&self) -> Arrays {
        let mut arrays = self.map.state();
        if let Some(errors) = self.errors {
            arrays.put_numbers("errors", &[errors.allowed, errors.measured]);
        }
        arrays
    }

    fn approximation(&self) -> Option<Approximation> {
        let method = match self.map.method {
            Method::Landmarks(_) => "nystrom",
            _ => "random-fourier",
        };
        let size = self.map.len(self.map.dim()?);
        Some(Approximation::new(
            method,
            size,
            Some(self.errors?.measured),
        ))
    }

    fn has_fixed_features(&self) -> bool {
        true
    }

    fn injective(&self, _: bool) -> Claim {
        self.map.base.injective()
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let anchors = self.of_rows(rows, run)?;
        // The second pass over the examples reports no progress, and takes about as long.
        let [embedding, _] = run.stages([Stage::Embed, Stage::Embed]);
        let mut vectors = self.of_new(new, &embedding)?;
        ensure!(
            anchors.columns() == vectors.columns(),
            "the support examples do not match their embedding"
        );
        // Each example's features become its direction, v = Σ aᵢ·anchorᵢ + b·example.
        for (j, direction) in directions.iter().enumerate() {
            for feature in vectors.row_mut(j) {
                *feature *= direction[anchors.rows()];
            }
            let terms: Vec<_> = direction.iter().copied().zip(anchors.iter()).collect();
            f64::combine(&terms, vectors.row_mut(j));
        }
        // ⟨v, L⁻¹·means⟩ = ⟨L⁻ᵀv, means⟩.
        if let Some(factor) = self.map.whitening(run)? {
            factor.backward(vectors.values_mut());
        }
        let packed = PackedMap::new(&self.map, run)?;
        parallel::try_map(0..new.len(), |j| {
            self.pieces_of(new, j, &packed, vectors.row(j), run)
        })
    }
}
