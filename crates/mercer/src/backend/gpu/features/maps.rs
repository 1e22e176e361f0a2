//! Feature maps in the GPU's terms.

use std::f64::consts::TAU;

use mercer_gpu::{Arithmetic, Features, Float, Gpu, Packer, Points, Radial};

use crate::Run;
use crate::backend::gpu::{Attempt, least_float, radial_base};
use crate::backend::jobs::FeatureMeans;
use crate::data::Matrix;
use crate::distribution::features::Method;
use crate::distribution::products;
use crate::gram::points;

/// f32 rounds a phase of t turns by about 4e-7·t radians. An inner product averages those errors
/// over its n frequencies, so it keeps five digits while √(Σt²)/n is below this.
const MOST_TURNS: f64 = 16.0;

/// A feature map whose means the GPU can compute.
pub(super) struct Served<'a> {
    /// Its number in the job.
    pub(super) number: usize,
    /// Its landmarks, or its frequencies in radians.
    pub(super) anchors: &'a Matrix,
    kind: Kind<'a>,
    least: Float,
}

enum Kind<'a> {
    Landmarks {
        kernel: Radial,
        factor: f64,
    },
    Fourier {
        amplitudes: &'a [f64],
        origin: &'a [f64],
    },
}

impl<'a> Served<'a> {
    /// The job's map of this number, if the GPU can serve it.
    pub(super) fn of(job: &FeatureMeans<'a>, number: usize, run: &Run) -> Option<Self> {
        let map = job.maps[number];
        if products::has_boxes(job.inputs, &map.base) {
            return None;
        }
        let least = least_float(map.needs_double(run), run)?;
        let (anchors, kind) = match &map.method {
            Method::Means => return None,
            Method::Landmarks(landmarks) => {
                let tiled = map.base.tiled(landmarks.columns())?;
                let kernel = radial_base(&tiled)?;
                (
                    landmarks,
                    Kind::Landmarks {
                        kernel,
                        factor: tiled.factor,
                    },
                )
            }
            Method::Fourier {
                frequencies,
                amplitudes,
                origin,
            } => (frequencies, Kind::Fourier { amplitudes, origin }),
        };
        Some(Self {
            number,
            anchors,
            kind,
            least,
        })
    }

    /// The number of its means.
    pub(super) fn len(&self) -> usize {
        match self.kind {
            Kind::Landmarks { .. } => self.anchors.rows(),
            Kind::Fourier { .. } => 2 * self.anchors.rows(),
        }
    }

    /// The point that its phases count from. Landmarks take any.
    pub(super) fn origin(&self) -> Option<&'a [f64]> {
        match self.kind {
            Kind::Landmarks { .. } => None,
            Kind::Fourier { origin, .. } => Some(origin),
        }
    }

    /// The float type that it needs, for points about `origin`.
    pub(super) fn float(&self, origin: &[f64]) -> Float {
        self.arithmetic(origin, self.least).float
    }

    /// How distances to its landmarks are computed. Frequencies need none, and so only `least`.
    fn arithmetic(&self, origin: &[f64], least: Float) -> Arithmetic {
        match self.kind {
            Kind::Landmarks { kernel, .. } => Arithmetic::choose(
                &[kernel],
                origin.len(),
                points::reach(self.anchors, origin),
                least,
            ),
            Kind::Fourier { .. } => Arithmetic::differences(least),
        }
    }

    /// The largest squared distance of a point from the origin at which f32 resolves its features.
    pub(super) fn reach_in_single(&self) -> f64 {
        if let Kind::Landmarks { .. } = self.kind {
            return f64::INFINITY;
        }
        let squared_turns: f64 = self
            .anchors
            .values()
            .iter()
            .map(|omega| (omega / TAU).powi(2))
            .sum();
        // Frequencies beyond 1e±10 come with points that f32 may not hold at all.
        if !(1e-20..1e20).contains(&squared_turns) {
            return f64::NEG_INFINITY;
        }
        (MOST_TURNS * self.anchors.rows() as f64).powi(2) / squared_turns
    }

    /// Sends its landmarks or frequencies to the GPU, for points about `origin` in `float`.
    pub(super) fn upload(self, gpu: &Gpu, origin: &[f64], float: Float) -> Attempt<Uploaded<'a>> {
        let arithmetic = self.arithmetic(origin, float);
        // Landmarks are points like the others. Frequencies are not centred, and count in turns.
        let zero = vec![0.0; origin.len()];
        let (origin, scale) = match self.kind {
            Kind::Landmarks { .. } => (origin, 1.0),
            Kind::Fourier { .. } => (&zero[..], 1.0 / TAU),
        };
        let mut packer = Packer::new(gpu, origin, float)?;
        for anchor in self.anchors.iter() {
            let scaled: Vec<f64> = anchor.iter().map(|x| x * scale).collect();
            packer.push(&scaled, 1.0)?;
        }
        packer.end_bag();
        Ok(Uploaded {
            map: self,
            anchors: packer.finish()?,
            arithmetic,
        })
    }

    /// Multiplies the GPU's plain means by the map's constants.
    pub(super) fn scale(&self, means: &mut [f64]) {
        for (place, mean) in means.iter_mut().enumerate() {
            *mean *= match self.kind {
                Kind::Landmarks { factor, .. } => factor,
                Kind::Fourier { amplitudes, .. } => amplitudes[place % amplitudes.len()],
            };
        }
    }
}

/// A map whose landmarks or frequencies are on the GPU.
pub(super) struct Uploaded<'a> {
    pub(super) map: Served<'a>,
    pub(super) anchors: Points,
    arithmetic: Arithmetic,
}

impl Uploaded<'_> {
    /// Starts the GPU on the plain means of `bags`.
    pub(super) fn start<'g>(
        &self,
        gpu: &'g Gpu,
        bags: &Points,
    ) -> mercer_gpu::Result<Features<'g>> {
        match self.map.kind {
            Kind::Landmarks { kernel, .. } => {
                Features::of_landmarks(gpu, &self.anchors, bags, kernel, self.arithmetic)
            }
            Kind::Fourier { .. } => Features::of_frequencies(gpu, &self.anchors, bags),
        }
    }
}
