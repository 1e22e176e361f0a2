//! Cells to numbers.
//!
//! [`Features::push`] keeps one number for each cell: its value, or a code for its text. Once all
//! rows are in, [`Features::encode`] gives each column a [`Role`], and turns it into the columns
//! that a learner sees.

mod cells;
mod column;
mod dates;
mod encoder;
mod indicators;
mod listing;
mod quantities;
mod role;
mod texts;
mod value_column;

use std::ops::Range;

use mercer::data::{Dataset, Matrix};
use mercer::{Result, setting};

use self::cells::Cells;
use self::role::{FEW_CATEGORIES, Role, is_listed};
use self::texts::Dictionary;
pub(crate) use self::value_column::ValueColumn;
use super::columns::NamedColumn;
use crate::job::Job;
use crate::readers::moment::Moment;
use crate::readers::table::{Row, Table, is_missing};
use crate::settings::{DecimalMark, Missing};
use crate::wording::{missing_value_cure, quoted};

/// What becomes of a missing value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gaps {
    /// It stays, as NaN.
    Kept,
    /// It is filled in, and a further column of 0 and 1 says so.
    Marked,
    Handled(Missing),
}

impl Gaps {
    /// For points and bins.
    pub(crate) fn of(job: &Job) -> Self {
        Self::Handled(job.settings.missing.unwrap_or(Missing::Refuse))
    }

    /// For values that describe a whole example.
    pub(crate) fn of_examples(job: &Job) -> Self {
        let can_fill = job.earlier.as_ref().is_none_or(|it| it.has_all_fills);
        match job.settings.missing {
            None if can_fill => Self::Marked,
            // That training dropped its incomplete rows is no reason to leave one unpredicted.
            Some(Missing::Drop) if can_fill && !job.is_given("missing") => Self::Marked,
            _ => Self::of(job),
        }
    }

    pub(crate) fn are_filled(self) -> bool {
        matches!(self, Self::Marked | Self::Handled(Missing::Impute))
    }
}

/// What a set of columns is read as.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Nothing but numbers, all of which are kept.
    Numbers,
    /// The examples themselves, with roles.
    Vectors,
    /// A further input, with roles. All its columns may be left out.
    Covariates,
}

/// Columns to be read as numbers.
pub(crate) struct Features {
    features: Vec<Feature>,
    gaps: Gaps,
    purpose: Purpose,
    decimal_mark: Option<DecimalMark>,
}

struct Feature {
    column: NamedColumn,
    /// Present once the column is known to need it. The box keeps a wide row's features in the cache.
    dictionary: Option<Box<Dictionary>>,
    /// Whether its gaps can cost a row. Those among names and remarks cannot.
    is_required: bool,
    /// Whether it is left out if it is a constant, a counter or a numeric id.
    may_be_left_out: bool,
}

/// Features with their gaps filled and their text turned into numbers.
pub(crate) struct Encoded {
    pub(crate) matrix: Matrix,
    pub(crate) names: Vec<String>,
    /// For each of those, the column of the table that it was made from.
    pub(crate) sources: Vec<String>,
    pub(crate) preparations: Vec<Preparation>,
}

/// What was learned from all rows to make some columns. Cross-validation has to learn it again,
/// from the training rows of each fold.
pub(crate) struct Preparation {
    pub(crate) columns: Range<usize>,
    /// Whether they are columns of 0 and 1.
    pub(crate) is_category: bool,
    /// The rows that were filled in, in rising order.
    pub(crate) imputed_rows: Vec<usize>,
}

impl Features {
    /// No columns at all, for a table whose rows only describe examples.
    pub(crate) fn none() -> Self {
        Self::numeric(Vec::new(), Gaps::Kept)
    }

    pub(crate) fn numeric(columns: Vec<NamedColumn>, gaps: Gaps) -> Self {
        let feature = |column| Feature {
            column,
            dictionary: None,
            is_required: true,
            may_be_left_out: false,
        };
        Self {
            features: columns.into_iter().map(feature).collect(),
            gaps,
            purpose: Purpose::Numbers,
            decimal_mark: None,
        }
    }

    /// Columns that may hold anything. Only in a table that `is_labelled` is a column of numbers
    /// ever left out: elsewhere a counter may be an axis, and a constant the normal state.
    pub(crate) fn with_roles(
        columns: Vec<NamedColumn>,
        purpose: Purpose,
        table: &Table,
        is_labelled: bool,
        job: &Job,
    ) -> Self {
        let settings = &job.settings;
        let inputs: Vec<String> = job.named_inputs().into_iter().map(Into::into).collect();
        let mut features = Self::numeric(columns, Gaps::of_examples(job));
        for feature in &mut features.features {
            let NamedColumn { index, ref name } = feature.column;
            let known_role = job.earlier.as_ref().map(|it| Role::recall(name, it));
            let is_text = match &known_role {
                Some(role) => !matches!(role, Role::Number { .. }),
                None => is_listed(name, &settings.categorical),
            };
            if is_text || Dictionary::is_needed(index, table) {
                feature.dictionary = Some(Box::default());
                feature.is_required = match known_role {
                    Some(role) => !matches!(role, Role::FreeText { .. }),
                    None => is_text || !seems_to_hold_names(index, table),
                };
            }
            let is_asked_for = match purpose {
                Purpose::Covariates => {
                    is_listed(name, &settings.covariates) || is_listed(name, &inputs)
                }
                _ => !settings.columns.is_empty(),
            };
            feature.may_be_left_out = is_labelled && !is_asked_for;
        }
        Self {
            purpose,
            decimal_mark: table.header.decimal_mark,
            ..features
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.features.len()
    }

    /// The names of the columns before encoding.
    pub(crate) fn names(&self) -> Vec<String> {
        let features = self.features.iter();
        features.map(|it| it.column.name.clone()).collect()
    }

    /// The columns of the table whose spelling is not needed.
    pub(crate) fn numeric_columns(&self) -> Vec<usize> {
        let numeric = self.features.iter().filter(|it| it.dictionary.is_none());
        numeric.map(|it| it.column.index).collect()
    }

    /// Appends the row's numbers and codes to those of the rows before it, and says whether the row
    /// is to be kept.
    pub(crate) fn push(&mut self, row: Row, out: &mut Vec<f64>) -> Result<bool> {
        let width = self.len();
        for (place, feature) in self.features.iter_mut().enumerate() {
            let column = feature.column.index;
            let value = match &mut feature.dictionary {
                None => match row.number(column) {
                    Ok(value) => value,
                    Err(_) if self.purpose != Purpose::Numbers && !row.is_numeric(column) => {
                        let earlier = out.iter_mut().skip(place).step_by(width);
                        let dictionary = feature
                            .dictionary
                            .insert(Box::new(Dictionary::of_numbers(earlier)));
                        dictionary.code(row, column) as f64
                    }
                    Err(error) => return Err(error),
                },
                Some(_) if is_missing(row.bytes(column)) => f64::NAN,
                Some(dictionary) => dictionary.code(row, column) as f64,
            };
            if value.is_nan() && feature.is_required {
                match self.gaps {
                    Gaps::Handled(Missing::Refuse) => {
                        return Err(row.missing(column, missing_value_cure()));
                    }
                    Gaps::Handled(Missing::Drop) => return Ok(false),
                    Gaps::Handled(Missing::Impute) | Gaps::Marked | Gaps::Kept => {}
                }
            }
            out.push(value);
        }
        Ok(true)
    }

    /// Encodes the `values` that [`Self::push`] gave.
    pub(crate) fn encode(self, values: Vec<f64>, job: &Job) -> Result<Encoded> {
        if self.purpose == Purpose::Numbers && !self.gaps.are_filled() {
            return Ok(Encoded {
                matrix: Matrix::new(values.len() / self.len(), self.len(), values)?,
                names: self.names(),
                sources: self.names(),
                preparations: Vec::new(),
            });
        }
        Cells::new(self, values).encode(job)
    }
}

impl Encoded {
    /// The columns of the table that were not left out.
    pub(crate) fn used_columns(&self) -> Vec<String> {
        let mut columns = self.sources.clone();
        columns.dedup();
        columns
    }
}

impl Preparation {
    /// The same, for columns that come after `offset` others.
    pub(super) fn shifted(self, offset: usize) -> Self {
        let columns = self.columns.start + offset..self.columns.end + offset;
        Self { columns, ..self }
    }

    /// Follows the rows to a matrix that holds these `old_rows`, in this order.
    pub(crate) fn follow_rows(&mut self, old_rows: &[usize]) {
        let was_imputed = |&row: &usize| self.imputed_rows.binary_search(&old_rows[row]).is_ok();
        self.imputed_rows = (0..old_rows.len()).filter(was_imputed).collect();
    }

    pub(super) fn declare(&self, data: Dataset) -> Result<Dataset> {
        if self.is_category {
            data.with_category(self.columns.clone(), &self.imputed_rows)
        } else {
            data.with_imputed(self.columns.start, &self.imputed_rows)
        }
    }
}

/// Whether the first rows of a column hold text that seldom repeats, and is no date.
fn seems_to_hold_names(column: usize, table: &Table) -> bool {
    let known = || table.sample().filter(|row| !is_missing(row.bytes(column)));
    let is_name =
        |row: &Row| !row.is_numeric(column) && Moment::parse_cell(&row.text(column)).is_none();
    let distinct = table.distinct_in_sample(column);
    distinct > FEW_CATEGORIES
        && 2 * distinct > known().count()
        && 2 * known().filter(is_name).count() > distinct
}

/// What stands in for a missing value of a column: what did in the earlier data, or else the
/// column's `typical` value.
pub(crate) fn learn_fill(name: &str, typical: Option<f64>, job: &Job) -> Result<f64> {
    let earlier = job.earlier.as_ref().and_then(|it| it.fills.get(name));
    let Some(fill) = earlier.copied().or(typical) else {
        bail!(
            "column ",
            quoted(name),
            " is empty, so nothing can be imputed; ",
            setting("drop"),
            " it"
        );
    };
    job.learn().fills.insert(name.to_owned(), fill);
    Ok(fill)
}
