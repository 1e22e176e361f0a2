//! Finite feature maps. A distribution's features follow from means over its atoms, so it can be streamed.

use mercer_linalg::Cholesky;
use mercer_simd::waves::Waves;

use super::atoms::{self, Atoms};
use super::base::{Base, Family};
use super::exact;
use crate::data::{Inputs, Matrix};
use crate::embedding::Arrays;
use crate::error::ensure;
use crate::{Error, Precision, Result, Run};

/// The most landmarks, whose kernel matrix is factored whenever the map is used.
pub(super) const MOST_LANDMARKS: usize = 2048;

/// What is averaged over a distribution.
#[derive(Clone)]
pub(super) enum Method {
    /// The coordinates.
    Means,
    /// The base kernel at each landmark. Whitening these means gives the Nyström features.
    Landmarks(Matrix),
    /// amplitude·cos(ω·(x − origin)) for each frequency ω, and then the sines.
    Waves {
        frequencies: Matrix,
        amplitudes: Vec<f64>,
        origin: Vec<f64>,
    },
}

/// A base with a method: plain data, which is the base's spec and [`state`](Self::state).
#[derive(Clone)]
pub(super) struct FeatureMap {
    pub(super) base: Base,
    pub(super) method: Method,
}

impl FeatureMap {
    /// The map of a base that is itself finite, on points of `dim` coordinates; or `None` if it is not.
    pub(super) fn own(base: &Base, dim: usize) -> Result<Option<Self>> {
        let method = match &base.family {
            Family::Linear => Method::Means,
            Family::Waves(values, weights) => {
                let count = weights.as_ref().map_or(values.len() / dim.max(1), Vec::len);
                ensure!(
                    count > 0 && values.len() == count * dim,
                    usage: "`frequencies` holds {} numbers; it needs {dim} for each frequency, one a coordinate, and \
                     `weights` needs one for each frequency",
                    values.len()
                );
                let frequencies = Matrix::new(count, dim, values.clone())?;
                frequencies
                    .check_values()
                    .map_err(|error| error.at("`frequencies`"))?;
                let amplitude = |(j, omega): (usize, &[f64])| {
                    let damping =
                        (-omega.iter().map(|x| (x * base.smooth).powi(2)).sum::<f64>() / 2.0).exp();
                    weights
                        .as_ref()
                        .map_or(1.0 / count as f64, |weights| weights[j])
                        .sqrt()
                        * damping
                };
                let amplitudes = frequencies.iter().enumerate().map(amplitude).collect();
                Method::Waves {
                    frequencies,
                    amplitudes,
                    origin: vec![0.0; dim],
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(Self {
            base: base.clone(),
            method,
        }))
    }

    /// The number of features, for points of `dim` coordinates.
    pub(super) fn len(&self, dim: usize) -> usize {
        match &self.method {
            Method::Means => dim,
            Method::Landmarks(landmarks) => landmarks.rows(),
            Method::Waves { frequencies, .. } => 2 * frequencies.rows(),
        }
    }

    /// The number of coordinates that points must have, if that is fixed.
    pub(super) fn dim(&self) -> Option<usize> {
        match &self.method {
            Method::Means => None,
            Method::Landmarks(points)
            | Method::Waves {
                frequencies: points,
                ..
            } => Some(points.columns()),
        }
    }

    pub(super) fn state(&self) -> Arrays {
        let mut arrays = Arrays::default();
        match &self.method {
            Method::Means => {}
            Method::Landmarks(landmarks) => arrays.put_matrix("landmarks", landmarks.clone()),
            Method::Waves {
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
    pub(super) fn restore(base: &Base, arrays: &Arrays) -> Result<Option<Self>> {
        let method = if arrays.has("landmarks") {
            let landmarks = arrays.matrix("landmarks")?.clone();
            landmarks.check_values()?;
            let sound = (1..=MOST_LANDMARKS).contains(&landmarks.rows()) && landmarks.columns() > 0;
            ensure!(sound, "the landmarks of the embedding are malformed");
            Method::Landmarks(landmarks)
        } else if arrays.has("frequencies") {
            let frequencies = arrays.matrix("frequencies")?.clone();
            let (amplitudes, origin) = (
                arrays.numbers("amplitudes")?.to_vec(),
                arrays.numbers("origin")?.to_vec(),
            );
            ensure!(
                !frequencies.values().is_empty()
                    && (amplitudes.len(), origin.len())
                        == (frequencies.rows(), frequencies.columns())
                    && frequencies
                        .values()
                        .iter()
                        .chain(&amplitudes)
                        .chain(&origin)
                        .all(|x| x.is_finite()),
                "the frequencies of the embedding are malformed"
            );
            Method::Waves {
                frequencies,
                amplitudes,
                origin,
            }
        } else {
            return Self::own(base, 0);
        };
        Ok(Some(Self {
            base: base.clone(),
            method,
        }))
    }

    /// Packs the map for use.
    pub(super) fn prepare(&self, run: &Run) -> Result<Prepared<'_>> {
        // The user's own frequencies are no approximation, so they get all digits.
        let double =
            run.precision == Precision::Double || matches!(self.base.family, Family::Waves(..));
        let form = match &self.method {
            Method::Means => Form::Means,
            Method::Landmarks(landmarks) => Form::Landmarks(Atoms::points(landmarks.clone())?),
            Method::Waves {
                frequencies,
                amplitudes,
                origin,
            } => Form::Waves(
                Waves::new(frequencies.values(), origin, double),
                frequencies,
                amplitudes,
            ),
        };
        Ok(Prepared {
            base: &self.base,
            form,
            run: run.untracked(),
        })
    }

    /// The factor L of the landmarks' kernel matrix, if there are landmarks. Features are L⁻¹ times the means.
    pub(super) fn whitening(&self, run: &Run) -> Result<Option<Cholesky>> {
        let Method::Landmarks(landmarks) = &self.method else {
            return Ok(None);
        };
        let mut fine = run.untracked();
        fine.precision = Precision::Double;
        let (kernel, size) = (
            exact::product(&Atoms::points(landmarks.clone())?, None, &self.base, &fine)?,
            landmarks.rows(),
        );
        // The ridge keeps the rounding of the means from being magnified.
        let ridge = if run.precision == Precision::Double {
            1e-10
        } else {
            1e-5
        };
        let fill = |band: std::ops::Range<usize>, out: &mut [f64]| {
            for (i, out) in out.chunks_mut(band.len()).enumerate() {
                for (out, j) in out.iter_mut().zip(band.clone()) {
                    *out = if i == j {
                        kernel.row(i)[i] * (1.0 + ridge) + 1e-300
                    } else {
                        kernel.row(i)[j]
                    };
                }
            }
        };
        let factor = Cholesky::new(size, &fill, &|_| !run.cancelled());
        run.check()?;
        let indefinite = |_| {
            Error::data(format!(
                "the base of `{}` is not positive definite; use error=0",
                self.base.spec
            ))
        };
        factor.map(Some).map_err(indefinite)
    }

    /// Turns means, a row a distribution, into features.
    pub(super) fn finish(&self, mut means: Matrix, run: &Run) -> Result<Matrix> {
        self.whitening(run)?
            .inspect(|factor| factor.forward(means.values_mut()));
        Ok(means)
    }
}

enum Form<'a> {
    Means,
    Landmarks(Atoms<'static>),
    /// With the frequencies and amplitudes.
    Waves(Waves, &'a Matrix, &'a [f64]),
}

/// A [`FeatureMap`] that is ready for use.
pub(super) struct Prepared<'a> {
    base: &'a Base,
    form: Form<'a>,
    run: Run,
}

/// Calls `work` with each run of atoms that have one shape, and with what each frequency's wave is multiplied by there:
/// its amplitude times the shape's characteristic function.
fn by_shape(
    atoms: &Atoms,
    frequencies: &Matrix,
    amplitudes: &[f64],
    mut work: impl FnMut(std::ops::Range<usize>, &[f64]),
) {
    let Some(widths) = &atoms.widths else {
        return work(0..atoms.count(), amplitudes);
    };
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { x.sin() / x };
    let comb = |omega: f64| {
        atoms
            .offsets
            .iter()
            .map(|offset| (omega * offset).cos())
            .sum::<f64>()
            / atoms.offsets.len() as f64
    };
    let same = |a: &&[f64], b: &&[f64]| a.iter().zip(*b).all(|(a, b)| (a - b).abs() <= 1e-12 * a);
    let mut first = 0;
    for alike in widths.iter().collect::<Vec<_>>().chunk_by(same) {
        let factor = |(omega, amplitude): (&[f64], &f64)| {
            omega
                .iter()
                .zip(alike[0])
                .fold(*amplitude, |all, (&omega, width)| {
                    all * sinc(omega * width / 2.0) * comb(omega)
                })
        };
        work(
            first..first + alike.len(),
            &frequencies
                .iter()
                .zip(amplitudes)
                .map(factor)
                .collect::<Vec<_>>(),
        );
        first += alike.len();
    }
}

impl Prepared<'_> {
    /// The means over `one` distribution.
    fn means(&self, one: &Inputs) -> Result<Vec<f64>> {
        let atoms = Atoms::of(one, self.base.binning)?;
        let (points, dim) = (atoms.centres.points().values(), atoms.centres.dim());
        Ok(match &self.form {
            Form::Means => atoms.centres.means().into_values(),
            Form::Landmarks(landmarks) => {
                exact::product(&atoms, Some(landmarks), self.base, &self.run)?.into_values()
            }
            Form::Waves(waves, frequencies, amplitudes) => {
                let (masses, mut means) = (atoms.centres.masses(), vec![0.0; 2 * amplitudes.len()]);
                by_shape(&atoms, frequencies, amplitudes, |own, factors| {
                    let mut sums = vec![0.0; means.len()];
                    let (cosines, sines) = sums.split_at_mut(factors.len());
                    waves.add(
                        &points[own.start * dim..own.end * dim],
                        &masses[own],
                        cosines,
                        sines,
                    );
                    means
                        .iter_mut()
                        .zip(sums)
                        .zip(factors.iter().cycle())
                        .for_each(|((mean, sum), by)| *mean += by * sum);
                });
                means
            }
        })
    }

    /// For each atom, the dot product of `coefficients` with the means over that atom alone.
    pub(super) fn at_atoms(&self, atoms: &Atoms, coefficients: &[f64]) -> Result<Vec<f64>> {
        let (points, dim) = (atoms.centres.points(), atoms.centres.dim());
        Ok(match &self.form {
            Form::Means => points
                .iter()
                .map(|point| point.iter().zip(coefficients).map(|(x, c)| x * c).sum())
                .collect(),
            Form::Landmarks(landmarks) => {
                exact::at_atoms(landmarks, coefficients, atoms, self.base, &self.run)?
            }
            Form::Waves(waves, frequencies, amplitudes) => {
                let mut values = vec![0.0; atoms.count()];
                by_shape(atoms, frequencies, amplitudes, |own, factors| {
                    let scaled: Vec<f64> = coefficients
                        .iter()
                        .zip(factors.iter().cycle())
                        .map(|(c, by)| c * by)
                        .collect();
                    let (cosines, sines) = scaled.split_at(factors.len());
                    waves.evaluate(
                        &points.values()[own.start * dim..own.end * dim],
                        cosines,
                        sines,
                        &mut values[own],
                    );
                });
                values
            }
        })
    }
}

/// The means of distribution `i` under each of `maps`, from one pass over it in constant memory.
pub(super) fn means(inputs: &Inputs, i: usize, maps: &[&Prepared]) -> Result<Vec<Vec<f64>>> {
    let (mut all, mut total) = (vec![Vec::new(); maps.len()], 0.0);
    atoms::stream(inputs, i, &mut |chunk| {
        let Some((one, weight)) = chunk.alone()? else {
            return Ok(());
        };
        total += weight;
        for (means, map) in all.iter_mut().zip(maps) {
            map.run.check()?;
            let own = map.means(&one)?;
            means.resize(own.len(), 0.0);
            means
                .iter_mut()
                .zip(own)
                .for_each(|(mean, own)| *mean += (own - *mean) * (weight / total));
        }
        Ok(())
    })?;
    ensure!(
        total > 0.0,
        "bag {i} has no points, or their weights are all zero; drop the bag"
    );
    Ok(all)
}
