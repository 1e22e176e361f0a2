//! Choosing among exact work, Nyström features and random Fourier features.
//!
//! 1. [`Goal::of`] says whether exact work is so costly that an approximation is worth looking for.
//! 2. A [`Planner`] measures candidates on a pilot sample, and takes the cheapest that is accurate.
//! 3. One pass over the data computes the features of every bandwidth.
//! 4. Random frequencies are measured again on those features, and redrawn if they fall short.

use std::sync::Arc;

use super::accuracy::{self, GROUPS, Measured, Validation};
use super::blurred::{self, Blurred};
use super::budget::{self, FEWEST_FEATURES, Goal};
use super::exact::{self, Exact};
use super::finite::{self, Errors, Finite};
use super::landmarks::Landmarks;
use super::pilot::Pilot;
use crate::data::{Inputs, Matrix};
use crate::distribution::base::Base;
use crate::distribution::features::{FeatureMap, MOST_LANDMARKS, Method};
use crate::distribution::summary::Cut;
use crate::embedding::{Embedded, Embedding, Origin, Swept};
use crate::gram::points;
use crate::random::Random;
use crate::{Result, Run, Spec};

/// The share of the allowed error that a measurement may reach, as it is only an estimate.
const MARGIN: f64 = 0.8;
/// A new draw has this factor more frequencies than the estimate asks for, so that it seldom fails.
const OVERSHOOT: f64 = 1.1;
/// A new draw is at least this factor larger than one that failed, so that the search ends.
const LEAST_GROWTH: f64 = 1.2;
/// A new draw is at most this factor larger, as a small draw says little about a much larger one.
const MOST_GROWTH: usize = 4;
/// How much faster than so far the error of Nyström features is allowed to fall, when judging
/// whether more landmarks could ever meet the goal.
const OPTIMISM: f64 = 1.5;

/// What the searches of all bandwidths share.
struct SharedDraws {
    pilot: Pilot,
    /// The mean of the pilot's points. Phases are taken from it, so that they keep their digits.
    origin: Vec<f64>,
    landmarks: Landmarks,
}

impl SharedDraws {
    fn draw(inputs: &Inputs, run: &Run) -> Result<Self> {
        let pilot = Pilot::draw(inputs, run)?;
        let pool = pilot.landmark_pool(run)?;
        let origin = points::mean(&pool);
        Ok(Self {
            pilot,
            origin,
            landmarks: Landmarks::new(pool, run),
        })
    }
}

/// The search for the features of one base.
struct Planner<'a> {
    base: &'a Base,
    goal: Goal,
    inputs: &'a Inputs,
    validation: Validation,
    origin: Vec<f64>,
    run: &'a Run,
}

/// The number of frequencies of a random Fourier map, which has a cosine and a sine for each.
fn frequency_count(fourier: &Measured) -> usize {
    fourier.map.len(fourier.map.dim().unwrap_or(0)) / 2
}

impl Planner<'_> {
    /// The cheapest features that meet the goal, or `None` if exact work is cheaper.
    fn choose(&self, landmarks: &mut Landmarks) -> Result<Option<Measured>> {
        // A small draw of frequencies tells what that method would cost, and so how many landmarks
        // are worth trying.
        let fourier = self.draw_frequencies(2 * FEWEST_FEATURES)?;
        let fourier_cost = fourier.as_ref().map_or(f64::INFINITY, |fourier| {
            let needed = self.frequencies_needed(fourier);
            let count = needed.min(self.goal.most_frequencies());
            budget::fourier_cost(self.inputs, self.base, count)
        });
        let cost_to_beat = fourier_cost.min(self.goal.exact_cost);

        let mut count = FEWEST_FEATURES;
        let mut largest_tried: Option<Measured> = None;
        while count <= MOST_LANDMARKS
            && budget::nystrom_cost(self.inputs, self.base, count) <= cost_to_beat
        {
            let nystrom = self.measure(Method::Landmarks(landmarks.get(count, self.run)?))?;
            if self.meets_goal(&nystrom) {
                return Ok(Some(nystrom));
            }
            if let Some(previous) = &largest_tried
                && fourier.is_some()
                && self.is_hopeless(count, nystrom.error, previous.error)
            {
                break;
            }
            largest_tried = Some(nystrom);
            count *= 2;
        }

        match fourier {
            Some(fourier) => self.add_frequencies(fourier),
            // The most landmarks are still cheaper than exact work, and no error was promised.
            None if count > MOST_LANDMARKS && !self.goal.is_binding => Ok(largest_tried),
            None => Ok(None),
        }
    }

    /// Whether even the most landmarks would miss the goal, given the `error` of `count` of them
    /// and the error of half as many.
    fn is_hopeless(&self, count: usize, error: f64, error_of_half: f64) -> bool {
        let doublings_left = f64::from((MOST_LANDMARKS / count).ilog2());
        error * (error / error_of_half).powf(OPTIMISM * doublings_left) > self.goal.error
    }

    /// `count` random frequencies, unless the base has none.
    fn draw_frequencies(&self, count: usize) -> Result<Option<Measured>> {
        let dim = self.origin.len();
        let Some(mixture) = self.base.mixture(dim) else {
            return Ok(None);
        };
        let mut random = Random::new(self.run.seed, &format!("frequencies {count}"));
        let mut values = Vec::with_capacity(count * dim);
        for _ in 0..GROUPS {
            self.run.check()?;
            let group = mixture.frequencies(count / GROUPS, dim, &mut random);
            values.extend(group.into_values());
        }
        // The squared amplitudes add up to k(x, x).
        let amplitude = (mixture.peak(dim) / count as f64).sqrt();
        let method = Method::Fourier {
            frequencies: Matrix::new(count, dim, values)?,
            amplitudes: vec![amplitude; count],
            origin: self.origin.clone(),
        };
        self.measure(method).map(Some)
    }

    fn measure(&self, method: Method) -> Result<Measured> {
        let map = FeatureMap {
            base: self.base.clone(),
            method,
        };
        self.validation.measure(map, self.run)
    }

    fn meets_goal(&self, measured: &Measured) -> bool {
        measured.error <= MARGIN * self.goal.error
    }

    /// How many frequencies should meet the goal, as the error falls with the root of their number.
    fn frequencies_needed(&self, fourier: &Measured) -> usize {
        let growth = if self.meets_goal(fourier) {
            1.0
        } else {
            let excess = fourier.expected_error / (MARGIN * self.goal.error);
            (OVERSHOOT * excess.powi(2)).max(LEAST_GROWTH)
        };
        // The cap is far beyond any draw, and keeps the rounding below from overflowing.
        let count = (frequency_count(fourier) as f64 * growth).min(1e9);
        (count as usize).next_multiple_of(FEWEST_FEATURES)
    }

    /// Draws more frequencies than `fourier` has until they meet the goal, or as many as an open
    /// error allows. `None` if exact work is cheaper.
    fn add_frequencies(&self, mut fourier: Measured) -> Result<Option<Measured>> {
        let most = self.goal.most_frequencies();
        while !self.meets_goal(&fourier) {
            let mut needed = self.frequencies_needed(&fourier);
            if !self.goal.is_binding {
                needed = needed.min(most);
            }
            let cost = budget::fourier_cost(self.inputs, self.base, needed);
            if cost > self.goal.exact_cost || needed > most {
                return Ok(None);
            }
            let drawn = frequency_count(&fourier);
            if needed == drawn {
                break;
            }
            let count = needed.min(MOST_GROWTH * drawn);
            finite::afford(self.inputs.len(), 2 * count, self.run)?;
            fourier = self.draw_frequencies(count)?.unwrap_or(fourier);
        }
        Ok(Some(fourier))
    }

    /// The embedding with the `features` that `chosen` gave. Random frequencies are measured again
    /// on those, and if the pilot flattered them, more are drawn for another pass. `None` if exact
    /// work then turns out cheaper.
    fn confirm(&self, mut chosen: Measured, mut features: Matrix) -> Result<Option<Finite>> {
        while matches!(chosen.map.method, Method::Fourier { .. }) {
            chosen.expected_error = accuracy::expected_fourier_error(&features, self.run);
            chosen.error = chosen.error.max(chosen.expected_error);
            let is_largest = frequency_count(&chosen) == self.goal.most_frequencies();
            if chosen.error <= self.goal.error || is_largest {
                break;
            }
            let Some(larger) = self.add_frequencies(chosen)? else {
                return Ok(None);
            };
            features = finite::pass(self.inputs, &[&larger.map], self.run)?.remove(0);
            chosen = larger;
        }
        let errors = Errors {
            allowed: self.goal.error,
            measured: chosen.error,
        };
        Finite::trained(chosen.map, Some(errors), self.inputs, features).map(Some)
    }
}

/// How one base is to be computed.
enum Plan<'a> {
    /// Every pair of atoms is compared.
    Exact,
    /// The base has finitely many features by its nature, so they lose nothing.
    Lossless(FeatureMap),
    /// Drawn features stand in for the base, once their planner has confirmed them.
    Approximate(Measured, Box<Planner<'a>>),
}

impl Plan<'_> {
    fn feature_map(&self) -> Option<&FeatureMap> {
        match self {
            Self::Exact => None,
            Self::Lossless(map) => Some(map),
            Self::Approximate(chosen, _) => Some(&chosen.map),
        }
    }
}

/// The plan for each of `specs`, whose `bases` these are.
fn make_plans<'a>(
    specs: &[Spec],
    bases: &'a [Base],
    inputs: &'a Inputs,
    run: &'a Run,
) -> Result<Vec<Plan<'a>>> {
    // A pilot has to be read from a cohort's files, so none is drawn until a base needs it.
    let mut shared = None;
    let mut plans = Vec::new();
    for (spec, base) in specs.iter().zip(bases) {
        if let Some(map) = FeatureMap::lossless(base, inputs.width())? {
            plans.push(Plan::Lossless(map));
            continue;
        }
        let Some(goal) = Goal::of(spec, base, inputs, run)? else {
            plans.push(Plan::Exact);
            continue;
        };
        let draws = match &mut shared {
            Some(draws) => draws,
            None => shared.insert(SharedDraws::draw(inputs, run)?),
        };
        let planner = Planner {
            base,
            goal,
            inputs,
            validation: Validation::new(&draws.pilot, base, run)?,
            origin: draws.origin.clone(),
            run,
        };
        plans.push(match planner.choose(&mut draws.landmarks)? {
            Some(chosen) => Plan::Approximate(chosen, Box::new(planner)),
            None => Plan::Exact,
        });
    }
    Ok(plans)
}

/// A base that is ready to embed.
struct Fitted {
    base: Base,
    /// `None` if the embedding is exact.
    finite: Option<Finite>,
}

impl Fitted {
    fn into_embedding(self) -> Arc<dyn Embedding> {
        match self.finite {
            Some(finite) => Arc::new(finite),
            None => Arc::new(Exact(self.base)),
        }
    }
}

/// Fits each spec to the training `inputs`. All features come from one pass.
fn fit(specs: &[Spec], inputs: &Inputs, run: &Run) -> Result<Vec<Fitted>> {
    let bases = specs.iter().map(Base::new).collect::<Result<Vec<_>>>()?;
    let planning = run.untracked();
    let plans = make_plans(specs, &bases, inputs, &planning)?;

    let maps: Vec<&FeatureMap> = plans.iter().filter_map(Plan::feature_map).collect();
    let mut features = if maps.is_empty() {
        Vec::new()
    } else {
        finite::pass(inputs, &maps, run)?
    };

    let mut fitted = Vec::new();
    for (base, plan) in bases.iter().zip(plans) {
        let finite = match plan {
            Plan::Exact => None,
            Plan::Lossless(map) => Some(Finite::trained(map, None, inputs, features.remove(0))?),
            Plan::Approximate(chosen, planner) => planner.confirm(chosen, features.remove(0))?,
        };
        let base = base.clone();
        fitted.push(Fitted { base, finite });
    }
    Ok(fitted)
}

/// The embedding of a complete spec.
pub(super) fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let Some(cut) = Cut::of(spec)? else {
        return build_whole(spec, origin);
    };
    let mean = match origin {
        Origin::Training(inputs, run) => build_whole(
            spec,
            Origin::Training(&*blurred::thinned(inputs, cut, run)?, run),
        )?,
        saved => build_whole(spec, saved)?,
    };
    Ok(Arc::new(Blurred { mean, cut }))
}

/// The same without any `size`.
fn build_whole(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let fitted = match origin {
        Origin::Training(inputs, run) => fit(std::slice::from_ref(spec), inputs, run)?.remove(0),
        Origin::Saved(arrays) => {
            let base = Base::new(spec)?;
            let finite = match FeatureMap::restore(&base, arrays)? {
                Some(map) => Some(Finite::restore(map, arrays)?),
                None => None,
            };
            Fitted { base, finite }
        }
    };
    Ok(fitted.into_embedding())
}

/// The embedding of each spec with its images of `inputs`. The specs share their passes.
pub(super) fn sweep(specs: &[Spec], inputs: &Inputs, run: &Run) -> Result<Option<Swept>> {
    if Cut::of(&specs[0])?.is_some() {
        return Ok(None);
    }
    let fitted = fit(specs, inputs, run)?;
    let exact_bases: Vec<&Base> = fitted
        .iter()
        .filter(|candidate| candidate.finite.is_none())
        .map(|candidate| &candidate.base)
        .collect();
    // If there was a pass for features, it has filled the progress bar already.
    let run = if exact_bases.len() == specs.len() {
        run.clone()
    } else {
        run.untracked()
    };
    let mut exact_images = exact_images(&exact_bases, inputs, &run)?;

    let mut swept = Vec::new();
    for candidate in fitted {
        let images = match &candidate.finite {
            Some(finite) => finite.images(inputs, None, &run)?,
            None => exact_images.remove(0),
        };
        swept.push((candidate.into_embedding(), images));
    }
    Ok(Some(swept))
}

/// The exact images of `inputs` under each base. Bases of one binning have the same atoms, so they
/// are computed together.
fn exact_images(bases: &[&Base], inputs: &Inputs, run: &Run) -> Result<Vec<Embedded<'static>>> {
    let mut images = Vec::new();
    for group in bases.chunk_by(|a, b| a.binning == b.binning) {
        let step = run.steps(images.len()..images.len() + group.len(), bases.len());
        images.extend(exact::images(inputs, None, group, &step)?);
    }
    Ok(images)
}
