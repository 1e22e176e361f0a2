//! A nearly exact line search: the root of the objective's derivative along a direction.
//!
//! The objective is convex, so that derivative only rises. Trying a length needs no kernel values,
//! so a close search is cheap beside the iteration that it serves.

/// A length is close enough once the derivative has shrunk to this share of what it was at 0.
const ACCURACY: f64 = 0.01;
/// Until the root is bracketed, each length is this many times the last.
const GROWTH: f64 = 3.0;
/// The most lengths that are tried. It is reached only where rounding hides the root.
const MOST_TRIALS: usize = 80;

/// One end of the bracket around the root.
#[derive(Clone, Copy)]
struct End {
    length: f64,
    derivative: f64,
}

/// The length at which the objective stops falling, or 0 if none is found at which it falls.
/// `derivative_at` gives its derivative at a length, and at 0 that is `first_derivative` < 0.
pub(super) fn line_search(derivative_at: &dyn Fn(f64) -> f64, first_derivative: f64) -> f64 {
    let mut low = End {
        length: 0.0,
        derivative: first_derivative,
    };
    let mut high = End {
        length: f64::INFINITY,
        derivative: f64::NAN,
    };
    // If the Hessian were exact and the loss quadratic, this would be the root.
    let mut length = 1.0;
    for trial in 0..MOST_TRIALS {
        let derivative = derivative_at(length);
        if derivative.abs() <= ACCURACY * -first_derivative {
            return length;
        }
        // An overflow gives NaN, which counts as too far.
        if derivative < 0.0 {
            low = End { length, derivative };
        } else {
            high = End { length, derivative };
        }

        // Secant steps are quick on a smooth stretch. They alternate with halving, which is sure at
        // a kink, and backs away from an overflow.
        let span = high.length - low.length;
        let secant = low.length + span * low.derivative / (low.derivative - high.derivative);
        length = if high.length.is_infinite() {
            GROWTH * length
        } else if trial % 2 == 0 && secant > low.length {
            secant
        } else {
            (low.length + high.length) / 2.0
        };
    }
    low.length
}
