//! How far a bag's columns lie from those of the training bags.
//!
//! A bag's profile has three numbers for each column: its mean, and the means of its lowest and of
//! its highest values. The tails follow a shift of the whole column, and hardly follow the shares
//! of the populations, which differ from one donor to the next.
//!
//! Each column gives the z-score of the shift that best explains its three numbers, and half the
//! z-score of each alone, which shows a change of shape. The measure is the sum of their sixth powers,
//! so that one column that is far off outweighs many that are a little off.

use super::Examples;
use crate::data::{Inputs, Kind, Matrix, PROFILE_NUMBERS, Profiler, pick};
use crate::distribution::atoms;
use crate::error::ensure;
use crate::stats::moments;
use crate::{Result, Run, parallel};

/// No number is taken to be steadier than this share of the distance between a column's tails,
/// which is about a twentieth of its deviation. A tail at a detector's floor would decide alone.
const LEAST_DEVIATION: f64 = 0.01;
/// A z-score counts as at most this. Otherwise a column that is 0 in all bags but one would put
/// that bag infinitely far away, and no shift of many columns could be more unusual.
const FARTHEST: f64 = 20.0;
/// The variance that a column of 0 and 1 is taken to have, which puts a rare 1 at z = 2.
const FLAG_VARIANCE: f64 = 0.25;
/// A difference below this share of a mean is a rounding error.
const ROUNDING: f64 = 1e-6;
/// Keeps the precision finite for a column that is 0 throughout.
const LEAST_FLOOR: f64 = 1e-100;

/// The mean and the variance of each number of the training bags' profiles.
#[derive(Clone)]
pub(crate) struct Columns {
    pub(crate) means: Vec<f64>,
    pub(crate) variances: Vec<f64>,
}

/// The inputs that are bags, or tables beside them.
fn parts(inputs: &Inputs) -> Vec<&Inputs> {
    let has_profile = |part: &&Inputs| is_bags(part) || matches!(part, Inputs::Dense(_));
    inputs.parts().into_iter().filter(has_profile).collect()
}

fn is_bags(inputs: &Inputs) -> bool {
    matches!(inputs.kind(), Kind::Distribution | Kind::Histogram)
}

/// A row for each of the `examples`.
fn profiles(inputs: &Inputs, examples: &[usize], run: &Run) -> Result<Matrix> {
    let parts = parts(inputs);
    let rows = parallel::try_map(examples, |&example| {
        run.check()?;
        let mut profile = Vec::new();
        for part in &parts {
            match part {
                Inputs::Dense(table) => {
                    // A row is a bag of one point.
                    let row = table.row(example).iter();
                    profile.extend(row.flat_map(|&value| [value; PROFILE_NUMBERS]));
                }
                Inputs::Cohort(cohort) => profile.extend(cohort.profile(example, run)?),
                _ => profile.extend(Profiler::of_bag(atoms::parts(part)?.0, example)),
            }
        }
        Ok(profile)
    })?;
    Matrix::from_rows(&rows)
}

impl Columns {
    pub(super) fn suit(inputs: &Inputs) -> bool {
        inputs.parts().into_iter().any(is_bags)
    }

    /// Learns from the training examples `held_out`, and gives the measure of each without its group.
    pub(super) fn learn(
        examples: &Examples,
        held_out: &[usize],
        run: &Run,
    ) -> Result<(Self, Vec<f64>)> {
        let profiles = profiles(examples.inputs, held_out, run)?;
        let units = pick(examples.units, held_out);
        let all = Self::of(&profiles);
        let measure = |row: usize| {
            let group: Vec<usize> = (0..units.len())
                .filter(|&other| units[other] == units[row])
                .collect();
            let share = group.len() as f64 / units.len() as f64;
            all.without(&Self::of(&profiles.select(&group)), share)
                .distance(profiles.row(row))
        };
        let measures = parallel::map(0..held_out.len(), measure);
        Ok((all, measures))
    }

    pub(super) fn measure(&self, inputs: &Inputs, places: &[usize], run: &Run) -> Result<Vec<f64>> {
        let profiles = profiles(inputs, places, run)?;
        ensure!(
            [self.means.len(), self.variances.len()] == [profiles.columns(); 2],
            "the data does not have the columns that the model's novelty was learned on"
        );
        Ok(profiles
            .iter()
            .map(|profile| self.distance(profile))
            .collect())
    }

    fn of(profiles: &Matrix) -> Self {
        let mean_and_variance = |column: usize| {
            let (mean, deviation) = moments(profiles.iter().map(|row| (row[column], 1.0)));
            (mean, deviation.powi(2))
        };
        let (means, variances) = (0..profiles.columns()).map(mean_and_variance).unzip();
        Self { means, variances }
    }

    /// The statistics of the other profiles, given those of a `group` that is this `share` of all.
    fn without(&self, group: &Self, share: f64) -> Self {
        let rest = 1.0 - share;
        let mean_and_variance = |k: usize| {
            let gap = group.means[k] - self.means[k];
            // The whole variance is that within the two parts plus that between them.
            let between = share / rest * gap * gap;
            let variance = (self.variances[k] - share * group.variances[k] - between) / rest;
            (self.means[k] - share / rest * gap, variance.max(0.0))
        };
        let (means, variances) = (0..self.means.len()).map(mean_and_variance).unzip();
        Self { means, variances }
    }

    fn distance(&self, profile: &[f64]) -> f64 {
        let power = |z: f64| z.abs().min(FARTHEST).powi(6);
        let statistics = self
            .means
            .chunks_exact(PROFILE_NUMBERS)
            .zip(self.variances.chunks_exact(PROFILE_NUMBERS));
        let mut total = 0.0;
        for (values, (means, variances)) in profile.chunks_exact(PROFILE_NUMBERS).zip(statistics) {
            let floor =
                LEAST_DEVIATION * (means[2] - means[1]) + ROUNDING * means[0].abs() + LEAST_FLOOR;
            // The best estimate of a shift weighs each gap by its precision.
            let mut weighted_gaps = 0.0;
            let mut total_precision = 0.0;
            for ((value, mean), variance) in values.iter().zip(means).zip(variances) {
                // Only a column of 0 and 1 has this variance. Its rare ones must not outweigh all else.
                let is_flag = *variance > 0.0 && (variance - mean * (1.0 - mean)).abs() < ROUNDING;
                let variance = if is_flag { FLAG_VARIANCE } else { *variance };
                let precision = (variance + floor * floor).recip();
                total += power((value - mean) * precision.sqrt() / 2.0);
                weighted_gaps += (value - mean) * precision;
                total_precision += precision;
            }
            total += power(weighted_gaps / total_precision.sqrt());
        }
        total
    }
}
