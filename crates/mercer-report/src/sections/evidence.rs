//! Whether the score is more than a simple method or chance would give.

use mercer::Evaluation;
use mercer::metrics::{Scores, title};

use crate::draw::{Colour, Estimate, Plot, extent, interval_chart};
use crate::markup::Markup;
use crate::page::{self, figure, table};
use crate::words::{metric_interval, metric_value, name, short};

/// The bins of the histogram of a null distribution.
const BINS: usize = 30;

pub(super) fn section(evaluation: &Evaluation) -> Markup {
    let mut figures = vec![baselines_chart(evaluation), differences(evaluation)];
    let mut guide = String::new();
    if let Some(test) = &evaluation.permutation_test {
        let metric = title(evaluation.scores.metrics[0].name);
        figures.push(null_histogram(metric, &test.null, test.observed));
        guide = format!(
            "Against {} shuffles of the labels, p = {}.",
            test.null.len(),
            short(test.p_value)
        );
    }
    page::section("Against baselines and chance", &guide, figures)
}

fn baselines_chart(evaluation: &Evaluation) -> Markup {
    let estimate = |name: &str, scores: &Scores, colour: Colour| Estimate {
        name: name.to_owned(),
        value: scores.score(),
        interval: scores.metrics[0].interval,
        colour,
    };
    let mut estimates = vec![estimate("Mercer", &evaluation.scores, Colour::VERMILION)];
    for baseline in &evaluation.baselines {
        estimates.push(estimate(&baseline.name, &baseline.scores, Colour::BLUE));
    }
    let chart = interval_chart(title(evaluation.scores.metrics[0].name), &estimates);
    figure(
        "Baselines",
        [chart],
        "Each dot is a score on the same folds, and each line its 95% interval.",
    )
}

fn differences(evaluation: &Evaluation) -> Markup {
    let main = evaluation.scores.metrics[0].name;
    let mut rows = Vec::new();
    for baseline in &evaluation.baselines {
        rows.push(vec![
            name(&baseline.name),
            metric_value(main, baseline.scores.score()),
            metric_interval(main, baseline.difference),
        ]);
    }
    table(&["", title(main), "Mercer less it (95% interval)"], rows)
}

/// The `statistic` of each relabelling, with a line at the observed one.
pub(crate) fn null_histogram(statistic: &str, null: &[f64], observed: f64) -> Markup {
    let defined = null.iter().copied().filter(|value| value.is_finite());
    let observed = Some(observed).filter(|value| value.is_finite());
    let [low, high] = extent(defined.clone());
    let width = (high - low) / BINS as f64;
    let mut counts = [0.0; BINS];
    for value in defined {
        let bin = ((value - low) / width) as usize;
        counts[bin.min(BINS - 1)] += 1.0;
    }
    let [_, tallest] = extent(counts);
    // The line stands out above the bars.
    let line_top = [observed.unwrap_or(low), 1.1 * tallest];

    let titles = [statistic, "relabellings"];
    let mut plot = Plot::around([530.0, 280.0], titles, &[[low, 0.0], [high, 0.0], line_top]);
    let edge = |bin: usize| low + width * bin as f64;
    for (bin, count) in counts.into_iter().enumerate() {
        plot.block([edge(bin), count], [edge(bin + 1), 0.0], Colour::SKY_BLUE);
    }
    if let Some(observed) = observed {
        plot.line(&[[observed, 0.0], line_top], Colour::VERMILION);
    }
    let caption =
        "The bars are what random labels give, and the orange line is what the true labels give.";
    figure("Observed against chance", [plot.finish()], caption)
}
