use std::f64::consts::TAU;

use crate::data::{Dataset, Inputs, Matrix};
use crate::embedding::embedded::Form;
use crate::embedding::signals::testing::*;
use crate::{Context, ErrorKind, Verdict};

/// One channel at `at`, straight from the definition.
fn value(signal: &Readings, channel: usize, at: f64) -> f64 {
    let known = || {
        signal
            .iter()
            .filter(|reading| !reading[1 + channel].is_nan())
    };
    let by_place = |a: &&Vec<f64>, b: &&Vec<f64>| a[0].total_cmp(&b[0]);
    let before = known().filter(|reading| reading[0] <= at).max_by(by_place);
    let after = known().filter(|reading| reading[0] > at).min_by(by_place);
    match (before, after) {
        (Some(before), Some(after)) => {
            let rise = after[1 + channel] - before[1 + channel];
            before[1 + channel] + rise * (at - before[0]) / (after[0] - before[0])
        }
        _ => before.or(after).unwrap()[1 + channel],
    }
}

/// The Gram matrix of `function(signal, channel, place)` under `density`, by the midpoint rule on
/// 1.5..8.
fn numerical(
    signals: &[Readings],
    steps: usize,
    function: impl Fn(&Readings, usize, f64) -> f64,
    density: impl Fn(f64) -> f64,
) -> Matrix {
    let width = 6.5 / steps as f64;
    let table = Matrix::from_fn(signals.len(), 2 * steps, |i, k| {
        let at = 1.5 + width * ((k / 2) as f64 + 0.5);
        function(&signals[i], k % 2, at) * (width * density(at)).sqrt()
    });
    Matrix::from_fn(signals.len(), signals.len(), |i, j| {
        table
            .row(i)
            .iter()
            .zip(table.row(j))
            .map(|(a, b)| a * b)
            .sum()
    })
}

/// What `density=[0,0,3,1]` means on 1.5..8.
fn tent(at: f64) -> f64 {
    value(
        &sampled([0.0, 1.0, 2.0, 3.0], |k| [0.0, 0.0, 3.0, 1.0][k as usize]),
        0,
        (at - 1.5) / 6.5 * 3.0,
    )
}

#[test]
fn both_unsmoothed_routes_match_numerical_integration() {
    let slope = |signal: &Readings, c, at| {
        (value(signal, c, at + 1e-6) - value(signal, c, at - 1e-6)) / 2e-6
    };
    for shared in [true, false] {
        let signals = ragged(20, shared, 3);
        let data = inputs(&signals);
        let dense = matches!(
            build("l2", &data).embed(&data, None, &run()).unwrap().0,
            Form::Dense(..)
        );
        assert_eq!(dense, shared);
        let got = |keys: &str| {
            products(&format!("l2:from=1.5:to=8{keys}"), &data, None)
                .unwrap()
                .into_values()
        };
        assert_close(
            &got(""),
            numerical(&signals, 3900, value, |_| 1.0).values(),
            1e-5,
        );
        assert_close(
            &got(":density=[0,0,3,1]"),
            numerical(&signals, 3900, value, tent).values(),
            1e-5,
        );
        let want = numerical(&signals, 3900, slope, tent);
        assert_close(
            &got(":derivative=1:density=[0,0,3,1]"),
            want.values(),
            if shared { 1e-6 } else { 1e-2 },
        );
    }
}

#[test]
fn the_two_routes_agree_to_rounding() {
    let few = ragged(3, false, 4);
    let many = ragged(40, false, 4);
    for embedding in [
        "l2:from=-1:to=9",
        "l2:derivative=1:from=2:to=12:density=[2,0,1]",
        "l2:snv=true:from=0:to=9",
    ] {
        let dense = inputs(&few);
        let walked = inputs(&many);
        let corner = products(embedding, &walked, None)
            .unwrap()
            .select(&[0, 1, 2])
            .select_columns(&[0, 1, 2]);
        assert_close(
            products(embedding, &dense, None).unwrap().values(),
            corner.values(),
            1e-12,
        );
    }
}

#[test]
fn smoothing_matches_numerical_convolution() {
    let signals = ragged(3, false, 5);
    let h = 0.6_f64;
    for order in 0..3 {
        let convolved = |signal: &Readings, channel, at: f64| {
            let term = |z: f64| {
                value(signal, channel, at + h * z)
                    * [1.0, z, z * z - 1.0][order]
                    * (-0.5 * z * z).exp()
            };
            (-350..=350).map(|k| term(f64::from(k) * 0.02)).sum::<f64>() * 0.02
                / TAU.sqrt()
                / h.powi(order as i32)
        };
        let embedding = format!("l2:derivative={order}:smooth={h}:from=1.5:to=8:density=[0,0,3,1]");
        let got = products(&embedding, &inputs(&signals), None).unwrap();
        assert_close(
            got.values(),
            numerical(&signals, 300, convolved, tent).values(),
            3e-4,
        );
    }
}

#[test]
fn a_smoothed_bend_has_its_closed_form() {
    // The second derivative of a smoothed unit ramp is the normal density, whose square
    // integrates to 1/(2h√π).
    let ramp = inputs(&[sampled([-50.0, 0.3, 50.0], |at| (at - 0.3).max(0.0))]);
    let got = products("l2:derivative=2:smooth=0.7:from=-10:to=10", &ramp, None).unwrap();
    assert_close(got.values(), &[1.0 / (1.4 * (TAU / 2.0).sqrt())], 1e-8);
}

#[test]
fn a_line_has_one_derivative_however_it_is_sampled() {
    let line = |at| 3.0 * at - 1.0;
    let even = (0..=40).map(|k| f64::from(k) * 0.5);
    let data = inputs(&[
        sampled(even.clone(), line),
        sampled(even.rev(), line),
        sampled([0.0, 0.1, 7.0, 20.0], line),
    ]);
    assert_close(
        products("l2:derivative=1", &data, None).unwrap().values(),
        &[9.0 * 20.0; 9],
        1e-12,
    );
    let smoothed = products("l2:derivative=1:smooth=0.5:from=5:to=15", &data, None).unwrap();
    assert_close(smoothed.values(), &[9.0 * 10.0; 9], 1e-12);
    let bent = products("l2:derivative=2:smooth=0.5:from=5:to=15", &data, None).unwrap();
    assert!(bent.values().iter().all(|value| value.abs() < 1e-20));
}

#[test]
fn a_distant_axis_changes_nothing() {
    let near = ragged(20, true, 6);
    let mut far = near.clone();
    for reading in far.iter_mut().flatten() {
        reading[0] += 1.7e9;
    }
    for embedding in ["l2", "l2:derivative=1", "l2:derivative=2"] {
        let gram = |signals| {
            products(embedding, &inputs(signals), None)
                .unwrap()
                .into_values()
        };
        assert_close(&gram(&far), &gram(&near), 1e-6);
    }
}

#[test]
fn the_standard_normal_variate_removes_level_and_size() {
    let wave =
        |level: f64, size: f64| sampled((0..=8).map(f64::from), |at| level + size * at.sin());
    let got = products(
        "l2:snv=true",
        &inputs(&[wave(0.0, 1.0), wave(1e3, 7.0), wave(0.1, 0.0)]),
        None,
    )
    .unwrap();
    assert_close(
        got.values(),
        &[8.0, 8.0, 0.0, 8.0, 8.0, 0.0, 0.0, 0.0, 0.0],
        1e-12,
    );
}

#[test]
fn single_readings_are_constants() {
    let data = inputs(&[vec![vec![4.0, 2.0]], vec![vec![4.0, 3.0]]]);
    assert_close(
        products("l2", &data, None).unwrap().values(),
        &[4.0, 6.0, 6.0, 9.0],
        1e-14,
    );
}

#[test]
fn quadrature_weights_weigh_columns() {
    let fields = Inputs::Dense(Matrix::from_rows(&[[1.0, 2.0, 3.0], [0.0, -1.0, 2.0]]).unwrap());
    assert_close(
        products("l2:weights=[0.5,1,2]", &fields, None)
            .unwrap()
            .values(),
        &[22.5, 10.0, 10.0, 9.0],
        1e-14,
    );
    let built = build("l2:weights=[0.5,1,2]", &fields);
    let direction = Matrix::from_rows(&[[0.0, 1.0, 0.0]]).unwrap();
    let pieces = built
        .pieces(&fields, &fields.select(&[0]), &direction, &run())
        .unwrap();
    assert_close(
        &pieces[0]
            .iter()
            .map(|piece| piece.product)
            .collect::<Vec<_>>(),
        &[0.0, -2.0, 12.0],
        1e-14,
    );
    assert_eq!(built.injective(false).verdict, Verdict::Yes);
    assert_eq!(
        build("l2:weights=[0,1,2]", &fields)
            .injective(false)
            .verdict,
        Verdict::No
    );
    for wrong in [
        "l2",
        "l2:weights=[1,1]",
        "l2:weights=[1,-1,1]",
        "l2:weights=[1,1,1]:derivative=1",
    ] {
        assert!(products(wrong, &fields, None).is_err(), "{wrong}");
    }
}

#[test]
fn impossible_requests_are_refused() {
    let data = inputs(&ragged(4, true, 7));
    for keys in [
        "derivative=2:smooth=0",
        "from=3:to=3",
        "from=99",
        "density=[0,0]",
        "density=[1,-1]",
        "weights=[1]",
    ] {
        assert_eq!(
            products(&format!("l2:{keys}"), &data, None)
                .unwrap_err()
                .kind(),
            ErrorKind::Usage,
            "{keys}"
        );
    }
    assert_eq!(
        products("l2:smooth=1e-300", &data, None)
            .unwrap_err()
            .kind(),
        ErrorKind::Memory
    );
}

#[test]
fn only_what_is_proved_is_claimed() {
    let data = inputs(&ragged(9, true, 8));
    let verdict = |keys: &str| build(&format!("l2{keys}"), &data).injective(false).verdict;
    for keys in ["", ":smooth=1", ":from=-5:to=50", ":density=[1,2]"] {
        assert_eq!(verdict(keys), Verdict::Yes, "{keys}");
    }
    for keys in [
        ":derivative=1",
        ":derivative=2",
        ":from=2",
        ":to=7",
        ":snv=true",
        ":density=[0,0,1]",
    ] {
        assert_eq!(verdict(keys), Verdict::No, "{keys}");
    }
    assert_eq!(verdict(":density=[0,1]"), Verdict::Unproved);
    assert_eq!(build("l2", &data).injective(true).verdict, Verdict::No);
}

#[test]
fn a_reported_spec_rebuilds_the_embedding() {
    let data = Dataset::new(inputs(&ragged(6, false, 9))).unwrap();
    for embedding in ["l2", "l2:derivative=2:snv=true:density=[1,2]"] {
        let first = crate::gram(&data, None, &options(embedding), &Context::default()).unwrap();
        let again = crate::gram(
            &data,
            None,
            &options(&first.embedding.to_string()),
            &Context::default(),
        )
        .unwrap();
        assert_eq!(
            (first.values, first.embedding),
            (again.values, again.embedding)
        );
    }
}

#[test]
fn pieces_add_up() {
    for embedding in [
        "l2",
        "l2:derivative=1:from=2:density=[1,3]",
        "l2:derivative=2:snv=true",
        "l2:smooth=0.2",
    ] {
        assert_pieces_add_up(embedding, 1e-9);
    }
}

#[test]
fn pieces_follow_the_order_read() {
    // Against the constant 1, a piece of g(t) = t is its integral over its reading's stretch.
    let one = inputs(&[sampled([0.0, 4.0], |_| 1.0)]);
    let line = inputs(&[sampled([4.0, 0.0, 1.0], |at| at)]);
    let direction = Matrix::from_rows(&[[1.0, 0.0]]).unwrap();
    for (embedding, tolerance) in [("l2", 1e-14), ("l2:smooth=0.01", 1e-3)] {
        let pieces = build(embedding, &one)
            .pieces(&one, &line, &direction, &run())
            .unwrap()
            .remove(0);
        assert_close(
            &pieces.iter().map(|piece| piece.share).collect::<Vec<_>>(),
            &[0.375, 0.125, 0.5],
            tolerance,
        );
        assert_close(
            &pieces.iter().map(|piece| piece.product).collect::<Vec<_>>(),
            &[4.875, 0.125, 3.0],
            tolerance,
        );
    }
}

#[test]
fn a_reference_of_one_signal_splits_as_that_signal_does() {
    let fields = Inputs::Dense(Matrix::from_rows(&[[1.0, 2.0], [0.5, -1.0], [3.0, 4.0]]).unwrap());
    let curves = inputs(&ragged(3, false, 10));
    let direction = Matrix::from_rows(&[[0.5, -1.0, 2.0, 0.25]]).unwrap();
    for (embedding, rows) in [
        ("l2:snv=true", &curves),
        ("l2:derivative=2:snv=true", &curves),
        ("l2:weights=[2,3]", &fields),
    ] {
        let built = build(embedding, rows);
        let new = rows.select(&[1]);
        let pieces = built
            .pieces(rows, &new, &direction, &run())
            .unwrap()
            .remove(0);
        let got = built
            .reference_pieces(rows, &[0.0, 0.5, 0.0], &new, &direction, &run())
            .unwrap()
            .unwrap();
        assert_close(
            &got[0],
            &pieces
                .iter()
                .map(|piece| 0.5 * piece.product)
                .collect::<Vec<_>>(),
            1e-9,
        );
    }
}

#[test]
fn finite_features_give_the_exact_products() {
    // Readings at whole numbers lie on the ten places, so nothing is lost without smoothing.
    let rows = inputs(&ragged(5, true, 3));
    let new = inputs(&ragged(4, true, 4));
    for (keys, features, tolerance) in [
        ("derivative=0", 10, 1e-12),
        ("derivative=1:snv=true", 10, 1e-12),
        ("derivative=0:smooth=0.5:density=[1,3]", 18, 0.01),
        ("derivative=2:smooth=0.25", 36, 0.01),
    ] {
        let exact = format!("l2:from=0:to=9:{keys}");
        let want = products(&exact, &rows, Some(&new)).unwrap();
        let finite = format!("{exact}:features={features}");
        let found = products(&finite, &rows, Some(&new)).unwrap();
        assert_close(found.values(), want.values(), tolerance);
        let is_approximate = build(&finite, &rows).approximation().is_some();
        assert_eq!(is_approximate, keys.contains("smooth"));
        assert_pieces_add_up(&finite, 1e-9);
    }
    let off_grid = inputs(&ragged(5, false, 3));
    assert!(build("l2:features=10", &off_grid).approximation().is_some());
}
