//! Bridging the wide gaps of a curve by cubic arcs.
//!
//! A straight line across a gap has no curvature, and puts all of it at the gap's two ends. A second
//! derivative that is smoothed over less than the gap would mostly see where the readings lie.

use crate::embedding::signals::curve::Curve;

/// An arc is drawn as at most this many straight parts.
const MAX_PARTS: usize = 16;
/// The outer two readings of an arc lie at least this share of the gap beyond its ends. Nearer ones
/// would magnify their noise.
const LEAST_REACH: f64 = 0.3;

/// `curve` with knots added about every `step` within its gaps, on the cubic through the two readings
/// around the gap and one more on each side.
pub(super) fn bridged(curve: Curve<'_>, step: f64) -> Curve<'_> {
    let parts = |ends: &[f64]| (((ends[1] - ends[0]) / step + 0.5) as usize).min(MAX_PARTS);
    if curve.knots.windows(2).all(|ends| parts(ends) < 2) {
        return curve;
    }
    let mut knots = vec![curve.knots[0]];
    let mut values = vec![curve.values[0]];
    for (k, ends) in curve.knots.windows(2).enumerate() {
        let gap = ends[1] - ends[0];
        let reach = LEAST_REACH * gap;
        let before = curve.knots[..k].partition_point(|&at| at <= ends[0] - reach);
        let after = curve.knots.partition_point(|&at| at < ends[1] + reach);
        let after = Some(after.max(k + 2)).filter(|&after| after < curve.knots.len());
        let through = [before.checked_sub(1), Some(k), Some(k + 1), after];
        for part in 1..parts(ends) {
            let at = ends[0] + gap * part as f64 / parts(ends) as f64;
            // Far from 0, rounding may leave no room between the knots.
            if knots[knots.len() - 1] < at && at < ends[1] {
                knots.push(at);
                values.push(polynomial_at(&curve, &through, at));
            }
        }
        knots.push(ends[1]);
        values.push(curve.values[k + 1]);
    }
    Curve {
        knots: knots.into(),
        values: values.into(),
    }
}

/// Lagrange's polynomial `through` these knots of `curve`.
fn polynomial_at(curve: &Curve, through: &[Option<usize>], at: f64) -> f64 {
    let knots = || through.iter().flatten();
    let basis = |i: usize| -> f64 {
        let factor = |&j: &usize| (at - curve.knots[j]) / (curve.knots[i] - curve.knots[j]);
        knots().filter(|&&j| j != i).map(factor).product()
    };
    knots().map(|&i| curve.values[i] * basis(i)).sum()
}

#[test]
fn a_cubic_is_restored_within_its_gaps() {
    let cubic = |x: f64| x * x * x - 9.0 * x * x + 2.0;
    let knots = vec![0.0, 1.0, 1.999, 2.0, 6.0, 7.0, 8.0];
    let values: Vec<f64> = knots.iter().copied().map(cubic).collect();
    let (knots, values) = (knots.into(), values.into());
    let curve = bridged(Curve { knots, values }, 1.0);
    assert_eq!(curve.knots[3..8], [2.0, 3.0, 4.0, 5.0, 6.0]);
    for (&at, value) in curve.knots.iter().zip(&*curve.values) {
        assert!((value - cubic(at)).abs() < 1e-9);
    }
}
