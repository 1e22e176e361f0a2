//! Aligning batches: the runs, plates or sites in which examples were measured.
//!
//! Each column of a batch is shifted and stretched to the mean and deviation of the mean training
//! batch. No label has a part in that, so a new batch is aligned alike. It rests on each batch
//! having about the same mix of labels: what part of the label lies between the batches is removed
//! with them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::arrays::Arrays;
use crate::data::{
    BagSource, ChunkSink, Cohort, ColumnStats, Dataset, Inputs, LARGEST, Matrix, Task, numbered,
    pick,
};
use crate::error::ensure;
use crate::stats::{moments, share_between};
use crate::{Result, Run, message, setting};

/// Fewer vectors, points or readings than this say too little of their batch.
const FEWEST_ROWS: usize = 5;
/// The mean of fewer examples than this is more their own than their batch's.
const FEWEST_EXAMPLES: usize = 4;
/// If the batches explain this share of the label, the user is told what aligning costs.
const NOTABLE_CONFOUNDING: f64 = 0.15;
/// From this share on, aligning would leave little of the label, so it is not done.
const RUINOUS_CONFOUNDING: f64 = 0.75;
/// A column whose spread is below this share of its level varies by rounding alone.
const ROUNDING: f64 = 1e-12;

/// What was learned of the training batches. Of several inputs, only the main one is aligned: the
/// others, such as a donor's age, were not measured in the batch.
#[derive(Clone, Debug)]
pub(crate) struct Alignment {
    /// The batches, in the order of the rows of `means` and `deviations`.
    names: Vec<String>,
    means: Matrix,
    deviations: Matrix,
    /// The columns that are aligned: all but those that encode categories.
    columns: Vec<usize>,
}

/// The mean and deviation of each column in one batch.
struct Spread {
    means: Vec<f64>,
    deviations: Vec<f64>,
}

/// The value x of `column` becomes (x − from)·gain + to.
#[derive(Clone, Copy, Debug)]
struct Correction {
    column: usize,
    from: f64,
    gain: f64,
    to: f64,
}

/// What is done to the columns of one example.
type Corrections = Arc<[Correction]>;

fn correct(values: &mut [f64], width: usize, corrections: &[Correction]) {
    for row in values.chunks_exact_mut(width) {
        for it in corrections {
            let value = (row[it.column] - it.from) * it.gain + it.to;
            row[it.column] = value.clamp(-LARGEST, LARGEST);
        }
    }
}

/// The number of vectors, points or readings in each example, if those have columns to align.
fn rows_of_examples(inputs: &Inputs) -> Option<Vec<usize>> {
    let lengths = |starts: &[usize]| starts.windows(2).map(|it| it[1] - it[0]).collect();
    match inputs {
        Inputs::Dense(matrix) => Some(vec![1; matrix.rows()]),
        Inputs::Bags(bags) => Some(lengths(bags.offsets())),
        Inputs::Signals(signals) => Some(lengths(signals.offsets())),
        Inputs::Cohort(cohort) => Some(cohort.sizes().collect()),
        _ => None,
    }
}

/// Of these `examples`, those of each batch.
fn members(
    batches: &[String],
    examples: impl Iterator<Item = usize>,
) -> BTreeMap<&str, Vec<usize>> {
    let mut members = BTreeMap::<&str, Vec<usize>>::new();
    for example in examples {
        members.entry(&batches[example]).or_default().push(example);
    }
    members
}

impl Spread {
    /// That of all of `inputs`, in which an example counts by its weight, whatever its size. `None`
    /// if there are too few rows.
    fn of(inputs: &Inputs, weights: &[f64], run: &Run) -> Result<Option<Self>> {
        let rows = rows_of_examples(inputs).unwrap_or_default();
        if rows.iter().sum::<usize>() < FEWEST_ROWS {
            return Ok(None);
        }
        let of_each_row = |(weight, &rows): (&f64, &usize)| weight / rows as f64;
        let weights: Vec<f64> = weights.iter().zip(&rows).map(of_each_row).collect();
        let columns = ColumnStats::of_columns(inputs, &weights, &run.untracked())?;
        Ok(Some(Self {
            means: columns.iter().map(|column| column.mean).collect(),
            deviations: columns.iter().map(ColumnStats::deviation).collect(),
        }))
    }
}

impl Alignment {
    /// `None` if `data` has no batches, or they cannot be aligned. The labels, as `task` reads them,
    /// only show whether that is safe.
    fn learn(data: &Dataset, task: Task, run: &Run) -> Result<Option<Self>> {
        let Some(batches) = data.batches() else {
            return Ok(None);
        };
        let inputs = data.parts()[0];
        if rows_of_examples(inputs).is_none() {
            let kind = inputs.kind();
            run.note(format!(
                "the batches are not aligned, as {kind} data has no dense columns"
            ));
            return Ok(None);
        }
        let weights = data.weights_or_ones();
        let counted: Vec<usize> = (0..weights.len()).filter(|&it| weights[it] > 0.0).collect();
        if !is_safe(data, &counted, task, run)? {
            return Ok(None);
        }

        let mut names = Vec::new();
        let mut means = Vec::new();
        let mut deviations = Vec::new();
        for (name, examples) in members(batches, counted.into_iter()) {
            let spread = Spread::of(&inputs.select(&examples), &pick(&weights, &examples), run)?;
            if let Some(spread) = spread {
                names.push(name.to_owned());
                means.push(spread.means);
                deviations.push(spread.deviations);
            }
        }
        if names.is_empty() {
            run.warn(format!(
                "the batches are not aligned, as none has {FEWEST_ROWS} examples"
            ));
            return Ok(None);
        }
        let is_category = |column: usize| match inputs {
            Inputs::Dense(matrix) => matrix.iter().all(|row| [0.0, 1.0].contains(&row[column])),
            _ => false,
        };
        Ok(Some(Self {
            names,
            means: Matrix::from_rows(&means)?,
            deviations: Matrix::from_rows(&deviations)?,
            columns: (0..inputs.width()).filter(|&it| !is_category(it)).collect(),
        }))
    }

    /// The inputs of `data` with their batches aligned, and what was learned of them if they could be.
    pub(crate) fn learn_and_apply<'a>(
        data: &'a Dataset,
        task: Task,
        run: &Run,
    ) -> Result<(Cow<'a, Inputs>, Option<Self>)> {
        let Some(alignment) = Self::learn(data, task, run)? else {
            return Ok((Cow::Borrowed(&data.inputs), None));
        };
        let inputs = alignment.apply(&data.inputs, data.batches(), run)?;
        Ok((inputs, Some(alignment)))
    }

    /// `inputs` as they would be in the mean training batch. A batch that training did not have is
    /// measured on its examples among these.
    pub(crate) fn apply<'a>(
        &self,
        inputs: &'a Inputs,
        batches: Option<&[String]>,
        run: &Run,
    ) -> Result<Cow<'a, Inputs>> {
        let Some(batches) = batches else {
            run.warn(message![
                "the training batches were aligned, but these examples name no batch, and are \
                 taken as they are; name their column with ",
                setting("batch")
            ]);
            return Ok(Cow::Borrowed(inputs));
        };
        let Inputs::Named(parts) = inputs else {
            return self.apply_to_main(inputs, batches, run).map(Cow::Owned);
        };
        let (name, main) = &parts[0];
        let mut aligned = vec![(name.clone(), self.apply_to_main(main, batches, run)?)];
        aligned.extend_from_slice(&parts[1..]);
        Ok(Cow::Owned(Inputs::Named(aligned)))
    }

    fn apply_to_main(&self, inputs: &Inputs, batches: &[String], run: &Run) -> Result<Inputs> {
        let width = self.means.columns();
        let rows = rows_of_examples(inputs).unwrap_or_default();
        ensure!(
            inputs.width() == width && rows.len() == batches.len(),
            "the data does not have the columns in which the training batches were aligned"
        );
        let mut of_examples = vec![Corrections::default(); batches.len()];
        for (name, examples) in members(batches, 0..batches.len()) {
            if let Some(spread) = self.spread_of(name, &examples, inputs, run)? {
                let corrections = self.corrections(&spread);
                for example in examples {
                    of_examples[example] = corrections.clone();
                }
            }
        }
        if let Inputs::Cohort(cohort) = inputs {
            return Ok(Inputs::Cohort(Cohort::new(Arc::new(AlignedBags {
                cohort: cohort.clone(),
                sizes: rows,
                corrections: of_examples,
            }))));
        }
        Ok(inputs.map_table(|table, _| {
            let mut table = table.clone();
            let mut start = 0;
            for (rows, corrections) in rows.iter().zip(&of_examples) {
                let end = start + rows * width;
                correct(&mut table.values_mut()[start..end], width, corrections);
                start = end;
            }
            table
        }))
    }

    /// That of the batch `name`, which has these `examples` of `inputs`.
    fn spread_of(
        &self,
        name: &str,
        examples: &[usize],
        inputs: &Inputs,
        run: &Run,
    ) -> Result<Option<Spread>> {
        if let Some(known) = self.names.iter().position(|it| it == name) {
            return Ok(Some(Spread {
                means: self.means.row(known).to_vec(),
                deviations: self.deviations.row(known).to_vec(),
            }));
        }
        let count = examples.len();
        let spread = Spread::of(&inputs.select(examples), &vec![1.0; count], run)?;
        if spread.is_none() {
            run.warn(format!(
                "batch `{name}` is too small to be aligned, and is taken as it is"
            ));
        } else if count < FEWEST_EXAMPLES {
            run.warn(format!(
                "the new batch `{name}` is aligned on only {count} of its examples, which removes \
                 some of what sets them apart; give the whole batch at once"
            ));
        } else {
            run.note(format!(
                "the new batch `{name}` is aligned on its {count} examples, which takes their mix \
                 of labels to be like that of training"
            ));
        }
        Ok(spread)
    }

    fn corrections(&self, spread: &Spread) -> Corrections {
        let correction = |&column: &usize| {
            let mean_of = |matrix: &Matrix| {
                matrix.iter().map(|batch| batch[column]).sum::<f64>() / matrix.rows() as f64
            };
            let from = spread.means[column];
            let deviation = spread.deviations[column];
            let wanted = mean_of(&self.deviations);
            let has_gain = deviation > ROUNDING * from.abs().max(wanted) && wanted > 0.0;
            Correction {
                column,
                from,
                gain: if has_gain { wanted / deviation } else { 1.0 },
                to: mean_of(&self.means),
            }
        };
        self.columns.iter().map(correction).collect()
    }

    pub(crate) fn to_arrays(&self) -> Arrays {
        let mut arrays = Arrays::default();
        arrays.put_texts("batches", &self.names);
        arrays.put_matrix("means", self.means.clone());
        arrays.put_matrix("deviations", self.deviations.clone());
        arrays.put_counts("columns", self.columns.iter().copied());
        arrays
    }

    pub(crate) fn from_arrays(arrays: &Arrays) -> Result<Self> {
        let alignment = Self {
            names: arrays.texts("batches")?,
            means: arrays.matrix("means")?.clone(),
            deviations: arrays.matrix("deviations")?.clone(),
            columns: arrays.counts("columns")?,
        };
        let width = alignment.means.columns();
        for matrix in [&alignment.means, &alignment.deviations] {
            matrix.check_values()?;
            ensure!(
                (matrix.rows(), matrix.columns()) == (alignment.names.len(), width)
                    && !matrix.values().is_empty()
                    && alignment.columns.iter().all(|&column| column < width),
                "the arrays of the batches do not fit each other"
            );
        }
        Ok(alignment)
    }
}

/// Whether enough of the label is left after aligning these `examples`. It warns of what is lost.
fn is_safe(data: &Dataset, examples: &[usize], task: Task, run: &Run) -> Result<bool> {
    let (Some(targets), Some(batches), false) =
        (data.targets(), data.batches(), task == Task::Describe)
    else {
        return Ok(true);
    };
    let batches = numbered(&pick(batches, examples));
    // The share of each class or target, weighted by its variance.
    let mut between = 0.0;
    let mut total = 0.0;
    for values in targets
        .for_task(task)?
        .as_numbers(examples)
        .transposed()
        .iter()
    {
        let (_, deviation) = moments(values.iter().map(|&value| (value, 1.0)));
        if deviation > 0.0 {
            between += deviation.powi(2) * share_between(&batches, values);
            total += deviation.powi(2);
        }
    }
    let share = between / total.max(f64::MIN_POSITIVE);
    let percent = 100.0 * share;
    if share >= RUINOUS_CONFOUNDING {
        run.warn(format!(
            "batch and label are confounded: the batch explains {percent:.0}% of the label. \
             Aligning would remove that too, so the batches are not aligned, and any difference \
             between the labels may be one between batches"
        ));
        return Ok(false);
    }
    if share >= NOTABLE_CONFOUNDING {
        run.warn(format!(
            "batch and label are partly confounded: the batch explains {percent:.0}% of the \
             label, and aligning the batches removes that part of the signal too"
        ));
    }
    Ok(true)
}

/// Bags that are corrected as they are read.
struct AlignedBags {
    cohort: Cohort,
    sizes: Vec<usize>,
    corrections: Vec<Corrections>,
}

impl BagSource for AlignedBags {
    fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    fn dim(&self) -> usize {
        self.cohort.dim()
    }

    fn stream(&self, bag: usize, take: &mut ChunkSink<'_>) -> Result<()> {
        self.cohort.stream(bag, &mut |mut points, weights| {
            correct(points.values_mut(), self.dim(), &self.corrections[bag]);
            take(points, weights)
        })
    }

    fn fingerprint(&self, bag: usize) -> Option<String> {
        let as_read = self.cohort.fingerprint(bag)?;
        Some(format!("{as_read} {:?}", self.corrections[bag]))
    }
}
