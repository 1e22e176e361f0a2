//! The points of the bags, and the sample of them in which populations are sought.

use std::ops::Range;

use crate::data::{Bags, Cohort, Inputs, Kind, Matrix};
use crate::random::Random;
use crate::run::Meter;
use crate::stats::moments;
use crate::{Error, Result, Run, message, parallel, setting};

/// The sample's size. A population of 0.1% then has 400 points in it.
const MOST_POINTS: usize = 400_000;
/// Points of many columns are fewer, to stay within so many values, but not fewer than the next.
const MOST_VALUES: usize = 12_000_000;
const FEWEST_POINTS: usize = 20_000;
/// The points whose scores are computed at once, which then stay in the cache.
pub(super) const BLOCK: usize = 192;
/// The points of one parallel task.
const STRETCH: usize = 32 * BLOCK;
/// Standardised values are held within this, so that a stray one cannot overflow a square.
const FARTHEST: f64 = 1e3;

/// Takes some points, one after another, with their weights if they have any.
type Visitor<'a> = dyn FnMut(&[f64], Option<&[f64]>) -> Result<()> + 'a;

/// Bags in memory or in files.
#[derive(Clone, Copy)]
pub(super) enum Points<'a> {
    Held(&'a Bags),
    Streamed(&'a Cohort),
}

impl<'a> Points<'a> {
    pub(super) fn of(inputs: &'a Inputs) -> Result<Self> {
        match (inputs, inputs.kind()) {
            (Inputs::Bags(bags), _) => Ok(Self::Held(bags)),
            (Inputs::Cohort(cohort), _) => Ok(Self::Streamed(cohort)),
            (_, Kind::Mixed) => Err(Error::usage(message![
                "populations are found in one input, of bags; leave out ",
                setting("covariates")
            ])),
            (_, kind) => Err(Error::data(message![
                "populations are found in bags of points, but this is {kind} data; name the \
                 column that says which example a row is of with ",
                setting("id")
            ])),
        }
    }

    pub(super) fn sizes(self) -> Vec<usize> {
        match self {
            Self::Held(bags) => (0..bags.len()).map(|i| bags.range(i).len()).collect(),
            Self::Streamed(cohort) => cohort.sizes().collect(),
        }
    }

    fn dim(self) -> usize {
        match self {
            Self::Held(bags) => bags.dim(),
            Self::Streamed(cohort) => cohort.dim(),
        }
    }

    /// How many points to sample of each bag: equally many, or all that it has. A bag whose weight
    /// is 0 gives none.
    pub(super) fn quotas(self, weights: &[f64]) -> Vec<usize> {
        let counted = |(size, &weight): (usize, &f64)| if weight > 0.0 { size } else { 0 };
        let sizes = self.sizes().into_iter().zip(weights).map(counted);
        let budget = (MOST_VALUES / self.dim()).clamp(FEWEST_POINTS, MOST_POINTS);
        capped_to_fit(sizes.collect(), budget)
    }

    /// Passes the points of `bag` to `visit`, in order.
    pub(super) fn stream(self, bag: usize, visit: &mut Visitor) -> Result<()> {
        match self {
            Self::Held(bags) => visit(bags.bag(bag), bags.weights().map(|it| &it[bags.range(bag)])),
            Self::Streamed(cohort) => {
                cohort.stream(bag, &mut |points, weights| visit(points.values(), weights))
            }
        }
    }
}

/// Points of every bag that counts, bag after bag.
pub(super) struct Sample {
    /// In the data's own units.
    pub(super) points: Matrix,
    /// The weight of each point. Within a bag their mean is 1.
    pub(super) masses: Vec<f64>,
    /// The bag of each point.
    pub(super) bag_of: Vec<usize>,
    /// The number of points from each bag.
    pub(super) sizes: Vec<usize>,
    pub(super) means: Vec<f64>,
    pub(super) deviations: Vec<f64>,
}

impl Sample {
    /// Takes `sizes` points of each bag.
    pub(super) fn draw(points: Points, sizes: Vec<usize>, run: &Run) -> Result<Self> {
        let dim = points.dim();
        let all_sizes = points.sizes();
        let total: usize = sizes.iter().sum();
        // The values are held twice while they are gathered, and every point gets a byte at the end.
        let bytes = 16 * total * dim + all_sizes.iter().sum::<usize>();
        let cure = message!["take fewer points with ", setting("subsample")];
        run.afford(bytes as f64, "the search for populations", cure)?;

        let meter = Meter::new(run, "sampling", sizes.len());
        let drawn = parallel::try_map(0..sizes.len(), |bag| {
            let random = Random::new(run.seed, &format!("points of bag {bag}"));
            let places = spread_places(all_sizes[bag], sizes[bag], random);
            let drawn = gather(points, bag, &places, run)?;
            meter.add(1)?;
            Ok(drawn)
        })?;
        let mut values = Vec::with_capacity(total * dim);
        let mut masses = Vec::with_capacity(total);
        let mut bag_of = Vec::with_capacity(total);
        for (bag, (bag_values, bag_masses)) in drawn.into_iter().enumerate() {
            values.extend(bag_values);
            masses.extend(bag_masses);
            bag_of.resize(masses.len(), bag);
        }
        let points = Matrix::new(total, dim, values)?;
        let of_column = |column: usize| {
            let values = points.iter().map(|point| point[column]);
            moments(values.zip(masses.iter().copied()))
        };
        let (means, deviations) = parallel::map(0..dim, of_column).into_iter().unzip();
        Ok(Self {
            points,
            masses,
            bag_of,
            sizes,
            means,
            deviations,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.points.rows()
    }

    pub(super) fn dim(&self) -> usize {
        self.points.columns()
    }

    /// The values of these rows, point after point.
    pub(super) fn values(&self, rows: Range<usize>) -> &[f64] {
        &self.points.values()[rows.start * self.dim()..rows.end * self.dim()]
    }

    /// The coordinates of `point`, in deviations from the mean. A constant column gives 0.
    pub(super) fn standardised(&self, point: &[f64]) -> impl Iterator<Item = f64> {
        let columns = self.means.iter().zip(&self.deviations);
        point.iter().zip(columns).map(|(value, (mean, deviation))| {
            // A smaller spread is that of rounding.
            if *deviation > 1e-12 * mean.abs() {
                ((value - mean) / deviation).clamp(-FARTHEST, FARTHEST)
            } else {
                0.0
            }
        })
    }

    /// The share of each bag in each of `count` groups, a row a group.
    pub(super) fn shares(&self, count: usize, group_of_row: &dyn Fn(usize) -> usize) -> Matrix {
        let mut shares = Matrix::zeros(count, self.sizes.len());
        for (row, (&bag, mass)) in self.bag_of.iter().zip(&self.masses).enumerate() {
            shares.row_mut(group_of_row(row))[bag] += mass / self.sizes[bag] as f64;
        }
        shares
    }

    /// The weighted median of each column over these rows, of which there must be some.
    pub(super) fn medians(&self, rows: &[usize]) -> Vec<f64> {
        let half = rows.iter().map(|&row| self.masses[row]).sum::<f64>() / 2.0;
        parallel::map(0..self.dim(), |column| {
            let entry = |&row: &usize| (self.points.row(row)[column], self.masses[row]);
            let mut entries: Vec<(f64, f64)> = rows.iter().map(entry).collect();
            entries.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let mut below = 0.0;
            let reaches_half = |&&(_, mass): &&(f64, f64)| {
                below += mass;
                below >= half
            };
            entries.iter().find(reaches_half).map_or(0.0, |it| it.0)
        })
    }

    /// At most `limit` of these rows, evenly spaced.
    pub(super) fn preview(&self, rows: &[usize], limit: usize) -> Matrix {
        let step = rows.len().div_ceil(limit).max(1);
        let spaced: Vec<usize> = rows.iter().step_by(step).copied().collect();
        self.points.select(&spaced)
    }
}

/// `work` of each stretch of `count` rows, in order.
pub(super) fn by_stretch<T: Send>(
    count: usize,
    run: &Run,
    work: impl Fn(Range<usize>) -> T + Sync,
) -> Result<Vec<T>> {
    parallel::try_map(pieces(0..count, STRETCH), |rows| {
        run.check()?;
        Ok(work(rows))
    })
}

/// `rows` cut into pieces of at most `size`.
pub(super) fn pieces(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(size)
        .map(move |start| start..end.min(start + size))
}

/// The size that nine in ten of the bags that have any points reach.
pub(super) fn small_bag(sizes: &[usize]) -> usize {
    let mut sizes = sizes.to_vec();
    sizes.retain(|&size| size > 0);
    sizes.sort_unstable();
    sizes[sizes.len() / 10]
}

/// `sizes`, capped at the one level that makes them fit the `budget`, but at no less than 1.
fn capped_to_fit(sizes: Vec<usize>, budget: usize) -> Vec<usize> {
    let mut rising = sizes.clone();
    rising.sort_unstable();
    let mut left = budget;
    for (done, &size) in rising.iter().enumerate() {
        let even_part = left / (rising.len() - done);
        if size > even_part {
            return sizes.iter().map(|&it| it.min(even_part.max(1))).collect();
        }
        left -= size;
    }
    sizes
}

/// A random place in each of `count` equal stretches of `size` points.
fn spread_places(size: usize, count: usize, mut random: Random) -> Vec<usize> {
    let start = |stretch: usize| stretch * size / count;
    let draw = |stretch| start(stretch) + random.below(start(stretch + 1) - start(stretch));
    (0..count).map(draw).collect()
}

/// The values and the masses of a bag's points at these rising `places`.
fn gather(points: Points, bag: usize, places: &[usize], run: &Run) -> Result<(Vec<f64>, Vec<f64>)> {
    let dim = points.dim();
    let mut values = Vec::with_capacity(places.len() * dim);
    let mut masses = Vec::with_capacity(places.len());
    let mut places = places.iter().peekable();
    let mut first = 0;
    points.stream(bag, &mut |chunk, weights| {
        let end = first + chunk.len() / dim;
        while let Some(place) = places.next_if(|&&place| place < end) {
            let row = place - first;
            values.extend_from_slice(&chunk[row * dim..][..dim]);
            masses.push(weights.map_or(1.0, |weights| weights[row]));
        }
        first = end;
        run.check()
    })?;
    let mean = masses.iter().sum::<f64>() / masses.len() as f64;
    if mean > 0.0 {
        masses.iter_mut().for_each(|mass| *mass /= mean);
    }
    Ok((values, masses))
}
