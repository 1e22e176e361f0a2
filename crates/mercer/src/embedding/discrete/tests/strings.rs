use super::*;
use crate::data::Targets;
use crate::{ErrorKind, Model};

fn strings(texts: &[&str]) -> Inputs {
    Inputs::Strings(texts.iter().map(|text| text.to_string()).collect())
}

fn draw(alphabet: &str, length: usize, random: &mut Random) -> String {
    let letters: Vec<char> = alphabet.chars().collect();
    (0..length)
        .map(|_| letters[random.below(letters.len())])
        .collect()
}

/// Checks `spec` on strings over `alphabet`. Among them are an empty one, a short one, and a new
/// one with a new letter.
fn check(spec: &str, alphabet: &str, define: impl Fn(&[char]) -> Vec<Occurrence>) {
    let mut random = Random::new(3, alphabet);
    let mut texts = vec![alphabet.repeat(2)];
    texts.extend([0, 1, 5, 9, 12, 12, 7, 8, 10].map(|length| draw(alphabet, length, &mut random)));
    texts.push(format!(
        "{}{}",
        alphabet.chars().take(4).collect::<String>(),
        draw(alphabet, 7, &mut random)
    ));
    texts.push(format!(
        "{}N{}",
        draw(alphabet, 5, &mut random),
        draw(alphabet, 4, &mut random)
    ));
    let occurrences: Vec<_> = texts
        .iter()
        .map(|text| define(&Vec::from_iter(text.chars())))
        .collect();
    assert_defined_by(spec, &Inputs::Strings(texts), &occurrences);
}

/// Every string of `length` characters over `alphabet`.
fn every(alphabet: &str, length: usize) -> Vec<String> {
    let mut strings = vec![String::new()];
    for _ in 0..length {
        for stem in std::mem::take(&mut strings) {
            strings.extend(alphabet.chars().map(|letter| format!("{stem}{letter}")));
        }
    }
    strings
}

/// The lesser of `pattern` and its reverse complement.
fn either_strand(pattern: String) -> String {
    let complement = |base| "ACGT".find(base).map_or(base, |at| char::from(b"TGCA"[at]));
    let reverse: String = pattern.chars().rev().map(complement).collect();
    reverse.min(pattern)
}

fn substrings(text: &[char], length: usize) -> impl Iterator<Item = Occurrence> {
    text.windows(length).enumerate().map(move |(at, letters)| {
        Occurrence::new(
            String::from_iter(letters),
            1.0,
            Vec::from_iter(at..at + length),
        )
    })
}

/// The occurrences of each of `patterns`: the substrings from which it differs in a number of
/// places that `fits` accepts.
fn inexact(
    text: &[char],
    patterns: &[String],
    fits: impl Fn(&str, usize) -> bool,
) -> Vec<Occurrence> {
    let mut found = Vec::new();
    for pattern in patterns {
        let length = pattern.chars().count();
        for substring in substrings(text, length) {
            let mut matching = Vec::new();
            for (at, letter) in substring.positions.into_iter().zip(pattern.chars()) {
                if text[at] == letter {
                    matching.push(at);
                }
            }
            if fits(pattern, length - matching.len()) {
                found.push(Occurrence::new(pattern.clone(), 1.0, matching));
            }
        }
    }
    found
}

/// The same occurrences, where a pattern and its reverse complement are one feature.
fn merged(occurrences: impl IntoIterator<Item = Occurrence>) -> Vec<Occurrence> {
    let merge = |occurrence: Occurrence| Occurrence {
        feature: either_strand(occurrence.feature),
        ..occurrence
    };
    occurrences.into_iter().map(merge).collect()
}

#[test]
fn spectrum_counts_substrings() {
    check("spectrum:k=3", "aé🙂", |text| {
        substrings(text, 3).collect()
    });
    check("spectrum:k=3:from=1", "aé🙂", |text| {
        (1..=3)
            .flat_map(|length| substrings(text, length))
            .collect()
    });
    check("spectrum:k=2:revcomp=true", "ACGT", |text| {
        merged(substrings(text, 2))
    });
}

#[test]
fn mismatch_counts_near_substrings() {
    for m in 0..3 {
        let near = |text: &[char], alphabet| {
            inexact(text, &every(alphabet, 4), |_, differences| differences <= m)
        };
        check(&format!("mismatch:k=4:m={m}"), "aé🙂", |text| {
            near(text, "aé🙂")
        });
        check(
            &format!("mismatch:k=4:m={m}:revcomp=true"),
            "ACGT",
            |text| merged(near(text, "ACGT")),
        );
    }
}

#[test]
fn gapped_counts_substrings_with_wild_cards() {
    let fits = |pattern: &str, differences| differences == 2 && pattern.matches('_').count() == 2;
    check("gapped:k=4:gaps=2", "aé🙂", |text| {
        inexact(text, &every("aé🙂N_", 4), fits)
    });
    check("gapped:k=4:gaps=2:revcomp=true", "ACGT", |text| {
        merged(inexact(text, &every("ACGTN_", 4), fits))
    });
}

#[test]
fn positional_is_the_weighted_degree_kernel() {
    check("positional:k=3", "aé", |text| {
        let weigh = |Occurrence {
                         feature, positions, ..
                     }| {
            let weight = ((4 - positions.len()) as f64 / 6.0).sqrt();
            Occurrence::new(format!("{} {feature}", positions[0]), weight, positions)
        };
        (1..=3)
            .flat_map(|length| substrings(text, length))
            .map(weigh)
            .collect()
    });
}

#[test]
fn subsequence_weighs_spans_by_either_route() {
    // The features over the first alphabet are listed, and those over the second are too many.
    for (k, alphabet) in [(1, "aé"), (3, "aé🙂"), (5, "abcdeé🙂")] {
        check(&format!("subsequence:k={k}:decay=0.6"), alphabet, |text| {
            let occurrence = |mask: u32| {
                let at: Vec<usize> = (0..text.len()).filter(|at| mask >> at & 1 == 1).collect();
                let feature = at.iter().map(|&at| text[at]).collect();
                let span = at[k - 1] - at[0] + 1;
                Occurrence::new(feature, 0.6_f64.powi(span as i32), at)
            };
            (0..1_u32 << text.len())
                .filter(|mask| mask.count_ones() as usize == k)
                .map(occurrence)
                .collect()
        });
    }
}

#[test]
fn words_counts_runs_of_words() {
    check("words:ngrams=2", "é É,", |text| {
        let all = Vec::from_iter(0..text.len());
        let words: Vec<&[usize]> = all
            .split(|&at| " ,".contains(text[at]))
            .filter(|word| !word.is_empty())
            .collect();
        let spell = |word: &&[usize]| {
            word.iter()
                .flat_map(|&at| text[at].to_lowercase())
                .collect::<String>()
        };
        let name = |run: &[&[usize]]| run.iter().map(spell).collect::<Vec<_>>().join(" ");
        (1..=2)
            .flat_map(|n| words.windows(n))
            .map(|run| Occurrence::new(name(run), 1.0, run.concat()))
            .collect()
    });
}

#[test]
fn words_end_where_unicode_says() {
    let texts = strings(&["Don't pay £3.50!", "नमस्ते 你好 ΟΔΟΣ", "don t 3 50 ! οδος 好"]);
    let plain = gram("words:normalize=false", &texts, None).unwrap();
    assert_eq!(
        plain.values(),
        [3.0, 0.0, 0.0, 0.0, 4.0, 2.0, 0.0, 2.0, 6.0]
    );
    let marked = gram("words:punctuation=true:normalize=false", &texts, None).unwrap();
    assert_eq!(marked.row(0), [5.0, 0.0, 1.0]);
}

#[test]
fn tfidf_comes_from_the_training_strings_alone() {
    let rows = strings(&["a a a b", "a c", "a b"]);
    let new = strings(&["b b d"]);
    let idf = |frequency: f64| 1.0 + (4.0 / (1.0 + frequency)).ln();
    let a = 1.0 + 3_f64.ln();
    let b = idf(2.0);
    let d = idf(0.0);
    let new_b = (1.0 + 2_f64.ln()) * b;
    let got = gram("words:tfidf=true:sublinear=true", &rows, Some(&new)).unwrap();
    assert_near(
        got.row(0)[0],
        b * new_b / (a.hypot(b) * new_b.hypot(d)),
        "tf-idf",
    );
}

#[test]
fn both_strands_of_rna_and_of_ambiguous_bases_agree() {
    let texts = strings(&["AAGUCRKAGG", "CCTMYGACTT"]);
    for spec in ["spectrum:k=3", "mismatch:k=4:m=1", "gapped:k=5:gaps=2"] {
        assert_near(
            gram(&format!("{spec}:revcomp=true"), &texts, None)
                .unwrap()
                .row(0)[1],
            1.0,
            spec,
        );
    }
    assert_refused(
        gram("spectrum:revcomp=true", &strings(&["hello people"]), None),
        "DNA or RNA",
    );
}

const ALL: [&str; 6] = [
    "spectrum",
    "mismatch",
    "gapped",
    "positional",
    "subsequence",
    "words",
];

#[test]
fn long_runs_of_one_letter_and_empty_strings_are_harmless() {
    let texts = strings(&[&"a".repeat(3000), "", &"a".repeat(70)]);
    for spec in ALL.into_iter().chain(["subsequence:k=20:decay=1"]) {
        let got = gram(spec, &texts, None).unwrap();
        assert_near(got.row(0)[0], 1.0, spec);
        assert_eq!(got.row(1), [0.0; 3], "{spec}");
        assert_eq!(
            gram(spec, &strings(&["", ""]), Some(&texts))
                .unwrap()
                .values(),
            [0.0; 6],
            "{spec}"
        );
    }
}

#[test]
fn what_cannot_work_is_refused() {
    let mut random = Random::new(0, "long");
    let texts = Inputs::Strings(vec![draw("ACDEFGHIKLMNPQRSTVWY", 50_000, &mut random)]);
    let small = Context::default().with_memory(1 << 20);
    assert_eq!(
        gram("mismatch:k=20:m=8", &texts, None).unwrap_err().kind(),
        ErrorKind::Memory
    );
    assert_eq!(
        gram_in(&small, "spectrum:k=9", &texts, None)
            .unwrap_err()
            .kind(),
        ErrorKind::Memory
    );
    assert_refused(gram("mismatch:k=2:m=2", &texts, None), "raise `k`");
    assert_refused(gram("spectrum:k=2:from=3", &texts, None), "lower `from`");
}

/// Strings of 60 bases, every other one with `MOTIF` at a place that is returned too.
fn planted(count: usize, random: &mut Random) -> (Dataset, Vec<usize>) {
    let places: Vec<usize> = (0..count).map(|_| random.below(60 - MOTIF.len())).collect();
    let mut texts: Vec<String> = (0..count).map(|_| draw("ACGT", 60, random)).collect();
    for (text, &at) in texts.iter_mut().zip(&places).step_by(2) {
        text.replace_range(at..at + MOTIF.len(), MOTIF);
    }
    let labels = Targets::Text(
        (0..count)
            .map(|i| ["motif", "none"][i % 2].to_string())
            .collect(),
    );
    (
        Dataset::new(Inputs::Strings(texts))
            .unwrap()
            .with_targets(labels)
            .unwrap(),
        places,
    )
}

const MOTIF: &str = "GATTACAGGC";

#[test]
fn pieces_find_a_planted_motif() {
    let mut random = Random::new(5, "motif");
    let (rows, _) = planted(100, &mut random);
    let (new, places) = planted(20, &mut random);
    // The direction from the mean of one class to that of the other.
    let directions = Matrix::from_fn(
        20,
        101,
        |_, i| if i == 100 { 0.0 } else { [1.0, -1.0][i % 2] },
    );
    for spec in [
        "spectrum:k=6",
        "mismatch:k=7:m=1",
        "gapped:k=7:gaps=2",
        "subsequence:k=5:decay=0.25",
    ] {
        let mut right = 0;
        let mut pairs = 0;
        for (pieces, &at) in pieces(spec, &rows.inputs, &new.inputs, &directions)
            .iter()
            .zip(&places)
            .step_by(2)
        {
            let inside = &pieces[at..at + MOTIF.len()];
            let outside = [&pieces[..at], &pieces[at + MOTIF.len()..]].concat();
            right += inside
                .iter()
                .flat_map(|a| outside.iter().filter(|b| a.product > b.product))
                .count();
            pairs += inside.len() * outside.len();
        }
        assert!(
            right as f64 >= 0.95 * pairs as f64,
            "{spec}: {right} of {pairs}"
        );
    }
}

#[test]
fn saved_models_score_alike_on_any_number_of_threads() {
    let mut random = Random::new(6, "motif");
    let (train, _) = planted(40, &mut random);
    let (test, _) = planted(20, &mut random);
    let one = Context::default().with_threads(1);
    let three = Context::default().with_threads(3);
    for embedding in [None, Some("spectrum:k=6:tfidf=true"), Some("mismatch:k=6")] {
        let options = Options {
            embedding: embedding.map(|spec| spec.parse().unwrap()),
            ..Options::default()
        };
        let model = crate::fit(&train, &options, &one).unwrap();
        let loaded = Model::from_bytes(
            &crate::fit(&train, &options, &three)
                .unwrap()
                .to_bytes()
                .unwrap(),
        )
        .unwrap();
        let want = model.predict(&test, &one).unwrap();
        let got = loaded.predict(&test, &three).unwrap();
        assert_eq!(want.scores(), got.scores(), "{embedding:?}");
        assert!(
            (0..20)
                .filter(|&i| got.label(i) == ["motif", "none"][i % 2])
                .count()
                >= 17,
            "{embedding:?}"
        );
    }
}
