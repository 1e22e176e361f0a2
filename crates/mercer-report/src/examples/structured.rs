//! Pictures of strings, graphs and trees.

use std::collections::VecDeque;

use mercer::data::{Graph, Tree};

use super::Parts;
use crate::draw::{CHARACTER, Point, extent, label, rectangle, segments, svg};
use crate::markup::{Markup, tag, text};
use crate::words::clip;

const MOST_CHARACTERS: usize = 1200;
/// Larger graphs and trees are unreadable, so their strongest nodes are listed.
const MOST_NODES: usize = 120;

/// The string, or the stretch of a long one around its strongest character.
pub(super) fn string(string: &str, parts: &Parts) -> Markup {
    let characters: Vec<char> = string.chars().collect();
    let peak = (0..characters.len())
        .max_by(|&a, &b| parts.value(a).total_cmp(&parts.value(b)))
        .unwrap_or(0);
    let start = peak
        .saturating_sub(MOST_CHARACTERS / 2)
        .min(characters.len().saturating_sub(MOST_CHARACTERS));
    let places: Vec<usize> = (start..characters.len()).take(MOST_CHARACTERS).collect();
    let run = |run: &[usize]| {
        let (colour, words) = (
            parts.colour(run[0]),
            run.iter()
                .map(|&place| characters[place])
                .collect::<String>(),
        );
        tag("span")
            .set(
                "style",
                format_args!("background:{colour};color:{}", colour.ink()),
            )
            .text(words)
    };
    let cut = (places.len() < characters.len())
        .then(|| text(format!(" (from position {start} of {})", characters.len())));
    tag("div").class("string").with(
        places
            .chunk_by(|&a, &b| parts.colour(a) == parts.colour(b))
            .map(run)
            .chain(cut),
    )
}

fn strongest(names: &[String], parts: &Parts) -> Markup {
    parts.largest(|node| {
        format!(
            "node {node}: {}",
            names.get(node).map_or("", String::as_str)
        )
    })
}

fn width(name: &str) -> f64 {
    (1.15 * CHARACTER * name.chars().count().min(14) as f64 + 8.0).max(17.0)
}

/// Named nodes at these pixels, joined by `edges`.
fn network(
    size: Point,
    names: &[String],
    at: &[Point],
    edges: &[[usize; 2]],
    parts: &Parts,
) -> Markup {
    let node = |(node, name): (usize, &String)| {
        let ([x, y], colour) = (at[node], parts.colour(node));
        let shape = rectangle([x - width(name) / 2.0, y - 8.5], [width(name), 17.0])
            .set("rx", 8)
            .set("fill", colour);
        [
            shape.empty(),
            label(at[node])
                .set("fill", colour.ink())
                .text(clip(name, 14)),
        ]
    };
    let lines = segments(edges.iter().map(|edge| edge.map(|node| at[node])))
        .class("frame")
        .empty();
    svg(
        size,
        "nodes coloured by contribution",
        [lines]
            .into_iter()
            .chain(names.iter().enumerate().flat_map(node)),
    )
}

/// The number of edges between each pair of nodes. Those that no path joins lie just beyond the farthest.
fn hops(count: usize, edges: &[[usize; 2]]) -> Vec<Vec<f64>> {
    let mut neighbours = vec![Vec::new(); count];
    for &[a, b] in edges {
        neighbours[a].push(b);
        neighbours[b].push(a);
    }
    let from = |start: usize| {
        let (mut hops, mut queue) = (vec![f64::INFINITY; count], VecDeque::from([(start, 0.0)]));
        while let Some((node, far)) = queue.pop_front() {
            if hops[node].is_infinite() {
                hops[node] = far;
                queue.extend(neighbours[node].iter().map(|&next| (next, far + 1.0)));
            }
        }
        hops
    };
    let mut hops: Vec<Vec<f64>> = (0..count).map(from).collect();
    let beyond = extent(hops.iter().flatten().copied())[1] + 1.0;
    hops.iter_mut()
        .flatten()
        .for_each(|far| *far = far.min(beyond));
    hops
}

/// Places whose distances are close to the numbers of hops, by stress majorisation.
fn layout(count: usize, edges: &[[usize; 2]]) -> Vec<Point> {
    let hops = hops(count, edges);
    let mut at: Vec<Point> = (0..count)
        .map(|node| (2.4 * node as f64).sin_cos().into())
        .collect();
    for round in 0..300 {
        // Far pairs count fully at first, which untangles the whole before the rings take shape.
        let power = if round < 150 { 0 } else { -2 };
        for node in 0..count {
            let (mut sum, mut total) = ([0.0; 2], 0.0);
            for other in (0..count).filter(|&other| other != node) {
                let (gap, weight) = (
                    [0, 1].map(|k| at[node][k] - at[other][k]),
                    hops[node][other].powi(power),
                );
                let stretch =
                    hops[node][other] / (gap[0] * gap[0] + gap[1] * gap[1]).sqrt().max(1e-9);
                sum = [0, 1].map(|k| sum[k] + weight * (at[other][k] + stretch * gap[k]));
                total += weight;
            }
            at[node] = sum.map(|sum| sum / total.max(1e-9));
        }
    }
    at
}

pub(super) fn graph(graph: &Graph, parts: &Parts) -> Markup {
    let (names, edges): (_, Vec<_>) = (
        graph.nodes(),
        graph.edges().iter().map(|edge| [edge.0, edge.1]).collect(),
    );
    if names.len() > MOST_NODES || edges.len() > 10 * MOST_NODES {
        return strongest(names, parts);
    }
    let (at, side) = (
        layout(names.len(), &edges),
        if names.len() > 40 { 530.0 } else { 345.0 },
    );
    let ends = [0, 1].map(|k| extent(at.iter().map(|point| point[k])));
    let scale = ends
        .iter()
        .map(|[low, high]| (side - 60.0) / (high - low))
        .fold(34.0, f64::min);
    let size = [side, 30.0 + scale * (ends[1][1] - ends[1][0])];
    let pixel = |point: &Point| {
        [0, 1].map(|k| size[k] / 2.0 + scale * (point[k] - (ends[k][0] + ends[k][1]) / 2.0))
    };
    network(
        size,
        names,
        &at.iter().map(pixel).collect::<Vec<_>>(),
        &edges,
        parts,
    )
}

pub(super) fn tree(tree: &Tree, parts: &Parts) -> Markup {
    let (names, parents) = (tree.labels(), tree.parents());
    if names.len() > MOST_NODES {
        return strongest(names, parts);
    }
    // Each subtree gets a strip as wide as its root or as its children's strips, whichever is more.
    let (mut strips, mut below): (Vec<f64>, _) = (
        names.iter().map(|name| width(name) + 4.0).collect(),
        vec![0.0; names.len()],
    );
    for node in (0..names.len()).rev() {
        strips[node] = strips[node].max(below[node]);
        below[parents[node]] += if node == 0 { 0.0 } else { strips[node] };
    }
    if strips[0] > 1100.0 {
        return strongest(names, parts);
    }
    let (mut at, mut used) = (
        vec![[strips[0].max(200.0) / 2.0, 10.0]; names.len()],
        vec![0.0; names.len()],
    );
    for (node, &parent) in parents.iter().enumerate().skip(1) {
        at[node] = [
            at[parent][0] - below[parent] / 2.0 + used[parent] + strips[node] / 2.0,
            at[parent][1] + 30.0,
        ];
        used[parent] += strips[node];
    }
    let edges: Vec<_> = parents
        .iter()
        .enumerate()
        .skip(1)
        .map(|(node, &parent)| [node, parent])
        .collect();
    network(
        [
            2.0 * at[0][0],
            extent(at.iter().map(|point| point[1]))[1] + 14.0,
        ],
        names,
        &at,
        &edges,
        parts,
    )
}
