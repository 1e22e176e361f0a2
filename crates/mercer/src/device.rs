//! Which processor does the heavy arithmetic.

use std::str::FromStr;

use crate::{Error, Result, message, setting};

/// Where pair sums, point features and Gram blocks are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// A hardware GPU for the work that is large enough to gain by it, and the CPU for the rest.
    #[default]
    Auto,
    /// The CPU alone. The graphics driver is never loaded.
    Cpu,
    /// Any adapter, a software one too, for all work that it can do. Without one, the job fails.
    Gpu,
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu),
            _ => Err(Error::usage(message![
                setting("device"),
                " must be auto, cpu or gpu, not `{name}`"
            ])),
        }
    }
}
