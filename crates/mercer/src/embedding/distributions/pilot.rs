//! A seeded sample of the training distributions, on which approximations are drawn and measured.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::atoms;
use crate::data::{Bags, Inputs, Matrix};
use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run, parallel};

/// The most atoms of one distribution that are compared exactly, or that may become landmarks.
pub(super) const HEAD: usize = 1024;
/// About how many points landmarks are picked from.
const POOL: usize = 6144;

/// The first distributions are the judges, on which errors are measured. The rest give the landmarks, so that an error
/// is measured on data that the approximation has not seen. Each has its atoms in random order.
pub(super) struct Pilot {
    pub(super) sample: Arc<Inputs>,
    /// The full size of each judge.
    pub(super) sizes: Vec<usize>,
}

/// An atom as its weight, its centre and its widths if it has any, end to end.
type Atom = Vec<f64>;

/// Up to `most` of the atoms of distribution `i` that have weight, each as likely, in random order.
fn reservoir(inputs: &Inputs, i: usize, most: usize, run: &Run) -> Result<Vec<Atom>> {
    let (mut kept, mut seen, mut random) =
        (Vec::new(), 0, Random::new(run.seed, &format!("pilot {i}")));
    atoms::stream(inputs, i, &mut |chunk| {
        for (p, &weight) in chunk
            .weights
            .iter()
            .enumerate()
            .filter(|atom| *atom.1 > 0.0)
        {
            let atom = || {
                [
                    &[weight][..],
                    chunk.points.row(p),
                    chunk.widths.as_ref().map_or(&[][..], |all| all.row(p)),
                ]
                .concat()
            };
            seen += 1;
            if seen <= most {
                kept.push(atom());
            } else if let Some(place) = kept.get_mut(random.below(seen)) {
                *place = atom();
            }
        }
        run.check()
    })?;
    ensure!(
        seen > 0,
        "bag {i} has no points, or their weights are all zero; drop the bag"
    );
    random.shuffle(&mut kept);
    Ok(kept)
}

impl Pilot {
    pub(super) fn draw(inputs: &Inputs, run: &Run) -> Result<Self> {
        let (sizes, dim) = (atoms::sizes(inputs)?, inputs.width());
        let usual =
            (sizes.iter().map(|&size| size.min(HEAD)).sum::<usize>() / sizes.len().max(1)).max(1);
        let judges = if sizes.len() < 16 {
            sizes.len()
        } else {
            (12 * HEAD / usual).min(48).min(sizes.len() / 2)
        };
        let mut random = Random::new(run.seed, "pilot");
        let mut chosen = random.sample(sizes.len(), judges + (POOL / usual).max(12));
        random.shuffle(&mut chosen);
        let draw = || {
            let most = |place| {
                if place < judges {
                    ((1 << 17) / dim.max(1)).clamp(2 * HEAD, 8 * HEAD)
                } else {
                    HEAD
                }
            };
            let each = parallel::try_map(chosen.iter().enumerate(), |(place, &i)| {
                reservoir(inputs, i, most(place), run)
            })?;
            let (all, mut offsets): (Vec<&Atom>, _) = (each.iter().flatten().collect(), vec![0]);
            each.iter()
                .enumerate()
                .for_each(|(place, own)| offsets.push(offsets[place] + own.len()));
            let columns =
                |first: usize| Matrix::from_fn(all.len(), dim, |p, axis| all[p][first + axis]);
            let centres = Bags::new(columns(1), offsets)?
                .with_weights(all.iter().map(|atom| atom[0]).collect())?;
            atoms::join(
                centres,
                matches!(inputs, Inputs::Histograms(_)).then(|| columns(1 + dim)),
            )
        };
        let sample = match inputs {
            Inputs::Cohort(cohort) => cohort.sample(run.seed, draw)?,
            _ => Arc::new(draw()?),
        };
        Ok(Self {
            sample,
            sizes: crate::data::pick(&sizes, &chosen[..judges]),
        })
    }

    /// For each (distribution, count), that many of its first atoms as a distribution.
    pub(super) fn heads(&self, heads: &[(usize, usize)]) -> Result<Inputs> {
        let ((bags, widths), mut rows, mut offsets) =
            (atoms::parts(&self.sample)?, Vec::new(), vec![0]);
        for &(i, count) in heads {
            rows.extend(bags.range(i).take(count));
            offsets.push(rows.len());
        }
        let centres = Bags::new(bags.points().select(&rows), offsets)?;
        let centres = centres.with_weights(crate::data::pick(&bags.masses(), &rows))?;
        atoms::join(centres, widths.map(|widths| widths.select(&rows)))
    }

    /// Points to pick landmarks from. With no distributions but the judges, their later atoms serve if they have any.
    pub(super) fn pool(&self, run: &Run) -> Result<Matrix> {
        let ((bags, widths), judges) = (atoms::parts(&self.sample)?, self.sizes.len());
        let donors = if bags.len() > judges {
            judges..bags.len()
        } else {
            0..judges
        };
        let each = POOL.div_ceil(donors.len().max(1));
        let rows: Vec<usize> = donors
            .flat_map(|i| bags.range(i).rev().take(each))
            .collect();
        let mut random = Random::new(run.seed, "pool");
        Ok(Matrix::from_fn(rows.len(), bags.dim(), |p, axis| {
            let spread = widths.map_or(0.0, |widths| {
                widths.row(rows[p])[axis] * (random.uniform() - 0.5)
            });
            bags.points().row(rows[p])[axis] + spread
        }))
    }
}

/// Picks seeds one by one, each point as likely as its squared distance from those before, as k-means++ does. They
/// spread over the data, and a rare cluster gets its own. A landmark is the mean of the points nearest a seed, which in
/// many dimensions lies closer to a distribution's mass than any of its points.
pub(super) struct Landmarks {
    pool: Matrix,
    seeds: usize,
    /// For each point, its squared distance from the nearest seed, and that seed's number.
    nearest: Vec<(f64, usize)>,
    random: Random,
    /// The landmarks for each count that was asked for.
    made: BTreeMap<usize, Matrix>,
}

impl Landmarks {
    pub(super) fn new(pool: Matrix, run: &Run) -> Self {
        let (nearest, random) = (
            vec![(1e250, 0); pool.rows()],
            Random::new(run.seed, "landmarks"),
        );
        Self {
            pool,
            seeds: 0,
            nearest,
            random,
            made: BTreeMap::new(),
        }
    }

    /// `count` landmarks, or as many as there are distinct points. A new count must be larger than those before.
    pub(super) fn get(&mut self, count: usize, run: &Run) -> Result<Matrix> {
        if let Some(landmarks) = self.made.get(&count) {
            return Ok(landmarks.clone());
        }
        while self.seeds < count && self.add_seed() {
            run.check()?;
        }
        let (mut landmarks, mut sizes) = (
            Matrix::zeros(self.seeds, self.pool.columns()),
            vec![0.0; self.seeds],
        );
        for (point, &(_, seed)) in self.pool.iter().zip(&self.nearest) {
            sizes[seed] += 1.0;
            landmarks
                .row_mut(seed)
                .iter_mut()
                .zip(point)
                .for_each(|(mean, x)| *mean += (x - *mean) / sizes[seed]);
        }
        Ok(self.made.entry(count).or_insert(landmarks).clone())
    }

    /// Fails if every point is a seed already.
    fn add_seed(&mut self) -> bool {
        let mut left =
            self.random.uniform() * self.nearest.iter().map(|nearest| nearest.0).sum::<f64>();
        let reached = self.nearest.iter().position(|nearest| {
            left -= nearest.0;
            left < 0.0
        });
        let Some(seed) = reached.map(|place| self.pool.row(place)) else {
            return false;
        };
        for (nearest, point) in self.nearest.iter_mut().zip(self.pool.iter()) {
            let distance: f64 = point.iter().zip(seed).map(|(x, y)| (x - y) * (x - y)).sum();
            if distance < nearest.0 {
                *nearest = (distance, self.seeds);
            }
        }
        self.seeds += 1;
        true
    }
}
