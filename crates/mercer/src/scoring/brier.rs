//! 1 less the Brier score ½·Σₖ(pₖ − [k is the true class])², for scores that are the logarithms of
//! the probabilities pₖ, up to a constant.

use super::{Bounds, Estimate, HeldOut, Scorer, Style};
use crate::learner::softmax;

pub(crate) const SCORER: Scorer = Scorer {
    name: "one_minus_brier",
    title: "1 − Brier score",
    reported_for: None,
    style: Style::Plain,
    bounds: Bounds::Share,
    higher_is_better: true,
    ranks: false,
    value: |held_out| estimate(held_out).score(),
    estimate: Some(estimate),
};

fn estimate(held_out: &HeldOut) -> Estimate {
    let mut errors = vec![0.0; held_out.width()];
    Estimate::of_losses(held_out, &mut |case| {
        errors.copy_from_slice(case.scores);
        softmax(&mut errors);
        errors[case.class] -= 1.0;
        errors.iter().map(|error| error * error).sum::<f64>() / 2.0
    })
}
