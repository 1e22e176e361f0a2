//! A program written against release 0.1.0. THIS FILE IS NEVER EDITED.
//!
//! It uses each item of `mercer`, `mercer-io` and `mercer-report` that the release's rustdoc
//! shows. If it stops compiling or passing, a user's program has broken too, so mend the library.
//! What a later release adds goes in a file of its own.
//!
//! Defaults may improve, so wherever a number is checked, the specs behind it are given.

// Later compilers may find more to say, and the file cannot answer them.
#![allow(warnings, clippy::all)]

use std::collections::{BTreeMap, HashSet};
use std::fmt::{Debug, Display};
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use mercer::data::{
    BagSource, Bags, ChunkSink, Cohort, Column, Dataset, Graph, Histograms, Inputs, Kind, LARGEST,
    Matrix, Precomputed, Signals, Sparse, Targets, Task, Tree,
};
use mercer::embedding::{Embedded, Embedding, Piece, distributions};
use mercer::explain::{Contrast, Explained, Explanation};
use mercer::metrics::{Metric, Outcomes, Scores};
use mercer::{
    Approximation, Claim, ClassWeights, Comparison, Context, Error, ErrorKind, Evaluation,
    Expansion, Function, KernelMatrix, Loss, Model, Observer, Options, Precision, Prediction,
    Projection, Rank, Result, Run, Scale, Spec, Specs, Trial, Verdict,
};
use mercer_io::ReadOptions;
use mercer_report::Report;

fn context() -> Context {
    Context::default().with_threads(1)
}

fn strings(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| word.to_string()).collect()
}

fn column(values: &[f64]) -> Matrix {
    Matrix::from_fn(values.len(), 1, |i, _| values[i])
}

fn points(values: &[f64]) -> Result<Dataset> {
    Dataset::new(Inputs::Dense(column(values)))
}

/// Options that leave nothing to a default. An empty spec is left out.
fn options(embedding: &str, kernel: &str, learner: &str) -> Result<Options> {
    let spec = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose();
    let mut options = Options::default();
    options.embedding = spec(embedding)?;
    options.kernel = spec(kernel)?;
    options.learner = spec(learner)?;
    options.scale = Some(Scale::None);
    options.precision = Precision::Double;
    options.rank = Rank::Exact;
    options.calibrate = false;
    options.folds = 3;
    options.seed = 7;
    Ok(options)
}

/// Twenty rings, `small` and `large` in turn, all with the same mean.
fn rings() -> Result<Dataset> {
    let ring = |i: usize| {
        let radius = 1.0 + (i % 2) as f64 + 0.01 * i as f64;
        Matrix::from_fn(8, 2, |point, axis| {
            radius * (point as f64 * 0.785 + i as f64 + axis as f64 * 1.571).sin()
        })
    };
    let bags = Bags::from_matrices(&(0..20).map(ring).collect::<Vec<_>>())?;
    let labels = (0..20).map(|i| ["small", "large"][i % 2].to_string());
    Dataset::new(Inputs::Bags(bags))?
        .with_columns(strings(&["x", "y"]))?
        .with_targets(Targets::Text(labels.collect()))
}

/// y = sin x at forty points from 0 to 3.9.
fn wave() -> Result<Dataset> {
    let x: Vec<f64> = (0..40).map(|i| f64::from(i) / 10.0).collect();
    let y: Vec<f64> = x.iter().map(|x| x.sin()).collect();
    points(&x)?.with_targets(Targets::Values(column(&y)))
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

#[test]
fn types_keep_their_traits() {
    fn shared<T: Debug + Send + Sync + 'static>() {}
    fn cloned<T: Clone + Debug + Send + Sync + 'static>() {}
    fn compared<T: Clone + Debug + PartialEq + Send + Sync + 'static>() {}
    fn equated<T: Clone + Debug + Eq + Send + Sync + 'static>() {}
    fn copied<T: Copy + Debug + Eq + Send + Sync + 'static>() {}
    fn defaulted<T: Default>() {}
    fn displayed<T: Display>() {}
    fn parsed<T: std::str::FromStr<Err = Error>>() {}
    fn passed_to_threads<T: Clone + Send + Sync>() {}

    let _ = [
        shared::<Model>,
        shared::<Evaluation>,
        passed_to_threads::<Run>,
    ];
    let _ = [
        cloned::<Context>,
        cloned::<Options>,
        cloned::<Error>,
        cloned::<Dataset>,
        cloned::<Inputs>,
        cloned::<Cohort>,
        cloned::<Prediction>,
        cloned::<Projection>,
        cloned::<KernelMatrix>,
        cloned::<Comparison>,
        cloned::<Scores>,
        cloned::<Outcomes>,
        cloned::<Explanation>,
        cloned::<Explained>,
        cloned::<ReadOptions>,
        cloned::<Report>,
    ];
    let _ = [
        compared::<Matrix>,
        compared::<Bags>,
        compared::<Histograms>,
        compared::<Signals>,
        compared::<Sparse>,
        compared::<Precomputed>,
        compared::<Targets>,
        compared::<Column>,
        compared::<Approximation>,
        compared::<ClassWeights>,
        compared::<Specs>,
        compared::<Trial>,
        compared::<Metric>,
        compared::<Contrast>,
        compared::<Function>,
        compared::<Expansion>,
        compared::<Piece>,
    ];
    let _ = [
        equated::<Spec>,
        equated::<Claim>,
        equated::<Graph>,
        equated::<Tree>,
    ];
    let _ = [
        copied::<Kind>,
        copied::<Task>,
        copied::<Scale>,
        copied::<Precision>,
        copied::<Rank>,
        copied::<Verdict>,
        copied::<ErrorKind>,
    ];
    let _ = [
        defaulted::<Matrix>,
        defaulted::<Function>,
        defaulted::<Expansion>,
        defaulted::<Piece>,
        defaulted::<Precision>,
    ];
    let _ = [
        displayed::<Spec>,
        displayed::<Kind>,
        displayed::<Tree>,
        displayed::<Verdict>,
        displayed::<Approximation>,
        displayed::<Error>,
    ];
    let _ = [
        parsed::<Spec>,
        parsed::<Kind>,
        parsed::<Tree>,
        parsed::<Task>,
        parsed::<Scale>,
        parsed::<Precision>,
        parsed::<Rank>,
        parsed::<ClassWeights>,
    ];
}

#[test]
fn errors_have_a_kind_and_a_place() {
    fn from_any_text(text: impl Into<String>) -> Error {
        Error::usage(text)
    }
    assert_eq!(from_any_text("odd").kind(), ErrorKind::Usage);
    let error = Error::data(String::from("too short")).at("a.csv");
    assert_eq!(error.kind(), ErrorKind::Data);
    let boxed: Box<dyn std::error::Error + Send + Sync> = error.into();
    assert_eq!(boxed.to_string(), "a.csv: too short");
    for kind in [ErrorKind::Memory, ErrorKind::Io, ErrorKind::Interrupted] {
        assert_eq!(Error::new(kind, "no").kind(), kind);
    }
}

#[test]
fn specs_and_options_are_parsed_and_checked() -> Result<()> {
    let spec = Spec::new("gaussian").with("gamma", 0.5);
    assert_eq!(spec.to_string(), "gaussian:gamma=0.5");
    assert_eq!(spec.name(), "gaussian");
    assert_eq!(spec.get("gamma"), Some("0.5"));
    assert!(HashSet::from([spec.clone()]).contains(&"gaussian:gamma=0.5".parse()?));
    let sum: Spec = "sum(gaussian:gamma=0.5;linear)".parse()?;
    assert_eq!(sum.terms(), [spec, Spec::new("linear")]);

    for (scale, name) in [
        (Scale::Standard, "standard"),
        (Scale::Range, "range"),
        (Scale::None, "none"),
    ] {
        assert_eq!((scale.name(), name.parse()?), (name, scale));
    }
    for (precision, name) in [(Precision::Single, "single"), (Precision::Double, "double")] {
        assert_eq!((precision.name(), name.parse()?), (name, precision));
    }
    for (task, name) in [
        (Task::Classify, "classify"),
        (Task::Regress, "regress"),
        (Task::Describe, "describe"),
    ] {
        assert_eq!((task.name(), name.parse()?), (name, task));
    }
    for (rank, name) in [
        (Rank::Auto, "auto"),
        (Rank::Exact, "exact"),
        (Rank::Fixed(8), "8"),
    ] {
        assert_eq!(name.parse::<Rank>()?, rank);
    }
    assert_eq!("balanced".parse::<ClassWeights>()?, ClassWeights::Balanced);
    let given = ClassWeights::Given(vec![("a".to_string(), 2.0)]);
    assert_eq!("a=2".parse::<ClassWeights>()?, given);
    for (kind, name) in [
        (Kind::Distribution, "distribution"),
        (Kind::Histogram, "histogram"),
        (Kind::Signal, "signal"),
        (Kind::Vector, "vector"),
        (Kind::String, "string"),
        (Kind::Graph, "graph"),
        (Kind::Tree, "tree"),
        (Kind::Precomputed, "precomputed"),
    ] {
        assert_eq!(name.parse::<Kind>()?, kind);
        assert_eq!(kind.to_string(), name);
    }

    Options::default().check()?;
    let negative = options("identity", "gaussian:gamma=-1", "svc")?;
    assert_eq!(negative.check().unwrap_err().kind(), ErrorKind::Usage);
    Ok(())
}

#[test]
fn claims_and_approximations_are_plain_data() {
    let Claim {
        verdict, reason, ..
    } = Claim::new(Verdict::No, "it is finite");
    // `Verdict` is exhaustive, so a match needs no other arm.
    let word = match verdict {
        Verdict::No => "no",
        Verdict::Unproved => "unproved",
        Verdict::Yes => "yes",
    };
    assert_eq!(verdict.to_string(), word);
    assert_eq!(reason, "it is finite");
    assert!(Verdict::No < Verdict::Unproved && Verdict::Unproved.max(Verdict::Yes) == Verdict::Yes);
    let Approximation {
        method,
        size,
        error,
        ..
    } = Approximation::new("sketch", 9, Some(0.5));
    assert_eq!(
        (method.as_str(), size, error),
        ("sketch", 9_usize, Some(0.5))
    );
}

#[test]
fn each_kind_of_input_gives_back_what_it_was_given() -> Result<()> {
    let matrix = Matrix::new(3, 2, vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0])?;
    assert_eq!(
        matrix,
        Matrix::from_rows(&[[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]])?
    );
    assert_eq!((matrix.rows(), matrix.columns()), (3, 2));
    assert_eq!(matrix.row(1), [2.0, 3.0]);
    assert_eq!(matrix.iter().clone().len(), 3);
    assert_eq!(matrix.values(), matrix.clone().into_values());

    let bags = Bags::new(matrix.clone(), vec![0, 1, 3])?.with_weights(vec![1.0, 1.0, 3.0])?;
    assert_eq!((bags.len(), bags.is_empty(), bags.dim()), (2, false, 2));
    assert_eq!(bags.points(), &matrix);
    assert_eq!(bags.weights(), Some(&[1.0, 1.0, 3.0][..]));
    assert_eq!(bags.range(1), Range { start: 1, end: 3 });
    assert_eq!(bags.bag(1), [2.0, 3.0, 4.0, 5.0]);

    let widths = Matrix::from_fn(3, 2, |_, _| 0.5);
    let histograms = Histograms::new(bags.clone(), widths.clone())?;
    assert_eq!(
        (histograms.centres(), histograms.widths()),
        (&bags, &widths)
    );

    let signals = Signals::new(vec![0.0, 2.0, 1.0], column(&[7.0, 9.0, 8.0]), vec![0, 1, 3])?;
    assert_eq!(
        (signals.len(), signals.is_empty(), signals.range(1)),
        (2, false, 1..3)
    );
    assert_eq!(signals.grid(1), [1.0, 2.0]);
    assert_eq!(signals.readings().values(), [7.0, 8.0, 9.0]);

    let sparse = Sparse::new(vec![0, 1, 2], vec![4_u32, 1], vec![0.5, 2.0])?;
    assert_eq!(
        (sparse.len(), sparse.is_empty(), sparse.width()),
        (2, false, 5)
    );
    assert_eq!(sparse.row(1), (&[1][..], &[2.0][..]));
    assert_eq!(
        sparse.parts(),
        (&[0, 1, 2][..], &[4, 1][..], &[0.5, 2.0][..])
    );

    let graph = Graph::new(strings(&["C", "O"]), vec![(1, 0, "=".to_string())])?;
    assert_eq!(graph.nodes(), ["C", "O"]);
    assert_eq!(graph.edges(), [(0, 1, "=".to_string())]);

    let tree: Tree = "(A(B)(C))".parse()?;
    assert_eq!(tree.labels(), ["A", "B", "C"]);
    assert_eq!(tree.parents(), [0, 0, 0]);
    assert_eq!(tree.to_string().parse::<Tree>()?, tree);

    let square = Matrix::from_rows(&[vec![2.0, 1.0], vec![1.0, 2.0]])?;
    let precomputed = Precomputed::new(square.clone())?;
    assert_eq!(precomputed.to_matrix(), square);

    let named = vec![
        ("cells".to_string(), Inputs::Bags(bags.clone())),
        ("age".to_string(), Inputs::Dense(column(&[30.0, 40.0]))),
    ];
    for (inputs, kind, width) in [
        (Inputs::Bags(bags.clone()), Kind::Distribution, 2),
        (Inputs::Histograms(histograms), Kind::Histogram, 2),
        (Inputs::Signals(signals), Kind::Signal, 1),
        (Inputs::Dense(square), Kind::Vector, 2),
        (Inputs::Sparse(sparse), Kind::Vector, 0),
        (Inputs::Strings(strings(&["ab", "c"])), Kind::String, 0),
        (Inputs::Graphs(vec![graph; 2]), Kind::Graph, 0),
        (Inputs::Trees(vec![tree; 2]), Kind::Tree, 0),
        (Inputs::Precomputed(precomputed), Kind::Precomputed, 0),
        (Inputs::Named(named), Kind::Mixed, 3),
    ] {
        assert_eq!((inputs.kind(), inputs.width()), (kind, width));
        assert_eq!((inputs.len(), inputs.is_empty()), (2, false));
        assert_eq!(inputs.select(&[1]).len(), 1);
    }
    assert_eq!(Inputs::Bags(bags).points(), 3);
    assert!(points(&[LARGEST]).is_ok() && points(&[10.0 * LARGEST]).is_err());
    Ok(())
}

#[test]
fn a_dataset_carries_its_facts_through_a_selection() -> Result<()> {
    let classes = |codes: Vec<usize>| Targets::Classes {
        names: strings(&["u", "v"]),
        codes,
    };
    let data = points(&[1.0, 2.0, 6.0])?
        .with_columns(strings(&["x"]))?
        .with_ids(strings(&["a", "b", "c"]))?
        .with_targets(classes(vec![0, 0, 1]))?
        .with_weights(vec![1.0, 2.0, 3.0])?
        .with_groups(strings(&["g", "g", "h"]))?
        .with_recipe("id", "name".to_string());
    let selection: Dataset = data.select(&[2, 0]);
    assert_eq!(selection.inputs().len(), 2);
    assert_eq!(selection.columns(), Some(&strings(&["x"])[..]));
    assert_eq!(selection.id(0), "c");
    assert_eq!(selection.targets(), Some(&classes(vec![1, 0])));
    assert_eq!(selection.weights(), Some(&[3.0, 1.0][..]));
    assert_eq!(selection.groups(), Some(&strings(&["h", "g"])[..]));
    let recipe: &BTreeMap<String, String> = selection.recipe();
    assert_eq!(recipe["id"], "name");

    let unweighted = points(&[1.0, 2.0, 6.0])?.with_columns(strings(&["x"]))?;
    let summary: Vec<Column> = unweighted.summary(&context())?;
    let Column {
        name,
        mean,
        min,
        max,
        ..
    } = &summary[0];
    assert_eq!((name.as_str(), *min, *max), ("x", 1.0, 6.0));
    assert_near(*mean, 3.0, 1e-12);
    Ok(())
}

/// Bag i holds the points i and i + 1.
struct Pairs;

impl BagSource for Pairs {
    fn sizes(&self) -> &[usize] {
        &[2, 2]
    }

    fn dim(&self) -> usize {
        1
    }

    fn stream(&self, i: usize, take: &mut ChunkSink<'_>) -> Result<()> {
        take(column(&[i as f64, i as f64 + 1.0]), None)
    }

    fn fingerprint(&self, i: usize) -> Option<String> {
        Some(format!("pair {i}"))
    }
}

#[test]
fn bags_from_a_source_give_the_mean_embedding() -> Result<()> {
    let cohort = Cohort::new(Arc::new(Pairs));
    assert_eq!(
        (
            cohort.sizes().len(),
            cohort.sizes().sum::<usize>(),
            cohort.dim()
        ),
        (2, 4, 1)
    );
    let mut streamed = Vec::new();
    cohort.stream(1, &mut |chunk: Matrix, _: Option<&[f64]>| {
        streamed.extend(chunk.into_values());
        Ok(())
    })?;
    assert_eq!(streamed, cohort.load()?.bag(1));

    let cache = tempfile::tempdir().unwrap();
    let context = context().with_cache(cache.path().to_path_buf());
    let data = Dataset::new(Inputs::Cohort(cohort))?;
    let options = options("mean:gamma=1:error=0", "linear", "")?;
    let KernelMatrix {
        values,
        embedding,
        kernel,
        approximation,
        ..
    } = mercer::gram(&data, None, &options, &context)?;
    // The mean of exp(−d²) over the distances 1, 2, 0 and 1.
    let expected = (1.0 + 2.0 * (-1_f64).exp() + (-4_f64).exp()) / 4.0;
    assert_near(values.row(0)[1], expected, 1e-6);
    assert_eq!(
        (embedding.name(), kernel.name(), approximation),
        ("mean", "linear", None)
    );
    Ok(())
}

#[test]
fn a_taylor_series_is_a_kernel() -> Result<()> {
    let mut options = options("identity", "", "")?;
    options.kernel = Some(mercer::kernel::taylor(|_: usize| 1.0, 0.5, true)?);
    let other = points(&[0.5, 0.0])?;
    let gram = mercer::gram(&points(&[0.5])?, Some(&other), &options, &context())?;
    assert_near(gram.values.row(0)[0], 1.0 / (1.0 - 0.25), 1e-6);
    assert_near(gram.values.row(0)[1], 1.0, 1e-6);
    Ok(())
}

#[test]
fn a_hard_margin_between_two_points_is_known() -> Result<()> {
    let context = context();
    let data = points(&[-2.0, 2.0, 5.0])?.with_targets(Targets::Text(strings(&["a", "b", "b"])))?;
    let options = options("identity", "linear", "svc:c=100:tol=1e-6")?;
    let model: Model = mercer::fit(&data, &options, &context)?;
    assert_eq!(model.support(), [0, 1]);
    assert_eq!(model.universal().verdict, Verdict::No);
    assert_near(model.margins(&context)?[0], 2.0, 1e-4);
    assert_near(model.norms(&context)?[0], 0.5, 1e-4);
    assert_near(
        model.inner_products(&model, &data, &context)?.row(0)[0],
        0.25,
        1e-4,
    );

    let expansion: &Expansion = model.expansion();
    let Function {
        terms,
        bias,
        iterations,
        objective,
        ..
    } = &expansion.functions()[0];
    let (_support_vector, coefficient): (usize, f64) = terms[0];
    assert_near(coefficient, 0.125, 1e-4);
    assert_near(*bias, 0.0, 1e-4);
    assert_near(objective.unwrap(), -0.125, 1e-4);
    assert!(*iterations > 0_usize);

    let prediction: Prediction = model.predict(&points(&[4.0])?, &context)?;
    assert_near(prediction.decisions().row(0)[0], -2.0, 1e-4);
    assert_eq!(prediction.classes(), ["a", "b"]);
    assert_eq!(
        (prediction.class(0), prediction.label(0)),
        (1, "b".to_string())
    );
    Ok(())
}

#[test]
fn a_classifier_is_tuned_saved_scored_and_explained() -> Result<()> {
    let context = context();
    let data = rings()?.with_recipe("id", "ring".to_string());
    let mut options = options("mean:gamma=1:error=0", "gaussian:gamma=1", "svc:c=1,10")?;
    options.search = true;
    options.calibrate = true;
    options.task = Some(Task::Classify);
    options.class_weights = Some(ClassWeights::Balanced);
    let fitted = mercer::fit(&data, &options, &context)?;
    let metric: &'static str = fitted.search_metric();
    assert!(!metric.is_empty() && fitted.search_score().unwrap().is_finite());
    assert_eq!(fitted.trials().len(), 2);
    let Trial {
        embedding,
        kernel,
        learner,
        score,
        complete,
        ..
    } = &fitted.trials()[0];
    assert_eq!(
        [embedding, kernel, learner].map(Spec::name),
        ["mean", "gaussian", "svc"]
    );
    assert!(*complete && score.is_finite());

    let bytes: Vec<u8> = fitted.to_bytes()?;
    let model = Model::from_bytes(&bytes)?;
    let embedding: Spec = model.embedding();
    let chosen: [&Spec; 3] = [&embedding, model.kernel(), model.learner()];
    assert_eq!(chosen.map(Spec::name), ["mean", "gaussian", "svc"]);
    assert_eq!(
        (model.task(), model.kind()),
        (Task::Classify, Kind::Distribution)
    );
    assert_eq!((model.width(), model.examples()), (2, 20));
    assert_eq!(model.classes(), ["large", "small"]);
    assert_eq!(
        (model.columns(), &model.recipe()["id"]),
        (data.columns(), &data.recipe()["id"])
    );
    assert_eq!(
        (model.universal().verdict, model.approximation()),
        (Verdict::Yes, None)
    );

    let prediction = model.predict(&data, &context)?;
    assert_eq!(
        prediction.scores(),
        fitted.predict(&data, &context)?.scores()
    );
    let probabilities: Matrix = prediction.probabilities(&context)?;
    assert_near(probabilities.row(0).iter().sum(), 1.0, 1e-9);
    assert!(probabilities.row(0)[1] > 0.5);
    let scores = Scores::new(&prediction, &data)?;
    assert_eq!(scores.classes, model.classes());
    assert_eq!(scores.confusion, [[10, 0], [0, 10]]);

    let explanation: Explanation = model.explain(&data, &context)?;
    assert_eq!(
        (explanation.inputs.len(), explanation.examples.len()),
        (1, 20)
    );
    let Explained {
        class,
        score,
        reference,
        contributions,
        similar,
        ..
    } = &explanation.examples[0];
    assert_eq!(class.as_deref(), Some("small"));
    assert_near(contributions[0].iter().sum(), score - reference, 1e-3);
    let (id, cosine): &(String, f64) = &similar[0];
    assert!(!id.is_empty() && cosine.abs() <= 1.0 + 1e-6);
    for contrast in &explanation.contrasts {
        let Contrast {
            class,
            column,
            top,
            rest,
            effect,
            ..
        } = contrast;
        assert!(class.is_some() && ["x", "y"].contains(&column.as_str()));
        assert!([top, rest, effect].iter().all(|value| value.is_finite()));
    }

    assert!(Report::model(&model).lead().contains("20"));
    assert!(
        Report::explanation(&model, &data, &explanation)
            .html()
            .contains("small")
    );
    let report: Report = Report::fit(&model, &data, &options, &context)?;
    let page: String = report.with_origin("rings.csv", "make rings").html();
    assert!(
        page.starts_with("<!DOCTYPE html>")
            && page.contains("rings.csv")
            && page.contains("make rings")
    );
    Ok(())
}

#[test]
fn a_fit_needs_no_options() -> Result<()> {
    let data = rings()?;
    let model = mercer::fit(&data, &Options::default(), &context())?;
    assert_eq!(model.predict(&data, &context())?.label(1), "large");
    Ok(())
}

#[test]
fn an_evaluation_holds_each_example_out_once_a_repeat() -> Result<()> {
    let context = context();
    let data = rings()?;
    let mut options = options("mean:gamma=1:error=0", "gaussian:gamma=1", "svc:c=10")?;
    options.calibrate = true;
    let evaluation: Evaluation = mercer::evaluate(&data, &options, 2, 2, &context)?;
    let Evaluation {
        scores,
        baseline_name,
        baseline,
        choices,
        model,
        ..
    } = &evaluation;
    let baseline_name: &'static str = baseline_name;
    assert!(!baseline_name.is_empty() && baseline.score().is_finite());
    assert_eq!((choices.len(), model.examples()), (4, 10));
    let Specs {
        embedding,
        kernel,
        learner,
        ..
    } = &choices[0];
    assert_eq!(
        [embedding, kernel, learner].map(Spec::name),
        ["mean", "gaussian", "svc"]
    );

    let accuracy = scores
        .metrics
        .iter()
        .find(|metric| metric.name == "accuracy");
    let Metric { value, spread, .. } = accuracy.unwrap();
    assert_eq!((*value, *spread), (1.0, Some(0.0)));
    let held_out: usize = scores.folds.iter().map(|fold| fold.examples.len()).sum();
    assert_eq!(held_out, 40);
    let Outcomes {
        truth,
        scores,
        probabilities,
        weights,
        ..
    } = &scores.folds[0];
    assert!(matches!(truth, Targets::Classes { codes, .. } if codes.len() == 10));
    assert_eq!(
        (scores.rows(), probabilities.as_ref().unwrap().columns()),
        (10, 2)
    );
    assert_eq!(weights, &[1.0; 10]);
    assert!(
        Report::evaluation(&evaluation, &data, &options, &context)?
            .html()
            .contains("100.0%")
    );

    let tested = mercer::evaluate_on(&data, &data.select(&[0, 1, 2]), &options, &context)?;
    assert_eq!(tested.scores.confusion, [[1, 0], [0, 2]]);
    Ok(())
}

#[test]
fn regressors_give_intervals_quantiles_and_deviations() -> Result<()> {
    let context = context();
    let data = wave()?;
    let new = points(&[1.05])?;
    let fit = |learner: &str| {
        mercer::fit(
            &data,
            &options("identity", "gaussian:gamma=1", learner)?,
            &context,
        )
    };

    let prediction = fit("gp:noise=0.001")?.predict_with_intervals(&new, &context)?;
    assert_near(prediction.scores().row(0)[0], 1.05_f64.sin(), 0.01);
    let deviations: &Matrix = prediction.deviations().unwrap();
    assert!(deviations.row(0)[0] > 0.0);
    let (lower, upper): (Matrix, Matrix) = prediction.intervals(0.9)?;
    assert!((lower.row(0)[0]..upper.row(0)[0]).contains(&1.05_f64.sin()));

    let prediction = fit("quantile:levels=[0.1,0.9]:c=1")?.predict(&new, &context)?;
    let (levels, quantiles): (&[f64], Matrix) = prediction.quantiles().unwrap();
    assert_eq!(levels, [0.1, 0.9]);
    assert!(quantiles.row(0)[0] <= quantiles.row(0)[1]);
    Ok(())
}

#[test]
fn a_density_model_gives_densities_or_novelties() -> Result<()> {
    let context = context();
    let parzen = options("identity", "gaussian:gamma=0.5", "density")?;
    let model = mercer::fit(&points(&[-1.0, 1.0])?, &parzen, &context)?;
    let logs: Vec<f64> = model
        .predict(&points(&[0.0])?, &context)?
        .log_densities()
        .unwrap();
    assert_near(logs[0], -0.5 - std::f64::consts::TAU.ln() / 2.0, 1e-6);

    let data = rings()?;
    let on_bags = options("mean:gamma=1:error=0", "gaussian:gamma=1", "density")?;
    let small = mercer::fit(&data.select(&[0, 2, 4]), &on_bags, &context)?;
    let prediction = small.predict(&data, &context)?;
    let novelties: &[f64] = prediction.novelties().unwrap();
    assert!(novelties[7] > novelties[6]);
    Ok(())
}

#[test]
fn a_linear_projection_finds_the_variance() -> Result<()> {
    let context = context();
    let data = points(&[-3.0, -1.0, 1.0, 3.0])?;
    let pca = options("identity", "linear", "pca:components=1")?;
    let (model, projection): (Model, Projection) = mercer::project(&data, &pca, &context)?;
    let Projection {
        coordinates,
        eigenvalues,
        shares,
        ..
    } = &projection;
    assert_near(coordinates.row(0)[0].abs(), 3.0, 1e-6);
    assert_near(shares[0], 1.0, 1e-6);
    let (kept, total): (&[f64], f64) = model.eigenvalues().unwrap();
    assert_eq!(kept, eigenvalues);
    assert_near(total, kept[0], 1e-6);
    assert_near(
        model
            .project(&points(&[2.0])?, &context)?
            .coordinates
            .row(0)[0]
            .abs(),
        2.0,
        1e-6,
    );
    assert!(
        Report::projection(&model, &data, &projection)
            .lead()
            .contains("100.0%")
    );

    // The linear kernel's one eigenvalue is the mean of x².
    let linear = options("identity", "linear", "")?;
    let (_, expansion): (Model, Projection) = mercer::eigenfunctions(&data, &linear, 1, &context)?;
    assert_near(expansion.eigenvalues[0], 5.0, 1e-6);
    Ok(())
}

#[test]
fn two_samples_are_compared() -> Result<()> {
    let context = context();
    let linear = options("identity", "linear", "")?;
    let first = points(&[0.0, 1.0, 2.0])?;
    let second = points(&[4.0, 6.0])?;
    let Comparison {
        statistic,
        biased,
        null,
        sizes,
        groups,
        embedding,
        kernel,
        approximation,
        ..
    } = mercer::compare_sets(&first, &second, &linear, 19, &context)?;
    // The means are 1 and 5. Without the diagonal, the squared means are 2/3 and 24.
    assert_near(biased, 16.0, 1e-6);
    assert_near(statistic, 2.0 / 3.0 + 24.0 - 10.0, 1e-6);
    assert_eq!((null.len(), sizes, groups), (19, [3, 2], None::<usize>));
    assert_eq!(
        (embedding.name(), kernel.name(), approximation),
        ("identity", "linear", None)
    );

    let data = rings()?;
    let options = options("mean:gamma=1:error=0", "gaussian:gamma=1", "")?;
    let comparison = mercer::compare(&data, &options, 99, &context)?;
    assert!(comparison.p_value <= 0.05);
    assert_eq!(comparison.labels, ["large", "small"]);
    assert!(Report::comparison(&comparison).lead().contains("large"));
    let report = Report::comparison_with_data(&comparison, &data, &options, &context)?;
    assert!(report.html().contains("<svg"));
    Ok(())
}

fn lengths(inputs: &Inputs) -> Result<Vec<f64>> {
    match inputs {
        Inputs::Strings(words) => Ok(words.iter().map(|word| word.len() as f64).collect()),
        _ => Err(Error::usage("`length` needs strings")),
    }
}

/// A word's length, by each of the ways to make an `Embedded`. It has only the required methods.
#[derive(Clone, Copy)]
enum Length {
    Dense,
    Sparse,
    Pairwise,
    Mean,
}

impl Embedding for Length {
    fn spec(&self) -> Spec {
        Spec::new("length")
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        run.check()?;
        assert_eq!((run.precision(), run.seed()), (Precision::Double, 7_u64));
        let rows = lengths(rows)?;
        let columns = columns.map(lengths).transpose()?;
        let product = |a: &f64, b: &f64| a * b;
        match self {
            Self::Dense => Embedded::dense(column(&rows), columns.as_deref().map(column)),
            Self::Sparse => {
                let sparse = |values: Vec<f64>| {
                    Sparse::new((0..=values.len()).collect(), vec![0; values.len()], values)
                };
                Ok(Embedded::sparse(
                    sparse(rows)?,
                    columns.map(sparse).transpose()?,
                ))
            }
            Self::Pairwise => Embedded::pairwise(rows, columns, product, run),
            Self::Mean => {
                let bags =
                    |values: Vec<f64>| values.iter().map(|&value| vec![(value, 1.0)]).collect();
                distributions::mean(bags(rows), columns.map(bags), product, run)
            }
        }
    }
}

/// The same embedding with every optional method. A word is one piece.
struct ExplainedLength;

impl ExplainedLength {
    /// Each new word's direction v = Σ aᵢρ(rowsᵢ) + b·ρ(x), which here is a number.
    fn directions(rows: &Inputs, new: &Inputs, weights: &Matrix) -> Result<Vec<f64>> {
        let rows = lengths(rows)?;
        let direction = |(weights, length): (&[f64], f64)| {
            let images = rows.iter().copied().chain([length]);
            images
                .zip(weights)
                .map(|(image, weight)| image * weight)
                .sum()
        };
        Ok(weights.iter().zip(lengths(new)?).map(direction).collect())
    }
}

impl Embedding for ExplainedLength {
    fn spec(&self) -> Spec {
        Length::Dense.spec()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        Length::Dense.embed(rows, columns, run)
    }

    fn injective(&self, _normalized: bool) -> Claim {
        Claim::new(Verdict::No, String::from("words share lengths"))
    }

    fn keep(&self, support: Inputs, _: &Run) -> Result<Inputs> {
        Ok(support)
    }

    fn approximation(&self) -> Option<Approximation> {
        Some(Approximation::new("bytes for letters", 1, None))
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        _: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let pairs = lengths(new)?
            .into_iter()
            .zip(Self::directions(rows, new, directions)?);
        Ok(pairs
            .map(|(length, direction)| vec![Piece::new(1.0, length * direction)])
            .collect())
    }

    fn reference_pieces(
        &self,
        _rows: &Inputs,
        _mean: &[f64],
        _new: &Inputs,
        _directions: &Matrix,
        _: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        Ok(None)
    }
}

#[test]
fn an_embedding_of_ones_own_is_fitted_saved_and_explained() -> Result<()> {
    let context = context();
    let words = Inputs::Strings(strings(&["at", "ice", "banana", "avocado"]));
    let labels = Targets::Text(strings(&["short", "short", "long", "long"]));
    let data = Dataset::new(words)?.with_targets(labels)?;
    let mut linear = options("", "linear", "")?;
    for length in [
        Length::Dense,
        Length::Sparse,
        Length::Pairwise,
        Length::Mean,
    ] {
        assert_eq!(length.injective(false).verdict, Verdict::Unproved);
        linear.custom_embedding = Some(Arc::new(length));
        let gram = mercer::gram(&data, Some(&data.select(&[2])), &linear, &context)?;
        assert_near(gram.values.row(1)[0], 18.0, 1e-9);
    }

    let mut svc = options("", "linear", "svc:c=10")?;
    svc.custom_embedding = Some(Arc::new(ExplainedLength));
    let bytes = mercer::fit(&data, &svc, &context)?.to_bytes()?;
    let model = Model::from_bytes_with(&bytes, Arc::new(ExplainedLength))?;
    assert_eq!(model.universal().verdict, Verdict::No);
    assert_eq!(model.approximation().unwrap().method, "bytes for letters");
    let explained = &model.explain(&data, &context)?.examples[3];
    assert_eq!(explained.class.as_deref(), Some("long"));
    assert_near(
        explained.contributions[0][0],
        explained.score - explained.reference,
        1e-6,
    );

    let piece = Piece::new(0.25, 2.0);
    assert_eq!(
        [piece; 2].map(|piece| (piece.share, piece.product)),
        [(0.25, 2.0); 2]
    );
    Ok(())
}

struct Squared;

impl Loss for Squared {
    fn evaluate(
        &self,
        target: f64,
        values: &[f64],
        _smoothing: f64,
        slopes: &mut [f64],
        curvatures: &mut [f64],
    ) -> f64 {
        slopes[0] = values[0] - target;
        curvatures[0] = 1.0;
        slopes[0] * slopes[0] / 2.0
    }

    fn has_kinks(&self) -> bool {
        false
    }
}

#[test]
fn a_loss_of_ones_own_is_minimised() -> Result<()> {
    let mut options = options("identity", "gaussian:gamma=1", "risk:c=1000")?;
    options.loss = Some(Arc::new(Squared));
    let model = mercer::fit(&wave()?, &options, &context())?;
    let prediction = model.predict(&points(&[2.05])?, &context())?;
    assert_near(prediction.scores().row(0)[0], 2.05_f64.sin(), 0.02);
    Ok(())
}

#[derive(Default)]
struct Log {
    fractions: Mutex<Vec<f64>>,
    lines: Mutex<Vec<String>>,
}

impl Observer for Log {
    fn progress(&self, _stage: &str, fraction: f64) {
        self.fractions.lock().unwrap().push(fraction);
    }

    fn note(&self, message: &str) {
        self.lines.lock().unwrap().push(format!("note: {message}"));
    }

    fn warn(&self, message: &str) {
        self.lines
            .lock()
            .unwrap()
            .push(format!("warning: {message}"));
    }
}

#[test]
fn a_context_is_observed_and_cancelled() -> Result<()> {
    struct Deaf;
    impl Observer for Deaf {}
    Deaf.progress("reading", 0.5);

    let log = Arc::new(Log::default());
    let context = context().with_memory(1 << 30).with_observer(log.clone());
    assert_eq!(context.memory(), 1 << 30);
    let observer: &dyn Observer = context.observer();
    observer.note("one");
    observer.warn("two");
    assert_eq!(*log.lines.lock().unwrap(), ["note: one", "warning: two"]);

    // The task is guessed from the labels, which draws a note.
    let options = options("mean:gamma=1:error=0", "gaussian:gamma=1", "")?;
    mercer::fit(&rings()?, &options, &context)?;
    assert!(log.lines.lock().unwrap().len() > 2);
    assert!(!log.fractions.lock().unwrap().is_empty());

    context.check()?;
    context.clone().cancel();
    let error = mercer::fit(&rings()?, &options, &context).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Interrupted);
    Ok(())
}

#[test]
fn files_are_written_whole_and_read_alike() -> Result<()> {
    let context = context();
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| -> Result<PathBuf> {
        let path = folder.path().join(name);
        mercer_io::write_atomic(&path, |out: &mut dyn Write| out.write_all(text.as_bytes()))?;
        Ok(path)
    };
    let cells = write(
        "cells.csv",
        "donor,label,x,y\na,sick,1,2\nb,well,3,4\na,sick,5,6\n",
    )?;
    let failure =
        mercer_io::write_atomic(&cells, |_| Err(std::io::Error::other("the disk is full")));
    assert_eq!(failure.unwrap_err().kind(), ErrorKind::Io);

    let mut options = ReadOptions::default();
    options.set("id", "donor")?;
    options.kind = Some(Kind::Distribution);
    options.embedding = Some("mean".to_string());
    options.seed = 3_u64;
    options.labels_needed = true;
    options.outputs = vec![folder.path().join("cells.mercer")];
    let data: Dataset = mercer_io::read(&cells, &options, &context)?;
    assert_eq!(
        (data.inputs().len(), data.inputs().points(), data.id(1)),
        (2, 3, "b".to_string())
    );

    let new = write("new.csv", "y,donor,x\n8,c,7\n")?;
    let like = ReadOptions::default().like(data.inputs().kind(), data.columns(), data.recipe());
    let new = mercer_io::read(&new, &like, &context)?;
    assert!(matches!(new.inputs(), Inputs::Bags(bags) if bags.bag(0) == [7.0, 8.0]));
    assert_eq!(
        options.set("no-such-option", "1").unwrap_err().kind(),
        ErrorKind::Usage
    );
    Ok(())
}
