//! The findings `size` and `batch`: the way that examples were measured predicts their label.

use super::association::{LabelValues, Labels, correlation};
use super::size::common_size_of;
use crate::data::{Dataset, Inputs, numbered, pick};
use crate::stats::{argmax, median, ranks, share_between};
use crate::{Finding, message, setting, sort};

/// The share of the variance from which a confound matters. For two equal classes, it is an AUC of
/// 0.72 by size, or two batches that are each 69% one class.
const LEAST_SHARE: f64 = 0.15;

pub(super) fn size(data: &Dataset, labels: &Labels) -> Option<Finding> {
    let (sizes, parts): (Vec<usize>, _) = match data.parts()[0] {
        Inputs::Bags(bags) => (
            (0..bags.len()).map(|i| bags.range(i).len()).collect(),
            "points",
        ),
        Inputs::Cohort(cohort) => (cohort.sizes().collect(), "points"),
        Inputs::Signals(signals) => {
            let lengths = (0..signals.len()).map(|i| signals.range(i).len());
            (lengths.collect(), "readings")
        }
        _ => return None,
    };
    let counts = pick(&sizes, &labels.rows);
    let sizes: Vec<f64> = counts.iter().map(|&count| count as f64).collect();
    if !labels.is_clear(&labels.with_numbers(&sizes), LEAST_SHARE) {
        return None;
    }
    let evidence = match &labels.values {
        LabelValues::Classes { names, codes } => {
            let of_class = |(class, name)| {
                let members = codes.iter().zip(&sizes).filter(|&(&code, _)| code == class);
                Some((median(members.map(|(_, &size)| size).collect())?, name))
            };
            let mut medians: Vec<(f64, &String)> =
                names.iter().enumerate().filter_map(of_class).collect();
            sort::by_value(&mut medians, |&(median, _)| median);
            let ((least, smallest), (most, largest)) = (medians.first()?, medians.last()?);
            format!("the median size is {least} for `{smallest}` and {most} for `{largest}`")
        }
        LabelValues::Numbers(values) => {
            let spearman = correlation(&ranks(values), &ranks(&sizes));
            format!("its rank correlation with the size is {spearman:.2}")
        }
    };
    let cure = match (parts, common_size_of(&counts, labels)) {
        ("readings", _) => message!["cut all signals to one length"],
        (_, Some(common)) => message![
            "the default model guards against it, and for any other give ",
            setting("subsample").to(common.size)
        ],
        // The default cuts no bags that are this small.
        (_, None) => message!["give all bags one size with ", setting("subsample")],
    };
    Some(Finding {
        code: "size",
        message: message![
            "the number of {parts} alone predicts the label: {evidence}. \
             If that comes from how they were measured, ",
            cure,
            "; if it is real information, add it as a column of ",
            setting("covariates")
        ],
    })
}

pub(super) fn batch(data: &Dataset, labels: &Labels) -> Option<Finding> {
    let batches = numbered(&pick(data.batches()?, &labels.rows));
    if !labels.is_clear(&labels.with_categories(&batches), LEAST_SHARE) {
        return None;
    }
    let evidence = match &labels.values {
        LabelValues::Classes { names, codes } => {
            let batch_count = batches.iter().max()? + 1;
            let mut by_batch = vec![vec![0.0; names.len()]; batch_count];
            let mut overall = vec![0.0; names.len()];
            for (&batch, &class) in batches.iter().zip(codes) {
                by_batch[batch][class] += 1.0;
                overall[class] += 1.0;
            }
            let percent = |counts: &Vec<f64>| 100.0 * counts[argmax(counts)] / codes.len() as f64;
            format!(
                "{:.0}% of the examples have their batch's commonest class, \
                 and {:.0}% the commonest of all",
                by_batch.iter().map(percent).sum::<f64>(),
                percent(&overall)
            )
        }
        LabelValues::Numbers(values) => {
            let percent = 100.0 * share_between(&batches, values);
            format!("it explains {percent:.0}% of the label's variance")
        }
    };
    Some(Finding {
        code: "batch",
        message: message![
            "the batch alone predicts the label: {evidence}. A model may learn the batch instead, \
             so trust only a score with whole batches left out, and mix the labels in future batches"
        ],
    })
}
