//! The backend of this machine's cores. It takes every job.

use super::Backend;
use super::jobs::{Block, FeatureMeans, Operator, PairSums, Summaries, Terms, Usage};
use crate::data::{Matrix, pick};
use crate::distribution::atoms::{self, Atoms};
use crate::distribution::means::{self, PackedMap};
use crate::distribution::pairs::InnerProducts;
use crate::distribution::products;
use crate::gram::{self, Value};
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// The columns that one task of an adjoint sums over.
const ADJOINT_TASK: usize = 8192;

pub(super) struct Threads;

impl Backend for Threads {
    fn pair_sums(&self, job: &PairSums, run: &Run) -> Result<Option<Vec<InnerProducts>>> {
        let binning = job.bases[0].binning;
        let rows = atoms::loaded(job.rows, run)?;
        let columns = job
            .columns
            .map(|columns| atoms::loaded(columns, run))
            .transpose()?;
        let rows = Atoms::of(&rows, binning)?;
        let columns = columns
            .as_deref()
            .map(|columns| Atoms::of(columns, binning))
            .transpose()?;
        // Training reads each entry many times. Prediction reads it once, and so stores none.
        if columns.is_none() && job.is_storable(run) {
            let matrices = products::matrices(&rows, None, job.bases, run)?;
            return Ok(Some(
                matrices.into_iter().map(InnerProducts::among).collect(),
            ));
        }
        let lazy = job
            .bases
            .iter()
            .map(|base| products::lazy(&rows, columns.as_ref(), base, run));
        lazy.collect::<Result<_>>().map(Some)
    }

    fn feature_means(&self, job: &FeatureMeans, run: &Run) -> Result<()> {
        let packed = job
            .maps
            .iter()
            .map(|map| PackedMap::new(map, run))
            .collect::<Result<Vec<_>>>()?;
        let bags = job.unfinished_bags();
        let meter = Meter::new(run, "embedding distributions", bags.len());
        parallel::try_each(bags, |bag| {
            let missing = job.missing_maps(bag);
            let maps: Vec<&PackedMap> = missing.iter().map(|&map| &packed[map]).collect();
            for (&map, means) in missing.iter().zip(means::of_bag(job.inputs, bag, &maps)?) {
                job.enter(bag, map, means)?;
            }
            meter.add(1)
        })
    }

    fn summaries(&self, job: &Summaries, run: &Run) -> Result<()> {
        let packed = job.summary.packed(run);
        let bags = job.unfinished_bags();
        let meter = Meter::new(run, "embedding distributions", bags.len());
        parallel::try_each(bags, |bag| {
            job.enter(bag, packed.of_bag(job.inputs, bag)?)?;
            meter.add(1)
        })
    }

    fn entries(&self, block: Block, run: &Run) -> Result<Option<Matrix>> {
        gram::entries(block.gram, block.rows, block.columns, block.symmetric, run).map(Some)
    }

    fn operator<'a>(
        &self,
        block: Block<'a>,
        _: Usage,
        _: &Run,
    ) -> Result<Option<Box<dyn Operator + 'a>>> {
        Ok(Some(Box::new(block)))
    }
}

impl Operator for Block<'_> {
    fn apply(&self, functions: &[Terms], run: &Run) -> Result<Matrix> {
        if self.gram.traits().double {
            apply::<f64>(self, functions, run)
        } else {
            apply::<f32>(self, functions, run)
        }
    }

    fn adjoint(&self, weights: &Matrix, run: &Run) -> Result<Matrix> {
        if self.gram.traits().double {
            adjoint::<f64>(self, weights, run)
        } else {
            adjoint::<f32>(self, weights, run)
        }
    }
}

/// One term of one function, filed under the band of rows that it reads.
#[derive(Clone)]
struct BandTerm {
    function: usize,
    row_in_band: usize,
    coefficient: f64,
}

/// The terms that read each band of `height` rows of `support`, function by function.
fn terms_by_band(functions: &[Terms], support: &[usize], height: usize) -> Vec<Vec<BandTerm>> {
    let places = gram::places_of(support);
    let mut bands = vec![Vec::new(); support.len().div_ceil(height)];
    for (function, terms) in functions.iter().enumerate() {
        for &(row, coefficient) in *terms {
            bands[places[row] / height].push(BandTerm {
                function,
                row_in_band: places[row] % height,
                coefficient,
            });
        }
    }
    bands
}

/// [`Operator::apply`] with kernel values of type `T` and sums in f64. Each kernel value is
/// computed once, however many functions use it.
fn apply<T: Value>(block: &Block, functions: &[Terms], run: &Run) -> Result<Matrix> {
    let &Block { gram, columns, .. } = block;
    let traits = gram.traits();
    let count = functions.len();
    let support = gram::rows_used(functions);
    // With many functions, tall bands spread the cost of visiting each function's sums.
    let height = traits.height().max(if count > 4 { 48 } else { 1 });
    // Narrow strips keep many functions' sums in the cache, and few examples on all threads.
    // An index gains from all the width that leaves no thread idle.
    let width = if traits.is_indexed() && count <= 64 {
        columns
            .len()
            .div_ceil(rayon::current_num_threads())
            .clamp(128, traits.width)
    } else if count > 64 || columns.len() < 2048 {
        traits.width.min(128)
    } else {
        traits.width.min(256)
    };
    let bands = terms_by_band(functions, &support, height);

    let mut values = Matrix::zeros(columns.len(), count);
    let meter = Meter::new(
        run,
        "predicting",
        columns.len().div_ceil(width) * bands.len(),
    );
    let tasks = columns
        .chunks(width)
        .zip(values.values_mut().chunks_mut((width * count).max(1)));
    parallel::try_each(tasks, |(columns, out)| {
        let strip = gram.strip(columns);
        let width = columns.len();
        let mut tile = vec![T::default(); height * width];
        let mut sums = vec![0.0; count * width];
        for (rows, terms) in support.chunks(height).zip(&bands) {
            T::fill(&*strip, rows, &mut tile[..rows.len() * width]);
            let weighted_rows: Vec<(f64, &[T])> = terms
                .iter()
                .map(|term| (term.coefficient, &tile[term.row_in_band * width..][..width]))
                .collect();
            let mut first = 0;
            for of_one in terms.chunk_by(|a, b| a.function == b.function) {
                let sums = &mut sums[of_one[0].function * width..][..width];
                T::combine(&weighted_rows[first..][..of_one.len()], sums);
                first += of_one.len();
            }
            meter.add(1)?;
        }
        for (column, out) in out.chunks_mut(count).enumerate() {
            for (function, out) in out.iter_mut().enumerate() {
                *out = sums[function * width + column];
            }
        }
        Ok(())
    })?;
    Ok(values)
}

/// [`Operator::adjoint`] with kernel values of type `T`, skipping the columns whose weights are 0.
/// The matrix is symmetric, so the block's few rows are the ones that are packed as strips.
fn adjoint<T: Value>(block: &Block, weights: &Matrix, run: &Run) -> Result<Matrix> {
    let &Block {
        gram,
        rows,
        columns,
        ..
    } = block;
    let traits = gram.traits();
    let outputs = weights.columns();
    let has_weight = |&place: &usize| weights.row(place).iter().any(|&weight| weight != 0.0);
    let active: Vec<usize> = (0..weights.rows()).filter(has_weight).collect();
    let strips: Vec<_> = rows
        .chunks(traits.width)
        .map(|rows| gram.strip(rows))
        .collect();

    let partial_sums = parallel::try_map(active.chunks(ADJOINT_TASK), |places| {
        let mut sums = Matrix::zeros(outputs, rows.len());
        let mut tile = Vec::new();
        for band in places.chunks(traits.height()) {
            let examples = pick(columns, band);
            for (number, strip) in strips.iter().enumerate() {
                let first = number * traits.width;
                let width = traits.width.min(rows.len() - first);
                tile.resize(band.len() * width, T::default());
                T::fill(&**strip, &examples, &mut tile);
                for output in 0..outputs {
                    let band_weights = band.iter().map(|&place| weights.row(place)[output]);
                    let terms: Vec<_> = band_weights.zip(tile.chunks(width)).collect();
                    T::combine(&terms, &mut sums.row_mut(output)[first..][..width]);
                }
            }
            run.check()?;
        }
        Ok(sums)
    })?;
    let mut total = Matrix::zeros(outputs, rows.len());
    for sums in partial_sums {
        for (total, sum) in total.values_mut().iter_mut().zip(sums.values()) {
            *total += sum;
        }
    }
    Ok(total)
}
