//! Strings and trees, a row each.

use mercer::Result;
use mercer::data::{Inputs, Kind, Tree};
use rustc_hash::FxHashSet;

use super::features::{Features, Gaps};
use super::{Layout, Span};
use crate::error::{counted, quoted};
use crate::examples::Examples;
use crate::job::{DIALECT, Job, ROLES};
use crate::settings::Case;

/// The column of the strings: the one named, a usual one, or a lone column of text that seldom repeats.
pub(super) fn text_column(layout: &Layout) -> Result<Option<usize>> {
    let Layout {
        job, roles, table, ..
    } = layout;
    let settings = &job.settings;
    match (settings.text.as_deref(), &settings.columns[..]) {
        (Some(""), _) => return Ok(None),
        (Some(name), _) if job.is_given("text") => {
            return roles.names.require(name, "text").map(Some);
        }
        (Some(name), _) if roles.usual(&[name]).is_some() => return Ok(roles.usual(&[name])),
        _ => {}
    }
    let chosen = crate::columns::places_of(&job.choice().own(&roles.names, &roles.free)?);
    let is_wanted = matches!(job.wanted_kind(), Some(Kind::String | Kind::Tree));
    let is_text = |&column: &usize| {
        2 * table
            .sample()
            .filter(|row| row.number(column).is_err() && !row.is_numeric(column))
            .count()
            > table.sample().len()
    };
    let varies = |&column: &usize| {
        2 * table
            .sample()
            .map(|row| row.bytes(column))
            .collect::<FxHashSet<_>>()
            .len()
            > table.sample().len()
    };
    let usual = roles.usual(&["text"]).or_else(|| {
        roles
            .usual(&["sequence", "tree"])
            .filter(|c| is_text(c) && varies(c))
    });
    let earlier = job
        .earlier
        .as_ref()
        .and_then(|earlier| roles.usual(&[earlier.places.first()?]));
    let lone = chosen
        .first()
        .copied()
        .filter(|column| chosen.len() == 1 && (is_wanted || (is_text(column) && varies(column))));
    Ok(earlier
        .or(usual.filter(|column| chosen.contains(column)))
        .or(lone))
}

pub(super) fn read(mut layout: Layout, kind: Kind) -> Result<Examples> {
    let job = layout.job;
    job.accept(
        &format!("{kind}s"),
        &[
            DIALECT,
            ROLES,
            "text columns",
            if kind == Kind::String { "case" } else { "" },
        ],
    )?;
    let Some(column) = text_column(&layout)? else {
        bail!(
            "there is no column `text`; give --text one of {}",
            layout.roles.names.listed()
        );
    };
    job.learn().places = vec![layout.roles.names.all[column].clone()];
    let name = layout.roles.names.all[column].to_lowercase();
    let is_known = job.known_names().contains(&name) || ["sequence", "tree"].contains(&&*name);
    let is_earlier = job
        .earlier
        .as_ref()
        .is_some_and(|earlier| earlier.places == layout.roles.names.all);
    if layout.roles.names.named
        && layout.roles.names.all.len() == 1
        && !(is_known || is_earlier || job.is_given("header"))
    {
        job.warn(&format!(
            "took {} as the header; if it is an example, give --header no",
            quoted(&layout.roles.names.all[0])
        ));
    }
    layout.roles.text = Some(column);
    layout.roles.free.retain(|&free| free != column);
    layout.mix("text", Span::One)?;
    layout.note_unused(&[]);
    let (mut strings, mut trees) = (Vec::new(), Vec::new());
    let scanned = layout.scan(
        Span::One,
        &mut Features::numbers(Vec::new(), Gaps::Kept),
        |row, _| {
            match kind {
                Kind::Tree => trees.push(
                    row.text(column)
                        .parse::<Tree>()
                        .map_err(|why| row.error(column, &why.to_string()))?,
                ),
                _ => strings.push(row.text(column).into_owned()),
            }
            Ok(())
        },
    )?;
    let name = quoted(&layout.roles.names.all[column]);
    ensure!(
        strings.iter().any(|string| !string.is_empty()) || strings.len() < 2,
        "column {name} is empty; check --text"
    );
    let inputs = if kind == Kind::Tree {
        Inputs::Trees(trees)
    } else {
        finish(strings, false, job)
    };
    Ok(Examples {
        inputs,
        columns: Vec::new(),
        about: scanned.about,
    })
}

/// Sees to letter case. In sequences it only marks repeats, so there it is dropped unless the user says otherwise.
pub(crate) fn finish(mut strings: Vec<String>, are_sequences: bool, job: &Job) -> Inputs {
    let letters = || strings.iter().flat_map(|string| string.bytes());
    let is_dna = || {
        letters().all(|letter| b"ACGTUNacgtun".contains(&letter))
            && letters().nth(20 * strings.len()).is_some()
    };
    let is_upper = job.earlier.as_ref().map_or_else(
        || are_sequences || is_dna(),
        |earlier| earlier.upper_case || are_sequences,
    );
    job.learn().upper_case = is_upper;
    if is_upper
        && job.settings.case.is_none()
        && letters().any(|letter| letter.is_ascii_lowercase())
    {
        job.note("the strings are sequences, so lower case is read as upper case (see --case)");
    }
    match job
        .settings
        .case
        .unwrap_or(if is_upper { Case::Upper } else { Case::Keep })
    {
        Case::Keep => {}
        Case::Upper => strings
            .iter_mut()
            .for_each(|string| *string = string.to_uppercase()),
        Case::Lower => strings
            .iter_mut()
            .for_each(|string| *string = string.to_lowercase()),
    }
    let empty = strings.iter().filter(|string| string.is_empty()).count();
    if empty > 0 {
        job.warn(&format!(
            "the data has {} (see --missing)",
            counted(empty, "empty string")
        ));
    }
    Inputs::Strings(strings)
}
