//! The means of a feature map over a distribution, computed chunk by chunk in constant memory.

use std::ops::Range;

use mercer_simd::waves::Waves;

use super::atoms::{self, Atoms};
use super::base::Base;
use super::features::{FeatureMap, Method};
use super::products;
use crate::data::{Inputs, Matrix};
use crate::error::ensure;
use crate::{Result, Run};

/// A weighted mean of vectors that arrive one by one. It keeps no sum, which huge weights would
/// overflow.
#[derive(Clone, Default)]
pub(crate) struct RunningMean {
    mean: Vec<f64>,
    weight: f64,
}

impl RunningMean {
    pub(crate) fn add(&mut self, values: &[f64], weight: f64) {
        self.weight += weight;
        let share = weight / self.weight;
        self.mean.resize(values.len(), 0.0);
        for (mean, value) in self.mean.iter_mut().zip(values) {
            *mean += (value - *mean) * share;
        }
    }

    /// The mean over the chunks of this bag, which must have had some weight.
    pub(crate) fn finish(self, bag: usize) -> Result<Vec<f64>> {
        ensure!(
            self.weight > 0.0,
            "bag {bag} has no points, or their weights are all zero; drop the bag"
        );
        Ok(self.mean)
    }
}

enum Packed<'a> {
    Means,
    Landmarks(Atoms<'static>),
    Fourier {
        waves: Waves,
        frequencies: &'a Matrix,
        amplitudes: &'a [f64],
    },
}

/// A [`FeatureMap`] that is packed for the CPU's tiles.
pub(crate) struct PackedMap<'a> {
    base: &'a Base,
    packed: Packed<'a>,
    run: Run,
}

/// Calls `work` with each run of atoms that have one shape, and with what each frequency's wave is
/// multiplied by there: its amplitude times the shape's characteristic function.
fn by_shape(
    atoms: &Atoms,
    frequencies: &Matrix,
    amplitudes: &[f64],
    mut work: impl FnMut(Range<usize>, &[f64]),
) {
    let Some(widths) = &atoms.widths else {
        return work(0..atoms.count(), amplitudes);
    };
    // Along one axis, a box of width w gives sinc(ωw/2), and its shifted copies the mean of their
    // cosines.
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { x.sin() / x };
    let of_shifts = |omega: f64| {
        let cosines = atoms.offsets.iter().map(|offset| (omega * offset).cos());
        cosines.sum::<f64>() / atoms.offsets.len() as f64
    };
    let same_widths =
        |a: &&[f64], b: &&[f64]| a.iter().zip(*b).all(|(a, b)| (a - b).abs() <= 1e-12 * a);
    let mut first = 0;
    for alike in widths.iter().collect::<Vec<_>>().chunk_by(same_widths) {
        let mut factors = amplitudes.to_vec();
        for (factor, omega) in factors.iter_mut().zip(frequencies.iter()) {
            for (&omega, width) in omega.iter().zip(alike[0]) {
                *factor = *factor * sinc(omega * width / 2.0) * of_shifts(omega);
            }
        }
        work(first..first + alike.len(), &factors);
        first += alike.len();
    }
}

impl<'a> PackedMap<'a> {
    pub(crate) fn new(map: &'a FeatureMap, run: &Run) -> Result<Self> {
        let packed = match &map.method {
            Method::Means => Packed::Means,
            Method::Landmarks(landmarks) => Packed::Landmarks(Atoms::points(landmarks.clone())?),
            Method::Fourier {
                frequencies,
                amplitudes,
                origin,
            } => Packed::Fourier {
                waves: Waves::new(frequencies.values(), origin, map.needs_double(run)),
                frequencies,
                amplitudes,
            },
        };
        Ok(Self {
            base: &map.base,
            packed,
            run: run.untracked(),
        })
    }

    /// The means over the one distribution of `chunk`.
    fn means(&self, chunk: &Inputs) -> Result<Vec<f64>> {
        let atoms = Atoms::of(chunk, self.base.binning)?;
        Ok(match &self.packed {
            Packed::Means => atoms.centres.means().into_values(),
            Packed::Landmarks(landmarks) => {
                products::matrix(&atoms, Some(landmarks), self.base, &self.run)?.into_values()
            }
            Packed::Fourier {
                waves,
                frequencies,
                amplitudes,
            } => {
                let points = atoms.centres.points().values();
                let dim = atoms.centres.dim();
                let masses = atoms.centres.masses();
                let mut means = vec![0.0; 2 * amplitudes.len()];
                by_shape(&atoms, frequencies, amplitudes, |alike, factors| {
                    let mut sums = vec![0.0; means.len()];
                    let (cosines, sines) = sums.split_at_mut(factors.len());
                    waves.add(
                        &points[alike.start * dim..alike.end * dim],
                        &masses[alike],
                        cosines,
                        sines,
                    );
                    for ((mean, sum), factor) in
                        means.iter_mut().zip(sums).zip(factors.iter().cycle())
                    {
                        *mean += factor * sum;
                    }
                });
                means
            }
        })
    }

    /// For each atom, the dot product of `coefficients` with the means over that atom alone.
    pub(crate) fn at_atoms(&self, atoms: &Atoms, coefficients: &[f64]) -> Result<Vec<f64>> {
        let points = atoms.centres.points();
        let dim = atoms.centres.dim();
        Ok(match &self.packed {
            Packed::Means => {
                let dot = |point: &[f64]| point.iter().zip(coefficients).map(|(x, c)| x * c).sum();
                points.iter().map(dot).collect()
            }
            Packed::Landmarks(landmarks) => {
                products::at_atoms(landmarks, coefficients, atoms, self.base, &self.run)?
            }
            Packed::Fourier {
                waves,
                frequencies,
                amplitudes,
            } => {
                let mut values = vec![0.0; atoms.count()];
                by_shape(atoms, frequencies, amplitudes, |alike, factors| {
                    let with_factors = coefficients.iter().zip(factors.iter().cycle());
                    let scaled: Vec<f64> = with_factors.map(|(c, factor)| c * factor).collect();
                    let (cosines, sines) = scaled.split_at(factors.len());
                    let points = &points.values()[alike.start * dim..alike.end * dim];
                    waves.evaluate(points, cosines, sines, &mut values[alike]);
                });
                values
            }
        })
    }
}

/// The means of one bag of `inputs` under each of `maps`, from one pass over it.
pub(crate) fn of_bag(inputs: &Inputs, bag: usize, maps: &[&PackedMap]) -> Result<Vec<Vec<f64>>> {
    let mut means = vec![RunningMean::default(); maps.len()];
    atoms::stream(inputs, bag, &mut |chunk| {
        let Some((chunk, weight)) = chunk.into_distribution()? else {
            return Ok(());
        };
        for (mean, map) in means.iter_mut().zip(maps) {
            map.run.check()?;
            mean.add(&map.means(&chunk)?, weight);
        }
        Ok(())
    })?;
    means.into_iter().map(|mean| mean.finish(bag)).collect()
}
