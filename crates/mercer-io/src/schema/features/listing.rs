//! Telling the user what became of each column, why, and which option overrides it.

use mercer::{Message, message, setting};

use super::role::{Reason, Role};
use crate::job::Job;
use crate::wording::{listed_up_to, see};

/// A table with more columns than this is not read name by name.
const MAX_LISTED_COLUMNS: usize = 100;

/// Lists columns that have one role, with the option that overrides it.
pub(crate) fn note_role(role: &str, names: &[&str], option: &str, job: &Job) {
    if !names.is_empty() {
        job.note(message!["{role} ", columns(names, ": "), see(option)]);
    }
}

pub(super) fn list_roles(names: &[&str], roles: &[Role], job: &Job) {
    let those = |has_role: &dyn Fn(&Role) -> bool| -> Vec<&str> {
        let matching = names.iter().zip(roles).filter(|(_, role)| has_role(role));
        matching.map(|(&name, _)| name).collect()
    };
    let numbers = those(&|role| matches!(role, Role::Number { unit: None }));
    note_role("number", &numbers, "categorical", job);
    let quantities = those(&|role| matches!(role, Role::Number { unit: Some(_) }));
    note_role("number-with-unit", &quantities, "categorical", job);
    let categories = those(&|role| matches!(role, Role::Category { .. }));
    note_role("category", &categories, "drop", job);
    let dates = those(&|role| matches!(role, Role::Date(_)));
    note_role("date or time", &dates, "categorical", job);
    let texts = those(&|role| matches!(role, Role::FreeText { .. }));
    note_role("free text", &texts, "drop", job);

    for reason in [
        Reason::Counter,
        Reason::NumericId,
        Reason::Names,
        Reason::MixedUnits,
        Reason::Constant,
        Reason::Empty,
    ] {
        let names = those(&|role| matches!(role, Role::LeftOut(why) if *why == reason));
        if names.is_empty() {
            continue;
        }
        let remark = message!["left out the ", columns(&names, " "), explain(reason)];
        // Nothing is lost with a column that does not vary.
        if matches!(reason, Reason::Constant | Reason::Empty) {
            job.note(remark);
        } else {
            job.warn(remark);
        }
    }
}

fn columns(names: &[&str], separator: &str) -> String {
    let noun = if names.len() == 1 {
        "column"
    } else {
        "columns"
    };
    let names = listed_up_to(names, MAX_LISTED_COLUMNS);
    format!("{noun}{separator}{names}")
}

fn explain(reason: Reason) -> Message {
    let keep = message![
        "; to use it, list it with the others in ",
        setting("columns")
    ];
    match reason {
        Reason::Empty => message![": empty, with no value in any row"],
        Reason::Constant => message![": constant, with one value in every row", keep],
        Reason::Counter => message![": a row counter, which only rises from row to row", keep],
        Reason::NumericId => message![": an id, with its own whole number in each row", keep],
        Reason::Names => message![
            ": an id or a name, as its text seldom repeats; give ",
            setting("id"),
            ", ",
            setting("text"),
            " or ",
            setting("categorical"),
            " to use it"
        ],
        Reason::MixedUnits => message![
            ": numbers with different units or signs; keep only the numbers, or give ",
            setting("categorical")
        ],
    }
}
