//! The mean embedding on any space of points: t(P, Q) = Σᵢ Σⱼ pᵢ qⱼ k(xᵢ, yⱼ).

use crate::embedding::Embedded;
use crate::error::ensure;
use crate::{Result, Run};

/// The nanoseconds that one call of the user's base kernel is taken to cost.
const BASE_COST: f64 = 20.0;

/// Points with their weights.
type Bag<P> = Vec<(P, f64)>;

/// The mean embedding of bags of (point, weight), under any positive definite kernel `base` on any
/// type of point.
///
/// Call this from [`Embedding::embed`](crate::embedding::Embedding::embed), with its rows and
/// columns turned into bags. Each bag is scaled to mass 1. The embedding is injective if `base` is
/// characteristic, as every universal kernel on a compact space is.
///
/// # Errors
///
/// Fails if a bag is empty, or if its weights are negative, not finite or all zero.
///
/// # Examples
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
///     let Inputs::Strings(texts) = inputs else {
///         return Err(Error::usage("`bag-of-words` needs strings"));
///     };
///     let bag = |text: &String| text.split(' ').map(|word| (word.to_owned(), 1.0)).collect();
///     Ok(texts.iter().map(bag).collect())
/// }
///
/// impl Embedding for Words {
///     fn spec(&self) -> Spec {
///         Spec::new("bag-of-words")
///     }
///
///     fn embed<'a>(
///         &self,
///         rows: &'a Inputs,
///         columns: Option<&'a Inputs>,
///         run: &Run,
///     ) -> Result<Embedded<'a>> {
///         let same_word = |a: &String, b: &String| f64::from(a == b);
///         distributions::mean(bags(rows)?, columns.map(bags).transpose()?, same_word, run)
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
    scale_to_unit_mass(&mut rows)?;
    if let Some(columns) = &mut columns {
        scale_to_unit_mass(columns)?;
    }
    let points: usize = rows.iter().map(Vec::len).sum();
    let mean_size = points as f64 / rows.len().max(1) as f64;
    let cost = BASE_COST * mean_size * mean_size;

    let job = run.clone();
    let product = move |p: &Bag<P>, q: &Bag<P>| {
        let mean_of_q_at = |x: &P| q.iter().map(|(y, mass)| mass * base(x, y)).sum::<f64>();
        // One product of large bags can take long, so a cancelled job does not finish it.
        p.iter()
            .take_while(|_| !job.cancelled())
            .map(|(x, mass)| mass * mean_of_q_at(x))
            .sum()
    };
    Embedded::pairwise_costing(rows, columns, product, cost, run)
}

fn scale_to_unit_mass<P>(bags: &mut [Bag<P>]) -> Result<()> {
    for (i, bag) in bags.iter_mut().enumerate() {
        let total: f64 = bag.iter().map(|(_, weight)| weight).sum();
        ensure!(
            total > 0.0 && total.is_finite() && bag.iter().all(|&(_, weight)| weight >= 0.0),
            "bag {i} is no distribution; it needs a point, and finite weights that are not \
             negative or all zero"
        );
        for (_, weight) in bag {
            *weight /= total;
        }
    }
    Ok(())
}
