//! Mean embeddings with finitely many features. A model keeps its support distributions' features and not their points.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::atoms::{self, Atoms};
use super::cache::{Cache, hash};
use super::features::{self, FeatureMap, Method, Prepared};
use super::remote;
use crate::data::{Inputs, Matrix};
use crate::embedding::{Arrays, Embedded, Embedding, Piece};
use crate::error::ensure;
use crate::run::Meter;
use crate::{Approximation, Claim, Error, Result, Run, Spec, parallel};

/// Refuses at once features that cannot fit, together with the copies that a fit makes of them.
pub(super) fn afford(examples: usize, features: usize, run: &Run) -> Result<()> {
    let what = format!("embedding {examples} distributions with {features} features");
    run.afford(bytes(examples, features), &what, "allow a larger `error`")
}

pub(super) fn bytes(examples: usize, features: usize) -> f64 {
    24.0 * examples as f64 * features as f64
}

/// The features of `inputs` under each map, a row a distribution, from one pass.
pub(super) fn pass(inputs: &Inputs, maps: &[&FeatureMap], run: &Run) -> Result<Vec<Matrix>> {
    let (count, lens) = (
        inputs.len(),
        maps.iter()
            .map(|map| map.len(inputs.width()))
            .collect::<Vec<_>>(),
    );
    maps.iter()
        .filter_map(|map| map.dim())
        .try_for_each(|dim| super::check_width(dim, inputs))?;
    afford(count, lens.iter().sum(), run)?;
    let cache = Cache::new(inputs, maps, run);
    let mut rows: Vec<Vec<Vec<f64>>> = parallel::map(0..count, |i| cache.read(i, &lens));
    match (inputs, run.context.executor()) {
        (Inputs::Cohort(cohort), Some(executor)) if cohort.addresses().is_some() => {
            let missing: Vec<usize> = (0..count)
                .filter(|&i| rows[i].iter().any(Vec::is_empty))
                .collect();
            let take = |i: usize, all: Vec<Vec<f64>>| {
                rows[i] = all;
                rows[i]
                    .iter()
                    .enumerate()
                    .try_for_each(|(k, means)| cache.write(i, k, means))
            };
            remote::means(executor, (inputs, &missing), maps, take, run)?;
        }
        _ => complete(&mut rows, inputs, maps, &cache, run)?,
    }
    let finish = |(k, map): (usize, &&FeatureMap)| {
        let mut values = Vec::with_capacity(count * lens[k]);
        rows.iter_mut()
            .for_each(|row| values.extend(std::mem::take(&mut row[k])));
        map.finish(Matrix::new(count, lens[k], values)?, run)
    };
    maps.iter().enumerate().map(finish).collect()
}

/// Fills in the means that are empty in `rows`, which has those of each distribution under each map.
fn complete(
    rows: &mut [Vec<Vec<f64>>],
    inputs: &Inputs,
    maps: &[&FeatureMap],
    cache: &Cache,
    run: &Run,
) -> Result<()> {
    let prepared = maps
        .iter()
        .map(|map| map.prepare(run))
        .collect::<Result<Vec<Prepared>>>()?;
    let meter = Meter::new(run, "embedding distributions", rows.len());
    let example = |(i, all): (usize, &mut Vec<Vec<f64>>)| {
        let missing: Vec<usize> = (0..maps.len()).filter(|&k| all[k].is_empty()).collect();
        if !missing.is_empty() {
            let wanted: Vec<&Prepared> = missing.iter().map(|&k| &prepared[k]).collect();
            for (&k, means) in missing.iter().zip(features::means(inputs, i, &wanted)?) {
                cache.write(i, k, &means)?;
                all[k] = means;
            }
        }
        meter.add(1)
    };
    parallel::try_each(rows.iter_mut().enumerate(), example)
}

/// A number for each distribution that is the same wherever that distribution is selected.
fn identities(inputs: &Inputs) -> Result<Vec<u64>> {
    if let Inputs::Cohort(cohort) = inputs {
        return Ok((0..inputs.len())
            .map(|i| hash(cohort.identity(i)))
            .collect());
    }
    let (bags, widths) = atoms::parts(inputs)?;
    let identity = |i: usize| {
        let (own, dim, bytes) = (bags.range(i), bags.dim(), bytemuck::cast_slice::<f64, u8>);
        let widths = widths.map(|widths| bytes(&widths.values()[own.start * dim..own.end * dim]));
        hash((
            bytes(bags.bag(i)),
            widths,
            bags.weights().map(|weights| bytes(&weights[own])),
        ))
    };
    Ok(parallel::map(0..bags.len(), identity))
}

/// How closely drawn features stand in for their base.
#[derive(Clone, Copy)]
pub(super) struct Errors {
    pub(super) allowed: f64,
    pub(super) measured: f64,
}

pub(super) struct Finite {
    map: FeatureMap,
    /// `None` if the base is itself finite.
    errors: Option<Errors>,
    /// The features of the training examples, and the row of each by its identity, so that they are read only once.
    /// They are not saved.
    remembered: Option<(Matrix, FxHashMap<u64, usize>)>,
}

impl Finite {
    /// The embedding that gave `features` to the `training` examples.
    pub(super) fn trained(
        map: FeatureMap,
        errors: Option<Errors>,
        training: &Inputs,
        features: Matrix,
    ) -> Result<Self> {
        let rows = identities(training)?.into_iter().zip(0..).collect();
        Ok(Self {
            map,
            errors,
            remembered: Some((features, rows)),
        })
    }

    pub(super) fn restore(map: FeatureMap, arrays: &Arrays) -> Result<Self> {
        let errors = match arrays
            .has("errors")
            .then(|| arrays.numbers("errors"))
            .transpose()?
        {
            None => None,
            Some(&[allowed, measured]) => Some(Errors { allowed, measured }),
            Some(_) => return Err(Error::data("the errors of the embedding are malformed")),
        };
        Ok(Self {
            map,
            errors,
            remembered: None,
        })
    }

    /// The features of training examples, or of what was kept of them.
    fn of_rows<'a>(&self, rows: &'a Inputs, run: &Run) -> Result<Cow<'a, Matrix>> {
        if let Inputs::Dense(features) = rows {
            let (got, expected) = (features.columns(), self.map.len(features.columns()));
            ensure!(
                got == expected,
                "the support examples have {got} features, but their embedding has {expected}"
            );
            return Ok(Cow::Borrowed(features));
        }
        let identities = identities(rows)?;
        let known = self.remembered.as_ref().and_then(|(features, places)| {
            let places = identities
                .iter()
                .map(|identity| places.get(identity).copied());
            Some(features.select(&places.collect::<Option<Vec<_>>>()?))
        });
        known
            .map_or_else(|| self.of_new(rows, run), Ok)
            .map(Cow::Owned)
    }

    /// As [`Embedding::embed`], with images that borrow nothing.
    pub(super) fn images(
        &self,
        rows: &Inputs,
        columns: Option<&Inputs>,
        run: &Run,
    ) -> Result<Embedded<'static>> {
        let rows = self.of_rows(rows, run)?.into_owned();
        Embedded::dense(
            rows,
            columns
                .map(|columns| self.of_new(columns, run))
                .transpose()?,
        )
    }

    fn of_new(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        Ok(pass(inputs, &[&self.map], run)?.remove(0))
    }
}

impl Embedding for Finite {
    fn spec(&self) -> Spec {
        let spec = self.map.base.spec.clone();
        self.errors
            .iter()
            .fold(spec, |spec, errors| spec.with("error", errors.allowed))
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
        self.errors
            .inspect(|errors| arrays.put_numbers("errors", &[errors.allowed, errors.measured]));
        arrays
    }

    fn approximation(&self) -> Option<Approximation> {
        let method = if matches!(self.map.method, Method::Landmarks(_)) {
            "nystrom"
        } else {
            "random-fourier"
        };
        Some(Approximation::new(
            method,
            self.map.len(self.map.dim()?),
            Some(self.errors?.measured),
        ))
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
        let (anchors, mut vectors) = (
            self.of_rows(rows, run)?,
            self.of_new(new, &run.part(0.0, 0.5))?,
        );
        ensure!(
            anchors.columns() == vectors.columns(),
            "the support examples do not match their embedding"
        );
        for (j, direction) in directions.iter().enumerate() {
            vectors
                .row_mut(j)
                .iter_mut()
                .for_each(|x| *x *= direction[anchors.rows()]);
            let terms: Vec<_> = direction.iter().copied().zip(anchors.iter()).collect();
            <f64 as mercer_simd::Real>::combine(&terms, vectors.row_mut(j));
        }
        self.map
            .whitening(run)?
            .inspect(|factor| factor.backward(vectors.values_mut()));
        let prepared = self.map.prepare(run)?;
        let example = |j: usize| {
            let mut pieces = Vec::new();
            atoms::stream(new, j, &mut |chunk| {
                let centres = crate::data::Bags::new(chunk.points, vec![0, chunk.weights.len()])?;
                let one = atoms::join(centres, chunk.widths)?;
                let values =
                    prepared.at_atoms(&Atoms::of(&one, self.map.base.binning)?, vectors.row(j))?;
                pieces.extend(
                    chunk
                        .weights
                        .into_iter()
                        .zip(values)
                        .map(|(weight, value)| Piece::new(weight, value)),
                );
                run.check()
            })?;
            let total: f64 = pieces.iter().map(|piece| piece.share).sum();
            Ok(pieces
                .iter()
                .map(|piece| Piece::new(piece.share / total, piece.share / total * piece.product))
                .collect())
        };
        parallel::try_map(0..new.len(), example)
    }
}
