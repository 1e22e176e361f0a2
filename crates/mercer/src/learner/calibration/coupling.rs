//! One probability for each class, from those of every pair of classes.
//!
//! If r_ab is the probability of class a against class b, consistent probabilities p have
//! r_ba·p_a = r_ab·p_b. Wu, Lin and Weng's second method, which LIBSVM uses, comes nearest to that:
//!
//! ```text
//! minimise  pᵀQp = Σ_{a<b} (r_ba·p_a − r_ab·p_b)²   subject to  Σ p = 1
//! ```

use crate::data::Matrix;
use crate::sort;
use crate::stats::{argmax, dot};

/// The sweeps over the classes are at most this many, or one a class if that is more.
const MOST_SWEEPS: usize = 100;
/// A rival within this share of the winner's probability counts as tied with it.
const TIE: f64 = 1e-4;
/// Tied rivals end this share below the mean, so that the winner is strictly ahead.
const LEAD: f64 = 1e-5;

/// Sets `p` to the probabilities that best agree with the `pairwise` ones, r.
pub(super) fn couple(pairwise: &Matrix, tolerance: f64, p: &mut [f64]) {
    let classes = p.len();
    let r = |a: usize, b: usize| pairwise.row(a)[b];
    let q = Matrix::from_fn(classes, classes, |a, b| {
        if a == b {
            let others = (0..classes).filter(|&other| other != a);
            others.map(|other| r(other, a).powi(2)).sum()
        } else {
            -r(a, b) * r(b, a)
        }
    });

    p.fill(1.0 / classes as f64);
    for _ in 0..MOST_SWEEPS.max(classes) {
        let mut qp: Vec<f64> = q.iter().map(|row| dot(row, p)).collect();
        let mut pqp = dot(&qp, p);
        // At the minimum, every entry of Qp equals pᵀQp.
        let is_close = |entry: &f64| (entry - pqp).abs() < tolerance / classes as f64;
        if qp.iter().all(is_close) {
            break;
        }
        // Make that hold for one class at a time, and scale p back to a sum of 1. Qp and pᵀQp
        // follow along.
        for a in 0..classes {
            let change = (pqp - qp[a]) / q.row(a)[a];
            let rescale = 1.0 / (1.0 + change);
            pqp = (pqp + change * (change * q.row(a)[a] + 2.0 * qp[a])) * rescale * rescale;
            p[a] += change;
            for probability in p.iter_mut() {
                *probability *= rescale;
            }
            for (entry, q_entry) in qp.iter_mut().zip(q.row(a)) {
                *entry = (*entry + change * q_entry) * rescale;
            }
        }
    }
}

/// Makes class `winner` the most probable by the least change: it shares evenly with the classes
/// that beat it. A machine predicts by its votes, and its probabilities must not contradict that.
pub(crate) fn reconcile(p: &mut [f64], winner: usize) {
    let mut rivals: Vec<usize> = (0..p.len()).filter(|&class| class != winner).collect();
    sort::by_value(&mut rivals, |&class| -p[class]);

    // Rivals join the winner's pool, strongest first, while they are not below its mean.
    let mut pool_total = p[winner];
    let mut joined = 0;
    for &rival in &rivals {
        let reaches_mean = p[rival] * (joined + 1) as f64 >= pool_total * (1.0 - TIE);
        if !reaches_mean {
            break;
        }
        pool_total += p[rival];
        joined += 1;
    }

    let share = pool_total / (joined + 1) as f64 * (1.0 - LEAD);
    for &rival in &rivals[..joined] {
        p[rival] = share;
    }
    p[winner] = pool_total - share * joined as f64;
    debug_assert_eq!(argmax(p), winner);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coupling_recovers_consistent_probabilities() {
        let truth = [0.5, 0.3, 0.15, 0.05];
        let pairwise = Matrix::from_fn(4, 4, |a, b| truth[a] / (truth[a] + truth[b]));
        let mut p = [0.0; 4];
        couple(&pairwise, 1e-4, &mut p);
        for (got, wanted) in p.iter().zip(truth) {
            assert!((got - wanted).abs() < 1e-3, "{p:?}");
        }

        reconcile(&mut p, 2);
        assert_eq!(argmax(&p), 2);
        assert!((p.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((p[3] - 0.05).abs() < 1e-3);
    }
}
