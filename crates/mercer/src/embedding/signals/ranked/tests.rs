//! The ranked embeddings against their definitions.

use std::f64::consts::TAU;

use super::banks::Cuts;
use super::even::Sampler;
use super::fourier::Fourier;
use crate::data::Inputs;
use crate::embedding::signals::as_signals;
use crate::embedding::signals::testing::{
    Readings, assert_close, assert_pieces_add_up, build, inputs, products, run, sampled,
};
use crate::random::Random;

const EMBEDDINGS: [&str; 5] = [
    "filters:count=128",
    "shapelets:count=128",
    "intervals:of=values",
    "intervals:of=slopes",
    "intervals:of=spectrum",
];

/// A smooth curve on 0..=60 that depends on `seed`, read at `places`.
fn wave(seed: usize, places: impl IntoIterator<Item = f64>) -> Readings {
    let rate = 0.1 + 0.03 * seed as f64;
    sampled(places, |at| (rate * at + seed as f64).sin() + at / 50.0)
}

fn waves(count: usize) -> Vec<Readings> {
    let even_wave = |seed| wave(seed, (0..=60).map(f64::from));
    (0..count).map(even_wave).collect()
}

#[test]
fn magnitudes_are_those_of_the_plain_sums() {
    let mut random = Random::new(0, "values");
    for size in [2, 4, 64] {
        let values: Vec<f32> = (0..size).map(|_| random.normal() as f32).collect();
        let plain = |cycles: usize| {
            let sum = |wave: fn(f64) -> f64| -> f64 {
                let angle = |t: usize| TAU * (cycles * t) as f64 / size as f64;
                (0..size)
                    .map(|t| f64::from(values[t]) * wave(angle(t)))
                    .sum()
            };
            sum(f64::cos).hypot(sum(f64::sin))
        };
        let found = Fourier::new(size).magnitudes(&values);
        let found: Vec<f64> = found.into_iter().map(f64::from).collect();
        assert_close(&found, &(0..=size / 2).map(plain).collect::<Vec<_>>(), 1e-6);
    }
}

#[test]
fn the_middle_tap_of_a_window_is_its_own_reading_and_the_ends_see_zeros() {
    let data = inputs(&waves(1));
    let signals = as_signals(&data).unwrap();
    let sampler = Sampler::learn(signals);
    let signal = sampler.read(signals, 0);
    let cuts = Cuts::draw(8, &[9], &sampler, &mut Random::new(0, "cuts"));
    let mut cutter = cuts.cutter(&signal);
    // The odd banks do not smooth.
    for cut in cuts.0.iter().skip(1).step_by(2) {
        let windows = cutter.windows(cut);
        for t in 0..signal.len {
            assert!((windows.get(t)[4] - signal.values[t]).abs() < 1e-6);
        }
        assert_eq!(windows.get(0)[..4], [0.0; 4]);
        assert_eq!(windows.get(60)[5..], [0.0; 4]);
    }
}

#[test]
fn constant_signals_get_the_ranks_of_their_levels() {
    // Signals of two readings have one quantile an interval, which is the level. Nine signals are
    // the nine quantiles, so the k-th has rank k/8 whatever its level.
    let level = |k: i32| sampled([0.0, 1.0], |_| f64::from(k).exp());
    let data = inputs(&(0..9).map(level).collect::<Vec<_>>());
    let found = products("intervals:of=values", &data, None).unwrap();
    let want: Vec<f64> = (0..9).map(|k| f64::from(k) / 8.0).collect();
    assert_close(found.row(8), &want, 0.01);
}

#[test]
fn an_image_depends_on_the_curve_and_not_on_its_grid_place_or_padding() {
    let training = waves(12);
    let rows = inputs(&training);
    let mut random = Random::new(0, "places");
    let mut places: Vec<f64> = (0..600).map(|_| 60.0 * random.uniform()).collect();
    places.extend([0.0, 60.0]);
    let mut moved = training[3].clone();
    moved.iter_mut().for_each(|reading| reading[0] += 1000.0);
    let mut padded = training[3].clone();
    padded.extend(sampled([-7.0, -1.0, 61.0, 200.0], |_| f64::NAN));
    let new = inputs(&[wave(3, places), moved, padded]);
    for embedding in EMBEDDINGS {
        let want = products(embedding, &rows, None).unwrap();
        let found = products(embedding, &rows, Some(&new)).unwrap().transposed();
        assert_close(found.row(0), want.row(3), 0.02);
        assert_close(found.row(1), want.row(3), 1e-12);
        assert_close(found.row(2), want.row(3), 1e-12);
    }
}

#[test]
fn kept_words_stand_in_for_the_signals() {
    let rows = inputs(&waves(5));
    for embedding in EMBEDDINGS {
        let built = build(embedding, &rows);
        let kept = built.keep(rows.clone(), &run()).unwrap();
        assert!(matches!(kept, Inputs::Strings(_)));
        let norms = |inputs| built.embed(inputs, None, &run()).unwrap().norms();
        assert_eq!(norms(&kept), norms(&rows));
        let damaged = Inputs::Strings(vec!["short".into()]);
        assert!(built.embed(&damaged, None, &run()).is_err());
    }
}

#[test]
fn pieces_add_up() {
    for embedding in EMBEDDINGS {
        assert_pieces_add_up(embedding, 1e-9);
    }
}
