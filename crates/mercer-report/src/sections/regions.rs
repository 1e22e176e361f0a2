//! For vectors of two numbers: what the model predicts everywhere, and how that changes with its
//! parameters.

use mercer::data::{Dataset, Inputs, Matrix};
use mercer::{Context, Model, Options, Prediction, Result, Spec};

use super::THIRD_OF_PAGE;
use super::scatter::scatter;
use crate::draw::{Axis, Colour, Plot, Point, contour, extent};
use crate::markup::{Markup, tag};
use crate::page::{figure, section};
use crate::sample::{Labels, rows_that_count, thin};
use crate::words::{column_name, count, examples_shown, short};

/// The cells along each side of a plot.
const SIDE: usize = 96;
/// Every plot is a fit of its own and marks each example, so the sample is small.
const MAX_EXAMPLES: usize = 600;
/// The pale shades of more classes could not be told apart.
const MAX_CLASSES: usize = 12;
/// Lines with more segments than this in one plot would be a tangle, and are left out.
const MAX_SEGMENTS: usize = 8000;
/// What the chosen value of a parameter is multiplied by, from plot to plot.
const FACTORS: [f64; 3] = [0.1, 1.0, 10.0];
/// How far a region's colour is moved towards white, so that the marks show on it.
const PALENESS: f64 = 0.82;
const BOUNDARY_WIDTH: f64 = 1.4;
const MARGIN_WIDTH: f64 = 1.0;

/// A spec with one parameter changed.
struct Variant {
    spec: Spec,
    /// The parameter and its value, unless the spec has none to change.
    title: Option<String>,
    is_chosen: bool,
}

/// `spec` with the first of `keys` that it has multiplied by each of [`FACTORS`].
fn variants(spec: &Spec, keys: &[&str]) -> Vec<Variant> {
    for &key in keys {
        let value = spec.get(key).and_then(|text| text.parse::<f64>().ok());
        let Some(value) = value.filter(|value| value.is_finite() && *value > 0.0) else {
            continue;
        };
        let name = if key == "c" { "C" } else { key };
        let variant = |factor: f64| Variant {
            spec: spec.clone().with(key, value * factor),
            title: Some(format!("{name} = {}", short(value * factor))),
            is_chosen: factor == 1.0,
        };
        return FACTORS.map(variant).into();
    }
    vec![Variant {
        spec: spec.clone(),
        title: None,
        is_chosen: true,
    }]
}

fn panel_title(learner: &Variant, kernel: &Variant) -> String {
    let mut parts: Vec<&str> = Vec::new();
    parts.extend(learner.title.as_deref());
    parts.extend(kernel.title.as_deref());
    if learner.is_chosen && kernel.is_chosen {
        parts.push("chosen");
    }
    parts.join(", ")
}

/// For each class, by how much it beats its closest rival at each point. The boundary lies at 0,
/// and with `pairwise` decisions, which an SVM has, the margins lie at 1.
fn leads(prediction: &Prediction, pairwise: bool) -> Vec<Vec<f64>> {
    let classes = prediction.classes().len();
    let pairs = (0..classes).flat_map(|a| (a + 1..classes).map(move |b| (a, b)));
    let mut leads = vec![vec![f64::INFINITY; prediction.scores().rows()]; classes];
    for (pair, (a, b)) in pairs.enumerate() {
        for (i, scores) in prediction.scores().iter().enumerate() {
            let lead = if pairwise {
                prediction.decisions().row(i)[pair]
            } else {
                scores[a] - scores[b]
            };
            leads[a][i] = leads[a][i].min(lead);
            leads[b][i] = leads[b][i].min(-lead);
        }
    }
    leads
}

/// What all the plots have in common.
struct Plane {
    /// The examples that each plot's model is trained on.
    sample: Dataset,
    points: Vec<Point>,
    labels: Labels,
    axes: [Axis; 2],
    /// The centre of each cell, row by row from the bottom left.
    grid: Vec<Point>,
    /// The same, as examples to predict for.
    grid_examples: Dataset,
    has_margins: bool,
    has_support_vectors: bool,
}

impl Plane {
    fn new(model: &Model, data: &Dataset, vectors: &Matrix) -> Result<Self> {
        // The sample keeps the classes' proportions, as their balance moves the boundary.
        let labels = Labels::of(data, model.task());
        let mut rows = rows_that_count(data);
        if let Labels::Classes { codes, .. } = &labels {
            rows.sort_by_key(|&row| codes[row]);
        }
        let rows = thin(&rows, MAX_EXAMPLES);
        let points: Vec<Point> = rows
            .iter()
            .map(|&row| [vectors.row(row)[0], vectors.row(row)[1]])
            .collect();
        let axes =
            [0, 1].map(|k| Axis::over(&column_name(data, k), points.iter().map(|point| point[k])));

        let centre = |k: usize, cell: usize| axes[k].value((cell as f64 + 0.5) / SIDE as f64);
        let grid: Vec<Point> = (0..SIDE * SIDE)
            .map(|i| [centre(0, i % SIDE), centre(1, i / SIDE)])
            .collect();
        let mut grid_examples = Dataset::new(Inputs::Dense(Matrix::from_rows(&grid)?))?;
        if let Some(columns) = data.columns() {
            grid_examples = grid_examples.with_columns(columns.to_vec())?;
        }
        let learner = model.learner().name();
        Ok(Self {
            sample: data.select(&rows),
            points,
            labels: labels.select(&rows),
            axes,
            grid,
            grid_examples,
            has_margins: matches!(learner, "svc" | "nu-svc"),
            has_support_vectors: matches!(
                learner,
                "svc" | "nu-svc" | "svr" | "nu-svr" | "one-class"
            ),
        })
    }

    /// The figure of a model with these `options`, and the key to its marks.
    fn panel(&self, title: &str, options: &Options, context: &Context) -> Result<(Markup, Markup)> {
        let model = mercer::fit(&self.sample, options, context)?;
        let prediction = model.predict(&self.grid_examples, context)?;
        let mut plot = Plot::new(THIRD_OF_PAGE, self.axes.clone());
        if prediction.classes().is_empty() {
            shade_values(&mut plot, prediction.scores());
        } else {
            plot.shade(SIDE, |cell| {
                Colour::of_class(prediction.class(cell)).towards(Colour::WHITE, PALENESS)
            });
            self.draw_boundaries(&mut plot, &prediction);
        }
        let key = scatter(&mut plot, &self.points, &self.labels);

        let mut support = Vec::new();
        let mut caption = String::new();
        if self.has_support_vectors {
            support.extend(model.support().iter().map(|&row| self.points[row]));
            caption = count(support.len(), "support vector");
        }
        plot.rings(&support);
        Ok((figure(title, [plot.finish()], &caption), key))
    }

    fn draw_boundaries(&self, plot: &mut Plot, prediction: &Prediction) {
        let leads = leads(prediction, self.has_margins);
        let curves_at = |level: f64| -> Vec<_> {
            let curve = |leads: &Vec<f64>| contour(&self.grid, leads, SIDE, level);
            leads.iter().map(curve).collect()
        };
        let boundaries = curves_at(0.0);
        let mut segments: usize = boundaries.iter().map(Vec::len).sum();
        if segments > MAX_SEGMENTS {
            return;
        }
        for boundary in &boundaries {
            plot.segments(boundary, Colour::INK, BOUNDARY_WIDTH);
        }
        if !self.has_margins {
            return;
        }
        let margins = curves_at(1.0);
        segments += margins.iter().map(Vec::len).sum::<usize>();
        if segments > MAX_SEGMENTS {
            return;
        }
        for (class, margin) in margins.iter().enumerate() {
            plot.segments(margin, Colour::of_class(class), MARGIN_WIDTH);
        }
    }

    fn guide(&self, total: usize) -> String {
        let sample = examples_shown(self.points.len(), total);
        let mut guide =
            format!("Each plot is a model trained on {sample}, shaded by its prediction.");
        if self.has_margins {
            guide += " Black lines are the boundary, and coloured ones the margins.";
        }
        if self.has_support_vectors {
            guide += " Support vectors are ringed.";
        }
        guide
    }
}

/// Shades by a regressor's value, in the lighter half of the ramp so that the marks show on it.
fn shade_values(plot: &mut Plot, values: &Matrix) {
    let [low, high] = extent(values.iter().map(|row| row[0]));
    plot.shade(SIDE, |cell| {
        let fraction = (values.row(cell)[0] - low) / (high - low);
        Colour::sequential(0.5 * fraction)
    });
}

/// A row of plots for each variant of the kernel, with a plot for each variant of the learner.
/// It is empty unless the data lies on a plane.
pub(crate) fn regions(
    model: &Model,
    data: &Dataset,
    options: &Options,
    context: &Context,
) -> Result<Markup> {
    let vectors = match data.inputs() {
        Inputs::Dense(vectors)
            if vectors.columns() == 2 && model.classes().len() <= MAX_CLASSES =>
        {
            vectors
        }
        _ => return Ok(Markup::default()),
    };
    let plane = Plane::new(model, data, vectors)?;
    let mut options = options.clone();
    let mut rows = Vec::new();
    // Every plot has the same key, so the page shows it once.
    let mut key = Markup::default();
    for kernel in variants(model.kernel(), &["gamma"]) {
        let mut panels = Vec::new();
        for learner in variants(model.learner(), &["c", "alpha", "noise"]) {
            let title = panel_title(&learner, &kernel);
            options.kernel = Some(kernel.spec.clone());
            options.learner = Some(learner.spec);
            let (panel, panel_key) = plane.panel(&title, &options, context)?;
            panels.push(panel);
            key = panel_key;
        }
        rows.push(tag("div").class("row").with(panels));
    }
    let blocks = [key].into_iter().chain(rows);
    Ok(section(
        "Decision regions",
        &plane.guide(vectors.rows()),
        blocks,
    ))
}
