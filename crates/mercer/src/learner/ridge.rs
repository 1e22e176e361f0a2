//! Kernel ridge regression: minimise Σ wᵢ(yᵢ − f(xᵢ))² + alpha·‖f‖², by solving (K + alpha·W⁻¹)c = y.

use mercer_linalg::{Cholesky, Failure};

use super::{Function, Learner, Link, Machine, Sample};
use crate::data::Task;
use crate::gram::Gram;
use crate::spec::{Domain, Ladder};
use crate::{Error, Result, Run, Spec};

pub(super) const RIDGE: Learner = Learner {
    name: "ridge",
    task: Task::Regress,
    keys: &[("alpha", Domain::NonNegative), ("center", Domain::Flag)],
    cubic: true,
    grid: |spec, scales| {
        super::Grid::new(spec)
            .ladder("alpha", Ladder { unit: 0.1 * scales.spread, factor: 0.1, start: -1..=2, reach: -3..=7 })
    },
    feasible: |_, _| Ok(()),
    fit: |specs, gram, sample, run| specs.iter().map(|spec| fit(spec, gram, sample, run)).collect(),
};

/// Factors the sample's part of `gram` plus `alpha`·W⁻¹. If rounding has left that indefinite, it adds the least
/// jitter that mends it, and says so.
pub(super) fn factor(gram: &dyn Gram, sample: &Sample, alpha: f64, run: &Run) -> Result<Cholesky> {
    let (rows, size) = (sample.rows, sample.rows.len());
    run.context.afford(4.0 * (size as f64).powi(2), &format!("factorising {size} examples"), "set --rank")?;
    let scale = rows.iter().map(|&row| gram.diagonal(row).abs()).fold(1e-300, f64::max);
    for jitter in [0.0, 1e-12, 1e-10, 1e-8, 1e-6, 1e-4].map(|share| share * scale) {
        let fill = |band: std::ops::Range<usize>, out: &mut [f64]| {
            let (strip, width) = (gram.strip(&rows[band.clone()]), band.len());
            rows[..band.end].chunks(24).zip(out.chunks_mut(24 * width)).for_each(|(rows, out)| strip.double(rows, out));
            band.enumerate().for_each(|(j, i)| out[i * width + j] += alpha / sample.weights[rows[i]] + jitter);
        };
        let proceed = |fraction| {
            run.progress("factorising", fraction);
            !run.cancelled()
        };
        match Cholesky::new(size, &fill, &proceed) {
            Ok(factor) => {
                if jitter > 0.0 {
                    run.warn(&format!("the kernel matrix is singular at this penalty, so a jitter of {jitter:.1e} was added to its diagonal"));
                }
                return Ok(factor);
            }
            Err(Failure::Stopped) => run.check()?,
            Err(Failure::Indefinite) => {}
        }
    }
    Err(Error::data("the kernel matrix is not positive definite; use a positive definite kernel, or an SVM learner"))
}

fn fit(spec: &Spec, gram: &dyn Gram, sample: &Sample, run: &Run) -> Result<Machine> {
    let (values, rows, center) = (sample.values()?, sample.rows, spec.value_or("center", true)?);
    let mean = |target| Ok(if center { sample.moments(target)?.0 } else { 0.0 });
    let means = (0..values.columns()).map(mean).collect::<Result<Vec<f64>>>()?;
    let mut solved = crate::data::Matrix::from_fn(means.len(), rows.len(), |k, i| values.row(rows[i])[k] - means[k]);
    factor(gram, sample, spec.value("alpha")?, run)?.solve(solved.values_mut());
    let function = |(coefficients, mean): (&[f64], f64)| {
        Function::new(rows.iter().copied().zip(coefficients.iter().copied()), mean)
    };
    Ok(Machine::new(solved.iter().zip(means).map(function).collect(), Link::Value))
}
