//! The built-in embeddings by name, and the candidates that a spec or a kind of input leads to.

use std::sync::Arc;

use super::composite::{Composite, Term};
use super::{Arrays, Embedding, Entry, Origin, discrete, distributions, signals, vectors};
use crate::data::Inputs;
use crate::error::ensure;
use crate::spec::{Domain, Grid, Key, Ladder, unknown};
use crate::{Error, Result, Run, Spec};

const FAMILIES: [&[&Entry]; 4] = [
    vectors::ENTRIES,
    distributions::ENTRIES,
    signals::ENTRIES,
    discrete::ENTRIES,
];

const COMMON: &[Key] = &[("normalize", Domain::Flag), ("input", Domain::Text)];

fn entry(name: &str) -> Result<&'static Entry> {
    let all = || FAMILIES.into_iter().flatten().copied();
    let found = all().find(|entry| entry.name == name);
    found.ok_or_else(|| {
        unknown(
            "embedding",
            name,
            all().map(|entry| entry.name).chain(["sum"]),
        )
    })
}

/// The specs that compete when the user names no embedding.
fn defaults(inputs: &Inputs) -> Vec<Spec> {
    match inputs {
        Inputs::Named(parts) => {
            let term = |(name, part): &(String, Inputs)| {
                defaults(part).remove(0).leaves()[0]
                    .clone()
                    .with("input", name)
            };
            vec![Spec::combine("sum", parts.iter().map(term).collect())]
        }
        Inputs::Bags(_) | Inputs::Cohort(_) | Inputs::Histograms(_) => vec![Spec::new("mean")],
        Inputs::Signals(signals) => signals::defaults(signals),
        Inputs::Strings(_) | Inputs::Graphs(_) | Inputs::Trees(_) => discrete::defaults(inputs),
        Inputs::Precomputed(_) => vec![Spec::new("precomputed")],
        Inputs::Dense(_) | Inputs::Sparse(_) => vec![Spec::new("identity")],
    }
}

/// The part of `inputs` that `spec` embeds: the one it names, or else the first of a kind that it takes.
pub(super) fn input_of<'a>(
    spec: &Spec,
    inputs: &'a Inputs,
) -> Result<(Option<&'a str>, &'a Inputs)> {
    let suits =
        |part: &Inputs| entry(spec.name()).map_or(true, |entry| entry.kinds.contains(&part.kind()));
    let Inputs::Named(parts) = inputs else {
        ensure!(spec.get("input").is_none(), usage: "`{spec}` names an input, but the data has only one; leave out `input`");
        return Ok((None, inputs));
    };
    let found = match spec.get("input") {
        Some(name) => parts.iter().find(|part| part.0 == name),
        None => parts.iter().find(|part| suits(&part.1)),
    };
    let names = || {
        parts
            .iter()
            .map(|(name, part)| format!("{name} ({})", part.kind()))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let (name, part) = found.ok_or_else(|| {
        Error::usage(format!(
            "`{spec}` matches no input; the data has {}",
            names()
        ))
    })?;
    Ok((Some(name), part))
}

/// The built-in embeddings, and perhaps one of the user's.
#[derive(Clone, Default)]
pub(crate) struct Catalogue(pub(crate) Option<Arc<dyn Embedding>>);

impl Catalogue {
    fn custom(&self, spec: &Spec) -> Option<&Arc<dyn Embedding>> {
        self.0
            .as_ref()
            .filter(|custom| custom.spec().name() == spec.name())
    }

    /// Checks names, keys and ranges.
    pub(crate) fn check(&self, spec: &Spec) -> Result<()> {
        let mut weight: &[Key] = &[];
        if spec.name() == "sum" {
            spec.check_bare()?;
            weight = &[("weight", Domain::Positive)];
        }
        let terms = if weight.is_empty() {
            std::slice::from_ref(spec)
        } else {
            spec.terms()
        };
        let mut built_in = terms.iter().filter(|term| self.custom(term).is_none());
        built_in.try_for_each(|term| term.check(&[entry(term.name())?.keys, COMMON, weight]))
    }

    /// The candidates for `spec`, or for these inputs if there is none. With `weigh`, or in a sum that the user did
    /// not ask for, open weights are among them; otherwise they are 1.
    pub(crate) fn grids(
        &self,
        spec: Option<&Spec>,
        inputs: &Inputs,
        weigh: bool,
        run: &Run,
    ) -> Result<Vec<Grid>> {
        let given = spec
            .cloned()
            .or_else(|| self.0.as_ref().map(|custom| custom.spec()));
        let (mut grids, weigh) = (Vec::new(), weigh || given.is_none());
        for spec in given.map_or_else(|| defaults(inputs), |spec| vec![spec]) {
            if spec.terms().is_empty() {
                grids.extend(self.term_grids(&spec, inputs, run)?);
                continue;
            }
            let first = |term| Ok(self.term_grids(term, inputs, run)?.remove(0));
            let terms = spec.terms().iter().map(first).collect::<Result<Vec<_>>>()?;
            let open = spec.terms()[1..]
                .iter()
                .any(|term| term.get("weight").is_none());
            grids.push(Grid::combine(
                "sum",
                if weigh && open {
                    self.weighted(terms, inputs, run)?
                } else {
                    terms
                },
            ));
        }
        Ok(grids)
    }

    fn term_grids(&self, spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
        let (name, part) = input_of(spec, inputs)?;
        let spec = &name.map_or_else(|| spec.clone(), |name| spec.clone().with("input", name));
        if self.custom(spec).is_some() {
            return Ok(vec![Grid::new(spec)]);
        }
        let (entry, kind) = (entry(spec.name())?, part.kind());
        ensure!(
            entry.kinds.contains(&kind),
            usage: "`{}` embeds {} data, but this is {kind} data; set --kind, or use {}",
            entry.name,
            entry.kinds[0],
            FAMILIES.into_iter().flatten().filter(|e| e.kinds.contains(&kind)).map(|e| e.name).collect::<Vec<_>>().join(", ")
        );
        (entry.grids)(spec, part, run)
    }

    /// Adds a ladder of weights to each later term, centred where it spreads the examples as far as the first does.
    fn weighted(&self, terms: Vec<Grid>, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
        let (run, mut first) = (&run.untracked().quietly(), None);
        let sample = inputs
            .select(&crate::random::Random::new(run.seed, "weights").sample(inputs.len(), 24));
        let weigh = |grid: Grid| {
            let distance = self
                .build(&grid.usual(), &sample, run)?
                .embed(&sample, run)?
                .geometry(None, run)?
                .distance;
            Ok(match first {
                Some(first) => grid.ladder(
                    "weight",
                    Ladder {
                        unit: first / distance,
                        factor: 4.0,
                        start: 0..=0,
                        reach: -3..=3,
                    },
                ),
                None => {
                    first = Some(distance);
                    grid
                }
            })
        };
        terms.into_iter().map(weigh).collect()
    }

    fn term(&self, spec: &Spec, origin: Origin) -> Result<Term> {
        match self.custom(spec) {
            Some(custom) => Term::new(spec, custom.clone(), false),
            None => {
                let entry = entry(spec.name())?;
                Term::new(spec, (entry.build)(spec, origin)?, entry.normalize)
            }
        }
    }

    /// The embedding of a complete spec, learned from `inputs`.
    pub(crate) fn build(&self, spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Composite> {
        let term = |spec| self.term(spec, Origin::Training(input_of(spec, inputs)?.1, run));
        Ok(Composite {
            terms: spec.leaves().iter().map(term).collect::<Result<_>>()?,
            sum: !spec.terms().is_empty(),
        })
    }

    /// The embedding of a saved spec, given each term's state.
    pub(crate) fn restore(&self, spec: &Spec, states: &[Arrays]) -> Result<Composite> {
        self.check(spec)?;
        let terms = spec
            .leaves()
            .iter()
            .zip(states)
            .map(|(spec, state)| self.term(spec, Origin::Saved(state)));
        Ok(Composite {
            terms: terms.collect::<Result<_>>()?,
            sum: !spec.terms().is_empty(),
        })
    }

    /// Builds each of `specs`, which come from one grid, and applies it to `inputs`.
    pub(crate) fn sweep<'a>(
        &self,
        specs: &[Spec],
        inputs: &'a Inputs,
        run: &Run,
    ) -> Result<Vec<(Composite, super::Images<'a>)>> {
        if let Ok(
            entry @ Entry {
                sweep: Some(sweep), ..
            },
        ) = entry(specs[0].name())
            && self.custom(&specs[0]).is_none()
            && let Some(swept) = sweep(specs, input_of(&specs[0], inputs)?.1, run)?
        {
            let wrap = |(spec, (embedding, embedded))| {
                let composite = Composite {
                    terms: vec![Term::new(spec, embedding, entry.normalize)?],
                    sum: false,
                };
                let images = composite.images(vec![embedded], inputs.len(), inputs.len())?;
                Ok((composite, images))
            };
            return specs.iter().zip(swept).map(wrap).collect();
        }
        let one = |(place, spec): (usize, &Spec)| {
            let run = &run.part(
                place as f64 / specs.len() as f64,
                (place + 1) as f64 / specs.len() as f64,
            );
            let composite = self.build(spec, inputs, run)?;
            let images = composite.embed(inputs, run)?;
            Ok((composite, images))
        };
        specs.iter().enumerate().map(one).collect()
    }
}
