//! Embeddings of histograms on shared bins, which compare the masses bin by bin.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::data::{Histograms, Inputs, Kind, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::spec::Grid;
use crate::{Claim, Error, Result, Run, Spec, Verdict, parallel};

pub(super) const HELLINGER: Entry = Entry {
    name: "hellinger",
    kinds: &[Kind::Histogram],
    keys: &[],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |_, _| Ok(Arc::new(Binwise::Hellinger)),
    sweep: None,
};

pub(super) const CHI_SQUARED: Entry = Entry {
    name: "chi-squared",
    build: |_, _| Ok(Arc::new(Binwise::ChiSquared)),
    ..HELLINGER
};

/// Edges that differ by this share of a bin's width, or less, differ by rounding alone.
const ROUNDING: f64 = 1e-6;

/// Some sets of histograms on one list of bins. A histogram may leave out bins that are empty.
struct Aligned {
    /// For each set, the place in the list of each of its bins.
    places: Vec<Vec<usize>>,
    /// For each set, a row of masses for each histogram.
    masses: Vec<Matrix>,
}

/// Numbers the distinct intervals along one axis, and finds two that overlap if there are any.
fn number(intervals: &[[f64; 2]]) -> (Vec<usize>, Option<[[f64; 2]; 2]>) {
    let mut order: Vec<usize> = (0..intervals.len()).collect();
    let middle = |bin: usize| intervals[bin][0].midpoint(intervals[bin][1]);
    order.par_sort_unstable_by(|&a, &b| {
        middle(a)
            .total_cmp(&middle(b))
            .then(intervals[a][0].total_cmp(&intervals[b][0]))
    });
    let (mut numbers, mut overlap) = (vec![0; intervals.len()], None);
    for pair in order.windows(2) {
        let (a, b) = (intervals[pair[0]], intervals[pair[1]]);
        let slack = ROUNDING * (a[1] - a[0]).max(b[1] - b[0]);
        let same = (a[0] - b[0]).abs() <= slack && (a[1] - b[1]).abs() <= slack;
        numbers[pair[1]] = numbers[pair[0]] + usize::from(!same);
        overlap = overlap.or((!same && b[0] < a[1] - slack).then_some([a, b]));
    }
    (numbers, overlap)
}

enum Binwise {
    /// t = Σ √(pq).
    Hellinger,
    /// t = Σ 2pq/(p + q).
    ChiSquared,
}

fn harmonic(p: f64, q: f64) -> f64 {
    2.0 * p * q / (p + q + f64::MIN_POSITIVE)
}

impl Binwise {
    fn histograms<'a>(&self, inputs: &'a Inputs) -> Result<&'a Histograms> {
        let Inputs::Histograms(histograms) = inputs else {
            let (name, kind) = (self.spec(), inputs.kind());
            return Err(Error::data(format!(
                "`{name}` needs histograms, but this is {kind} data; bin it, or use `mean`"
            )));
        };
        Ok(histograms)
    }

    fn align(&self, inputs: &[&Inputs], run: &Run) -> Result<Aligned> {
        inputs
            .iter()
            .try_for_each(|set| super::check_width(inputs[0].width(), set))?;
        let sets = inputs
            .iter()
            .map(|set| self.histograms(set))
            .collect::<Result<Vec<_>>>()?;
        let bins = || {
            sets.iter()
                .flat_map(|set| set.centres().points().iter().zip(set.widths().iter()))
        };
        let (mut places, mut overlap, mut count) = (vec![0; bins().count()], None, 0);
        for axis in 0..inputs[0].width() {
            let ends = |(centre, width): (&[f64], &[f64])| {
                [-0.5, 0.5].map(|side| centre[axis] + side * width[axis])
            };
            let ((numbers, own), mut known) = (
                number(&bins().map(ends).collect::<Vec<_>>()),
                FxHashMap::default(),
            );
            for (place, number) in places.iter_mut().zip(numbers) {
                let next = known.len();
                *place = *known.entry((*place, number)).or_insert(next);
            }
            (overlap, count) = (overlap.or(own), known.len());
        }
        // Bins that are no grid, such as the cells of a tree, are shared if every histogram lists them all.
        let complete = sets
            .iter()
            .all(|set| set.widths().rows() == count * set.centres().len());
        if let Some([a, b]) = overlap.filter(|_| !complete) {
            return Err(Error::data(format!(
                "`{}` needs all histograms on the same bins, but {a:?} and {b:?} overlap; rebin them, or use `mean`, \
                 which takes any bins",
                self.spec()
            )));
        }
        let examples: usize = inputs.iter().map(|set| set.len()).sum();
        run.afford(
            20.0 * examples as f64 * count as f64,
            &format!("a table of {count} bins"),
            "use wider bins",
        )?;
        let mut aligned = Aligned {
            places: Vec::new(),
            masses: Vec::new(),
        };
        for bags in sets.iter().map(|set| set.centres()) {
            let (own, masses) = (
                places.drain(..bags.points().rows()).collect::<Vec<_>>(),
                bags.masses(),
            );
            let mut table = Matrix::zeros(bags.len(), count);
            (0..bags.len()).for_each(|i| {
                bags.range(i)
                    .for_each(|bin| table.row_mut(i)[own[bin]] += masses[bin])
            });
            aligned.places.push(own);
            aligned.masses.push(table);
        }
        Ok(aligned)
    }
}

impl Embedding for Binwise {
    fn spec(&self) -> Spec {
        Spec::new(if matches!(self, Self::Hellinger) {
            HELLINGER.name
        } else {
            CHI_SQUARED.name
        })
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let mut masses = self
            .align(&[rows].into_iter().chain(columns).collect::<Vec<_>>(), run)?
            .masses;
        if let Self::Hellinger = self {
            masses
                .iter_mut()
                .flat_map(Matrix::values_mut)
                .for_each(|mass| *mass = mass.sqrt());
            return Embedded::dense(masses.remove(0), masses.pop());
        }
        let cost = 5.0 + masses[0].columns() as f64;
        let mut lists: Vec<Vec<Vec<f64>>> = masses
            .iter()
            .map(|set| set.iter().map(<[f64]>::to_vec).collect())
            .collect();
        let product =
            |p: &Vec<f64>, q: &Vec<f64>| p.iter().zip(q).map(|(&p, &q)| harmonic(p, q)).sum();
        Embedded::pairwise_costing(lists.remove(0), lists.pop(), product, cost, run)
    }

    fn injective(&self, _: bool) -> Claim {
        Claim::new(
            Verdict::Yes,
            format!(
                "`{}` is injective on histograms with shared bins",
                self.spec()
            ),
        )
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let (Aligned { places, masses }, bags) = (
            self.align(&[rows, new], run)?,
            self.histograms(new)?.centres(),
        );
        let shares = bags.masses();
        let example = |j: usize| {
            let (own, mut products) = (masses[1].row(j), vec![0.0; masses[1].columns()]);
            for (other, weight) in masses[0].iter().chain([own]).zip(directions.row(j)) {
                let terms = products.iter_mut().zip(own.iter().zip(other));
                match self {
                    Self::Hellinger => {
                        terms.for_each(|(product, (p, q))| *product += weight * (p * q).sqrt())
                    }
                    Self::ChiSquared => {
                        terms.for_each(|(product, (&p, &q))| *product += weight * harmonic(p, q))
                    }
                }
            }
            // A bin that is listed twice is split by its counts.
            let piece = |bin: usize| {
                let (share, place) = (shares[bin], places[1][bin]);
                Piece::new(
                    share,
                    if share > 0.0 {
                        products[place] * share / own[place]
                    } else {
                        0.0
                    },
                )
            };
            run.check().map(|()| bags.range(j).map(piece).collect())
        };
        parallel::try_map(0..bags.len(), example)
    }
}
