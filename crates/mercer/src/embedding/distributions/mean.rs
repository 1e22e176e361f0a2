//! The kernel mean embedding: t(P, Q) = ∬ k(x, y) dP(x) dQ(y), for a base kernel k on points.

use std::borrow::Cow;
use std::sync::Arc;

use super::pairs::{self, Base};
use crate::data::{Bags, Inputs, Kind};
use crate::embedding::{Embedded, Embedding, Entry, Swept};
use crate::error::ensure;
use crate::gram::{Function, Stored};
use crate::random::Random;
use crate::spec::{Domain, Grid, Ladder};
use crate::{Claim, Error, Result, Run, Spec, Verdict};

pub(super) const MEAN: Entry = Entry {
    name: "mean",
    kinds: &[Kind::Distribution],
    keys: &[
        ("base", Domain::Choice(&["gaussian", "rbf", "laplace", "linear"])),
        ("gamma", Domain::Positive),
        ("error", Domain::NonNegative),
    ],
    normalize: false,
    grids,
    build: |spec, _| Ok(Arc::new(Mean::new(spec)?)),
    sweep: Some(sweep),
};

fn bags(inputs: &Inputs) -> Result<Cow<'_, Bags>> {
    match inputs {
        Inputs::Bags(bags) => Ok(Cow::Borrowed(bags)),
        Inputs::Cohort(cohort) => cohort.load().map(Cow::Owned),
        _ => Err(Error::data(format!("bags of points are needed, but this is {} data", inputs.kind()))),
    }
}

/// The median squared distance between points, from a sample of pairs.
fn typical_distance(bags: &Bags, run: &Run) -> f64 {
    let (mut random, points) = (Random::new(run.seed, "bandwidth"), bags.points());
    let distance = |_| {
        let (a, b) = (points.row(random.below(points.rows())), points.row(random.below(points.rows())));
        a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
    };
    crate::stats::median_positive((0..4000).map(distance).collect()).unwrap_or(1.0)
}

fn grids(spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
    let (distance, mut grids) = (typical_distance(&*bags(inputs)?, run), Vec::new());
    let unasked = ["gaussian", "linear"].map(String::from);
    let given = spec.values("base");
    // Plain bag means compete unless the user asked for a base or a bandwidth.
    for base in if given.is_empty() { &unasked[..if spec.get("gamma").is_some() { 1 } else { 2 }] } else { given } {
        let spec = spec.clone().with("base", base);
        let gammas = |unit| Ladder { unit, factor: 4.0, start: -2..=2, reach: -3..=5 };
        grids.push(match base.as_str() {
            "linear" => {
                ensure!(given.len() > 1 || spec.get("gamma").is_none(), usage: "`mean:base=linear` has no bandwidth; leave out `gamma`");
                Grid::new(&spec.without("gamma")).rougher(-3.0)
            }
            "laplace" => Grid::new(&spec).ladder("gamma", gammas(2.0 / distance.sqrt())),
            _ => Grid::new(&spec).ladder("gamma", gammas(2.0 / distance)),
        });
    }
    Ok(grids)
}

struct Mean {
    spec: Spec,
    /// `None` for the linear base, under which a bag is its mean.
    base: Option<Base>,
}

impl Mean {
    fn new(given: &Spec) -> Result<Self> {
        let name: String = given.value("base")?;
        let mut spec = Spec::new(MEAN.name).with("base", &name);
        if name == "linear" {
            return Ok(Self { spec, base: None });
        }
        let gamma: String = given.value("gamma")?;
        spec = spec.with("gamma", &gamma).with("error", 0);
        let formula = crate::kernel::formula(&Spec::new(&name).with("gamma", gamma))?;
        let Function::Shape(shape) = formula.function else { return Err(Error::usage(format!("`{name}` is no base"))) };
        Ok(Self { spec, base: Some(Base { measure: formula.measure, shape }) })
    }
}

impl Embedding for Mean {
    fn spec(&self) -> Spec {
        self.spec.clone()
    }

    fn embed<'a>(&self, rows: &'a Inputs, columns: Option<&'a Inputs>, run: &Run) -> Result<Embedded<'a>> {
        let (rows, columns) = (bags(rows)?, columns.map(bags).transpose()?);
        match (self.base, columns) {
            (None, columns) => Embedded::dense(rows.means(), columns.map(|columns| columns.means())),
            (Some(base), None) if Embedded::storable(rows.len(), 1, run) => among(&rows, &[base], run)?.remove(0),
            (Some(base), columns) => pairs::lazy(&rows, columns.as_deref(), base, run),
        }
    }

    fn keep(&self, support: Inputs, _: &Run) -> Result<Inputs> {
        Ok(Inputs::Bags(bags(&support)?.into_owned()))
    }

    fn injective(&self, _: bool) -> Claim {
        match self.base {
            Some(_) => Claim::new(Verdict::Yes, "the mean embedding with a characteristic base is injective"),
            None => Claim::new(Verdict::No, "plain means cannot tell apart distributions with the same mean"),
        }
    }
}

/// The images of `bags` under each base, from one pass over the points.
fn among(bags: &Bags, bases: &[Base], run: &Run) -> Result<Vec<Result<Embedded<'static>>>> {
    let matrices: Vec<Stored<f64>> = match super::distinct::among(bags, bases, run)? {
        Some(matrices) => matrices,
        None => pairs::matrices(bags, None, bases, run)?,
    };
    Ok(matrices.into_iter().map(|products| Embedded::among(Arc::new(products), run)).collect())
}

fn sweep(specs: &[Spec], inputs: &Inputs, run: &Run) -> Result<Option<Swept>> {
    let means = specs.iter().map(Mean::new).collect::<Result<Vec<_>>>()?;
    let bases: Option<Vec<Base>> = means.iter().map(|mean| mean.base).collect();
    let Some(bases) = bases.filter(|bases| Embedded::storable(inputs.len(), bases.len(), run)) else { return Ok(None) };
    let pair = |(mean, embedded): (Mean, Result<_>)| Ok((Arc::new(mean) as Arc<dyn Embedding>, embedded?));
    means.into_iter().zip(among(&*bags(inputs)?, &bases, run)?).map(pair).collect::<Result<_>>().map(Some)
}
