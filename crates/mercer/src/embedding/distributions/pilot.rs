//! The pilot: a seeded sample of the training distributions, on which approximations are drawn and
//! measured.

use crate::data::{Bags, Inputs, Matrix, pick};
use crate::distribution::atoms::{self, Chunk};
use crate::error::ensure;
use crate::random::Random;
use crate::{Result, Run, parallel};

/// The most atoms of one distribution that are compared exactly, or that may become landmarks.
pub(super) const SHORT_SAMPLE: usize = 1024;
/// About how many points landmarks are picked from: three for each of the most landmarks.
const POOL_POINTS: usize = 6144;
/// The fewest distributions that the landmarks' pool is taken from, so that it has some variety.
const FEWEST_DONORS: usize = 12;

/// With fewer distributions than this, none can be spared, and all serve for validation.
const FEWEST_TO_SPLIT: usize = 16;
/// About how many atoms the short samples of the validation distributions have in all.
const VALIDATION_ATOMS: usize = 12 * SHORT_SAMPLE;
/// The most validation distributions, however small they are.
const MOST_VALIDATION: usize = 48;
/// About how many coordinates are kept of a validation distribution, which is a megabyte.
const LONG_SAMPLE_VALUES: usize = 1 << 17;

/// A sample of the distributions, each with a sample of its atoms in random order.
///
/// The first distributions are for validation: errors are measured on them. The rest are donors of
/// landmarks, so that an error is measured on data that the approximation has not seen.
pub(super) struct Pilot {
    pub(super) sample: Inputs,
    /// The number of atoms that each validation distribution has in the full data.
    pub(super) validation_sizes: Vec<usize>,
}

/// The first atoms of one of the pilot's distributions, which are a random sample of it.
pub(super) struct Prefix {
    pub(super) example: usize,
    pub(super) atoms: usize,
}

impl Pilot {
    pub(super) fn draw(inputs: &Inputs, run: &Run) -> Result<Self> {
        let sizes = atoms::sizes(inputs)?;
        let short_atoms: usize = sizes.iter().map(|&size| size.min(SHORT_SAMPLE)).sum();
        let mean_size = (short_atoms / sizes.len().max(1)).max(1);
        let validation_count = if sizes.len() < FEWEST_TO_SPLIT {
            sizes.len()
        } else {
            (VALIDATION_ATOMS / mean_size)
                .min(MOST_VALIDATION)
                .min(sizes.len() / 2)
        };
        let donor_count = (POOL_POINTS / mean_size).max(FEWEST_DONORS);

        let mut random = Random::new(run.seed, "pilot");
        let mut chosen = random.sample(sizes.len(), validation_count + donor_count);
        random.shuffle(&mut chosen);

        let read = || read_samples(inputs, &chosen, validation_count, run);
        let sample = match inputs {
            // A cohort remembers its sample, so that a search reads these files only once.
            Inputs::Cohort(cohort) => {
                let read_bags = || read().map(|(bags, _no_widths)| bags);
                Inputs::Bags(cohort.sample(run.seed, &read_bags)?)
            }
            _ => {
                let (centres, widths) = read()?;
                atoms::join(centres, widths)?
            }
        };
        Ok(Self {
            sample,
            validation_sizes: pick(&sizes, &chosen[..validation_count]),
        })
    }

    /// Each of `prefixes` as a distribution.
    pub(super) fn prefixes(&self, prefixes: &[Prefix]) -> Result<Inputs> {
        let (bags, widths) = atoms::parts(&self.sample)?;
        let mut rows = Vec::new();
        let mut offsets = vec![0];
        for prefix in prefixes {
            rows.extend(bags.range(prefix.example).take(prefix.atoms));
            offsets.push(rows.len());
        }
        let centres = Bags::new(bags.points().select(&rows), offsets)?;
        let centres = centres.with_weights(pick(&bags.masses(), &rows))?;
        atoms::join(centres, widths.map(|widths| widths.select(&rows)))
    }

    /// Points to pick landmarks from. A box gives a random point within it.
    pub(super) fn landmark_pool(&self, run: &Run) -> Result<Matrix> {
        let (bags, widths) = atoms::parts(&self.sample)?;
        let validation_count = self.validation_sizes.len();
        let donors = if bags.len() > validation_count {
            validation_count..bags.len()
        } else {
            0..validation_count
        };
        // The last atoms are taken. If the validation distributions must be the donors, errors are
        // then still measured on other atoms, as far as there are any.
        let per_donor = POOL_POINTS.div_ceil(donors.len().max(1));
        let rows: Vec<usize> = donors
            .flat_map(|i| bags.range(i).rev().take(per_donor))
            .collect();
        let mut random = Random::new(run.seed, "pool");
        Ok(Matrix::from_fn(rows.len(), bags.dim(), |point, axis| {
            let atom = rows[point];
            let jitter = match widths {
                Some(widths) => widths.row(atom)[axis] * (random.uniform() - 0.5),
                None => 0.0,
            };
            bags.points().row(atom)[axis] + jitter
        }))
    }
}

/// The centres and widths of samples of the `chosen` distributions: long ones of the first
/// `validation_count`, and short ones of the rest.
fn read_samples(
    inputs: &Inputs,
    chosen: &[usize],
    validation_count: usize,
    run: &Run,
) -> Result<(Bags, Option<Matrix>)> {
    let dim = inputs.width();
    let long_sample = (LONG_SAMPLE_VALUES / dim.max(1)).clamp(2 * SHORT_SAMPLE, 8 * SHORT_SAMPLE);
    let samples = parallel::try_map(chosen.iter().enumerate(), |(place, &example)| {
        let most = if place < validation_count {
            long_sample
        } else {
            SHORT_SAMPLE
        };
        reservoir_sample(inputs, example, most, run)
    })?;

    let mut atoms = Vec::new();
    let mut offsets = vec![0];
    for sample in samples {
        atoms.extend(sample);
        offsets.push(atoms.len());
    }
    let points = Matrix::from_fn(atoms.len(), dim, |i, axis| atoms[i].centre[axis]);
    let weights = atoms.iter().map(|atom| atom.weight).collect();
    let widths = matches!(inputs, Inputs::Histograms(_))
        .then(|| Matrix::from_fn(atoms.len(), dim, |i, axis| atoms[i].widths[axis]));
    Ok((Bags::new(points, offsets)?.with_weights(weights)?, widths))
}

/// One atom, copied out of its chunk.
struct Atom {
    weight: f64,
    centre: Box<[f64]>,
    /// Empty for a point.
    widths: Box<[f64]>,
}

impl Atom {
    fn new(chunk: &Chunk, row: usize) -> Self {
        let widths = chunk.widths.as_ref().map(|widths| widths.row(row));
        Self {
            weight: chunk.weights[row],
            centre: chunk.points.row(row).into(),
            widths: widths.unwrap_or_default().into(),
        }
    }
}

/// Up to `most` of the atoms of distribution `i` that have weight, each as likely, in random order.
fn reservoir_sample(inputs: &Inputs, i: usize, most: usize, run: &Run) -> Result<Vec<Atom>> {
    let mut random = Random::new(run.seed, &format!("pilot {i}"));
    let mut kept = Vec::new();
    let mut seen = 0;
    atoms::stream(inputs, i, &mut |chunk| {
        for row in (0..chunk.weights.len()).filter(|&row| chunk.weights[row] > 0.0) {
            seen += 1;
            if seen <= most {
                kept.push(Atom::new(&chunk, row));
            } else if let Some(replaced) = kept.get_mut(random.below(seen)) {
                *replaced = Atom::new(&chunk, row);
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
