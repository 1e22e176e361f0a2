//! The parts of a report, a file each.

pub(crate) mod curves;
pub(crate) mod geometry;
pub(crate) mod model;
pub(crate) mod regions;
pub(crate) mod result;
pub(crate) mod search;

use crate::draw::Point;

/// The size of a plot of which three fit side by side.
pub(crate) const THIRD: Point = [345.0, 320.0];
/// The size of a plot of which two fit side by side.
pub(crate) const HALF: Point = [530.0, 440.0];
