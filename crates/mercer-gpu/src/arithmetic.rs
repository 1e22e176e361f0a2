//! The kernels that the GPU computes, and the cheapest arithmetic that keeps five digits of them.

use std::f64::consts::LOG2_E;

/// A kernel that is a function of the distance d between two points.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each formula names its parameters")]
pub enum Radial {
    /// exp(−gamma·d²).
    Gaussian { gamma: f64 },
    /// exp(−gamma·d).
    Laplace { gamma: f64 },
    /// (1 + gamma·d²)^−alpha.
    Student { gamma: f64, alpha: f64 },
}

/// The formula of a [`Radial`] kernel without its parameters. Each has its own shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Gaussian,
    Laplace,
    Student,
}

impl Radial {
    pub(crate) fn family(&self) -> Family {
        match self {
            Self::Gaussian { .. } => Family::Gaussian,
            Self::Laplace { .. } => Family::Laplace,
            Self::Student { .. } => Family::Student,
        }
    }

    /// One over the squared distance at which the kernel has fallen by about a factor of e.
    fn rate(&self) -> f64 {
        match *self {
            Self::Gaussian { gamma } => gamma,
            Self::Laplace { gamma } => gamma * gamma,
            Self::Student { gamma, alpha } => gamma * alpha.max(1.0),
        }
    }

    /// The parameters as `shaders/functions.wgsl` takes them, which computes powers of two.
    pub(crate) fn parameters(&self) -> [f64; 4] {
        match *self {
            Self::Gaussian { gamma } | Self::Laplace { gamma } => [-gamma * LOG2_E, 0.0, 0.0, 0.0],
            Self::Student { gamma, alpha } => [-alpha, gamma, 0.0, 0.0],
        }
    }
}

/// A floating-point type of the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    /// f32, which every adapter has.
    Single,
    /// f64, which most Vulkan adapters have.
    Double,
}

impl Float {
    pub(crate) fn bytes(self) -> usize {
        match self {
            Self::Single => 4,
            Self::Double => 8,
        }
    }

    /// `values` as the contents of a buffer. Infinities would turn a distance of 0 into NaN, so
    /// values beyond the range of f32 are clamped.
    pub(crate) fn encode(self, values: &[f64]) -> Vec<u8> {
        match self {
            Self::Single => {
                let round = |value: &f64| (value.clamp(-1e37, 1e37) as f32).to_ne_bytes();
                values.iter().flat_map(round).collect()
            }
            Self::Double => bytemuck::cast_slice(values).to_vec(),
        }
    }

    /// The numbers in a buffer of this type.
    pub(crate) fn decode(self, bytes: &[u8]) -> Vec<f64> {
        match self {
            Self::Single => {
                let widen = |word: &[u8; 4]| f64::from(f32::from_ne_bytes(*word));
                bytes.as_chunks().0.iter().map(widen).collect()
            }
            Self::Double => {
                let read = |word: &[u8; 8]| f64::from_ne_bytes(*word);
                bytes.as_chunks().0.iter().map(read).collect()
            }
        }
    }
}

/// How squared distances are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arithmetic {
    /// The type that points must be packed in.
    pub float: Float,
    /// Whether to use ‖x‖² + ‖y‖² − 2x·y, which takes half the operations of Σ(xₖ − yₖ)².
    pub(crate) expanded: bool,
}

impl Arithmetic {
    /// The most accurate arithmetic in `float`.
    pub fn differences(float: Float) -> Self {
        Self {
            float,
            expanded: false,
        }
    }

    /// The cheapest arithmetic, in at least the type `least`, that gives `kernels` to 1e-5.
    ///
    /// `reach` is the largest squared norm among the centred points of one side. A point of the
    /// other side that lies much further out has kernel values near 0 in any arithmetic.
    pub fn choose(kernels: &[Radial], dim: usize, reach: f64, least: Float) -> Self {
        // The squared radius of the data, in units of the narrowest bandwidth.
        let spread = reach * kernels.iter().map(Radial::rate).fold(0.0, f64::max);
        // Rounding the coordinates to f32 moves a kernel value by up to 1e-7·√spread.
        let resolved = spread <= 4e3 && (reach == 0.0 || (1e-20..1e20).contains(&reach));
        let float = if resolved { least } else { Float::Double };
        // The expanded form cancels. Each coordinate rounds a sum as large as the reach, so in f32
        // it errs by about 3e-8·spread·√dim.
        let expandable = match float {
            Float::Single => spread * (dim.max(16) as f64).sqrt() <= 64.0,
            Float::Double => spread <= 1e4,
        };
        // A square root would magnify that error near 0.
        let rooted = kernels
            .iter()
            .any(|kernel| kernel.family() == Family::Laplace);
        Self {
            float,
            expanded: expandable && !rooted,
        }
    }
}
