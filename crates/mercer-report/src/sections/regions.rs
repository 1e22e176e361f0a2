//! For vectors of two numbers: what the model predicts everywhere, and how that changes with its settings.

use mercer::data::{Dataset, Inputs, Matrix};
use mercer::{Context, Model, Options, Prediction, Result, Spec};

use super::THIRD;
use super::geometry::scatter;
use crate::draw::{Axis, Colour, Plot, Point, contour, extent};
use crate::markup::{Markup, tag};
use crate::page::{figure, section};
use crate::sample::{Labels, places};
use crate::words::{count, short, shown};

/// The cells along each side of a plot.
const SIDE: usize = 96;
const MOST_EXAMPLES: usize = 600;
const MOST_CLASSES: usize = 12;
/// Lines with more pieces than this in one plot would be a tangle, and are left out.
const MOST_SEGMENTS: usize = 8000;

/// `spec` with the first of `keys` that it has made smaller, kept and made larger: each with its name and whether kept.
fn variants(spec: &Spec, keys: &[&str]) -> Vec<(Spec, Option<String>, bool)> {
    let value = |key: &str| {
        spec.get(key)?
            .parse::<f64>()
            .ok()
            .filter(|value| value.is_finite() && *value > 0.0)
    };
    let Some((key, value)) = keys.iter().find_map(|&key| Some((key, value(key)?))) else {
        return vec![(spec.clone(), None, true)];
    };
    let name = if key == "c" { "C" } else { key };
    let variant = |factor: f64| {
        (
            spec.clone().with(key, value * factor),
            Some(format!("{name} = {}", short(value * factor))),
            factor == 1.0,
        )
    };
    [0.1, 1.0, 10.0].map(variant).into()
}

/// For each class, by how much it beats its closest rival at each point. An SVM's margins lie at 1.
fn leads(prediction: &Prediction, pairwise: bool) -> Vec<Vec<f64>> {
    let classes = prediction.classes().len();
    let mut leads = vec![vec![f64::INFINITY; prediction.scores().rows()]; classes];
    for (pair, (a, b)) in (0..classes)
        .flat_map(|a| (a + 1..classes).map(move |b| (a, b)))
        .enumerate()
    {
        for (i, scores) in prediction.scores().iter().enumerate() {
            let lead = if pairwise {
                prediction.decisions().row(i)[pair]
            } else {
                scores[a] - scores[b]
            };
            (leads[a][i], leads[b][i]) = (leads[a][i].min(lead), leads[b][i].min(-lead));
        }
    }
    leads
}

/// Shades `plot` by the `prediction` at each point of `grid`.
fn shade(plot: &mut Plot, grid: &[Point], prediction: &Prediction, margins: bool) {
    if prediction.classes().is_empty() {
        let [low, high] = extent(prediction.scores().iter().map(|row| row[0]));
        let share = |i: usize| (prediction.scores().row(i)[0] - low) / (high - low);
        return plot.shade(SIDE, |row, column| {
            Colour::amount(0.5 * share(row * SIDE + column))
        });
    }
    plot.shade(SIDE, |row, column| {
        Colour::class(prediction.class(row * SIDE + column)).towards(Colour::WHITE, 0.82)
    });
    let (leads, mut room) = (leads(prediction, margins), MOST_SEGMENTS);
    for (level, width) in [(0.0, 1.4), (1.0, 1.0)]
        .into_iter()
        .take(1 + usize::from(margins))
    {
        let curves: Vec<_> = leads
            .iter()
            .map(|leads| contour(grid, leads, SIDE, level))
            .collect();
        let Some(left) = room.checked_sub(curves.iter().map(Vec::len).sum()) else {
            return;
        };
        room = left;
        for (class, curve) in curves.into_iter().enumerate() {
            plot.segments(
                curve,
                if level == 0.0 {
                    Colour::INK
                } else {
                    Colour::class(class)
                },
                width,
            );
        }
    }
}

pub(crate) fn regions(
    model: &Model,
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Option<Markup>> {
    let Inputs::Dense(vectors) = data.inputs() else {
        return Ok(None);
    };
    if vectors.columns() != 2 || model.classes().len() > MOST_CLASSES {
        return Ok(None);
    }
    // In proportion to the classes, as their balance moves the boundary.
    let (labels, mut rows) = (
        Labels::of(data, model.task()),
        places(vectors.rows(), usize::MAX),
    );
    rows.retain(|&row| data.weights().is_none_or(|weights| weights[row] > 0.0));
    if let Labels::Classes { codes, .. } = &labels {
        rows.sort_by_key(|&row| codes[row]);
    }
    let rows = crate::sample::thin(&rows, MOST_EXAMPLES);
    let (sample, labels) = (data.select(&rows), labels.select(&rows));
    let points: Vec<Point> = rows
        .iter()
        .map(|&row| [vectors.row(row)[0], vectors.row(row)[1]])
        .collect();
    let axes = [0, 1].map(|k| {
        Axis::over(
            &crate::examples::column(data, k),
            points.iter().map(|point| point[k]),
        )
    });
    let along = |k: usize, cell: usize| axes[k].value((cell as f64 + 0.5) / SIDE as f64);
    let grid: Vec<Point> = (0..SIDE * SIDE)
        .map(|i| [along(0, i % SIDE), along(1, i / SIDE)])
        .collect();
    let mut everywhere = Dataset::new(Inputs::Dense(Matrix::from_rows(&grid)?))?;
    if let Some(columns) = data.columns() {
        everywhere = everywhere.with_columns(columns.to_vec())?;
    }
    let (learner, mut blocks, mut key) = (model.learner().name(), Vec::new(), Markup::default());
    let (margins, sparse) = (
        learner.ends_with("svc"),
        learner.contains("sv") || learner == "one-class",
    );
    for kernel in variants(model.kernel(), &["gamma"]) {
        let mut panels = Vec::new();
        for learner in variants(model.learner(), &["c", "alpha", "noise"]) {
            let mut options = options.clone();
            (options.kernel, options.learner) = (Some(kernel.0.clone()), Some(learner.0));
            let (variant, mut plot) = (
                mercer::fit(&sample, &options, context)?,
                Plot::new(THIRD, axes.clone()),
            );
            shade(
                &mut plot,
                &grid,
                &variant.predict(&everywhere, context)?,
                margins,
            );
            key = scatter(&mut plot, &points, &labels);
            plot.rings(
                variant
                    .support()
                    .iter()
                    .filter(|_| sparse)
                    .map(|&row| points[row]),
            );
            let chosen = (kernel.2 && learner.2).then(|| "chosen".to_owned());
            let title: Vec<String> = [learner.1, kernel.1.clone(), chosen]
                .into_iter()
                .flatten()
                .collect();
            let caption = if sparse {
                count(variant.support().len(), "support vector")
            } else {
                String::new()
            };
            panels.push(figure(&title.join(", "), [plot.finish()], &caption));
        }
        blocks.push(tag("div").class("row").with(panels));
    }
    let guide = format!(
        "Each plot is a model trained on {}, shaded by its prediction.{}{}",
        shown(rows.len(), vectors.rows()),
        if margins {
            " Black lines are the boundary, and coloured ones the margins."
        } else {
            ""
        },
        if sparse {
            " Support vectors are ringed."
        } else {
            ""
        }
    );
    Ok(Some(section(
        "Decision regions",
        &guide,
        [key].into_iter().chain(blocks),
    )))
}
