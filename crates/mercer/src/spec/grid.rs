//! The candidates that a spec leaves open.

use std::ops::RangeInclusive;

use super::Spec;

/// A number to three digits, as short text. Candidates are rounded so that a chosen spec is pleasant to paste.
pub(crate) fn tidy(value: f64) -> String {
    let rounded: f64 = format!("{:.2e}", value.clamp(-1e300, 1e300))
        .parse()
        .unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The values `unit · factor^rung`. Higher rungs give rougher models.
pub(crate) struct Ladder {
    /// Rung 0, which also serves when nothing can be searched.
    pub(crate) unit: f64,
    pub(crate) factor: f64,
    /// The rungs that are tried first.
    pub(crate) start: RangeInclusive<i32>,
    /// The rungs that the search may climb to when its best lies on an edge.
    pub(crate) reach: RangeInclusive<i32>,
}

/// One open parameter.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    /// The term of a sum or product that has this parameter.
    term: Option<usize>,
    key: String,
    /// From smooth to rough.
    values: Vec<String>,
    start: RangeInclusive<usize>,
    usual: usize,
    /// Whether the values are the user's.
    listed: bool,
}

/// A spec with some parameters open. A point of the grid is an index for each axis.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    spec: Spec,
    axes: Vec<Axis>,
    /// Added to the roughness of every point, to rank this grid among alternatives.
    offset: f64,
}

impl Grid {
    /// The user's single values are fixed, and their lists are axes.
    pub(crate) fn new(spec: &Spec) -> Self {
        let lists = spec
            .parameters
            .iter()
            .filter(|parameter| parameter.1.len() > 1);
        let axis = |(key, values): &(String, Vec<String>)| Axis {
            term: None,
            key: key.clone(),
            values: values.clone(),
            start: 0..=values.len() - 1,
            usual: 0,
            listed: true,
        };
        Self {
            spec: spec.clone(),
            axes: lists.map(axis).collect(),
            offset: 0.0,
        }
    }

    /// The grid of `name(A;B)`. Only the first term starts wide; the search climbs along the others' ladders.
    pub(crate) fn combine(name: &str, terms: Vec<Grid>) -> Self {
        let mut axes = Vec::new();
        for (term, grid) in terms.iter().enumerate() {
            axes.extend(grid.axes.iter().map(|axis| {
                let start = if term == 0 || axis.listed {
                    axis.start.clone()
                } else {
                    axis.usual..=axis.usual
                };
                Axis {
                    term: Some(term),
                    start,
                    ..axis.clone()
                }
            }));
        }
        let offset = terms.iter().map(|grid| grid.offset).sum();
        Self {
            spec: Spec::combine(name, terms.into_iter().map(|grid| grid.spec).collect()),
            axes,
            offset,
        }
    }

    /// Fixes `key` at `value`, unless the user gave it.
    pub(crate) fn default(mut self, key: &str, value: impl std::fmt::Display) -> Self {
        if self.spec.get(key).is_none() {
            self.spec = self.spec.with(key, value);
        }
        self
    }

    /// Searches `key` over `values`, from smooth to rough, unless the user gave it. `start` indexes those tried
    /// first, and `usual` the one that serves when nothing can be searched.
    pub(crate) fn choices<V: ToString>(
        mut self,
        key: &str,
        values: &[V],
        start: RangeInclusive<usize>,
        usual: usize,
    ) -> Self {
        if self.spec.get(key).is_none() {
            let values: Vec<String> = values.iter().map(V::to_string).collect();
            self.spec = self.spec.with(key, &values[usual]);
            self.axes.push(Axis {
                term: None,
                key: key.to_owned(),
                values,
                start,
                usual,
                listed: false,
            });
        }
        self
    }

    /// Searches `key` along `ladder`, unless the user gave it. A list of theirs is put in the ladder's direction.
    pub(crate) fn ladder(mut self, key: &str, ladder: Ladder) -> Self {
        if let Some(place) = self.axes.iter().position(|axis| axis.key == key) {
            let mut axis = self.axes.remove(place);
            let height = |text: &String| text.parse::<f64>().unwrap_or(0.0) * (ladder.factor - 1.0);
            axis.values.sort_by(|a, b| height(a).total_cmp(&height(b)));
            self.axes.push(axis);
        }
        let unit = if ladder.unit.is_normal() {
            ladder.unit
        } else {
            1.0
        };
        let values: Vec<String> = ladder
            .reach
            .clone()
            .map(|rung| tidy(unit * ladder.factor.powi(rung)))
            .collect();
        let place = |rung: i32| (rung - ladder.reach.start()) as usize;
        self.choices(
            key,
            &values,
            place(*ladder.start.start())..=place(*ladder.start.end()),
            place(0),
        )
    }

    /// Ranks this grid as that many rungs rougher than its alternatives; a negative number makes it smoother.
    pub(crate) fn rougher(self, rungs: f64) -> Self {
        Self {
            offset: self.offset + rungs,
            ..self
        }
    }

    /// Whether there is nothing to search.
    pub(crate) fn is_fixed(&self) -> bool {
        self.axes.iter().all(|axis| axis.values.len() == 1)
    }

    /// The number of values on each axis.
    pub(crate) fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.values.len()).collect()
    }

    /// The points to try first. The last axis varies fastest.
    pub(crate) fn start(&self) -> Vec<Vec<usize>> {
        self.axes.iter().fold(vec![Vec::new()], |points, axis| {
            points
                .iter()
                .flat_map(|point| {
                    axis.start
                        .clone()
                        .map(move |index| [point, &[index][..]].concat())
                })
                .collect()
        })
    }

    /// The candidate that serves when nothing can be searched.
    pub(crate) fn usual(&self) -> Spec {
        self.at(&self.axes.iter().map(|axis| axis.usual).collect::<Vec<_>>())
    }

    /// The candidate at `point`.
    pub(crate) fn at(&self, point: &[usize]) -> Spec {
        let mut spec = self.spec.clone();
        for (axis, &index) in self.axes.iter().zip(point) {
            let owner = match axis.term {
                Some(term) => &mut spec.terms[term],
                None => &mut spec,
            };
            *owner = owner.clone().with(&axis.key, &axis.values[index]);
        }
        spec
    }

    /// How many rungs rougher than usual the candidate at `point` is.
    pub(crate) fn roughness(&self, point: &[usize]) -> f64 {
        self.axes
            .iter()
            .zip(point)
            .fold(self.offset, |sum, (axis, &index)| {
                sum + index as f64 - axis.usual as f64
            })
    }

    /// How many rungs from the usual values the candidate at `point` is. No value that the user listed is odd.
    pub(crate) fn oddness(&self, point: &[usize]) -> f64 {
        let steps = self
            .axes
            .iter()
            .zip(point)
            .filter(|pair| !pair.0.listed)
            .map(|(axis, index)| index.abs_diff(axis.usual));
        self.offset.max(0.0) + steps.sum::<usize>() as f64
    }
}
