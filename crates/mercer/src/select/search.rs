//! The search over embeddings, kernels and learners.
//!
//! Inner products are computed once for each embedding, and serve every kernel, fold and learner. The learner's
//! candidates run in one pass, each starting from the last. After the first grid, the search climbs: while the leader
//! has untried neighbours, they are tried.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Split;
use super::board::{Board, Point, Record, Trial};
use super::validation::{self, Loss};
use crate::data::Inputs;
use crate::embedding::{Catalogue, Composite, Images};
use crate::gram::{self, Gram};
use crate::kernel::{self, Kernel};
use crate::learner::{Learner, Sample, Scales};
use crate::run::Meter;
use crate::spec::Grid;
use crate::{Error, Precision, Result, Run, Spec, parallel};

/// Rounds of climbing, which is enough to cross any ladder.
const CLIMBS: usize = 12;
/// A first fold of this many examples can tell poor candidates from good ones.
const RACE: usize = 80;

/// What is to be searched, and on what.
pub(crate) struct Search<'a> {
    pub(crate) catalogue: &'a Catalogue,
    pub(crate) embeddings: &'a [Grid],
    pub(crate) kernel: &'a Spec,
    pub(crate) learner: (&'static Learner, &'a Spec),
    pub(crate) sample: Sample<'a>,
    pub(crate) splits: &'a [Split],
    /// The precision of explicit vectors' tiles.
    pub(crate) precision: Precision,
}

/// The outcome of a search.
pub(crate) struct Choice<'a> {
    /// The embedding, the kernel and the learner.
    pub(crate) specs: [Spec; 3],
    /// The winner's embedding and its images of the searched examples, if they are still at hand.
    pub(crate) embedded: Option<(Composite, Images<'a>)>,
    pub(crate) score: f64,
    pub(crate) trials: Vec<Trial>,
}

/// One embedding, applied.
struct Space<'a> {
    composite: Composite,
    images: Images<'a>,
    kernels: Grid,
    measures: Vec<(Arc<dyn Gram>, f64)>,
}

/// Which grid an embedding is from, and its point there.
type Place = (usize, Vec<usize>);

fn place(point: &Point) -> Place {
    (point.grid, point.indices[0].clone())
}

/// One kernel matrix, with the learner's candidates that are still running on it.
struct Cell {
    gram: Arc<dyn Gram>,
    points: Vec<Point>,
}

impl Search<'_> {
    /// Searches on `inputs`, the examples of the sample.
    pub(crate) fn run<'a>(&self, inputs: &'a Inputs, run: &Run) -> Result<Choice<'a>> {
        let (mut board, mut spaces, run) = (Board::default(), BTreeMap::new(), &run.quietly());
        let starts = |(grid, embeddings): (usize, &Grid)| {
            embeddings
                .start()
                .into_iter()
                .map(move |point| ((grid, point), None))
        };
        let mut wanted: BTreeMap<Place, Option<Vec<Point>>> = self
            .embeddings
            .iter()
            .enumerate()
            .flat_map(starts)
            .collect();
        for round in 0..=CLIMBS {
            let share = |round: usize| 1.0 - 0.2 * 0.5_f64.powi(round as i32 - 1);
            let run = &if round == 0 {
                run.part(0.0, share(1))
            } else {
                run.part(share(round), share(round + 1))
            };
            let places: Vec<Place> = wanted.keys().cloned().collect();
            // As many embeddings at once as the budget has room for, with their distances.
            let most = (run.memory() / 3 / (16 * inputs.len().pow(2))).clamp(1, 8);
            let batches = places
                .chunk_by(|a, b| a.0 == b.0)
                .flat_map(|same| same.chunks(most));
            let mut done = 0;
            for batch in batches {
                let run = &run.part(
                    done as f64 / places.len() as f64,
                    (done + batch.len()) as f64 / places.len() as f64,
                );
                self.embed(batch, inputs, &mut spaces, &run.part(0.0, 0.5))?;
                let mut cells = Vec::new();
                for place in batch {
                    cells.extend(self.cells(
                        place,
                        &spaces[place],
                        wanted[place].as_deref(),
                        &mut board,
                        run,
                    )?);
                }
                self.score(cells, &mut board, &run.part(0.5, 1.0))?;
                self.evict(&mut spaces, &board, most);
                done += batch.len();
            }
            wanted.clear();
            board.frontier().into_iter().for_each(|point| {
                wanted
                    .entry(place(&point))
                    .or_default()
                    .get_or_insert_default()
                    .push(point)
            });
        }
        let (point, record, loss) = board
            .winner(self.sample.rows.len())
            .ok_or_else(|| board.failure())?;
        let embedded = spaces
            .remove(&place(point))
            .map(|space| (space.composite, space.images));
        Ok(Choice {
            specs: record.specs.clone(),
            embedded,
            score: 1.0 - loss.mean(),
            trials: board.trials(),
        })
    }

    /// Keeps the embeddings that the leader, its neighbours and the winner so far need, as far as there is room.
    fn evict(&self, spaces: &mut BTreeMap<Place, Space>, board: &Board, room: usize) {
        let (Some(leader), Some(winner)) = (board.leader(), board.winner(self.sample.rows.len()))
        else {
            return spaces.clear();
        };
        let (leader, winner) = (place(leader.0), place(winner.0));
        let steps = |own: &Place| {
            own.1
                .iter()
                .zip(&leader.1)
                .map(|(a, b)| a.abs_diff(*b))
                .sum::<usize>()
        };
        spaces.retain(|own, _| {
            *own == leader
                || (room > 3 && (*own == winner || (own.0 == leader.0 && steps(own) == 1)))
        });
    }

    /// Applies the embeddings of `batch`, all from one grid, that are not at hand.
    fn embed<'a>(
        &self,
        batch: &[Place],
        inputs: &'a Inputs,
        spaces: &mut BTreeMap<Place, Space<'a>>,
        run: &Run,
    ) -> Result<()> {
        let missing: Vec<&Place> = batch
            .iter()
            .filter(|place| !spaces.contains_key(place))
            .collect();
        let specs: Vec<Spec> = missing
            .iter()
            .map(|(grid, point)| self.embeddings[*grid].at(point))
            .collect();
        if specs.is_empty() {
            return Ok(());
        }
        for (place, (composite, images)) in missing
            .into_iter()
            .zip(self.catalogue.sweep(&specs, inputs, run)?)
        {
            let kernels = kernel::grid(self.kernel, &images.geometries(self.kernel, run)?)?;
            // The roughest kernel of the first grid asks the most of the distances.
            let roughest = Kernel::new(&kernels.at(&kernels.start().pop().unwrap_or_default()))?;
            let run = &run.untracked().less_memory(images.bytes() * specs.len());
            let keep = |(measure, largest)| Ok((gram::keep(measure, true, run)?, largest));
            let measures = images
                .measures(&roughest, self.precision)?
                .into_iter()
                .map(keep)
                .collect::<Result<_>>()?;
            spaces.insert(
                place.clone(),
                Space {
                    composite,
                    images,
                    kernels,
                    measures,
                },
            );
        }
        Ok(())
    }

    /// Enters the `wanted` candidates of one embedding, or else its first grid, and gives their kernel matrices.
    fn cells(
        &self,
        place: &Place,
        space: &Space,
        wanted: Option<&[Point]>,
        board: &mut Board,
        run: &Run,
    ) -> Result<Vec<Cell>> {
        let (embeddings, (learner, spec)) = (&self.embeddings[place.0], self.learner);
        let mut kernels = wanted.map_or_else(
            || space.kernels.start(),
            |points| {
                points
                    .iter()
                    .map(|point| point.indices[1].clone())
                    .collect()
            },
        );
        kernels.sort();
        kernels.dedup();
        let mut cells = Vec::new();
        for at in kernels {
            let kernel = Kernel::new(&space.kernels.at(&at))?;
            let gram = kernel.gram(&space.measures);
            let scales = match &gram {
                Ok(gram) => Scales::of(&**gram, &self.sample, run)?,
                Err(_) => Scales {
                    spread: 1.0,
                    target: 1.0,
                },
            };
            let learners = (learner.grid)(spec, &scales);
            let point = |own| Point {
                grid: place.0,
                indices: [place.1.clone(), at.clone(), own],
            };
            let points: Vec<Point> = match wanted {
                Some(points) => points
                    .iter()
                    .filter(|point| point.indices[1] == at)
                    .cloned()
                    .collect(),
                None => learners.start().into_iter().map(point).collect(),
            };
            for point in &points {
                let grids = [embeddings, &space.kernels, &learners];
                let own = learners.at(&point.indices[2]);
                // What every fold allows, the whole sample may not.
                let feasible = gram
                    .as_ref()
                    .map_err(Error::clone)
                    .and((learner.feasible)(&own, &self.sample));
                let record = Record {
                    specs: [embeddings.at(&place.1), kernel.spec.clone(), own],
                    roughness: grids
                        .iter()
                        .zip(&point.indices)
                        .map(|(grid, at)| grid.roughness(at))
                        .sum(),
                    oddness: grids
                        .iter()
                        .zip(&point.indices)
                        .map(|(grid, at)| grid.oddness(at))
                        .sum(),
                    shape: grids.map(Grid::shape),
                    loss: feasible.map(|()| Loss::default()),
                    complete: false,
                };
                board.records.insert(point.clone(), record);
            }
            cells.extend(gram.map(|gram| Cell { gram, points }));
        }
        Ok(cells)
    }

    /// Cross-validates `cells`. With enough examples, only those that do well on the first fold get the others.
    fn score(&self, mut cells: Vec<Cell>, board: &mut Board, run: &Run) -> Result<()> {
        let (first, rest) = self.splits.split_at(usize::from(
            self.splits.len() > 1 && self.splits[0].test.len() >= RACE,
        ));
        if !first.is_empty() {
            self.validate(&mut cells, first, board, &run.part(0.0, 0.4))?;
            let loss = |board: &Board, point: &Point| {
                board.records[point].loss.clone().unwrap_or_default()
            };
            cells
                .iter()
                .flat_map(|cell| &cell.points)
                .for_each(|point| board.race(loss(board, point)));
            cells.iter_mut().for_each(|cell| {
                cell.points
                    .retain(|point| !board.is_hopeless(&loss(board, point)))
            });
        }
        self.validate(
            &mut cells,
            rest,
            board,
            &run.part(0.4 * first.len() as f64, 1.0),
        )?;
        for point in cells.iter().flat_map(|cell| &cell.points) {
            board
                .records
                .entry(point.clone())
                .and_modify(|record| record.complete = true);
        }
        Ok(())
    }

    /// Adds the losses on `splits` to the board, and takes out of `cells` the candidates that could not be fitted.
    fn validate(
        &self,
        cells: &mut Vec<Cell>,
        splits: &[Split],
        board: &mut Board,
        run: &Run,
    ) -> Result<()> {
        cells.retain(|cell| !cell.points.is_empty());
        let jobs: Vec<(&Cell, &Split)> = cells
            .iter()
            .flat_map(|cell| splits.iter().map(move |split| (cell, split)))
            .collect();
        let (meter, each) = (Meter::new(run, "tuning", jobs.len()), &run.untracked());
        let job = |&(cell, split): &(&Cell, &Split)| {
            let specs: Vec<Spec> = cell
                .points
                .iter()
                .map(|point| board.records[point].specs[2].clone())
                .collect();
            let losses = validation::losses(
                self.learner.0,
                &specs,
                &*cell.gram,
                &self.sample,
                split,
                each,
            )?;
            meter.add(1).map(|()| losses)
        };
        let results = parallel::try_map(&jobs, job)?;
        for (point, loss) in jobs
            .iter()
            .zip(results)
            .flat_map(|((cell, _), losses)| cell.points.iter().zip(losses))
        {
            board.records.entry(point.clone()).and_modify(|record| {
                record.loss = record.loss.clone().and_then(|sum| Ok(sum.merge(loss?)))
            });
        }
        cells.iter_mut().for_each(|cell| {
            cell.points
                .retain(|point| board.records[point].loss.is_ok())
        });
        Ok(())
    }
}
