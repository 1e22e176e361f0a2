//! 1 less the mean of the user's own [`Loss`](crate::Loss).

use super::{Bounds, Estimate, HeldOut, Scorer, Style, r2};

pub(crate) const SCORER: Scorer = Scorer {
    name: "one_minus_loss",
    title: "1 − loss",
    reported_for: None,
    style: Style::Plain,
    bounds: Bounds::UpToOne,
    higher_is_better: true,
    ranks: false,
    value: |held_out| estimate(held_out).score(),
    estimate: Some(estimate),
};

/// A loss may round its corners. Over this share of the labels' deviation, that does not show.
const SMOOTHING: f64 = 1e-6;

fn estimate(held_out: &HeldOut) -> Estimate {
    let Some(loss) = held_out.sample.and_then(|sample| sample.loss) else {
        return r2::SCORER.judge(held_out);
    };
    let width = SMOOTHING * held_out.variance(0).sqrt();
    Estimate::of_losses(held_out, &mut |case| {
        loss.evaluate(case.values[0], case.scores, width, &mut [0.0], &mut [0.0])
    })
}
