//! The finding `no-skill`: the score's interval does not exclude chance.

use crate::metrics::{Metric, Scores, held_out, written};
use crate::scoring::{Goal, Scorer, auc};
use crate::{Finding, Run, message, setting};

pub(super) fn no_skill(scores: &Scores, goal: Goal, run: &Run) -> Option<Finding> {
    let main = Standing::of(&scores.metrics[0], scores)?;
    if main.beats_chance() {
        return None;
    }
    // Where one class is rare, a model that ranks it well may still never predict it.
    let ranking = scores
        .metric(auc::SCORER.name)
        .and_then(|auc| Standing::of(auc, scores));
    if goal.metric.is_none() && ranking.is_some_and(|ranking| ranking.beats_chance()) {
        run.note(message![
            "the model ranks the classes better than chance, but its accuracy is not clearly \
             above that of always guessing the commonest; if a rare class matters, try ",
            setting("metric").to("balanced_accuracy")
        ]);
        return None;
    }
    let Standing {
        scorer,
        pooled,
        interval,
        chance,
    } = main;
    let [pooled, low, high, chance] =
        [pooled, interval[0], interval[1], chance].map(|value| written(scorer.name, value));
    let title = scorer.title;
    Some(Finding {
        code: "no-skill",
        message: message![
            "the model is not shown to be better than chance: its {title} is {pooled} \
             (95% interval {low} to {high}), and a constant guess gets {chance}. \
             Add examples, or check that the inputs can tell the label"
        ],
    })
}

/// A metric beside what chance gives.
struct Standing {
    scorer: &'static Scorer,
    pooled: f64,
    interval: [f64; 2],
    chance: f64,
}

impl Standing {
    fn of(metric: &Metric, scores: &Scores) -> Option<Self> {
        let scorer = Scorer::find(metric.name)?;
        let pooled = held_out(&scores.folds, scores.positive).pooled();
        Some(Self {
            scorer,
            pooled: metric.pooled,
            interval: metric.interval?,
            chance: scorer.chance(&pooled)?,
        })
    }

    fn beats_chance(&self) -> bool {
        let gain = |end: &f64| self.scorer.sign() * (end - self.chance);
        self.interval.iter().all(|end| gain(end) > 0.0)
    }
}
