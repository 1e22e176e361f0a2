//! Cox regression against Efron's likelihood, written out term by term.

use super::*;
use crate::Rank;

struct Study {
    x: Matrix,
    times: Vec<f64>,
    events: Vec<bool>,
    weights: Vec<f64>,
}

/// Exponential times of the hazard exp(x₀ − x₁/2), rounded so that many tie. A third are censored.
fn study(count: usize, seed: u64) -> Study {
    let x = normals(count, 2, seed);
    let mut random = Random::new(seed, "times");
    let mut times = Vec::new();
    let mut events = Vec::new();
    for row in x.iter() {
        let event = -random.uniform().ln() / (row[0] - row[1] / 2.0).exp();
        let end = -2.0 * random.uniform().ln();
        times.push((8.0 * event.min(end)).ceil() / 8.0);
        events.push(event <= end);
    }
    Study {
        x,
        times,
        events,
        weights: vec![1.0; count],
    }
}

impl Study {
    fn data(&self) -> Dataset {
        let times = self.times.clone();
        let events = self.events.clone();
        let data = vectors(&self.x).with_targets(Targets::Survival { times, events });
        data.unwrap().with_weights(self.weights.clone()).unwrap()
    }

    /// For each event its time, the mean weight of its ties, and each example's mass in its
    /// denominator.
    fn denominators(&self, risks: &[f64]) -> Vec<(f64, f64, Vec<f64>)> {
        let all = 0..self.times.len();
        let mut found = Vec::new();
        for i in all.clone().filter(|&i| self.events[i]) {
            let is_tied = |j: &usize| self.events[*j] && self.times[*j] == self.times[i];
            let tied: Vec<usize> = all.clone().filter(is_tied).collect();
            let gone = tied.iter().filter(|&&j| j < i).count() as f64 / tied.len() as f64;
            let mass = |j: usize| {
                let share =
                    f64::from(self.times[j] >= self.times[i]) - gone * f64::from(is_tied(&j));
                share * self.weights[j] * risks[j].exp()
            };
            let weight = tied.iter().map(|&j| self.weights[j]).sum::<f64>() / tied.len() as f64;
            found.push((self.times[i], weight, all.clone().map(mass).collect()));
        }
        found
    }

    /// The derivative of the log partial likelihood by each example's risk.
    fn residuals(&self, risks: &[f64]) -> Vec<f64> {
        let seen = self.events.iter().zip(&self.weights);
        let mut residuals: Vec<f64> = seen.map(|(&event, w)| w * f64::from(event)).collect();
        for (_, weight, masses) in self.denominators(risks) {
            let total: f64 = masses.iter().sum();
            for (residual, mass) in residuals.iter_mut().zip(masses) {
                *residual -= weight * mass / total;
            }
        }
        residuals
    }

    /// The coefficients of the plain Cox model, by gradient ascent.
    fn coefficients(&self) -> Vec<f64> {
        let mut beta = vec![0.0; 2];
        for _ in 0..80 {
            let risks: Vec<f64> = self.x.iter().map(|row| dot(row, &beta)).collect();
            let residuals = self.residuals(&risks);
            for (k, beta) in beta.iter_mut().enumerate() {
                *beta += dot(&residuals, &column(&self.x, k)) / self.times.len() as f64;
            }
        }
        beta
    }
}

#[test]
fn a_linear_kernel_without_a_penalty_gives_the_plain_cox_model() {
    let mut study = study(60, 1);
    study.weights = weights(60);
    let wanted = study.coefficients();
    let origin_and_axes = Matrix::from_fn(3, 2, |i, k| f64::from(i == k + 1));
    for (learner, rank) in [
        ("cox:alpha=0", Rank::Exact),
        ("cox:alpha=1e-8", Rank::Exact),
        ("cox:alpha=1e-8", Rank::Fixed(10)),
    ] {
        let options = Options {
            rank,
            ..with_kernel("linear", fixed(learner))
        };
        let risks = predict(&fit(&study.data(), &options), &origin_and_axes);
        let risks = risks.scores().values();
        assert_close(&[risks[1] - risks[0], risks[2] - risks[0]], &wanted, 1e-6);
    }
}

#[test]
fn a_kernel_model_is_stationary_and_its_curves_are_breslows() {
    let study = study(50, 2);
    let model = fit(&study.data(), &fixed("cox:alpha=0.5"));
    let prediction = predict(&model, &study.x);
    let risks = prediction.scores().values();
    // At the minimum, alpha times each coefficient is that example's residual.
    let scaled: Vec<f64> = coefficients(&model, 0).iter().map(|c| 0.5 * c).collect();
    assert_close(&scaled, &study.residuals(risks), 1e-3);

    let times = [0.0, 0.25, 0.3, 1.0, 100.0];
    let curves = prediction.survival(&times).unwrap();
    let denominators = study.denominators(risks);
    for (k, time) in times.into_iter().enumerate() {
        let earlier = denominators.iter().filter(|(at, ..)| *at <= time);
        let hazard: f64 = earlier
            .map(|(_, w, masses)| w / masses.iter().sum::<f64>())
            .sum();
        let wanted: Vec<f64> = risks.iter().map(|f| (-hazard * f.exp()).exp()).collect();
        assert_close(&column(&curves, k), &wanted, 1e-6);
    }
    assert!(prediction.survival(&[-1.0]).is_err());
}

#[test]
fn calibration_mends_the_curves_of_a_timid_model() {
    let options = Options {
        calibrate: true,
        ..with_kernel("linear", fixed("cox:alpha=1e4"))
    };
    let model = fit(&study(400, 3).data(), &options);
    let new = Matrix::from_rows(&[[-1.0, 0.0], [1.0, 0.0]]).unwrap();
    let curves = predict(&model, &new).survival(&[0.5]).unwrap();
    let truth = [-1.0_f64, 1.0].map(|risk| (-0.5 * risk.exp()).exp());
    assert_close(curves.values(), &truth, 0.07);
}

#[test]
fn labels_and_learners_that_do_not_go_together_are_refused() {
    let mut study = study(20, 4);
    assert!(refusal(&study.data(), &fixed("ridge")).contains("`cox`"));
    let numbers = valued(&study.x, &responses(&study.x, 1));
    assert!(refusal(&numbers, &fixed("cox")).contains("had their event"));
    study.events.fill(false);
    assert!(refusal(&study.data(), &fixed("cox:alpha=1")).contains("censored"));
}
