//! `random-walk`: weighted counts of the pairs of walks, one in each graph, with the same labels.
//!
//! ```text
//! geometric (Gärtner and others):      t = Σ decay^(the number of steps)
//! marginalised (Kashima and others):   t = Σ P(the walk in x)·P(the walk in y)
//! ```
//!
//! Both sums are over all such pairs, of any length from 0 steps on. P is the chance of a random
//! walk that starts at any node, and at each step stops with the chance `stop` or moves to any
//! neighbour.
//!
//! A pair of walks with the same labels is one walk in the [`product`] of the two graphs, and
//! [`series`] sums over those by solving one linear system. The geometric series converges only if
//! `decay` is below 1 over the spectral radius of the product. The marginalised one always does.

mod labelled;
mod product;
mod series;

use std::sync::Arc;

use super::adjacency::EDGES;
use super::{Structure, not_injective, shares};
use crate::data::{Graph, Inputs, Kind, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid, Ladder, tidy};
use crate::{Claim, Result, Run, Spec, parallel};
use labelled::LabelledGraph;
use product::ProductGraph;
use series::{Method, Series};

const GEOMETRIC: &str = "geometric";
const MARGINALISED: &str = "marginalised";
/// How near to diverging a series may come. Nearer than this, rounding decides its sum.
const MARGIN: f64 = 1e-6;
/// An error suggests this share of the largest decay, which is still below it at three digits.
const SUGGESTED_SHARE: f64 = 0.995;

pub(super) const RANDOM_WALK: Entry = Entry {
    name: "random-walk",
    kinds: &[Kind::Graph, Kind::Molecule],
    keys: &[
        ("method", Domain::Choice(&[GEOMETRIC, MARGINALISED])),
        ("decay", Domain::Positive),
        ("stop", Domain::Fraction),
        EDGES,
    ],
    normalize: true,
    grids,
    build,
    sweep: None,
};

/// A grid for each method that `spec` names, or else for the one that its keys imply.
fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    let methods = match spec.values("method") {
        [] if spec.get("stop").is_some() => vec![MARGINALISED],
        [] => vec![GEOMETRIC],
        named => named.iter().map(String::as_str).collect(),
    };
    for (key, method) in [("decay", GEOMETRIC), ("stop", MARGINALISED)] {
        ensure!(
            spec.get(key).is_none() || methods.contains(&method),
            usage: "in `{spec}`, `{key}` is only for method={method}; leave it out"
        );
    }

    let mut grids = Vec::new();
    for method in methods {
        let spec = spec.clone().with("method", method);
        grids.push(if method == MARGINALISED {
            let stops = [0.5, 0.25, 0.1, 0.03];
            Grid::new(&spec.without("decay")).choices("stop", &stops, 2..=2, 2)
        } else {
            geometric_grid(&spec.without("stop"), inputs, run)?
        });
    }
    Ok(grids)
}

/// Searches `decay` among values at which the series of all the training graphs converge.
fn geometric_grid(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Grid> {
    let grid = Grid::new(spec);
    if spec.get("decay").is_some() {
        return Ok(grid);
    }
    // If both values of `edges` compete, the products without labels are the denser ones.
    let edge_labels = spec.values("edges").iter().all(|value| value == "true");
    let graphs = label(&Graph::listed(inputs)?, edge_labels, run)?;
    let radii = spectral_radii(&graphs, 1.0, run);
    let radius = radii.into_iter().fold(1.0, f64::max);
    // The top rung is half the largest decay, which leaves room for new graphs that are denser.
    let decays = Ladder {
        unit: 0.25 / radius,
        factor: 2.0,
        start: 0..=0,
        reach: -2..=1,
    };
    Ok(grid.ladder("decay", decays))
}

fn build(spec: &Spec, _: Origin) -> Result<Arc<dyn Embedding>> {
    let method = match spec.get("method") {
        Some(MARGINALISED) => Method::Marginalised {
            stop: spec.value("stop")?,
        },
        _ => Method::Geometric {
            decay: spec.value("decay")?,
        },
    };
    ensure!(
        spec.value_or("stop", 1.0)? >= MARGIN,
        usage: "the walks of `{spec}` hardly ever end; raise `stop`"
    );
    Ok(Arc::new(RandomWalk {
        spec: spec.clone(),
        method,
        edge_labels: spec.value_or("edges", true)?,
    }))
}

/// Gives `graphs` ids for labels, if the largest of their products fits in memory.
fn label(graphs: &[&Graph], edge_labels: bool, run: &Run) -> Result<Vec<LabelledGraph>> {
    let graphs = LabelledGraph::all(graphs, edge_labels);
    run.afford(
        graphs.iter().map(series::bytes).fold(0.0, f64::max),
        "the product of the largest graphs, for `random-walk`,",
        "use `wl`",
    )?;
    Ok(graphs)
}

/// An upper bound on the spectral radius of each graph's product with itself. A bound that is below
/// `good_enough` is not tightened further.
fn spectral_radii(graphs: &[LabelledGraph], good_enough: f64, run: &Run) -> Vec<f64> {
    parallel::map(graphs, |graph| {
        ProductGraph::new(graph, graph).spectral_radius_bound(good_enough, run)
    })
}

struct RandomWalk {
    spec: Spec,
    method: Method,
    edge_labels: bool,
}

impl RandomWalk {
    /// The rows and then the columns, once it is sure that the series of every pair converges.
    fn prepare(
        &self,
        rows: &Inputs,
        columns: Option<&Inputs>,
        run: &Run,
    ) -> Result<Vec<LabelledGraph>> {
        let graphs = Graph::rows_then_columns(rows, columns)?;
        let graphs = label(&graphs, self.edge_labels, run)?;
        if let Method::Geometric { decay } = self.method {
            self.check_convergence(&graphs, rows.len(), decay, run)?;
        }
        Ok(graphs)
    }

    /// By the Cauchy-Schwarz inequality, it is enough to check each graph with itself. The first
    /// `rows` are training graphs, which matters only to the message.
    fn check_convergence(
        &self,
        graphs: &[LabelledGraph],
        rows: usize,
        decay: f64,
        run: &Run,
    ) -> Result<()> {
        let limit = (1.0 - MARGIN) / decay;
        let radii = spectral_radii(graphs, limit, run);
        run.check()?;
        let (densest, radius) = radii
            .into_iter()
            .enumerate()
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .unwrap_or_default();
        let graph = match densest.checked_sub(rows) {
            Some(column) => format!("new graph {}", column + 1),
            None => format!("graph {}", densest + 1),
        };
        ensure!(
            radius < limit,
            "the series of `{}` diverges on {graph}; set `decay` below {}, or use \
             method={MARGINALISED}, which always converges",
            self.spec,
            tidy(SUGGESTED_SHARE / radius)
        );
        Ok(())
    }
}

impl Embedding for RandomWalk {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let mut row_graphs = self.prepare(rows, columns, run)?;
        let column_graphs = columns.map(|_| row_graphs.split_off(rows.len()));

        let nodes: usize = row_graphs.iter().map(LabelledGraph::node_count).sum();
        let nanoseconds = series::nanoseconds(nodes as f64 / rows.len().max(1) as f64);
        let method = self.method;
        let product_run = run.clone();
        let product =
            move |x: &LabelledGraph, y: &LabelledGraph| Series::new(x, y, method).sum(&product_run);
        Embedded::pairwise_costing(row_graphs, column_graphs, product, nanoseconds, run)
    }

    fn injective(&self, _: bool) -> Claim {
        not_injective(RANDOM_WALK.name, Kind::Graph)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let graphs = self.prepare(rows, Some(new), run)?;
        let (rows, new) = graphs.split_at(rows.len());
        let split = |x: &LabelledGraph, y: &LabelledGraph| {
            Ok(Series::new(x, y, self.method).split(x.node_count(), run))
        };
        shares::pieces_from_pairs(rows, new, directions, split, run)
    }
}
