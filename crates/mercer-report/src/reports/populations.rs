//! The report on the populations that differ between classes.

use mercer::data::{Dataset, Matrix, Task};
use mercer::{Population, Populations};

use crate::draw::{
    Axis, Cell, Colour, Headings, Plot, Point, class_key, extent, heat_map, ramp_key,
};
use crate::markup::Markup;
use crate::page::{Report, figure, paragraph, section, table};
use crate::sample::{Labels, rows_that_count, thin};
use crate::words::{MAX_FACT, clip, count, name, short};

/// The largest q-value that the first sentence calls a difference.
const SIGNIFICANCE: f64 = 0.05;
/// The populations that get figures of their own.
const MAX_PICTURED: usize = 8;
const MAX_COLUMNS: usize = 40;
const MAX_EXAMPLES: usize = 1000;
/// The heat map's colours end so many deviations from the mean.
const FULL_COLOUR: f64 = 2.5;
const PLOT_SIZE: Point = [380.0, 320.0];

impl Report {
    /// The report on the populations that were `found` in `data`.
    pub fn populations(found: &Populations, data: &Dataset) -> Self {
        let report = Self::new("Populations", lead(found)).and([paragraph(method(found, data))]);
        if found.list.is_empty() {
            return report;
        }
        let task = if found.classes.is_empty() {
            Task::Regress
        } else {
            Task::Classify
        };
        let labels = Labels::of(data, task);
        let examples = thin(&rows_that_count(data), MAX_EXAMPLES);
        let scores = standard_medians(found);
        let mut blocks = vec![
            section("The populations", "", [listing(found)]),
            section("Their markers", "", [markers(found, &scores)]),
        ];
        for (place, population) in found.list.iter().enumerate().take(MAX_PICTURED) {
            let gate = &population.gate;
            let guide = format!(
                "Of the points with {}, {} are in it, and those are {} of it.",
                clip(&gate.to_string(), MAX_FACT),
                percent(gate.precision),
                percent(gate.recall)
            );
            let figures = [
                shares(population, &labels, &examples),
                scatter(found, population, &scores[place]),
            ];
            blocks.push(section(
                &format!("Population {}", place + 1),
                &guide,
                figures,
            ));
        }
        report.and(blocks)
    }
}

/// To three digits, which a rare population needs.
fn percent(share: f64) -> String {
    format!("{}%", short(100.0 * share))
}

fn lead(found: &Populations) -> String {
    let is_significant = |it: &&Population| it.q_value < SIGNIFICANCE;
    let significant = found.list.iter().filter(is_significant).count();
    let Some(first) = found.list.first().filter(is_significant) else {
        return "No population follows the label by more than chance explains.".to_owned();
    };
    let trend = if found.classes.is_empty() {
        format!("commoner where the label is {}", first.favours)
    } else {
        format!("commonest in {}", name(&first.favours))
    };
    let others = match significant - 1 {
        0 => String::new(),
        1 => " One other population differs too.".to_owned(),
        others => format!(" {others} other populations differ too."),
    };
    format!(
        "Points with {} are {trend} (q = {}).{others}",
        clip(&first.gate.to_string(), MAX_FACT),
        short(first.q_value)
    )
}

fn method(found: &Populations, data: &Dataset) -> String {
    let units = if data.groups().is_some() {
        "groups"
    } else {
        "examples"
    };
    let alignment = match (found.is_aligned, data.batches()) {
        (true, _) => {
            " The batches were aligned first, so values are in the units of the mean batch."
        }
        (false, Some(_)) => " The batches could not be aligned, so a difference may be theirs.",
        (false, None) => "",
    };
    format!(
        "The points of {} were clustered without their labels. The best clusters were set against \
         the best of {} of whole {units}. A q-value is the share of the list, down to that row, that \
         is expected to be false; the sentence above takes q < {SIGNIFICANCE} as a difference.\
         {alignment}",
        count(data.inputs().len(), "example"),
        count(found.permutations, "random relabelling"),
    )
}

fn listing(found: &Populations) -> Markup {
    let (effect, shares) = if found.classes.is_empty() {
        ("Rank correlation", "Mean share")
    } else {
        ("Log₂ ratio", "Mean share there")
    };
    let row = |(population, number): (&Population, usize)| {
        vec![
            number.to_string(),
            name(&population.favours),
            percent(extent(population.mean_shares.iter().copied())[1]),
            short(population.effect),
            short(population.q_value),
            clip(&population.gate.to_string(), MAX_FACT),
        ]
    };
    let header = ["", "Favours", shares, effect, "q-value", "Gate"];
    table(&header, found.list.iter().zip(1..).map(row).collect())
}

/// Each population's medians, in deviations from the mean of all points.
fn standard_medians(found: &Populations) -> Vec<Vec<f64>> {
    let points = &found.preview;
    let moments = |column: usize| {
        let values = || points.iter().map(move |point| point[column]);
        let mean = values().sum::<f64>() / points.rows() as f64;
        let squares: f64 = values().map(|value| (value - mean).powi(2)).sum();
        (mean, (squares / points.rows() as f64).sqrt())
    };
    let moments: Vec<(f64, f64)> = (0..points.columns()).map(moments).collect();
    let standardised = |(median, &(mean, deviation)): (&f64, &(f64, f64))| {
        if deviation > 0.0 {
            (median - mean) / deviation
        } else {
            0.0
        }
    };
    let of_one = |it: &Population| it.medians.iter().zip(&moments).map(standardised).collect();
    found.list.iter().map(of_one).collect()
}

/// The columns, with those first in which some of these standardised medians lie farthest out.
fn telling_columns(scores: &[Vec<f64>]) -> Vec<usize> {
    let farthest = |column: usize| scores.iter().map(|it| it[column].abs()).fold(0.0, f64::max);
    let mut columns: Vec<usize> = (0..scores[0].len()).collect();
    columns.sort_by(|&a, &b| farthest(b).total_cmp(&farthest(a)));
    columns
}

fn markers(found: &Populations, scores: &[Vec<f64>]) -> Markup {
    let mut shown = telling_columns(scores);
    shown.truncate(MAX_COLUMNS);
    shown.sort_unstable();
    let heading = |(it, number): (&Population, usize)| format!("{number}: {}", it.favours);
    let rows = Headings {
        title: "population".to_owned(),
        names: found.list.iter().zip(1..).map(heading).collect(),
    };
    let columns = Headings {
        title: "marker".to_owned(),
        names: shown.iter().map(|&it| found.columns[it].clone()).collect(),
    };
    let map = heat_map(&rows, &columns, |row, place| {
        let column = shown[place];
        let conditions = &found.list[row].gate.conditions;
        Some(Cell {
            colour: Colour::diverging(scores[row][column] / FULL_COLOUR),
            text: String::new(),
            chosen: conditions.iter().any(|it| it.column == column),
        })
    });
    let key = ramp_key("low", "high", |fraction| {
        Colour::diverging(2.0 * fraction - 1.0)
    });
    let mut caption =
        "Each population's median, against all points. Those in its gate are framed.".to_owned();
    if shown.len() < found.columns.len() {
        caption += &format!(" These are the {MAX_COLUMNS} columns that stand out most.");
    }
    figure("Markers by population", [key, map], &caption)
}

/// The population's share of each of these `examples`, by class or against the number.
fn shares(population: &Population, labels: &Labels, examples: &[usize]) -> Markup {
    const TITLE: &str = "Its share of each example";
    let height = |example: usize| 100.0 * population.shares[example];
    let y_axis = Axis::over(
        "share (%)",
        examples.iter().map(|&it| height(it)).chain([0.0]),
    );
    let (names, codes) = match labels {
        Labels::Classes { names, codes } => (names, codes),
        Labels::Values(values) => {
            let x_axis = Axis::over("label", examples.iter().map(|&it| values[it]));
            let mut plot = Plot::new(PLOT_SIZE, [x_axis, y_axis]);
            let points: Vec<Point> = examples
                .iter()
                .map(|&it| [values[it], height(it)])
                .collect();
            plot.class_marks(0, &points);
            return figure(TITLE, [plot.finish()], "Each mark is an example.");
        }
        _ => return Markup::default(),
    };
    let mut plot = Plot::new(PLOT_SIZE, [Axis::of_categories("class", names), y_axis]);
    for (class, mean) in population.mean_shares.iter().enumerate() {
        let centre = class as f64;
        let members: Vec<usize> = examples
            .iter()
            .copied()
            .filter(|&it| codes[it] == class)
            .collect();
        // Side by side, in the order of the data.
        let offset = |place: usize| 0.6 * ((place as f64 + 0.5) / members.len() as f64 - 0.5);
        let point = |(place, &example): (usize, &usize)| [centre + offset(place), height(example)];
        let points: Vec<Point> = members.iter().enumerate().map(point).collect();
        plot.class_marks(class, &points);
        let ends = [-0.35, 0.35].map(|side| [centre + side, 100.0 * mean]);
        plot.line(&ends, Colour::INK);
    }
    let caption = "Each mark is an example, and each line a class's mean.";
    figure(TITLE, [class_key(names), plot.finish()], caption)
}

/// The population among all points, on the first columns of its gate, or else those that stand out.
fn scatter(found: &Populations, population: &Population, scores: &[f64]) -> Markup {
    let conditions = &population.gate.conditions;
    let gated = conditions.iter().map(|condition| condition.column);
    let mut columns = gated.chain(telling_columns(&[scores.to_vec()]));
    let x = columns.next().unwrap_or(0);
    let y = columns.find(|&column| column != x);
    let project = |points: &Matrix| -> Vec<Point> {
        let height = |row: usize| match y {
            Some(y) => points.row(row)[y],
            None => row as f64 / points.rows() as f64,
        };
        (0..points.rows())
            .map(|row| [points.row(row)[x], height(row)])
            .collect()
    };
    let all = project(&found.preview);
    let members = project(&population.preview);
    let both = [all.as_slice(), &members].concat();
    let y_title = y.map_or("place in the data", |y| &found.columns[y]);
    let mut plot = Plot::around(PLOT_SIZE, [&found.columns[x], y_title], &both);
    plot.dots(all.into_iter().map(|point| (point, Colour::GREY)), 2.0);
    plot.dots(
        members.into_iter().map(|point| (point, Colour::VERMILION)),
        2.5,
    );

    let [across, up] = [0, 1].map(|k| extent(both.iter().map(|point| point[k])));
    for condition in conditions {
        let at = condition.threshold;
        if condition.column == x {
            plot.dashed_line(&up.map(|y| [at, y]), Colour::INK);
        } else if Some(condition.column) == y {
            plot.dashed_line(&across.map(|x| [x, at]), Colour::INK);
        }
    }
    let caption = "A sample of its points, in orange, over a sample of all, so a rare population looks \
                   larger than it is. The dashed lines are its gate.";
    figure("Where it lies", [plot.finish()], caption)
}
