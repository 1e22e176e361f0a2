//! Finite features against exact values, and how cohorts are read.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::data::{BagSource, Cohort, Targets};
use crate::{ErrorKind, Model};

/// Bags that count how often they are read.
struct Counted {
    bags: Bags,
    sizes: Vec<usize>,
    reads: AtomicUsize,
    /// Reading fails once this many bags have been read.
    limit: AtomicUsize,
}

impl Counted {
    fn new(bags: Bags) -> (Arc<Self>, Inputs) {
        let sizes = (0..bags.len()).map(|i| bags.range(i).len()).collect();
        let source = Arc::new(Self {
            bags,
            sizes,
            reads: 0.into(),
            limit: usize::MAX.into(),
        });
        (source.clone(), Inputs::Cohort(Cohort::new(source)))
    }

    /// The reads since the last call.
    fn reads(&self) -> usize {
        self.reads.swap(0, Ordering::Relaxed)
    }
}

impl BagSource for Counted {
    fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    fn dim(&self) -> usize {
        self.bags.dim()
    }

    fn stream(&self, i: usize, take: &mut crate::data::ChunkSink<'_>) -> Result<()> {
        if self.reads.fetch_add(1, Ordering::Relaxed) >= self.limit.load(Ordering::Relaxed) {
            return Err(crate::Error::data("the disk is gone"));
        }
        let rows: Vec<usize> = self.bags.range(i).collect();
        rows.chunks(700).try_for_each(|rows| {
            take(
                self.bags.points().select(rows),
                self.bags.weights().map(|all| &all[rows[0]..][..rows.len()]),
            )
        })
    }

    fn fingerprint(&self, i: usize) -> Option<String> {
        Some(format!("bag {i}"))
    }
}

/// The median relative error of the squared distances in `got`, over the examples that `want` has.
fn true_error(got: &Matrix, want: &Matrix) -> f64 {
    let distance = |t: &Matrix, i: usize, j: usize| t.row(i)[i] + t.row(j)[j] - 2.0 * t.row(i)[j];
    let pairs = (0..want.rows()).flat_map(|i| (0..i).map(move |j| (i, j)));
    crate::stats::median_positive(
        pairs
            .map(|(i, j)| (distance(got, i, j) / distance(want, i, j) - 1.0).abs())
            .collect(),
    )
    .unwrap()
}

/// Checks that `method` is picked for the `asked` error and meets it.
fn check_error(spec: &str, asked: f64, inputs: &Inputs, method: &str) {
    let got = try_gram(
        &format!("{spec}:error={asked}"),
        inputs,
        None,
        &Context::default(),
    )
    .unwrap();
    let want = gram(
        &format!("{spec}:error=0"),
        &inputs.select(&(0..8).collect::<Vec<_>>()),
        None,
    );
    let (approximation, error) = (
        got.approximation.expect(spec),
        true_error(&got.values, &want),
    );
    assert_eq!(approximation.method, method, "{spec}");
    assert!(
        approximation.error.unwrap() <= asked && error <= 1.5 * asked,
        "{spec}: {approximation} errs by {error}"
    );
}

#[test]
fn the_method_suits_the_data_and_meets_the_error() {
    let (flat, deep) = (
        Inputs::Bags(clustered(48, 1500, 2)),
        Inputs::Bags(clustered(48, 1500, 16)),
    );
    check_error("mean:gamma=0.1", 0.05, &flat, "nystrom");
    check_error("mean:gamma=0.1:smooth=1", 0.05, &flat, "nystrom");
    check_error("mean:base=polynomial:gamma=0.1", 0.05, &flat, "nystrom");
    check_error("mean:gamma=0.4", 0.05, &deep, "random-fourier");
    check_error(
        "fourier:measure=cauchy:scale=0.6",
        0.05,
        &deep,
        "random-fourier",
    );
}

#[test]
fn histograms_are_approximated_through_their_bins() {
    check_error(
        "mean:gamma=2",
        0.001,
        &Inputs::Histograms(small_histograms(&[30; 200], 1, 1)),
        "nystrom",
    );
    check_error(
        "mean:gamma=2",
        0.05,
        &Inputs::Histograms(small_histograms(&[30; 60], 8, 2)),
        "random-fourier",
    );
}

#[test]
fn cheap_work_stays_exact() {
    for spec in ["mean", "mean:error=0.05", "fourier:error=0.05"] {
        let got = try_gram(
            spec,
            &Inputs::Bags(clustered(10, 200, 2)),
            None,
            &Context::default(),
        )
        .unwrap();
        assert!(
            got.approximation.is_none() && got.embedding.get("error") == Some("0"),
            "{spec}"
        );
    }
}

#[test]
fn approximate_pieces_are_the_atoms() {
    let rows = Inputs::Bags(clustered(48, 1500, 2));
    let (new, bins) = (
        Inputs::Bags(small_bags(&[3, 30], 2, 3)),
        Inputs::Histograms(small_histograms(&[4], 2, 4)),
    );
    for spec in ["mean:gamma=0.1:error=0.05", "mean:gamma=300:error=0.1"] {
        check_pieces(spec, &rows, &new, true);
        check_pieces(spec, &rows, &bins, true);
    }
}

#[test]
fn a_cohort_gives_what_its_bags_do() {
    let weights = (0..3000)
        .map(|p| if p < 800 { 0.0 } else { 1.0 + f64::from(p % 7) })
        .collect();
    let bags = clustered(2, 1500, 2).with_weights(weights).unwrap();
    let (cohort, bags) = (Counted::new(bags.clone()).1, Inputs::Bags(bags));
    for spec in [
        "mean:base=linear",
        "mean:gamma=0.5",
        "fourier:frequencies=[1,2,0.3,0]",
    ] {
        assert_close(
            &gram(spec, &cohort, Some(&cohort)),
            &gram(spec, &bags, None),
            1e-6,
            spec,
        );
    }
}

#[test]
fn a_search_reads_a_cohort_once_and_the_model_holds_no_bags() {
    let bags = clustered(60, 1200, 2);
    let (means, middle) = (bags.means(), crate::gram::points::mean(bags.points())[0]);
    let labels = means
        .iter()
        .map(|mean| (mean[0] > middle).to_string())
        .collect();
    let (source, cohort) = Counted::new(bags);
    let data = Dataset::new(cohort)
        .unwrap()
        .with_targets(Targets::Text(labels))
        .unwrap();
    let fit = |threads| {
        let model = crate::fit(
            &data,
            &options("mean:gamma=0.1,0.4,200:error=0.1"),
            &Context::default().with_threads(threads),
        );
        model.unwrap()
    };
    let model = fit(2);
    // The pilot reads 24 bags.
    assert_eq!(source.reads(), 24 + 60);
    assert!(matches!(model.kept(), [Inputs::Dense(_)]) && model.approximation().is_some());
    let saved = model.to_bytes().unwrap();
    assert_eq!(saved, fit(3).to_bytes().unwrap());
    let (loaded, context) = (Model::from_bytes(&saved).unwrap(), &Context::default());
    assert_eq!(
        (loaded.approximation(), loaded.embedding()),
        (model.approximation(), model.embedding())
    );
    assert_eq!(
        loaded.predict(&data, context).unwrap().scores(),
        model.predict(&data, context).unwrap().scores()
    );
}

#[test]
fn novelty_takes_no_pass_over_a_cohort_and_is_that_of_its_bags() {
    let bags = clustered(30, 2500, 2);
    let labels = Targets::Text((0..30).map(|i| (i % 2).to_string()).collect());
    let (source, cohort) = Counted::new(bags.clone());
    let mut options = options("mean:base=linear");
    options.scale = Some(crate::Scale::Standard);
    let context = &Context::default();
    let novelty = |inputs: Inputs, calibrate: bool| {
        let data = Dataset::new(inputs).unwrap();
        let data = data.with_targets(labels.clone()).unwrap();
        let options = crate::Options {
            calibrate,
            ..options.clone()
        };
        crate::fit(&data, &options, context).unwrap().novelty
    };
    let streamed = novelty(cohort.clone(), true).unwrap();
    let reads = source.reads();
    assert!(novelty(cohort, false).is_none());
    assert_eq!(source.reads(), reads);
    let held = novelty(Inputs::Bags(bags), true).unwrap();
    for (streamed, held) in streamed.held_out.iter().zip(&held.held_out) {
        assert!((streamed - held).abs() < 1e-6 * held, "{streamed} {held}");
    }
}

#[test]
fn a_stopped_run_resumes_from_the_cache() {
    let folder = std::env::temp_dir().join(format!("mercer-cache-test-{}", std::process::id()));
    let (context, (source, cohort)) = (
        Context::default().with_cache(folder.clone()),
        Counted::new(clustered(60, 1200, 2)),
    );
    let run = |gamma: f64| {
        try_gram(
            &format!("mean:gamma={gamma}:error=0.05"),
            &cohort,
            None,
            &context,
        )
    };
    source.limit.store(24 + 25, Ordering::Relaxed);
    assert!(run(0.1).is_err());
    source.limit.store(usize::MAX, Ordering::Relaxed);
    source.reads();
    let resumed = run(0.1).unwrap().values;
    assert_eq!(source.reads(), 35);
    let entry = std::fs::read_dir(&folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let mut bytes = std::fs::read(&entry).unwrap();
    *bytes.iter_mut().nth_back(20).unwrap() ^= 1;
    std::fs::write(&entry, bytes).unwrap();
    assert_eq!(
        (run(0.1).unwrap().values, source.reads()),
        (resumed.clone(), 1)
    );
    assert_eq!((run(0.2).is_ok(), source.reads()), (true, 60));
    assert_eq!(resumed, gram("mean:gamma=0.1:error=0.05", &cohort, None));
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn what_cannot_fit_is_refused_or_streamed() {
    let (cohort, context) = (
        Counted::new(clustered(20, 2000, 2)).1,
        Context::default().with_memory(2 << 20),
    );
    let error = try_gram("mean:gamma=0.1:error=0", &cohort, None, &context).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Memory && error.to_string().contains("error=0.05"),
        "{error}"
    );
    assert!(
        try_gram("mean:gamma=0.1", &cohort, None, &context)
            .unwrap()
            .approximation
            .is_some()
    );
}
