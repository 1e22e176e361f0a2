//! The columns of numbers that a column's role makes of it.

use mercer::{Error, Result, message, setting};

use super::column::{Column, decode};
use super::dates::Moments;
use super::role::{FEW_REMARKS, Role};
use super::texts::{Text, present, rows_with};
use super::{Gaps, indicators, learn_fill, quantities};
use crate::job::Job;
use crate::recipe::Cycle;
use crate::schema::labels::warn_of_similar_spellings;
use crate::wording::{counted, listed, quoted};

/// What stands in a column's name for being missing. No category is spelled so.
const MISSING: &str = "NA";

/// How a column's values become columns of numbers.
pub(super) struct Encoder {
    /// The names of those columns.
    pub(super) names: Vec<String>,
    pub(super) form: Form,
    /// The rows whose value is missing, in rising order.
    pub(super) gap_rows: Vec<usize>,
    /// Whether the last of the columns is 1 in those rows.
    pub(super) marks_gaps: bool,
}

pub(super) enum Form {
    /// The number itself, then a sine and a cosine for each cycle.
    Number {
        /// The number of each code, if the values are codes.
        of_code: Option<Vec<f64>>,
        cycles: Vec<Cycle>,
        /// What each column holds in a gap.
        fills: Vec<f64>,
    },
    /// Columns of 0 and 1.
    Indicators {
        /// Those that are 1, for each code.
        of_code: Vec<Vec<usize>>,
        /// The one that is 1 in a gap. Only models of release 0.1 have it.
        fill: Option<usize>,
    },
}

impl Column<'_> {
    fn texts(&self) -> &[Text] {
        self.texts.unwrap_or_default()
    }

    /// `None` for a column that is left out.
    pub(super) fn encoder(&self, role: &Role, gaps: Gaps, job: &Job) -> Result<Option<Encoder>> {
        let texts = self.texts();
        let mut encoder = match role {
            Role::LeftOut(_) => return Ok(None),
            Role::Number { unit } => {
                let of_code = self.numbers_of_codes(unit.as_deref(), gaps, job)?;
                self.number_encoder(of_code, &[], gaps, job)?
            }
            Role::Date(dates) => {
                let moments = Moments::new(texts);
                let order = moments.order(self.name, job.settings.dates.or(dates.order))?;
                let days = moments.days(order);
                let strays = texts.iter().zip(&days).filter(|(_, days)| days.is_nan());
                self.check_strays(strays.map(|(text, _)| text), "date", gaps, job)?;
                self.number_encoder(Some(days), &dates.cycles, gaps, job)?
            }
            Role::Category { categories } => {
                let of_code = indicators::places_of_categories(texts, categories);
                self.remark_on_categories(&of_code, job);
                self.indicator_encoder('=', categories, of_code, job)
            }
            Role::FreeText { vocabulary } => {
                let of_code = indicators::places_of_words(texts, vocabulary);
                self.indicator_encoder(':', vocabulary, of_code, job)
            }
        };
        // No category can stand in for a missing one, so those are marked under any setting.
        let is_number = matches!(encoder.form, Form::Number { .. });
        encoder.marks_gaps = match &job.earlier {
            Some(earlier) => earlier.marked.contains(self.name),
            None => !encoder.gap_rows.is_empty() && (gaps == Gaps::Marked || !is_number),
        };
        if encoder.marks_gaps {
            encoder.names.push(format!("{}={MISSING}", self.name));
            job.learn().marked.insert(self.name.to_owned());
        }
        Ok(Some(encoder))
    }

    fn numbers_of_codes(
        &self,
        unit: Option<&str>,
        gaps: Gaps,
        job: &Job,
    ) -> Result<Option<Vec<f64>>> {
        let Some(texts) = self.texts else {
            return Ok(None);
        };
        if let Some(error) = &self.faults.number {
            return Err(error.clone());
        }
        let unit = unit.unwrap_or(quantities::BARE);
        let number_of = |text: &Text| {
            let with_unit = || quantities::value(&text.text, unit, self.decimal_mark);
            text.number.or_else(with_unit)
        };
        let strays = texts.iter().filter(|text| number_of(text).is_none());
        self.check_strays(strays, "number", gaps, job)?;
        let numbers = texts.iter().map(|text| number_of(text).unwrap_or(f64::NAN));
        Ok(Some(numbers.collect()))
    }

    /// Cells that are not `what` the column holds count as missing, where gaps are filled.
    fn check_strays<'t>(
        &self,
        strays: impl Iterator<Item = &'t Text>,
        what: &str,
        gaps: Gaps,
        job: &Job,
    ) -> Result<()> {
        let strays: Vec<&Text> = strays.filter(|text| text.count > 0).collect();
        if strays.is_empty() {
            return Ok(());
        }
        let rows = rows_with(strays.iter().copied());
        // The error has a line, and is about the first of these unless the column has units.
        let first_word = present(self.texts()).find(|text| text.number.is_none());
        let is_first_word = first_word.is_some_and(|word| word.text == strays[0].text);
        let located = self.faults.word.as_ref().filter(|_| is_first_word);
        let fault = match located {
            Some(error) if what == "number" => error.message().clone(),
            _ => message![
                "column ",
                quoted(self.name),
                ": ",
                quoted(&strays[0].text),
                " is no {what} like the others; mend the cell, or ",
                setting("drop"),
                " the column"
            ],
        };
        let fault = fault.then(message![", or give ", setting("categorical"), " for it"]);
        let is_another_column = strays.len() > FEW_REMARKS && 2 * rows > self.values.len();
        if !gaps.are_filled() || is_another_column {
            return Err(Error::data(fault));
        }
        let cells = counted(rows, "cell");
        job.warn(message!["took {cells} as missing. The first: ", fault]);
        Ok(())
    }

    fn number_encoder(
        &self,
        of_code: Option<Vec<f64>>,
        cycles: &[Cycle],
        gaps: Gaps,
        job: &Job,
    ) -> Result<Encoder> {
        let mut names = vec![self.name.to_owned()];
        for cycle in cycles {
            let name = |wave| format!("{}:{} {wave}", self.name, cycle.name());
            names.extend(["sine", "cosine"].map(name));
        }
        let Totals { gap_rows, sums } = match &of_code {
            Some(of_code) => Totals::of(&self.decoded(of_code), cycles),
            // Most columns are plain numbers without a gap, which need no further pass.
            None if !self.sum.is_nan() => Totals {
                gap_rows: Vec::new(),
                sums: vec![self.sum],
            },
            None => Totals::of(&Vec::from_iter(self.values()), cycles),
        };
        if let Some(row) = gap_rows.first().filter(|_| !gaps.are_filled()) {
            // Empty cells were met while reading, so this is a word such as `none`.
            bail!(
                "column ",
                quoted(self.name),
                " has a missing value in example {row} (from 0); fill it in, or give ",
                setting("missing").to("impute")
            );
        }

        let known = self.values.len() - gap_rows.len();
        let mut fills = Vec::new();
        for (name, sum) in names.iter().zip(sums) {
            let mean = (known > 0).then(|| sum / known as f64);
            fills.push(learn_fill(name, mean, job)?);
        }
        Ok(Encoder {
            names,
            form: Form::Number {
                of_code,
                cycles: cycles.to_vec(),
                fills,
            },
            gap_rows,
            marks_gaps: false,
        })
    }

    fn indicator_encoder(
        &self,
        separator: char,
        labels: &[String],
        of_code: Vec<Vec<usize>>,
        job: &Job,
    ) -> Encoder {
        let name = |label| format!("{}{separator}{label}", self.name);
        let fill = job.earlier.as_ref().and_then(|it| it.fills.get(self.name));
        let fill = fill.map(|&place| place as usize);
        Encoder {
            names: labels.iter().map(name).collect(),
            form: Form::Indicators {
                of_code,
                fill: fill.filter(|&place| place < labels.len()),
            },
            gap_rows: gap_rows(self.values()),
            marks_gaps: false,
        }
    }

    fn remark_on_categories(&self, places: &[Vec<usize>], job: &Job) {
        let texts = self.texts().iter().zip(places);
        let unmatched = texts.filter(|(text, places)| text.count > 0 && places.is_empty());
        let mut unmatched: Vec<&str> = unmatched.map(|(text, _)| text.text.as_str()).collect();
        unmatched.sort_unstable();
        let column = quoted(self.name);
        if !job.is_replay() {
            let spellings = present(self.texts()).map(|text| text.text.as_str());
            warn_of_similar_spellings("categories", spellings, job);
        }
        if unmatched.is_empty() {
            return;
        }
        if job.is_replay() {
            job.warn(format!(
                "column {column} has new categories, which match none in training: {}",
                listed(unmatched)
            ));
        } else {
            let count = unmatched.len();
            job.note(format!(
                "column {column} has too many categories, so the {count} rarest count as one"
            ));
        }
    }
}

impl Encoder {
    /// Whether each value is its own encoding.
    pub(super) fn is_identity(&self) -> bool {
        let is_plain = matches!(&self.form, Form::Number { of_code: None, .. });
        is_plain && self.names.len() == 1 && self.gap_rows.is_empty()
    }

    /// Encodes one value in `out`, which has a zero for each name.
    pub(super) fn write(&self, value: f64, out: &mut [f64]) {
        let is_gap = match &self.form {
            Form::Number {
                of_code,
                cycles,
                fills,
            } => {
                let number = of_code.as_ref().map_or(value, |it| decode(value, it));
                if number.is_nan() {
                    out[..fills.len()].copy_from_slice(fills);
                } else {
                    write_number(number, cycles, out);
                }
                number.is_nan()
            }
            Form::Indicators { of_code, fill } => {
                let ones = if value.is_nan() {
                    fill.as_slice()
                } else {
                    &of_code[value as usize]
                };
                for &place in ones {
                    out[place] = 1.0;
                }
                value.is_nan()
            }
        };
        if is_gap && self.marks_gaps {
            out[self.names.len() - 1] = 1.0;
        }
    }
}

/// What it takes to fill the gaps of a column of numbers.
struct Totals {
    gap_rows: Vec<usize>,
    /// The sum of each column that it becomes, over the other rows.
    sums: Vec<f64>,
}

impl Totals {
    fn of(numbers: &[f64], cycles: &[Cycle]) -> Self {
        let mut sums = vec![0.0; 1 + 2 * cycles.len()];
        let mut parts = sums.clone();
        for &number in numbers.iter().filter(|number| !number.is_nan()) {
            write_number(number, cycles, &mut parts);
            for (sum, part) in sums.iter_mut().zip(&parts) {
                *sum += part;
            }
        }
        let gap_rows = gap_rows(numbers.iter().copied());
        Self { gap_rows, sums }
    }
}

fn write_number(number: f64, cycles: &[Cycle], out: &mut [f64]) {
    out[0] = number;
    for (cycle, pair) in cycles.iter().zip(out[1..].chunks_exact_mut(2)) {
        pair.copy_from_slice(&cycle.position(number));
    }
}

fn gap_rows(values: impl Iterator<Item = f64>) -> Vec<usize> {
    let gaps = values.enumerate().filter(|(_, value)| value.is_nan());
    gaps.map(|(row, _)| row).collect()
}
