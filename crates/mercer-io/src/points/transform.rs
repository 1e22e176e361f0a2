//! What is done to points once they are read and compensated: subsampling and arcsinh.

use mercer::{Result, setting};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::schema::columns::ColumnNames;
use crate::schema::features::Preparation;
use crate::wording::{listed, quoted};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Transform {
    /// The cofactor of each column, or 0 to leave it. Empty if all are left.
    cofactors: Vec<f64>,
    /// The most points that a bag keeps.
    max_points: Option<usize>,
    seed: u64,
}

/// Selection sampling. It says of each point in turn whether it is in the sample, so that every
/// sample of its size is as likely: a point is kept with the probability `wanted` / `left`.
pub(super) struct Draw {
    generator: ChaCha8Rng,
    left: usize,
    wanted: usize,
}

impl Transform {
    /// A cofactor may name one of `columns`, or give another name that `find_alias` knows it by.
    pub(crate) fn new(
        columns: &[String],
        find_alias: &dyn Fn(&str) -> Option<usize>,
        job: &Job,
    ) -> Result<Self> {
        let cofactors = cofactors(columns, find_alias, job)?;
        let max_points = job.settings.subsample;
        let earlier_seed = match &job.earlier {
            Some(earlier) if !job.is_given("subsample") => earlier.seed,
            _ => None,
        };
        // Without subsampling the seed must not count, as it would be part of a cache's key.
        let seed = max_points.map(|_| earlier_seed.unwrap_or(job.options.seed));
        job.learn().seed = seed;
        job.learn().cofactors.clone_from(&cofactors);
        Ok(Self {
            cofactors,
            max_points,
            seed: seed.unwrap_or(0),
        })
    }

    /// How many of `count` points are kept.
    pub(super) fn kept(&self, count: usize) -> usize {
        self.max_points.map_or(count, |most| most.min(count))
    }

    /// The draw depends on nothing but the seed and the count, so a file gives the same points in
    /// any sheet.
    pub(super) fn draw(&self, count: usize) -> Draw {
        let mut generator = ChaCha8Rng::seed_from_u64(self.seed);
        generator.set_stream(count as u64);
        Draw {
            generator,
            left: count,
            wanted: self.kept(count),
        }
    }

    /// Keeps those of one bag's rows that its draw does.
    pub(crate) fn subsample(&self, rows: &mut Vec<usize>) {
        let mut draw = self.draw(rows.len());
        rows.retain(|_| draw.keeps_next());
    }

    pub(crate) fn apply_arcsinh(&self, points: &mut [f64]) {
        if self.cofactors.is_empty() {
            return;
        }
        for point in points.chunks_exact_mut(self.cofactors.len()) {
            for (value, &cofactor) in point.iter_mut().zip(&self.cofactors) {
                if cofactor > 0.0 {
                    *value = arcsinh(*value / cofactor);
                }
            }
        }
    }

    /// Keeps the imputations that a fold can repeat. After arcsinh it cannot, as the fill is then
    /// no mean of the values that are stored.
    pub(crate) fn keep_repeatable(&self, preparations: &mut Vec<Preparation>) {
        preparations.retain(|preparation| {
            let cofactor = self.cofactors.get(preparation.columns.start);
            cofactor.is_none_or(|&it| it == 0.0) && !preparation.imputed_rows.is_empty()
        });
    }
}

fn cofactors(
    columns: &[String],
    find_alias: &dyn Fn(&str) -> Option<usize>,
    job: &Job,
) -> Result<Vec<f64>> {
    let entries = &job.settings.arcsinh;
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    // The earlier entries may name markers that this file lacks, so their outcome is replayed.
    if let Some(earlier) = &job.earlier
        && earlier.cofactors.len() == columns.len()
        && !job.is_given("arcsinh")
    {
        return Ok(earlier.cofactors.clone());
    }
    let common = entries.iter().rfind(|entry| entry.column.is_none());
    let mut cofactors = vec![common.map_or(0.0, |entry| entry.value); columns.len()];
    let names = ColumnNames::new(columns.to_vec(), true);
    for entry in entries {
        let Some(name) = &entry.column else {
            continue;
        };
        let Some(column) = names.find(name)?.or_else(|| find_alias(name)) else {
            bail!(
                setting("arcsinh"),
                " names ",
                quoted(name),
                ", but the value columns are ",
                listed(columns)
            );
        };
        cofactors[column] = entry.value;
    }
    Ok(cofactors)
}

impl Draw {
    /// Whether every point that is left is in the sample.
    pub(super) fn keeps_all(&self) -> bool {
        self.wanted >= self.left
    }

    pub(super) fn keeps_next(&mut self) -> bool {
        let keeps = self.keeps_all() || self.uniform_below(self.left) < self.wanted;
        self.left = self.left.saturating_sub(1);
        self.wanted = self.wanted.saturating_sub(keeps.into());
        keeps
    }

    /// Takes 64 random bits as a fraction of `bound`.
    fn uniform_below(&mut self, bound: usize) -> usize {
        ((u128::from(self.generator.next_u64()) * bound as u128) >> 64) as usize
    }
}

/// As `f64::asinh`, with one logarithm and no guards: `x` is at most 1e130, and only the absolute
/// error matters.
fn arcsinh(x: f64) -> f64 {
    (x.abs() + (x * x + 1.0).sqrt()).ln().copysign(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arcsinh_agrees_with_the_library() {
        for x in [0.0, 1e-9, 0.3, -1.0, 42.0, -1e7, 1e130] {
            let expected = f64::asinh(x);
            let error = (arcsinh(x) - expected).abs();
            assert!(error <= 1e-15 * expected.abs().max(1.0), "{x}");
        }
    }

    #[test]
    fn every_point_is_as_likely_to_be_drawn() {
        let mut counts = [0; 10];
        for seed in 0..2000 {
            let transform = Transform {
                cofactors: Vec::new(),
                max_points: Some(3),
                seed,
            };
            let mut rows = (0..10).collect();
            transform.subsample(&mut rows);
            assert_eq!(rows.len(), 3);
            for row in rows {
                counts[row] += 1;
            }
        }
        assert!(
            counts.iter().all(|count| (520..680).contains(count)),
            "{counts:?}"
        );
    }
}
