//! Samples and histograms in one form: a distribution is a weighted list of atoms, and an atom is a point or a box.

use std::borrow::Cow;
use std::ops::Range;

use crate::data::{Bags, Histograms, Inputs, Matrix};
use crate::{Error, Result, Run};

/// The most atoms in a chunk of a distribution that is in memory.
const CHUNK: usize = 4096;

/// An averaged shifted histogram: the mean of `shifts` histograms along each axis, whose bins are `width` wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Binning {
    pub(super) width: f64,
    pub(super) shifts: usize,
}

/// Some distributions.
pub(super) struct Atoms<'a> {
    pub(super) centres: Cow<'a, Bags>,
    /// `None` if the atoms are points.
    pub(super) widths: Option<Cow<'a, Matrix>>,
    /// Along each axis, an atom is the mean of its copies at these offsets, which are symmetric about 0.
    pub(super) offsets: Vec<f64>,
}

/// The centres and widths of distributions that are in memory.
pub(super) fn parts(inputs: &Inputs) -> Result<(&Bags, Option<&Matrix>)> {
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
pub(super) fn join(centres: Bags, widths: Option<Matrix>) -> Result<Inputs> {
    Ok(match widths {
        None => Inputs::Bags(centres),
        Some(widths) => Inputs::Histograms(Histograms::new(centres, widths)?),
    })
}

/// The number of atoms in each distribution.
pub(super) fn sizes(inputs: &Inputs) -> Result<Vec<usize>> {
    if let Inputs::Cohort(cohort) = inputs {
        return Ok(cohort.sizes().collect());
    }
    Ok(parts(inputs)?
        .0
        .offsets()
        .windows(2)
        .map(|ends| ends[1] - ends[0])
        .collect())
}

/// The memory that comparing all atoms of `inputs` takes beyond the inputs, in bytes.
pub(super) fn bytes(inputs: &Inputs) -> f64 {
    let loading = if matches!(inputs, Inputs::Cohort(_)) {
        8.0
    } else {
        0.0
    };
    inputs.points() as f64 * (inputs.width() + 2) as f64 * (8.0 + loading)
}

/// Refuses a cohort that is too large to load.
pub(super) fn afford(inputs: &Inputs, run: &Run) -> Result<()> {
    let bytes = if matches!(inputs, Inputs::Cohort(_)) {
        bytes(inputs)
    } else {
        0.0
    };
    let what = format!("comparing {} points exactly", inputs.points());
    run.afford(
        bytes,
        &what,
        "allow an approximation, as with error=0.05, which streams the files",
    )
}

/// The same distributions, in memory.
pub(super) fn loaded<'a>(inputs: &'a Inputs, run: &Run) -> Result<Cow<'a, Inputs>> {
    let Inputs::Cohort(cohort) = inputs else {
        return Ok(Cow::Borrowed(inputs));
    };
    afford(inputs, run)?;
    Ok(Cow::Owned(Inputs::Bags(
        cohort.load_unless(&|| run.check())?,
    )))
}

/// A stretch of one distribution.
pub(super) struct Chunk {
    pub(super) points: Matrix,
    pub(super) widths: Option<Matrix>,
    /// As given, so they need not add up to 1.
    pub(super) weights: Vec<f64>,
}

/// Passes distribution `i` to `take`, a few thousand atoms at a time.
pub(super) fn stream(
    inputs: &Inputs,
    i: usize,
    take: &mut dyn FnMut(Chunk) -> Result<()>,
) -> Result<()> {
    let mut pass = |points: Matrix, widths, weights: Option<&[f64]>| {
        let weights = weights.map_or_else(|| vec![1.0; points.rows()], <[f64]>::to_vec);
        take(Chunk {
            points,
            widths,
            weights,
        })
    };
    if let Inputs::Cohort(cohort) = inputs {
        return cohort.stream(i, &mut |points, weights| pass(points, None, weights));
    }
    let (bags, widths) = parts(inputs)?;
    let all = bags.range(i);
    all.clone().step_by(CHUNK).try_for_each(|first| {
        let own = first..all.end.min(first + CHUNK);
        let weights = bags.weights().map(|weights| &weights[own.clone()]);
        pass(
            cut(bags.points(), &own)?,
            widths.map(|widths| cut(widths, &own)).transpose()?,
            weights,
        )
    })
}

fn cut(matrix: &Matrix, rows: &Range<usize>) -> Result<Matrix> {
    let width = matrix.columns();
    Matrix::new(
        rows.len(),
        width,
        matrix.values()[rows.start * width..rows.end * width].to_vec(),
    )
}

impl Chunk {
    /// The chunk as a distribution of its own, and its weight. `None` if it has no weight.
    pub(super) fn alone(self) -> Result<Option<(Inputs, f64)>> {
        let (total, len) = (self.weights.iter().sum::<f64>(), self.weights.len());
        if total == 0.0 {
            return Ok(None);
        }
        Ok(Some((
            join(
                Bags::new(self.points, vec![0, len])?.with_weights(self.weights)?,
                self.widths,
            )?,
            total,
        )))
    }
}

impl<'a> Atoms<'a> {
    /// The atoms of `inputs`, which are in memory. `binning` applies to samples, and leaves histograms as they are.
    pub(super) fn of(inputs: &'a Inputs, binning: Option<Binning>) -> Result<Self> {
        let (centres, widths) = parts(inputs)?;
        let (Some(Binning { width, shifts }), None) = (binning, widths) else {
            return Ok(Self {
                centres: Cow::Borrowed(centres),
                widths: widths.map(Cow::Borrowed),
                offsets: vec![0.0],
            });
        };
        // A point is rounded to its fine bin, and the bins that hold it are then the same for the whole fine bin.
        let (points, step) = (centres.points(), width / shifts as f64);
        let rounded = Matrix::from_fn(points.rows(), points.columns(), |i, k| {
            ((points.row(i)[k] / step).floor() + 0.5) * step
        });
        rounded
            .check_values()
            .map_err(|error| error.at("`bin` is too small for the data"))?;
        Ok(Self {
            centres: Cow::Owned(centres.with_points(rounded)),
            widths: Some(Cow::Owned(Matrix::from_fn(
                points.rows(),
                points.columns(),
                |_, _| width,
            ))),
            offsets: (0..shifts)
                .map(|shift| (shift as f64 - (shifts - 1) as f64 / 2.0) * step)
                .collect(),
        })
    }

    /// Each row of `points` as a distribution of its own.
    pub(super) fn points(points: Matrix) -> Result<Self> {
        let offsets = (0..=points.rows()).collect();
        Ok(Self {
            centres: Cow::Owned(Bags::new(points, offsets)?),
            widths: None,
            offsets: vec![0.0],
        })
    }

    /// The number of distributions.
    pub(super) fn len(&self) -> usize {
        self.centres.len()
    }

    /// The number of atoms in all.
    pub(super) fn count(&self) -> usize {
        self.centres.points().rows()
    }

    pub(super) fn select(&self, examples: &[usize]) -> Atoms<'static> {
        let atoms = || {
            examples
                .iter()
                .flat_map(|&i| self.centres.range(i))
                .collect::<Vec<_>>()
        };
        Atoms {
            centres: Cow::Owned(self.centres.select(examples)),
            widths: self
                .widths
                .as_ref()
                .map(|widths| Cow::Owned(widths.select(&atoms()))),
            offsets: self.offsets.clone(),
        }
    }

    /// Each atom as a distribution of its own.
    pub(super) fn singles(&self) -> Result<Atoms<'_>> {
        let (widths, offsets) = (
            self.widths.as_deref().map(Cow::Borrowed),
            self.offsets.clone(),
        );
        Ok(Atoms {
            widths,
            offsets,
            ..Atoms::points(self.centres.points().clone())?
        })
    }

    /// The extent of an atom along an axis.
    pub(super) fn width(&self, atom: usize, axis: usize) -> f64 {
        self.widths
            .as_ref()
            .map_or(0.0, |widths| widths.row(atom)[axis])
    }
}
