//! The feature means of bags on the GPU, streamed from their files.

mod maps;
mod stream;

use mercer_gpu::Float;

use self::maps::Served;
use self::stream::Stream;
use super::{Workload, allows, engage, settle};
use crate::backend::jobs::FeatureMeans;
use crate::distribution::{atoms, pairs};
use crate::gram::points;
use crate::run::Meter;
use crate::{Result, Run, parallel};

/// Computes the job's missing means, for the maps and bags that the GPU can serve. Those that it
/// leaves are computed by the CPU.
pub(super) fn feature_means(job: &FeatureMeans, run: &Run) -> Result<()> {
    let mut maps: Vec<Served> = (0..job.maps.len())
        .filter_map(|number| Served::of(job, number, run))
        .collect();
    let Some(first) = maps.first() else {
        return Ok(());
    };
    // The points are sent once, so all maps must share an origin. Those of one search do.
    let origin = match maps.iter().find_map(Served::origin) {
        Some(origin) => origin.to_vec(),
        None => points::mean(first.anchors),
    };
    maps.retain(|map| map.origin().is_none_or(|wanted| wanted == origin));

    let bags = job.unfinished_bags();
    let sizes = atoms::sizes(job.inputs)?;
    let Some(gpu) = engage(&workload(&maps, &bags, &sizes, origin.len()), run)? else {
        return Ok(());
    };
    maps.retain(|map| allows(&gpu, map.float(&origin), run));
    if maps.is_empty() {
        return Ok(());
    }
    let double = maps.iter().any(|map| map.float(&origin) == Float::Double);
    let float = if double { Float::Double } else { Float::Single };
    let stream = match Stream::new(&gpu, job, maps, origin, float) {
        Ok(stream) => stream,
        Err(halt) => return halt.settle(run),
    };

    let meter = Meter::new(run, "embedding distributions", bags.len());
    parallel::try_each(stream.groups(&bags, &sizes), |group| {
        match settle(|| stream.embed(group, run), &gpu, run)? {
            Some(()) => meter.add(group.len()),
            None => Ok(()),
        }
    })
}

fn workload(maps: &[Served], bags: &[usize], sizes: &[usize], dim: usize) -> Workload {
    let points: f64 = bags.iter().map(|&bag| sizes[bag] as f64).sum();
    let anchors: f64 = maps.iter().map(|map| map.anchors.rows() as f64).sum();
    let means: f64 = maps.iter().map(|map| map.len() as f64).sum();
    Workload {
        cpu_time: points * anchors * pairs::pair_cost(dim),
        // A cosine and a sine take about twenty.
        multiply_adds: points * anchors * (dim as f64 + 20.0),
        // Points are packed by all threads as they are read, as they are for the CPU's tiles.
        transfers: bags.len() as f64 * means,
    }
}
