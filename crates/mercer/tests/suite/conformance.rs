//! What must hold for every embedding under every kernel.

use mercer::data::{Bags, Dataset, Inputs, Matrix};
use mercer::{Context, Model, Precision, Verdict};

use crate::made::{self, KERNELS, assert_close, decisions, fit, fixed, labelled};

fn gram(data: &Dataset, other: Option<&Dataset>, options: &mercer::Options) -> Matrix {
    mercer::gram(data, other, options, &Context::default())
        .unwrap()
        .values
}

#[test]
fn matrices_are_symmetric_semi_definite_and_the_same_singly_and_in_bulk() {
    for (embedding, inputs) in made::embeddings(10, 1) {
        let data = labelled(inputs);
        for kernel in KERNELS {
            let mut options = fixed(embedding, kernel, "");
            let what = format!("{embedding} with {kernel}");
            let single_precision = gram(&data, None, &options);
            options.precision = Precision::Double;
            let bulk = gram(&data, None, &options);
            assert_close(single_precision.values(), bulk.values(), 1e-4, &what);
            assert_eq!(
                bulk,
                Matrix::from_fn(10, 10, |i, j| bulk.row(j)[i]),
                "{what}"
            );
            let eigenvalues = mercer_linalg::symmetric_eigen(bulk.values(), 10).unwrap().0;
            assert!(
                kernel == "sigmoid" || eigenvalues[9] >= -1e-6 * eigenvalues[0],
                "{what}: {eigenvalues:?}"
            );
            // A distance of 0 is known only to the root of the rounding error.
            let tolerance = if kernel == "laplace" { 2e-3 } else { 1e-5 };
            assert_close(
                gram(&data, Some(&data.select(&[3])), &options).values(),
                bulk.row(3),
                tolerance,
                &what,
            );
        }
    }
}

#[test]
fn models_predict_the_same_after_saving_with_any_threads_and_from_their_own_specs() {
    for ((embedding, inputs), (_, fresh)) in made::embeddings(12, 2)
        .into_iter()
        .zip(made::embeddings(5, 3))
    {
        let data = labelled(inputs);
        let fresh = labelled(fresh);
        let options = fixed(embedding, "gaussian", "svc");
        let model = fit(&data, &options);
        let bytes = model.to_bytes().unwrap();
        let want = decisions(&model, &fresh);
        assert_eq!(
            decisions(&Model::from_bytes(&bytes).unwrap(), &fresh),
            want,
            "{embedding}"
        );
        let lone = mercer::fit(&data, &options, &Context::default().with_threads(1)).unwrap();
        assert!(lone.to_bytes().unwrap() == bytes, "{embedding}");
        let pasted = fixed(
            &model.embedding().to_string(),
            &model.kernel().to_string(),
            &model.learner().to_string(),
        );
        assert_close(
            decisions(&fit(&data, &pasted), &fresh).values(),
            want.values(),
            1e-9,
            embedding,
        );
        assert_close(
            decisions(&model, &fresh.select(&[4])).values(),
            want.row(4),
            1e-3,
            embedding,
        );
    }
}

#[test]
fn the_order_of_points_and_a_far_origin_change_nothing() {
    let clouds = made::clouds(8, 30, 4);
    let moved = |cloud: &Matrix| {
        Matrix::from_fn(cloud.rows(), 2, |i, axis| {
            1e6 + cloud.row(cloud.rows() - 1 - i)[axis]
        })
    };
    let [plain, moved] = [clouds.clone(), clouds.iter().map(moved).collect()]
        .map(|all| labelled(Inputs::Bags(Bags::from_matrices(&all).unwrap())));
    for (embedding, _) in made::embeddings(2, 0)
        .into_iter()
        .filter(|entry| matches!(entry.1, Inputs::Bags(_)))
    {
        let options = fixed(embedding, "gaussian:gamma=2", "");
        assert_close(
            gram(&moved, None, &options).values(),
            gram(&plain, None, &options).values(),
            1e-5,
            embedding,
        );
    }
}

#[test]
fn close_points_far_out_and_almost_equal_bags_keep_their_distances() {
    let clouds = made::clouds(4, 30, 6);
    let place = |origin: f64| {
        // Each bag has a twin, whose points lie 1e-9 away.
        let bag = |k: usize| {
            let cloud = &clouds[k / 2];
            let shift = 1e-9 * (k % 2) as f64;
            Matrix::from_fn(cloud.rows(), 2, |i, axis| {
                origin + 0.01 * cloud.row(i)[axis] + shift
            })
        };
        labelled(Inputs::Bags(
            Bags::from_matrices(&(0..8).map(bag).collect::<Vec<_>>()).unwrap(),
        ))
    };
    // A negative d² would give the Gaussian kernel a value above 1, and the Laplace kernel NaN.
    for (kernel, tolerance) in [("gaussian:gamma=2", 1e-5), ("laplace:gamma=2", 2e-3)] {
        let options = fixed("mean:gamma=4000", kernel, "");
        let near = gram(&place(0.0), None, &options);
        let far = gram(&place(1e6), None, &options);
        assert_close(far.values(), near.values(), tolerance, kernel);
        assert!(
            far.values().iter().all(|&value| value <= 1.0)
                && far.row(0)[1] > 0.998
                && far.row(0)[2] < 0.95
        );
    }
}

#[test]
fn the_pair_loop_matches_the_double_sum() {
    // Sizes that fall short of a tile, straddle tiles, and need several folds; on a lattice too,
    // which has its own route.
    for (size, lattice) in [(1, false), (5, false), (170, false), (170, true)] {
        let snap = |cloud: Matrix| {
            Matrix::from_fn(cloud.rows(), 2, |i, k| {
                if lattice {
                    cloud.row(i)[k].round()
                } else {
                    cloud.row(i)[k]
                }
            })
        };
        let clouds: Vec<Matrix> = made::clouds(9, size, 5).into_iter().map(snap).collect();
        let want = Matrix::from_fn(9, 9, |a, b| {
            let base = |x: &[f64], y: &[f64]| {
                (-0.4 * ((x[0] - y[0]).powi(2) + (x[1] - y[1]).powi(2))).exp()
            };
            let sum: f64 = clouds[a]
                .iter()
                .flat_map(|x| clouds[b].iter().map(move |y| base(x, y)))
                .sum();
            sum / (clouds[a].rows() * clouds[b].rows()) as f64
        });
        let data = labelled(Inputs::Bags(Bags::from_matrices(&clouds).unwrap()));
        let mut options = fixed("mean:gamma=0.4:error=0", "linear", "");
        for (precision, tolerance) in [(Precision::Single, 2e-6), (Precision::Double, 1e-12)] {
            options.precision = precision;
            assert_close(
                gram(&data, None, &options).values(),
                want.values(),
                tolerance,
                "among",
            );
            assert_close(
                gram(&data, Some(&data), &options).values(),
                want.values(),
                tolerance,
                "across",
            );
        }
    }
}

#[test]
fn kernels_match_their_formulas() {
    let data = labelled(Inputs::Dense(
        Matrix::from_rows(&[[0.3, -0.4], [0.1, 0.5]]).unwrap(),
    ));
    let t: f64 = 0.03 - 0.2;
    let d2: f64 = 0.04 + 0.81;
    let series = mercer::kernel::taylor(
        |n| 1.0 / (1..=n).map(|k| k as f64).product::<f64>(),
        1.0,
        true,
    )
    .unwrap()
    .to_string();
    for (kernel, want) in [
        ("gaussian:gamma=2", (-2.0 * d2).exp()),
        ("laplace:gamma=2", (-2.0 * d2.sqrt()).exp()),
        ("student:gamma=2:alpha=1.5", (1.0 + 2.0 * d2).powf(-1.5)),
        (
            "polynomial:gamma=2:offset=1:degree=4",
            (2.0 * t + 1.0).powi(4),
        ),
        ("sigmoid:gamma=2:offset=-1", (2.0 * t - 1.0).tanh()),
        ("exponential:gamma=2", (2.0 * t).exp()),
        ("binomial:gamma=2:alpha=3", (1.0 - 2.0 * t).powi(-3)),
        ("taylor:coefficients=[1,0,2]", 1.0 + 2.0 * t * t),
        (&series, t.exp()),
        (
            "sum(linear;gaussian:gamma=1:weight=3)",
            t + 3.0 * (-d2).exp(),
        ),
        ("product(linear;gaussian:gamma=1)", t * (-d2).exp()),
    ] {
        assert_close(
            &gram(&data, None, &fixed("", kernel, "")).row(0)[1..],
            &[want],
            1e-6,
            kernel,
        );
    }
    assert_close(
        &gram(&data, None, &fixed("monomials:degree=3", "linear", "")).row(0)[1..],
        &[t.powi(3)],
        1e-6,
        "monomials",
    );
}

#[test]
fn series_are_held_to_their_radius_in_training_and_prediction() {
    let data = labelled(Inputs::Dense(made::points(10, 1.0, 6)));
    let far = labelled(Inputs::Dense(made::points(2, 1e4, 6)));
    let refusal = mercer::fit(
        &data,
        &fixed("", "binomial:gamma=1", "svc"),
        &Context::default(),
    )
    .unwrap_err();
    assert!(
        refusal.to_string().contains("radius of convergence"),
        "{refusal}"
    );
    for (kernel, word) in [
        ("binomial", "radius of convergence"),
        ("exponential", "overflows"),
    ] {
        let refusal = fit(&data, &fixed("", kernel, "svc"))
            .predict(&far, &Context::default())
            .unwrap_err();
        assert!(refusal.to_string().contains(word), "{refusal}");
    }
}

#[test]
fn universality_is_claimed_only_where_it_is_proved() {
    let bags = made::bags(8, 7);
    let vectors = Inputs::Dense(made::points(8, 1.0, 7));
    let both = made::mixed(8, 7);
    for (inputs, embedding, kernel, want) in [
        (&bags, "mean:gamma=1", "gaussian", Verdict::Yes),
        (&bags, "mean:gamma=1", "linear", Verdict::No),
        (&bags, "mean:base=linear", "gaussian", Verdict::No),
        (&vectors, "identity", "exponential", Verdict::Yes),
        (&vectors, "identity:normalize=true", "gaussian", Verdict::No),
        (&vectors, "monomials:degree=2", "gaussian", Verdict::No),
        (
            &vectors,
            "identity",
            "taylor:coefficients=[1,1]",
            Verdict::No,
        ),
        (
            &vectors,
            "identity",
            "taylor:coefficients=[1,0,1]:radius=99:tail=unknown",
            Verdict::Unproved,
        ),
        (&both, "", "gaussian", Verdict::Yes),
        (&both, "mean:gamma=1:input=cells", "gaussian", Verdict::No),
        (
            &both,
            "",
            "product(gaussian:input=cells;gaussian:input=age)",
            Verdict::Yes,
        ),
        (
            &both,
            "",
            "sum(gaussian:input=cells;gaussian:input=age)",
            Verdict::No,
        ),
        (
            &made::strings(8, 7),
            "spectrum:k=2",
            "gaussian",
            Verdict::No,
        ),
    ] {
        assert_eq!(
            fit(&labelled(inputs.clone()), &fixed(embedding, kernel, "svc"))
                .universal()
                .verdict,
            want,
            "{embedding} with {kernel}"
        );
    }
}
