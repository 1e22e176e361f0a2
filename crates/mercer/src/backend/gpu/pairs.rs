//! Exact inner products of bags on the GPU.

use mercer_gpu::{Arithmetic, Gpu, Packer, Pairing, Points, Radial};

use super::{
    Attempt, LARGE_JOB, Workload, allows, engage, least_float, radial_base, settle, watch,
};
use crate::backend::jobs::PairSums;
use crate::data::{Bags, Matrix};
use crate::distribution::pairs::{self, InnerProducts};
use crate::distribution::{atoms, products};
use crate::gram::{self, points};
use crate::{Precision, Result, Run};

/// The bases of a job, each as a factor times a radial kernel.
struct Ladder {
    kernels: Vec<Radial>,
    factors: Vec<f64>,
}

impl Ladder {
    /// `None` unless the job compares points, and all its bases are radial.
    fn of(job: &PairSums) -> Option<Self> {
        let mut kernels = Vec::new();
        let mut factors = Vec::new();
        for base in job.bases {
            if products::has_boxes(job.rows, base) || products::has_boxes(job.columns(), base) {
                return None;
            }
            let tiled = base.tiled(job.rows.width())?;
            kernels.push(radial_base(&tiled)?);
            factors.push(tiled.factor);
        }
        Some(Self { kernels, factors })
    }
}

fn workload(job: &PairSums, run: &Run) -> Result<Workload> {
    let dim = job.rows.width();
    let mut pairs = job.rows.points() as f64 * job.columns().points() as f64;
    let mut cpu_time = pairs * pairs::pair_cost(dim);
    if job.columns.is_none() {
        pairs /= 2.0;
        cpu_time = products::cost(job.rows, job.bases[0], LARGE_JOB, run)?;
    }
    // Further bases share the distances, and each adds what a pair without coordinates would cost.
    let further_bases = job.bases.len() as f64 - 1.0;
    cpu_time *= 1.0 + further_bases * pairs::pair_cost(0) / pairs::pair_cost(dim);
    let mut transfers =
        job.entries() + (job.rows.points() + job.columns().points()) as f64 * dim as f64;
    if job.columns.is_some() {
        // The norms come back as blocks of the bags in about a thousand points, all against all.
        for side in [job.rows, job.columns()] {
            transfers += 1024.0 * (side.len() as f64).powi(2) / side.points().max(1024) as f64;
        }
    }
    Ok(Workload {
        cpu_time,
        multiply_adds: pairs * (dim + 8 * job.bases.len()) as f64,
        transfers,
    })
}

pub(super) fn pair_sums(job: &PairSums, run: &Run) -> Result<Option<Vec<InnerProducts>>> {
    let Some(least) = least_float(run.precision == Precision::Double, run) else {
        return Ok(None);
    };
    let Some(ladder) = Ladder::of(job) else {
        return Ok(None);
    };
    if !job.is_storable(run) || job.entries() == 0.0 {
        return Ok(None);
    }
    let Some(gpu) = engage(&workload(job, run)?, run)? else {
        return Ok(None);
    };

    let rows = atoms::loaded(job.rows, run)?;
    let (rows, _) = atoms::parts(&rows)?;
    let columns = job
        .columns
        .map(|columns| atoms::loaded(columns, run))
        .transpose()?;
    let columns = columns
        .as_deref()
        .map(atoms::parts)
        .transpose()?
        .map(|(bags, _)| bags);
    let origin = points::mean(rows.points());
    // A new bag far from the rows has products near 0, but its own norm needs resolving too.
    let reaches = [Some(rows), columns]
        .into_iter()
        .flatten()
        .map(|bags| points::reach(bags.points(), &origin));
    let arithmetic = Arithmetic::choose(
        &ladder.kernels,
        rows.dim(),
        reaches.fold(0.0, f64::max),
        least,
    );
    if !allows(&gpu, arithmetic.float, run) {
        return Ok(None);
    }
    let on_gpu = PairJob {
        gpu: &gpu,
        ladder,
        origin,
        arithmetic,
    };
    let work = || match columns {
        None => on_gpu.among(rows, run),
        Some(columns) => on_gpu.across(rows, columns, run),
    };
    settle(work, &gpu, run)
}

/// What the passes of one job have in common.
struct PairJob<'a> {
    gpu: &'a Gpu,
    ladder: Ladder,
    origin: Vec<f64>,
    arithmetic: Arithmetic,
}

impl PairJob<'_> {
    fn upload(&self, bags: &Bags, run: &Run) -> Attempt<Points> {
        let mut packer = Packer::new(self.gpu, &self.origin, self.arithmetic.float)?;
        let masses = bags.masses();
        for bag in 0..bags.len() {
            run.check()?;
            for point in bags.range(bag) {
                packer.push(bags.points().row(point), masses[point])?;
            }
            packer.end_bag();
        }
        Ok(packer.finish()?)
    }

    /// The wanted inner products under each base.
    fn sums(
        &self,
        rows: &Points,
        columns: &Points,
        pairing: Pairing,
        run: &Run,
    ) -> Attempt<Vec<Vec<f64>>> {
        let watch = watch("comparing examples", run);
        let mut layers = mercer_gpu::pair_sums(
            self.gpu,
            rows,
            columns,
            pairing,
            &self.ladder.kernels,
            self.arithmetic,
            &watch,
        )?;
        for (layer, factor) in layers.iter_mut().zip(&self.ladder.factors) {
            for sum in layer {
                *sum *= factor;
            }
        }
        Ok(layers)
    }

    fn among(&self, bags: &Bags, run: &Run) -> Attempt<Vec<InnerProducts>> {
        let points = self.upload(bags, run)?;
        let mut all = Vec::new();
        for mut layer in self.sums(&points, &points, Pairing::LowerTriangle, run)? {
            gram::mirror(&mut layer, bags.len());
            all.push(InnerProducts::among(Matrix::new(
                bags.len(),
                bags.len(),
                layer,
            )?));
        }
        Ok(all)
    }

    fn across(&self, rows: &Bags, columns: &Bags, run: &Run) -> Attempt<Vec<InnerProducts>> {
        let row_points = self.upload(rows, run)?;
        let column_points = self.upload(columns, run)?;
        let layers = self.sums(&row_points, &column_points, Pairing::All, run)?;
        let row_norms = self.sums(
            &row_points,
            &row_points,
            Pairing::Diagonal,
            &run.untracked(),
        )?;
        let column_norms = self.sums(
            &column_points,
            &column_points,
            Pairing::Diagonal,
            &run.untracked(),
        )?;
        let mut all = Vec::new();
        for ((layer, row_norms), column_norms) in
            layers.into_iter().zip(row_norms).zip(column_norms)
        {
            let products = Matrix::new(rows.len(), columns.len(), layer)?;
            all.push(InnerProducts::across(products, row_norms, column_norms));
        }
        Ok(all)
    }
}
