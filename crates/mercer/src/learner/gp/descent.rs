//! A local minimum of a smooth function of a few numbers, by BFGS with backtracking.

use crate::Result;
use crate::data::Matrix;
use crate::learner::dense::dot;

const MOST_STEPS: usize = 60;
/// The most that one step changes any number by.
const LONGEST_STEP: f64 = 1.5;
/// The most times that a step is cut to a third.
const MOST_CUTS: usize = 8;
/// A step must gain this share of what the gradient promises (Armijo's rule).
const LEAST_SHARE: f64 = 1e-4;

/// A function at one point.
pub(super) struct Slope {
    pub(super) cost: f64,
    pub(super) gradient: Vec<f64>,
}

/// Gives `None` where the function is not defined.
type Function<'a> = dyn Fn(&[f64]) -> Result<Option<Slope>> + 'a;

/// Descends from `start` until two steps in a row each gain less than `least_gain`.
pub(super) fn minimise(start: &[f64], least_gain: f64, function: &Function) -> Result<Vec<f64>> {
    let mut point = start.to_vec();
    let Some(mut here) = function(&point)? else {
        return Ok(point);
    };
    let size = point.len();
    let mut inverse_hessian = Matrix::from_fn(size, size, |i, j| f64::from(i == j));
    let mut was_slow = false;
    for count in 0..MOST_STEPS {
        let downhill = inverse_hessian.iter().map(|row| -dot(row, &here.gradient));
        let Some((step, there)) = backtrack(&point, &here, downhill.collect(), function)? else {
            break;
        };
        let pairs = there.gradient.iter().zip(&here.gradient);
        let change: Vec<f64> = pairs.map(|(after, before)| after - before).collect();
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            if count == 0 {
                // The first step shows the scale of the function.
                let scale = curvature / dot(&change, &change);
                inverse_hessian
                    .values_mut()
                    .iter_mut()
                    .for_each(|entry| *entry *= scale);
            }
            update(&mut inverse_hessian, &step, &change, curvature);
        }
        point = moved(&point, &step);
        let is_slow = here.cost - there.cost < least_gain;
        if is_slow && was_slow {
            break;
        }
        was_slow = is_slow;
        here = there;
    }
    Ok(point)
}

fn moved(point: &[f64], step: &[f64]) -> Vec<f64> {
    point
        .iter()
        .zip(step)
        .map(|(x, change)| x + change)
        .collect()
}

/// The longest cut of `step` that gains enough, and the function after it.
fn backtrack(
    point: &[f64],
    here: &Slope,
    mut step: Vec<f64>,
    function: &Function,
) -> Result<Option<(Vec<f64>, Slope)>> {
    let longest = step
        .iter()
        .fold(LONGEST_STEP, |most, change| change.abs().max(most));
    let mut factor = LONGEST_STEP / longest;
    for _ in 0..=MOST_CUTS {
        step.iter_mut().for_each(|change| *change *= factor);
        let needed = here.cost + LEAST_SHARE * dot(&step, &here.gradient);
        match function(&moved(point, &step))? {
            Some(there) if there.cost < needed => return Ok(Some((step, there))),
            _ => factor = 1.0 / 3.0,
        }
    }
    Ok(None)
}

/// H ← (I − s·yᵀ/c)·H·(I − y·sᵀ/c) + s·sᵀ/c, for a `step` s that made the `change` y to the
/// gradient, with the `curvature` c = ⟨s, y⟩.
fn update(inverse_hessian: &mut Matrix, step: &[f64], change: &[f64], curvature: f64) {
    let product: Vec<f64> = inverse_hessian.iter().map(|row| dot(row, change)).collect();
    let outer_weight = 1.0 + dot(change, &product) / curvature;
    for i in 0..step.len() {
        for (j, entry) in inverse_hessian.row_mut(i).iter_mut().enumerate() {
            let cross = product[i] * step[j] + step[i] * product[j];
            *entry += (outer_weight * step[i] * step[j] - cross) / curvature;
        }
    }
}
