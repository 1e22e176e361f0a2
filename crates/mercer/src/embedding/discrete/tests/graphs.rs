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

fn links(graph: &Graph, node: usize, edges: bool) -> Vec<(usize, &str)> {
    let own = graph
        .edges()
        .iter()
        .filter(|edge| edge.0 == node || edge.1 == node);
    own.map(|(from, to, label)| (from + to - node, if edges { label.as_str() } else { "" }))
        .collect()
}

/// Every walk of at most `steps` steps from `start`, shortest first, as its nodes and its edges' labels.
fn walks(graph: &Graph, start: usize, steps: usize, edges: bool) -> Vec<(Vec<usize>, Vec<&str>)> {
    let (mut walks, mut done) = (vec![(vec![start], Vec::new())], 0);
    while let Some((nodes, labels)) = walks.get(done).filter(|walk| walk.1.len() < steps).cloned() {
        let step = |(next, label)| {
            (
                [&nodes[..], &[next]].concat(),
                [&labels[..], &[label]].concat(),
            )
        };
        walks.extend(
            links(graph, nodes[nodes.len() - 1], edges)
                .into_iter()
                .map(step),
        );
        done += 1;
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
            let occurrence = |(node, depth)| {
                let reached = walks(graph, node, depth, edges)
                    .into_iter()
                    .flat_map(|walk| walk.0);
                (
                    unfold(graph, node, depth, edges),
                    1.0,
                    Vec::from_iter(std::collections::BTreeSet::from_iter(reached)),
                )
            };
            (0..graph.nodes().len())
                .flat_map(|node| (0..=3).map(move |depth| (node, depth)))
                .map(occurrence)
                .collect()
        });
    }
}

#[test]
fn shortest_path_counts_ordered_pairs() {
    for (spec, edges) in [("shortest-path", false), ("shortest-path:edges=true", true)] {
        check(spec, |graph| {
            let (labels, mut found) = (graph.nodes(), Vec::new());
            for from in 0..labels.len() {
                let walks = walks(graph, from, labels.len() - 1, edges);
                for to in (0..labels.len()).filter(|&to| to != from) {
                    let routes = walks
                        .iter()
                        .filter(|walk| walk.0.last() == Some(&to))
                        .map(|walk| &walk.1);
                    // In a key, a label ends with a byte above all others.
                    let order = |route: &&Vec<&str>| {
                        (
                            route.len(),
                            route.iter().map(|x| format!("{x}~")).collect::<String>(),
                        )
                    };
                    let name = |route| {
                        (
                            format!("{} {} {route:?}", labels[from], labels[to]),
                            1.0,
                            vec![from, to],
                        )
                    };
                    found.extend(routes.min_by_key(order).map(name));
                }
            }
            found
        });
    }
}

/// The walks of up to 7 steps, each with the weight that `weigh` gives its nodes.
fn weighted_walks(graph: &Graph, edges: bool, weigh: impl Fn(&[usize]) -> f64) -> Vec<Occurrence> {
    let occurrence = |(nodes, labels): (Vec<usize>, Vec<&str>)| {
        let visited: Vec<&String> = nodes.iter().map(|&node| &graph.nodes()[node]).collect();
        (format!("{visited:?} {labels:?}"), weigh(&nodes), nodes)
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
