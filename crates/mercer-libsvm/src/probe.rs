//! What must hold for any bytes given as a model or range file. A seeded test and a fuzz target
//! both check it.

use mercer::Context;

use crate::examples::{Examples, SparseRows};
use crate::model_file::{parse, write};
use crate::ranges::Ranges;

/// Whether `bytes` is a model that predicts.
///
/// # Panics
/// If it is read as a model but is not sound.
pub fn probe(bytes: &[u8], context: &Context) -> bool {
    drop(Ranges::parse(bytes));
    let Ok(svm) = parse(bytes) else { return false };
    let mut text = Vec::new();
    write(&svm, &mut text).unwrap();
    assert_eq!(parse(&text).unwrap().functions, svm.functions);

    let mut vectors = SparseRows::new();
    vectors.push(&[1, 2], &[0.5, 1.0]);
    let examples = Examples {
        labels: vec![0.0],
        vectors: vectors.finish().unwrap(),
    };
    let Ok(predictions) = svm.predict(&examples, &[0], true, context) else {
        return false;
    };
    assert!(!svm.svm_type.classifies() || svm.classes.contains(&(predictions.labels[0] as i32)));
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::folds::Shuffler;
    use crate::model_file::THREE_CLASSES;

    #[test]
    fn a_corrupt_file_is_refused_or_is_a_sound_model() {
        let pieces = [
            "",
            "0",
            "1",
            "-",
            ":",
            " ",
            "\n",
            "e99",
            "4294967295",
            "99999999999999999999",
            "nan",
            "SV\n",
            "é",
        ];
        let context = Context::default();
        let mut random = Shuffler::new();
        let mut sound = 0;
        for _ in 0..5000 {
            let mut bytes = THREE_CLASSES.as_bytes().to_vec();
            for _ in 0..=random.below(2) {
                let start = random.below(bytes.len() - 2);
                let end = start + random.below(3);
                bytes.splice(start..end, pieces[random.below(pieces.len())].bytes());
            }
            sound += usize::from(probe(&bytes, &context));
        }
        assert!((50..2500).contains(&sound), "{sound}");
    }
}
