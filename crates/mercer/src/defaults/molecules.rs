//! The default for molecules: what lies around each atom, how the atoms are arranged, and size.

use super::{Examples, ViewSum};
use crate::{Result, Run};

const VIEWS: &str = "sum(morgan:radius=2:minmax=true;atom-pairs:minmax=true;descriptors)";
/// The min-max kernel is a fingerprint's inner product already. It is a ratio, and so is nearly
/// blind to size, which the descriptors supply.
const KERNELS: &str =
    "sum(linear:view=morgan;linear:view=atom-pairs;gaussian:view=descriptors:gamma=0.5)";

pub(super) fn compose(examples: &Examples, run: &Run) -> Result<ViewSum> {
    ViewSum::new(examples, &VIEWS.parse()?, &KERNELS.parse()?, run)
}
