//! Random-walk kernels: weighted counts of the pairs of walks that have the same labels.
//!
//! Both are `start`·1ᵀ Σₗ (`rate`·D⁻¹A)ˡ·e over the product graph, where e weighs a walk's end.
//!
//! | Method | `start` | `rate` | D | e |
//! |---|---|---|---|---|
//! | geometric (Gärtner and others) | 1 | decay | 1 | 1 |
//! | marginalised (Kashima and others) | 1/(n·n′) | (1 − stop)² | the product of the degrees | that of the chances to stop |

mod product;

use std::sync::Arc;

use super::adjacency::EDGES;
use super::wl::WL;
use super::{Item, shares};
use crate::data::{Graph, Inputs, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid, Ladder, tidy};
use crate::{Claim, Result, Run, Spec, parallel};
use product::{Coded, Product};

const GEOMETRIC: &str = "geometric";
const MARGINALISED: &str = "marginalised";
/// How near to diverging a series may come. Nearer than this, rounding decides its sum.
const MARGIN: f64 = 1e-6;

pub(super) const RANDOM_WALK: Entry = Entry {
    name: "random-walk",
    keys: &[
        ("method", Domain::Choice(&[GEOMETRIC, MARGINALISED])),
        ("decay", Domain::Positive),
        ("stop", Domain::Fraction),
        EDGES,
    ],
    grids,
    build: |spec, _| {
        let method = match spec.get("method") {
            Some(MARGINALISED) => Method::Marginalised {
                stop: spec.value("stop")?,
            },
            _ => Method::Geometric {
                decay: spec.value("decay")?,
            },
        };
        ensure!(spec.value_or("stop", 1.0)? >= MARGIN, usage: "the walks of `{spec}` hardly ever end; raise `stop`");
        Ok(Arc::new(Walks {
            spec: spec.clone(),
            method,
            edges: spec.value_or(EDGES.0, true)?,
        }))
    },
    ..WL
};

/// A grid for each method that `spec` names, or else that its keys imply.
fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    let implied = if spec.get("stop").is_some() {
        MARGINALISED
    } else {
        GEOMETRIC
    };
    let mut methods: Vec<&str> = spec.values("method").iter().map(String::as_str).collect();
    methods.extend(methods.is_empty().then_some(implied));
    for (key, method) in [("decay", GEOMETRIC), ("stop", MARGINALISED)] {
        ensure!(spec.get(key).is_none() || methods.contains(&method), usage: "in `{spec}`, `{key}` is only for method={method}; leave it out");
    }
    let grid = |method: &str| {
        let spec = spec.clone().with("method", method);
        if method == MARGINALISED {
            return Ok(Grid::new(&spec.without("decay")).choices(
                "stop",
                &[0.5, 0.25, 0.1, 0.03],
                2..=2,
                2,
            ));
        }
        let grid = Grid::new(&spec.clone().without("stop"));
        if spec.get("decay").is_some() {
            return Ok(grid);
        }
        let edges = spec.values(EDGES.0).iter().all(|value| value == "true");
        let graphs = coded(&Graph::chain(inputs, None)?, edges, run)?;
        let radius = parallel::map(&graphs, |graph| Product::new(graph, graph).radius(1.0, run))
            .into_iter()
            .fold(1.0, f64::max);
        // The top rung is half the bound, which leaves room for new graphs that are denser than any of these.
        Ok(grid.ladder(
            "decay",
            Ladder {
                unit: 0.25 / radius,
                factor: 2.0,
                start: 0..=0,
                reach: -2..=1,
            },
        ))
    };
    methods.into_iter().map(grid).collect()
}

/// Codes `graphs`, if the largest of their products fits in memory.
fn coded(graphs: &[&Graph], edges: bool, run: &Run) -> Result<Vec<Coded>> {
    let coded = Coded::all(graphs, edges);
    let bytes = coded
        .iter()
        .map(Coded::square)
        .map(|(nodes, links)| 96.0 * nodes + 16.0 * links)
        .fold(0.0, f64::max);
    run.afford(
        bytes,
        "the product of the largest graphs, for `random-walk`,",
        "use `wl`",
    )?;
    Ok(coded)
}

#[derive(Clone, Copy)]
enum Method {
    Geometric { decay: f64 },
    Marginalised { stop: f64 },
}

/// The series of one pair of graphs; see the [module](self).
struct Series {
    product: Product,
    start: f64,
    rate: f64,
    diagonal: Vec<f64>,
    /// D·e.
    ends: Vec<f64>,
}

impl Series {
    fn new(x: &Coded, y: &Coded, method: Method) -> Self {
        let product = Product::new(x, y);
        let ones = || vec![1.0; product.pairs.len()];
        match method {
            Method::Geometric { decay } => Self {
                start: 1.0,
                rate: decay,
                diagonal: ones(),
                ends: ones(),
                product,
            },
            Method::Marginalised { stop } => {
                // A walk from a node without neighbours can only stop.
                let own = |degree: usize| {
                    if degree == 0 {
                        (1.0, 1.0)
                    } else {
                        (degree as f64, degree as f64 * stop)
                    }
                };
                let both = product
                    .pairs
                    .iter()
                    .map(|&(a, b)| (own(x.degree(a)), own(y.degree(b))));
                let (diagonal, ends) = both.map(|(a, b)| (a.0 * b.0, a.1 * b.1)).unzip();
                Self {
                    start: 1.0 / (x.len() as f64 * y.len() as f64),
                    rate: (1.0 - stop).powi(2),
                    diagonal,
                    ends,
                    product,
                }
            }
        }
    }

    fn sum(&self, run: &Run) -> f64 {
        self.start
            * self
                .product
                .solve(&self.diagonal, self.rate, &self.ends, run)
                .iter()
                .sum::<f64>()
    }

    /// The sum, shared among the `size` nodes of the first graph. A walk through a node is one that arrives there
    /// joined to one that leaves.
    fn split(&self, size: usize, run: &Run) -> Vec<f64> {
        shares::evenly(self.sum(run), size, 8, |damping| {
            let solve = |right: &[f64]| {
                self.product
                    .solve(&self.diagonal, damping * self.rate, right, run)
            };
            let (arriving, leaving) =
                (solve(&vec![self.start; self.ends.len()]), solve(&self.ends));
            let mut through = vec![0.0; size];
            for (i, pair) in self.product.pairs.iter().enumerate() {
                through[pair.0] += self.diagonal[i] * arriving[i] * leaving[i];
            }
            through
        })
    }
}

struct Walks {
    spec: Spec,
    method: Method,
    edges: bool,
}

impl Walks {
    /// The rows and the columns, once it is sure that all their series converge. By the Cauchy-Schwarz inequality,
    /// those of each graph with itself decide.
    fn prepare(
        &self,
        rows: &Inputs,
        columns: Option<&Inputs>,
        run: &Run,
    ) -> Result<(Vec<Coded>, Vec<Coded>)> {
        let mut graphs = coded(&Graph::chain(rows, columns)?, self.edges, run)?;
        if let Method::Geometric { decay } = self.method {
            let enough = (1.0 - MARGIN) / decay;
            let radii: Vec<f64> = parallel::map(&graphs, |graph| {
                Product::new(graph, graph).radius(enough, run)
            });
            run.check()?;
            let (worst, radius) = radii
                .into_iter()
                .enumerate()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .unwrap_or_default();
            let which = || {
                worst
                    .checked_sub(rows.len())
                    .map_or(format!("graph {}", worst + 1), |j| {
                        format!("new graph {}", j + 1)
                    })
            };
            ensure!(
                radius < enough,
                "the series of `{}` diverges on {}; set `decay` below {}, or use method={MARGINALISED}, which always converges",
                self.spec,
                which(),
                tidy(0.995 / radius)
            );
        }
        let new = graphs.split_off(rows.len());
        Ok((graphs, new))
    }
}

impl Embedding for Walks {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let ((rows, new), method, own) =
            (self.prepare(rows, columns, run)?, self.method, run.clone());
        let nodes = rows.iter().map(Coded::len).sum::<usize>() as f64 / rows.len().max(1) as f64;
        let product = move |x: &Coded, y: &Coded| Series::new(x, y, method).sum(&own);
        Embedded::pairwise_costing(
            rows,
            columns.map(|_| new),
            product,
            500.0 + 100.0 * nodes * nodes,
            run,
        )
    }

    fn injective(&self, _: bool) -> Claim {
        super::confuses::<Graph>(RANDOM_WALK.name)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let (rows, new) = self.prepare(rows, Some(new), run)?;
        shares::of_pairs(
            &rows,
            &new,
            directions,
            |x, y| Ok(Series::new(x, y, self.method).split(x.len(), run)),
            run,
        )
    }
}
