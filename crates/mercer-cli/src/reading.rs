//! The flags that say how to read data.

use mercer::{Model, Result};
use mercer_io::ReadOptions;

/// Each flag goes to [`ReadOptions::set`] under its own name, so that every front end parses it
/// alike.
#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Reading data", about = None, long_about = None)]
pub(crate) struct ReadArgs {
    /// What one example is: distribution, histogram, signal, vector, string, graph, tree, molecule
    /// or precomputed [default: guessed]
    #[arg(long)]
    kind: Option<String>,
    /// The column that names the examples [default: id]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// The column to predict, or several columns of numbers [default: label]
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// A separate file of labels: a table with `id,label`, or one label for each example in order
    #[arg(long, value_name = "FILE")]
    labels: Option<String>,
    /// The column with a signal's axis, as numbers or dates [default: t or time]
    #[arg(long, value_name = "COLUMN")]
    time: Option<String>,
    /// The column with each point's weight
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// The column with each example's weight
    #[arg(long, value_name = "COLUMN")]
    example_weight: Option<String>,
    /// The column that is 1 where an event was seen and 0 where censored; the label is then the time
    #[arg(long, value_name = "COLUMN")]
    event: Option<String>,
    /// The column with a unit, such as a donor, that no fold may split
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The column with each example's run, plate or site; the batches' columns are then aligned
    #[arg(long, value_name = "COLUMN")]
    batch: Option<String>,
    /// Only `evaluate` has flags for these two.
    #[arg(skip)]
    pub(crate) folds_by: Option<String>,
    #[arg(skip)]
    pub(crate) ordered_by: Option<String>,
    /// The column with each string or tree [default: text]
    #[arg(long, value_name = "COLUMN")]
    text: Option<String>,
    /// The column with each molecule, as SMILES [default: smiles]
    #[arg(long, value_name = "COLUMN")]
    smiles: Option<String>,
    /// The column of a sample sheet with each example's file [default: file]
    #[arg(long, value_name = "COLUMN")]
    file: Option<String>,
    /// The value columns to use, or FCS channels by name or marker [default: all]
    #[arg(long, value_name = "A,B,...")]
    columns: Vec<String>,
    /// Value columns to leave out
    #[arg(long, value_name = "A,B,...")]
    drop: Vec<String>,
    /// Columns that describe a whole example, such as age, taken as a second input named
    /// `covariates`
    #[arg(long, value_name = "A,B,...")]
    covariates: Vec<String>,
    /// Columns to encode as categories, whatever they hold
    #[arg(long, value_name = "A,B,...")]
    categorical: Vec<String>,
    /// What to do with missing values: refuse, drop (the row) or impute (the column's mean)
    /// [default: fill in and mark them in a table; gaps in signals; refuse in points]
    #[arg(long, value_name = "HOW")]
    missing: Option<String>,
    /// The letter case of strings: keep, upper or lower
    /// [default: upper for DNA and FASTA, else keep]
    #[arg(long, value_name = "HOW")]
    case: Option<String>,

    /// What separates cells: one character, `tab` or `space` [default: guessed]
    #[arg(long, value_name = "CHAR", help_heading = DIALECT)]
    delimiter: Option<String>,
    /// The decimal mark: point or comma [default: guessed]
    #[arg(long, value_name = "MARK", help_heading = DIALECT)]
    decimal: Option<String>,
    /// The text encoding, such as shift_jis [default: UTF-8, UTF-16 or Windows-1252]
    #[arg(long, value_name = "NAME", help_heading = DIALECT)]
    encoding: Option<String>,
    /// Whether double quotes enclose cells [default: yes]
    #[arg(long, value_name = "yes|no", help_heading = DIALECT)]
    quotes: Option<String>,
    /// The number of lines above the header [default: guessed]
    #[arg(long, value_name = "N", help_heading = DIALECT)]
    skip: Option<String>,
    /// Whether the first row names the columns; if not, they are x1, x2, ... [default: guessed]
    #[arg(long, value_name = "yes|no", help_heading = DIALECT)]
    header: Option<String>,
    /// The worksheet of a workbook [default: the one with the most cells]
    #[arg(long, value_name = "NAME", help_heading = DIALECT)]
    worksheet: Option<String>,
    /// How to read 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER", help_heading = DIALECT)]
    dates: Option<String>,

    /// Compensate each FCS file with its own spillover matrix
    #[arg(long, conflicts_with = "spillover", help_heading = CYTOMETRY)]
    compensate: bool,
    /// Compensate with the spillover matrix in this table, whose header names the channels
    #[arg(long, value_name = "FILE", help_heading = CYTOMETRY)]
    spillover: Option<String>,
    /// Replace x by arcsinh(x / cofactor): `150` for all columns, or `150,CD3=500,FSC-A=none`
    #[arg(long, value_name = "COFACTOR", help_heading = CYTOMETRY)]
    arcsinh: Vec<String>,
    /// Keep at most this many points of each example, drawn with --seed
    #[arg(long, value_name = "N", help_heading = CYTOMETRY)]
    subsample: Option<String>,
}

// Headings of the help.
const DIALECT: &str = "How a table is written";
const CYTOMETRY: &str = "Cytometry and other points";

impl ReadArgs {
    /// The options that the flags stand for.
    pub(crate) fn options(&self) -> Result<ReadOptions> {
        let single = [
            ("kind", &self.kind),
            ("id", &self.id),
            ("label", &self.label),
            ("labels", &self.labels),
            ("time", &self.time),
            ("weight", &self.weight),
            ("example-weight", &self.example_weight),
            ("event", &self.event),
            ("group", &self.group),
            ("batch", &self.batch),
            ("fold-column", &self.folds_by),
            ("order", &self.ordered_by),
            ("text", &self.text),
            ("smiles", &self.smiles),
            ("file", &self.file),
            ("missing", &self.missing),
            ("case", &self.case),
            ("delimiter", &self.delimiter),
            ("decimal", &self.decimal),
            ("encoding", &self.encoding),
            ("quotes", &self.quotes),
            ("skip", &self.skip),
            ("header", &self.header),
            ("worksheet", &self.worksheet),
            ("dates", &self.dates),
            ("spillover", &self.spillover),
            ("subsample", &self.subsample),
        ];
        let lists = [
            ("columns", &self.columns),
            ("drop", &self.drop),
            ("covariates", &self.covariates),
            ("categorical", &self.categorical),
            ("arcsinh", &self.arcsinh),
        ];
        let mut options = ReadOptions::default();
        for (name, value) in single {
            if let Some(value) = value {
                options.set(name, value)?;
            }
        }
        for (name, values) in lists {
            if !values.is_empty() {
                options.set(name, &values.join(","))?;
            }
        }
        if self.compensate {
            options.set("compensate", "yes")?;
        }
        Ok(options)
    }

    /// The options that read new data as the training data of `model` was read. Flags win.
    pub(crate) fn options_for_model(&self, model: &Model) -> Result<ReadOptions> {
        Ok(self
            .options()?
            .like(model.kind(), model.columns(), model.recipe()))
    }
}
