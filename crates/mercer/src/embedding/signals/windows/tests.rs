use super::cutter::{Curves, Cutter};
use super::frequencies::BASE_KERNELS;
use crate::data::{Dataset, Inputs, Matrix, Targets};
use crate::embedding::embedded::Form;
use crate::embedding::signals::as_signals;
use crate::embedding::signals::testing::*;
use crate::embedding::{Embedding, Origin};
use crate::random::Random;
use crate::{Context, Model, Options, Verdict};

fn images(embedding: &dyn Embedding, inputs: &Inputs) -> Matrix {
    let Form::Dense(rows, _) = embedding.embed(inputs, None, &run()).unwrap().0 else {
        panic!("not dense")
    };
    rows.into_owned()
}

/// Noisy signals of unequal lengths with one bump or two, anywhere, and those numbers as labels.
fn bumps(count: usize, seed: u64) -> Dataset {
    let mut random = Random::new(seed, "bumps");
    let signal = |i: usize| {
        let length = 70 + random.below(20);
        let middle = 10.0 + 45.0 * random.uniform();
        let bump = |at: f64| (-at * at / 4.0).exp();
        let clean = |at: f64| {
            if i.is_multiple_of(2) {
                1.4 * bump(at - middle)
            } else {
                bump(at - middle) + bump(at - middle - 7.0)
            }
        };
        (0..length)
            .map(|k| vec![k as f64, clean(k as f64) + 0.05 * random.normal()])
            .collect()
    };
    let data = Dataset::new(inputs(&(0..count).map(signal).collect::<Vec<_>>())).unwrap();
    data.with_targets(Targets::Text(
        (0..count)
            .map(|i| ["one", "two"][i % 2].to_owned())
            .collect(),
    ))
    .unwrap()
}

#[test]
fn windows_hold_taps_and_a_position() {
    let data = inputs(&[sampled([10.0, 12.0, 18.0], |at| {
        if at == 12.0 { 4.0 } else { 1.0 }
    })]);
    let signal = Curves::of(as_signals(&data).unwrap(), 0);
    let cutters = Cutter::all(3, 1.0, 4);
    assert_eq!(
        cutters[0].centres(&signal),
        (10..=18).map(f64::from).collect::<Vec<_>>()
    );
    assert_eq!(cutters[6].centres(&signal), [10.0, 12.0, 14.0, 16.0, 18.0]);
    // Taps 2 apart, as values and as means over 2.
    assert_close(
        &cutters[2].cut(&signal, &[10.0, 16.0]),
        &[1.0, 1.0, 4.0, 0.0, 3.0, 2.0, 1.0, 0.75],
        1e-15,
    );
    assert_close(
        &cutters[3].cut(&signal, &[10.0, 16.0]),
        &[1.0, 1.375, 3.5, 0.0, 3.0, 2.0, 1.125, 0.75],
        1e-15,
    );
}

#[test]
fn features_are_mean_waves_of_the_windows() {
    let data = inputs(&ragged(5, false, 1));
    let built = build("windows:length=3:step=0.01:scales=2:features=128", &data);
    let state = built.state();
    let got = images(&*built, &data);
    let frequencies = state.matrix("frequencies").unwrap();
    let origin = state.numbers("origin").unwrap();
    for i in 0..5 {
        let signal = Curves::of(as_signals(&data).unwrap(), i);
        let mut want = Vec::new();
        for (k, cutter) in Cutter::all(3, 0.01, 2).iter().enumerate() {
            let windows = cutter.cut(&signal, &cutter.centres(&signal));
            for wave in [f64::cos, f64::sin] {
                want.extend((2 * BASE_KERNELS * k..2 * BASE_KERNELS * (k + 1)).map(|j| {
                    let phase = |x: &[f64]| {
                        (0..7)
                            .map(|c| (x[c] - origin[c]) * frequencies.row(j)[c])
                            .sum::<f64>()
                    };
                    let sum: f64 = windows.chunks(7).map(|window| wave(phase(window))).sum();
                    state.numbers("amplitudes").unwrap()[j / 2] * sum / (windows.len() / 7) as f64
                }));
            }
        }
        assert_close(got.row(i), &want, 1e-9);
    }
}

#[test]
fn the_reported_error_is_about_the_real_one() {
    let data = bumps(16, 1).inputs().clone();
    let distances = |embedding| {
        let gram = products(embedding, &data, None).unwrap();
        (1..16)
            .map(|i| gram.row(i)[i] + gram.row(i - 1)[i - 1] - 2.0 * gram.row(i)[i - 1])
            .collect::<Vec<_>>()
    };
    let few = "windows:features=512";
    let many = distances("windows:features=32768");
    let errors = distances(few)
        .iter()
        .zip(&many)
        .map(|(few, many)| (few / many - 1.0).abs())
        .collect();
    let reported = build(few, &data).approximation().unwrap().error.unwrap();
    assert!((0.33..3.0).contains(&(reported / crate::stats::median_positive(errors).unwrap())));
}

#[test]
fn units_and_origins_change_nothing() {
    let near = ragged(8, true, 2);
    let mut far = near.clone();
    for reading in far.iter_mut().flatten() {
        *reading = vec![
            1e6 + 0.25 * reading[0],
            1e6 + 0.01 * reading[1],
            0.01 * reading[2],
        ];
    }
    let gram = |signals| {
        products("windows:features=512", &inputs(signals), None)
            .unwrap()
            .into_values()
    };
    assert_close(&gram(&far), &gram(&near), 1e-5);
}

#[test]
fn extreme_lengths_stay_finite() {
    let point = vec![vec![0.0, 1.0]];
    let long = sampled((0..20_000).map(f64::from), f64::sin);
    for signals in [
        vec![point.clone(), point.clone()],
        vec![point, long, sampled([0.0, 1e15], f64::cos)],
    ] {
        let gram = products("windows:features=64:scales=2", &inputs(&signals), None).unwrap();
        assert!(gram.values().iter().all(|value| value.is_finite()) && gram.row(0)[0] > 0.0);
    }
}

#[test]
fn damaged_arrays_are_refused() {
    let built = build("windows:features=256", &inputs(&ragged(4, true, 3)));
    for name in ["frequencies", "amplitudes", "origin"] {
        let mut state = built.state();
        state.put_numbers(name, &[1.0; 3]);
        assert!(
            super::Windows::new(&built.spec(), Origin::Saved(&state)).is_err(),
            "{name}"
        );
    }
}

#[test]
fn pieces_add_up() {
    assert_pieces_add_up("windows:features=256:scales=5", 1e-9);
}

#[test]
fn a_search_takes_windows_for_shapes_that_move_and_its_model_survives_a_file() {
    let train = bumps(24, 4);
    let test = bumps(40, 5);
    let context = Context::default();
    // With a kernel named, the embeddings compete. The default would sum other views.
    let options = Options {
        kernel: Some("gaussian".parse().unwrap()),
        ..Options::default()
    };
    let model = crate::fit(&train, &options, &context).unwrap();
    assert_eq!(model.embedding().leaves()[0].name(), "windows");
    assert_eq!(model.universal().verdict, Verdict::Yes);
    let prediction = model.predict(&test, &context).unwrap();
    assert!((0..40).all(|i| prediction.label(i) == ["one", "two"][i % 2]));

    let loaded = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(
        loaded.predict(&test, &context).unwrap().scores(),
        prediction.scores()
    );
    let pasted = Options {
        embedding: Some(model.embedding().to_string().parse().unwrap()),
        kernel: Some(model.kernel().clone()),
        learner: Some(model.learner().clone()),
        ..Options::default()
    };
    let again = crate::fit(&train, &pasted, &context).unwrap();
    assert_eq!(
        again.predict(&test, &context).unwrap().scores(),
        prediction.scores()
    );
}
