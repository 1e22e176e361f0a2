//! The mean embedding on any space of points.

use crate::embedding::Embedded;
use crate::error::ensure;
use crate::{Result, Run};

/// The mean embedding of bags of (point, weight), under any positive definite kernel `base` on any type of point.
///
/// Each bag is scaled to mass 1. Call this from [`Embedding::embed`](crate::embedding::Embedding::embed). The embedding
/// is injective if `base` is characteristic, as every universal kernel on a compact space is.
///
/// ```
/// use std::sync::Arc;
/// use mercer::data::{Dataset, Inputs};
/// use mercer::embedding::{Embedded, Embedding, distributions};
/// use mercer::{Context, Error, Options, Result, Run, Spec};
///
/// /// A text as the distribution of its words.
/// struct Words;
///
/// fn bags(inputs: &Inputs) -> Result<Vec<Vec<(String, f64)>>> {
///     let Inputs::Strings(texts) = inputs else { return Err(Error::usage("`bag-of-words` needs strings")) };
///     Ok(texts.iter().map(|text| text.split(' ').map(|word| (word.to_owned(), 1.0)).collect()).collect())
/// }
///
/// impl Embedding for Words {
///     fn spec(&self) -> Spec {
///         Spec::new("bag-of-words")
///     }
///
///     fn embed<'a>(&self, rows: &'a Inputs, columns: Option<&'a Inputs>, run: &Run) -> Result<Embedded<'a>> {
///         distributions::mean(bags(rows)?, columns.map(bags).transpose()?, |a, b| f64::from(a == b), run)
///     }
/// }
///
/// let texts = Dataset::new(Inputs::Strings(vec!["to be".into(), "to do or not".into()]))?;
/// let mut options = Options::default();
/// options.custom_embedding = Some(Arc::new(Words));
/// options.kernel = Some(Spec::new("linear"));
/// let matrix = mercer::gram(&texts, None, &options, &Context::default())?;
/// assert_eq!(matrix.values.row(0), [0.5, 0.125]);
/// # Ok::<(), Error>(())
/// ```
pub fn mean<P: Send + Sync + 'static>(
    mut rows: Vec<Vec<(P, f64)>>,
    mut columns: Option<Vec<Vec<(P, f64)>>>,
    base: impl Fn(&P, &P) -> f64 + Send + Sync + 'static,
    run: &Run,
) -> Result<Embedded<'static>> {
    for (i, bag) in rows
        .iter_mut()
        .enumerate()
        .chain(columns.iter_mut().flatten().enumerate())
    {
        let total: f64 = bag.iter().map(|point| point.1).sum();
        ensure!(
            total > 0.0 && total.is_finite() && bag.iter().all(|point| point.1 >= 0.0),
            "bag {i} is no distribution; it needs a point, and finite weights that are not negative or all zero"
        );
        bag.iter_mut().for_each(|point| point.1 /= total);
    }
    let (size, job) = (
        rows.iter().map(Vec::len).sum::<usize>() as f64 / rows.len().max(1) as f64,
        run.clone(),
    );
    let product = move |p: &Vec<(P, f64)>, q: &Vec<(P, f64)>| {
        let row =
            |(x, mass): &(P, f64)| mass * q.iter().map(|(y, mass)| mass * base(x, y)).sum::<f64>();
        p.iter().take_while(|_| !job.cancelled()).map(row).sum()
    };
    Embedded::pairwise_costing(rows, columns, product, 20.0 * size * size, run)
}
