//! What was done and found, as a paragraph for a paper.

use mercer::Evaluation;
use mercer::metrics::{Metric, title};

use crate::markup::Markup;
use crate::page::{self, paragraph};
use crate::words::{MAX_FACT, clip, count, metric_interval, metric_value, name, short};

pub(super) fn section(evaluation: &Evaluation) -> Markup {
    let sentences = [model(evaluation), protocol(evaluation), results(evaluation)];
    page::section("Methods, for a paper", "", [paragraph(sentences.join(" "))])
}

fn model(evaluation: &Evaluation) -> String {
    let model = &evaluation.model;
    let names = |spec: &mercer::Spec| {
        let mut names: Vec<String> = Vec::new();
        for term in spec.leaves() {
            if !names.iter().any(|known| known == term.name()) {
                names.push(term.name().to_owned());
            }
        }
        clip(&names.join(", "), MAX_FACT)
    };
    let in_first = if evaluation.choices.len() > 1 && !evaluation.shares_kernel {
        "in the first fold, "
    } else {
        ""
    };
    format!(
        "A kernel machine was trained on {} data with Mercer {} ({in_first}embeddings: {}; kernels: {}; \
         learner: {}).",
        model.kind(),
        env!("CARGO_PKG_VERSION"),
        names(&model.embedding()),
        names(model.kernel()),
        model.learner().name()
    )
}

fn protocol(evaluation: &Evaluation) -> String {
    let folds = &evaluation.scores.folds;
    let mut examples: Vec<usize> = folds
        .iter()
        .flat_map(|fold| fold.examples.clone())
        .collect();
    examples.sort_unstable();
    examples.dedup();
    let isolation = if evaluation.shares_kernel {
        "Scaling and features were learned once from all examples, without their labels. \
         All steps that read labels, tuning and calibration among them,"
    } else {
        "Scaling, tuning, calibration and training"
    };
    let mut text = format!(
        "It was evaluated with {}. {isolation} never saw the examples that they were scored on. \
         Metrics were pooled over {}",
        evaluation.scheme,
        count(examples.len(), "held-out example")
    );
    if let Some(class) = evaluation.scores.positive {
        text += &format!(
            ", with {} as the positive class",
            name(&evaluation.scores.classes[class])
        );
    }
    text += ". 95% confidence intervals are from the jackknife over independent groups or examples";
    if folds.len() > 1 {
        text += ", widened for the dependence between folds";
    }
    text + "."
}

fn results(evaluation: &Evaluation) -> String {
    let main = &evaluation.scores.metrics[0];
    let stated = |metric: &Metric| {
        let value = metric_value(metric.name, metric.pooled);
        format!(
            "{value} (95% CI {})",
            metric_interval(metric.name, metric.interval)
        )
    };
    let strongest = &evaluation.baselines[0];
    let mut text = format!(
        "Its {} was {}. The strongest of {} on the same examples ({}) reached {}, and the 95% CI \
         of the paired difference was {}.",
        title(main.name),
        stated(main),
        count(evaluation.baselines.len(), "baseline"),
        name(&strongest.name),
        metric_value(main.name, strongest.scores.score()),
        metric_interval(main.name, strongest.difference)
    );
    if let Some(scores) = &evaluation.batches_left_out {
        text += &format!(
            " With whole batches left out, the model reached {}.",
            stated(&scores.metrics[0])
        );
    }
    if let Some(test) = &evaluation.permutation_test {
        let shuffles = count(test.null.len(), "permutation");
        text += &format!(
            " A test with {shuffles} of the labels gave p = {}.",
            short(test.p_value)
        );
    }
    text
}
