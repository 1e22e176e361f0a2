//! Examples with their contributions drawn on them.
//!
//! Each kind of input has a file that draws it. This one picks the picture and adds the words.

mod bags;
mod contributions;
mod networks;
mod numeric;
mod strings;

use mercer::Model;
use mercer::data::{Dataset, Inputs};
use mercer::explain::{Contrast, Explained, Explanation};

use self::contributions::Contributions;
use crate::draw::{Colour, ramp_key};
use crate::markup::Markup;
use crate::page::{figure, section, table};
use crate::sample::{Labels, thin};
use crate::words::{clip, column_name, name, short};

/// The most pictures in a gallery.
pub(crate) const MAX_PICTURES: usize = 20;
/// The most points or readings in a picture.
const MAX_DOTS: usize = 2000;
/// The most characters of a column's name beside the axis of a picture.
const MAX_AXIS_TITLE: usize = 24;
/// The most characters of an id in a caption.
const MAX_ID: usize = 40;
/// The most rows of the table of contrasts.
const MAX_CONTRASTS: usize = 12;

/// One input of the examples to draw.
struct Input<'a> {
    inputs: &'a Inputs,
    columns: Vec<String>,
    /// Its index among an example's contributions.
    index: usize,
}

impl<'a> Input<'a> {
    /// The inputs of `data` that `explanation` covers.
    fn all(data: &'a Dataset, explanation: &Explanation) -> Vec<Self> {
        let named_inputs: Vec<(Option<&String>, &Inputs)> = match data.inputs() {
            Inputs::Named(named) => named
                .iter()
                .map(|(name, inputs)| (Some(name), inputs))
                .collect(),
            inputs => vec![(None, inputs)],
        };
        let mut covered = Vec::new();
        // The columns of a dataset run through its inputs in order.
        let mut first_column = 0;
        for (name, inputs) in named_inputs {
            let is_this_input = |known: &String| name.is_none_or(|name| name == known);
            let column_range = first_column..first_column + inputs.width();
            first_column = column_range.end;
            if let Some(index) = explanation.inputs.iter().position(is_this_input) {
                let columns = column_range.map(|k| column_name(data, k)).collect();
                covered.push(Self {
                    inputs,
                    columns,
                    index,
                });
            }
        }
        covered
    }

    /// A picture of each example.
    fn draw(&self, explained: &[&Explained], contrasts: &[Contrast]) -> Vec<Markup> {
        let columns = &self.columns;
        let examples: Vec<Contributions> = explained
            .iter()
            .map(|example| Contributions::new(&example.contributions[self.index]))
            .collect();
        let each = |picture: &dyn Fn(usize, &Contributions) -> Markup| {
            (0..examples.len())
                .map(|i| picture(i, &examples[i]))
                .collect()
        };
        let parts_are_columns = examples.iter().all(|parts| parts.len() == columns.len());
        match self.inputs {
            Inputs::Histograms(histograms) if columns.len() == 1 => {
                each(&|i, parts| numeric::histogram(histograms, i, &columns[0], parts))
            }
            Inputs::Bags(_) | Inputs::Cohort(_) | Inputs::Histograms(_) => {
                bags::clouds(self.inputs, columns, contrasts, &examples)
            }
            Inputs::Signals(signals) => {
                each(&|i, parts| numeric::signal(signals, i, columns, parts))
            }
            Inputs::Dense(vectors) if parts_are_columns => {
                each(&|i, parts| numeric::dense(vectors.row(i), columns, parts))
            }
            Inputs::Sparse(vectors) => each(&|i, parts| numeric::sparse(vectors, i, parts)),
            Inputs::Strings(texts) => each(&|i, parts| strings::string(&texts[i], parts)),
            Inputs::Graphs(graphs) => each(&|i, parts| networks::graph(&graphs[i], parts)),
            Inputs::Molecules(all) => each(&|i, parts| networks::graph(all[i].graph(), parts)),
            Inputs::Trees(trees) => each(&|i, parts| networks::tree(&trees[i], parts)),
            _ => each(&|_, parts| parts.chart_of_largest(|part| format!("part {part}"))),
        }
    }
}

/// The class that was predicted for an example, or else its value.
pub(crate) fn prediction(example: &Explained) -> String {
    match &example.class {
        Some(class) => name(class),
        None => short(example.score),
    }
}

/// The examples of `data` at `rows`, which `explanation` explains.
pub(crate) fn gallery(
    title: &str,
    model: &Model,
    data: &Dataset,
    explanation: &Explanation,
    rows: &[usize],
) -> Markup {
    // Each input has a picture of its own, so with more inputs there is room for fewer examples.
    let rows = thin(rows, MAX_PICTURES.div_ceil(explanation.inputs.len().max(1)));
    let explained: Vec<&Explained> = rows.iter().map(|&row| &explanation.examples[row]).collect();
    let drawn = data.select(&rows);
    let mut pictures_by_input = Vec::new();
    for input in Input::all(&drawn, explanation).iter().take(MAX_PICTURES) {
        pictures_by_input.push(input.draw(&explained, &explanation.contrasts));
    }

    let predicts_classes = explained
        .first()
        .is_some_and(|example| example.class.is_some());
    let colour = |fraction: f64| Colour::diverging(2.0 * fraction - 1.0);
    let mut blocks = vec![if let Some(class) = &explanation.towards {
        ramp_key(&format!("against {}", name(class)), "for it", colour)
    } else if predicts_classes {
        ramp_key("against the prediction", "for it", colour)
    } else {
        ramp_key("lowers the prediction", "raises it", colour)
    }];
    let labels = Labels::of(data, model.task());
    for (i, (&row, example)) in rows.iter().zip(explained).enumerate() {
        let title = format!("Predicted {}", prediction(example));
        let pictures = pictures_by_input.iter().map(|pictures| pictures[i].clone());
        blocks.push(figure(
            &title,
            pictures,
            &caption(data, &labels, row, example),
        ));
    }

    let score = match &explanation.towards {
        Some(class) => format!("the margin of class {} over the others", name(class)),
        None if predicts_classes => "the predicted class's margin over the others".to_owned(),
        None => "the predicted value".to_owned(),
    };
    let guide = format!(
        "Each part is coloured by its contribution to the score, which is {score}. The \
         contributions add up to the score less the reference, the score of an average training \
         example. Each picture has its own colour scale."
    );
    section(title, &guide, blocks)
}

fn caption(data: &Dataset, labels: &Labels, row: usize, example: &Explained) -> String {
    let id = clip(&data.id(row), MAX_ID);
    let label = match labels {
        Labels::Classes { names, codes } => format!(", labelled {}", name(&names[codes[row]])),
        Labels::Values(values) => format!(", labelled {}", short(values[row])),
        Labels::Unknown => String::new(),
    };
    let mut caption = format!(
        "Example {id}{label}. Score {}, reference {}.",
        short(example.score),
        short(example.reference)
    );
    // A training example is most like itself, which says nothing.
    let similar: Vec<String> = example
        .similar
        .iter()
        .map(|(other, _)| clip(other, MAX_ID))
        .filter(|other| *other != id)
        .collect();
    if !similar.is_empty() {
        caption += &format!(" Most like {}.", similar.join(", "));
    }
    caption
}

/// The columns that set the points with the highest contributions apart.
pub(crate) fn contrasts(explanation: &Explanation) -> Option<Markup> {
    if explanation.contrasts.is_empty() {
        return None;
    }
    let header = [
        "Column",
        "Class",
        "Mean of the top 5%",
        "Mean of the rest",
        "Difference, in deviations",
    ];
    let mut rows = Vec::new();
    for contrast in explanation.contrasts.iter().take(MAX_CONTRASTS) {
        rows.push(vec![
            name(contrast.title()),
            contrast.class.as_deref().map_or("any".into(), name),
            short(contrast.top),
            short(contrast.rest),
            format!("{:+.2}", contrast.effect),
        ]);
    }
    let title = "What sets the deciding points apart";
    let guide = "The 5% of each bag's points that contribute most, beside its other points.";
    Some(section(title, guide, [table(&header, rows)]))
}
