//! Why universality matters: `cargo run -p mercer --example universality`.
//!
//! A bag holds points from two clusters. Its label says whether it is mixed, with between a quarter
//! and three quarters of its points in each, and one label in ten is flipped. No rule can do better
//! than that 10%, the Bayes risk.
//!
//! Both models below see the whole distribution, through the same injective embedding. But the
//! `linear` kernel can only weigh each point and take the average, which gives a straight line in
//! the clusters' shares, and a line cannot be high in the middle and low at both ends. The
//! `gaussian` kernel is universal, so it can draw any such curve.

use mercer::data::{Bags, Dataset, Inputs, Matrix, Targets};
use mercer::{Context, Options, Result, Scale, Spec};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const POINTS_PER_BAG: usize = 19;
/// The near cluster is uniform on (0, 1), and the far one is that much further.
const CLUSTER_GAP: f64 = 3.0;
/// The share of training labels that are flipped.
const BAYES_RISK: f64 = 0.1;
const TRAINING_SIZES: [usize; 4] = [25, 100, 400, 1600];
/// Small training sets are drawn until they hold this many bags, so that luck hides no trend.
const LEAST_TRAINING_BAGS: usize = 400;
const TEST_BAGS: usize = 2000;

/// Labelled bags.
struct Sample {
    data: Dataset,
    labels: Vec<String>,
}

/// Draws `count` bags, whose labels are flipped with the probability `noise`.
fn draw(count: usize, noise: f64, random: &mut ChaCha8Rng) -> Result<Sample> {
    let mut uniform = || f64::from(random.next_u32()) / 2_f64.powi(32);
    let mut bags = Vec::new();
    let mut labels = Vec::new();
    for _ in 0..count {
        let far_points = (uniform() * (POINTS_PER_BAG + 1) as f64) as usize;
        bags.push(Matrix::from_fn(POINTS_PER_BAG, 1, |point, _| {
            uniform() + if point < far_points { CLUSTER_GAP } else { 0.0 }
        }));
        let is_mixed = (0.25..0.75).contains(&(far_points as f64 / POINTS_PER_BAG as f64));
        let is_flipped = uniform() < noise;
        let label = if is_mixed != is_flipped {
            "mixed"
        } else {
            "pure"
        };
        labels.push(label.to_owned());
    }
    let data = Dataset::new(Inputs::Bags(Bags::from_matrices(&bags)?))?
        .with_targets(Targets::Text(labels.clone()))?;
    Ok(Sample { data, labels })
}

/// An SVM with this kernel for `size` training bags. Every parameter is fixed, so none is searched.
fn options(kernel: &str, size: usize) -> Result<Options> {
    // A consistent schedule: λ → 0 and nλ / ln n → ∞. An SVM's C is 1 / (2nλ).
    let lambda = 0.005 / (size as f64).sqrt();
    let mut options = Options::default();
    options.embedding = Some("mean:base=gaussian:gamma=0.5".parse()?);
    options.kernel = Some(kernel.parse()?);
    options.learner = Some(Spec::new("svc").with("c", 1.0 / (2.0 * size as f64 * lambda)));
    options.scale = Some(Scale::None);
    options.calibrate = false;
    Ok(options)
}

/// The error to expect on noisy labels, of a model that is fitted to one of the `training_sets`.
fn risk(
    options: &Options,
    training_sets: &[Sample],
    test: &Sample,
    context: &Context,
) -> Result<f64> {
    let mut mistakes = 0;
    for training in training_sets {
        let model = mercer::fit(&training.data, options, context)?;
        let prediction = model.predict(&test.data, context)?;
        mistakes += (0..test.labels.len())
            .filter(|&i| prediction.label(i) != test.labels[i])
            .count();
    }
    // The test labels are true. Flipping them would spoil some right answers and mend some wrong.
    let error = mistakes as f64 / (training_sets.len() * test.labels.len()) as f64;
    Ok(BAYES_RISK + (1.0 - 2.0 * BAYES_RISK) * error)
}

fn main() -> Result<()> {
    let context = Context::default();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let test = draw(TEST_BAGS, 0.0, &mut random)?;

    let mut gaussian_risks = Vec::new();
    let mut linear_risks = Vec::new();
    println!("examples  gaussian  linear  Bayes risk");
    for size in TRAINING_SIZES {
        let mut sets = Vec::new();
        for _ in 0..LEAST_TRAINING_BAGS.div_ceil(size) {
            sets.push(draw(size, BAYES_RISK, &mut random)?);
        }
        let gaussian = risk(&options("gaussian:gamma=4", size)?, &sets, &test, &context)?;
        let linear = risk(&options("linear", size)?, &sets, &test, &context)?;
        println!("{size:8}  {gaussian:8.3}  {linear:6.3}  {BAYES_RISK:10.3}");
        gaussian_risks.push(gaussian);
        linear_risks.push(linear);
    }

    let first = gaussian_risks[0];
    let last = gaussian_risks[TRAINING_SIZES.len() - 1];
    assert!(
        last < first && last < BAYES_RISK + 0.01,
        "the universal kernel should approach the Bayes risk"
    );
    assert!(
        linear_risks.iter().all(|&risk| risk > BAYES_RISK + 0.15),
        "the linear kernel should stall far above it"
    );
    Ok(())
}
