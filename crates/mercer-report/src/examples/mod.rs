//! Examples with their contributions drawn on them.

mod numeric;
mod structured;

use mercer::Model;
use mercer::data::{Dataset, Inputs};
use mercer::explain::{Explained, Explanation};

use crate::draw::{Colour, bars, ramp_key};
use crate::markup::Markup;
use crate::page::{figure, section, table};
use crate::sample::{Labels, thin};
use crate::words::{clip, name, short};

/// The most examples drawn.
pub(crate) const MOST: usize = 20;

/// The name of a value column.
pub(crate) fn column(data: &Dataset, place: usize) -> String {
    data.columns()
        .and_then(|names| names.get(place))
        .map_or_else(|| format!("column {place}"), |own| name(own))
}

/// The contribution of each part of one input of an example.
struct Parts<'a> {
    values: &'a [f64],
    /// The size that gets the strongest colour.
    strong: f64,
}

impl<'a> Parts<'a> {
    fn new(values: &'a [f64]) -> Self {
        // A few outliers among many parts must not wash out the rest.
        let mut sizes: Vec<f64> = values.iter().map(|value| value.abs()).collect();
        sizes.sort_by(|a, b| b.total_cmp(a));
        let strong = [sizes.len() / 100, 0]
            .iter()
            .filter_map(|&rank| sizes.get(rank))
            .find(|size| **size > 0.0);
        Self {
            values,
            strong: strong.copied().unwrap_or(1.0),
        }
    }

    fn value(&self, part: usize) -> f64 {
        self.values.get(part).copied().unwrap_or(0.0)
    }

    fn colour(&self, part: usize) -> Colour {
        Colour::signed(self.value(part) / self.strong)
    }

    /// The largest contributions as bars, for parts that have no picture.
    fn largest(&self, name: impl Fn(usize) -> String) -> Markup {
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        order.sort_by(|&a, &b| self.value(b).abs().total_cmp(&self.value(a).abs()));
        let bar = |&part: &usize| (clip(&name(part), 26), self.value(part), self.colour(part));
        bars(
            "contribution",
            150.0,
            &order.iter().take(10).map(bar).collect::<Vec<_>>(),
        )
    }
}

/// One input of the examples to draw.
struct Input<'a> {
    inputs: &'a Inputs,
    columns: Vec<String>,
    /// Its place among an example's contributions.
    slot: usize,
}

impl Input<'_> {
    /// A picture of each example.
    fn draw(&self, explained: &[&Explained], explanation: &Explanation) -> Vec<Markup> {
        let parts: Vec<Parts> = explained
            .iter()
            .map(|own| Parts::new(&own.contributions[self.slot]))
            .collect();
        let (columns, each) = (&self.columns[..], parts.iter().enumerate());
        let telling = explanation.contrasts.iter().filter_map(|contrast| {
            let named = columns
                .iter()
                .position(|column| *column == name(&contrast.column));
            named.or_else(|| {
                contrast
                    .column
                    .parse()
                    .ok()
                    .filter(|place| *place < columns.len())
            })
        });
        let telling: Vec<usize> = telling.chain(0..columns.len()).take(5000).collect();
        match self.inputs {
            Inputs::Histograms(bins) if columns.len() == 1 => each
                .map(|(i, parts)| numeric::histogram(bins, i, &columns[0], parts))
                .collect(),
            Inputs::Bags(_) | Inputs::Cohort(_) | Inputs::Histograms(_) => {
                numeric::clouds(self.inputs, columns, &telling, &parts)
            }
            Inputs::Signals(signals) => each
                .map(|(i, parts)| numeric::signal(signals, i, columns, parts))
                .collect(),
            Inputs::Dense(vectors)
                if parts
                    .iter()
                    .all(|parts| parts.values.len() == columns.len()) =>
            {
                let name = |i: usize, k: usize| {
                    format!("{} = {}", clip(&columns[k], 16), short(vectors.row(i)[k]))
                };
                each.map(|(i, parts)| parts.largest(|k| name(i, k)))
                    .collect()
            }
            Inputs::Sparse(vectors) => each
                .map(|(i, parts)| numeric::sparse(vectors.row(i), parts))
                .collect(),
            Inputs::Strings(strings) => each
                .map(|(i, parts)| structured::string(&strings[i], parts))
                .collect(),
            Inputs::Graphs(graphs) => each
                .map(|(i, parts)| structured::graph(&graphs[i], parts))
                .collect(),
            Inputs::Trees(trees) => each
                .map(|(i, parts)| structured::tree(&trees[i], parts))
                .collect(),
            _ => each
                .map(|(_, parts)| parts.largest(|part| format!("part {part}")))
                .collect(),
        }
    }
}

/// The inputs of `data` that the explanation covers.
fn inputs<'a>(data: &'a Dataset, explanation: &Explanation) -> Vec<Input<'a>> {
    let all: Vec<(Option<&String>, &Inputs)> = match data.inputs() {
        Inputs::Named(parts) => parts.iter().map(|part| (Some(&part.0), &part.1)).collect(),
        inputs => vec![(None, inputs)],
    };
    let (mut first, mut covered) = (0, Vec::new());
    for (name, inputs) in all {
        let columns = (first..first + inputs.width())
            .map(|place| column(data, place))
            .collect();
        let slot = explanation
            .inputs
            .iter()
            .position(|known| name.is_none_or(|name| name == known));
        covered.extend(slot.map(|slot| Input {
            inputs,
            columns,
            slot,
        }));
        first += inputs.width();
    }
    covered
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
    let rows = &thin(rows, MOST.div_ceil(explanation.inputs.len().max(1)));
    let labels = Labels::of(data, model.task());
    let (drawn, explained): (_, Vec<&Explained>) = (
        data.select(rows),
        rows.iter().map(|&row| &explanation.examples[row]).collect(),
    );
    let pictures: Vec<_> = inputs(&drawn, explanation)
        .iter()
        .take(MOST)
        .map(|input| input.draw(&explained, explanation))
        .collect();
    let panel = |(i, own): (usize, &&Explained)| {
        let (id, similar) = (
            clip(&data.id(rows[i]), 40),
            own.similar.iter().map(|similar| clip(&similar.0, 40)),
        );
        let similar: Vec<String> = similar.filter(|other| *other != id).collect();
        let like = if similar.is_empty() {
            String::new()
        } else {
            format!(" Most like {}.", similar.join(", "))
        };
        let label = match &labels {
            Labels::Classes { names, codes } => {
                format!(", labelled {}", name(&names[codes[rows[i]]]))
            }
            Labels::Values(values) => format!(", labelled {}", short(values[rows[i]])),
            Labels::Unknown => String::new(),
        };
        let caption = format!(
            "Example {id}{label}. Score {}, reference {}.{like}",
            short(own.score),
            short(own.reference)
        );
        let title = format!(
            "Predicted {}",
            own.class.as_deref().map_or_else(|| short(own.score), name)
        );
        figure(
            &title,
            pictures.iter().map(|pictures| pictures[i].clone()),
            &caption,
        )
    };
    let (ends, score) = match explained.first().and_then(|own| own.class.as_ref()) {
        Some(_) => (
            ["against the prediction", "for it"],
            "the predicted class's margin over the others",
        ),
        None => (
            ["lowers the prediction", "raises it"],
            "the predicted value",
        ),
    };
    let guide = format!(
        "Each part is coloured by its contribution to the score, which is {score}. The contributions add up to the \
         score less the reference, the score of an average training example. Each picture has its own colour scale."
    );
    let key = ramp_key(ends[0], ends[1], |share| Colour::signed(2.0 * share - 1.0));
    section(
        title,
        &guide,
        [key]
            .into_iter()
            .chain(explained.iter().enumerate().map(panel)),
    )
}

/// The columns that set the points with the highest contributions apart.
pub(crate) fn contrasts(explanation: &Explanation) -> Option<Markup> {
    let rows = explanation.contrasts.iter().take(12).map(|own| {
        let class = own.class.as_deref().map_or("any".into(), name);
        vec![
            name(&own.column),
            class,
            short(own.top),
            short(own.rest),
            format!("{:+.2}", own.effect),
        ]
    });
    let header = [
        "Column",
        "Prediction",
        "Mean of the top 5%",
        "Mean of the rest",
        "Difference, in deviations",
    ];
    let guide = "The 5% of each bag's points that contribute most, beside its other points.";
    (rows.len() > 0).then(|| {
        section(
            "What sets the deciding points apart",
            guide,
            [table(&header, rows)],
        )
    })
}
