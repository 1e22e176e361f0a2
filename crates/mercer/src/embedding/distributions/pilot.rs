//! A seeded sample of the training distributions, on which approximations are drawn and measured.

use std::sync::Arc;

use rayon::prelude::*;

use super::atoms;
use crate::data::{Bags, Inputs, Matrix};
use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run};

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
    let (mut kept, mut seen, mut random) = (Vec::new(), 0, Random::new(run.seed, &format!("pilot {i}")));
    atoms::stream(inputs, i, &mut |chunk| {
        for (p, &weight) in chunk.weights.iter().enumerate().filter(|atom| *atom.1 > 0.0) {
            let atom = || {
                [&[weight][..], chunk.points.row(p), chunk.widths.as_ref().map_or(&[][..], |all| all.row(p))].concat()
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
    ensure!(seen > 0, "bag {i} has no points, or their weights are all zero; drop the bag");
    random.shuffle(&mut kept);
    Ok(kept)
}

impl Pilot {
    pub(super) fn draw(inputs: &Inputs, run: &Run) -> Result<Self> {
        let (sizes, dim) = (atoms::sizes(inputs)?, inputs.width());
        let usual = (sizes.iter().map(|&size| size.min(HEAD)).sum::<usize>() / sizes.len().max(1)).max(1);
        let judges = if sizes.len() < 16 { sizes.len() } else { (12 * HEAD / usual).min(48).min(sizes.len() / 2) };
        let mut random = Random::new(run.seed, "pilot");
        let mut chosen = random.sample(sizes.len(), judges + (POOL / usual).max(12));
        random.shuffle(&mut chosen);
        let draw = || {
            let most = |place| if place < judges { ((1 << 17) / dim.max(1)).clamp(2 * HEAD, 8 * HEAD) } else { HEAD };
            let each = chosen.par_iter().enumerate().map(|(place, &i)| reservoir(inputs, i, most(place), run));
            let each = each.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
            let (all, mut offsets): (Vec<&Atom>, _) = (each.iter().flatten().collect(), vec![0]);
            each.iter().enumerate().for_each(|(place, own)| offsets.push(offsets[place] + own.len()));
            let columns = |first: usize| Matrix::from_fn(all.len(), dim, |p, axis| all[p][first + axis]);
            let centres = Bags::new(columns(1), offsets)?.with_weights(all.iter().map(|atom| atom[0]).collect())?;
            atoms::join(centres, matches!(inputs, Inputs::Histograms(_)).then(|| columns(1 + dim)))
        };
        let sample = match inputs {
            Inputs::Cohort(cohort) => cohort.sample(run.seed, draw)?,
            _ => Arc::new(draw()?),
        };
        Ok(Self { sample, sizes: crate::data::pick(&sizes, &chosen[..judges]) })
    }

    /// For each (distribution, count), that many of its first atoms as a distribution.
    pub(super) fn heads(&self, heads: &[(usize, usize)]) -> Result<Inputs> {
        let ((bags, widths), mut rows, mut offsets) = (atoms::parts(&self.sample)?, Vec::new(), vec![0]);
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
        let donors = if bags.len() > judges { judges..bags.len() } else { 0..judges };
        let each = POOL.div_ceil(donors.len().max(1));
        let rows: Vec<usize> = donors.flat_map(|i| bags.range(i).rev().take(each)).collect();
        let mut random = Random::new(run.seed, "pool");
        Ok(Matrix::from_fn(rows.len(), bags.dim(), |p, axis| {
            let spread = widths.map_or(0.0, |widths| widths.row(rows[p])[axis] * (random.uniform() - 0.5));
            bags.points().row(rows[p])[axis] + spread
        }))
    }
}

/// Picks landmarks one by one, each point as likely as its squared distance from those before (the seeding of
/// k-means++). They spread over the data, and a rare cluster gets its own.
pub(super) struct Landmarks {
    pool: Matrix,
    picked: Vec<usize>,
    /// The squared distance of each point from the nearest landmark.
    distances: Vec<f64>,
    random: Random,
}

impl Landmarks {
    pub(super) fn new(pool: Matrix, run: &Run) -> Self {
        Self {
            distances: vec![1e250; pool.rows()],
            pool,
            picked: Vec::new(),
            random: Random::new(run.seed, "landmarks"),
        }
    }

    /// The first `count` landmarks, or as many as there are distinct points.
    pub(super) fn first(&mut self, count: usize, run: &Run) -> Result<Matrix> {
        while self.picked.len() < count {
            run.check()?;
            let mut left = self.random.uniform() * self.distances.iter().sum::<f64>();
            let reached = self.distances.iter().position(|distance| {
                left -= distance;
                left < 0.0
            });
            let Some(next) = reached else { break };
            self.picked.push(next);
            for (nearest, point) in self.distances.iter_mut().zip(self.pool.iter()) {
                *nearest = nearest.min(point.iter().zip(self.pool.row(next)).map(|(x, y)| (x - y) * (x - y)).sum());
            }
        }
        Ok(self.pool.select(&self.picked[..count.min(self.picked.len())]))
    }
}
