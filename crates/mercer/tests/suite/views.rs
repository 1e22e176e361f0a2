//! The default for bags: a sum of views under ridge.

use mercer::data::{Bags, Dataset, Inputs, Matrix, Targets};
use mercer::{Context, Model, Options, Rank, Verdict};

use crate::made::*;

fn dataset(bags: &[Matrix]) -> Dataset {
    labelled(Inputs::Bags(Bags::from_matrices(bags).unwrap()))
}

/// The share of pairs of an odd and an even example that the model ranks in that order.
fn auc(model: &Model, data: &Dataset) -> f64 {
    let values = decisions(model, data);
    let score = |i: usize| values.row(i)[1] - values.row(i)[0];
    let half = values.rows() / 2;
    let pairs = (0..half).flat_map(|odd| (0..half).map(move |even| (2 * odd + 1, 2 * even)));
    pairs
        .filter(|&(odd, even)| score(odd) > score(even))
        .count() as f64
        / (half * half) as f64
}

/// Two clusters whose shares and places vary by donor. The first 2% of each odd bag lie apart.
fn with_a_rare_population(count: usize, seed: u64) -> Vec<Matrix> {
    let mut dice = Dice(seed);
    let bag = |i: usize| {
        let share = 0.2 + 0.6 * dice.uniform();
        let shift = [0; 4].map(|_| 0.3 * dice.normal());
        Matrix::from_fn(400, 4, |point, axis| {
            let centre = match (i % 2 == 1 && point < 8, point as f64 / 400.0 < share) {
                (true, _) => [4.0, -2.0, 0.0, 0.0],
                (_, true) => [0.0, -2.0, 0.0, 0.0],
                _ => [4.0, 3.0, 0.0, 0.0],
            };
            centre[axis] + shift[axis] + 0.7 * dice.normal()
        })
    };
    (0..count).map(bag).collect()
}

#[test]
fn the_default_finds_a_rare_population_and_points_at_it() {
    let model = fit(
        &dataset(&with_a_rare_population(20, 1)),
        &Options::default(),
    );
    let new = dataset(&with_a_rare_population(20, 2));
    assert!(auc(&model, &new) > 0.95);
    assert_eq!(model.universal().verdict, Verdict::Yes);

    let explanation = model
        .explain(&new.select(&[1]), &Context::default())
        .unwrap();
    let example = &explanation.examples[0];
    let contributions = &example.contributions[0];
    let total = example.reference + contributions.iter().sum::<f64>();
    assert_close(&[total], &[example.score], 1e-3, "the contributions");
    let mut order: Vec<usize> = (0..400).collect();
    order.sort_by(|&a, &b| contributions[b].total_cmp(&contributions[a]));
    assert!(order[..8].iter().filter(|&&point| point < 8).count() >= 6);
}

#[test]
fn the_printed_sum_gives_the_same_model_and_so_does_its_file() {
    let data = labelled(bags(24, 1));
    let new = labelled(bags(6, 2));
    let model = fit(&data, &Options::default());
    let wanted = decisions(&model, &new);
    let [embedding, kernel, learner] =
        [&model.embedding(), model.kernel(), model.learner()].map(ToString::to_string);
    let pasted = fit(&data, &options(&embedding, &kernel, &learner));
    assert_close(
        decisions(&pasted, &new).values(),
        wanted.values(),
        1e-6,
        "pasted",
    );
    let opened = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(decisions(&opened, &new), wanted);
    assert!(opened.margins(&Context::default()).unwrap()[0] > 0.0);

    // Any other learner gets the same sum.
    let svm = fit(&data, &options("", "", "svc"));
    assert_eq!(
        (svm.embedding(), svm.kernel()),
        (model.embedding(), model.kernel())
    );
}

#[test]
fn each_kernel_has_its_share_of_the_trace() {
    let data = labelled(bags(24, 1));
    let model = fit(&data, &Options::default());
    let embedding = model.embedding().to_string();
    for term in model
        .kernel()
        .terms()
        .iter()
        .filter(|term| term.name() == "gaussian")
    {
        let options = options(&embedding, &format!("sum({term})"), "");
        let gram = mercer::gram(&data, None, &options, &Context::default())
            .unwrap()
            .values;
        let diagonal = (0..24).map(|i| gram.row(i)[i]).sum::<f64>() / 24.0;
        let variance = diagonal - gram.values().iter().sum::<f64>() / (24.0 * 24.0);
        // On two columns the shares add up to 5.5, with the screened view's ¼.
        let share = match term.get("view").unwrap() {
            "nearest" => 2.0,
            "coarse" => 0.75,
            "quantiles" => 0.5,
            _ => 1.0,
        };
        assert_close(&[variance], &[share / 5.5], 0.01, "the variance");
    }
}

#[test]
fn only_a_universal_kernel_on_an_injective_view_makes_a_sum_universal() {
    let data = labelled(bags(8, 1));
    let embedding = "sum(mean:gamma=1;quantiles)";
    for (kernel, verdict) in [
        (
            "sum(gaussian:view=mean;linear:view=quantiles)",
            Verdict::Yes,
        ),
        ("sum(linear:view=mean;gaussian:view=quantiles)", Verdict::No),
    ] {
        assert_eq!(
            fit(&data, &fixed(embedding, kernel, ""))
                .universal()
                .verdict,
            verdict
        );
    }
    let options = fixed(embedding, "sum(gaussian:view=cells)", "");
    let error = mercer::fit(&data, &options, &Context::default()).unwrap_err();
    assert!(error.to_string().contains("the view `cells`"));
}

fn of_two_sizes(count: usize, seed: u64) -> Dataset {
    let mut dice = Dice(seed);
    let bag = |i: usize| Matrix::from_fn([15, 150][i % 2], 3, |_, _| dice.normal());
    dataset(&(0..count).map(bag).collect::<Vec<_>>())
}

#[test]
fn the_size_of_a_bag_does_not_pass_for_a_difference() {
    let model = fit(&of_two_sizes(30, 1), &Options::default());
    assert!((auc(&model, &of_two_sizes(120, 2)) - 0.5).abs() < 0.2);

    let p_value = |seed| {
        let data = of_two_sizes(20, seed);
        mercer::compare(&data, &Options::default(), 99, &Context::default())
            .unwrap()
            .p_value
    };
    assert!((0..20).filter(|&seed| p_value(seed) <= 0.05).count() <= 3);
}

#[test]
fn labels_that_a_view_has_seen_do_not_vouch_for_it() {
    let mut dice = Dice(3);
    let mut noise = |count: usize| {
        let bag = |_| Matrix::from_fn(40, 6, |_, _| dice.normal());
        dataset(&(0..count).map(bag).collect::<Vec<_>>())
    };
    let context = &Context::default();
    let mut mean_score = 0.0;
    let mut mean_confidence = 0.0;
    for _ in 0..5 {
        let model = fit(&noise(30), &Options::default());
        let score = model.search_score().unwrap();
        assert!(score < 0.7);
        mean_score += score / 5.0;
        let prediction = model.predict(&noise(20), context).unwrap();
        let probabilities = prediction.probabilities(context).unwrap();
        assert!(probabilities.values().iter().all(|&p| p < 0.85));
        let confidence = |row: &[f64]| row[0].max(row[1]) / 100.0;
        mean_confidence += probabilities.iter().map(confidence).sum::<f64>();
    }
    assert!(
        mean_score < 0.62 && mean_confidence < 0.62,
        "{mean_score} {mean_confidence}"
    );
}

#[test]
fn the_low_rank_route_grows_its_rank_and_keeps_its_quality() {
    let waves = |count: usize, seed: u64| {
        let mut dice = Dice(seed);
        let x = Matrix::from_fn(count, 3, |_, _| dice.normal());
        let y = Matrix::from_fn(count, 1, |i, _| {
            x.row(i).iter().map(|x| (2.0 * x).sin()).sum()
        });
        let data = Dataset::new(Inputs::Dense(x)).unwrap();
        data.with_targets(Targets::Values(y)).unwrap()
    };
    let data = waves(900, 1);
    let new = waves(300, 2);
    for mut options in [
        options("identity", "sum(gaussian:view=identity:gamma=0.7)", ""),
        options("identity", "gaussian:gamma=0.7", "ridge:alpha=0.001"),
    ] {
        // This budget holds no factor of 900 examples. Growth starts from a rank of 86, doubles
        // it, and takes a last step to the 249 that the budget allows.
        let context = Context::default().with_memory(3_000_000);
        let grown = mercer::fit(&data, &options, &context).unwrap();
        assert_eq!(grown.rank(), Some(249));
        options.rank = Rank::Exact;
        assert!(accuracy(&grown, &new) > accuracy(&fit(&data, &options), &new) - 0.03);
    }
}
