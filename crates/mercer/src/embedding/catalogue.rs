//! From a spec to an embedding: its candidates, and each one built, restored or applied.

use std::slice;
use std::sync::Arc;

use super::composite::{Composite, Term};
use super::images::Images;
use super::registry::{self, input_of};
use super::{Embedding, Origin};
use crate::arrays::Arrays;
use crate::data::{Inputs, Labels};
use crate::kernel::Scope;
use crate::random::Random;
use crate::spec::{Domain, Grid, Key, Ladder};
use crate::{Error, Result, Run, Spec, message, setting};

/// The parameters that every embedding takes.
const COMMON_KEYS: &[Key] = &[("normalize", Domain::Flag), ("input", Domain::Text)];
/// Those that it also takes as a term of a sum.
const TERM_KEYS: &[Key] = &[("weight", Domain::Positive), ("view", Domain::Text)];
/// Examples enough to tell a term's median distance to within a rung of the ladder of weights.
const WEIGHING_SAMPLE: usize = 24;

/// The built-in embeddings, and perhaps one of the user's.
#[derive(Clone, Default)]
pub(crate) struct Catalogue(pub(crate) Option<Arc<dyn Embedding>>);

/// An embedding, with its images of the examples that it was built on.
pub(crate) struct Applied<'a> {
    pub(crate) composite: Composite,
    pub(crate) images: Images<'a>,
}

impl Catalogue {
    /// The user's embedding, if `spec` names it.
    fn custom(&self, spec: &Spec) -> Option<&Arc<dyn Embedding>> {
        let custom = self.0.as_ref();
        custom.filter(|custom| custom.spec().name() == spec.name())
    }

    /// Checks names, keys and ranges.
    pub(crate) fn check(&self, spec: &Spec) -> Result<()> {
        if spec.name() != "sum" {
            return self.check_term(spec, &[]);
        }
        spec.check_bare()?;
        for term in spec.terms() {
            self.check_term(term, TERM_KEYS)?;
        }
        Ok(())
    }

    fn check_term(&self, spec: &Spec, more_keys: &'static [Key]) -> Result<()> {
        if self.custom(spec).is_some() {
            return Ok(());
        }
        spec.check(&[registry::find(spec.name())?.keys, COMMON_KEYS, more_keys])
    }

    /// The candidates for `spec`, or for these inputs if there is none. With `weigh`, or in a sum
    /// that the user did not ask for, open weights are among them; otherwise they are 1.
    pub(crate) fn grids(
        &self,
        spec: Option<&Spec>,
        inputs: &Inputs,
        weigh: bool,
        run: &Run,
    ) -> Result<Vec<Grid>> {
        let custom_spec = || self.0.as_ref().map(|custom| custom.spec());
        let given = spec.cloned().or_else(custom_spec);
        let weigh = weigh || given.is_none();
        let mut grids = Vec::new();
        for spec in given.map_or_else(|| registry::defaults(inputs), |spec| vec![spec]) {
            super::discrete::warn_of_unused_attributes(&spec, inputs, run);
            if spec.terms().is_empty() {
                grids.extend(self.term_grids(&spec, inputs, run)?);
                continue;
            }
            // A term's competing grids would multiply with the others', so each has only its first.
            let mut terms = Vec::new();
            for term in spec.terms() {
                terms.push(self.term_grids(term, inputs, run)?.remove(0));
            }
            let is_open = |term: &Spec| term.get("weight").is_none();
            if weigh && spec.terms()[1..].iter().any(is_open) {
                terms = self.with_weights(terms, inputs, run)?;
            }
            grids.push(Grid::combine("sum", terms));
        }
        Ok(grids)
    }

    fn term_grids(&self, spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
        let input = input_of(spec, inputs)?;
        let spec = match input.name {
            Some(name) => spec.clone().with("input", name),
            None => spec.clone(),
        };
        if self.custom(&spec).is_some() {
            return Ok(vec![Grid::new(&spec)]);
        }
        let entry = registry::find(spec.name())?;
        let kind = input.examples.kind();
        if !entry.kinds.contains(&kind) {
            let name = entry.name;
            let usual_kind = entry.kinds[0];
            let suitable = registry::entries().filter(|entry| entry.kinds.contains(&kind));
            let suitable: Vec<&str> = suitable.map(|entry| entry.name).collect();
            return Err(Error::usage(message![
                "`{name}` embeds {usual_kind} data, but this is {kind} data; set ",
                setting("kind"),
                ", or use ",
                suitable.join(", ")
            ]));
        }
        (entry.grids)(&spec, input.examples, run)
    }

    /// Gives each term after the first a ladder of weights, centred where it spreads the examples
    /// as far as the first does.
    fn with_weights(&self, terms: Vec<Grid>, inputs: &Inputs, run: &Run) -> Result<Vec<Grid>> {
        let run = &run.untracked().quietly();
        let drawn = Random::new(run.seed, "weights").sample(inputs.len(), WEIGHING_SAMPLE);
        let sample = inputs.select(&drawn);
        let median_distance = |grid: &Grid| -> Result<f64> {
            let composite = self.build(&grid.usual(), &sample, run)?;
            Ok(composite
                .embed(&sample, run)?
                .geometry(Scope::default(), run)?
                .distance)
        };
        let first_distance = median_distance(&terms[0])?;
        let mut terms = terms.into_iter();
        let mut weighted: Vec<Grid> = terms.next().into_iter().collect();
        for grid in terms {
            let ladder = Ladder {
                unit: first_distance / median_distance(&grid)?,
                factor: 4.0,
                start: 0..=0,
                reach: -3..=3,
            };
            weighted.push(grid.ladder("weight", ladder));
        }
        Ok(weighted)
    }

    fn term(&self, spec: &Spec, origin: Origin) -> Result<Term> {
        if let Some(custom) = self.custom(spec) {
            return Term::new(spec, custom.clone(), false);
        }
        let entry = registry::find(spec.name())?;
        Term::new(spec, (entry.build)(spec, origin)?, entry.normalize)
    }

    /// The embedding of a complete spec, learned from `inputs`.
    pub(crate) fn build(&self, spec: &Spec, inputs: &Inputs, run: &Run) -> Result<Composite> {
        let mut terms = Vec::new();
        for term in spec.leaves() {
            let examples = input_of(term, inputs)?.examples;
            terms.push(self.term(term, Origin::Training(examples, run))?);
        }
        Ok(Composite::new(spec, terms))
    }

    /// The embedding of a saved spec, given each term's state.
    pub(crate) fn restore(&self, spec: &Spec, states: &[Arrays]) -> Result<Composite> {
        self.check(spec)?;
        let mut terms = Vec::new();
        for (term, state) in spec.leaves().iter().zip(states) {
            terms.push(self.term(term, Origin::Saved(state))?);
        }
        Ok(Composite::new(spec, terms))
    }

    /// Builds the embedding of a complete spec, lets it learn from any `labels`, and applies it to
    /// `inputs`.
    pub(crate) fn apply<'a>(
        &self,
        spec: &Spec,
        inputs: &'a Inputs,
        labels: Option<Labels>,
        run: &Run,
    ) -> Result<Applied<'a>> {
        let mut applied = self.apply_all(slice::from_ref(spec), inputs, labels, run)?;
        Ok(applied.remove(0))
    }

    /// As [`apply`](Self::apply) for each of `specs`, which come from one grid.
    pub(crate) fn apply_all<'a>(
        &self,
        specs: &[Spec],
        inputs: &'a Inputs,
        labels: Option<Labels>,
        run: &Run,
    ) -> Result<Vec<Applied<'a>>> {
        let run = &run.sharing(inputs);
        let mut applied = Vec::new();
        if let Ok(entry) = registry::find(specs[0].name())
            && let Some(sweep) = entry.sweep
            && self.custom(&specs[0]).is_none()
            && let Some(swept) = sweep(specs, input_of(&specs[0], inputs)?.examples, run)?
        {
            for (spec, (embedding, embedded)) in specs.iter().zip(swept) {
                let term = Term::new(spec, embedding, entry.normalize)?;
                let composite = Composite::new(spec, vec![term]);
                let images = composite.images(vec![embedded], inputs.len(), inputs.len())?;
                applied.push(Applied { composite, images });
            }
            return Ok(applied);
        }
        for (place, spec) in specs.iter().enumerate() {
            let run = &run.steps(place..place + 1, specs.len());
            let mut composite = self.build(spec, inputs, run)?;
            if let Some(labels) = labels {
                composite.supervise(inputs, labels, &run.untracked())?;
            }
            let images = composite.embed(inputs, run)?;
            applied.push(Applied { composite, images });
        }
        Ok(applied)
    }
}
