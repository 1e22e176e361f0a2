//! Cells to numbers: missing values, and text as categories.

use mercer::data::Matrix;
use mercer::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::columns::Pick;
use crate::error::{counted, listed, quoted};
use crate::job::{self, Job};
use crate::labels::warn_of_twins;
use crate::limits;
use crate::settings::Missing;
use crate::table::{Row, Table, is_missing};

/// The cure for a missing value.
pub(crate) const CURE: &str = "fill it in, or give --missing drop or --missing impute";

/// What becomes of a missing value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gaps {
    /// It stays, as NaN.
    Kept,
    Handled(Missing),
}

impl Gaps {
    pub(super) fn of(job: &Job) -> Self {
        Self::Handled(job.settings.missing.unwrap_or(Missing::Refuse))
    }
}

struct Feature {
    column: usize,
    name: String,
    /// For a text column, the code of each category in the order met.
    levels: Option<FxHashMap<String, usize>>,
}

/// Columns to be read as numbers.
pub(super) struct Features {
    list: Vec<Feature>,
    gaps: Gaps,
    /// Whether a column may be text.
    encodes: bool,
}

impl Features {
    pub(super) fn numbers(picks: Vec<Pick>, gaps: Gaps) -> Self {
        let list = picks
            .into_iter()
            .map(|(column, name)| Feature {
                column,
                name,
                levels: None,
            })
            .collect();
        Self {
            list,
            gaps,
            encodes: false,
        }
    }

    /// Columns that are mostly text become categories, unless they are names, which `per_example` rows can show.
    pub(super) fn with_text(
        picks: Vec<Pick>,
        table: &Table,
        per_example: bool,
        job: &Job,
    ) -> Result<Self> {
        let mut list = Vec::new();
        for (column, name) in picks {
            let filled = || {
                table
                    .sample()
                    .filter(|row| !row.number(column).is_ok_and(f64::is_nan))
            };
            let is_text = match &job.earlier {
                Some(earlier) => earlier.levels.contains_key(&name),
                None if job
                    .settings
                    .categorical
                    .iter()
                    .any(|each| each.to_lowercase() == name.to_lowercase()) =>
                {
                    true
                }
                None if 2 * filled().filter(|row| row.is_numeric(column)).count()
                    >= filled().count() =>
                {
                    false
                }
                None => {
                    let distinct = filled()
                        .map(|row| row.bytes(column))
                        .collect::<FxHashSet<_>>()
                        .len();
                    if let Some(row) = filled()
                        .next()
                        .filter(|_| filled().all(|row| is_quantity(&row.text(column))))
                    {
                        let cure =
                            "keep only the number, or give --categorical or --drop for the column";
                        let why = format!(
                            "{} is a number with a unit or sign; {cure}",
                            quoted(&row.text(column))
                        );
                        ensure!(
                            distinct <= 5 && 2 * distinct <= filled().count(),
                            "{}",
                            row.error(column, &why)
                        );
                    }
                    if per_example && distinct > 10 && 2 * distinct > filled().count() {
                        let why = "as its text seldom repeats; give --id, --text or --categorical to use it";
                        job.warn(&format!("left out the column {}, {why}", quoted(&name)));
                        job.learn().left_out.push(name);
                        continue;
                    }
                    true
                }
            };
            list.push(Feature {
                column,
                name,
                levels: is_text.then(FxHashMap::default),
            });
        }
        ensure!(
            !list.is_empty(),
            "no column holds numbers or categories; for strings, name the column with --text"
        );
        Ok(Self {
            list,
            gaps: Gaps::of(job),
            encodes: true,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// The names of the columns before encoding.
    pub(super) fn names(&self) -> Vec<String> {
        self.list
            .iter()
            .map(|feature| feature.name.clone())
            .collect()
    }

    /// Appends the row's numbers and category codes, and says whether the row is to be kept.
    pub(super) fn push(&mut self, row: Row, out: &mut Vec<f64>) -> Result<bool> {
        for Feature { column, levels, .. } in &mut self.list {
            let value = match levels {
                None => row.number(*column).map_err(|error| {
                    match self.encodes && !row.is_numeric(*column) {
                        true => Error::data(format!("{error}, or give --categorical for it")),
                        false => error,
                    }
                })?,
                Some(_) if is_missing(row.bytes(*column)) => f64::NAN,
                Some(levels) => {
                    let (text, next) = (row.text(*column), levels.len());
                    levels
                        .get(&*text)
                        .copied()
                        .unwrap_or_else(|| *levels.entry(text.into()).or_insert(next))
                        as f64
                }
            };
            if value.is_nan() {
                match self.gaps {
                    Gaps::Handled(Missing::Refuse) => return Err(row.missing(*column, CURE)),
                    Gaps::Handled(Missing::Drop) => return Ok(false),
                    Gaps::Handled(Missing::Impute) | Gaps::Kept => {}
                }
            }
            out.push(value);
        }
        Ok(true)
    }

    /// Fills in what is missing, and gives each category a column of 0 and 1. Returns the new columns' names too.
    pub(super) fn finish(self, mut values: Vec<f64>, job: &Job) -> Result<(Matrix, Vec<String>)> {
        let (width, rows) = (self.len(), values.len() / self.len());
        let (mut names, mut spans, mut filled) = (Vec::new(), Vec::new(), 0);
        for (place, feature) in self.list.iter().enumerate() {
            let levels = feature.categories(job)?;
            let (start, count) = (names.len(), levels.as_ref().map(|levels| levels.0.len()));
            match &levels {
                None => names.push(feature.name.clone()),
                Some((levels, codes)) => {
                    names.extend(
                        levels
                            .iter()
                            .map(|level| format!("{}={level}", feature.name)),
                    );
                    let known = values[place..]
                        .iter_mut()
                        .step_by(width)
                        .filter(|code| !code.is_nan());
                    known.for_each(|code| *code = codes[*code as usize] as f64);
                }
            }
            if self.gaps == Gaps::Handled(Missing::Impute) {
                let known = values[place..]
                    .iter()
                    .step_by(width)
                    .copied()
                    .filter(|value| !value.is_nan());
                let fill = fill(&feature.name, typical(known, count), job)?;
                let gaps = values[place..]
                    .iter_mut()
                    .step_by(width)
                    .filter(|value| value.is_nan());
                filled += gaps.map(|value| *value = fill).count();
            }
            spans.push((start, count));
        }
        if filled > 0 {
            job.warn(&format!("filled in {}", counted(filled, "missing value")));
        }
        if spans.iter().any(|span| span.1.is_some()) {
            job::afford(rows * names.len(), job.context)?;
            let codes = std::mem::replace(&mut values, vec![0.0; rows * names.len()]);
            for (row, out) in codes
                .chunks_exact(width)
                .zip(values.chunks_exact_mut(names.len()))
            {
                for (&value, &(start, count)) in row.iter().zip(&spans) {
                    match count {
                        None => out[start] = value,
                        Some(count) if (value as usize) < count => {
                            out[start + value as usize] = 1.0
                        }
                        Some(_) => {}
                    }
                }
            }
        }
        Ok((Matrix::new(rows, names.len(), values)?, names))
    }
}

impl Feature {
    /// The categories, and the place among them of each code. A new category's place is past the end.
    fn categories(&self, job: &Job) -> Result<Option<(Vec<String>, Vec<usize>)>> {
        let Some(met) = &self.levels else {
            return Ok(None);
        };
        let (name, mut own) = (quoted(&self.name), met.keys().cloned().collect::<Vec<_>>());
        own.sort_unstable();
        let levels = if let Some(levels) = job
            .earlier
            .as_ref()
            .and_then(|earlier| earlier.levels.get(&self.name))
        {
            own.retain(|level| !levels.contains(level));
            if !own.is_empty() {
                job.warn(&format!(
                    "column {name} has new categories, which match none in training: {}",
                    listed(&own)
                ));
            }
            levels.clone()
        } else {
            let (count, most) = (own.len(), limits::LEVELS);
            ensure!(
                count <= most,
                "column {name} has {count} categories, over the limit of {most}; --drop it"
            );
            job.note(&format!(
                "encoded the text column {name} as a column of 0 and 1 for each of {}",
                listed(&own)
            ));
            warn_of_twins("categories", own.iter().map(String::as_str), job);
            own
        };
        ensure!(!levels.is_empty(), "column {name} is empty; --drop it");
        let mut codes = vec![levels.len(); met.len()];
        levels
            .iter()
            .zip(0..)
            .filter_map(|(level, place)| Some((met.get(level)?, place)))
            .for_each(|(&code, place)| {
                codes[code] = place;
            });
        job.learn().levels.insert(self.name.clone(), levels.clone());
        Ok(Some((levels, codes)))
    }
}

/// The mean of numbers, or the most common of so many `categories`.
fn typical(known: impl Iterator<Item = f64>, categories: Option<usize>) -> Option<f64> {
    let Some(categories) = categories else {
        let (count, sum) = known.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
        return (count > 0.0).then(|| sum / count);
    };
    let mut counts = vec![0_usize; categories + 1];
    known.for_each(|code| counts[code as usize] += 1);
    (0..categories)
        .rev()
        .max_by_key(|&code| counts[code])
        .map(|code| code as f64)
}

/// What stands in for a missing value of a column: what did in the earlier data, or else its `own` typical value.
pub(crate) fn fill(name: &str, own: Option<f64>, job: &Job) -> Result<f64> {
    let Some(fill) = job
        .earlier
        .as_ref()
        .and_then(|earlier| earlier.fills.get(name).copied())
        .or(own)
    else {
        bail!(
            "column {} is empty, so nothing can be imputed; --drop it",
            quoted(name)
        );
    };
    job.learn().fills.insert(name.to_owned(), fill);
    Ok(fill)
}

/// Whether the text is like `1.5 kg`, `$20`, `12%` or `(3.5)`.
fn is_quantity(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let unit = text.trim_start_matches(|c: char| c.is_numeric() || ".,".contains(c));
    unit.len() < text.len()
        && !unit.contains(|c: char| c.is_ascii_digit())
        && unit.chars().count() <= 8
}
