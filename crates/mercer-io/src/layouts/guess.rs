//! What one example of a table is, when the user has not said.

use std::hash::{DefaultHasher, Hasher};

use mercer::Result;
use mercer::data::{Kind, Tree};
use rustc_hash::FxHashSet;

use super::{Layout, histograms, signals, strings};
use crate::error::quoted;
use crate::table::Row;

pub(super) fn kind(layout: &Layout) -> Result<Kind> {
    let Layout {
        job, roles, table, ..
    } = layout;
    if let Some(kind) = job.stated_kind() {
        return Ok(kind);
    }
    let columns = job.choice().own(&roles.names, &roles.free)?;
    let headings = crate::columns::names_of(&columns);
    let has_bins = histograms::Bins::find(&roles.names, &roles.free, job).is_some_and(|bins| {
        job.wanted_kind().is_some() || columns.iter().all(|pick| bins.columns.contains(&pick.0))
    });
    let has_ranges = histograms::ranges(&headings, &table.header).is_some();
    let axis =
        signals::headings_as_axis(&headings, &table.header, job).filter(|_| roles.names.named);
    if let Some(kind) = job.wanted_kind() {
        // Samples and histograms are both distributions, and a model of either takes the other.
        let is_earlier = |name: &String| roles.names.find(name).is_ok_and(|found| found.is_some());
        let (has_values, has_places) = job.earlier.as_ref().map_or((false, true), |earlier| {
            let has = |names: &[String]| !names.is_empty() && names.iter().all(is_earlier);
            (has(&earlier.values), has(&earlier.places))
        });
        return Ok(match kind {
            Kind::Distribution if (has_bins || has_ranges) && !has_values => Kind::Histogram,
            Kind::Histogram
                if !(has_bins || has_ranges || has_places)
                    && (has_values || headings.len() == 1) =>
            {
                Kind::Distribution
            }
            Kind::Histogram if !(has_bins || has_places) && ids_repeat(layout)? => {
                Kind::Distribution
            }
            kind => kind,
        });
    }
    let name = |column: usize| quoted(&roles.names.all[column]);
    let time = roles
        .usual(&signals::TIME)
        .filter(|time| roles.undropped(job).contains(time));
    // Without ids, a table with labels has many examples, and one without may be a single signal.
    let is_long = || {
        if roles.id.is_some() {
            ids_repeat(layout)
        } else {
            Ok(roles.labels.is_empty())
        }
    };
    let (kind, why) = if job.is_given("time") {
        (Kind::Signal, "--time is given".into())
    } else if has_bins || has_ranges {
        (Kind::Histogram, "the columns name bins".into())
    } else if let Some(text) = strings::text_column(layout)? {
        let is_tree = |row: Row| row.text(text).starts_with('(') && row.text(text).ends_with(')');
        let trees = table
            .sample()
            .take(20)
            .filter(|&row| is_tree(row) && row.text(text).parse::<Tree>().is_ok());
        let are_trees = 2 * trees.count() > table.sample().take(20).count();
        (
            if are_trees { Kind::Tree } else { Kind::String },
            format!("of the column {}", name(text)),
        )
    } else if let Some(time) = time.filter(|_| job.settings.time.is_none())
        && is_long()?
    {
        (Kind::Signal, format!("of the column {}", name(time)))
    } else if is_gram(layout, &columns) {
        (Kind::Precomputed, "the header repeats the ids".into())
    } else if ids_repeat(layout)? {
        (Kind::Distribution, "ids repeat".into())
    } else if roles.ucr {
        (
            Kind::Signal,
            "the file is laid out as in the UCR archive".into(),
        )
    } else if axis.is_some_and(|axis| is_telling(&axis))
        || (headings.len() > 2 && signals::check_dates(&headings, job).is_err())
    {
        (Kind::Signal, "the header is an axis".into())
    } else {
        signals::warn_of_strays(&headings, &table.header, job);
        (
            Kind::Vector,
            if roles.id.is_some() {
                "no id repeats"
            } else {
                "there is no id column"
            }
            .into(),
        )
    };
    job.note(&format!("read as kind {kind}, because {why} (see --kind)"));
    Ok(kind)
}

/// A few columns that are merely numbered are features.
fn is_telling(axis: &[f64]) -> bool {
    let is_counting = axis[0] <= 1.0 && axis.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    axis.len() >= if is_counting { 20 } else { 3 }
}

fn is_gram(layout: &Layout, columns: &[crate::columns::Pick]) -> bool {
    let Some(id) = layout.roles.id.or(layout.roles.index) else {
        return false;
    };
    let rows: Vec<Row> = layout.table.sample().take(20).collect();
    let is_named = rows.len() <= columns.len()
        && rows
            .iter()
            .zip(columns)
            .all(|(row, pick)| row.text(id) == pick.1);
    let entry = |i: usize, j: usize| rows[i].number(columns[j].0).unwrap_or(f64::NAN);
    let is_close = |a: f64, b: f64| (a - b).abs() <= 1e-4 * a.abs().max(b.abs());
    is_named
        && rows.len() > 1
        && (0..rows.len()).all(|i| (0..i).all(|j| is_close(entry(i, j), entry(j, i))))
}

/// Rows of one id need not be adjacent, so this may have to go through the whole table.
fn ids_repeat(layout: &Layout) -> Result<bool> {
    let Some(id) = layout.roles.id else {
        return Ok(false);
    };
    let (mut table, mut seen) = (layout.reopen()?, FxHashSet::default());
    while let Some(row) = table.next()? {
        if !row.bytes(id).is_empty() && !seen.insert(fingerprint(row.bytes(id))) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// 128 bits that stand for an id. A set of the ids themselves would miss the cache for each one whenever it grew.
fn fingerprint(id: &[u8]) -> [u64; 2] {
    [0, 1].map(|salt| {
        let mut hasher = DefaultHasher::new();
        hasher.write_u8(salt);
        hasher.write(id);
        hasher.finish()
    })
}
