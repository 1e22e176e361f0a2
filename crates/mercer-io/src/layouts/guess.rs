//! What one example of a table is, when the user has not said. `docs/data.md` lists the rules.

use mercer::data::{Kind, Tree};
use mercer::{Message, Result, message, setting};

use super::bins::BinColumns;
use super::layout::Layout;
use super::readings::TIME_NAMES;
use super::repeats::Repeats;
use super::{headings, molecules, strings};
use crate::readers::table::Row;
use crate::schema::columns::{self, NamedColumn, Selector};
use crate::wording::{quoted, see};

/// The rows that are looked at where each costs much.
const PROBED_ROWS: usize = 20;
/// The fewest headings that make an axis. Those that merely count may well number features.
const MIN_AXIS: usize = 3;
const MIN_COUNTING_AXIS: usize = 20;
/// A Gram matrix may have been printed with only a few digits.
const SYMMETRY_TOLERANCE: f64 = 1e-4;

/// What the value columns suggest.
struct Clues {
    columns: Vec<NamedColumn>,
    headings: Vec<String>,
    /// Whether they hold the ends and the count of a bin.
    has_bin_columns: bool,
    /// Whether each is headed by a range, such as `0-10`.
    has_ranges: bool,
}

struct Guess {
    kind: Kind,
    /// What follows "because".
    reason: Message,
}

pub(super) fn kind(layout: &Layout) -> Result<Kind> {
    let Layout { job, roles, .. } = layout;
    if let Some(kind) = job.stated_kind() {
        return Ok(kind);
    }
    let wanted = job.wanted_kind();
    // The only graphs that a table can hold are molecules.
    let may_be_molecules = matches!(wanted, None | Some(Kind::Graph));
    if may_be_molecules && let Some(column) = molecule_column(layout)? {
        let name = quoted(&roles.names.all[column]);
        job.note(message![
            "read as kind molecule, because of the column {name}",
            see("smiles")
        ]);
        return Ok(Kind::Molecule);
    }
    let columns = Selector::of(job).select_afresh(&roles.names, &roles.free)?;
    let headings = columns::names_of(&columns);
    // Unless a kind is wanted, further columns speak against bins.
    let has_bin_columns = BinColumns::find(&roles.names, &roles.free, job).is_some_and(|bins| {
        wanted.is_some() || columns.iter().all(|it| bins.columns.contains(&it.index))
    });
    let clues = Clues {
        has_bin_columns,
        has_ranges: headings::as_ranges(&headings, &layout.table.header).is_some(),
        columns,
        headings,
    };
    match wanted {
        Some(kind @ (Kind::Distribution | Kind::Histogram)) => points_or_bins(kind, layout, &clues),
        Some(kind) => Ok(kind),
        None => {
            let Guess { kind, reason } = guess(layout, &clues)?;
            job.note(message![
                "read as kind {kind}, because ",
                reason,
                see("kind")
            ]);
            Ok(kind)
        }
    }
}

/// Samples and histograms are both distributions, and a model of either takes the other.
fn points_or_bins(wanted: Kind, layout: &Layout, clues: &Clues) -> Result<Kind> {
    let is_present = |name: &String| layout.roles.names.get(name).is_some();
    let has_all = |names: &[String]| !names.is_empty() && names.iter().all(is_present);
    let earlier = layout.job.earlier.as_ref();
    let has_earlier_values = earlier.is_some_and(|it| has_all(&it.value_columns));
    // With no earlier data, any headings may be those of bins.
    let has_bin_headings = earlier.is_none_or(|it| has_all(&it.headings));
    let holds_points = if wanted == Kind::Distribution {
        has_earlier_values || !(clues.has_bin_columns || clues.has_ranges)
    } else if clues.has_bin_columns || has_bin_headings {
        false
    } else {
        let has_coordinates = has_earlier_values || clues.headings.len() == 1;
        (has_coordinates && !clues.has_ranges) || Repeats::of(layout)? != Repeats::None
    };
    Ok(if holds_points {
        Kind::Distribution
    } else {
        Kind::Histogram
    })
}

/// The first kind that fits.
fn guess(layout: &Layout, clues: &Clues) -> Result<Guess> {
    let Layout { job, roles, .. } = layout;
    let found = |kind, reason| Ok(Guess { kind, reason });
    let of_column = |column: usize| message!["of the column ", quoted(&roles.names.all[column])];
    if job.is_given("time") {
        return found(Kind::Signal, message![setting("time"), " is given"]);
    }
    let rows_are_examples = job.options.rows_are_examples;
    if !rows_are_examples && (clues.has_bin_columns || clues.has_ranges) {
        return found(Kind::Histogram, "the columns name bins".into());
    }
    if let Some(column) = strings::text_column(layout)? {
        return found(strings_or_trees(layout, column), of_column(column));
    }
    if rows_are_examples {
        return found(Kind::Vector, "each row has its own label".into());
    }
    let repeats = Repeats::of(layout)?;
    if let Some(column) = time_column(layout, repeats) {
        return found(Kind::Signal, of_column(column));
    }
    if is_gram_matrix(layout, &clues.columns) {
        return found(Kind::Precomputed, "the header repeats the ids".into());
    }
    if repeats == Repeats::Examples {
        return found(Kind::Distribution, "ids repeat".into());
    }
    if roles.is_ucr {
        let reason = "the file is laid out as in the UCR archive";
        return found(Kind::Signal, reason.into());
    }
    if is_axis(layout, &clues.headings) {
        return found(Kind::Signal, "the header is an axis".into());
    }
    headings::warn_of_stray_words(&clues.headings, &layout.table.header, job);
    let reason = match repeats {
        _ if roles.id.is_none() => "there is no id column",
        Repeats::Stray => "few ids repeat",
        Repeats::WithOwnLabels => "the rows of an id have different labels",
        _ => "no id repeats",
    };
    found(Kind::Vector, reason.into())
}

/// A column of SMILES, unless the options ask for another kind of example.
fn molecule_column(layout: &Layout) -> Result<Option<usize>> {
    let job = layout.job;
    if job.is_given("text") || job.is_given("time") {
        return Ok(None);
    }
    let column = molecules::find_column(layout)?;
    // In a long table, such as one of conformers, it only says which molecule the rows are of.
    let is_long = column.is_some()
        && !job.is_given("smiles")
        && layout.roles.undropped(job).len() > 1
        && Repeats::of(layout)? == Repeats::Examples;
    Ok(column.filter(|_| !is_long))
}

fn strings_or_trees(layout: &Layout, column: usize) -> Kind {
    let is_tree = |row: &Row| {
        let text = row.text(column);
        text.starts_with('(') && text.ends_with(')') && text.parse::<Tree>().is_ok()
    };
    let rows = layout.table.sample().take(PROBED_ROWS);
    if 2 * rows.clone().filter(is_tree).count() > rows.len() {
        Kind::Tree
    } else {
        Kind::String
    }
}

/// A column with a usual name for the axis, if the table is long.
fn time_column(layout: &Layout, repeats: Repeats) -> Option<usize> {
    let Layout { job, roles, .. } = layout;
    let column = roles.find_free(&TIME_NAMES)?;
    if job.settings.time.is_some() || !roles.undropped(job).contains(&column) {
        return None;
    }
    // Without ids, a table with labels has many examples, and one without may be a single signal.
    let is_long = match roles.id {
        Some(_) => repeats == Repeats::Examples,
        None => roles.labels.is_empty(),
    };
    is_long.then_some(column)
}

fn is_axis(layout: &Layout, headings: &[String]) -> bool {
    let header = &layout.table.header;
    if !header.named || header.is_positional || headings.len() < MIN_AXIS {
        return false;
    }
    match headings::as_axis_in_any_unit(headings, header, layout.job) {
        Some(axis) => {
            let counts = axis[0] <= 1.0 && axis.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
            !counts || axis.len() >= MIN_COUNTING_AXIS
        }
        // Dates in an unknown order are an axis too. The reader of signals will ask for the order.
        None => headings::check_dates(headings, layout.job).is_err(),
    }
}

/// Whether the header repeats the ids, and the matrix is symmetric.
fn is_gram_matrix(layout: &Layout, columns: &[NamedColumn]) -> bool {
    let Some(id) = layout.roles.id.or(layout.roles.index) else {
        return false;
    };
    let rows: Vec<Row> = layout.table.sample().take(PROBED_ROWS).collect();
    if layout.table.header.is_positional || !(2..=columns.len()).contains(&rows.len()) {
        return false;
    }
    let entry = |i: usize, j: usize| rows[i].number(columns[j].index).unwrap_or(f64::NAN);
    let is_close = |a: f64, b: f64| (a - b).abs() <= SYMMETRY_TOLERANCE * a.abs().max(b.abs());
    let is_mirrored = |i: usize| (0..i).all(|j| is_close(entry(i, j), entry(j, i)));
    (0..rows.len()).all(|i| rows[i].text(id) == columns[i].name && is_mirrored(i))
}
