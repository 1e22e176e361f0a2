//! A search whose candidates fail, or have little memory.

use std::sync::{Arc, Mutex};

use mercer::data::{Dataset, Inputs, Matrix, Targets};
use mercer::{Context, ErrorKind, Observer};

use crate::made::{self, labelled, options};

/// Records warnings, and cancels a context at the first sign of tuning if it has one.
#[derive(Default)]
struct Witness {
    warnings: Mutex<Vec<String>>,
    to_cancel: Option<Context>,
}

impl Observer for Witness {
    fn progress(&self, stage: &str, _fraction: f64) {
        if let Some(context) = self.to_cancel.as_ref().filter(|_| stage == "tuning") {
            context.cancel();
        }
    }

    fn warn(&self, message: &str) {
        self.warnings.lock().unwrap().push(message.to_owned());
    }
}

fn blobs() -> Dataset {
    labelled(Inputs::Dense(made::points(60, 3.0, 1)))
}

#[test]
fn a_search_goes_on_without_an_embedding_that_fails() {
    let witness = Arc::new(Witness::default());
    let context = Context::default().with_memory(100_000);
    let context = context.with_observer(witness.clone());
    let fit = |embedding| mercer::fit(&blobs(), &options(embedding, "", ""), &context);

    let survivor = fit("monomials:degree=20,2").unwrap();
    assert_eq!(survivor.embedding().get("degree"), Some("2"));
    let warnings = witness.warnings.lock().unwrap().clone();
    assert!(
        matches!(&warnings[..], [only] if only.contains("went on without `monomials:degree=20")),
        "{warnings:?}"
    );
    // With no survivor, the first failure is the error.
    assert_eq!(
        fit("monomials:degree=20,19").unwrap_err().kind(),
        ErrorKind::Memory
    );
}

#[test]
fn a_search_goes_on_without_a_kernel_or_a_learner_that_fails() {
    let unbalanced = blobs().select(
        &(0..60)
            .filter(|i| i % 2 == 0 || *i < 20)
            .collect::<Vec<_>>(),
    );
    let failing = options("", "exponential:gamma=1000,0.1", "nu-svc:nu=0.99,0.3");
    let survivor = made::fit(&unbalanced, &failing);
    assert_eq!(survivor.kernel().get("gamma"), Some("0.1"));
    assert_eq!(survivor.learner().get("nu"), Some("0.3"));
    assert_eq!(survivor.trials().len(), 1);
}

#[test]
fn cancellation_is_no_failure_of_a_candidate() {
    let context = Context::default();
    let witness = Witness {
        to_cancel: Some(context.clone()),
        ..Witness::default()
    };
    let context = context.with_observer(Arc::new(witness));
    let result = mercer::fit(&blobs(), &options("identity", "gaussian", "svc"), &context);
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Interrupted);
}

#[test]
fn a_budget_that_holds_one_candidate_at_a_time_refuses_none() {
    const SIZE: usize = 200;
    let points = made::points(SIZE, 0.0, 2);
    let labels = Matrix::from_fn(SIZE, 1, |i, _| {
        points.row(i)[0].sin() + 0.1 * points.row(i)[1]
    });
    let data = Dataset::new(Inputs::Dense(points)).unwrap();
    let data = data.with_targets(Targets::Values(labels)).unwrap();
    let fit = |context: Context| mercer::fit(&data, &options("", "", "ridge"), &context).unwrap();

    // A Cholesky factor and its inverse take 12 bytes for each entry of the Gram matrix.
    let tight = || Context::default().with_memory(13 * SIZE * SIZE);
    let alone = fit(tight().with_threads(1));
    assert_eq!(alone.trials(), fit(Context::default()).trials());
    assert!(alone.to_bytes().unwrap() == fit(tight().with_threads(4)).to_bytes().unwrap());
}
