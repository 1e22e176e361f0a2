//! Graphs with numbers on their nodes and edges.

use super::*;
use crate::data::Graph;

fn column(values: &[f64]) -> Option<Matrix> {
    Some(Matrix::from_fn(values.len(), 1, |i, _| values[i]))
}

/// Nodes with these one-letter `labels`, and edges (from, to, weight).
fn weighted(labels: &str, edges: &[(usize, usize, f64)]) -> Graph {
    let nodes = labels.chars().map(String::from).collect();
    let weights = Vec::from_iter(edges.iter().map(|edge| edge.2));
    let edges = edges.iter().map(|edge| (edge.0, edge.1, String::new()));
    Graph::attributed(nodes, edges.collect(), None, column(&weights)).unwrap()
}

#[test]
fn attributes_follow_their_edges() {
    let graph = weighted("abc", &[(2, 1, 5.0), (0, 1, 1.0), (1, 0, 2.0)]);
    assert_eq!(graph.weights().unwrap(), [1.5, 5.0]);
    let lone =
        |values: &[f64]| Graph::attributed(vec![String::new()], vec![], column(values), None);
    assert_refused(lone(&[1.0, 2.0]), "2 rows of attributes for 1 node");
    assert_refused(lone(&[f64::NAN]), "NaN");
}

#[test]
fn shortest_paths_add_up_weights() {
    let graphs = Inputs::Graphs(vec![
        weighted("abc", &[(0, 1, 1.0), (1, 2, 2.0)]),
        // The direct edge is a detour, so all lengths are the same as above.
        weighted("abc", &[(0, 1, 1.0), (1, 2, 2.0), (0, 2, 9.0)]),
        weighted("abc", &[(0, 1, 1.2), (1, 2, 2.4)]),
        weighted("abc", &[(0, 1, 1.5), (1, 2, 3.0)]),
    ]);
    let cosines = gram("shortest-path", &graphs, None).unwrap();
    assert_near(cosines.row(0)[1], 1.0, "a detour");
    // A ratio of 1.2 is 45% of a bin, so one or two of the four grids part two lengths.
    assert!((0.49..0.76).contains(&cosines.row(0)[2]));
    assert_eq!(cosines.row(0)[3], 0.0);
    let by_steps = gram("shortest-path:weights=false", &graphs, None).unwrap();
    assert_near(by_steps.row(0)[3], 1.0, "steps");

    let negative = Inputs::Graphs(vec![weighted("ab", &[(0, 1, -1.0)])]);
    assert_refused(gram("shortest-path", &graphs, Some(&negative)), "weight -1");
}

#[test]
fn attributes_give_a_mixture_of_gaussian_kernels() {
    let lone = |label: &str, value: f64| {
        Graph::attributed(vec![label.into()], vec![], column(&[value]), None).unwrap()
    };
    let graphs = Inputs::Graphs(vec![
        lone("a", 7.0),
        lone("a", 9.0),
        lone("b", 7.0),
        lone("b", 9.0),
    ]);
    let products = gram("attributes:iterations=0", &graphs, None).unwrap();
    // The values lie 2 deviations apart, in one of two coordinates. Half the features see labels.
    let gaussian = |roughness: f64| (-roughness.powi(2)).exp();
    let apart = (gaussian(0.5) + gaussian(1.0) + gaussian(2.5)) / 3.0;
    for (got, want) in products.row(0).iter().zip([1.0, apart, 0.5, apart / 2.0]) {
        assert!((got - want).abs() < 0.2, "{got} for {want}");
    }
}

#[test]
fn attributes_do_not_depend_on_the_numbering_of_nodes() {
    let graphs = Inputs::Graphs(vec![
        weighted("abc", &[(0, 1, 1.0), (1, 2, 2.0)]),
        weighted("cab", &[(0, 2, 2.0), (2, 1, 1.0)]),
        weighted("abc", &[(0, 1, 2.0), (1, 2, 1.0)]),
    ]);
    let cosines = gram("attributes:normalize=true", &graphs, None).unwrap();
    assert_near(cosines.row(0)[1], 1.0, "renumbered");
    assert!(cosines.row(0)[2] < 0.99);
    let bare = Inputs::Graphs(vec![weighted("a", &[])]);
    assert_refused(gram("attributes", &bare, None), "use `wl`");
}
