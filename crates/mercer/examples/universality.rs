//! Why universality matters: `cargo run -p mercer --example universality`.
//!
//! A bag holds points from two clusters. Its label says whether it is mixed, with between a quarter and three quarters
//! of its points in each, and one label in ten is flipped. No rule can do better than that 10%, the Bayes risk.
//!
//! Both models below see the whole distribution, through the same injective embedding. But the `linear` kernel can
//! only weigh each point and take the average, which gives a straight line in the clusters' shares, and a line cannot
//! be high in the middle and low at both ends. The `gaussian` kernel is universal, so it can draw any such curve.

use mercer::data::{Bags, Dataset, Inputs, Matrix, Targets};
use mercer::{Context, Options, Result, Scale, Spec};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const POINTS: usize = 19;
const BAYES_RISK: f64 = 0.1;
const SIZES: [usize; 4] = [25, 100, 400, 1600];

/// Bags whose labels are flipped with the probability `noise`, and those labels.
fn draw(count: usize, noise: f64, random: &mut ChaCha8Rng) -> Result<(Dataset, Vec<String>)> {
    let mut uniform = || f64::from(random.next_u32()) / 2_f64.powi(32);
    let (mut bags, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let far = (uniform() * (POINTS + 1) as f64) as usize;
        bags.push(Matrix::from_fn(POINTS, 1, |point, _| {
            uniform() + if point < far { 3.0 } else { 0.0 }
        }));
        let mixed = (0.25..0.75).contains(&(far as f64 / POINTS as f64));
        labels.push(
            if mixed != (uniform() < noise) {
                "mixed"
            } else {
                "pure"
            }
            .to_owned(),
        );
    }
    let data = Dataset::new(Inputs::Bags(Bags::from_matrices(&bags)?))?;
    Ok((data.with_targets(Targets::Text(labels.clone()))?, labels))
}

fn main() -> Result<()> {
    let (context, mut random) = (Context::default(), ChaCha8Rng::seed_from_u64(0));
    let (test, truth) = draw(2000, 0.0, &mut random)?;
    let mut risks = Vec::new();
    println!("examples  gaussian  linear  Bayes risk");
    for size in SIZES {
        // Small sets are drawn several times, so that luck does not hide the trend.
        let sets = (0..400_usize.div_ceil(size))
            .map(|_| draw(size, BAYES_RISK, &mut random))
            .collect::<Result<Vec<_>>>()?;
        // A consistent schedule: λ → 0 and nλ / ln n → ∞.
        let lambda = 0.005 / (size as f64).sqrt();
        let risk = |kernel: &str| -> Result<f64> {
            let mut options = Options::default();
            options.embedding = Some("mean:base=gaussian:gamma=0.5".parse()?);
            options.kernel = Some(kernel.parse()?);
            options.learner = Some(Spec::new("svc").with("c", 1.0 / (2.0 * size as f64 * lambda)));
            (options.scale, options.calibrate) = (Some(Scale::None), false);
            let mut wrong = 0;
            for (train, _) in &sets {
                let prediction =
                    mercer::fit(train, &options, &context)?.predict(&test, &context)?;
                wrong += (0..truth.len())
                    .filter(|&i| prediction.label(i) != truth[i])
                    .count();
            }
            // The expected error once the test labels are flipped too.
            Ok(BAYES_RISK
                + (1.0 - 2.0 * BAYES_RISK) * wrong as f64 / (sets.len() * truth.len()) as f64)
        };
        let (gaussian, linear) = (risk("gaussian:gamma=4")?, risk("linear")?);
        println!("{size:8}  {gaussian:8.3}  {linear:6.3}  {BAYES_RISK:10.3}");
        risks.push((gaussian, linear));
    }
    let (first, last) = (risks[0].0, risks[SIZES.len() - 1].0);
    assert!(
        last < first && last < BAYES_RISK + 0.01,
        "the universal kernel should approach the Bayes risk"
    );
    assert!(
        risks.iter().all(|risk| risk.1 > BAYES_RISK + 0.15),
        "the linear kernel should stall far above it"
    );
    Ok(())
}
