//! Seeded data of every kind, in two classes.

use mercer::data::{Bags, Dataset, Graph, Histograms, Inputs, Matrix, Signals, Sparse, Targets};
use mercer::{Context, Model, Options, Scale};

/// The SplitMix64 generator, so that the data is the same with any version of any library.
pub struct Dice(pub u64);

impl Dice {
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed ^ mixed >> 31) >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.uniform() * bound as f64) as usize
    }

    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f64::consts::TAU * self.uniform()).cos()
    }
}

/// Example `i` has class `i % 2`.
pub fn labelled(inputs: Inputs) -> Dataset {
    let labels = (0..inputs.len())
        .map(|i| ["even", "odd"][i % 2].to_owned())
        .collect();
    Dataset::new(inputs)
        .unwrap()
        .with_targets(Targets::Text(labels))
        .unwrap()
}

/// Options with these specs; an empty one is left open.
pub fn options(embedding: &str, kernel: &str, learner: &str) -> Options {
    let spec = |text: &str| (!text.is_empty()).then(|| text.parse().unwrap());
    let mut options = Options::default();
    options.embedding = spec(embedding);
    options.kernel = spec(kernel);
    options.learner = spec(learner);
    options
}

/// The same with no scaling, search or calibration.
pub fn fixed(embedding: &str, kernel: &str, learner: &str) -> Options {
    let mut options = options(embedding, kernel, learner);
    options.scale = Some(Scale::None);
    options.search = false;
    options.calibrate = false;
    options
}

pub fn fit(data: &Dataset, options: &Options) -> Model {
    mercer::fit(data, options, &Context::default()).unwrap()
}

pub fn decisions(model: &Model, data: &Dataset) -> Matrix {
    model
        .predict(data, &Context::default())
        .unwrap()
        .decisions()
        .clone()
}

pub fn accuracy(model: &Model, data: &Dataset) -> f64 {
    mercer::metrics::Scores::new(&model.predict(data, &Context::default()).unwrap(), data)
        .unwrap()
        .score()
}

#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64], tolerance: f64, what: &str) {
    assert_eq!(got.len(), want.len(), "{what}");
    let size = want
        .iter()
        .fold(1e-300, |size: f64, value| size.max(value.abs()));
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got - want).abs() <= tolerance * size,
            "{what}: entry {at} is {got}, not {want}"
        );
    }
}

/// Centred clouds, whose classes differ in spread only.
pub fn clouds(count: usize, size: usize, seed: u64) -> Vec<Matrix> {
    let mut dice = Dice(seed);
    let cloud = |i: usize| {
        let points = Matrix::from_fn(size + dice.below(size), 2, |_, _| {
            dice.normal() * [0.6, 1.5][i % 2]
        });
        let mean = |axis: usize| {
            points.iter().map(|point| point[axis]).sum::<f64>() / points.rows() as f64
        };
        let shift = [0, 1].map(|axis| 0.1 * dice.normal() - mean(axis));
        Matrix::from_fn(points.rows(), 2, |point, axis| {
            points.row(point)[axis] + shift[axis]
        })
    };
    (0..count).map(cloud).collect()
}

pub fn bags(count: usize, seed: u64) -> Inputs {
    Inputs::Bags(Bags::from_matrices(&clouds(count, 8, seed)).unwrap())
}

pub fn histograms(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let centres = Bags::new(
        Matrix::from_fn(6 * count, 1, |bin, _| (bin % 6) as f64),
        (0..=count).map(|i| 6 * i).collect(),
    );
    let counts = (0..6 * count)
        .map(|bin| (1 + dice.below(5) + 6 * usize::from(bin % 6 == bin / 6 % 2)) as f64)
        .collect();
    Inputs::Histograms(
        Histograms::new(
            centres.unwrap().with_weights(counts).unwrap(),
            Matrix::from_fn(6 * count, 1, |_, _| 1.0),
        )
        .unwrap(),
    )
}

/// Noisy waves on uneven grids. Odd ones have a bump between 0.4 and 0.5.
pub fn signals(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let size = 40;
    let axis: Vec<f64> = (0..count * size)
        .map(|at| ((at % size) as f64 + 0.8 * dice.uniform()) / size as f64)
        .collect();
    let bump = |at: usize| f64::from(at / size % 2 == 1 && (0.4..0.5).contains(&axis[at]));
    let readings = Matrix::from_fn(axis.len(), 1, |at, _| {
        3.0 * (6.0 * axis[at]).sin() + 1.5 * bump(at) + 0.1 * dice.normal()
    });
    Inputs::Signals(Signals::new(axis, readings, (0..=count).map(|i| i * size).collect()).unwrap())
}

/// Overlapping blobs that are `gap` apart.
pub fn points(count: usize, gap: f64, seed: u64) -> Matrix {
    let mut dice = Dice(seed);
    Matrix::from_fn(count, 3, |i, axis| {
        dice.normal() + if axis == 0 { gap * (i % 2) as f64 } else { 0.0 }
    })
}

pub fn sparse(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let indices = (0..count as u32)
        .flat_map(|i| [i % 2, 2 + dice.below(40) as u32, 4_000_000_000])
        .collect();
    let values = (0..3 * count).map(|_| 0.5 + dice.uniform()).collect();
    Inputs::Sparse(Sparse::new((0..=count).map(|i| 3 * i).collect(), indices, values).unwrap())
}

/// Random DNA. Odd strings have a motif at 10..18.
pub fn strings(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let string = |i: usize| {
        let mut text: String = (0..30)
            .map(|_| ['A', 'C', 'G', 'T'][dice.below(4)])
            .collect();
        if i % 2 == 1 {
            text.replace_range(10..18, "GATTACAG");
        }
        text
    };
    Inputs::Strings((0..count).map(string).collect())
}

pub fn sentences(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let words = ["où", "cat", "dog", "sat", "ran", "the", "a"];
    Inputs::Strings(
        (0..count)
            .map(|i| {
                (0..6)
                    .map(|_| words[dice.below(6) + i % 2])
                    .collect::<Vec<_>>()
                    .join(" ")
            })
            .collect(),
    )
}

/// Paths and rings.
pub fn graphs(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let graph = |i: usize| {
        let size = 4 + dice.below(4);
        let edges = (0..size - 1 + i % 2)
            .map(|node| (node, (node + 1) % size, String::new()))
            .collect();
        Graph::new(
            (0..size)
                .map(|_| ["C", "N"][dice.below(2)].to_owned())
                .collect(),
            edges,
        )
        .unwrap()
    };
    Inputs::Graphs((0..count).map(graph).collect())
}

/// Rings whose edges are longer, and whose nodes have higher values, in the odd class.
pub fn attributed_graphs(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let graph = |i: usize| {
        let size = 4 + dice.below(4);
        let mut value = |_, _| (1 + 2 * (i % 2)) as f64 + dice.uniform();
        let of_nodes = Matrix::from_fn(size, 2, &mut value);
        let weights = Matrix::from_fn(size, 1, &mut value);
        let edges = (0..size).map(|node| (node, (node + 1) % size, String::new()));
        let nodes = vec![String::new(); size];
        Graph::attributed(nodes, edges.collect(), Some(of_nodes), Some(weights)).unwrap()
    };
    Inputs::Graphs((0..count).map(graph).collect())
}

/// Chains that end in an acid or in a chlorinated ring.
pub fn molecules(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let molecule = |i: usize| {
        let chain: String = (0..5)
            .map(|_| ["C", "CC", "C(C)", "N", "O"][dice.below(5)])
            .collect();
        format!("C{chain}{}", ["C(=O)O", "c1ccccc1Cl"][i % 2])
            .parse()
            .unwrap()
    };
    Inputs::Molecules((0..count).map(molecule).collect())
}

pub fn trees(count: usize, seed: u64) -> Inputs {
    let mut dice = Dice(seed);
    let tree = |i: usize| {
        format!(
            "(S (N w{}) ({} (V w{}) (N w{})))",
            dice.below(3),
            ["P", "Q"][i % 2],
            dice.below(3),
            dice.below(3)
        )
    };
    Inputs::Trees(
        (0..count)
            .map(tree)
            .map(|text| text.parse().unwrap())
            .collect(),
    )
}

pub fn mixed(count: usize, seed: u64) -> Inputs {
    Inputs::Named(vec![
        ("cells".into(), bags(count, seed)),
        ("age".into(), Inputs::Dense(points(count, 1.0, seed))),
    ])
}

/// Every embedding, with data that it takes.
pub fn embeddings(count: usize, seed: u64) -> Vec<(&'static str, Inputs)> {
    let kinds: [(&[&str], Inputs); 12] = [
        (
            &[
                "identity",
                "identity:normalize=true",
                "scaled:lengths=[1,2,4]",
                "monomials:degree=3",
                "robust",
                "ranks:steps=4",
            ],
            Inputs::Dense(points(count, 2.0, seed)),
        ),
        (&["identity"], sparse(count, seed)),
        (
            &[
                "mean:gamma=0.5",
                "mean:base=laplace:gamma=0.5",
                "mean:base=linear",
                "mean:gamma=0.5:size=4:pieces=2",
                "cells:count=12",
                "nearest:count=12:size=8",
                "quantiles",
                "mean:gamma=0.5:smooth=0.3",
                "fourier:measure=gaussian:scale=1",
                "fourier:measure=cauchy:scale=1",
                "fourier:measure=laplace:scale=1",
            ],
            bags(count, seed),
        ),
        (
            &["mean:gamma=0.5", "hellinger", "chi-squared"],
            histograms(count, seed),
        ),
        (
            &[
                "l2:derivative=0",
                "l2:derivative=1",
                "l2:derivative=2",
                "l2:derivative=0:features=12",
                "l2:derivative=1:smooth=0.3:snv=true:features=12",
                "windows",
                "filters:count=64",
                "shapelets:count=32",
                "intervals:of=slopes",
                "sum(l2:derivative=0;windows:weight=2)",
            ],
            signals(count, seed),
        ),
        (
            &[
                "spectrum:k=3",
                "mismatch:k=4:m=1",
                "positional:k=3",
                "subsequence:k=3:decay=0.6",
            ],
            strings(count, seed),
        ),
        (&["words"], sentences(count, seed)),
        (
            &["wl:iterations=2", "shortest-path", "random-walk"],
            graphs(count, seed),
        ),
        (
            &["attributes", "shortest-path"],
            attributed_graphs(count, seed),
        ),
        (
            &["morgan:radius=2:minmax=true", "atom-pairs", "descriptors"],
            molecules(count, seed),
        ),
        (&["subset-tree:decay=0.5"], trees(count, seed)),
        (
            &["sum(mean:gamma=0.5:input=cells;identity:input=age)"],
            mixed(count, seed),
        ),
    ];
    kinds
        .into_iter()
        .flat_map(|(specs, inputs)| specs.iter().map(move |&spec| (spec, inputs.clone())))
        .collect()
}

/// Every kernel, with its parameters left to the data.
pub const KERNELS: [&str; 11] = [
    "gaussian",
    "laplace",
    "student",
    "linear",
    "polynomial",
    "sigmoid",
    "exponential",
    "binomial",
    "taylor:coefficients=[1,1,0.5]",
    "sum(gaussian;linear:weight=0.5)",
    "product(gaussian;polynomial)",
];
