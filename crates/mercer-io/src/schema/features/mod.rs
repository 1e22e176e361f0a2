//! Cells to numbers: missing values, and text as categories.

mod content;
mod value_column;

use std::ops::Range;

use mercer::data::{Dataset, Matrix};
use mercer::{Error, Result, message, setting};
use rustc_hash::FxHashMap;

use self::content::{Content, content_of};
pub(crate) use self::value_column::ValueColumn;
use super::columns::NamedColumn;
use super::labels::warn_of_similar_spellings;
use crate::job::Job;
use crate::limits;
use crate::readers::table::{Row, Table, is_missing};
use crate::settings::Missing;
use crate::wording::{counted, listed, missing_value_cure, quoted};

/// What becomes of a missing value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gaps {
    /// It stays, as NaN.
    Kept,
    Handled(Missing),
}

impl Gaps {
    pub(crate) fn of(job: &Job) -> Self {
        Self::Handled(job.settings.missing.unwrap_or(Missing::Refuse))
    }
}

/// Columns to be read as numbers.
pub(crate) struct Features {
    features: Vec<Feature>,
    gaps: Gaps,
    /// Whether a column could have been a category.
    allows_text: bool,
}

struct Feature {
    column: NamedColumn,
    /// For a text column, the code of each category, in the order met.
    codes: Option<FxHashMap<String, usize>>,
}

/// Features with their gaps filled and their categories spread over columns of 0 and 1.
pub(crate) struct Encoded {
    pub(crate) matrix: Matrix,
    pub(crate) names: Vec<String>,
    pub(crate) preparations: Vec<Preparation>,
}

/// What was learned from all rows to make one feature's columns. Cross-validation has to learn it
/// again, from the training rows of each fold.
pub(crate) struct Preparation {
    pub(crate) columns: Range<usize>,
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
            codes: None,
        };
        Self {
            features: columns.into_iter().map(feature).collect(),
            gaps,
            allows_text: false,
        }
    }

    /// Columns that are mostly text become categories. If `rows_are_examples`, text that seldom
    /// repeats is taken to be names, and is left out.
    pub(crate) fn with_categories(
        columns: Vec<NamedColumn>,
        table: &Table,
        rows_are_examples: bool,
        job: &Job,
    ) -> Result<Self> {
        let mut features = Vec::new();
        for column in columns {
            let codes = match content_of(&column, table, job)? {
                Content::Numbers => None,
                Content::Names if rows_are_examples => {
                    leave_out(column.name, job);
                    continue;
                }
                Content::Categories | Content::Names => Some(FxHashMap::default()),
            };
            features.push(Feature { column, codes });
        }
        ensure!(
            !features.is_empty(),
            "no column holds numbers or categories; for strings, name the column with ",
            setting("text")
        );
        Ok(Self {
            features,
            gaps: Gaps::of(job),
            allows_text: true,
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.features.len()
    }

    /// The names of the columns before encoding.
    pub(crate) fn names(&self) -> Vec<String> {
        let features = self.features.iter();
        features.map(|it| it.column.name.clone()).collect()
    }

    /// The columns of the table that are not read as categories.
    pub(crate) fn numeric_columns(&self) -> Vec<usize> {
        let numeric = self.features.iter().filter(|it| it.codes.is_none());
        numeric.map(|it| it.column.index).collect()
    }

    /// Appends the row's numbers and category codes, and says whether the row is to be kept.
    pub(crate) fn push(&mut self, row: Row, out: &mut Vec<f64>) -> Result<bool> {
        for feature in &mut self.features {
            let column = feature.column.index;
            let value = match &mut feature.codes {
                None => match row.number(column) {
                    Ok(value) => value,
                    Err(error) if self.allows_text && !row.is_numeric(column) => {
                        return Err(suggest_categories(&error));
                    }
                    Err(error) => return Err(error),
                },
                Some(_) if is_missing(row.bytes(column)) => f64::NAN,
                Some(codes) => code_of(&row.text(column), codes) as f64,
            };
            if value.is_nan() {
                match self.gaps {
                    Gaps::Handled(Missing::Refuse) => {
                        return Err(row.missing(column, missing_value_cure()));
                    }
                    Gaps::Handled(Missing::Drop) => return Ok(false),
                    Gaps::Handled(Missing::Impute) | Gaps::Kept => {}
                }
            }
            out.push(value);
        }
        Ok(true)
    }

    /// Encodes the `values` that [`Self::push`] gave.
    pub(crate) fn encode(self, mut values: Vec<f64>, job: &Job) -> Result<Encoded> {
        let width = self.len();
        let rows = values.len() / width;
        let mut names = Vec::new();
        let mut preparations = Vec::new();
        for (index, feature) in self.features.iter().enumerate() {
            let name = &feature.column.name;
            let first = names.len();
            let mut column = ValueColumn {
                values: &mut values[index..],
                stride: width,
            };
            let mut level_count = None;
            if let Some(codes) = &feature.codes {
                let levels = levels_of(name, codes, job)?;
                column.recode(codes, &levels);
                names.extend(levels.iter().map(|level| format!("{name}={level}")));
                level_count = Some(levels.len());
            } else {
                names.push(name.clone());
            }
            let mut imputed_rows = Vec::new();
            if self.gaps == Gaps::Handled(Missing::Impute) {
                let typical = match level_count {
                    Some(count) => column.mode(count),
                    None => column.mean(),
                };
                imputed_rows = column.fill_gaps(learn_fill(name, typical, job)?);
            }
            preparations.push(Preparation {
                columns: first..names.len(),
                is_category: level_count.is_some(),
                imputed_rows,
            });
        }
        let imputed: usize = preparations.iter().map(|it| it.imputed_rows.len()).sum();
        if imputed > 0 {
            job.warn(format!("filled in {}", counted(imputed, "missing value")));
        }
        if preparations.iter().any(|it| it.is_category) {
            limits::check_memory(rows * names.len(), job.context)?;
            values = one_hot(&values, &preparations, names.len());
        }
        preparations.retain(|it| it.is_category || !it.imputed_rows.is_empty());
        Ok(Encoded {
            matrix: Matrix::new(rows, names.len(), values)?,
            names,
            preparations,
        })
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

fn leave_out(name: String, job: &Job) {
    job.warn(message![
        "left out the column ",
        quoted(&name),
        ", as its text seldom repeats; give ",
        setting("id"),
        ", ",
        setting("text"),
        " or ",
        setting("categorical"),
        " to use it"
    ]);
    job.learn().left_out.push(name);
}

#[cold]
fn suggest_categories(error: &Error) -> Error {
    let cure = message![", or give ", setting("categorical"), " for it"];
    Error::data(error.message().clone().then(cure))
}

fn code_of(category: &str, codes: &mut FxHashMap<String, usize>) -> usize {
    if let Some(&code) = codes.get(category) {
        return code;
    }
    let code = codes.len();
    codes.insert(category.to_owned(), code);
    code
}

/// The categories that get a column each: those of the earlier data, or else those met, sorted.
fn levels_of(name: &str, codes: &FxHashMap<String, usize>, job: &Job) -> Result<Vec<String>> {
    let column = quoted(name);
    let mut met: Vec<String> = codes.keys().cloned().collect();
    met.sort_unstable();
    let levels = if let Some(levels) = job.earlier.as_ref().and_then(|it| it.levels.get(name)) {
        met.retain(|level| !levels.contains(level));
        if !met.is_empty() {
            job.warn(format!(
                "column {column} has new categories, which match none in training: {}",
                listed(&met)
            ));
        }
        levels.clone()
    } else {
        let count = met.len();
        let limit = limits::CATEGORIES;
        ensure!(
            count <= limit,
            "column {column} has {count} categories, over the limit of {limit}; ",
            setting("drop"),
            " it"
        );
        job.note(format!(
            "encoded the text column {column} as a column of 0 and 1 for each of {}",
            listed(&met)
        ));
        warn_of_similar_spellings("categories", met.iter().map(String::as_str), job);
        met
    };
    if levels.is_empty() {
        bail!("column {column} is empty; ", setting("drop"), " it");
    }
    job.learn().levels.insert(name.to_owned(), levels.clone());
    Ok(levels)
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

/// Spreads rows with a value for each of `features` over `width` columns. A new category gets a 0
/// in all of its columns.
fn one_hot(values: &[f64], features: &[Preparation], width: usize) -> Vec<f64> {
    let rows = values.chunks_exact(features.len());
    let mut encoded = vec![0.0; rows.len() * width];
    for (row, out) in rows.zip(encoded.chunks_exact_mut(width)) {
        for (&value, feature) in row.iter().zip(features) {
            let columns = &mut out[feature.columns.clone()];
            if !feature.is_category {
                columns[0] = value;
            } else if let Some(indicator) = columns.get_mut(value as usize) {
                *indicator = 1.0;
            }
        }
    }
    encoded
}
