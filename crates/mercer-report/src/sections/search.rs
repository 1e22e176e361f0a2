//! The candidates that tuning tried.

use mercer::{Model, Spec, Trial};

use crate::draw::{Cell, Colour, bars, extent, heat_map};
use crate::markup::Markup;
use crate::page::{figure, section};
use crate::words::short;

/// The most rows or columns of the map, and the most embeddings listed.
const MOST: usize = 24;

/// The names and `KEY=VALUE` settings of a spec.
fn settings(spec: &Spec) -> Vec<String> {
    spec.to_string()
        .split([':', ';', '(', ')'])
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The settings that are not the same in all `specs`, for each.
fn differences(specs: &[&Spec]) -> Vec<Vec<String>> {
    let all: Vec<Vec<String>> = specs.iter().map(|spec| settings(spec)).collect();
    let varies = |(place, setting): &(usize, &String)| {
        all.iter().any(|other| other.get(*place) != Some(setting))
    };
    all.iter()
        .map(|own| {
            own.iter()
                .enumerate()
                .filter(varies)
                .map(|pair| pair.1.clone())
                .collect()
        })
        .collect()
}

/// The distinct specs of one side of the map, in numerical order around the `chosen` one, with a title and names.
fn edge<'a>(
    role: &str,
    all: impl Iterator<Item = &'a Spec>,
    chosen: &Spec,
) -> (Vec<&'a Spec>, String, Vec<String>) {
    let mut specs: Vec<&Spec> = Vec::new();
    all.for_each(|spec| specs.extend((!specs.contains(&spec)).then_some(spec)));
    let numbers = |spec: &Spec| -> Vec<f64> {
        settings(spec)
            .iter()
            .filter_map(|setting| setting.split_once('=')?.1.parse().ok())
            .collect()
    };
    specs.sort_by_cached_key(|spec| {
        numbers(spec)
            .iter()
            .map(|number| number.to_bits())
            .collect::<Vec<_>>()
    });
    let middle = specs.iter().position(|&spec| spec == chosen).unwrap_or(0);
    let specs: Vec<&Spec> = specs
        .into_iter()
        .skip(middle.saturating_sub(MOST - 4))
        .take(MOST)
        .collect();
    let differences = differences(&specs);
    let keys: Vec<&str> = differences[0]
        .iter()
        .filter_map(|setting| Some(setting.split_once('=')?.0))
        .collect();
    let value = |setting: &String| {
        let value = setting.rsplit('=').next().unwrap_or_default();
        value.parse().map_or_else(|_| value.to_owned(), short)
    };
    let name = |own: &Vec<String>| match own.len() {
        0 => chosen.name().to_owned(),
        _ => own.iter().map(value).collect::<Vec<_>>().join(", "),
    };
    let title = if keys.is_empty() {
        role.to_owned()
    } else {
        format!("{role}'s {}", keys.join(", "))
    };
    (specs, title, differences.iter().map(name).collect())
}

fn map(trials: &[Trial], chosen: &Trial) -> Option<Markup> {
    let own: Vec<&Trial> = trials
        .iter()
        .filter(|trial| trial.embedding == chosen.embedding)
        .collect();
    let rows = edge(
        "kernel",
        own.iter().map(|trial| &trial.kernel),
        &chosen.kernel,
    );
    // The learner's values follow the kernel's scale, so each row has its own.
    let learners = |kernel: &&Spec| {
        let row = own.iter().filter(|trial| trial.kernel == **kernel);
        edge("learner", row.map(|trial| &trial.learner), &chosen.learner)
    };
    let columns: Vec<_> = rows.0.iter().map(learners).collect();
    let widest = columns.iter().max_by_key(|row| row.0.len())?;
    let shared = columns.iter().all(|row| row.0 == widest.0);
    let title = if shared {
        widest.1.clone()
    } else {
        format!("{}, below each score", widest.1)
    };
    let names = if shared {
        widest.2.clone()
    } else {
        vec![String::new(); widest.2.len()]
    };
    let [low, high] = extent(
        own.iter()
            .filter(|trial| trial.complete)
            .map(|trial| trial.score),
    );
    let cell = |i: usize, j: usize| {
        let trial = own.iter().find(|trial| {
            trial.kernel == *rows.0[i] && Some(&&trial.learner) == columns[i].0.get(j)
        })?;
        let score = if trial.score.abs() < 10.0 {
            format!("{:.3}", trial.score)
        } else {
            short(trial.score)
        };
        // Squaring spreads the shades over the best scores, among which the choice is made.
        let shade = Colour::amount(
            0.1 + 0.9 * (1.0 - (high - trial.score) / (high - low).max(1e-9)).powi(2),
        );
        let (colour, words) = if trial.complete {
            (shade, score)
        } else {
            (Colour::signed(0.0), format!("({score})"))
        };
        let words = if shared {
            words
        } else {
            format!("{words}\n{}", columns[i].2[j])
        };
        Some(Cell {
            colour,
            words,
            chosen: *trial == chosen,
        })
    };
    let caption = "With the chosen embedding. Darker is better, and the frame is the choice. Candidates in brackets \
                   were dropped after one fold.";
    (own.len() > 1).then(|| {
        figure(
            "Kernel and learner",
            [heat_map((&rows.1, &rows.2), (&title, &names), cell)],
            caption,
        )
    })
}

fn embeddings(trials: &[Trial], chosen: &Trial) -> Option<Markup> {
    let mut ranked: Vec<&Trial> = trials
        .iter()
        .filter(|trial| trial.score.is_finite())
        .collect();
    ranked.sort_by(|a, b| {
        b.complete
            .cmp(&a.complete)
            .then(b.score.total_cmp(&a.score))
    });
    let mut best: Vec<&Trial> = Vec::new();
    for trial in ranked {
        best.extend(
            (best.len() < MOST && best.iter().all(|known| known.embedding != trial.embedding))
                .then_some(trial),
        );
    }
    let names = differences(
        &best
            .iter()
            .map(|trial| &trial.embedding)
            .collect::<Vec<_>>(),
    );
    let bar = |(trial, name): (&&Trial, Vec<String>)| {
        let colour = if trial.complete {
            Colour::class(0)
        } else {
            Colour::GREY
        };
        (
            name.join(":"),
            trial.score,
            if trial.embedding == chosen.embedding {
                Colour::class(5)
            } else {
                colour
            },
        )
    };
    let chart = bars(
        "best score",
        160.0,
        &best.iter().zip(names).map(bar).collect::<Vec<_>>(),
    );
    let caption =
        "The best candidate of each. Orange is the choice; grey was dropped after one fold.";
    (best.len() > 1).then(|| figure("Embedding", [chart], caption))
}

pub(crate) fn search(model: &Model) -> Option<Markup> {
    // A model's specs may spell out more than its trial's do.
    let (trials, own) = (
        model.trials(),
        [&model.embedding(), model.kernel(), model.learner()].map(settings),
    );
    let likeness = |trial: &&Trial| {
        let shared = |(spec, own): (&Spec, &Vec<String>)| {
            settings(spec)
                .iter()
                .filter(|part| own.contains(part))
                .count()
        };
        [&trial.embedding, &trial.kernel, &trial.learner]
            .into_iter()
            .zip(&own)
            .map(shared)
            .sum::<usize>()
    };
    let chosen = trials.iter().max_by_key(likeness)?;
    let guide = format!(
        "Tuning compared {} candidates by their cross-validated {}. The best of these scores is optimistic, as it was \
         picked for being high. Among near ties, the search prefers the usual values.",
        trials.len(),
        mercer::metrics::title(model.search_metric())
    );
    Some(section(
        "The search",
        &guide,
        map(trials, chosen)
            .into_iter()
            .chain(embeddings(trials, chosen)),
    ))
}
