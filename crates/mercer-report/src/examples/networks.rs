//! Pictures of graphs and trees: each node on the colour of its contribution.

use std::collections::VecDeque;

use mercer::data::{Graph, Tree};

use super::contributions::Contributions;
use crate::draw::{CHARACTER_WIDTH, Point, extent, label, rectangle, segments, svg};
use crate::markup::Markup;
use crate::words::clip;

// Larger graphs and trees are unreadable, so their strongest nodes are listed.
const MAX_NODES: usize = 120;
const MAX_EDGES: usize = 10 * MAX_NODES;
/// The width of the page.
const MAX_TREE_WIDTH: f64 = 1100.0;

const MAX_NODE_NAME: usize = 14;
const NODE_HEIGHT: f64 = 17.0;

/// A graph of more nodes than this takes half of the page's width, and others a third.
const MANY_NODES: usize = 40;
/// The length of an edge in a graph that has room.
const EDGE_LENGTH: f64 = 34.0;
/// The room on each side of a graph, for the half of a node that lies beyond its centre.
const GRAPH_MARGIN: Point = [30.0, 15.0];
const LAYOUT_ROUNDS: usize = 300;
/// In radians. Steps of this angle spread points round a circle without ever repeating.
const GOLDEN_ANGLE: f64 = 2.4;

const MIN_TREE_WIDTH: f64 = 200.0;
const LEVEL_HEIGHT: f64 = 30.0;
const SIBLING_GAP: f64 = 4.0;

type Edge = [usize; 2];

fn strongest_nodes(names: &[String], parts: &Contributions) -> Markup {
    parts.chart_of_largest(|node| {
        let name = names.get(node).map_or("", String::as_str);
        format!("node {node}: {name}")
    })
}

fn node_width(name: &str) -> f64 {
    let characters = name.chars().count().min(MAX_NODE_NAME) as f64;
    // Labels such as atoms and tags are mostly capitals, which are wider than the mean.
    (1.15 * CHARACTER_WIDTH * characters + 8.0).max(NODE_HEIGHT)
}

/// Named nodes with these `centres`, joined by `edges`.
fn network(
    size: Point,
    names: &[String],
    centres: &[Point],
    edges: &[Edge],
    parts: &Contributions,
) -> Markup {
    let lines = segments(edges.iter().map(|edge| edge.map(|node| centres[node])));
    let mut marks = vec![lines.class("frame").empty()];
    for (node, name) in names.iter().enumerate() {
        let [x, y] = centres[node];
        let width = node_width(name);
        let colour = parts.colour(node);
        let shape = rectangle(
            [x - width / 2.0, y - NODE_HEIGHT / 2.0],
            [width, NODE_HEIGHT],
        );
        marks.push(shape.set("rx", 8).set("fill", colour).empty());
        let words = label([x, y]).set("fill", colour.text_colour());
        marks.push(words.text(clip(name, MAX_NODE_NAME)));
    }
    svg(size, "nodes coloured by contribution", marks)
}

/// The number of edges between each pair of nodes, by breadth-first search. Nodes that no path
/// joins count as one edge beyond the farthest that are joined.
fn path_lengths(nodes: usize, edges: &[Edge]) -> Vec<Vec<f64>> {
    let mut neighbours = vec![Vec::new(); nodes];
    for &[a, b] in edges {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let mut lengths = vec![vec![f64::INFINITY; nodes]; nodes];
    for (start, from_start) in lengths.iter_mut().enumerate() {
        let mut queue = VecDeque::from([(start, 0.0)]);
        while let Some((node, length)) = queue.pop_front() {
            if from_start[node].is_infinite() {
                from_start[node] = length;
                queue.extend(neighbours[node].iter().map(|&next| (next, length + 1.0)));
            }
        }
    }
    let [_, longest] = extent(lengths.iter().flatten().copied());
    for length in lengths.iter_mut().flatten() {
        *length = length.min(longest + 1.0);
    }
    lengths
}

/// Positions xᵢ whose distances are close to the path lengths dᵢⱼ, by stress majorisation.
///
/// It lowers Σ wᵢⱼ(‖xᵢ − xⱼ‖ − dᵢⱼ)² by moving each xᵢ in turn to the weighted mean of where the
/// other nodes want it: xⱼ + dᵢⱼ(xᵢ − xⱼ)/‖xᵢ − xⱼ‖.
fn layout(nodes: usize, edges: &[Edge]) -> Vec<Point> {
    // Keeps nodes that coincide, or a single node, from dividing by 0.
    const TINY: f64 = 1e-9;
    let lengths = path_lengths(nodes, edges);
    let mut positions: Vec<Point> = (0..nodes)
        .map(|node| (GOLDEN_ANGLE * node as f64).sin_cos().into())
        .collect();
    for round in 0..LAYOUT_ROUNDS {
        // The weights are wᵢⱼ = dᵢⱼ^power. Far pairs count fully at first, which untangles the
        // whole before the rings take shape.
        let power = if round < LAYOUT_ROUNDS / 2 { 0 } else { -2 };
        for node in 0..nodes {
            let mut sum = [0.0; 2];
            let mut total_weight = 0.0;
            for other in (0..nodes).filter(|&other| other != node) {
                let length = lengths[node][other];
                let weight = length.powi(power);
                let gap = [0, 1].map(|k| positions[node][k] - positions[other][k]);
                let stretch = length / (gap[0] * gap[0] + gap[1] * gap[1]).sqrt().max(TINY);
                sum = [0, 1].map(|k| sum[k] + weight * (positions[other][k] + stretch * gap[k]));
                total_weight += weight;
            }
            positions[node] = sum.map(|sum| sum / total_weight.max(TINY));
        }
    }
    positions
}

pub(super) fn graph(graph: &Graph, parts: &Contributions) -> Markup {
    let names = graph.nodes();
    let edges: Vec<Edge> = graph.edges().iter().map(|&(a, b, _)| [a, b]).collect();
    if names.len() > MAX_NODES || edges.len() > MAX_EDGES {
        return strongest_nodes(names, parts);
    }
    let positions = layout(names.len(), &edges);
    let extents = [0, 1].map(|k| extent(positions.iter().map(|position| position[k])));
    let [x_span, y_span] = extents.map(|[low, high]| high - low);
    let middle = extents.map(|[low, high]| (low + high) / 2.0);

    let width = if names.len() > MANY_NODES {
        530.0
    } else {
        345.0
    };
    let scale = ((width - 2.0 * GRAPH_MARGIN[0]) / x_span.max(y_span)).min(EDGE_LENGTH);
    let size = [width, 2.0 * GRAPH_MARGIN[1] + scale * y_span];
    let pixel =
        |position: &Point| [0, 1].map(|k| size[k] / 2.0 + scale * (position[k] - middle[k]));
    let centres: Vec<Point> = positions.iter().map(pixel).collect();
    network(size, names, &centres, &edges, parts)
}

/// Each subtree gets a strip as wide as its root or as its children's strips, whichever is more.
pub(super) fn tree(tree: &Tree, parts: &Contributions) -> Markup {
    let names = tree.labels();
    let parents = tree.parents();
    if names.len() > MAX_NODES {
        return strongest_nodes(names, parts);
    }
    // A parent comes before its children, so going backwards finishes each subtree before its root.
    let mut strips = vec![0.0; names.len()];
    let mut children_widths = vec![0.0; names.len()];
    for node in (0..names.len()).rev() {
        strips[node] = (node_width(&names[node]) + SIBLING_GAP).max(children_widths[node]);
        if node > 0 {
            children_widths[parents[node]] += strips[node];
        }
    }
    if strips[0] > MAX_TREE_WIDTH {
        return strongest_nodes(names, parts);
    }

    let width = strips[0].max(MIN_TREE_WIDTH);
    let mut centres = vec![[width / 2.0, 10.0]];
    let mut edges = Vec::new();
    // For each node, the width that its children so far have taken.
    let mut taken = vec![0.0; names.len()];
    for (node, &parent) in parents.iter().enumerate().skip(1) {
        let [parent_x, parent_y] = centres[parent];
        let strip_start = parent_x - children_widths[parent] / 2.0 + taken[parent];
        centres.push([strip_start + strips[node] / 2.0, parent_y + LEVEL_HEIGHT]);
        taken[parent] += strips[node];
        edges.push([node, parent]);
    }
    let [_, deepest] = extent(centres.iter().map(|&[_, y]| y));
    network([width, deepest + 14.0], names, &centres, &edges, parts)
}
