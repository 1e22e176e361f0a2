use std::collections::BTreeSet;

use super::*;
use crate::data::Graph;

/// Small graphs with loops, parallel edges, isolated nodes, and labels of which one begins another.
fn graphs() -> Vec<Graph> {
    let mut random = Random::new(2, "graphs");
    let graph = |size: usize| {
        let nodes = (0..size)
            .map(|_| ["a", "ab"][random.below(2)].to_string())
            .collect();
        let edge = |_| {
            (
                random.below(size),
                random.below(size),
                ["", "b"][random.below(2)].to_string(),
            )
        };
        Graph::new(nodes, (1..size).map(edge).collect()).unwrap()
    };
    [1, 2, 4, 5, 6, 6, 7, 7, 6].map(graph).to_vec()
}

fn check(spec: &str, define: impl Fn(&Graph) -> Vec<Occurrence>) {
    assert_defined_by(
        spec,
        &Inputs::Graphs(graphs()),
        &graphs().iter().map(define).collect::<Vec<_>>(),
    );
}

/// Each neighbour of `node`, with the label of the edge to it if `edges` count.
fn links(graph: &Graph, node: usize, edges: bool) -> Vec<(usize, &str)> {
    let mut links = Vec::new();
    for &(from, to, ref label) in graph.edges() {
        if from == node || to == node {
            links.push((from + to - node, if edges { label.as_str() } else { "" }));
        }
    }
    links
}

#[derive(Clone)]
struct Walk<'a> {
    nodes: Vec<usize>,
    edge_labels: Vec<&'a str>,
}

impl Walk<'_> {
    fn end(&self) -> usize {
        self.nodes[self.nodes.len() - 1]
    }
}

/// Every walk of at most `steps` steps from `start`, shortest first.
fn walks(graph: &Graph, start: usize, steps: usize, edges: bool) -> Vec<Walk<'_>> {
    let mut walks = vec![Walk {
        nodes: vec![start],
        edge_labels: Vec::new(),
    }];
    let mut head = 0;
    while head < walks.len() && walks[head].edge_labels.len() < steps {
        for (next, label) in links(graph, walks[head].end(), edges) {
            let mut longer = walks[head].clone();
            longer.nodes.push(next);
            longer.edge_labels.push(label);
            walks.push(longer);
        }
        head += 1;
    }
    walks
}

/// The tree that `depth` steps from `node` unfold.
fn unfold(graph: &Graph, node: usize, depth: usize, edges: bool) -> String {
    if depth == 0 {
        return graph.nodes()[node].clone();
    }
    let branch = |(next, label)| format!("{label}-{}", unfold(graph, next, depth - 1, edges));
    let mut branches: Vec<String> = links(graph, node, edges).into_iter().map(branch).collect();
    branches.sort();
    format!(
        "({}|{})",
        unfold(graph, node, depth - 1, edges),
        branches.join(",")
    )
}

#[test]
fn wl_counts_unfolded_trees() {
    for (spec, edges) in [
        ("wl:iterations=3", true),
        ("wl:iterations=3:edges=false", false),
    ] {
        check(spec, |graph| {
            let mut found = Vec::new();
            for node in 0..graph.nodes().len() {
                for depth in 0..=3 {
                    let walks = walks(graph, node, depth, edges);
                    let reached: BTreeSet<usize> = walks.iter().map(Walk::end).collect();
                    let feature = unfold(graph, node, depth, edges);
                    found.push(Occurrence::new(feature, 1.0, Vec::from_iter(reached)));
                }
            }
            found
        });
    }
}

#[test]
fn shortest_path_counts_ordered_pairs() {
    for (spec, edges) in [("shortest-path", false), ("shortest-path:edges=true", true)] {
        check(spec, |graph| {
            let labels = graph.nodes();
            let mut found = Vec::new();
            for from in 0..labels.len() {
                let walks = walks(graph, from, labels.len() - 1, edges);
                for to in (0..labels.len()).filter(|&to| to != from) {
                    let arriving = walks.iter().filter(|walk| walk.end() == to);
                    let routes = arriving.map(|walk| &walk.edge_labels);
                    // In a key, a label ends with a byte above all others, as it does here.
                    let best = routes.min_by_key(|route| (route.len(), route.join("~") + "~"));
                    if let Some(route) = best {
                        let feature = format!("{} {} {route:?}", labels[from], labels[to]);
                        found.push(Occurrence::new(feature, 1.0, vec![from, to]));
                    }
                }
            }
            found
        });
    }
}

/// The walks of up to 7 steps, each with the weight that `weigh` gives its nodes.
fn weighted_walks(graph: &Graph, edges: bool, weigh: impl Fn(&[usize]) -> f64) -> Vec<Occurrence> {
    let occurrence = |Walk { nodes, edge_labels }| {
        let node_labels: Vec<&String> = nodes.iter().map(|&node| &graph.nodes()[node]).collect();
        Occurrence::new(
            format!("{node_labels:?} {edge_labels:?}"),
            weigh(&nodes),
            nodes,
        )
    };
    (0..graph.nodes().len())
        .flat_map(|start| walks(graph, start, 7, edges))
        .map(occurrence)
        .collect()
}

#[test]
fn random_walk_sums_over_walks() {
    for edges in [true, false] {
        let geometric = |nodes: &[usize]| 0.005_f64.sqrt().powi(nodes.len() as i32 - 1);
        check(&format!("random-walk:decay=0.005:edges={edges}"), |graph| {
            weighted_walks(graph, edges, geometric)
        });
    }
    check("random-walk:method=marginalised:stop=0.75", |graph| {
        let degree = |node: usize| links(graph, node, true).len() as f64;
        weighted_walks(graph, true, |nodes| {
            let (&last, before) = nodes.split_last().unwrap();
            let moves: f64 = before.iter().map(|&node| 0.25 / degree(node)).product();
            moves / graph.nodes().len() as f64 * if degree(last) == 0.0 { 1.0 } else { 0.75 }
        })
    });
}

fn complete(size: usize) -> Inputs {
    let edges = (0..size)
        .flat_map(|a| (0..a).map(move |b| (a, b, String::new())))
        .collect();
    Inputs::Graphs(vec![Graph::new(vec![String::new(); size], edges).unwrap()])
}

#[test]
fn a_walk_is_summed_up_to_its_bound_and_refused_beyond() {
    // The product of K₄ with itself has 16 nodes, each with 9 neighbours.
    let near = gram(
        "random-walk:decay=0.111:normalize=false",
        &complete(4),
        None,
    )
    .unwrap();
    assert_near(near.row(0)[0], 16.0 / (1.0 - 9.0 * 0.111), "near the bound");
    assert_refused(
        gram("random-walk:decay=0.112", &complete(4), None),
        "diverges on graph 1; set `decay` below 0.111",
    );
    assert_refused(
        gram("random-walk:decay=0.1", &complete(4), Some(&complete(5))),
        "diverges on new graph 1",
    );
    assert_near(
        gram("random-walk", &complete(12), None).unwrap().row(0)[0],
        1.0,
        "the usual decay",
    );
    assert_refused(
        gram("random-walk:decay=0.01:stop=0.5", &complete(4), None),
        "only for method=geometric",
    );
    assert_refused(gram("random-walk", &complete(200), None), "memory budget");
}
