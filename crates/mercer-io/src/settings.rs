//! The reading options, parsed.

use std::path::PathBuf;
use std::str::FromStr;

use encoding_rs::Encoding;
use mercer::{Result, setting};
use serde::{Deserialize, Serialize};

use crate::wording::listed;

/// What becomes of a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Missing {
    Refuse,
    Drop,
    Impute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

/// What comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// What becomes of letter case in strings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Case {
    Keep,
    Upper,
    Lower,
}

/// How a table is written down. Whatever is `None` is guessed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Dialect {
    pub(crate) delimiter: Option<u8>,
    pub(crate) decimal: Option<DecimalMark>,
    /// Whoever serialises a dialect has to pass the encoding's name beside it.
    #[serde(skip)]
    pub(crate) encoding: Option<&'static Encoding>,
    /// Whether `"` is an ordinary character.
    pub(crate) unquoted: bool,
    /// The lines above the header.
    pub(crate) skip: Option<u64>,
    pub(crate) header: Option<bool>,
    pub(crate) worksheet: Option<String>,
}

/// One entry of the option `arcsinh`.
#[derive(Clone, Debug)]
pub(crate) struct Cofactor {
    /// `None` stands for all columns that have no entry of their own.
    pub(crate) column: Option<String>,
    /// 0 leaves the column as it is.
    pub(crate) value: f64,
}

/// Every option but the public fields of `ReadOptions`. An empty column name means that there is
/// no such column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) id: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) labels: Option<PathBuf>,
    pub(crate) time: Option<String>,
    pub(crate) weight: Option<String>,
    pub(crate) example_weight: Option<String>,
    pub(crate) group: Option<String>,
    pub(crate) event: Option<String>,
    pub(crate) batch: Option<String>,
    pub(crate) fold_column: Option<String>,
    pub(crate) order: Option<String>,
    pub(crate) text: Option<String>,
    pub(crate) smiles: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) columns: Vec<String>,
    pub(crate) drop: Vec<String>,
    pub(crate) covariates: Vec<String>,
    pub(crate) categorical: Vec<String>,
    pub(crate) missing: Option<Missing>,
    pub(crate) case: Option<Case>,
    pub(crate) dialect: Dialect,
    pub(crate) dates: Option<DateOrder>,
    pub(crate) compensate: bool,
    pub(crate) spillover: Option<PathBuf>,
    pub(crate) arcsinh: Vec<Cofactor>,
    pub(crate) subsample: Option<usize>,
}

const ALL_OPTIONS: &str = "kind, id, label, labels, time, weight, example-weight, group, text, \
    fold-column, order, \
    file, columns, drop, covariates, categorical, missing, case, delimiter, decimal, encoding, \
    quotes, skip, header, worksheet, dates, compensate, spillover, arcsinh, subsample, seed, \
    batch, event, smiles, embedding";

/// The words that an option takes, each with its meaning.
type Words<T> = &'static [(&'static str, T)];

const YES_NO: Words<bool> = &[
    ("yes", true),
    ("no", false),
    ("true", true),
    ("false", false),
];
const MISSING: Words<Missing> = &[
    ("refuse", Missing::Refuse),
    ("drop", Missing::Drop),
    ("impute", Missing::Impute),
];
const CASES: Words<Case> = &[
    ("keep", Case::Keep),
    ("upper", Case::Upper),
    ("lower", Case::Lower),
];
const DELIMITERS: Words<u8> = &[
    ("comma", b','),
    ("semicolon", b';'),
    ("tab", b'\t'),
    ("\\t", b'\t'),
    ("space", b' '),
    ("pipe", b'|'),
];
const DECIMAL_MARKS: Words<DecimalMark> = &[
    ("point", DecimalMark::Point),
    ("comma", DecimalMark::Comma),
    (".", DecimalMark::Point),
    (",", DecimalMark::Comma),
];
const DATE_ORDERS: Words<DateOrder> = &[
    ("day-first", DateOrder::DayFirst),
    ("month-first", DateOrder::MonthFirst),
];

/// Within this range, the square of any allowed value over its cofactor is finite.
const COFACTORS: std::ops::RangeInclusive<f64> = 1e-30..=1e30;

impl Settings {
    /// The column of events, if the labels are times to an event.
    pub(crate) fn event_column(&self) -> Option<&str> {
        self.event.as_deref().filter(|name| !name.is_empty())
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let column = || Some(value.trim().to_owned());
        let path = || (!value.is_empty()).then(|| PathBuf::from(value));
        match name {
            "id" => self.id = column(),
            "label" => self.label = column(),
            "labels" => self.labels = path(),
            "time" => self.time = column(),
            "weight" => self.weight = column(),
            "example-weight" => self.example_weight = column(),
            "group" => self.group = column(),
            "event" => self.event = column(),
            "batch" => self.batch = column(),
            "fold-column" => self.fold_column = column(),
            "order" => self.order = column(),
            "text" => self.text = column(),
            "smiles" => self.smiles = column(),
            "file" => self.file = column(),
            "columns" => self.columns = list(value),
            "drop" => self.drop = list(value),
            "covariates" => self.covariates = list(value),
            "categorical" => self.categorical = list(value),
            "missing" => self.missing = Some(word(name, value, MISSING)?),
            "case" => self.case = Some(word(name, value, CASES)?),
            "dates" => self.dates = Some(word(name, value, DATE_ORDERS)?),
            "compensate" => self.compensate = word(name, value, YES_NO)?,
            "spillover" => self.spillover = path(),
            "arcsinh" => self.arcsinh = cofactors(value)?,
            "subsample" => self.subsample = subsample(value)?,
            "delimiter" => self.dialect.delimiter = Some(delimiter(value)?),
            "decimal" => self.dialect.decimal = Some(word(name, value, DECIMAL_MARKS)?),
            "encoding" => self.dialect.encoding = Some(encoding(value)?),
            "quotes" => self.dialect.unquoted = !word(name, value, YES_NO)?,
            "skip" => self.dialect.skip = Some(whole_number(name, value)?),
            "header" => self.dialect.header = Some(word(name, value, YES_NO)?),
            "worksheet" => self.dialect.worksheet = Some(value.to_owned()),
            _ => bail_usage!("unknown reading option `{name}`; use one of {ALL_OPTIONS}"),
        }
        Ok(())
    }
}

/// The items of a comma-separated list.
pub(crate) fn list(value: &str) -> Vec<String> {
    value
        .split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}

pub(crate) fn whole_number<T: FromStr>(option: &str, value: &str) -> Result<T> {
    let Ok(number) = value.trim().parse() else {
        bail_usage!(
            setting(option),
            " takes a whole number from 0 up, not `{value}`"
        );
    };
    Ok(number)
}

fn word<T: Copy>(option: &str, value: &str, words: Words<T>) -> Result<T> {
    for &(word, meaning) in words {
        if word.eq_ignore_ascii_case(value.trim()) {
            return Ok(meaning);
        }
    }
    let known = listed(words.iter().map(|(word, _)| word));
    bail_usage!(setting(option), " cannot be `{value}`; use one of {known}")
}

fn delimiter(value: &str) -> Result<u8> {
    match value.as_bytes() {
        [byte] if !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => word("delimiter", value, DELIMITERS),
    }
}

fn encoding(value: &str) -> Result<&'static Encoding> {
    // Python spells `latin1` with a hyphen, which the web's list of names lacks.
    let label = value.to_ascii_lowercase().replace("latin-", "latin");
    let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) else {
        bail_usage!(
            "unknown ",
            setting("encoding"),
            " `{value}`; use a name such as utf-8, utf-16le, windows-1250 or shift_jis"
        );
    };
    Ok(encoding)
}

fn subsample(value: &str) -> Result<Option<usize>> {
    if value == "all" {
        return Ok(None);
    }
    match whole_number("subsample", value)? {
        0 => bail_usage!(
            setting("subsample"),
            " must keep at least 1 point, or be `all`"
        ),
        count => Ok(Some(count)),
    }
}

fn cofactors(value: &str) -> Result<Vec<Cofactor>> {
    let mut cofactors = Vec::new();
    for entry in list(value) {
        let (column, number) = match entry.rsplit_once('=') {
            Some((column, number)) => (Some(column.trim().to_owned()), number.trim()),
            None => (None, entry.as_str()),
        };
        let value = match number.parse() {
            Ok(value) if COFACTORS.contains(&value) => value,
            _ if number == "none" => 0.0,
            _ => bail_usage!(
                setting("arcsinh"),
                " takes positive cofactors, as in `150` or `150,CD3=500,FSC-A=none`, not `{entry}`"
            ),
        };
        cofactors.push(Cofactor { column, value });
    }
    Ok(cofactors)
}
