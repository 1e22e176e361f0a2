//! The candidates that tuning tried: a map of kernels by learners, and each embedding's best score.

use mercer::{Model, Spec, Trial};

use crate::draw::{Bar, Cell, Colour, Headings, bar_chart, extent, heat_map};
use crate::markup::Markup;
use crate::page::{figure, section};
use crate::words::short;

/// The most rows or columns of the map, and the most embeddings listed.
const MAX_SPECS: usize = 24;
/// Where a side of the map is cut short, at least this many specs stay after the chosen one.
const KEPT_AFTER_CHOSEN: usize = 3;

pub(crate) fn search(model: &Model) -> Option<Markup> {
    let trials = model.trials();
    let chosen = chosen_trial(model)?;
    let guide = format!(
        "Tuning compared {} candidates by their cross-validated {}. The best of these scores is \
         optimistic, as it was picked for being high. Among near ties, the search prefers the \
         usual values.",
        trials.len(),
        mercer::metrics::title(model.search_metric())
    );
    let sign = mercer::metrics::sign(model.search_metric());
    let figures = [
        score_map(trials, chosen, sign),
        embedding_chart(trials, chosen, sign),
    ];
    Some(section("The search", &guide, figures.into_iter().flatten()))
}

/// The trial that became the model. A model's specs may spell out more than its trial's do, so it
/// is the one that has the most in common with them.
fn chosen_trial(model: &Model) -> Option<&Trial> {
    let [embedding, kernel, learner] =
        [&model.embedding(), model.kernel(), model.learner()].map(tokens);
    let in_common = |spec: &Spec, chosen: &[String]| {
        tokens(spec)
            .iter()
            .filter(|token| chosen.contains(token))
            .count()
    };
    model.trials().iter().max_by_key(|trial| {
        in_common(&trial.embedding, &embedding)
            + in_common(&trial.kernel, &kernel)
            + in_common(&trial.learner, &learner)
    })
}

/// The names and the `KEY=VALUE` parameters of a spec, in order.
fn tokens(spec: &Spec) -> Vec<String> {
    spec.to_string()
        .split([':', ';', '(', ')'])
        .filter(|token| !token.is_empty())
        .map(str::to_owned)
        .collect()
}

/// For each of `specs`, its tokens that are not the same in all.
fn differences(specs: &[&Spec]) -> Vec<Vec<String>> {
    let token_lists: Vec<Vec<String>> = specs.iter().map(|spec| tokens(spec)).collect();
    let mut differences = Vec::new();
    for list in &token_lists {
        let mut varying = Vec::new();
        for (position, token) in list.iter().enumerate() {
            if token_lists
                .iter()
                .any(|other| other.get(position) != Some(token))
            {
                varying.push(token.clone());
            }
        }
        differences.push(varying);
    }
    differences
}

/// Sorts specs by their numeric parameters. The bits of positive floats are in their order.
fn numeric_key(spec: &Spec) -> Vec<u64> {
    let bits = |token: &String| {
        let (_, value) = token.split_once('=')?;
        value.parse().ok().map(f64::to_bits)
    };
    tokens(spec).iter().filter_map(bits).collect()
}

/// What follows the `=` of a token, shortened if it is a number.
fn short_value(token: &str) -> String {
    let value = token.rsplit('=').next().unwrap_or_default();
    value.parse().map_or_else(|_| value.to_owned(), short)
}

/// The specs along one side of the map.
struct Side<'a> {
    specs: Vec<&'a Spec>,
    /// The keys that vary, and each spec's values for them.
    headings: Headings,
}

impl<'a> Side<'a> {
    /// The distinct `candidates` for a `role`, in numerical order around the `chosen` one.
    fn new(role: &str, candidates: impl Iterator<Item = &'a Spec>, chosen: &Spec) -> Self {
        let mut specs: Vec<&Spec> = Vec::new();
        for spec in candidates {
            if !specs.contains(&spec) {
                specs.push(spec);
            }
        }
        specs.sort_by_cached_key(|spec| numeric_key(spec));
        let chosen_index = specs.iter().position(|&spec| spec == chosen).unwrap_or(0);
        specs.drain(..(chosen_index + 1 + KEPT_AFTER_CHOSEN).saturating_sub(MAX_SPECS));
        specs.truncate(MAX_SPECS);

        let differences = differences(&specs);
        let parameters = differences[0]
            .iter()
            .filter_map(|token| token.split_once('='));
        let keys: Vec<&str> = parameters.map(|(key, _)| key).collect();
        let title = if keys.is_empty() {
            role.to_owned()
        } else {
            format!("{role}'s {}", keys.join(", "))
        };
        let mut names = Vec::new();
        for varying in &differences {
            let values: Vec<String> = varying.iter().map(|token| short_value(token)).collect();
            names.push(if values.is_empty() {
                chosen.name().to_owned()
            } else {
                values.join(", ")
            });
        }
        Self {
            specs,
            headings: Headings { title, names },
        }
    }
}

/// The trials that have the chosen embedding, with a row for each kernel. `sign` is −1 if lower
/// scores are better.
fn score_map(trials: &[Trial], chosen: &Trial, sign: f64) -> Option<Markup> {
    let trials: Vec<&Trial> = trials
        .iter()
        .filter(|trial| trial.embedding == chosen.embedding)
        .collect();
    if trials.len() < 2 {
        return None;
    }
    let kernels = Side::new(
        "kernel",
        trials.iter().map(|trial| &trial.kernel),
        &chosen.kernel,
    );
    // The learner's values follow the kernel's scale, so each row may have its own.
    let mut learners_by_row = Vec::new();
    for &kernel in &kernels.specs {
        let row = trials.iter().filter(|trial| trial.kernel == *kernel);
        let learners = row.map(|trial| &trial.learner);
        learners_by_row.push(Side::new("learner", learners, &chosen.learner));
    }
    let widest = learners_by_row.iter().max_by_key(|row| row.specs.len())?;
    let rows_agree = learners_by_row.iter().all(|row| row.specs == widest.specs);
    let columns = if rows_agree {
        &widest.headings
    } else {
        &Headings {
            title: format!("{}, below each score", widest.headings.title),
            names: vec![String::new(); widest.specs.len()],
        }
    };

    let complete = trials.iter().filter(|trial| trial.complete);
    let score_range = extent(complete.map(|trial| sign * trial.score));
    let cell = |row: usize, column: usize| {
        let kernel = kernels.specs[row];
        let learners = &learners_by_row[row];
        let learner = *learners.specs.get(column)?;
        let trial = *trials
            .iter()
            .find(|trial| trial.kernel == *kernel && trial.learner == *learner)?;
        let mut cell = score_cell(trial, sign, score_range, trial == chosen);
        if !rows_agree {
            cell.text += &format!("\n{}", learners.headings.names[column]);
        }
        Some(cell)
    };
    let map = heat_map(&kernels.headings, columns, cell);
    let caption = "With the chosen embedding. Darker is better, and the frame is the choice. \
                   Candidates in brackets were dropped after one fold.";
    Some(figure("Kernel and learner", [map], caption))
}

fn score_cell(trial: &Trial, sign: f64, [low, high]: [f64; 2], chosen: bool) -> Cell {
    let score = if trial.score.abs() < 10.0 {
        format!("{:.3}", trial.score)
    } else {
        short(trial.score)
    };
    if !trial.complete {
        return Cell {
            colour: Colour::diverging(0.0),
            text: format!("({score})"),
            chosen,
        };
    }
    // Measured from the best, so that scores that are all equal are all dark.
    let closeness = 1.0 - (high - sign * trial.score) / (high - low).max(1e-9);
    // Squaring spreads the shades over the best scores, among which the choice is made.
    let colour = Colour::sequential(0.1 + 0.9 * closeness.powi(2));
    Cell {
        colour,
        text: score,
        chosen,
    }
}

/// The best trial of each embedding, the best first. Those that were dropped come after the others.
fn best_by_embedding(trials: &[Trial], sign: f64) -> Vec<&Trial> {
    let mut ranked: Vec<&Trial> = trials
        .iter()
        .filter(|trial| trial.score.is_finite())
        .collect();
    ranked.sort_by(|a, b| {
        b.complete
            .cmp(&a.complete)
            .then((sign * b.score).total_cmp(&(sign * a.score)))
    });
    let mut best: Vec<&Trial> = Vec::new();
    for trial in ranked {
        if best.iter().all(|known| known.embedding != trial.embedding) {
            best.push(trial);
        }
    }
    best.truncate(MAX_SPECS);
    best
}

fn embedding_chart(trials: &[Trial], chosen: &Trial, sign: f64) -> Option<Markup> {
    let best = best_by_embedding(trials, sign);
    if best.len() < 2 {
        return None;
    }
    let embeddings: Vec<&Spec> = best.iter().map(|trial| &trial.embedding).collect();
    let mut bars = Vec::new();
    for (trial, varying) in best.iter().zip(differences(&embeddings)) {
        let colour = if trial.embedding == chosen.embedding {
            Colour::VERMILION
        } else if trial.complete {
            Colour::BLUE
        } else {
            Colour::GREY
        };
        bars.push(Bar {
            name: varying.join(":"),
            value: trial.score,
            colour,
        });
    }
    let chart = bar_chart("best score", 160.0, &bars);
    let caption =
        "The best candidate of each. Orange is the choice; grey was dropped after one fold.";
    Some(figure("Embedding", [chart], caption))
}
