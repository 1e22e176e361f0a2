//! A file of a cohort, with how it is read, as text from which another process can read the same points.

use std::path::PathBuf;
use std::sync::Arc;

use encoding_rs::Encoding;
use mercer::data::Cohort;
use mercer::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::cohort::{Files, Member};
use super::{Plan, Preparation};
use crate::fcs::{Compensation, Spillover};
use crate::settings::{DateOrder, Dialect, Mark, Missing};
use crate::source::Source;
use crate::table::Known;

/// The fields of a [`Member`], a [`Plan`] and its [`Dialect`].
#[derive(Serialize, Deserialize)]
struct Address {
    path: PathBuf,
    names: Vec<String>,
    places: Vec<usize>,
    weighted: bool,
    count: usize,
    known: Known,
    weight: Option<String>,
    /// If files are compensated, the matrix that is given in place of their own.
    compensation: Option<(Option<Spillover>,)>,
    /// Whether missing values are imputed or dropped, if they are not refused.
    impute: Option<bool>,
    columns: Vec<String>,
    fills: Vec<f64>,
    preparation: Preparation,
    delimiter: Option<u8>,
    decimal_comma: Option<bool>,
    encoding: Option<String>,
    unquoted: bool,
    skip: Option<u64>,
    header: Option<bool>,
    worksheet: Option<String>,
    day_first: Option<bool>,
}

/// `None` unless the member is a plain file.
pub(super) fn of(member: &Member, plan: &Plan) -> Option<String> {
    let Plan {
        dialect,
        known,
        weight,
        compensation,
        missing,
        columns,
        fills,
        preparation,
    } = plan.clone();
    let Dialect {
        delimiter,
        decimal,
        encoding,
        unquoted,
        skip,
        header,
        worksheet,
        dates,
    } = dialect;
    let address = Address {
        path: std::path::absolute(member.source.path())
            .ok()
            .filter(|path| path.is_file())?,
        names: member.names.clone(),
        places: member.columns.clone(),
        weighted: member.weighted,
        count: member.count,
        known,
        weight,
        compensation: match compensation {
            Compensation::None => None,
            Compensation::Own => Some((None,)),
            Compensation::Given(matrix) => Some((Some(matrix),)),
        },
        impute: (missing != Missing::Refuse).then_some(missing == Missing::Impute),
        columns,
        fills,
        preparation,
        delimiter,
        decimal_comma: decimal.map(|mark| mark == Mark::Comma),
        encoding: encoding.map(|encoding| encoding.name().to_owned()),
        unquoted,
        skip,
        header,
        worksheet,
        day_first: dates.map(|order| order == DateOrder::DayFirst),
    };
    serde_json::to_string(&address).ok()
}

fn parse(text: &str, context: &Context) -> Result<(Member, Plan)> {
    let own: Address = serde_json::from_str(text)
        .map_err(|error| Error::data(format!("a file's address is malformed: {error}")))?;
    let absent = |error: Error| {
        error.at(format!(
            "{}, which every worker must see at this path",
            own.path.display()
        ))
    };
    let source = Source::new(&own.path, context).map_err(absent)?.listed();
    let plan = Plan {
        dialect: Dialect {
            delimiter: own.delimiter,
            decimal: own
                .decimal_comma
                .map(|comma| if comma { Mark::Comma } else { Mark::Point }),
            encoding: own
                .encoding
                .and_then(|name| Encoding::for_label(name.as_bytes())),
            unquoted: own.unquoted,
            skip: own.skip,
            header: own.header,
            worksheet: own.worksheet,
            dates: own.day_first.map(|day| {
                if day {
                    DateOrder::DayFirst
                } else {
                    DateOrder::MonthFirst
                }
            }),
        },
        known: own.known,
        weight: own.weight,
        compensation: own.compensation.map_or(Compensation::None, |(matrix,)| {
            matrix.map_or(Compensation::Own, Compensation::Given)
        }),
        missing: own.impute.map_or(Missing::Refuse, |impute| {
            if impute {
                Missing::Impute
            } else {
                Missing::Drop
            }
        }),
        columns: own.columns,
        fills: own.fills,
        preparation: own.preparation,
    };
    Ok((
        Member {
            source,
            names: own.names,
            columns: own.places,
            weighted: own.weighted,
            count: own.count,
        },
        plan,
    ))
}

/// The bags at these addresses, which one cohort gave. This serves the Python package and is not stable.
#[doc(hidden)]
pub fn open_cohort(addresses: &[String], context: &Context) -> Result<Cohort> {
    let (members, mut plans): (Vec<_>, Vec<_>) = addresses
        .iter()
        .map(|text| parse(text, context))
        .collect::<Result<_>>()?;
    let plan = plans
        .pop()
        .ok_or_else(|| Error::data("a cohort needs at least one file"))?;
    Ok(Cohort::new(Arc::new(Files::new(
        plan,
        members,
        context.clone(),
    ))))
}
