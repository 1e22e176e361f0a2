//! Strings and trees, a row each.

use mercer::data::{Inputs, Kind, Tree, are_nucleic};
use mercer::{Error, Result, message, setting};

use super::layout::Layout;
use crate::job::Job;
use crate::readers::table::Row;
use crate::schema::columns::{self, Selector};
use crate::schema::example_index::Span;
use crate::schema::features::Features;
use crate::schema::parts::DatasetParts;
use crate::settings::Case;
use crate::wording::{counted, quoted, see};

/// Usual names for the column, beside `text`. They may also be those of a category.
const OTHER_NAMES: [&str; 2] = ["sequence", "tree"];

/// The column of the strings: the one named, the earlier data's, a usual one, or a lone column of
/// text that seldom repeats.
pub(super) fn text_column(layout: &Layout) -> Result<Option<usize>> {
    let Layout {
        job, roles, table, ..
    } = layout;
    match job.settings.text.as_deref() {
        Some("") => return Ok(None),
        Some(name) if job.is_given("text") => return roles.names.require(name, "text").map(Some),
        Some(name) if roles.find_free(&[name]).is_some() => return Ok(roles.find_free(&[name])),
        _ => {}
    }
    let selected = Selector::of(job).select_afresh(&roles.names, &roles.free)?;
    let selected = columns::indices_of(&selected);
    let is_varied_text = |&column: &usize| {
        let is_text = |row: &Row| row.number(column).is_err() && !row.is_numeric(column);
        let rows = table.sample().len();
        2 * table.sample().filter(is_text).count() > rows
            && 2 * table.distinct_in_sample(column) > rows
    };
    let earlier_name = job.earlier.as_ref().and_then(|it| it.headings.first());
    let earlier = earlier_name.and_then(|name| roles.find_free(&[name]));
    let usual = roles
        .find_free(&["text"])
        .or_else(|| roles.find_free(&OTHER_NAMES).filter(is_varied_text))
        .filter(|column| selected.contains(column));
    let are_wanted = matches!(job.wanted_kind(), Some(Kind::String | Kind::Tree));
    let lone = match selected[..] {
        [column] if are_wanted || is_varied_text(&column) => Some(column),
        _ => None,
    };
    Ok(earlier.or(usual).or(lone))
}

pub(super) fn read(mut layout: Layout, kind: Kind) -> Result<DatasetParts> {
    let job = layout.job;
    match kind {
        Kind::Tree => job.allow_table_options("trees", &["text", "columns"])?,
        _ => job.allow_table_options("strings", &["text", "columns", "case"])?,
    }
    let Some(column) = text_column(&layout)? else {
        bail!(
            "there is no column `text`",
            layout.roles.names.offer("text")
        );
    };
    let name = layout.roles.names.all[column].clone();
    job.learn().headings = vec![name.clone()];
    warn_of_doubtful_header(&layout);
    layout.roles.text = Some(column);
    layout.roles.reserve(&[column]);
    layout.settle_inputs("text", Span::OneRow)?;
    layout.note_unused();

    let mut strings = Vec::new();
    let mut trees = Vec::new();
    let scanned = layout.scan_with(Span::OneRow, &mut Features::none(), &mut |row, _| {
        let text = row.text(column);
        if kind == Kind::Tree {
            let locate = |error: Error| row.error(column, error.message().clone());
            trees.push(text.parse::<Tree>().map_err(locate)?);
        } else {
            strings.push(text.into_owned());
        }
        Ok(())
    })?;
    if strings.len() > 1 && strings.iter().all(String::is_empty) {
        let name = quoted(&name);
        bail!("column {name} is empty; check ", setting("text"));
    }
    let inputs = match kind {
        Kind::Tree => Inputs::Trees(trees),
        _ => into_inputs(strings, false, job),
    };
    Ok(DatasetParts::new(inputs, Vec::new(), scanned.metadata))
}

/// In a file with a line an example, nothing but a known name tells a header from the first one.
fn warn_of_doubtful_header(layout: &Layout) {
    let job = layout.job;
    let names = &layout.roles.names;
    let [name] = &names.all[..] else {
        return;
    };
    let is_known = job.header_hints().contains(name)
        || OTHER_NAMES.contains(&name.to_lowercase().as_str())
        || job
            .earlier
            .as_ref()
            .is_some_and(|it| it.headings == names.all);
    if names.named && !is_known && !job.is_given("header") && layout.source.frame().is_none() {
        job.warn(message![
            "took ",
            quoted(name),
            " as the header; if it is an example, give ",
            setting("header").to("no")
        ]);
    }
}

/// Sees to letter case. In sequences it only marks repeats, so there it is dropped unless the user
/// says otherwise.
pub(super) fn into_inputs(mut strings: Vec<String>, are_fasta: bool, job: &Job) -> Inputs {
    let letters = || strings.iter().flat_map(|string| string.bytes());
    let are_sequences = match &job.earlier {
        Some(earlier) => are_fasta || earlier.upper_case,
        None => are_fasta || are_nucleic(&strings),
    };
    job.learn().upper_case = are_sequences;
    let mut case = job.settings.case;
    if are_sequences && case.is_none() {
        case = Some(Case::Upper);
        if letters().any(|letter| letter.is_ascii_lowercase()) {
            job.note(message![
                "the strings are sequences, so lower case is read as upper case",
                see("case")
            ]);
        }
    }
    for string in &mut strings {
        match case {
            None | Some(Case::Keep) => {}
            Some(Case::Upper) => *string = string.to_uppercase(),
            Some(Case::Lower) => *string = string.to_lowercase(),
        }
    }
    let empty = strings.iter().filter(|string| string.is_empty()).count();
    if empty > 0 {
        let empty = counted(empty, "empty string");
        job.warn(message!["the data has {empty}", see("missing")]);
    }
    Inputs::Strings(strings)
}
