//! Choosing among exact work, Nyström features and random Fourier features, by measuring them on a pilot sample.

use std::sync::Arc;

use super::base::Base;
use super::budget::{self, FEWEST, Goal};
use super::errors::{self, GROUPS, Judges, Measured};
use super::exact::{self, Exact};
use super::features::{FeatureMap, MOST_LANDMARKS, Method};
use super::finite::{self, Errors, Finite};
use super::pilot::{Landmarks, Pilot};
use crate::data::{Inputs, Matrix};
use crate::embedding::{Embedding, Origin, Swept};
use crate::random::Random;
use crate::{Result, Run, Spec};

/// The share of the allowed error that a measurement may reach, as it is only an estimate.
const MARGIN: f64 = 0.8;

/// The search for the features of one base.
struct Planner<'a> {
    base: &'a Base,
    goal: Goal,
    inputs: &'a Inputs,
    judges: Judges,
    origin: Vec<f64>,
    run: &'a Run,
}

impl Planner<'_> {
    /// `count` random frequencies, unless the base has none.
    fn waves(&self, count: usize) -> Result<Option<Measured>> {
        let dim = self.origin.len();
        let Some(mixture) = self.base.mixture(dim) else {
            return Ok(None);
        };
        let mut random = Random::new(self.run.seed, &format!("frequencies {count}"));
        let mut values = Vec::with_capacity(count * dim);
        for _ in 0..GROUPS {
            self.run.check()?;
            values.extend(
                mixture
                    .frequencies(count / GROUPS, dim, &mut random)
                    .into_values(),
            );
        }
        let amplitudes = vec![(mixture.peak(dim) / count as f64).sqrt(); count];
        self.measure(Method::Waves {
            frequencies: Matrix::new(count, dim, values)?,
            amplitudes,
            origin: self.origin.clone(),
        })
        .map(Some)
    }

    fn measure(&self, method: Method) -> Result<Measured> {
        self.judges.measure(
            FeatureMap {
                base: self.base.clone(),
                method,
            },
            self.run,
        )
    }

    fn meets(&self, measured: &Measured) -> bool {
        measured.error <= MARGIN * self.goal.error
    }

    /// How many frequencies should meet the goal, as the error of `waves` falls with the root of their number.
    fn needed(&self, waves: &Measured) -> usize {
        let growth = (1.1 * (waves.expected / (MARGIN * self.goal.error)).powi(2)).max(1.2);
        let count = (waves.map.len(0) / 2) as f64 * if self.meets(waves) { 1.0 } else { growth };
        (count.min(1e9) as usize).next_multiple_of(FEWEST)
    }

    /// Draws more frequencies than `waves` has until they meet the goal, or as many as an open error allows. `None`
    /// if exact work is cheaper.
    fn grow(&self, mut waves: Measured) -> Result<Option<Measured>> {
        let most = self.goal.most_frequencies();
        while !self.meets(&waves) {
            let (has, needed) = (waves.map.len(0) / 2, self.needed(&waves));
            let count = if self.goal.binding {
                needed
            } else {
                needed.min(most)
            };
            if budget::of_waves(self.inputs, self.base, count) > self.goal.exact || count > most {
                return Ok(None);
            }
            if count == has {
                break;
            }
            // A small draw says little about a much larger one.
            let count = count.min(4 * has);
            finite::afford(self.inputs.len(), 2 * count, self.run)?;
            waves = self.waves(count)?.unwrap_or(waves);
        }
        Ok(Some(waves))
    }

    /// The cheapest features that meet the goal, or `None` if exact work is cheaper.
    fn choose(&self, landmarks: &mut Landmarks) -> Result<Option<Measured>> {
        let waves = self.waves(2 * FEWEST)?;
        let cost = |waves| {
            budget::of_waves(
                self.inputs,
                self.base,
                self.needed(waves).min(self.goal.most_frequencies()),
            )
        };
        let limit = waves
            .as_ref()
            .map_or(f64::INFINITY, cost)
            .min(self.goal.exact);
        let (mut count, mut nearest) = (FEWEST, None::<Measured>);
        while count <= MOST_LANDMARKS
            && budget::of_landmarks(self.inputs, self.base, count) <= limit
        {
            let measured = self.measure(Method::Landmarks(landmarks.get(count, self.run)?))?;
            if self.meets(&measured) {
                return Ok(Some(measured));
            }
            // Stop if the error, falling half as fast again as it has, would still be too large at the most landmarks.
            let doublings = f64::from((MOST_LANDMARKS / count).ilog2());
            let hopeless = |before: &Measured| {
                measured.error * (measured.error / before.error).powf(1.5 * doublings)
                    > self.goal.error
            };
            let stop = waves.is_some() && nearest.as_ref().is_some_and(hopeless);
            (count, nearest) = (2 * count, Some(measured));
            if stop {
                break;
            }
        }
        match waves {
            Some(waves) => self.grow(waves),
            None => Ok(nearest.filter(|_| !self.goal.binding && count > MOST_LANDMARKS)),
        }
    }

    /// The embedding with the `features` that `chosen` gave. Random frequencies are measured again on those, and if
    /// the pilot flattered them, more are drawn for another pass.
    fn confirm(&self, mut chosen: Measured, mut features: Matrix) -> Result<Option<Finite>> {
        while let Method::Waves { frequencies, .. } = &chosen.map.method {
            chosen.expected = errors::of_waves(&features, self.run);
            chosen.error = chosen.error.max(chosen.expected);
            if chosen.error <= self.goal.error || frequencies.rows() == self.goal.most_frequencies()
            {
                break;
            }
            let Some(more) = self.grow(chosen)? else {
                return Ok(None);
            };
            (features, chosen) = (
                finite::pass(self.inputs, &[&more.map], self.run)?.remove(0),
                more,
            );
        }
        let errors = Errors {
            allowed: self.goal.error,
            measured: chosen.error,
        };
        Finite::trained(chosen.map, Some(errors), self.inputs, features).map(Some)
    }
}

/// For each spec, its base and its finite embedding unless it is exact. All features come from one pass.
fn fit(specs: &[Spec], inputs: &Inputs, run: &Run) -> Result<Vec<(Base, Option<Finite>)>> {
    let (bases, quiet) = (
        specs.iter().map(Base::new).collect::<Result<Vec<_>>>()?,
        &run.untracked(),
    );
    let (mut drawn, mut plans) = (None, Vec::new());
    for (spec, base) in specs.iter().zip(&bases) {
        if let Some(map) = FeatureMap::own(base, inputs.width())? {
            plans.push(Some((
                Measured {
                    map,
                    error: 0.0,
                    expected: 0.0,
                },
                None,
            )));
            continue;
        }
        let Some(goal) = Goal::of(spec, base, inputs, run)? else {
            plans.push(None);
            continue;
        };
        let (pilot, origin, landmarks) = match &mut drawn {
            Some(drawn) => drawn,
            None => {
                let pilot = Pilot::draw(inputs, run)?;
                let pool = pilot.pool(run)?;
                drawn.insert((
                    pilot,
                    crate::gram::points::centre(&pool).0,
                    Landmarks::new(pool, run),
                ))
            }
        };
        let judges = Judges::new(pilot, base, quiet)?;
        let planner = Planner {
            base,
            goal,
            inputs,
            judges,
            origin: origin.clone(),
            run: quiet,
        };
        plans.push(
            planner
                .choose(landmarks)?
                .map(|chosen| (chosen, Some(planner))),
        );
    }
    let maps: Vec<&FeatureMap> = plans.iter().flatten().map(|plan| &plan.0.map).collect();
    let mut features = if maps.is_empty() {
        Vec::new()
    } else {
        finite::pass(inputs, &maps, run)?
    }
    .into_iter();
    let finish = |plan: Option<(Measured, Option<Planner>)>| match plan
        .and_then(|plan| Some((plan, features.next()?)))
    {
        None => Ok(None),
        Some(((own, None), features)) => Finite::trained(own.map, None, inputs, features).map(Some),
        Some(((chosen, Some(planner)), features)) => planner.confirm(chosen, features),
    };
    let finite = plans.into_iter().map(finish).collect::<Result<Vec<_>>>()?;
    Ok(bases.into_iter().zip(finite).collect())
}

fn shared(base: &Base, finite: Option<Finite>) -> Arc<dyn Embedding> {
    match finite {
        Some(finite) => Arc::new(finite),
        None => Arc::new(Exact(base.clone())),
    }
}

pub(super) fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let (base, finite) = match origin {
        Origin::Training(inputs, run) => fit(std::slice::from_ref(spec), inputs, run)?.remove(0),
        Origin::Saved(arrays) => {
            let base = Base::new(spec)?;
            let finite = FeatureMap::restore(&base, arrays)?
                .map(|map| Finite::restore(map, arrays))
                .transpose()?;
            (base, finite)
        }
    };
    Ok(shared(&base, finite))
}

pub(super) fn sweep(specs: &[Spec], inputs: &Inputs, run: &Run) -> Result<Option<Swept>> {
    let fitted = fit(specs, inputs, run)?;
    let exact: Vec<Base> = fitted
        .iter()
        .filter(|fit| fit.1.is_none())
        .map(|fit| fit.0.clone())
        .collect();
    let (mut images, mut swept) = (Vec::new(), Vec::new());
    let run = &if exact.len() == specs.len() {
        run.clone()
    } else {
        run.part(1.0, 1.0)
    };
    for alike in exact.chunk_by(|a, b| a.binning == b.binning) {
        let share = |done: usize| done as f64 / exact.len() as f64;
        let run = &run.part(share(images.len()), share(images.len() + alike.len()));
        images.extend(exact::among(
            inputs,
            &alike.iter().collect::<Vec<_>>(),
            run,
        )?);
    }
    for (base, finite) in fitted {
        let own = finite.as_ref().map_or_else(
            || Ok(images.remove(0)),
            |finite| finite.images(inputs, None, run),
        )?;
        swept.push((shared(&base, finite), own));
    }
    Ok(Some(swept))
}
