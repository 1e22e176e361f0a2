//! Files of points as a source of bags, streamed in constant memory.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::UNIX_EPOCH;

use mercer::data::{BagSource, ChunkSink, Matrix};
use mercer::{Context, Error, Result};

use super::address;
use super::file::PointFile;
use super::plan::{Member, Plan};
use super::transform::Draw;
use crate::job::KeptRows;
use crate::schema::features::{Preparation, ValueColumn};
use crate::settings::Missing;
use crate::{batch, limits};

const CHANGED: &str = "the file has changed since it was first read; run again";

pub(crate) struct PointFiles {
    plan: Plan,
    /// The files of each bag, whose points are pooled.
    bags: Vec<Vec<Member>>,
    /// The points of each bag, after subsampling.
    sizes: Vec<usize>,
    /// If one bag has weights, all have.
    is_weighted: bool,
    /// Remarks were made when the files were first seen, and cancelling is up to whoever takes the
    /// points.
    context: Context,
}

/// The points of all files, in memory.
pub(crate) struct Loaded {
    pub(crate) points: Matrix,
    /// Empty unless the points have weights.
    pub(crate) weights: Vec<f64>,
    /// Where each bag starts, and where the last one ends.
    pub(crate) offsets: Vec<usize>,
    pub(crate) preparations: Vec<Preparation>,
}

/// Some points of one file.
#[derive(Default)]
struct Chunk {
    values: Vec<f64>,
    weights: Vec<f64>,
}

impl PointFiles {
    pub(super) fn new(plan: Plan, bags: Vec<Vec<Member>>, context: Context) -> Self {
        let size = |members: &Vec<Member>| plan.transform.kept(count_points(members));
        Self {
            sizes: bags.iter().map(size).collect(),
            is_weighted: bags.iter().flatten().any(|it| it.contents.is_weighted),
            plan,
            bags,
            context,
        }
    }

    /// The name of each coordinate.
    pub(crate) fn columns(&self) -> &[String] {
        &self.plan.columns
    }

    pub(crate) fn total_points(&self) -> usize {
        self.sizes.iter().sum()
    }

    pub(crate) fn load(&self, context: &Context) -> Result<Loaded> {
        let dim = self.dim();
        // Each value is held twice: with its own bag, and then with all.
        limits::check_memory(self.total_points().saturating_mul(2 * dim), context)?;
        let bags = batch::map_indices(self.bags.len(), context, |bag| {
            self.load_with_gaps(bag, context)
        })?;
        let mut all = Chunk::default();
        let mut offsets = vec![0];
        for bag in bags {
            let bag = bag?;
            all.values.extend(bag.values);
            all.weights.extend(bag.weights);
            offsets.push(all.values.len() / dim);
        }
        let preparations = self.impute(&mut all.values);
        Ok(Loaded {
            points: Matrix::new(all.values.len() / dim, dim, all.values)?,
            weights: all.weights,
            offsets,
            preparations,
        })
    }

    /// Leaves NaN where values are to be imputed, so that their places can be recorded.
    fn load_with_gaps(&self, bag: usize, context: &Context) -> Result<Chunk> {
        let mut loaded = Chunk {
            values: Vec::with_capacity(self.sizes[bag] * self.dim()),
            weights: Vec::new(),
        };
        self.stream_with(bag, &vec![f64::NAN; self.dim()], &mut |points, weights| {
            loaded.values.extend_from_slice(points.values());
            loaded.weights.extend(weights.unwrap_or_default());
            context.check()
        })?;
        Ok(loaded)
    }

    /// Fills the gaps in transformed points.
    fn impute(&self, points: &mut [f64]) -> Vec<Preparation> {
        let mut fills = self.plan.fills.clone();
        self.plan.transform.apply_arcsinh(&mut fills);
        let mut preparations = Vec::new();
        for (index, fill) in fills.into_iter().enumerate() {
            let mut column = ValueColumn {
                values: &mut points[index..],
                stride: self.dim(),
            };
            preparations.push(Preparation {
                columns: index..index + 1,
                is_category: false,
                imputed_rows: column.fill_gaps(fill),
            });
        }
        self.plan.transform.keep_repeatable(&mut preparations);
        preparations
    }

    /// The row of each point of each bag, counted on through the bag's files.
    pub(super) fn kept_rows(&self, context: &Context) -> Result<KeptRows> {
        let mut all = Vec::new();
        for members in &self.bags {
            let mut rows = if self.plan.missing == Missing::Drop {
                self.complete_rows(members, context)?
            } else {
                (0..count_points(members)).collect()
            };
            self.plan.transform.subsample(&mut rows);
            rows.shrink_to_fit();
            all.push(rows);
        }
        Ok(all)
    }

    /// The rows of a bag's files that lack no value.
    fn complete_rows(&self, members: &[Member], context: &Context) -> Result<Vec<usize>> {
        let mut rows = Vec::new();
        let mut row = 0;
        for Member { source, contents } in members {
            let locate = |error: Error| source.locate(error);
            let columns = &contents.columns;
            let mut file = PointFile::open(source, &self.plan, &self.context).map_err(locate)?;
            while let Some(values) = file.next_chunk(columns, Missing::Drop).map_err(locate)? {
                context.check()?;
                for point in values.chunks_exact(columns.len()) {
                    if !has_gap(point) {
                        rows.push(row);
                    }
                    row += 1;
                }
            }
        }
        Ok(rows)
    }

    /// Passes a bag to `take`, with `fills` for its missing values. Faults of the file name it,
    /// while the errors of `take` come back as they are.
    fn stream_with(&self, bag: usize, fills: &[f64], take: &mut ChunkSink) -> Result<()> {
        let members = &self.bags[bag];
        // One draw runs through all the files, so each gives its fair share of the sample.
        let mut draw = self.plan.transform.draw(count_points(members));
        let mut has_mass = false;
        for member in members {
            let locate = |error: Error| member.source.locate(error);
            let mut pass = Pass::start(self, member, fills, &mut draw).map_err(locate)?;
            while let Some(Chunk { values, weights }) = pass.next_chunk().map_err(locate)? {
                if !values.is_empty() {
                    let points = Matrix::new(values.len() / self.dim(), self.dim(), values)?;
                    take(points, self.is_weighted.then_some(&weights))?;
                }
            }
            has_mass |= pass.finish().map_err(locate)?;
        }
        if !has_mass {
            let why = "the weights are all zero; drop the file, or give it some mass";
            return Err(members[0].source.locate(Error::data(why)));
        }
        Ok(())
    }

    /// The file, its size and time, and all settings that bear on its points.
    fn fingerprint_of(&self, Member { source, contents }: &Member) -> Option<String> {
        let path = source.path().canonicalize().ok()?;
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        let size = metadata.len();
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let modified = modified.as_nanos();
        let plan = &self.plan;
        let settings: [&dyn std::fmt::Debug; 7] = [
            &contents.columns,
            &contents.is_weighted,
            &plan.dialect,
            &plan.compensation,
            &plan.missing,
            &plan.fills,
            &plan.transform,
        ];
        Some(format!("{} {size} {modified} {settings:?}", path.display()))
    }
}

/// The points of a bag's files, before subsampling.
fn count_points(members: &[Member]) -> usize {
    members.iter().map(|member| member.contents.count).sum()
}

fn has_gap(point: &[f64]) -> bool {
    point.iter().any(|value| value.is_nan())
}

/// One pass over one file.
struct Pass<'a> {
    files: &'a PointFiles,
    member: &'a Member,
    fills: &'a [f64],
    file: PointFile,
    draw: &'a mut Draw,
    /// The points so far that were not dropped.
    seen: usize,
    /// Whether some kept point has a weight above zero.
    has_mass: bool,
}

impl<'a> Pass<'a> {
    fn start(
        files: &'a PointFiles,
        member: &'a Member,
        fills: &'a [f64],
        draw: &'a mut Draw,
    ) -> Result<Self> {
        let file = PointFile::open(&member.source, &files.plan, &files.context)?;
        ensure!(file.names.all == member.contents.names, CHANGED);
        Ok(Self {
            files,
            member,
            fills,
            file,
            draw,
            seen: 0,
            has_mass: !member.contents.is_weighted,
        })
    }

    /// The next points, transformed. A chunk may be empty before the file ends.
    fn next_chunk(&mut self) -> Result<Option<Chunk>> {
        let plan = &self.files.plan;
        let contents = &self.member.contents;
        let Some(values) = self.file.next_chunk(&contents.columns, plan.missing)? else {
            return Ok(None);
        };
        let keeps_all_as_read =
            plan.missing == Missing::Refuse && self.draw.keeps_all() && !self.files.is_weighted;
        let mut chunk = if keeps_all_as_read {
            self.seen += values.len() / contents.columns.len();
            Chunk {
                values,
                weights: Vec::new(),
            }
        } else {
            self.sift(&values)?
        };
        ensure!(self.seen <= contents.count, CHANGED);
        plan.transform.apply_arcsinh(&mut chunk.values);
        Ok(Some(chunk))
    }

    /// Drops, draws and fills in the rows of `values`, and splits their weights off.
    fn sift(&mut self, values: &[f64]) -> Result<Chunk> {
        let dim = self.files.dim();
        let mut chunk = Chunk::default();
        for row in values.chunks_exact(self.member.contents.columns.len()) {
            if self.files.plan.missing == Missing::Drop && has_gap(row) {
                continue;
            }
            let weight = row.get(dim).copied().unwrap_or(1.0);
            let point = self.seen;
            ensure!(
                weight >= 0.0,
                "point {point} (from 0) has the weight {weight}; it must not be negative or missing"
            );
            self.seen += 1;
            if self.draw.keeps_next() {
                let filled = |column: usize| match row[column] {
                    value if value.is_nan() => self.fills[column],
                    value => value,
                };
                chunk.values.extend((0..dim).map(filled));
                chunk.weights.push(weight);
                self.has_mass |= weight > 0.0;
            }
        }
        Ok(chunk)
    }

    /// Says whether the file gave any mass.
    fn finish(self) -> Result<bool> {
        ensure!(self.seen == self.member.contents.count, CHANGED);
        Ok(self.has_mass)
    }
}

impl BagSource for PointFiles {
    fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    fn dim(&self) -> usize {
        self.plan.columns.len()
    }

    fn stream(&self, bag: usize, take: &mut ChunkSink) -> Result<()> {
        self.stream_with(bag, &self.plan.fills, take)
    }

    /// Each file is known by its number of points and its first chunk, which spares reading the rest.
    fn digest(&self, bag: usize) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for Member { source, contents } in &self.bags[bag] {
            // A fault in the file is reported when it is read in earnest.
            let mut file = PointFile::open(source, &self.plan, &self.context).ok()?;
            let values = file.next_chunk(&contents.columns, Missing::Drop).ok()??;
            contents.count.hash(&mut hasher);
            for value in values {
                value.to_bits().hash(&mut hasher);
            }
        }
        Some(hasher.finish())
    }

    fn address(&self, bag: usize) -> Option<String> {
        address::encode(&self.bags[bag], &self.plan)
    }

    fn fingerprint(&self, bag: usize) -> Option<String> {
        let members = self.bags[bag].iter();
        members.map(|member| self.fingerprint_of(member)).collect()
    }
}
