//! Reading bags while the GPU works on those read before.
//!
//! Each thread reads some bags, chunk by chunk, into a batch. It sends the batch off, collects the
//! results of the one before, and reads the next. So reading and computing overlap on any number of
//! threads, and memory does not grow with the bags.

use mercer_gpu::{Features, Float, Gpu, Packer, Points};

use super::maps::{Served, Uploaded};
use crate::backend::gpu::{Attempt, Halt};
use crate::backend::jobs::FeatureMeans;
use crate::distribution::atoms::{self, Chunk};
use crate::distribution::means::RunningMean;
use crate::{Error, Run};

/// A batch is sent once its points, or its results, take this many bytes.
const BATCH_BYTES: usize = 4 << 20;
/// A thread takes bags of about this many batches at a time.
const BATCHES_A_GROUP: usize = 2;

/// The maps of one job on the GPU, ready for batches of points.
pub(super) struct Stream<'a> {
    gpu: &'a Gpu,
    job: &'a FeatureMeans<'a>,
    maps: Vec<Uploaded<'a>>,
    origin: Vec<f64>,
    float: Float,
    /// The largest squared distance of a point from the origin that `float` resolves.
    reach: f64,
    /// The bytes of one chunk's means under all maps.
    result_bytes: usize,
}

/// A chunk of a bag, which the GPU treats as a bag of its own.
struct Member {
    /// Its bag's place in the group.
    place: usize,
    weight: f64,
}

/// A batch that is being read.
struct Batch<'a> {
    packer: Packer<'a>,
    members: Vec<Member>,
}

/// A batch that the GPU is working on.
struct Sent<'a> {
    points: Points,
    members: Vec<Member>,
    /// For each map.
    features: Vec<Features<'a>>,
}

impl<'a> Stream<'a> {
    pub(super) fn new(
        gpu: &'a Gpu,
        job: &'a FeatureMeans<'a>,
        maps: Vec<Served<'a>>,
        origin: Vec<f64>,
        float: Float,
    ) -> Attempt<Self> {
        let reach = match float {
            Float::Single => maps
                .iter()
                .map(Served::reach_in_single)
                .fold(f64::INFINITY, f64::min),
            Float::Double => f64::INFINITY,
        };
        let result_bytes = maps.iter().map(|map| map.len() * size_of::<f64>()).sum();
        let maps = maps
            .into_iter()
            .map(|map| map.upload(gpu, &origin, float))
            .collect::<Attempt<_>>()?;
        Ok(Self {
            gpu,
            job,
            maps,
            origin,
            float,
            reach,
            result_bytes,
        })
    }

    /// Cuts `bags` into the groups that threads take.
    pub(super) fn groups<'b>(&self, bags: &'b [usize], sizes: &[usize]) -> Vec<&'b [usize]> {
        let mut groups = Vec::new();
        let mut first = 0;
        let mut bytes = 0;
        for (place, &bag) in bags.iter().enumerate() {
            bytes += sizes[bag] * (self.origin.len() + 2) * size_of::<f32>() + self.result_bytes;
            if bytes >= BATCHES_A_GROUP * BATCH_BYTES || place + 1 == bags.len() {
                groups.push(&bags[first..=place]);
                first = place + 1;
                bytes = 0;
            }
        }
        groups
    }

    /// Enters the means of `bags` in the job.
    pub(super) fn embed(&self, bags: &[usize], run: &Run) -> Attempt<()> {
        let mut group = Group {
            stream: self,
            batch: self.empty_batch()?,
            sent: None,
            means: vec![vec![RunningMean::default(); self.maps.len()]; bags.len()],
            run,
        };
        for (place, &bag) in bags.iter().enumerate() {
            group.read(bag, place)?;
        }
        group.send()?;
        group.collect()?;
        for (&bag, means) in bags.iter().zip(group.means) {
            for (Uploaded { map, .. }, mean) in self.maps.iter().zip(means) {
                let mut mean = mean.finish(bag)?;
                map.scale(&mut mean);
                self.job.enter(bag, map.number, mean)?;
            }
        }
        Ok(())
    }

    fn empty_batch(&self) -> Attempt<Batch<'_>> {
        Ok(Batch {
            packer: Packer::new(self.gpu, &self.origin, self.float)?,
            members: Vec::new(),
        })
    }
}

/// One thread's way through some bags.
struct Group<'a> {
    stream: &'a Stream<'a>,
    batch: Batch<'a>,
    sent: Option<Sent<'a>>,
    /// By the bag's place and then by map.
    means: Vec<Vec<RunningMean>>,
    run: &'a Run,
}

impl Group<'_> {
    /// Reads a bag, which has this place in the group.
    fn read(&mut self, bag: usize, place: usize) -> Attempt<()> {
        // A reader stops only for an error of its own type. So it gets a dummy, and the halt waits
        // here.
        let mut added = Ok(());
        let read = atoms::stream(self.stream.job.inputs, bag, &mut |chunk| {
            added = self.add(&chunk, place);
            match added {
                Ok(()) => self.run.check(),
                Err(_) => Err(Error::data("the work on the GPU has ended")),
            }
        });
        added?;
        Ok(read?)
    }

    fn add(&mut self, chunk: &Chunk, place: usize) -> Attempt<()> {
        let weight: f64 = chunk.weights.iter().sum();
        if weight == 0.0 {
            return Ok(());
        }
        let result_bytes = self.batch.members.len() * self.stream.result_bytes;
        if self.batch.packer.bytes().max(result_bytes) >= BATCH_BYTES {
            self.send()?;
        }
        let Batch { packer, members } = &mut self.batch;
        for (point, point_weight) in chunk.points.iter().zip(&chunk.weights) {
            packer.push(point, point_weight / weight)?;
        }
        packer.end_bag();
        members.push(Member { place, weight });
        if packer.reach() > self.stream.reach {
            return Err(Halt::Unresolved);
        }
        Ok(())
    }

    /// Starts the GPU on the batch that was read, and then collects the one before.
    fn send(&mut self) -> Attempt<()> {
        let stream = self.stream;
        let Batch { packer, members } = std::mem::replace(&mut self.batch, stream.empty_batch()?);
        let points = packer.finish()?;
        let mut features = Vec::new();
        for map in &stream.maps {
            features.push(map.start(stream.gpu, &points)?);
        }
        self.collect()?;
        self.sent = Some(Sent {
            points,
            members,
            features,
        });
        Ok(())
    }

    /// Waits for the batch that was sent, and adds its chunks to their bags' means.
    fn collect(&mut self) -> Attempt<()> {
        let Some(Sent {
            points,
            members,
            features,
        }) = self.sent.take()
        else {
            return Ok(());
        };
        for (number, features) in features.into_iter().enumerate() {
            let Uploaded { map, anchors, .. } = &self.stream.maps[number];
            let values = features.finish(anchors, &points, &|_| !self.run.cancelled())?;
            for (member, values) in members.iter().zip(values.chunks(map.len())) {
                self.means[member.place][number].add(values, member.weight);
            }
        }
        Ok(())
    }
}
