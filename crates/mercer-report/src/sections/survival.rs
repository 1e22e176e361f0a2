//! Kaplan-Meier curves of the groups into which a survival model's held-out risks put the examples.
//! Each example counts once, whatever its weight.

use std::collections::BTreeMap;

use mercer::data::Targets;
use mercer::metrics::Scores;

use super::HALF_OF_PAGE;
use crate::draw::{Colour, Plot, Point, class_key};
use crate::markup::Markup;
use crate::page::figure;
use crate::sample::thin;
use crate::words::count;

/// Fewer examples than this make two groups, as three curves would be mostly noise.
const FEWEST_FOR_THIRDS: usize = 60;
/// A fold of fewer examples cannot rank them into groups by itself.
const FEWEST_TO_RANK: usize = 3;
/// A curve is drawn again once it has fallen by this much, which is about a pixel.
const MIN_STEP: f64 = 0.003;
/// The most marks of censored examples on one curve.
const MAX_MARKS: usize = 60;

#[derive(Clone, Copy)]
struct Subject {
    time: f64,
    had_event: bool,
    /// The held-out risk, on a scale that all folds share.
    risk: f64,
}

/// Each held-out example once, from the lowest risk to the highest.
fn subjects_by_risk(scores: &Scores) -> Vec<Subject> {
    let can_rank = |rows: usize| rows >= FEWEST_TO_RANK;
    let ranks_by_fold = scores.folds.iter().all(|fold| can_rank(fold.scores.rows()));
    let mut subjects = BTreeMap::new();
    for fold in &scores.folds {
        let Targets::Survival { times, events } = &fold.truth else {
            continue;
        };
        let risks = fold.scores.values();
        let mut sorted = risks.to_vec();
        sorted.sort_by(f64::total_cmp);
        for (row, &example) in fold.examples.iter().enumerate() {
            // Each fold's model has a scale of its own, which ranks within the fold take away.
            let rank = sorted.partition_point(|&risk| risk < risks[row]);
            let quantile = (rank as f64 + 0.5) / risks.len() as f64;
            let subject = subjects.entry(example).or_insert(Subject {
                time: times[row],
                had_event: events[row],
                risk: 0.0,
            });
            // Repeats hold every example out equally often, so sums order them as means do.
            subject.risk += if ranks_by_fold { quantile } else { risks[row] };
        }
    }
    // Equal risks must not keep the order of the file, which may be sorted by time.
    let scatter = |example: usize| (example as u32).wrapping_mul(2_654_435_761);
    let mut subjects: Vec<(usize, Subject)> = subjects.into_iter().collect();
    subjects.sort_by_key(|&(example, _)| scatter(example));
    subjects.sort_by(|(_, a), (_, b)| a.risk.total_cmp(&b.risk));
    subjects.into_iter().map(|(_, subject)| subject).collect()
}

struct Curve {
    corners: Vec<Point>,
    /// Where on it examples were censored.
    censored: Vec<Point>,
}

/// S(t) = Π (1 − events/at risk) over the times up to t.
fn kaplan_meier(mut subjects: Vec<Subject>) -> Curve {
    subjects.sort_by(|a, b| a.time.total_cmp(&b.time));
    let mut corners = vec![[0.0, 1.0]];
    let mut censored = Vec::new();
    let mut at_risk = subjects.len();
    let mut survival = 1.0;
    let mut drawn = 1.0;
    for tied in subjects.chunk_by(|a, b| a.time == b.time) {
        let time = tied[0].time;
        let events = tied.iter().filter(|subject| subject.had_event).count();
        survival *= 1.0 - events as f64 / at_risk as f64;
        at_risk -= tied.len();
        if drawn - survival >= MIN_STEP || at_risk == 0 {
            corners.extend([[time, drawn], [time, survival]]);
            drawn = survival;
        }
        if events < tied.len() {
            censored.push([time, survival]);
        }
    }
    Curve { corners, censored }
}

pub(super) fn risk_groups(scores: &Scores) -> Markup {
    let subjects = subjects_by_risk(scores);
    let total = subjects.len();
    let names: &[&str] = if total < FEWEST_FOR_THIRDS {
        &["low", "high"]
    } else {
        &["low", "middle", "high"]
    };
    let last_time = subjects.iter().map(|one| one.time).fold(0.0, f64::max);
    let titles = ["time", "share without an event"];
    let mut plot = Plot::around(HALF_OF_PAGE, titles, &[[0.0, 0.0], [last_time, 1.0]]);
    let mut key = Vec::new();
    for (group, name) in names.iter().enumerate() {
        let members = &subjects[group * total / names.len()..(group + 1) * total / names.len()];
        let Curve { corners, censored } = kaplan_meier(members.to_vec());
        plot.line(&corners, Colour::of_class(group));
        plot.class_marks(group, &thin(&censored, MAX_MARKS));
        if let Some(&end) = corners.last() {
            // The name sits just inside the frame, above the curve's end.
            plot.annotate(
                [end[0].min(0.93 * last_time), (end[1] + 0.04).min(0.97)],
                name,
            );
        }
        let events = members.iter().filter(|one| one.had_event).count();
        let events = count(events, "event");
        key.push(format!("{name} risk: {events} in {}", members.len()));
    }
    let caption = "Examples are grouped by the risk from a model that had not seen them. \
                   The further apart the curves, the better; marks are censored examples.";
    let parts = [plot.finish(), class_key(&key)];
    figure("Kaplan-Meier curves by held-out risk", parts, caption)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_is_the_product_limit() {
        let subject = |(time, had_event)| Subject {
            time,
            had_event,
            risk: 0.0,
        };
        let follow_ups = [(5.0, false), (1.0, true), (1.0, false), (3.0, true)];
        let curve = kaplan_meier(follow_ups.map(subject).to_vec());
        let steps = [[1.0, 1.0], [1.0, 0.75], [3.0, 0.75], [3.0, 0.375]];
        assert_eq!(curve.corners[1..5], steps);
        assert_eq!(curve.corners.last(), Some(&[5.0, 0.375]));
        assert_eq!(curve.censored, [[1.0, 0.75], [5.0, 0.375]]);
    }
}
