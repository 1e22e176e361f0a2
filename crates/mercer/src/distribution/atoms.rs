//! Samples and histograms in one form: a distribution is a weighted list of atoms, and an atom is a
//! point or a box.

use std::borrow::Cow;
use std::ops::Range;

use crate::data::{Bags, Histograms, Inputs, Matrix};
use crate::{Error, Result, Run};

/// The most atoms in a chunk of a distribution that is in memory.
const CHUNK_ATOMS: usize = 4096;

/// An averaged shifted histogram: the mean of `shifts` histograms along each axis, whose bins are
/// `width` wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Binning {
    pub(crate) width: f64,
    pub(crate) shifts: usize,
}

/// Distributions as their atoms.
pub(crate) struct Atoms<'a> {
    /// The centre and mass of each atom, a bag for each distribution.
    pub(crate) centres: Cow<'a, Bags>,
    /// The extent of each atom along each axis, or `None` if the atoms are points.
    pub(crate) widths: Option<Cow<'a, Matrix>>,
    /// Along each axis, an atom is the mean of its copies at these offsets, which are evenly spaced
    /// and symmetric about 0.
    pub(crate) offsets: Vec<f64>,
}

/// The centres and widths of distributions that are in memory.
pub(crate) fn parts(inputs: &Inputs) -> Result<(&Bags, Option<&Matrix>)> {
    match inputs {
        Inputs::Bags(bags) => Ok((bags, None)),
        Inputs::Histograms(histograms) => Ok((histograms.centres(), Some(histograms.widths()))),
        _ => Err(Error::data(format!(
            "bags of points or histograms are needed, but this is {} data",
            inputs.kind()
        ))),
    }
}

/// The inverse of [`parts`].
pub(crate) fn join(centres: Bags, widths: Option<Matrix>) -> Result<Inputs> {
    Ok(match widths {
        None => Inputs::Bags(centres),
        Some(widths) => Inputs::Histograms(Histograms::new(centres, widths)?),
    })
}

/// The number of atoms in each distribution.
pub(crate) fn sizes(inputs: &Inputs) -> Result<Vec<usize>> {
    if let Inputs::Cohort(cohort) = inputs {
        return Ok(cohort.sizes().collect());
    }
    let (bags, _) = parts(inputs)?;
    Ok((0..bags.len()).map(|i| bags.range(i).len()).collect())
}

/// The memory that comparing all atoms of `inputs` takes beyond the inputs, in bytes.
pub(crate) fn bytes(inputs: &Inputs) -> f64 {
    // The pair loop packs a copy of the points, and a cohort has to be loaded before that.
    let copies = match inputs {
        Inputs::Cohort(_) => 2.0,
        _ => 1.0,
    };
    // A point has its mass and squared norm beside its coordinates.
    let numbers = inputs.points() as f64 * (inputs.width() + 2) as f64;
    numbers * copies * size_of::<f64>() as f64
}

/// Refuses a cohort that is too large to load.
pub(crate) fn afford(inputs: &Inputs, run: &Run) -> Result<()> {
    if !matches!(inputs, Inputs::Cohort(_)) {
        return Ok(());
    }
    run.afford(
        bytes(inputs),
        &format!("comparing {} points exactly", inputs.points()),
        "allow an approximation, as with error=0.05, which streams the files",
    )
}

/// The same distributions, in memory.
pub(crate) fn loaded<'a>(inputs: &'a Inputs, run: &Run) -> Result<Cow<'a, Inputs>> {
    let Inputs::Cohort(cohort) = inputs else {
        return Ok(Cow::Borrowed(inputs));
    };
    afford(inputs, run)?;
    let bags = cohort.load_unless(&|| run.check())?;
    Ok(Cow::Owned(Inputs::Bags(bags)))
}

/// Consecutive atoms of one distribution.
pub(crate) struct Chunk {
    pub(crate) points: Matrix,
    pub(crate) widths: Option<Matrix>,
    /// As given, so they need not add up to 1.
    pub(crate) weights: Vec<f64>,
}

impl Chunk {
    /// Atoms without `weights` weigh 1 each.
    fn new(points: Matrix, widths: Option<Matrix>, weights: Option<&[f64]>) -> Self {
        Self {
            weights: weights.map_or_else(|| vec![1.0; points.rows()], <[f64]>::to_vec),
            points,
            widths,
        }
    }

    /// The chunk as a distribution of its own, and its weight. `None` if it has no weight.
    pub(crate) fn into_distribution(self) -> Result<Option<(Inputs, f64)>> {
        let total_weight: f64 = self.weights.iter().sum();
        if total_weight == 0.0 {
            return Ok(None);
        }
        let offsets = vec![0, self.weights.len()];
        let centres = Bags::new(self.points, offsets)?.with_weights(self.weights)?;
        Ok(Some((join(centres, self.widths)?, total_weight)))
    }
}

/// Passes distribution `i` to `take`, a few thousand atoms at a time.
pub(crate) fn stream(
    inputs: &Inputs,
    i: usize,
    take: &mut dyn FnMut(Chunk) -> Result<()>,
) -> Result<()> {
    if let Inputs::Cohort(cohort) = inputs {
        return cohort.stream(i, &mut |points, weights| {
            take(Chunk::new(points, None, weights))
        });
    }
    let (bags, widths) = parts(inputs)?;
    let atoms = bags.range(i);
    for first in atoms.clone().step_by(CHUNK_ATOMS) {
        let rows = first..atoms.end.min(first + CHUNK_ATOMS);
        take(Chunk::new(
            copy_rows(bags.points(), &rows)?,
            widths.map(|widths| copy_rows(widths, &rows)).transpose()?,
            bags.weights().map(|weights| &weights[rows]),
        ))?;
    }
    Ok(())
}

fn copy_rows(matrix: &Matrix, rows: &Range<usize>) -> Result<Matrix> {
    let width = matrix.columns();
    let values = &matrix.values()[rows.start * width..rows.end * width];
    Matrix::new(rows.len(), width, values.to_vec())
}

impl<'a> Atoms<'a> {
    /// Whether two distributions list the same atoms, whatever their masses.
    pub(super) fn are_shared(&self, first: usize, second: usize) -> bool {
        let agree_in = |matrix: &Matrix| {
            let [first, second] = [first, second].map(|example| {
                let atoms = self.centres.range(example);
                &matrix.values()[atoms.start * matrix.columns()..atoms.end * matrix.columns()]
            });
            first == second
        };
        agree_in(self.centres.points()) && self.widths.as_deref().is_none_or(agree_in)
    }

    /// The atoms of `inputs`, which are in memory. `binning` applies to samples, and leaves
    /// histograms as they are.
    pub(crate) fn of(inputs: &'a Inputs, binning: Option<Binning>) -> Result<Self> {
        let (centres, widths) = parts(inputs)?;
        match binning {
            Some(binning) if widths.is_none() => Self::binned(centres, binning),
            _ => Ok(Self {
                centres: Cow::Borrowed(centres),
                widths: widths.map(Cow::Borrowed),
                offsets: vec![0.0],
            }),
        }
    }

    /// The averaged shifted histogram of each sample.
    ///
    /// The edges of the shifted histograms cut an axis into fine bins. All points of one fine bin
    /// lie in the same `shifts` wide bins, so a point becomes a box at the centre of its fine bin,
    /// with an offset for each of those.
    fn binned(samples: &Bags, Binning { width, shifts }: Binning) -> Result<Self> {
        let points = samples.points();
        let fine_width = width / shifts as f64;
        let rounded = Matrix::from_fn(points.rows(), points.columns(), |i, axis| {
            ((points.row(i)[axis] / fine_width).floor() + 0.5) * fine_width
        });
        rounded
            .check_values()
            .map_err(|error| error.at("`bin` is too small for the data"))?;
        let widths = Matrix::from_fn(points.rows(), points.columns(), |_, _| width);
        let middle_shift = (shifts - 1) as f64 / 2.0;
        Ok(Self {
            centres: Cow::Owned(samples.with_points(rounded)),
            widths: Some(Cow::Owned(widths)),
            offsets: (0..shifts)
                .map(|shift| (shift as f64 - middle_shift) * fine_width)
                .collect(),
        })
    }

    /// Each row of `points` as a distribution of its own.
    pub(crate) fn points(points: Matrix) -> Result<Self> {
        let bag_offsets = (0..=points.rows()).collect();
        Ok(Self {
            centres: Cow::Owned(Bags::new(points, bag_offsets)?),
            widths: None,
            offsets: vec![0.0],
        })
    }

    /// The number of distributions.
    pub(crate) fn len(&self) -> usize {
        self.centres.len()
    }

    /// The number of atoms in all.
    pub(crate) fn count(&self) -> usize {
        self.centres.points().rows()
    }

    /// A copy of these distributions, in this order.
    pub(crate) fn select(&self, examples: &[usize]) -> Atoms<'static> {
        let widths = self.widths.as_ref().map(|widths| {
            let atoms = examples.iter().flat_map(|&i| self.centres.range(i));
            widths.select(&atoms.collect::<Vec<_>>())
        });
        Atoms {
            centres: Cow::Owned(self.centres.select(examples)),
            widths: widths.map(Cow::Owned),
            offsets: self.offsets.clone(),
        }
    }

    /// Each atom as a distribution of its own.
    pub(crate) fn singles(&self) -> Result<Atoms<'_>> {
        Ok(Atoms {
            widths: self.widths.as_deref().map(Cow::Borrowed),
            offsets: self.offsets.clone(),
            ..Atoms::points(self.centres.points().clone())?
        })
    }

    /// The extent of an atom along an axis.
    pub(crate) fn width(&self, atom: usize, axis: usize) -> f64 {
        self.widths
            .as_ref()
            .map_or(0.0, |widths| widths.row(atom)[axis])
    }
}
