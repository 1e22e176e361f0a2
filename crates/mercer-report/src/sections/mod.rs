//! The parts of a report, a file each.

mod curves;
pub(crate) mod evidence;
pub(crate) mod findings;
pub(crate) mod geometry;
pub(crate) mod importances;
mod methods;
pub(crate) mod model;
pub(crate) mod regions;
mod residuals;
pub(crate) mod result;
pub(crate) mod scatter;
pub(crate) mod search;
mod survival;
mod worst;

use crate::draw::Point;

/// The size of a plot of which three fit side by side.
const THIRD_OF_PAGE: Point = [345.0, 320.0];
/// The size of a plot of which two fit side by side.
const HALF_OF_PAGE: Point = [530.0, 440.0];
