use super::*;
use crate::data::Tree;

fn trees(texts: &[&str]) -> Inputs {
    Inputs::Trees(texts.iter().map(|text| text.parse().unwrap()).collect())
}

struct Fragment {
    /// In brackets, as a tree is written.
    text: String,
    productions: i32,
    nodes: Vec<usize>,
}

/// The fragments that have `node` as their root.
fn fragments(tree: &Tree, node: usize, leaves: bool) -> Vec<Fragment> {
    let children: Vec<usize> = (1..tree.labels().len())
        .filter(|&child| tree.parents()[child] == node)
        .collect();
    if children.is_empty() && !leaves {
        return Vec::new();
    }
    let mut found = vec![Fragment {
        text: format!("({}", tree.labels()[node]),
        productions: 1,
        nodes: vec![node],
    }];
    for child in children {
        // A fragment goes on into one of the child's, or stops at its label.
        let mut branches = fragments(tree, child, leaves);
        branches.push(Fragment {
            text: tree.labels()[child].clone(),
            productions: 0,
            nodes: vec![child],
        });
        for stem in std::mem::take(&mut found) {
            found.extend(branches.iter().map(|branch| Fragment {
                text: format!("{} {}", stem.text, branch.text),
                productions: stem.productions + branch.productions,
                nodes: [&stem.nodes[..], &branch.nodes].concat(),
            }));
        }
    }
    for fragment in &mut found {
        fragment.text.push(')');
    }
    found
}

#[test]
fn subset_tree_weighs_shared_fragments() {
    let texts = [
        "(S)",
        "(N a)",
        "(S (N a) (N b))",
        "(S N (N a))",
        "(S (S (N a) (N a)) (S (N b) (V (N a))))",
        "(S(S(S(N(a))(N(a)))(N(b)))(N(a)))",
        "(S (S (N a) (N a)) (S (N a) (N a)))",
        "(S (S (N c) (V (N a) b)) (N b))",
    ];
    for leaves in [false, true] {
        let define = |text: &&str| {
            let tree: Tree = text.parse().unwrap();
            let all = (0..tree.labels().len()).flat_map(|node| fragments(&tree, node, leaves));
            let occurrence = |fragment: Fragment| {
                let weight = 0.6_f64.sqrt().powi(fragment.productions);
                Occurrence::new(fragment.text, weight, fragment.nodes)
            };
            all.map(occurrence).collect()
        };
        let occurrences: Vec<_> = texts.iter().map(define).collect();
        assert_defined_by(
            &format!("subset-tree:decay=0.6:leaves={leaves}"),
            &trees(&texts),
            &occurrences,
        );
    }
}

#[test]
fn a_deep_tree_needs_no_stack() {
    let depth = 50_000;
    let text = (0..depth)
        .map(|level| format!("({level} "))
        .collect::<String>()
        + "x"
        + &")".repeat(depth);
    // A chain of distinct labels has depth − p + 1 fragments of p productions.
    let got = gram(
        "subset-tree:decay=0.5:normalize=false",
        &trees(&[&text]),
        None,
    )
    .unwrap();
    assert_near(got.row(0)[0], depth as f64 - 1.0, "a chain");
}

#[test]
fn more_fragments_than_a_float_holds_still_normalise() {
    let wide = |last: &str| format!("(S {} (N {last}))", "(N a)".repeat(1500));
    let inputs = trees(&[&wide("a"), &wide("b")]);
    let got = gram("subset-tree:decay=1", &inputs, None).unwrap();
    // Nearly all fragments have the root, and half of those have the last word.
    assert_near(got.row(0)[0], 1.0, "itself");
    assert_near(got.row(0)[1], 0.5, "the other");
    let parts = pieces(
        "subset-tree:decay=1",
        &inputs,
        &inputs,
        &Matrix::from_fn(2, 3, |_, _| 1.0),
    );
    assert!(
        parts
            .iter()
            .flatten()
            .all(|piece| piece.product.is_finite() && piece.product > 0.0)
    );
    assert_refused(
        gram("subset-tree:decay=1:normalize=false", &inputs, None),
        "too many fragments",
    );
}
