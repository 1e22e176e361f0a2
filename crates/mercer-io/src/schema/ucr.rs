//! Recognising the UCR archive of time series, whose tables have a label and a signal in each row,
//! and no header.

use mercer::data::Kind;

use crate::job::Job;
use crate::readers::format::Format;
use crate::readers::source::Source;
use crate::readers::table::Table;

/// With nothing else to go by, a narrower table is more likely one of features.
const MIN_UNHINTED_COLUMNS: usize = 13;
/// Class codes take at least this share of the numbers up to the highest.
const MIN_SHARE_OF_CODES: f64 = 0.9;

pub(super) fn is_ucr(table: &Table, source: &Source, job: &Job) -> bool {
    let name = source.name();
    let stem = name.split('.').next().unwrap_or_default();
    let is_split = stem.ends_with("_train") || stem.ends_with("_test");
    let names = &table.header.names;
    if table.format == Format::Arff {
        return is_split && names[0].starts_with("att");
    }
    if table.header.named || names.len() <= 2 {
        return false;
    }
    let is_tsv = source.has_extension(&["tsv"]);
    let starts_with_classes = || {
        let mut firsts = table.sample().map(|row| row.number(0));
        firsts.all(|first| first.is_ok_and(|label| label.fract() == 0.0))
    };
    match job.wanted_kind() {
        Some(Kind::Signal) => is_split || (is_tsv && starts_with_classes()),
        Some(_) => is_tsv && is_split,
        None => {
            is_tsv && (is_split || (names.len() >= MIN_UNHINTED_COLUMNS && starts_with_classes()))
        }
    }
}

/// Whether the labels number classes as the archive does: from 0 or 1, with hardly a number left
/// out and none used only once on average. It has sets of 60 classes, with 2 signals of each, whose
/// labels would otherwise pass for measurements.
pub(crate) fn are_classes(label_columns: &[Vec<String>]) -> bool {
    let [labels] = label_columns else {
        return false;
    };
    let whole = |label: &String| label.parse().ok().filter(|code: &f64| code.fract() == 0.0);
    let Some(mut codes) = labels.iter().map(whole).collect::<Option<Vec<f64>>>() else {
        return false;
    };
    codes.sort_by(f64::total_cmp);
    codes.dedup();
    let [lowest, .., highest] = codes[..] else {
        return false;
    };
    let is_dense = codes.len() as f64 >= MIN_SHARE_OF_CODES * highest;
    (0.0..=1.0).contains(&lowest) && is_dense && 2 * codes.len() <= labels.len()
}
