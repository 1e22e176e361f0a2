//! What a model is, and what the theory says of it.

use mercer::{Approximation, Model, Verdict};

use crate::markup::Markup;
use crate::page::{section, table};
use crate::words::{MAX_FACT, clip, count, name};

/// The most characters of a list of columns or classes.
const MAX_LIST: usize = 300;

pub(crate) fn facts(model: &Model) -> Markup {
    let claim = model.universal();
    let training = format!(
        "{} of kind {}",
        count(model.examples(), "example"),
        model.kind()
    );
    let facts = [
        ("Trained on", training),
        ("Columns", list(model.columns().unwrap_or_default())),
        ("Classes", list(model.classes())),
        ("Embedding", model.embedding().to_string()),
        ("Kernel", model.kernel().to_string()),
        ("Learner", model.learner().to_string()),
        ("Support", count(model.support().len(), "example")),
        (
            "Approximation",
            approximation_or_none(model.approximation().as_ref()),
        ),
        ("Universal", format!("{}: {}", claim.verdict, claim.reason)),
    ];
    let mut rows = Vec::new();
    for (title, value) in facts {
        if !value.is_empty() {
            rows.push(vec![title.to_owned(), clip(&value, MAX_FACT)]);
        }
    }
    section("The model", meaning(claim.verdict), [table(&[], rows)])
}

pub(crate) fn approximation_or_none(approximation: Option<&Approximation>) -> String {
    approximation.map_or("none".into(), ToString::to_string)
}

fn meaning(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Yes => {
            "The kernel is universal: with enough data, it can learn any continuous rule on such \
             inputs."
        }
        Verdict::No => {
            "The kernel is not universal: there are rules that it cannot learn from any amount of \
             data."
        }
        Verdict::Unproved => {
            "It is not proved whether the kernel is universal, able to learn any continuous rule."
        }
    }
}

fn list(names: &[String]) -> String {
    // With its comma and space, a name takes at least 3 characters, so no more can fit.
    let first_names = names.iter().take(MAX_LIST / 3);
    let clipped: Vec<String> = first_names.map(|entry| name(entry)).collect();
    clip(&clipped.join(", "), MAX_LIST)
}
