//! Text as columns of 0 and 1: one for each category, or for each common word of free text.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::texts::{Text, present, rows_with};
use crate::limits;

/// A column of text may become so many cells, which take 256 MiB, or else [`MIN_INDICATORS`]
/// columns.
const MAX_CELLS: usize = 1 << 25;
const MIN_INDICATORS: usize = 16;
/// The size of a free text's vocabulary.
const MAX_WORDS: usize = 300;
/// Nothing can be learned of a word that is in fewer rows.
const MIN_ROWS_OF_WORD: usize = 5;

/// The categories that get a column each, sorted: all, or the commonest if they are too many.
pub(super) fn categories(texts: &[Text], rows: usize) -> Vec<String> {
    let counted = present(texts).map(|text| (text.text.clone(), text.count));
    commonest(counted.collect(), limits::CATEGORIES, rows)
}

/// The words that get a column each, sorted.
pub(super) fn vocabulary(texts: &[Text], rows: usize) -> Vec<String> {
    let mut counts = FxHashMap::<String, usize>::default();
    for text in present(texts) {
        for word in words(&text.text) {
            *counts.entry(word).or_default() += text.count;
        }
    }
    // A word that every text has tells none apart.
    let useful_counts = MIN_ROWS_OF_WORD..rows_with(present(texts));
    counts.retain(|_, count| useful_counts.contains(count));
    commonest(counts.into_iter().collect(), MAX_WORDS, rows)
}

fn commonest(mut counted: Vec<(String, usize)>, limit: usize, rows: usize) -> Vec<String> {
    counted.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    counted.truncate((MAX_CELLS / rows).clamp(MIN_INDICATORS, limit));
    let mut kept: Vec<String> = counted.into_iter().map(|(text, _)| text).collect();
    kept.sort_unstable();
    kept
}

/// The distinct runs of letters, in lower case.
pub(super) fn words(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphabetic());
    let runs = runs.filter(|run| !run.is_empty());
    let mut words: Vec<String> = runs.map(str::to_lowercase).collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// For each text, the place of its category, if it has one. A frame writes the code `1` as `1.0`
/// once its column has a gap, so spellings of one number match.
pub(super) fn places_of_categories(texts: &[Text], categories: &[String]) -> Vec<Vec<usize>> {
    let places = places_of(categories);
    let number_of = |category: &str| match category.to_lowercase().parse::<bool>() {
        Ok(truth) => Some(f64::from(truth)),
        Err(_) => category.parse().ok(),
    };
    let numbers: Vec<Option<f64>> = categories.iter().map(|it| number_of(it)).collect();
    let place_of = |text: &Text| {
        let as_number = || numbers.iter().position(|&it| it == text.number);
        let exact = places.get(text.text.as_str()).copied();
        exact.or_else(|| text.number.and_then(|_| as_number()))
    };
    let all = texts.iter().map(place_of);
    all.map(|place| place.into_iter().collect()).collect()
}

/// For each text, the places of its words.
pub(super) fn places_of_words(texts: &[Text], vocabulary: &[String]) -> Vec<Vec<usize>> {
    let places = places_of(vocabulary);
    let places_in = |text: &Text| {
        let words = words(&text.text).into_iter();
        let found = words.filter_map(|word| places.get(word.as_str()).copied());
        found.collect()
    };
    texts.iter().map(places_in).collect()
}

fn places_of(names: &[String]) -> FxHashMap<&str, usize> {
    names.iter().map(String::as_str).zip(0..).collect()
}
