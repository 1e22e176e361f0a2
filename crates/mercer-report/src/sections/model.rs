//! What a model is, and what the theory says of it.

use mercer::{Model, Verdict};

use crate::markup::Markup;
use crate::page::{section, table};
use crate::words::{clip, count, name};

pub(crate) fn facts(model: &Model) -> Markup {
    let claim = model.universal();
    let verdict = match claim.verdict {
        Verdict::Yes => {
            "The kernel is universal: with enough data, it can learn any continuous rule on such inputs"
        }
        Verdict::No => {
            "The kernel is not universal: there are rules that it cannot learn from any amount of data"
        }
        Verdict::Unproved => {
            "It is not proved whether the kernel is universal, able to learn any continuous rule"
        }
    };
    let some = |names: &[String]| {
        clip(
            &names
                .iter()
                .take(100)
                .map(|own| name(own))
                .collect::<Vec<_>>()
                .join(", "),
            300,
        )
    };
    let facts = [
        (
            "Trained on",
            format!(
                "{} of kind {}",
                count(model.examples(), "example"),
                model.kind()
            ),
        ),
        ("Columns", some(model.columns().unwrap_or_default())),
        ("Classes", some(model.classes())),
        ("Embedding", model.embedding().to_string()),
        ("Kernel", model.kernel().to_string()),
        ("Learner", model.learner().to_string()),
        ("Support", count(model.support().len(), "example")),
        (
            "Approximation",
            model
                .approximation()
                .map_or("none".into(), |own| own.to_string()),
        ),
        ("Universal", format!("{}: {}", claim.verdict, claim.reason)),
    ];
    let rows = facts
        .into_iter()
        .filter(|fact| !fact.1.is_empty())
        .map(|fact| vec![fact.0.into(), clip(&fact.1, 2000)]);
    section("The model", &format!("{verdict}."), [table(&[], rows)])
}
