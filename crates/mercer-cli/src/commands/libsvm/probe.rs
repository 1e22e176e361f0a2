//! What must hold for any bytes given as a model or range file. A seeded test and a fuzz target both check it.

use mercer::Context;

use super::examples::{Examples, stack};
use super::model_text::{parse, write};
use super::ranges::Ranges;

/// Whether `bytes` is a model that predicts. Panics if it is read but is not sound.
pub fn probe_libsvm(bytes: &[u8], context: &Context) -> bool {
    drop(Ranges::parse(bytes));
    let Ok(svm) = parse(bytes) else { return false };
    let mut text = Vec::new();
    write(&svm, &mut text).unwrap();
    assert_eq!(parse(&text).unwrap().functions, svm.functions);
    let examples = Examples {
        labels: vec![0.0],
        vectors: stack([([1, 2], [0.5, 1.0])]).unwrap(),
    };
    let Ok(answers) = svm.predict(&examples, &[0], true, context) else {
        return false;
    };
    assert!(!svm.formulation.classifies() || svm.classes.contains(&(answers.labels[0] as i32)));
    true
}
