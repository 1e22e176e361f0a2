//! Mercer's fused tiles on a GPU, through wgpu: Vulkan, Metal or DX12 from one WGSL source.
//!
//! Every job compares two sets of [`Points`]. Each thread *holds* a few points of one set in its
//! registers, while the points of the other are *streamed* past it through workgroup memory. A
//! distance becomes a kernel value and is added to a running sum at once, so no matrix of pairs
//! reaches memory unless its entries are the result.
//!
//! | Job | Held | Streamed |
//! |---|---|---|
//! | [`pair_sums`] | the points of some bags | the points of other bags |
//! | [`Features`] | landmarks or frequencies | the points of bags |
//! | [`expand`] | examples to predict | support vectors, with their coefficients |
//! | [`entries`] | the columns of a Gram block | its rows |
//!
//! The GPU sums at most a thousand terms, in a fixed order and in two levels. The host adds those
//! sums in f64, also in a fixed order, so results repeat exactly on one adapter.
//!
//! This crate is an implementation detail of `mercer` and has no stable interface.

mod arithmetic;
mod device;
mod error;
mod jobs;
mod pass;
mod points;
mod schedule;
mod shader;
mod shared;

pub use arithmetic::{Arithmetic, Float, Radial};
pub use device::{Adapters, Gpu, Settings};
pub use error::{Error, Result};
pub use jobs::{Features, entries, expand, pair_sums};
pub use pass::Watch;
pub use points::{Packer, Points};
pub use schedule::Pairing;
pub use shared::shared;
