//! The choice between single and double precision.

use std::str::FromStr;

use crate::{Error, Result};

/// The arithmetic of kernel tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// f32 tiles with f64 sums. Data that f32 cannot resolve gets f64 tiles anyway.
    #[default]
    Single,
    /// f64 throughout.
    Double,
}

impl Precision {
    /// The name by which users choose it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Single => "single",
            Self::Double => "double",
        }
    }
}

impl FromStr for Precision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "single" => Ok(Self::Single),
            "double" => Ok(Self::Double),
            _ => Err(Error::usage(format!(
                "unknown precision `{text}`; use single or double"
            ))),
        }
    }
}
