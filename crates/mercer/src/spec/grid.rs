//! The candidates that a spec leaves open.
//!
//! A [`Grid`] has an axis for each open parameter, with its values in order from smooth models to
//! rough ones. One value on each axis is the *usual* one, which serves when nothing can be
//! searched. A search begins with a few values around it, and may climb along an axis from there.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::Spec;
use crate::sort;

/// A number to three digits, as short text. Candidates are rounded so that a chosen spec is
/// pleasant to paste.
pub(crate) fn tidy(value: f64) -> String {
    // An infinite value would be no valid parameter.
    let finite = value.clamp(-1e300, 1e300);
    let rounded: f64 = format!("{finite:.2e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// The geometric series `unit · factor^rung`. Higher rungs give rougher models.
pub(crate) struct Ladder {
    /// Rung 0, which is the usual value.
    pub(crate) unit: f64,
    /// Below 1 for a parameter whose smaller values give rougher models.
    pub(crate) factor: f64,
    /// The rungs that are tried first.
    pub(crate) start: RangeInclusive<i32>,
    /// The rungs that the search may climb to when its best lies on an edge.
    pub(crate) reach: RangeInclusive<i32>,
}

impl Ladder {
    /// The value of each rung within reach.
    fn values(&self) -> Vec<String> {
        // Constant or huge data can give a unit of 0 or infinity.
        let unit = if self.unit.is_normal() {
            self.unit
        } else {
            1.0
        };
        let value = |rung| tidy(unit * self.factor.powi(rung));
        self.reach.clone().map(value).collect()
    }

    /// Where a rung is among the [`values`](Self::values).
    fn index(&self, rung: i32) -> usize {
        (rung - self.reach.start()) as usize
    }

    /// Puts the user's `values` in the order of the rungs.
    fn sort(&self, values: &mut [String]) {
        let height = |text: &String| text.parse::<f64>().unwrap_or(0.0) * (self.factor - 1.0);
        sort::by_value(values, height);
    }
}

/// One open parameter.
#[derive(Clone, Debug)]
struct Axis {
    /// The term of a sum or product that has this parameter.
    term: Option<usize>,
    key: String,
    /// From smooth to rough.
    values: Vec<String>,
    /// The indices of the values that are tried first.
    start: RangeInclusive<usize>,
    /// The index of the usual value.
    usual: usize,
    /// Whether the user listed the values.
    is_listed: bool,
}

/// A spec with some parameters open. A point of the grid is an index for each axis.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    spec: Spec,
    axes: Vec<Axis>,
    /// Added to the roughness of every point, to rank this grid among alternatives.
    extra_roughness: f64,
}

impl Grid {
    /// The user's single values are fixed, and their lists are axes.
    pub(crate) fn new(spec: &Spec) -> Self {
        let mut axes = Vec::new();
        for parameter in spec.parameters.iter().filter(|given| given.is_list()) {
            axes.push(Axis {
                term: None,
                key: parameter.key.clone(),
                values: parameter.values.clone(),
                start: 0..=parameter.values.len() - 1,
                usual: 0,
                is_listed: true,
            });
        }
        Self {
            spec: spec.clone(),
            axes,
            extra_roughness: 0.0,
        }
    }

    /// The grid of `name(A;B)`. Only the first term starts wide, as the starting points multiply;
    /// the search climbs along the others' ladders.
    pub(crate) fn combine(name: &str, terms: Vec<Grid>) -> Self {
        let mut specs = Vec::new();
        let mut axes = Vec::new();
        let mut extra_roughness = 0.0;
        for (term, grid) in terms.into_iter().enumerate() {
            for mut axis in grid.axes {
                axis.term = Some(term);
                if term > 0 && !axis.is_listed {
                    axis.start = axis.usual..=axis.usual;
                }
                axes.push(axis);
            }
            specs.push(grid.spec);
            extra_roughness += grid.extra_roughness;
        }
        Self {
            spec: Spec::combine(name, specs),
            axes,
            extra_roughness,
        }
    }

    /// Fixes `key` at `value`, unless the user gave it.
    pub(crate) fn default(mut self, key: &str, value: impl Display) -> Self {
        if self.spec.get(key).is_none() {
            self.spec.set(key, value.to_string());
        }
        self
    }

    /// Searches `key` over `values`, from smooth to rough, unless the user gave it. `start` indexes
    /// those tried first, and `usual` the one that serves when nothing can be searched.
    pub(crate) fn choices<V: ToString>(
        mut self,
        key: &str,
        values: &[V],
        start: RangeInclusive<usize>,
        usual: usize,
    ) -> Self {
        if self.spec.get(key).is_none() {
            let values: Vec<String> = values.iter().map(V::to_string).collect();
            self.spec.set(key, values[usual].clone());
            self.axes.push(Axis {
                term: None,
                key: key.to_owned(),
                values,
                start,
                usual,
                is_listed: false,
            });
        }
        self
    }

    /// Searches `key` along `ladder`, unless the user gave it. A list of theirs takes the ladder's
    /// direction, and its position among the axes.
    pub(crate) fn ladder(mut self, key: &str, ladder: Ladder) -> Self {
        if let Some(index) = self.axes.iter().position(|axis| axis.key == key) {
            let mut listed = self.axes.remove(index);
            ladder.sort(&mut listed.values);
            self.axes.push(listed);
        }
        let start = ladder.index(*ladder.start.start())..=ladder.index(*ladder.start.end());
        self.choices(key, &ladder.values(), start, ladder.index(0))
    }

    /// Ranks this grid as that many rungs rougher than its alternatives. A negative number makes it
    /// smoother.
    pub(crate) fn rougher(mut self, rungs: f64) -> Self {
        self.extra_roughness += rungs;
        self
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
        let mut points = vec![Vec::new()];
        for axis in &self.axes {
            let mut longer = Vec::new();
            for point in &points {
                for index in axis.start.clone() {
                    longer.push([&point[..], &[index]].concat());
                }
            }
            points = longer;
        }
        points
    }

    /// The candidate that serves when nothing can be searched.
    pub(crate) fn usual(&self) -> Spec {
        let point: Vec<usize> = self.axes.iter().map(|axis| axis.usual).collect();
        self.at(&point)
    }

    /// The candidate at `point`.
    pub(crate) fn at(&self, point: &[usize]) -> Spec {
        let mut spec = self.spec.clone();
        for (axis, &index) in self.axes.iter().zip(point) {
            let owner = match axis.term {
                Some(term) => &mut spec.terms[term],
                None => &mut spec,
            };
            owner.set(&axis.key, axis.values[index].clone());
        }
        spec
    }

    /// How many rungs rougher than usual the candidate at `point` is. It is negative if smoother.
    pub(crate) fn roughness(&self, point: &[usize]) -> f64 {
        let mut roughness = self.extra_roughness;
        for (axis, &index) in self.axes.iter().zip(point) {
            roughness = roughness + index as f64 - axis.usual as f64;
        }
        roughness
    }

    /// How many rungs from the usual values the candidate at `point` is, in either direction. The
    /// values that the user listed all count as usual.
    pub(crate) fn steps_from_usual(&self, point: &[usize]) -> f64 {
        let mut rungs = 0;
        for (axis, &index) in self.axes.iter().zip(point) {
            if !axis.is_listed {
                rungs += index.abs_diff(axis.usual);
            }
        }
        self.extra_roughness.max(0.0) + rungs as f64
    }
}
