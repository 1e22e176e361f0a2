//! The embeddings of molecules, and the min-max kernel.

use super::*;
use crate::data::Molecule;

fn molecules(smiles: &str) -> Inputs {
    let texts = Vec::from_iter(smiles.split(' ').map(String::from));
    Inputs::Molecules(Molecule::parse_all(&texts).unwrap())
}

#[test]
fn morgan_counts_the_environments_of_atoms() {
    // Ethanol has 6 environments, and propanol 8. They share CH₃, CH₂ and OH, and at radius 1 the
    // CH₃ and the OH, each beside a CH₂.
    let alcohols = molecules("CCO CCCO");
    let similarity = gram("morgan:radius=1:minmax=true", &alcohols, None).unwrap();
    assert_near(similarity.row(0)[1], 5.0 / 9.0, "min-max");
    let products = gram("morgan:radius=1:normalize=false", &alcohols, None).unwrap();
    assert_eq!(products.values(), [6.0, 6.0, 6.0, 10.0]);
    // Only the ring tells these CH₂ apart.
    let products = gram("morgan:radius=0", &molecules("C1CC1 CCC"), None).unwrap();
    assert_eq!(products.row(0)[1], 0.0);
}

#[test]
fn atom_pairs_count_each_pair_once() {
    // Propanol's CH₂ have one type. It shares CH₃–CH₂ and CH₂–OH with ethanol, at one bond each.
    let products = gram(
        "atom-pairs:normalize=false",
        &molecules("CCO OCCC C.O"),
        None,
    )
    .unwrap();
    assert_eq!(
        products.values(),
        [3.0, 2.0, 0.0, 2.0, 6.0, 0.0, 0.0, 0.0, 0.0]
    );
}

#[test]
fn min_max_is_the_minima_over_the_maxima() {
    let texts = [
        "aaabbc", "abbbbd", "cccccc", "", "aab", "e", "f", "g", "aaaazzb", "",
    ];
    let all = Inputs::Strings(texts.map(String::from).to_vec());
    let rows = all.select(&Vec::from_iter(0..8));
    for sublinear in [false, true] {
        let coordinate = |text: &str, letter: char| match text.matches(letter).count() as f64 {
            count if sublinear && count > 0.0 => 1.0 + count.ln(),
            count => count,
        };
        let spec = format!("spectrum:k=1:minmax=true:sublinear={sublinear}");
        let among = gram(&spec, &rows, None).unwrap();
        let across = gram(&spec, &rows, Some(&all)).unwrap();
        for (i, x) in texts[..8].iter().enumerate() {
            for (j, y) in texts.iter().enumerate() {
                let pairs = ('a'..='z').map(|it| (coordinate(x, it), coordinate(y, it)));
                let minima: f64 = pairs.clone().map(|(x, y)| x.min(y)).sum();
                let maxima: f64 = pairs.map(|(x, y)| x.max(y)).sum();
                let want = if maxima > 0.0 { minima / maxima } else { 0.0 };
                assert_near(across.row(i)[j], want, &spec);
                if j < rows.len() {
                    assert_near(among.row(i)[j], want, &spec);
                }
            }
        }
    }
}

#[test]
fn min_max_credits_the_atoms_that_are_shared() {
    // The minima are one CH₃ and one CH₂, and the maxima add the N and the O.
    let towards_ethanol = Matrix::from_rows(&[[1.0, 0.0]]).unwrap();
    let spec = "morgan:radius=0:minmax=true";
    let pieces = pieces(spec, &molecules("CCO"), &molecules("CCN"), &towards_ethanol);
    let products = Vec::from_iter(pieces[0].iter().map(|piece| piece.product));
    assert_eq!(products, [0.25, 0.25, 0.0]);
}

#[test]
fn descriptors_are_roots_of_sums_over_atoms() {
    // One training molecule has no spread, so each coordinate is √d/0.5. Chlorobenzene has 7 atoms,
    // 58 protons, 6 plain carbons, 1 halogen and 6 aromatic atoms.
    let products = gram("descriptors", &molecules("Clc1ccccc1"), None).unwrap();
    assert_near(products.row(0)[0], 4.0 * 78.0, "descriptors");
}

#[test]
fn a_model_follows_the_examples_that_it_is_given() {
    let run = Run::new(&Context::default(), Precision::Double, 0);
    let new = molecules("CCO");
    let spec = "morgan:radius=1".parse().unwrap();
    let composite = Catalogue::default().build(&spec, &new, &run).unwrap();
    for (smiles, squared_norm) in [("CCO", 6.0), ("CCO", 6.0), ("CCCO", 10.0)] {
        let rows = molecules(smiles);
        let embedded = composite.terms[0].embedding.embed(&rows, Some(&new), &run);
        assert_eq!(embedded.unwrap().norms(), (vec![squared_norm], vec![6.0]));
    }
}
