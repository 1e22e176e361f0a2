//! DNA and RNA, whose letters are not all as they are written.

use super::*;

const SPECS: [&str; 7] = [
    "spectrum:k=3",
    "spectrum:k=3:revcomp=true",
    "mismatch:k=4:m=1",
    "gapped:k=4:gaps=1",
    "positional:k=2",
    "subsequence:k=3:decay=0.5",
    // Too many features to list.
    "subsequence:k=7:decay=0.5",
];
const DNA: [&str; 2] = ["ACGTTGCATGCATTTACGGATCAG", "TTGACCATGGCATCGATCGTTAGC"];

fn strings(texts: &[&str]) -> Inputs {
    Inputs::Strings(texts.iter().map(|text| text.to_string()).collect())
}

#[test]
fn lower_case_and_u_are_other_spellings_of_bases() {
    let rna = DNA[0].replace('T', "U");
    let new = strings(&[DNA[0], &DNA[0].to_lowercase(), &rna, &rna.to_lowercase()]);
    for spec in SPECS {
        let products = gram(spec, &strings(&DNA), Some(&new)).unwrap();
        for column in 0..new.len() {
            assert_near(products.row(0)[column], 1.0, spec);
        }
    }
}

#[test]
fn case_counts_in_text_and_where_training_kept_it() {
    let lower = DNA[0].to_lowercase();
    for rows in [[DNA[0], &lower], ["THE CAT", "the cat"]] {
        assert_eq!(
            gram(SPECS[0], &strings(&rows), None).unwrap().row(0)[1],
            0.0
        );
    }
}

#[test]
fn unknown_bases_match_nothing() {
    let unknown = "N".repeat(DNA[0].len());
    let rows = strings(&[DNA[0], DNA[1], &unknown, &unknown]);
    for spec in SPECS {
        assert_eq!(gram(spec, &rows, None).unwrap().row(2), [0.0; 4], "{spec}");
    }
    // Only the patterns that cover the N are lost: `ACG` once, in `ACGNT`.
    let spec = "spectrum:k=3:normalize=false";
    let products = gram(spec, &strings(&DNA), Some(&strings(&["ACGNT"]))).unwrap();
    assert_eq!(products.values(), [2.0, 0.0]);
    // In a protein, N is asparagine.
    let proteins = strings(&["MKNNNLEEFPQ", "NNN"]);
    assert_eq!(gram(spec, &proteins, None).unwrap().row(0)[1], 1.0);
}
