//! Each job against its twin on the CPU.

use super::*;
use crate::backend::{self, Block, FeatureMeans, PairSums, Terms, Usage};
use crate::data::{BagSource, ChunkSink, Cohort};
use crate::distribution::base::Base;
use crate::distribution::features::{FeatureMap, Method};
use crate::gram::{self, Gram};
use crate::kernel::Kernel;
use crate::{Options, Rank, Result};

/// Sizes on both sides of a quad, a tile and a piece.
const RAGGED: [usize; 8] = [1, 2, 3, 4, 5, 67, 1, 1030];

/// A radial kernel, its parameters after gamma, and the dimension that it is tested in. Between
/// them they cover both forms of distance in both the narrow and the wide tiles.
const KERNELS: [(&str, &str, usize); 6] = [
    ("gaussian", "", 1),
    ("student", ":alpha=2.5", 2),
    ("laplace", "", 7),
    ("gaussian", "", 16),
    ("laplace", "", 33),
    ("gaussian", "", 300),
];

fn base(spec: &str) -> Base {
    Base::new(&spec.parse().unwrap()).unwrap()
}

/// Runs `job` on each shared GPU, checks that the GPU did it, and compares it with the reference.
#[track_caller]
fn check(precision: Precision, floor: f64, what: &str, job: impl Fn(&Run) -> Vec<f64>) {
    let want = job(&reference());
    for gpu in shared_gpus() {
        if precision == Precision::Double && !gpu.supports(mercer_gpu::Float::Double) {
            continue;
        }
        let run = Run::new(&context_on(&gpu, Device::Gpu), precision, 0);
        let got = job(&run);
        let tolerance = if precision == Precision::Double {
            1e-11
        } else {
            1e-5
        };
        assert_close(&got, &want, tolerance, floor, what);
        assert_eq!(run.context.device_used(), gpu.name(), "{what}");
    }
}

/// The products and the norms under each base, end to end.
fn pair_sums(rows: &Inputs, columns: Option<&Inputs>, bases: &[Base], run: &Run) -> Vec<f64> {
    let bases: Vec<&Base> = bases.iter().collect();
    let mut numbers = Vec::new();
    for sums in backend::pair_sums(
        &PairSums {
            rows,
            columns,
            bases: &bases,
        },
        run,
    )
    .unwrap()
    {
        numbers.extend(
            gram::materialise::<f64>(&*sums.products, false, run)
                .unwrap()
                .values,
        );
        numbers.extend(sums.row_norms.iter().chain(&sums.column_norms));
    }
    numbers
}

#[test]
fn pair_sums_match_far_from_the_origin_in_any_dimension() {
    for (name, more, dim) in KERNELS {
        let spec = format!("mean:base={name}:gamma={}{more}", 0.5 / dim as f64);
        let bases = [base(&spec)];
        let rows = bags(&RAGGED, dim, 1e6, 1);
        let columns = bags(&[9, 1, 140], dim, 1e6, 2);
        for columns in [None, Some(&columns)] {
            check(Precision::Single, 1e-3, &spec, |run| {
                pair_sums(&rows, columns, &bases, run)
            });
        }
    }
}

#[test]
fn a_ladder_longer_than_one_pass_matches() {
    let rung = |step: i32| {
        base(&format!(
            "mean:base=gaussian:gamma={}:smooth=0.1",
            2_f64.powi(step)
        ))
    };
    let mut bases: Vec<Base> = (-6..3).map(rung).collect();
    bases.push(base("fourier:measure=gaussian:scale=0.7"));
    bases.push(base("mean:base=student:gamma=0.0001:alpha=3000"));
    let rows = bags(&RAGGED, 3, -5.0, 3);
    check(Precision::Single, 1e-3, "a ladder", |run| {
        pair_sums(&rows, None, &bases, run)
    });
}

#[test]
fn narrow_kernels_keep_their_digits_between_single_points() {
    // No sum averages the rounding away here, and each point's kernel with itself must be 1.
    for dim in [16, 300] {
        let rows = bags(&[1; 40], dim, 0.0, 8);
        for gamma in [1.0, 5.0, 11.0, 1000.0] {
            let bases = [base(&format!(
                "mean:base=gaussian:gamma={}",
                gamma / dim as f64
            ))];
            check(Precision::Single, 0.1, "single points", |run| {
                pair_sums(&rows, None, &bases, run)
            });
        }
    }
}

#[test]
fn many_tiny_bags_match() {
    let rows = bags(&(0..700).map(|i| 1 + i % 3).collect::<Vec<_>>(), 16, 0.0, 4);
    let bases = [base("mean:base=gaussian:gamma=0.03")];
    check(Precision::Single, 1e-3, "tiny bags", |run| {
        pair_sums(&rows, None, &bases, run)
    });
}

#[test]
fn double_precision_keeps_its_digits() {
    let rows = bags(&RAGGED, 2, 1e3, 5);
    for spec in [
        "gaussian:gamma=0.3",
        "laplace:gamma=0.5",
        "student:gamma=0.3:alpha=1.5",
    ] {
        let bases = [base(&format!("mean:base={spec}"))];
        check(Precision::Double, 1e-3, spec, |run| {
            pair_sums(&rows, None, &bases, run)
        });
    }
}

#[test]
fn clusters_too_far_apart_for_f32_go_to_f64_or_to_the_cpu() {
    let clusters = [
        normal(40, 2, 1e5, 1),
        normal(30, 2, 1e5, 2),
        normal(50, 2, -1e5, 3),
    ];
    let rows = Inputs::Bags(Bags::from_matrices(&clusters).unwrap());
    let bases = [base("mean:base=laplace:gamma=0.5")];
    let want = pair_sums(&rows, None, &bases, &reference());
    for single_only in [false, true] {
        let Some(gpu) = open(Settings {
            single_only,
            ..Settings::default()
        }) else {
            return;
        };
        let run = Run::new(&context_on(&gpu, Device::Gpu), Precision::Single, 0);
        assert_close(
            &pair_sums(&rows, None, &bases, &run),
            &want,
            1e-9,
            1e-3,
            "far clusters",
        );
        assert_eq!(
            run.context.device_used() != "cpu",
            gpu.supports(mercer_gpu::Float::Double)
        );
    }
}

#[test]
fn a_bag_of_a_hundred_thousand_points_keeps_its_digits() {
    // Equal terms are the worst case of a long sum, as their rounding errors do not cancel.
    let equal = Matrix::from_fn(100_000, 2, |_, _| 0.37);
    let probes = normal(5, 2, 0.0, 2);
    for (gpu, large) in shared_gpus()
        .iter()
        .zip([equal, normal(100_000, 2, 0.0, 1)])
    {
        let upload = |points: &Matrix| {
            let mut packer =
                mercer_gpu::Packer::new(gpu, &[0.0; 2], mercer_gpu::Float::Single).unwrap();
            for point in points.iter() {
                packer.push(point, 1.0 / points.rows() as f64).unwrap();
            }
            packer.end_bag();
            packer.finish().unwrap()
        };
        let mut want = 0.0;
        for (x, y) in large
            .iter()
            .flat_map(|x| probes.iter().map(move |y| (x, y)))
        {
            want += (-0.25 * crate::stats::squared_distance(x, y)).exp() / 500_000.0;
        }
        let kernels = [mercer_gpu::Radial::Gaussian { gamma: 0.25 }];
        let arithmetic =
            mercer_gpu::Arithmetic::choose(&kernels, 2, 30.0, mercer_gpu::Float::Single);
        let sides = [upload(&large), upload(&probes)];
        for [rows, columns] in [[&sides[0], &sides[1]], [&sides[1], &sides[0]]] {
            let pairing = mercer_gpu::Pairing::All;
            let got =
                mercer_gpu::pair_sums(gpu, rows, columns, pairing, &kernels, arithmetic, &|_| true);
            assert_close(&got.unwrap()[0], &[want], 2e-6, 0.0, "a large bag");
        }
    }
}

#[test]
fn results_repeat_exactly_on_any_number_of_threads() {
    let rows = bags(&[3000, 5, 2100], 16, 0.0, 6);
    let bases = [base("mean:base=gaussian:gamma=0.03")];
    let maps = maps("mean:base=gaussian:gamma=0.03", 16, 0.0);
    for gpu in shared_gpus() {
        let [first, second] = [1, 3].map(|threads| {
            let context = context_on(&gpu, Device::Gpu).with_threads(threads);
            let run = Run::new(&context, Precision::Single, 0);
            context
                .install(|| {
                    Ok([
                        pair_sums(&rows, None, &bases, &run),
                        means(&rows, &maps, &run),
                    ])
                })
                .unwrap()
        });
        assert_eq!(first, second);
    }
}

/// Bags that are read as if from files.
struct Files {
    bags: Bags,
    sizes: Vec<usize>,
}

impl BagSource for Files {
    fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    fn dim(&self) -> usize {
        self.bags.dim()
    }

    fn stream(&self, i: usize, take: &mut ChunkSink<'_>) -> Result<()> {
        for points in self.bags.range(i).collect::<Vec<_>>().chunks(3001) {
            let weights = self
                .bags
                .weights()
                .map(|weights| crate::data::pick(weights, points));
            take(self.bags.points().select(points), weights.as_deref())?;
        }
        Ok(())
    }
}

fn cohort(sizes: &[usize], dim: usize, centre: f64) -> Inputs {
    let Inputs::Bags(bags) = bags(sizes, dim, centre, 7) else {
        unreachable!()
    };
    Inputs::Cohort(Cohort::new(Arc::new(Files {
        bags,
        sizes: sizes.to_vec(),
    })))
}

/// Landmarks, frequencies and plain means, which the GPU leaves to the CPU.
fn maps(spec: &str, dim: usize, centre: f64) -> Vec<FeatureMap> {
    let frequencies = normal(37, dim, 0.0, 9);
    let waves = Method::Fourier {
        frequencies: Matrix::from_fn(37, dim, |j, axis| {
            frequencies.row(j)[axis] / (dim as f64).sqrt()
        }),
        amplitudes: (0..37).map(|j| 0.5 + 0.01 * j as f64).collect(),
        origin: vec![centre; dim],
    };
    let methods = [
        Method::Landmarks(normal(21, dim, centre, 8)),
        Method::Means,
        waves,
    ];
    methods
        .map(|method| FeatureMap {
            base: base(spec),
            method,
        })
        .to_vec()
}

/// The means under each map, end to end.
pub(super) fn means(inputs: &Inputs, maps: &[FeatureMap], run: &Run) -> Vec<f64> {
    let maps: Vec<&FeatureMap> = maps.iter().collect();
    let unknown = vec![vec![None; maps.len()]; inputs.len()];
    let job = FeatureMeans::new(inputs, &maps, unknown, &|_, _, _| Ok(()));
    backend::feature_means(job, run)
        .unwrap()
        .into_iter()
        .flat_map(Matrix::into_values)
        .collect()
}

#[test]
fn streamed_features_match_far_from_the_origin_in_any_dimension() {
    for (name, more, dim) in KERNELS {
        let spec = format!("mean:base={name}:gamma={}{more}", 0.5 / dim as f64);
        // The large bag takes several batches at 16 dimensions, and the small one at 300.
        let large = if dim <= 16 { 100_000 } else { 4000 };
        let inputs = cohort(&[1, large, 2, 1030], dim, 1e6);
        let maps = maps(&spec, dim, 1e6);
        check(Precision::Single, 0.2, &spec, |run| {
            means(&inputs, &maps, run)
        });
    }
}

#[test]
fn features_match_in_double_precision() {
    let inputs = cohort(&RAGGED, 2, 1e3);
    let maps = maps("mean:base=gaussian:gamma=0.3", 2, 1e3);
    check(Precision::Double, 0.2, "double", |run| {
        means(&inputs, &maps, run)
    });
}

#[test]
fn phases_that_f32_cannot_resolve_are_left_to_the_cpu() {
    let inputs = cohort(&RAGGED, 2, 1e7);
    let maps = maps("mean:base=gaussian:gamma=0.3", 2, 0.0);
    for gpu in shared_gpus() {
        let run = Run::new(&context_on(&gpu, Device::Gpu), Precision::Single, 0);
        assert_close(
            &means(&inputs, &maps, &run),
            &means(&inputs, &maps, &reference()),
            1e-5,
            0.2,
            "far points",
        );
    }
}

fn kernel_matrix(spec: &str, rows: &Matrix, columns: Option<&Matrix>, run: &Run) -> Arc<dyn Gram> {
    let kernel = Kernel::new(&spec.parse().unwrap()).unwrap();
    let distances = gram::of_dense(rows, columns, kernel.terms[0].measure, run.precision);
    kernel.gram(&[(distances, 0.0)]).unwrap()
}

#[test]
fn blocks_and_expansions_match_far_from_the_origin_in_any_dimension() {
    for (name, more, dim) in KERNELS {
        let spec = format!("{name}:gamma={}{more}", 0.5 / dim as f64);
        let points = normal(1300, dim, 1e6, 1);
        let rows: Vec<usize> = (0..1300).step_by(9).collect();
        let columns: Vec<usize> = (1..1300).rev().collect();
        check(Precision::Single, 1e-1, &spec, |run| {
            let gram = kernel_matrix(&spec, &points, None, run);
            backend::entries(Block::new(&*gram, &rows, &columns), run)
                .unwrap()
                .into_values()
        });

        // Eleven functions take two passes. Each has its own support, and coefficients of both
        // signs.
        let count = if dim == 16 { 11 } else { 1 };
        let coefficients = normal(count, rows.len(), 0.0, 2);
        let mut functions = Vec::new();
        for (skipped, coefficients) in coefficients.iter().enumerate() {
            functions.push(
                rows.iter()
                    .copied()
                    .zip(coefficients.to_vec())
                    .skip(skipped)
                    .collect::<Vec<_>>(),
            );
        }
        let functions: Vec<Terms> = functions.iter().map(Vec::as_slice).collect();
        let weights = normal(columns.len(), count, 0.0, 3);
        // The floor is about the typical size of one of these sums.
        check(Precision::Single, 5.0, &spec, |run| {
            let gram = kernel_matrix(&spec, &points, None, run);
            let usage = Usage {
                functions: count,
                products: 1,
            };
            let operator =
                backend::operator(Block::new(&*gram, &rows, &columns), usage, run).unwrap();
            let values = operator.apply(&functions, run).unwrap();
            [
                values.into_values(),
                operator.adjoint(&weights, run).unwrap().into_values(),
            ]
            .concat()
        });
    }
}

#[test]
fn a_low_rank_model_is_the_same_on_either_device_and_predicts_on_the_other() {
    let Some(gpu) = shared_gpus().into_iter().next() else {
        return;
    };
    let (train, test) = (rings(3000, 1), rings(200, 2));
    let options = Options {
        kernel: Some("gaussian:gamma=0.5".parse().unwrap()),
        learner: Some("svc:c=10".parse().unwrap()),
        rank: Rank::Fixed(48),
        ..Options::default()
    };
    let mut scores = Vec::new();
    for fit_on in [Device::Cpu, Device::Gpu] {
        // So small a budget makes the solver recompute the kernel values, where it would hold them.
        let fitting = context_on(&gpu, fit_on).with_memory(3 << 20);
        let model = crate::fit(&train, &options, &fitting).unwrap();
        let model = crate::Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let [on_cpu, on_gpu] = [Device::Cpu, Device::Gpu].map(|device| {
            let predicting = context_on(&gpu, device);
            let prediction = model.predict(&test, &predicting).unwrap();
            assert_eq!(predicting.device_used() == "cpu", device == Device::Cpu);
            prediction.scores().values().to_vec()
        });
        assert_eq!(fitting.device_used() == "cpu", fit_on == Device::Cpu);
        assert_close(&on_gpu, &on_cpu, 1e-3, 1.0, "one model on two devices");
        scores.push(on_cpu);
    }
    // The solver stops at a tolerance, so two fits agree to that and not to rounding.
    assert_close(&scores[1], &scores[0], 2e-2, 1.0, "two fits");
}
