//! Runs the real shaders, on any adapter, against the CPU in double precision. Without an adapter
//! each test says that it skips, unless `MERCER_REQUIRE_GPU` is set, and then it fails.

mod accuracy;
mod faults;

use std::io::Write;
use std::sync::{Arc, LazyLock};

use mercer_gpu::{Adapters, Gpu, Settings};

use crate::data::{Bags, Dataset, Inputs, Matrix, Targets};
use crate::device::DeviceState;
use crate::random::Random;
use crate::{Context, Device, Precision, Run};

/// A GPU of this test's own, if there is an adapter.
fn open(settings: Settings) -> Option<Arc<Gpu>> {
    match Gpu::open(Adapters::Any, settings) {
        Ok(gpu) => Some(Arc::new(gpu)),
        Err(fault) => {
            assert!(std::env::var_os("MERCER_REQUIRE_GPU").is_none(), "{fault}");
            // The test harness would swallow `eprintln!`.
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            writeln!(std::io::stderr(), "skipped {test}: {fault}").unwrap();
            None
        }
    }
}

/// The GPUs that tests of accuracy share, so that each shader is compiled once: one with the
/// adapter's own limits, and one whose limits cut every job into many blocks.
fn shared_gpus() -> Vec<Arc<Gpu>> {
    static GPUS: LazyLock<Vec<Arc<Gpu>>> = LazyLock::new(|| {
        let tight = Settings {
            buffer_limit: Some(96 << 10),
            workgroup_limit: Some(40),
            ..Settings::default()
        };
        [Settings::default(), tight]
            .into_iter()
            .filter_map(open)
            .collect()
    });
    GPUS.clone()
}

/// A context that gives `gpu` all work that it can do.
fn context_on(gpu: &Arc<Gpu>, choice: Device) -> Context {
    let mut state = DeviceState::new(choice);
    state.stand_in = Some(gpu.clone());
    Context::default().with_device_state(state)
}

fn cpu() -> Context {
    Context::default().with_device(Device::Cpu)
}

/// The run whose results are the truth.
fn reference() -> Run {
    Run::new(&cpu(), Precision::Double, 0)
}

/// Normal points about (`centre`, `centre`, ...).
fn normal(count: usize, dim: usize, centre: f64, seed: u64) -> Matrix {
    let mut random = Random::new(seed, "points");
    Matrix::from_fn(count, dim, |_, _| centre + random.normal())
}

/// Bags of these sizes, with random weights.
fn bags(sizes: &[usize], dim: usize, centre: f64, seed: u64) -> Inputs {
    let each = sizes
        .iter()
        .zip(100 * seed..)
        .map(|(&size, seed)| normal(size, dim, centre, seed));
    let bags = Bags::from_matrices(&each.collect::<Vec<_>>()).unwrap();
    let mut random = Random::new(seed, "weights");
    let weights = (0..sizes.iter().sum())
        .map(|_| 0.1 + random.uniform())
        .collect();
    Inputs::Bags(bags.with_weights(weights).unwrap())
}

/// Vectors whose class is whether they lie near the origin.
fn rings(count: usize, seed: u64) -> Dataset {
    let points = normal(count, 2, 0.0, seed);
    let class = |point: &[f64]| {
        if point[0].hypot(point[1]) < 1.2 {
            "in"
        } else {
            "out"
        }
    };
    let labels = points.iter().map(|point| class(point).to_owned()).collect();
    Dataset::new(Inputs::Dense(points))
        .unwrap()
        .with_targets(Targets::Text(labels))
        .unwrap()
}

/// Each entry must be within `tolerance` of its truth, or of `floor` where the truth is smaller.
#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64, floor: f64, what: &str) {
    assert!(got.len() == want.len() && !want.is_empty(), "{what}");
    for (place, (got, want)) in got.iter().zip(want).enumerate() {
        let allowed = tolerance * want.abs().max(floor);
        assert!(
            (got - want).abs() <= allowed,
            "{what}, entry {place}: {got} is not {want}"
        );
    }
}
