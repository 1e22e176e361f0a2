//! Platt scaling: logistic regression of the class on a machine's margin, for two classes.
//!
//! ```text
//! p(first class) = σ(z),   z = scale·margin + offset
//! minimise  Σ wᵢ·(log(1 + exp zᵢ) − tᵢ·zᵢ)
//! ```
//!
//! Targets t of 1 and 0 would drive the scale to infinity on separated classes. So, as Platt did,
//! they are (n₁ + 1)/(n₁ + 2) and 1/(n₂ + 2), for classes of n₁ and n₂ examples.

/// Newton's method takes about ten steps, so this only bounds the time on degenerate data.
const MOST_STEPS: usize = 100;
/// The most lengths that are tried for a step, each half the last.
const MOST_HALVINGS: i32 = 30;
/// The fit is done once the Newton decrement, twice what a step should gain, is below this.
const LEAST_DECREMENT: f64 = 1e-8;
/// Added to the Hessian's diagonal, which is singular if all margins are equal.
const DAMPING: f64 = 1e-9;

/// An example of either class that the machine was not trained on.
pub(super) struct HeldOut {
    pub(super) margin: f64,
    pub(super) is_first: bool,
    pub(super) weight: f64,
}

/// The same as the fit sees it, with margins of at most 1 in size and weights of mean 1.
struct Point {
    margin: f64,
    target: f64,
    weight: f64,
}

/// σ(scale·margin + offset).
#[derive(Clone, Copy, Debug)]
pub(super) struct Sigmoid {
    pub(super) scale: f64,
    pub(super) offset: f64,
}

impl Sigmoid {
    fn log_odds(self, margin: f64) -> f64 {
        self.scale * margin + self.offset
    }

    /// The probability of the first class.
    pub(super) fn at(self, margin: f64) -> f64 {
        1.0 / (1.0 + (-self.log_odds(margin)).exp())
    }

    /// The sigmoid that fits `examples` best.
    pub(super) fn fit(examples: &[HeldOut]) -> Self {
        let total_weight: f64 = examples.iter().map(|example| example.weight).sum();
        let mean_weight = total_weight / examples.len().max(1) as f64;
        let [firsts, seconds]: [f64; 2] = [true, false].map(|first| {
            let members = examples.iter().filter(|example| example.is_first == first);
            members.map(|example| example.weight / mean_weight).sum()
        });
        let sizes = examples.iter().map(|example| example.margin.abs());
        let largest_margin = sizes.fold(1e-300, f64::max);
        let point = |example: &HeldOut| Point {
            margin: example.margin / largest_margin,
            target: if example.is_first {
                (firsts + 1.0) / (firsts + 2.0)
            } else {
                1.0 / (seconds + 2.0)
            },
            weight: example.weight / mean_weight,
        };
        let points: Vec<Point> = examples.iter().map(point).collect();

        let prior = Self {
            scale: 0.0,
            offset: ((firsts + 1.0) / (seconds + 1.0)).ln(),
        };
        let Self { scale, offset } = prior.minimise_loss(&points);
        // A machine that does worse than chance on held-out examples says nothing beyond the prior.
        if scale > 0.0 {
            let scale = scale / largest_margin;
            Self { scale, offset }
        } else {
            prior
        }
    }

    fn loss(self, points: &[Point]) -> f64 {
        let loss_at = |point: &Point| {
            let z = self.log_odds(point.margin);
            // log(1 + exp z), in a form that cannot overflow.
            let softplus = z.max(0.0) + (-z.abs()).exp().ln_1p();
            point.weight * (softplus - point.target * z)
        };
        points.iter().map(loss_at).sum()
    }

    /// Newton's method from this sigmoid. Each step is halved until it lowers the loss.
    fn minimise_loss(mut self, points: &[Point]) -> Self {
        let mut loss = self.loss(points);
        for _ in 0..MOST_STEPS {
            let step = self.newton_step(points);
            if step.decrement < LEAST_DECREMENT {
                break;
            }
            let try_length = |halvings| {
                let length = 0.5_f64.powi(halvings);
                let trial = Self {
                    scale: self.scale - step.scale * length,
                    offset: self.offset - step.offset * length,
                };
                let trial_loss = trial.loss(points);
                (trial_loss < loss).then_some((trial, trial_loss))
            };
            let Some(better) = (0..MOST_HALVINGS).find_map(try_length) else {
                break;
            };
            (self, loss) = better;
        }
        self
    }

    fn newton_step(self, points: &[Point]) -> NewtonStep {
        // The gradient g and the Hessian H, by the scale (s) and the offset (o).
        let [mut g_s, mut g_o] = [0.0; 2];
        let [mut h_ss, mut h_oo] = [DAMPING; 2];
        let mut h_so = 0.0;
        for point in points {
            let p = self.at(point.margin);
            let residual = point.weight * (p - point.target);
            let curvature = point.weight * p * (1.0 - p);
            g_s += residual * point.margin;
            g_o += residual;
            h_ss += curvature * point.margin * point.margin;
            h_so += curvature * point.margin;
            h_oo += curvature;
        }
        // Cramer's rule.
        let determinant = h_ss * h_oo - h_so * h_so;
        let scale_numerator = h_oo * g_s - h_so * g_o;
        let offset_numerator = h_ss * g_o - h_so * g_s;
        NewtonStep {
            scale: scale_numerator / determinant,
            offset: offset_numerator / determinant,
            decrement: (scale_numerator * g_s + offset_numerator * g_o) / determinant,
        }
    }
}

/// H⁻¹g, and the decrement gᵀH⁻¹g.
struct NewtonStep {
    scale: f64,
    offset: f64,
    decrement: f64,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn platt_recovers_a_known_sigmoid() {
        let mut random = Random::new(1, "test");
        let draw = |_| {
            let margin = 2.0 * random.normal();
            let probability = 1.0 / (1.0 + (0.5 - 1.5 * margin).exp());
            HeldOut {
                margin,
                is_first: random.uniform() < probability,
                weight: 1.0,
            }
        };
        let examples: Vec<HeldOut> = (0..20000).map(draw).collect();
        let Sigmoid { scale, offset } = Sigmoid::fit(&examples);
        assert!((scale - 1.5).abs() < 0.06, "{scale}");
        assert!((offset + 0.5).abs() < 0.06, "{offset}");
    }
}
