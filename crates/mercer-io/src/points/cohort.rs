//! Files of points as a source of bags, streamed in constant memory.

use mercer::data::{BagSource, ChunkSink, Matrix};
use mercer::{Context, Result};
use rayon::prelude::*;

use super::Plan;
use super::file::PointFile;
use crate::job::{self, Places};
use crate::settings::Missing;
use crate::source::Source;

pub(super) struct Member {
    pub(super) source: Source,
    /// The names of all its columns when it was first seen.
    pub(super) names: Vec<String>,
    /// The columns of the coordinates, and then of the weight if it is `weighted`.
    pub(super) columns: Vec<usize>,
    pub(super) weighted: bool,
    /// The points before subsampling.
    pub(super) count: usize,
}

pub(super) struct Files {
    pub(super) plan: Plan,
    pub(super) sizes: Vec<usize>,
    members: Vec<Member>,
    /// If one bag has weights, all have.
    weighted: bool,
    /// Remarks were made when the files were first seen, and cancelling is up to whoever takes the points.
    context: Context,
}

impl Files {
    pub(super) fn new(plan: Plan, members: Vec<Member>, context: Context) -> Self {
        let sizes = members
            .iter()
            .map(|member| plan.preparation.kept(member.count))
            .collect();
        Self {
            weighted: members.iter().any(|member| member.weighted),
            plan,
            sizes,
            members,
            context,
        }
    }

    /// All points, their weights if they have any, and where each bag starts.
    pub(super) fn load(&self, context: &Context) -> Result<(Vec<f64>, Vec<f64>, Vec<usize>)> {
        job::afford(
            self.sizes
                .iter()
                .sum::<usize>()
                .saturating_mul(2 * self.dim()),
            context,
        )?;
        let one = |bag: usize| {
            let (mut values, mut weights) =
                (Vec::with_capacity(self.sizes[bag] * self.dim()), Vec::new());
            self.stream(bag, &mut |points, own| {
                values.extend_from_slice(points.values());
                weights.extend_from_slice(own.unwrap_or_default());
                context.check()
            })?;
            Ok((values, weights))
        };
        let bags: Vec<Result<_>> =
            context.install(|| Ok((0..self.sizes.len()).into_par_iter().map(one).collect()))?;
        let (mut values, mut weights, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
        for bag in bags {
            let (own_values, own_weights) = bag?;
            values.extend(own_values);
            weights.extend(own_weights);
            offsets.push(values.len() / self.dim());
        }
        Ok((values, weights, offsets))
    }

    /// The row in its file of each point of each bag.
    pub(super) fn places(&self, context: &Context) -> Result<Places> {
        let one = |member: &Member| {
            let mut places: Vec<usize> = (0..member.count).collect();
            if self.plan.missing == Missing::Drop {
                let (mut file, mut whole) = (
                    PointFile::open(&member.source, &self.plan, &self.context)?,
                    Vec::new(),
                );
                while let Some(values) = file.next(&member.columns, Missing::Drop)? {
                    context.check()?;
                    whole.extend(
                        values
                            .chunks(member.columns.len())
                            .map(|point| !point.iter().any(|x| x.is_nan())),
                    );
                }
                places = (0..whole.len()).filter(|&row| whole[row]).collect();
            }
            self.plan.preparation.thin(&mut places);
            places.shrink_to_fit();
            Ok(places)
        };
        self.members
            .iter()
            .map(|member| one(member).map_err(|error| member.source.blame(error)))
            .collect()
    }

    /// The file's own faults come back as the outer error, and those of `take` as the inner.
    fn pass(&self, member: &Member, take: &mut ChunkSink) -> Result<Result<()>> {
        let (plan, width, dim) = (&self.plan, member.columns.len(), self.dim());
        let changed = "the file has changed since it was first read; run again";
        let mut file = PointFile::open(&member.source, plan, &self.context)?;
        ensure!(file.names.all == member.names, "{changed}");
        let (mut draw, mut seen, mut has_mass) =
            (plan.preparation.draw(member.count), 0, !member.weighted);
        let is_plain = plan.missing == Missing::Refuse
            && plan.preparation.kept(member.count) == member.count
            && !self.weighted;
        while let Some(mut values) = file.next(&member.columns, plan.missing)? {
            let mut weights = Vec::new();
            if is_plain {
                seen += values.len() / width;
            } else {
                for point in std::mem::take(&mut values).chunks_exact(width) {
                    if plan.missing == Missing::Drop && point.iter().any(|value| value.is_nan()) {
                        continue;
                    }
                    let weight = point.get(dim).copied().unwrap_or(1.0);
                    ensure!(
                        weight >= 0.0,
                        "point {seen} (from 0) has the weight {weight}; it must not be negative or missing"
                    );
                    seen += 1;
                    if draw.keeps() {
                        let fill = |(column, &value): (usize, &f64)| {
                            if value.is_nan() {
                                plan.fills[column]
                            } else {
                                value
                            }
                        };
                        values.extend(point[..dim].iter().enumerate().map(fill));
                        weights.push(weight);
                        has_mass |= weight > 0.0;
                    }
                }
            }
            ensure!(seen <= member.count, "{changed}");
            plan.preparation.transform(&mut values);
            let points = Matrix::new(values.len() / dim, dim, values)?;
            if points.rows() > 0
                && let Err(error) = take(points, self.weighted.then_some(&weights))
            {
                return Ok(Err(error));
            }
        }
        ensure!(seen == member.count, "{changed}");
        ensure!(
            has_mass,
            "the weights are all zero; drop the file, or give it some mass"
        );
        Ok(Ok(()))
    }
}

impl BagSource for Files {
    fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    fn dim(&self) -> usize {
        self.plan.columns.len()
    }

    fn stream(&self, bag: usize, take: &mut ChunkSink) -> Result<()> {
        let member = &self.members[bag];
        self.pass(member, take)
            .map_err(|error| member.source.blame(error))?
    }

    fn address(&self, bag: usize) -> Option<String> {
        super::address::of(&self.members[bag], &self.plan)
    }

    fn fingerprint(&self, bag: usize) -> Option<String> {
        let member = &self.members[bag];
        let path = member.source.path().canonicalize().ok()?;
        let about = path.metadata().ok().filter(|about| about.is_file())?;
        let changed = about
            .modified()
            .ok()?
            .duration_since(std::time::UNIX_EPOCH)
            .ok()?
            .as_nanos();
        let Plan {
            dialect,
            compensation,
            missing,
            fills,
            preparation,
            ..
        } = &self.plan;
        let how = (
            &member.columns,
            member.weighted,
            dialect,
            compensation,
            missing,
            fills,
            preparation,
        );
        Some(format!(
            "{} {} {changed} {how:?}",
            path.display(),
            about.len()
        ))
    }
}
