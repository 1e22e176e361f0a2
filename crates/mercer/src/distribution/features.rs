//! Finite feature maps, as plain data. A distribution's features follow from means over its atoms,
//! so it can be streamed.

use std::ops::Range;

use mercer_linalg::Cholesky;

use super::atoms::Atoms;
use super::base::{Base, Family};
use super::products;
use crate::arrays::Arrays;
use crate::data::Matrix;
use crate::error::ensure;
use crate::{Error, Precision, Result, Run};

/// The most landmarks, whose kernel matrix is factored whenever the map is used.
pub(crate) const MOST_LANDMARKS: usize = 2048;

/// What is averaged over a distribution.
#[derive(Clone)]
pub(crate) enum Method {
    /// The coordinates.
    Means,
    /// The base kernel at each landmark. Whitening these means gives the Nyström features.
    Landmarks(Matrix),
    /// amplitude·cos(ω·(x − origin)) for each frequency ω, and then the sines.
    Fourier {
        frequencies: Matrix,
        amplitudes: Vec<f64>,
        origin: Vec<f64>,
    },
}

/// A base with a method. It is saved as the base's spec and its [`state`](Self::state).
#[derive(Clone)]
pub(crate) struct FeatureMap {
    pub(crate) base: Base,
    pub(crate) method: Method,
}

/// The waves of the user's own frequencies, which are `values` end to end.
fn given_waves(values: &[f64], weights: Option<&[f64]>, smooth: f64, dim: usize) -> Result<Method> {
    let count = weights.map_or(values.len() / dim.max(1), <[f64]>::len);
    ensure!(
        count > 0 && values.len() == count * dim,
        usage: "`frequencies` holds {} numbers; it needs {dim} for each frequency, one a coordinate, \
                and `weights` needs one for each frequency",
        values.len()
    );
    let frequencies = Matrix::new(count, dim, values.to_vec())?;
    frequencies
        .check_values()
        .map_err(|error| error.at("`frequencies`"))?;
    let mut amplitudes = Vec::new();
    for (j, omega) in frequencies.iter().enumerate() {
        let weight = weights.map_or(1.0 / count as f64, |weights| weights[j]);
        // Smoothing multiplies a wave by the normal's characteristic function, exp(−h²‖ω‖²/2).
        let damping = (-omega.iter().map(|x| (x * smooth).powi(2)).sum::<f64>() / 2.0).exp();
        amplitudes.push(weight.sqrt() * damping);
    }
    Ok(Method::Fourier {
        frequencies,
        amplitudes,
        origin: vec![0.0; dim],
    })
}

fn saved_landmarks(arrays: &Arrays) -> Result<Method> {
    let landmarks = arrays.matrix("landmarks")?.clone();
    landmarks.check_values()?;
    ensure!(
        (1..=MOST_LANDMARKS).contains(&landmarks.rows()) && landmarks.columns() > 0,
        "the landmarks of the embedding are malformed"
    );
    Ok(Method::Landmarks(landmarks))
}

fn saved_waves(arrays: &Arrays) -> Result<Method> {
    let frequencies = arrays.matrix("frequencies")?.clone();
    let amplitudes = arrays.numbers("amplitudes")?.to_vec();
    let origin = arrays.numbers("origin")?.to_vec();
    let mut numbers = frequencies
        .values()
        .iter()
        .chain(&amplitudes)
        .chain(&origin);
    ensure!(
        !frequencies.values().is_empty()
            && amplitudes.len() == frequencies.rows()
            && origin.len() == frequencies.columns()
            && numbers.all(|x| x.is_finite()),
        "the frequencies of the embedding are malformed"
    );
    Ok(Method::Fourier {
        frequencies,
        amplitudes,
        origin,
    })
}

impl FeatureMap {
    /// The map of a base that is itself finite, on points of `dim` coordinates; or `None` if it is
    /// not.
    pub(crate) fn lossless(base: &Base, dim: usize) -> Result<Option<Self>> {
        let method = match &base.family {
            Family::Linear => Method::Means,
            Family::GivenFrequencies(values, weights) => {
                given_waves(values, weights.as_deref(), base.smooth, dim)?
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            base: base.clone(),
            method,
        }))
    }

    /// The number of features, for points of `dim` coordinates.
    pub(crate) fn len(&self, dim: usize) -> usize {
        match &self.method {
            Method::Means => dim,
            Method::Landmarks(landmarks) => landmarks.rows(),
            Method::Fourier { frequencies, .. } => 2 * frequencies.rows(),
        }
    }

    /// The number of coordinates that points must have, if that is fixed.
    pub(crate) fn dim(&self) -> Option<usize> {
        match &self.method {
            Method::Means => None,
            Method::Landmarks(landmarks) => Some(landmarks.columns()),
            Method::Fourier { frequencies, .. } => Some(frequencies.columns()),
        }
    }

    /// Whether its means must be computed in f64. The user's own frequencies are no approximation,
    /// so they get all digits.
    pub(crate) fn needs_double(&self, run: &Run) -> bool {
        run.precision == Precision::Double
            || matches!(self.base.family, Family::GivenFrequencies(..))
    }

    pub(crate) fn state(&self) -> Arrays {
        let mut arrays = Arrays::default();
        match &self.method {
            Method::Means => {}
            Method::Landmarks(landmarks) => arrays.put_matrix("landmarks", landmarks.clone()),
            Method::Fourier {
                frequencies,
                amplitudes,
                origin,
            } => {
                arrays.put_matrix("frequencies", frequencies.clone());
                arrays.put_numbers("amplitudes", amplitudes);
                arrays.put_numbers("origin", origin);
            }
        }
        arrays
    }

    /// The map whose [`state`](Self::state) this is, or `None` if it is that of an exact embedding.
    pub(crate) fn restore(base: &Base, arrays: &Arrays) -> Result<Option<Self>> {
        let method = if arrays.has("landmarks") {
            saved_landmarks(arrays)?
        } else if arrays.has("frequencies") {
            saved_waves(arrays)?
        } else {
            return Self::lossless(base, 0);
        };
        Ok(Some(Self {
            base: base.clone(),
            method,
        }))
    }

    /// The Cholesky factor L of the landmarks' kernel matrix, if there are landmarks. Features are
    /// L⁻¹ times the means.
    pub(crate) fn whitening(&self, run: &Run) -> Result<Option<Cholesky>> {
        let Method::Landmarks(landmarks) = &self.method else {
            return Ok(None);
        };
        let mut in_double = run.untracked();
        in_double.precision = Precision::Double;
        let kernel = products::matrix(
            &Atoms::points(landmarks.clone())?,
            None,
            &self.base,
            &in_double,
        )?;
        // The ridge keeps the rounding of the means from being magnified.
        let ridge = if run.precision == Precision::Double {
            1e-10
        } else {
            1e-5
        };
        let fill = |band: Range<usize>, out: &mut [f64]| {
            for (i, out) in out.chunks_mut(band.len()).enumerate() {
                for (out, j) in out.iter_mut().zip(band.clone()) {
                    let entry = kernel.row(i)[j];
                    // The tiny constant keeps a landmark whose norm is 0 from ending the
                    // factorisation.
                    *out = if i == j {
                        entry * (1.0 + ridge) + 1e-300
                    } else {
                        entry
                    };
                }
            }
        };
        let factor = Cholesky::new(landmarks.rows(), &fill, &|_| !run.cancelled());
        run.check()?;
        let spec = &self.base.spec;
        factor.map(Some).map_err(|_| {
            Error::data(format!(
                "the base of `{spec}` is not positive definite; use error=0"
            ))
        })
    }

    /// Turns means, a row a distribution, into features.
    pub(crate) fn finish(&self, mut means: Matrix, run: &Run) -> Result<Matrix> {
        if let Some(factor) = self.whitening(run)? {
            factor.forward(means.values_mut());
        }
        Ok(means)
    }
}
