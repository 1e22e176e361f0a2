//! The reading options, parsed.

use std::path::PathBuf;
use std::str::FromStr;

use encoding_rs::Encoding;
use mercer::{Error, Result};

/// What becomes of a missing value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Missing {
    Refuse,
    Drop,
    Impute,
}

/// The decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Point,
    Comma,
}

/// What comes first in a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// How a table is written down.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dialect {
    pub(crate) delimiter: Option<u8>,
    pub(crate) decimal: Option<Mark>,
    pub(crate) encoding: Option<&'static Encoding>,
    pub(crate) unquoted: bool,
    pub(crate) skip: Option<u64>,
    pub(crate) header: Option<bool>,
    pub(crate) worksheet: Option<String>,
    pub(crate) dates: Option<DateOrder>,
}

/// Every option but the public fields of `ReadOptions`. An empty column name means that there is no such column.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub(crate) id: Option<String>,
    pub(crate) label: Option<String>,
    pub(crate) labels: Option<PathBuf>,
    pub(crate) time: Option<String>,
    pub(crate) weight: Option<String>,
    pub(crate) example_weight: Option<String>,
    pub(crate) group: Option<String>,
    pub(crate) text: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) columns: Vec<String>,
    pub(crate) drop: Vec<String>,
    pub(crate) covariates: Vec<String>,
    pub(crate) categorical: Vec<String>,
    pub(crate) missing: Option<Missing>,
    pub(crate) case: Option<Case>,
    pub(crate) dialect: Dialect,
    pub(crate) compensate: bool,
    pub(crate) spillover: Option<PathBuf>,
    /// Each cofactor, with the column that it is for unless it is for all. 0 leaves a column as it is.
    pub(crate) arcsinh: Vec<(Option<String>, f64)>,
    pub(crate) subsample: Option<usize>,
}

const NAMES: &str = "kind, id, label, labels, time, weight, example-weight, group, text, file, columns, drop, \
    covariates, categorical, missing, case, delimiter, decimal, encoding, quotes, skip, header, worksheet, dates, \
    compensate, spillover, arcsinh, subsample, seed, embedding";

const YES_NO: [(&str, bool); 4] = [
    ("yes", true),
    ("no", false),
    ("true", true),
    ("false", false),
];

const DELIMITERS: [(&str, u8); 6] = [
    ("comma", b','),
    ("semicolon", b';'),
    ("tab", b'\t'),
    ("\\t", b'\t'),
    ("space", b' '),
    ("pipe", b'|'),
];

impl Settings {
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
            "text" => self.text = column(),
            "file" => self.file = column(),
            "columns" => self.columns = list(value),
            "drop" => self.drop = list(value),
            "covariates" => self.covariates = list(value),
            "categorical" => self.categorical = list(value),
            "missing" => {
                let ways = [
                    ("refuse", Missing::Refuse),
                    ("drop", Missing::Drop),
                    ("impute", Missing::Impute),
                ];
                self.missing = Some(choice(name, value, &ways)?);
            }
            "case" => {
                let ways = [
                    ("keep", Case::Keep),
                    ("upper", Case::Upper),
                    ("lower", Case::Lower),
                ];
                self.case = Some(choice(name, value, &ways)?);
            }
            "compensate" => self.compensate = choice(name, value, &YES_NO)?,
            "spillover" => self.spillover = path(),
            "arcsinh" => {
                self.arcsinh = list(value)
                    .iter()
                    .map(|entry| cofactor(entry))
                    .collect::<Result<_>>()?
            }
            "subsample" if value == "all" => self.subsample = None,
            "subsample" => {
                self.subsample = Some(whole(name, value)?);
                ensure!(self.subsample != Some(0), usage: "--subsample must keep at least 1 point, or be `all`");
            }
            _ => self.dialect.set(name, value)?,
        }
        Ok(())
    }
}

impl Dialect {
    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name {
            "delimiter" => {
                self.delimiter = Some(match value.as_bytes() {
                    [byte] if !b"\"\r\n".contains(byte) => *byte,
                    _ => choice(name, value, &DELIMITERS)?,
                });
            }
            "decimal" => {
                let marks = [
                    ("point", Mark::Point),
                    ("comma", Mark::Comma),
                    (".", Mark::Point),
                    (",", Mark::Comma),
                ];
                self.decimal = Some(choice(name, value, &marks)?);
            }
            "encoding" => {
                let label = value.to_ascii_lowercase().replace("latin-", "latin");
                self.encoding = Encoding::for_label_no_replacement(label.as_bytes());
                ensure!(
                    self.encoding.is_some(),
                    usage: "unknown --encoding `{value}`; use a name such as utf-8, utf-16le, windows-1250 or shift_jis"
                );
            }
            "quotes" => self.unquoted = !choice(name, value, &YES_NO)?,
            "skip" => self.skip = Some(whole(name, value)?),
            "header" => self.header = Some(choice(name, value, &YES_NO)?),
            "worksheet" => self.worksheet = Some(value.to_owned()),
            "dates" => {
                let orders = [
                    ("day-first", DateOrder::DayFirst),
                    ("month-first", DateOrder::MonthFirst),
                ];
                self.dates = Some(choice(name, value, &orders)?);
            }
            _ => bail!(usage: "unknown reading option `{name}`; use one of {NAMES}"),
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

pub(crate) fn whole<T: FromStr>(name: &str, value: &str) -> Result<T> {
    value.trim().parse().map_err(|_| {
        Error::usage(format!(
            "--{name} takes a whole number from 0 up, not `{value}`"
        ))
    })
}

fn choice<T: Copy>(name: &str, value: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices
        .iter()
        .find(|choice| choice.0.eq_ignore_ascii_case(value.trim()));
    found.map(|choice| choice.1).ok_or_else(|| {
        let known = crate::error::listed(choices.iter().map(|choice| choice.0));
        Error::usage(format!("--{name} cannot be `{value}`; use one of {known}"))
    })
}

fn cofactor(entry: &str) -> Result<(Option<String>, f64)> {
    let (column, value) = entry
        .rsplit_once('=')
        .map_or((None, entry), |(column, value)| {
            (Some(column.trim()), value)
        });
    let cofactor = match value.trim() {
        "none" => Some(0.0),
        value => value
            .parse()
            .ok()
            .filter(|cofactor| (1e-30..=1e30).contains(cofactor)),
    };
    let Some(cofactor) = cofactor else {
        bail!(usage: "--arcsinh takes positive cofactors, as in `150` or `150,CD3=500,FSC-A=none`, not `{entry}`");
    };
    Ok((column.map(str::to_owned), cofactor))
}
