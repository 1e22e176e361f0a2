//! The size at which bags stop giving their label away.

use super::association::Labels;
use crate::data::Targets;

/// Fewer points than this describe no distribution. Bags that small are sets of instances, whose
/// number is part of what they are.
const FEWEST_POINTS: usize = 8;
/// The share of the variance from which sizes are made equal, and below which they count as equal.
const LEAST_SHARE: f64 = 0.15;
const NEGLIGIBLE_SHARE: f64 = 0.02;
/// The share from which size alone nearly gives the label. For two equal classes it is an AUC of 0.9.
const DECISIVE_SHARE: f64 = 0.5;
/// The sizes that are tried are these many quantiles of the bags' own.
const STEPS: usize = 40;

pub(crate) struct CommonSize {
    pub(crate) size: usize,
    /// Whether the sizes all but give the label, so that any trace of them would be read.
    pub(crate) is_decisive: bool,
}

/// If the `sizes` of bags go with their `targets`, the largest size at which they no longer would,
/// once larger bags were cut down to it. `units` numbers each bag's group, if there are groups.
pub(crate) fn common_size(
    sizes: &[usize],
    targets: &Targets,
    units: Option<&[usize]>,
) -> Option<CommonSize> {
    common_size_of(sizes, &Labels::of_all(targets, units)?)
}

/// The same for bags that have these `labels`.
pub(super) fn common_size_of(sizes: &[usize], labels: &Labels) -> Option<CommonSize> {
    let association = |most: usize| {
        let capped: Vec<f64> = sizes.iter().map(|&size| size.min(most) as f64).collect();
        labels.with_numbers(&capped)
    };
    if !labels.is_clear(&association(usize::MAX), LEAST_SHARE) {
        return None;
    }
    let mut sorted = sizes.to_vec();
    sorted.sort_unstable();
    let mut candidates = (0..STEPS)
        .rev()
        .map(|step| sorted[step * sorted.len() / STEPS]);
    let size =
        candidates.find(|&size| !labels.exceeds_chance(&association(size), NEGLIGIBLE_SHARE))?;
    let is_decisive = labels.exceeds_chance(&association(usize::MAX), DECISIVE_SHARE);
    (size >= FEWEST_POINTS).then_some(CommonSize { size, is_decisive })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_for(first: impl Fn(usize) -> usize, second: impl Fn(usize) -> usize) -> Option<usize> {
        let sizes: Vec<usize> = (0..20).flat_map(|i| [first(i), second(i)]).collect();
        let targets = Targets::Classes {
            names: vec!["a".into(), "b".into()],
            codes: (0..40).map(|i| i % 2).collect(),
        };
        common_size(&sizes, &targets, None).map(|common| common.size)
    }

    #[test]
    fn bags_are_cut_only_where_size_tells_and_only_as_far_as_it_does() {
        assert_eq!(size_for(|_| 30, |_| 300), Some(30));
        assert_eq!(size_for(|i| if i == 0 { 9 } else { 30 }, |_| 300), Some(30));
        assert_eq!(size_for(|i| 30 + 10 * i, |i| 35 + 10 * i), None);
        assert_eq!(size_for(|_| 2, |_| 300), None);
    }
}
