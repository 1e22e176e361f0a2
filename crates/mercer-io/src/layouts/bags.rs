//! Bags of points in a long table, a row a point.

use mercer::data::{Bags, Inputs, Matrix};
use mercer::{Result, message, setting};

use super::grouping::{self, Grouping};
use super::layout::Layout;
use crate::job::Job;
use crate::points::Transform;
use crate::schema::example_index::{Span, check_weight};
use crate::schema::features::{Encoded, Features, Gaps};
use crate::schema::parts::{DatasetParts, Metadata};
use crate::schema::roles::Claim;
use crate::wording::{counted, quoted, see};

/// Points in memory, on their way to being bags.
pub(super) struct Points {
    pub(super) coordinates: Encoded,
    pub(super) weights: Option<Vec<f64>>,
    /// Where each bag starts, and where the last one ends.
    pub(super) offsets: Vec<usize>,
}

pub(super) fn read(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    let options = ["columns", "time", "weight", "arcsinh", "subsample"];
    job.allow_table_options("a table of points", &options)?;
    note_idle_time(&layout)?;
    // The `weight` of earlier histograms named their counts, which points need not have.
    let had_bins = job
        .earlier
        .as_ref()
        .is_some_and(|it| it.kind == "histogram");
    let weight_column = layout.roles.claim(Claim {
        option: "weight",
        name: &job.settings.weight,
        is_required: job.is_given("weight") || !had_bins,
        usual: &[],
    })?;
    layout.settle_inputs("points", Span::ManyRows)?;
    let mut features = Features::numeric(layout.value_columns()?, Gaps::of(job));
    let mut weights = Vec::new();
    let scanned = layout.scan_with(Span::ManyRows, &mut features, &mut |row, _| {
        if let Some(column) = weight_column {
            let weight = row.number(column)?;
            check_weight(row, column, weight)?;
            weights.push(weight);
        }
        Ok(())
    })?;

    let Grouping { offsets, order } = Grouping::new(&scanned.example_of_row);
    warn_of_few_repeats(scanned.example_of_row.len(), offsets.len() - 1, job);
    let mut points = Points {
        coordinates: features.encode(scanned.values, job)?,
        weights: weight_column.map(|_| weights),
        offsets,
    };
    if let Some(order) = order {
        points.take_rows(&order)?;
    }
    points.into_parts(scanned.metadata, job)
}

fn note_idle_time(layout: &Layout) -> Result<()> {
    let job = layout.job;
    if let Some(name) = &job.settings.time
        && job.is_given("time")
        && !job.is_replay()
    {
        layout.roles.names.require(name, "time")?;
        job.note(message![
            "points have no axis, so ",
            quoted(name),
            " is a column like any other",
            see("drop")
        ]);
    }
    Ok(())
}

/// With under 1.1 rows a bag, the repeated ids that suggested bags are more likely a mistake.
fn warn_of_few_repeats(rows: usize, bags: usize, job: &Job) {
    if job.wanted_kind().is_none() && 10 * rows < 11 * bags {
        let repeats = counted(rows - bags, "row");
        job.warn(message![
            "only {repeats} of {rows} repeat an id; if each row is an example, give ",
            setting("kind").to("vector")
        ]);
    }
}

impl Points {
    /// Transforms the points as those in files are, and makes bags of them.
    pub(super) fn into_parts(mut self, metadata: Metadata, job: &Job) -> Result<DatasetParts> {
        let transform = Transform::new(&self.coordinates.names, &|_| None, job)?;
        if job.settings.subsample.is_some() {
            self.subsample(&transform, job)?;
        }
        let Encoded {
            matrix,
            names,
            mut preparations,
            ..
        } = self.coordinates;
        let rows = matrix.rows();
        let mut values = matrix.into_values();
        transform.apply_arcsinh(&mut values);
        transform.keep_repeatable(&mut preparations);
        let mut bags = Bags::new(Matrix::new(rows, names.len(), values)?, self.offsets)?;
        if let Some(weights) = self.weights {
            bags = weigh(bags, weights, &metadata)?;
        }
        Ok(DatasetParts::new(Inputs::Bags(bags), names, metadata).prepared_by(preparations))
    }

    fn subsample(&mut self, transform: &Transform, job: &Job) -> Result<()> {
        if let Some(kept_rows) = &job.kept_rows {
            let mut kept_rows = kept_rows.borrow_mut();
            // An array was not scanned, and so far has kept all its rows.
            if kept_rows.is_empty() {
                let all_rows = |ends: &[usize]| (0..ends[1] - ends[0]).collect();
                *kept_rows = self.offsets.windows(2).map(all_rows).collect();
            }
            for rows in kept_rows.iter_mut() {
                transform.subsample(rows);
            }
        }
        let mut drawn = Vec::new();
        let mut offsets = vec![0];
        for ends in self.offsets.windows(2) {
            let mut rows = (ends[0]..ends[1]).collect();
            transform.subsample(&mut rows);
            drawn.extend(rows);
            offsets.push(drawn.len());
        }
        self.offsets = offsets;
        self.take_rows(&drawn)
    }

    /// Keeps these `rows`, in this order. The offsets are the caller's to mend.
    fn take_rows(&mut self, rows: &[usize]) -> Result<()> {
        let matrix = &mut self.coordinates.matrix;
        let width = matrix.columns();
        let values = grouping::take_rows(matrix.values(), width, rows);
        *matrix = Matrix::new(rows.len(), width, values)?;
        if let Some(weights) = &mut self.weights {
            *weights = grouping::take_rows(weights, 1, rows);
        }
        for preparation in &mut self.coordinates.preparations {
            preparation.follow_rows(rows);
        }
        Ok(())
    }
}

/// As [`Bags::with_weights`], with an error that calls a bag by its id.
pub(super) fn weigh(bags: Bags, weights: Vec<f64>, metadata: &Metadata) -> Result<Bags> {
    for bag in 0..bags.len() {
        ensure!(
            weights[bags.range(bag)].iter().any(|&weight| weight != 0.0),
            "the weights or counts of ",
            metadata.describe(bag),
            " are all zero; drop it, or give it some mass"
        );
    }
    bags.with_weights(weights)
}
