//! The columns in which the points that drive a prediction differ from the rest.

use std::collections::BTreeMap;

use super::Explanation;
use crate::data::{Dataset, Inputs, Matrix};
use crate::sort;
use crate::stats::moments;

/// The share of each bag's points that counts as high-scoring.
const TOP_SHARE: f64 = 0.05;

/// How the top 5% of points, by contribution, differ from the others in one column.
///
/// With bags of cells, for example, it names a marker that sets the telling cells apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contrast {
    /// The class that the contributions are towards; `None` for a regressor.
    pub class: Option<String>,
    /// The column's name, or else its 0-based position.
    pub column: String,
    /// What the column is stained for, if the data says.
    pub marker: Option<String>,
    /// Its mean over the top points, before any scaling.
    pub top: f64,
    /// Its mean over the other points.
    pub rest: f64,
    /// `top − rest`, in units of the column's standard deviation within a bag.
    pub effect: f64,
}

impl Contrast {
    /// What to call the column before a reader: its marker, or else its name.
    pub fn title(&self) -> &str {
        self.marker.as_ref().unwrap_or(&self.column)
    }
}

/// The weighted mean of some points, as they are added.
struct RunningMean {
    weight: f64,
    sums: Vec<f64>,
}

impl RunningMean {
    fn new(columns: usize) -> Self {
        Self {
            weight: 0.0,
            sums: vec![0.0; columns],
        }
    }

    fn add(&mut self, point: &[f64], weight: f64) {
        self.weight += weight;
        for (sum, x) in self.sums.iter_mut().zip(point) {
            *sum += x * weight;
        }
    }

    fn of_column(&self, column: usize) -> f64 {
        self.sums[column] / self.weight
    }
}

/// The bags that were given one class.
struct ClassMeans {
    top: RunningMean,
    rest: RunningMean,
    /// The standard deviations within the bags, weighted by their sizes.
    deviations: RunningMean,
}

impl ClassMeans {
    fn new(columns: usize) -> Self {
        Self {
            top: RunningMean::new(columns),
            rest: RunningMean::new(columns),
            deviations: RunningMean::new(columns),
        }
    }

    fn add_bag(&mut self, points: &Matrix, contributions: &[f64]) {
        let size = points.rows() as f64;
        let mut order: Vec<usize> = (0..points.rows()).collect();
        sort::by_value(&mut order, |&place| -contributions[place]);
        for (rank, &point) in order.iter().enumerate() {
            let side = if (rank as f64) < TOP_SHARE * size {
                &mut self.top
            } else {
                &mut self.rest
            };
            side.add(points.row(point), 1.0);
        }
        let mut deviations = Vec::new();
        for column in 0..points.columns() {
            let (_, deviation) = moments(points.iter().map(|point| (point[column], 1.0)));
            deviations.push(deviation);
        }
        self.deviations.add(&deviations, size);
    }
}

/// The contrasts of each class and column, strongest first. There are none unless the main input of
/// `data` is bags, and is among the inputs that were explained.
pub(super) fn contrasts(data: &Dataset, explanation: &Explanation) -> Vec<Contrast> {
    let mut contrasts = Vec::new();
    for (class, means) in means_by_class(data, explanation) {
        let titles = data.column_titles().into_iter();
        for (column, title) in titles.enumerate().take(means.top.sums.len()) {
            let name = data.column_name(column);
            let top = means.top.of_column(column);
            let rest = means.rest.of_column(column);
            contrasts.push(Contrast {
                class: class.clone(),
                marker: (title != name).then_some(title),
                column: name,
                top,
                rest,
                effect: (top - rest) / means.deviations.of_column(column),
            });
        }
    }
    // A constant column has no effect to give, and nor have bags of one point.
    contrasts.retain(|contrast| contrast.effect.is_finite());
    sort::by_value(&mut contrasts, |contrast| -contrast.effect.abs());
    contrasts
}

fn means_by_class(
    data: &Dataset,
    explanation: &Explanation,
) -> BTreeMap<Option<String>, ClassMeans> {
    let mut classes = BTreeMap::new();
    let (main_input, input_index) = match data.inputs() {
        Inputs::Named(parts) => {
            let (name, part) = &parts[0];
            (
                part,
                explanation.inputs.iter().position(|known| known == name),
            )
        }
        inputs => (inputs, Some(0)),
    };
    let Some(input_index) = input_index else {
        return classes;
    };
    for (i, example) in explanation.examples.iter().enumerate() {
        // A cohort is read one bag at a time. Contrasts are an extra, so they go on without a bag
        // that can no longer be read.
        let bag = match main_input.select(&[i]) {
            Inputs::Bags(bag) => bag,
            Inputs::Cohort(cohort) => match cohort.load() {
                Ok(bag) => bag,
                Err(_) => continue,
            },
            _ => break,
        };
        let contributions = &example.contributions[input_index];
        if bag.points().rows() == contributions.len() {
            let class = explanation.towards.as_ref().or(example.class.as_ref());
            classes
                .entry(class.cloned())
                .or_insert_with(|| ClassMeans::new(bag.dim()))
                .add_bag(bag.points(), contributions);
        }
    }
    classes
}
