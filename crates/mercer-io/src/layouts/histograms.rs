//! Histograms: long, a row a bin, or wide, a column a bin.

use mercer::Result;
use mercer::data::{Bags, Histograms, Inputs, Matrix};

use super::features::{Features, Gaps};
use super::roster::check_weight;
use super::{Grouping, Layout, Span, bags, signals};
use crate::columns::Names;
use crate::error::counted;
use crate::examples::{About, Examples};
use crate::job::{DIALECT, Job, ROLES};
use crate::table::Header;

/// The columns of a long histogram.
pub(super) struct Bins {
    /// The low and high end on each axis, and then the count.
    pub(super) columns: Vec<usize>,
    /// What goes with `low` and `high` in each axis's columns.
    axes: Vec<String>,
}

impl Bins {
    /// Finds `low` and `high`, or `low1`, `high1` and so on, or `age_low` and `age_high`, with `count`.
    pub(super) fn find(names: &Names, free: &[usize], job: &Job) -> Option<Self> {
        let find = |name: &str| {
            names
                .find(name)
                .ok()?
                .filter(|column| free.contains(column))
        };
        let usual = ["count", "counts", "frequency"];
        let count = job
            .settings
            .weight
            .iter()
            .map(String::as_str)
            .chain(usual)
            .find_map(find)?;
        let (mut columns, mut axes) = (Vec::new(), Vec::new());
        for &column in free {
            let name = names.all[column].to_lowercase();
            let pair = [("lower", "upper"), ("low", "high")]
                .into_iter()
                .find_map(|(low, high)| {
                    let before = name
                        .strip_prefix(low)
                        .map(|rest| (rest, format!("{high}{rest}")));
                    let (rest, other) = before.or_else(|| {
                        name.strip_suffix(low)
                            .map(|rest| (rest, format!("{rest}{high}")))
                    })?;
                    Some((
                        rest.trim_matches(['_', '.', ' ', '-']).to_owned(),
                        find(&other)?,
                    ))
                });
            if let Some((axis, high)) = pair {
                columns.extend([column, high]);
                axes.push(if axis.bytes().all(|byte| byte.is_ascii_digit()) {
                    format!("x{:0>1}", axis)
                } else {
                    axis
                });
            }
        }
        if axes == ["x0"] {
            axes[0] = "x1".into();
        }
        columns.push(count);
        (!axes.is_empty()).then_some(Self { columns, axes })
    }

    /// `values` holds these columns of each bin.
    pub(super) fn assemble(
        self,
        values: &[f64],
        offsets: Vec<usize>,
        about: About,
        job: &Job,
    ) -> Result<Examples> {
        let (order, columns) = line_up(self.axes, job)?;
        let bin = |row: usize| &values[row * self.columns.len()..][..self.columns.len()];
        let (rows, dim) = (values.len() / self.columns.len(), columns.len());
        let ends = |row, axis: usize| (bin(row)[2 * order[axis]], bin(row)[2 * order[axis] + 1]);
        let centres = Matrix::from_fn(rows, dim, |row, axis| {
            ends(row, axis).0.midpoint(ends(row, axis).1)
        });
        let widths = Matrix::from_fn(rows, dim, |row, axis| ends(row, axis).1 - ends(row, axis).0);
        let counts = (0..rows).map(|row| bin(row)[2 * dim]).collect();
        let centres = bags::weigh(Bags::new(centres, offsets)?, Some(counts), &about)?;
        Ok(Examples {
            inputs: Inputs::Histograms(Histograms::new(centres, widths)?),
            columns,
            about,
        })
    }
}

/// The axes in the order of the earlier data, and their names there.
fn line_up(axes: Vec<String>, job: &Job) -> Result<(Vec<usize>, Vec<String>)> {
    let wanted = job.choice().wanted.unwrap_or_else(|| axes.clone());
    let (own, needed) = (counted(axes.len(), "dimension"), wanted.len());
    ensure!(
        axes.len() == needed,
        "the bins have {own}, where the earlier data has {needed}; give both the same"
    );
    ensure!(
        job.settings.arcsinh.is_empty(),
        "the earlier points went through arcsinh, and bins cannot; transform their edges, and give --arcsinh ''"
    );
    let by_name = wanted
        .iter()
        .map(|name| axes.iter().position(|axis| *axis == name.to_lowercase()));
    let order = by_name
        .collect::<Option<_>>()
        .unwrap_or_else(|| (0..needed).collect());
    job.learn().values = wanted.clone();
    job.learn().made_up = true;
    Ok((order, wanted))
}

pub(super) fn read(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    let Some(bins) = Bins::find(&layout.roles.names, &layout.roles.undropped(job), job) else {
        return wide(layout);
    };
    job.accept("a long table of bins", &[DIALECT, ROLES, "weight"])?;
    layout
        .roles
        .free
        .retain(|column| !bins.columns.contains(column));
    layout.mix("points", Span::Many)?;
    layout.note_unused(&[]);
    let picks = bins
        .columns
        .iter()
        .map(|&column| (column, layout.roles.names.all[column].clone()))
        .collect();
    let mut features = Features::numbers(picks, Gaps::of(job));
    let scanned = layout.scan(Span::Many, &mut features, |row, values| {
        for (ends, columns) in values.chunks_exact(2).zip(bins.columns.chunks_exact(2)) {
            ensure!(
                ends[0] <= ends[1],
                "{}",
                row.error(columns[1], "the bin needs a high end from its low end up")
            );
        }
        check_weight(
            row,
            bins.columns[values.len() - 1],
            values[values.len() - 1],
        )
    })?;
    let grouping = Grouping::new(&scanned.owners);
    let values = grouping.apply(scanned.values, features.len());
    bins.assemble(&values, grouping.offsets, scanned.about, job)
}

fn wide(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    job.accept("a wide table of bins", &[DIALECT, ROLES, "columns"])?;
    ensure!(
        layout.roles.usual(&["low", "high"]).is_none()
            || layout.roles.usual(&["medium", "mid"]).is_some(),
        "a long histogram needs the columns `low`, `high` and `count` (or --weight); the columns are {}",
        layout.roles.names.listed()
    );
    layout.mix("points", Span::One)?;
    let header = &layout.table.header;
    let around = |headings: &[String]| {
        signals::headings_as_axis(headings, header, job).map(|centres| around(&centres))
    };
    let (picks, edges) =
        layout.wide(|headings| ranges(headings, header).or_else(|| around(headings)))?;
    let columns: Vec<usize> = picks.iter().map(|pick| pick.0).collect();
    if edges.is_none() {
        job.note("the header gives no edges or centres, so the bins are 1 wide and lie at 0, 1, 2 and so on");
    }
    let mut features = Features::numbers(picks, Gaps::of(job));
    let scanned = layout.scan(Span::One, &mut features, |row, counts| {
        let mut known = columns
            .iter()
            .zip(counts)
            .filter(|(_, count)| !count.is_nan());
        known.try_for_each(|(&column, &count)| check_weight(row, column, count))
    })?;
    from_counts(
        &features.finish(scanned.values, job)?.0,
        edges,
        scanned.about,
        job,
    )
}

/// A row of `counts` an example, on shared bins.
pub(super) fn from_counts(
    counts: &Matrix,
    edges: Option<Vec<(f64, f64)>>,
    about: About,
    job: &Job,
) -> Result<Examples> {
    let edges = edges.unwrap_or_else(|| {
        (0..counts.columns())
            .map(|bin| (bin as f64 - 0.5, bin as f64 + 0.5))
            .collect()
    });
    let bins = counts.iter().flat_map(|counts| edges.iter().zip(counts));
    let values: Vec<f64> = bins
        .flat_map(|(&(low, high), &count)| [low, high, count])
        .collect();
    let offsets = (0..=counts.rows()).map(|row| row * edges.len()).collect();
    Bins {
        columns: vec![0, 1, 2],
        axes: vec!["x1".into()],
    }
    .assemble(&values, offsets, about, job)
}

/// The edges of bins that are headed as `0-10`, `[0, 10)`, `0 to 10` or `0..10`.
pub(super) fn ranges(headings: &[String], header: &Header) -> Option<Vec<(f64, f64)>> {
    let range = |heading: &String| {
        let inner = heading.trim_matches(['[', ']', '(', ')']);
        let is_bracketed = inner.len() < heading.len();
        let joints = ["..", "-", "\u{2013}", "to", ":", "_", ";", ", ", ","];
        let mut cuts = joints[..if is_bracketed { 9 } else { 6 }]
            .iter()
            .flat_map(|joint| inner.match_indices(joint));
        let number = |text: &str| header.number(text).or_else(|| text.trim().parse().ok());
        cuts.find_map(|(at, joint)| {
            Some((number(&inner[..at])?, number(&inner[at + joint.len()..])?))
        })
    };
    let edges: Vec<(f64, f64)> = headings.iter().map(range).collect::<Option<_>>()?;
    let is_rising = edges.iter().all(|(low, high)| low < high)
        && edges.windows(2).all(|pair| pair[0].1 <= pair[1].0);
    (edges.len() > 1 && is_rising).then_some(edges)
}

/// Bins that meet halfway between their centres, of which there are at least two.
fn around(centres: &[f64]) -> Vec<(f64, f64)> {
    let last = centres.len() - 1;
    let bin = |place: usize| {
        let before = if place == 0 {
            2.0 * centres[0] - centres[1]
        } else {
            centres[place - 1]
        };
        let after = if place == last {
            2.0 * centres[last] - centres[last - 1]
        } else {
            centres[place + 1]
        };
        let (a, b) = (
            before.midpoint(centres[place]),
            after.midpoint(centres[place]),
        );
        (a.min(b), a.max(b))
    };
    (0..=last).map(bin).collect()
}
