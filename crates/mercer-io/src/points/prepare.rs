//! What is done to points once they are read: subsampling and arcsinh.

use mercer::Result;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::columns::{Names, Pick};
use crate::error::{listed, quoted};
use crate::job::Job;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Preparation {
    /// The cofactor of each column, or 0 to leave it. Empty if all are left.
    cofactors: Vec<f64>,
    most: Option<usize>,
    seed: u64,
}

/// Says of each point in turn whether it is in the sample, so that every sample of its size is as likely.
pub(crate) struct Draw {
    generator: ChaCha8Rng,
    left: usize,
    wanted: usize,
}

impl Preparation {
    /// A cofactor may name one of `columns`, or give another name that the `file` has for it.
    pub(crate) fn new(
        columns: &[String],
        file: Option<(&Names, &[Pick])>,
        job: &Job,
    ) -> Result<Self> {
        let (settings, names) = (
            &job.settings,
            Names::new(columns.to_vec(), Vec::new(), true),
        );
        let common = settings
            .arcsinh
            .iter()
            .rfind(|entry| entry.0.is_none())
            .map_or(0.0, |entry| entry.1);
        let mut cofactors = vec![
            common;
            if settings.arcsinh.is_empty() {
                0
            } else {
                columns.len()
            }
        ];
        let earlier = job.earlier.as_ref();
        let kept = earlier
            .map(|earlier| &earlier.cofactors)
            .filter(|kept| kept.len() == cofactors.len());
        if let Some(kept) = kept.filter(|_| !job.is_given("arcsinh")) {
            cofactors.clone_from(kept);
        } else {
            for (name, cofactor) in settings
                .arcsinh
                .iter()
                .filter_map(|(name, value)| Some((name.as_ref()?, value)))
            {
                let alias = file.and_then(|(own, picks)| {
                    let column = own.find(name).ok()??;
                    picks.iter().position(|pick| pick.0 == column)
                });
                let Some(column) = names.find(name)?.or(alias) else {
                    bail!(
                        "--arcsinh names {}, but the value columns are {}",
                        quoted(name),
                        listed(columns)
                    );
                };
                cofactors[column] = *cofactor;
            }
        }
        let seed = earlier
            .filter(|_| !job.is_given("subsample"))
            .and_then(|earlier| earlier.seed);
        let seed = seed.unwrap_or(job.options.seed);
        job.learn().seed = settings.subsample.map(|_| seed);
        job.learn().cofactors.clone_from(&cofactors);
        Ok(Self {
            cofactors,
            most: settings.subsample,
            seed: settings.subsample.map_or(0, |_| seed),
        })
    }

    /// How many of `count` points are kept.
    pub(super) fn kept(&self, count: usize) -> usize {
        self.most.map_or(count, |most| most.min(count))
    }

    /// The draw depends on nothing but the seed and the count, so a file gives the same points in any sheet.
    pub(crate) fn draw(&self, count: usize) -> Draw {
        let mut generator = ChaCha8Rng::seed_from_u64(self.seed);
        generator.set_stream(count as u64);
        Draw {
            generator,
            left: count,
            wanted: self.kept(count),
        }
    }

    /// Keeps the items that the draw among so many does.
    pub(crate) fn thin<T>(&self, items: &mut Vec<T>) {
        let mut draw = self.draw(items.len());
        items.retain(|_| draw.keeps());
    }

    pub(crate) fn transform(&self, points: &mut [f64]) {
        for point in points
            .chunks_exact_mut(self.cofactors.len().max(1))
            .take_while(|_| !self.cofactors.is_empty())
        {
            for (value, cofactor) in point
                .iter_mut()
                .zip(&self.cofactors)
                .filter(|(_, cofactor)| **cofactor > 0.0)
            {
                *value = arcsinh(*value / cofactor);
            }
        }
    }
}

impl Draw {
    pub(crate) fn keeps(&mut self) -> bool {
        let below = |generator: &mut ChaCha8Rng, bound| {
            ((u128::from(generator.next_u64()) * bound as u128) >> 64) as usize
        };
        let keeps = self.wanted >= self.left || below(&mut self.generator, self.left) < self.wanted;
        (self.left, self.wanted) = (
            self.left.saturating_sub(1),
            self.wanted.saturating_sub(keeps.into()),
        );
        keeps
    }
}

/// As `f64::asinh`, with one logarithm and no guards: `x` is at most 1e130, and only the absolute error matters.
fn arcsinh(x: f64) -> f64 {
    (x.abs() + (x * x + 1.0).sqrt()).ln().copysign(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arcsinh_agrees_with_the_library() {
        for x in [0.0, 1e-9, 0.3, -1.0, 42.0, -1e7, 1e130] {
            assert!(
                (arcsinh(x) - f64::asinh(x)).abs() <= 1e-15 * f64::asinh(x).abs().max(1.0),
                "{x}"
            );
        }
    }

    #[test]
    fn every_point_is_as_likely_to_be_drawn() {
        let mut counts = [0; 10];
        for seed in 0..2000 {
            let mut draw = Preparation {
                cofactors: Vec::new(),
                most: Some(3),
                seed,
            }
            .draw(10);
            assert_eq!(
                counts
                    .iter_mut()
                    .filter(|_| draw.keeps())
                    .map(|count| *count += 1)
                    .count(),
                3
            );
        }
        assert!(
            counts.iter().all(|count| (520..680).contains(count)),
            "{counts:?}"
        );
    }
}
