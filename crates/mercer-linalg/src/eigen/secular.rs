//! The eigenpairs of D + ρ·z·zᵀ, for ρ > 0, a strictly rising diagonal D and no zero in z.
//!
//! The eigenvalues are the roots of the secular function f(λ) = 1/ρ + Σ zⱼ²/(dⱼ − λ). It rises
//! from −∞ to ∞ between any two poles dⱼ, and has one more root beyond the last. The eigenvector of
//! a root λ is (D − λ)⁻¹·z.

use super::{LANES, dot};

/// A root takes about five steps. This many would also do for bisection alone.
const MOST_STEPS: usize = 200;

/// A root as an offset from the nearer pole, so that its distance to each pole keeps all digits.
#[derive(Clone, Copy)]
struct Root {
    pole: f64,
    offset: f64,
}

impl Root {
    /// dⱼ − λ.
    fn gap_to(self, pole: f64) -> f64 {
        (pole - self.pole) - self.offset
    }
}

pub(super) struct Secular {
    poles: Vec<f64>,
    z: Vec<f64>,
    roots: Vec<Root>,
}

impl Secular {
    pub(super) fn solve(poles: Vec<f64>, mut z: Vec<f64>, rho: f64) -> Self {
        let roots: Vec<Root> = (0..poles.len())
            .map(|index| find_root(&poles, &z, rho, index))
            .collect();

        // Gu and Eisenstat's remedy: the eigenvectors are orthogonal only if the roots are exact,
        // so take the z for which they are, ρ·zⱼ² = ∏ᵢ (λᵢ − dⱼ) / ∏ᵢ≠ⱼ (dᵢ − dⱼ). The factor ρ may
        // stay, as the vectors are normalised.
        let mut squares = vec![1.0; poles.len()];
        for (i, root) in roots.iter().enumerate() {
            squares[i] *= -root.gap_to(poles[i]);
            for others in [0..i, i + 1..poles.len()] {
                for (square, &pole) in squares[others.clone()].iter_mut().zip(&poles[others]) {
                    *square *= root.gap_to(pole) / (pole - poles[i]);
                }
            }
        }
        for (entry, square) in z.iter_mut().zip(squares) {
            *entry = square.sqrt().copysign(*entry);
        }
        Self { poles, z, roots }
    }

    /// Gives the eigenvalue `index`, and sets `vector` to its unit eigenvector.
    pub(super) fn eigenpair(&self, index: usize, vector: &mut [f64]) -> f64 {
        let root = self.roots[index];
        for ((entry, z), &pole) in vector.iter_mut().zip(&self.z).zip(&self.poles) {
            *entry = z / root.gap_to(pole);
        }
        let scale = dot(vector, vector).sqrt().recip();
        for entry in vector {
            *entry *= scale;
        }
        root.pole + root.offset
    }
}

/// Some terms of f, summed at one point.
struct Terms {
    value: f64,
    derivative: f64,
}

fn sum_terms(poles: &[f64], z: &[f64], at: Root) -> Terms {
    let mut values = [0.0; LANES];
    let mut derivatives = [0.0; LANES];
    let mut add = |lane: usize, pole: f64, z: f64| {
        let ratio = z / at.gap_to(pole);
        values[lane] += z * ratio;
        derivatives[lane] += ratio * ratio;
    };
    let (pole_chunks, pole_rest) = poles.as_chunks::<LANES>();
    let (z_chunks, z_rest) = z.as_chunks::<LANES>();
    for (poles, z) in pole_chunks.iter().zip(z_chunks) {
        for lane in 0..LANES {
            add(lane, poles[lane], z[lane]);
        }
    }
    for (&pole, &z) in pole_rest.iter().zip(z_rest) {
        add(0, pole, z);
    }
    Terms {
        value: values.iter().sum(),
        derivative: derivatives.iter().sum(),
    }
}

/// f near one point, with the far poles on each side folded into the near one:
/// `constant` + `weights[0]`/(`poles[0]` − λ) + `weights[1]`/(`poles[1]` − λ).
/// It has the value and the derivative of f there.
struct Model {
    value: f64,
    /// A bound on the rounding error of `value`.
    error: f64,
    constant: f64,
    poles: [f64; 2],
    weights: [f64; 2],
}

impl Model {
    /// The model at `at` with the poles `left` and `left + 1`.
    fn new(poles: &[f64], z: &[f64], rho: f64, left: usize, at: Root) -> Self {
        let mut model = Self {
            value: rho.recip(),
            error: rho.recip(),
            constant: rho.recip(),
            poles: [poles[left], poles[left + 1]],
            weights: [z[left].powi(2), z[left + 1].powi(2)],
        };
        for (side, far) in [0..left, left + 2..poles.len()].into_iter().enumerate() {
            let far = sum_terms(&poles[far.clone()], &z[far], at);
            let gap = at.gap_to(model.poles[side]);
            let total = far.value + model.weights[side] / gap;
            model.value += total;
            model.error += total.abs();
            model.constant += far.value - far.derivative * gap;
            model.weights[side] += far.derivative * gap * gap;
        }
        model.error *= 4.0 * f64::EPSILON;
        model
    }

    /// The offset from `origin`, which is one of the poles, of the root between the poles, or
    /// with `is_last` of the root beyond them.
    fn root(&self, origin: f64, is_last: bool) -> f64 {
        // Cleared of fractions, the equation is a·x² − b·x + c = 0.
        let [left, right] = self.poles.map(|pole| pole - origin);
        let a = self.constant;
        let b = a * (left + right) + self.weights[0] + self.weights[1];
        let c = self.weights[0] * right + self.weights[1] * left;
        let radical = (b * b - 4.0 * a * c).abs().sqrt();
        let radical = if is_last { radical } else { -radical };
        // Of the two forms of the root, take the one that does not cancel.
        if b * radical >= 0.0 {
            (b + radical) / (2.0 * a)
        } else {
            2.0 * c / (b - radical)
        }
    }
}

/// The root just above the pole `index`. Each step goes to the root of a [`Model`], or bisects if
/// that leaves the interval that is known to hold the root.
fn find_root(poles: &[f64], z: &[f64], rho: f64, index: usize) -> Root {
    let is_last = index + 1 == poles.len();
    // The last root is at most the trace of the term of rank one beyond its pole.
    let reach = if is_last {
        rho * dot(z, z)
    } else {
        (poles[index + 1] - poles[index]) / 2.0
    };
    let mut root = Root {
        pole: poles[index],
        offset: reach,
    };
    if poles.len() == 1 {
        return root;
    }
    let left = index.min(poles.len() - 2);
    let mut model = Model::new(poles, z, rho, left, root);
    let mut bracket = 0.0..reach;
    if !is_last && model.value < 0.0 {
        // The root is beyond the midpoint, so count from the next pole.
        root = Root {
            pole: poles[index + 1],
            offset: -reach,
        };
        bracket = -reach..0.0;
    }
    for _ in 0..MOST_STEPS {
        if model.value.abs() <= model.error {
            break;
        }
        if model.value < 0.0 {
            bracket.start = root.offset;
        } else {
            bracket.end = root.offset;
        }
        let is_inside = |offset: f64| bracket.start < offset && offset < bracket.end;
        let mut offset = model.root(root.pole, is_last);
        if !is_inside(offset) {
            offset = bracket.start.midpoint(bracket.end);
        }
        if !is_inside(offset) {
            break;
        }
        root.offset = offset;
        model = Model::new(poles, z, rho, left, root);
    }
    root
}
