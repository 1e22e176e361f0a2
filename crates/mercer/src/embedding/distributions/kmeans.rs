//! Learning [`Cells`] from the points of the training bags, by k-means.

use super::landmarks::Landmarks;
use crate::data::{Inputs, Matrix};
use crate::distribution::cells::{Cells, Softening};
use crate::distribution::sample::thinned_bags;
use crate::learner::dense::row_products;
use crate::random::Random;
use crate::{Result, Run, parallel, stats};

/// The points that cells are learned from. A population of 1% in half of the bags has 80 of them,
/// which earns it a cell of its own.
const POOL_POINTS: usize = 16_384;
/// Wide points are fewer, so that they have about this many coordinates in all, down to a floor.
const POOL_VALUES: usize = 1 << 20;
const FEWEST_POOL_POINTS: usize = 2048;
/// The most bags that they come from, if each is a file that has to be read through.
const MOST_FILES: usize = 40;
/// The rounds of Lloyd's algorithm after the seeding. Later ones move few points.
const ROUNDS: usize = 5;
/// The points whose distances from all centres are held at once.
const BATCH: usize = 512;
/// A point's share in a cell falls by this many powers of e over the usual squared distance between
/// a point and its two nearest centres.
const SHARPNESS: f64 = 4.0;

/// Up to `count` cells, and fewer if there are not so many distinct points.
pub(crate) fn learn_cells(inputs: &Inputs, count: usize, run: &Run) -> Result<Cells> {
    let pool = pool(inputs, run)?;
    let softening = softening_of(&pool);
    let pool = softening.of_all(&pool);
    let mut centres = Landmarks::new(pool.clone(), run).get(count, run)?;
    for _ in 0..ROUNDS {
        let assignments = assign(&pool, &centres, run)?;
        move_to_means(&mut centres, &pool, &assignments);
    }
    let assignments = assign(&pool, &centres, run)?;
    let gaps = assignments.iter().map(|assignment| assignment.gap);
    let width = gaps.sum::<f64>() / assignments.len() as f64;
    // With one cell every rate gives the same shares.
    let rate = Some(SHARPNESS / width).filter(|rate| rate.is_normal());
    Ok(Cells {
        softening,
        centres,
        rate: rate.unwrap_or(1.0),
    })
}

/// About equally many random points from each bag that has enough, so that no bag's size matters.
pub(crate) fn pool(inputs: &Inputs, run: &Run) -> Result<Matrix> {
    let wanted = (POOL_VALUES / inputs.width().max(1)).clamp(FEWEST_POOL_POINTS, POOL_POINTS);
    let most_bags = match inputs {
        Inputs::Cohort(_) => MOST_FILES,
        _ => wanted / 4,
    };
    let bags = Random::new(run.seed, "cell bags").sample(inputs.len(), most_bags);
    let each = wanted.div_ceil(bags.len());
    let pooled = thinned_bags(&inputs.select(&bags), each, run.seed, run)?;
    Ok(pooled.points().clone())
}

fn softening_of(pool: &Matrix) -> Softening {
    let moments = |column: usize| stats::moments(pool.iter().map(|point| (point[column], 1.0)));
    let (means, mut deviations): (Vec<f64>, Vec<f64>) = (0..pool.columns()).map(moments).unzip();
    // A column that is constant here takes the others' scale.
    let usual = stats::median_positive(deviations.clone()).unwrap_or(1.0);
    for deviation in &mut deviations {
        if *deviation <= 1e-12 * usual {
            *deviation = usual;
        }
    }
    Softening { means, deviations }
}

/// Where one point falls.
struct Assignment {
    cell: usize,
    /// The mean of its squared distances from its two nearest centres.
    gap: f64,
}

fn assign(points: &Matrix, centres: &Matrix, run: &Run) -> Result<Vec<Assignment>> {
    let norms: Vec<f64> = centres
        .iter()
        .map(|centre| stats::dot(centre, centre))
        .collect();
    let all: Vec<usize> = (0..points.rows()).collect();
    let batches = parallel::try_map(all.chunks(BATCH), |batch| {
        run.check()?;
        let points = points.select(batch);
        let products = row_products(&points, centres);
        let assign_one = |(point, products): (&[f64], &[f64])| {
            // ‖x − c‖² less ‖x‖², for the nearest centre and the next.
            let mut cell = 0;
            let mut nearest = [f64::INFINITY; 2];
            for (place, (norm, product)) in norms.iter().zip(products).enumerate() {
                let distance = norm - 2.0 * product;
                if distance < nearest[0] {
                    cell = place;
                    nearest = [distance, nearest[0]];
                } else if distance < nearest[1] {
                    nearest[1] = distance;
                }
            }
            let gap = stats::dot(point, point) + nearest[0].midpoint(nearest[1]);
            Assignment { cell, gap }
        };
        Ok(points
            .iter()
            .zip(products.iter())
            .map(assign_one)
            .collect::<Vec<_>>())
    })?;
    Ok(batches.into_iter().flatten().collect())
}

/// Moves each centre to the mean of its points. One that has none stays.
fn move_to_means(centres: &mut Matrix, points: &Matrix, assignments: &[Assignment]) {
    let mut counts = vec![0.0; centres.rows()];
    for (point, &Assignment { cell, .. }) in points.iter().zip(assignments) {
        counts[cell] += 1.0;
        for (mean, x) in centres.row_mut(cell).iter_mut().zip(point) {
            *mean += (x - *mean) / counts[cell];
        }
    }
}
