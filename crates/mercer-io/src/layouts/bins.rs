//! Bins on their way to being histograms.

use mercer::data::{Bags, Histograms, Inputs, Matrix};
use mercer::{Result, setting};

use super::bags;
use super::headings::Interval;
use crate::job::Job;
use crate::schema::columns::{ColumnNames, Selector};
use crate::schema::parts::{DatasetParts, Metadata};
use crate::wording::counted;

/// The columns of a long histogram.
pub(super) struct BinColumns {
    /// The low and high end on each axis, and then the count.
    pub(super) columns: Vec<usize>,
    /// The name of each axis.
    axes: Vec<String>,
}

impl BinColumns {
    /// Finds `low` and `high`, or `low1`, `high1` and so on, or `age_low` and `age_high`, with
    /// `count`.
    pub(super) fn find(names: &ColumnNames, free: &[usize], job: &Job) -> Option<Self> {
        let find = |name: &str| names.get(name).filter(|column| free.contains(column));
        let named_count = job.settings.weight.as_deref().and_then(find);
        let usual_count = || ["count", "counts", "frequency"].into_iter().find_map(find);
        let count = named_count.or_else(usual_count)?;
        let mut columns = Vec::new();
        let mut axes = Vec::new();
        for &low in free {
            if let Some((axis, high)) = find_high_end(&names.all[low].to_lowercase(), &find) {
                columns.extend([low, high]);
                axes.push(axis);
            }
        }
        if axes == ["x0"] {
            axes[0] = "x1".into();
        }
        columns.push(count);
        (!axes.is_empty()).then_some(Self { columns, axes })
    }

    /// `values` holds these columns of each bin, and `offsets` says where each example starts.
    pub(super) fn into_parts(
        self,
        values: &[f64],
        offsets: Vec<usize>,
        metadata: Metadata,
        job: &Job,
    ) -> Result<DatasetParts> {
        let names = axis_names(&self.axes, job)?;
        // The axes go in the earlier data's order, if they have its names.
        let position = |name: &String| self.axes.iter().position(|it| *it == name.to_lowercase());
        let by_name: Option<Vec<usize>> = names.iter().map(position).collect();
        let dim = names.len();
        let order = by_name.unwrap_or_else(|| (0..dim).collect());

        let width = self.columns.len();
        let rows = values.len() / width;
        let low = |row: usize, axis: usize| values[row * width + 2 * order[axis]];
        let high = |row: usize, axis: usize| values[row * width + 2 * order[axis] + 1];
        let centres = Matrix::from_fn(rows, dim, |i, j| low(i, j).midpoint(high(i, j)));
        let widths = Matrix::from_fn(rows, dim, |i, j| high(i, j) - low(i, j));
        let counts = values.chunks_exact(width).map(|bin| bin[2 * dim]).collect();
        let centres = bags::weigh(Bags::new(centres, offsets)?, counts, &metadata)?;
        let inputs = Inputs::Histograms(Histograms::new(centres, widths)?);
        Ok(DatasetParts::new(inputs, names, metadata))
    }
}

/// If `name` is that of a low end, the name of its axis and the column of its high end.
fn find_high_end(name: &str, find: &dyn Fn(&str) -> Option<usize>) -> Option<(String, usize)> {
    for (low, high) in [("lower", "upper"), ("low", "high")] {
        let (rest, partner) = if let Some(rest) = name.strip_prefix(low) {
            (rest, format!("{high}{rest}"))
        } else if let Some(rest) = name.strip_suffix(low) {
            (rest, format!("{rest}{high}"))
        } else {
            continue;
        };
        if let Some(column) = find(&partner) {
            let mut axis = rest.trim_matches(['_', '.', ' ', '-']).to_owned();
            // A numbered axis is called as a point's coordinate would be.
            if axis.bytes().all(|byte| byte.is_ascii_digit()) {
                axis = format!("x{axis:0>1}");
            }
            return Some((axis, column));
        }
    }
    None
}

/// The names of the earlier data's axes, or else of these.
fn axis_names(axes: &[String], job: &Job) -> Result<Vec<String>> {
    let earlier = Selector::of(job).earlier;
    let names = earlier.map_or_else(|| axes.to_vec(), |earlier| earlier.names);
    let found = counted(axes.len(), "dimension");
    let needed = names.len();
    ensure!(
        axes.len() == needed,
        "the bins have {found}, where the earlier data has {needed}; give both the same"
    );
    ensure!(
        job.settings.arcsinh.is_empty(),
        "the earlier points went through arcsinh, and bins cannot; transform their edges, \
         and give ",
        setting("arcsinh").to("")
    );
    job.learn().value_columns.clone_from(&names);
    job.learn().unnamed = true;
    Ok(names)
}

/// A row of `counts` an example, on shared `bins`. Without those, they are 1 wide and lie at 0, 1,
/// 2 and so on.
pub(super) fn from_counts(
    counts: &Matrix,
    bins: Option<Vec<Interval>>,
    metadata: Metadata,
    job: &Job,
) -> Result<DatasetParts> {
    let unit_bin = |centre: usize| Interval {
        low: centre as f64 - 0.5,
        high: centre as f64 + 0.5,
    };
    let bins = bins.unwrap_or_else(|| (0..counts.columns()).map(unit_bin).collect());
    let mut values = Vec::with_capacity(3 * counts.values().len());
    for row in counts.iter() {
        for (bin, &count) in bins.iter().zip(row) {
            values.extend([bin.low, bin.high, count]);
        }
    }
    let offsets = (0..=counts.rows()).map(|row| row * bins.len()).collect();
    let columns = BinColumns {
        columns: vec![0, 1, 2],
        axes: vec!["x1".into()],
    };
    columns.into_parts(&values, offsets, metadata, job)
}
