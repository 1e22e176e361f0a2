//! `attributes`: the distribution of the numbers on a graph's nodes and edges.
//!
//! A graph is taken as a few bags of vectors, which [`parts`] makes: its edges, its nodes, and its
//! nodes again after each of `iterations` rounds of averaging with their neighbours. Each bag has a
//! block of the image, which is the mean of its vectors' random Fourier features:
//!
//! ```text
//! ρ(x)ⱼ = the mean over vectors z of √(2/F)·cos(ωⱼ·z + φⱼ),  j = 1 to F
//! ```
//!
//! So t is close to the mean of a Gaussian kernel over pairs of nodes or edges, summed over the
//! bags. The frequencies ω mix several bandwidths. Every second feature has a phase φ that depends
//! on the label of the node or edge, and so compares only parts with the same label.

mod parts;

use std::f64::consts::TAU;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::parts::{Bag, Scales};
use super::{ENTRIES, Structure, not_injective, shares};
use crate::data::{Graph, Inputs, Kind, Matrix};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::random::Random;
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec, parallel, stats};
pub(super) use parts::are_comparable;

/// F, for each bag.
const FEATURES: usize = 192;
/// The root mean square of ω·z for standardised vectors z, from smooth to rough. Their number is
/// odd, so that each serves features with and without labels.
const ROUGHNESS: [f64; 3] = [0.5, 1.0, 2.5];

pub(super) const ATTRIBUTES: Entry = Entry {
    name: "attributes",
    kinds: &[Kind::Graph],
    keys: &[("iterations", Domain::Count(0, 20))],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec).default("iterations", 2)]),
    build,
    sweep: None,
};

/// Warns if `spec` would drop numbers that the graphs of `inputs` carry.
pub(in crate::embedding) fn warn_of_unused_attributes(spec: &Spec, inputs: &Inputs, run: &Run) {
    let Inputs::Graphs(graphs) = inputs else {
        return;
    };
    let has = |name: &str| spec.leaves().iter().any(|term| term.name() == name);
    let is_dropped = |graph: &Graph| match graph.weights() {
        _ if graph.node_attributes().is_some() => true,
        Some(weights) if has("shortest-path") => weights.iter().any(|&weight| weight < 0.0),
        Some(weights) => weights.iter().any(|&weight| weight != 1.0),
        None => graph.edge_attributes().is_some(),
    };
    let is_built_in = ENTRIES.iter().any(|entry| has(entry.name));
    if is_built_in && !has(ATTRIBUTES.name) && graphs.iter().any(is_dropped) {
        run.warn(format!(
            "`{spec}` does not use all the weights and attributes of the graphs; \
             add the embedding `attributes` to it, as in `sum(wl;attributes)`"
        ));
    }
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let iterations = spec.value("iterations")?;
    let embedding = match origin {
        Origin::Training(inputs, run) => {
            let scales = Scales::learn(&Graph::listed(inputs)?)?;
            let mut random = Random::new(run.seed, ATTRIBUTES.name);
            Attributes {
                iterations,
                node_waves: draw_waves(scales.node_width(), &mut random),
                edge_waves: draw_waves(scales.edge_width(), &mut random),
                scales,
            }
        }
        Origin::Saved(state) => Attributes {
            iterations,
            node_waves: state.matrix("node-waves")?.clone(),
            edge_waves: state.matrix("edge-waves")?.clone(),
            scales: Scales::restore(state)?,
        },
    };
    let fits = |waves: &Matrix, width| waves.rows() == FEATURES && waves.columns() == width + 1;
    ensure!(
        fits(&embedding.node_waves, embedding.scales.node_width())
            && fits(&embedding.edge_waves, embedding.scales.edge_width()),
        "the saved frequencies do not match the attributes"
    );
    Ok(Arc::new(embedding))
}

/// A row for each feature: ω for vectors of this `width`, and last φ.
fn draw_waves(width: usize, random: &mut Random) -> Matrix {
    Matrix::from_fn(FEATURES, width + 1, |feature, column| {
        if column == width {
            return TAU * random.uniform();
        }
        ROUGHNESS[feature % ROUGHNESS.len()] * random.normal() / (width as f64).sqrt()
    })
}

/// What a label adds to the phase of each feature.
fn label_phases(label: &str) -> Vec<f64> {
    let mut random = Random::new(0, label);
    let phase = |feature: usize| TAU * random.uniform() * (feature % 2) as f64;
    (0..FEATURES).map(phase).collect()
}

struct Attributes {
    iterations: usize,
    scales: Scales,
    node_waves: Matrix,
    edge_waves: Matrix,
}

/// Takes what one node or edge adds to the image: the block, the features, and the part's nodes.
type Visit<'a> = &'a mut dyn FnMut(usize, &[f64], [usize; 2]);

impl Attributes {
    /// A block for the edges, and one for each round of the nodes.
    fn width(&self) -> usize {
        (self.iterations + 2) * FEATURES
    }

    fn for_each_part(&self, graph: &Graph, run: &Run, visit: Visit) -> Result<()> {
        let mut phases_of_label = FxHashMap::default();
        let mut features = [0.0; FEATURES];
        for (block, bag) in self.scales.bags(graph, self.iterations)?.iter().enumerate() {
            let Bag { vectors, parts } = bag;
            let waves = if block == 0 {
                &self.edge_waves
            } else {
                &self.node_waves
            };
            let amplitude = (2.0 / FEATURES as f64).sqrt() / parts.len() as f64;
            for (vector, part) in vectors.iter().zip(parts) {
                run.check()?;
                let entry = phases_of_label.entry(part.label);
                let phases = entry.or_insert_with(|| label_phases(part.label));
                for (j, feature) in features.iter_mut().enumerate() {
                    let (frequencies, phase) = waves.row(j).split_at(vector.len());
                    let angle = stats::dot(frequencies, vector) + phase[0] + phases[j];
                    *feature = amplitude * libm::cos(angle);
                }
                visit(block, &features, part.nodes);
            }
        }
        Ok(())
    }

    /// `inputs` are graphs, or the images that a model kept.
    fn images(&self, inputs: &Inputs, run: &Run) -> Result<Matrix> {
        if let Inputs::Dense(images) = inputs {
            ensure!(
                images.columns() == self.width(),
                "the saved images are damaged"
            );
            return Ok(images.clone());
        }
        let graphs = Graph::listed(inputs)?;
        let bytes = size_of::<f64>() * self.width() * graphs.len();
        run.afford(bytes as f64, "`attributes`", "lower `iterations`")?;
        let images = parallel::try_map(0..graphs.len(), |i| {
            let mut image = vec![0.0; self.width()];
            let mut add = |block: usize, features: &[f64], _| {
                for (sum, feature) in image[block * FEATURES..].iter_mut().zip(features) {
                    *sum += feature;
                }
            };
            self.for_each_part(graphs[i], run, &mut add)?;
            Ok(image)
        })?;
        Matrix::from_rows(&images)
    }
}

impl Embedding for Attributes {
    fn spec(&self) -> Spec {
        Spec::new(ATTRIBUTES.name).with("iterations", self.iterations)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let columns = columns.map(|it| self.images(it, run)).transpose()?;
        Embedded::dense(self.images(rows, run)?, columns)
    }

    fn injective(&self, _: bool) -> Claim {
        not_injective(ATTRIBUTES.name, Kind::Graph)
    }

    fn keep(&self, support: Inputs, run: &Run) -> Result<Inputs> {
        self.images(&support, run).map(Inputs::Dense)
    }

    fn keeps_images(&self) -> bool {
        true
    }

    fn state(&self) -> Arrays {
        let mut state = self.scales.state();
        state.put_matrix("node-waves", self.node_waves.clone());
        state.put_matrix("edge-waves", self.edge_waves.clone());
        state
    }

    /// An edge's part goes half to each of its nodes.
    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let row_images = self.images(rows, run)?;
        let new_images = self.images(new, run)?;
        let graphs = Graph::listed(new)?;
        parallel::try_map(0..graphs.len(), |j| {
            let direction = shares::direction(&row_images, new_images.row(j), directions.row(j));
            let mut products = vec![0.0; graphs[j].size()];
            self.for_each_part(graphs[j], run, &mut |block, features, nodes| {
                let product = stats::dot(features, &direction[block * FEATURES..][..FEATURES]);
                for node in nodes {
                    products[node] += product / 2.0;
                }
            })?;
            Ok(shares::pieces(&products))
        })
    }
}
