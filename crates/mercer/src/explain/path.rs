//! The integral of the score's gradient along the line from the mean embedding m to an example x.
//!
//! The line is cut into steps. Over each, a kernel's derivative is its divided difference, and the gradient of its
//! argument, which is linear along the line, is taken at the middle. The steps then telescope, so the contributions add
//! up exactly however few the steps are, and no kernel needs a derivative of its own.

use std::borrow::Cow;

use super::{Explained, SIMILAR};
use crate::data::{Inputs, Matrix};
use crate::gram::{self, Measure};
use crate::kernel::{Formula, Kernel};
use crate::learner::{Expansion, Function};
use crate::{Model, Precision, Result, Run, parallel};

const STEPS: usize = 24;

/// Inner products in one term of the embedding, or summed over several.
#[derive(Clone, Default)]
struct Products {
    /// ‖sᵢ‖², ⟨sᵢ, m⟩ and ⟨sᵢ, x⟩ for each stored example sᵢ.
    stored: Vec<[f64; 3]>,
    /// ‖m‖², ⟨m, x⟩ and ‖x‖².
    ends: [f64; 3],
}

impl Products {
    /// The kernel's argument between each stored example and m + τ(x − m).
    fn arguments(&self, formula: &Formula, tau: f64) -> Vec<f64> {
        let [mm, mx, xx] = self.ends;
        let own = (1.0 - tau).powi(2) * mm + 2.0 * tau * (1.0 - tau) * mx + tau * tau * xx;
        let argument = |&[ss, sm, sx]: &[f64; 3]| match (formula.measure, sm + tau * (sx - sm)) {
            (Measure::Dot, product) => product,
            (_, product) => ss + own - 2.0 * product,
        };
        self.stored.iter().map(argument).collect()
    }
}

/// The vector Σ storedᵢ·sᵢ + mean·m + own·x.
#[derive(Clone)]
struct Direction {
    stored: Vec<f64>,
    mean: f64,
    own: f64,
}

/// One term of the embedding, with the examples that the model stores.
struct Stored<'a> {
    rows: Cow<'a, Inputs>,
    /// What each stored example's image is multiplied by.
    factors: Vec<f64>,
    /// All but those with x.
    products: Products,
    /// Its place in [`Line::inputs`].
    input: usize,
}

pub(super) struct Line<'a> {
    model: &'a Model,
    terms: Vec<Stored<'a>>,
    pub(super) inputs: Vec<String>,
}

/// What the image of an example with this squared norm is multiplied by.
fn factor(term: &crate::embedding::Term, norm: f64) -> f64 {
    term.weight.sqrt()
        / if term.normalize && norm > 0.0 {
            norm.sqrt()
        } else {
            1.0
        }
}

impl<'a> Line<'a> {
    pub(super) fn new(model: &'a Model, run: &Run) -> Result<Self> {
        let (reference, mut line) = (
            &model.history.reference,
            Self {
                model,
                terms: Vec::new(),
                inputs: Vec::new(),
            },
        );
        for (place, (term, kept)) in model
            .encoder
            .composite
            .terms
            .iter()
            .zip(&model.encoder.kept)
            .enumerate()
        {
            let rows = reference
                .others
                .get(place)
                .map_or(Ok(Cow::Borrowed(kept)), |others| {
                    kept.chain(others).map(Cow::Owned)
                })?;
            let embedded = term.embedding.embed(&rows, None, run)?;
            let (norms, all): (_, Vec<usize>) = (embedded.norms().0, (0..rows.len()).collect());
            let factors: Vec<f64> = norms.iter().map(|&norm| factor(term, norm)).collect();
            let mean = Expansion(vec![Function::new(
                all.iter().map(|&i| (i, reference.masses[i] * factors[i])),
                0.0,
            )]);
            let with_mean = mean.evaluate(
                &*embedded.measure(Measure::Dot, Precision::Double),
                &all,
                run,
            )?;
            let stored: Vec<_> = all
                .iter()
                .map(|&i| {
                    [
                        norms[i] * factors[i].powi(2),
                        with_mean.row(i)[0] * factors[i],
                        0.0,
                    ]
                })
                .collect();
            let ends = [
                stored
                    .iter()
                    .zip(&reference.masses)
                    .map(|(own, mass)| own[1] * mass)
                    .sum(),
                0.0,
                0.0,
            ];
            let name = term.spec.get("input").unwrap_or_default().to_owned();
            let input = line
                .inputs
                .iter()
                .position(|known| *known == name)
                .unwrap_or(line.inputs.len());
            line.inputs
                .extend((input == line.inputs.len()).then_some(name));
            drop(embedded);
            line.terms.push(Stored {
                rows,
                factors,
                products: Products { stored, ends },
                input,
            });
        }
        Ok(line)
    }

    /// The terms of the embedding that a term of the kernel sees.
    fn seen(&self, input: Option<&str>) -> impl Iterator<Item = usize> {
        (0..self.terms.len()).filter(move |&term| {
            input.is_none_or(|input| self.inputs[self.terms[term].input] == input)
        })
    }

    /// Explains prepared examples, whose scores weigh the model's functions by `blends`. Class and score are left open.
    pub(super) fn explain(
        &self,
        inputs: &Inputs,
        blends: &[Vec<f64>],
        run: &Run,
    ) -> Result<Vec<Explained>> {
        let (composite, masses) = (
            &self.model.encoder.composite,
            &self.model.history.reference.masses,
        );
        let (rows, columns): (Vec<usize>, Vec<usize>) =
            ((0..masses.len()).collect(), (0..inputs.len()).collect());
        let mut raw = Vec::new();
        for (term, stored) in composite.terms.iter().zip(&self.terms) {
            let embedded = term
                .embedding
                .embed(&stored.rows, Some(term.input(inputs)?), run)?;
            let products = gram::block(
                &*embedded.measure(Measure::Dot, Precision::Double),
                &rows,
                &columns,
                run,
            )?;
            raw.push((products, embedded.norms().1));
        }
        let products = |j: usize, term: usize| {
            let (stored, own) = (
                &self.terms[term],
                factor(&composite.terms[term], raw[term].1[j]),
            );
            let mut products = stored.products.clone();
            products
                .stored
                .iter_mut()
                .enumerate()
                .for_each(|(i, out)| out[2] = raw[term].0.row(i)[j] * stored.factors[i] * own);
            products.ends[1] = products
                .stored
                .iter()
                .zip(masses)
                .map(|(own, mass)| own[2] * mass)
                .sum();
            products.ends[2] = raw[term].1[j] * own * own;
            products
        };
        let integrate = |&j: &usize| {
            let products: Vec<Products> = (0..self.terms.len())
                .map(|term| products(j, term))
                .collect();
            let (directions, explained) = self.integrate(&products, &blends[j])?;
            let with_mean = |(v, own): (&Direction, &Products)| {
                v.stored
                    .iter()
                    .zip(&own.stored)
                    .map(|(a, s)| a * s[1])
                    .sum::<f64>()
                    + v.mean * own.ends[0]
                    + v.own * own.ends[1]
            };
            let offsets: Vec<f64> = directions.iter().zip(&products).map(with_mean).collect();
            run.check().map(|()| ((directions, offsets), explained))
        };
        let (paths, mut explained): (Vec<_>, Vec<Explained>) =
            parallel::try_map(columns.iter(), integrate)?
                .into_iter()
                .unzip();
        for (place, (term, stored)) in composite.terms.iter().zip(&self.terms).enumerate() {
            let (new, own) = (term.input(inputs)?, |j: usize| {
                factor(term, raw[place].1[j])
            });
            let directions = Matrix::from_fn(columns.len(), rows.len() + 1, |j, i| {
                match (&paths[j].0[place], masses.get(i)) {
                    (v, Some(mass)) => (v.stored[i] + v.mean * mass) * stored.factors[i],
                    (v, None) => v.own * own(j),
                }
            });
            let mean: Vec<f64> = masses
                .iter()
                .zip(&stored.factors)
                .map(|(mass, factor)| mass * factor)
                .collect();
            let references =
                term.embedding
                    .reference_pieces(&stored.rows, &mean, new, &directions, run)?;
            for (j, pieces) in term
                .embedding
                .pieces(&stored.rows, new, &directions, run)?
                .into_iter()
                .enumerate()
            {
                let contributions = &mut explained[j].contributions[stored.input];
                contributions.resize(pieces.len().max(contributions.len()), 0.0);
                for (k, (total, piece)) in contributions.iter_mut().zip(pieces).enumerate() {
                    *total += piece.product * own(j)
                        - references
                            .as_ref()
                            .map_or(piece.share * paths[j].1[place], |all| all[j][k]);
                }
            }
        }
        Ok(explained)
    }

    /// The integrated gradient in each term of the embedding, with what else the line tells of the example.
    fn integrate(
        &self,
        products: &[Products],
        blend: &[f64],
    ) -> Result<(Vec<Direction>, Explained)> {
        let (kernel, count) = (&self.model.encoder.kernel, products[0].stored.len());
        let (mut alphas, mut bias) = (vec![0.0; count], 0.0);
        for (function, weight) in self
            .model
            .expansion
            .0
            .iter()
            .zip(blend)
            .filter(|pair| *pair.1 != 0.0)
        {
            function
                .terms
                .iter()
                .for_each(|&(i, alpha)| alphas[i] += weight * alpha);
            bias += weight * function.bias;
        }
        let sum = |input| {
            let mut total = Products {
                stored: vec![[0.0; 3]; count],
                ends: [0.0; 3],
            };
            for own in self.seen(input).map(|term| &products[term]) {
                let totals = total.stored.iter_mut().flatten().chain(&mut total.ends);
                totals
                    .zip(own.stored.iter().flatten().chain(&own.ends))
                    .for_each(|(total, own)| *total += own);
            }
            total
        };
        let totals: Vec<Products> = Kernel::inputs(&kernel.spec).map(sum).collect();
        let weights = kernel
            .spec
            .leaves()
            .iter()
            .map(|term| term.value_or("weight", 1.0))
            .collect::<Result<Vec<f64>>>()?;
        let multiply = kernel.spec.name() == "product";
        let join = |value: &dyn Fn(usize) -> f64| {
            let values = weights
                .iter()
                .enumerate()
                .map(|(term, weight)| weight * value(term));
            if multiply {
                values.product::<f64>()
            } else {
                values.sum()
            }
        };
        // For each term of the kernel, its arguments and its values.
        let at = |tau: f64| -> Vec<(Vec<f64>, Vec<f64>)> {
            let term = |(formula, total): (&Formula, &Products)| {
                let arguments = total.arguments(formula, tau);
                let mut values = arguments.clone();
                formula.function.map(&mut values);
                (arguments, values)
            };
            kernel.terms.iter().zip(&totals).map(term).collect()
        };
        let (mut before, zero) = (
            at(0.0),
            Direction {
                stored: vec![0.0; count],
                mean: 0.0,
                own: 0.0,
            },
        );
        let reference = bias
            + (0..count)
                .map(|i| alphas[i] * join(&|term| before[term].1[i]))
                .sum::<f64>();
        let mut directions = vec![zero; self.terms.len()];
        for step in 0..STEPS {
            let (after, middle) = (
                at((step + 1) as f64 / STEPS as f64),
                (step as f64 + 0.5) / STEPS as f64,
            );
            for (term, (formula, input)) in kernel
                .terms
                .iter()
                .zip(Kernel::inputs(&kernel.spec))
                .enumerate()
            {
                let pull = |i: usize| {
                    let (from, change) = (before[term].0[i], after[term].0[i] - before[term].0[i]);
                    let least =
                        1e-9 * (totals[term].stored[i][0] + totals[term].ends[0]).max(1e-290);
                    let slope = if change.abs() > least {
                        (after[term].1[i] - before[term].1[i]) / change
                    } else {
                        (formula.function.at(from + least) - before[term].1[i]) / least
                    };
                    // A product changes one factor at a time, so the earlier ones have already moved.
                    let others = (0..weights.len()).filter(|&other| multiply && other != term);
                    let others: f64 = others
                        .map(|other| if other < term { &after } else { &before }[other].1[i])
                        .product();
                    alphas[i] * weights[term] * others * slope / STEPS as f64
                };
                let pulls: Vec<f64> = (0..count)
                    .map(|i| if alphas[i] == 0.0 { 0.0 } else { pull(i) })
                    .collect();
                // The gradient of ⟨s, z⟩ is s, and that of ‖s − z‖² is 2z − 2s.
                let (on_stored, on_point) = if formula.measure == Measure::Dot {
                    (1.0, 0.0)
                } else {
                    (-2.0, 2.0 * pulls.iter().sum::<f64>())
                };
                for seen in self.seen(input) {
                    let direction = &mut directions[seen];
                    direction
                        .stored
                        .iter_mut()
                        .zip(&pulls)
                        .for_each(|(total, pull)| *total += on_stored * pull);
                    direction.mean += on_point * (1.0 - middle);
                    direction.own += on_point * middle;
                }
            }
            before = after;
        }
        let itself = |norm: &dyn Fn(usize) -> f64| {
            join(&|term| {
                kernel.terms[term]
                    .function
                    .at(if kernel.terms[term].measure == Measure::Dot {
                        norm(term)
                    } else {
                        0.0
                    })
            })
        };
        let own = itself(&|term| totals[term].ends[2]);
        let cosine = |i: usize| {
            join(&|term| before[term].1[i])
                / (own * itself(&|term| totals[term].stored[i][0])).sqrt()
        };
        let mut cosines: Vec<(usize, f64)> = (0..count)
            .map(|i| (i, cosine(i)))
            .filter(|pair| pair.1.is_finite())
            .collect();
        cosines.sort_by(|a, b| b.1.total_cmp(&a.1));
        let similar = cosines
            .iter()
            .take(SIMILAR)
            .map(|&(i, cosine)| (self.model.history.reference.ids[i].clone(), cosine))
            .collect();
        Ok((
            directions,
            Explained {
                class: None,
                score: 0.0,
                reference,
                contributions: vec![Vec::new(); self.inputs.len()],
                similar,
            },
        ))
    }
}
