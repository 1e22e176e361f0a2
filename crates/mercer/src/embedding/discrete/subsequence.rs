//! The gap-weighted subsequence kernel of Lodhi and others.
//!
//! Each occurrence of a subsequence of `k` characters weighs decay^(its span), counted from its first character to its
//! last. Over a small alphabet the features are listed. Otherwise each pair of strings takes k·|x|·|y| steps.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::letters::{self, Profile};
use super::spectrum::SPECTRUM;
use super::{Item, shares};
use crate::data::{Inputs, Matrix};
use crate::embedding::{Embedded, Embedding, Entry, Piece};
use crate::error::ensure;
use crate::spec::Domain;
use crate::{Claim, Result, Run, Spec};

/// The most features that are listed.
const LISTED: f64 = 8192.0;

pub(super) const SUBSEQUENCE: Entry = Entry {
    name: "subsequence",
    keys: &[("k", Domain::Count(1, 20)), ("decay", Domain::Fraction)],
    grids: |spec, inputs, _| {
        let usual = Profile::of(String::all(inputs)?).telling_length().min(5);
        Ok(vec![letters::lengths(spec, usual, 1, 1).choices(
            "decay",
            &[0.9, 0.7, 0.5, 0.25],
            2..=2,
            2,
        )])
    },
    build: |spec, _| {
        let (k, decay): (usize, f64) = (spec.value("k")?, spec.value("decay")?);
        ensure!(decay.powi(2 * k as i32) > 1e-250, usage: "the weights of `{spec}` are too small to hold; raise `decay`");
        Ok(Arc::new(Subsequence { k, decay }))
    },
    ..SPECTRUM
};

#[derive(Clone, Copy)]
struct Subsequence {
    k: usize,
    decay: f64,
}

fn characters(inputs: &Inputs) -> Result<Vec<Vec<char>>> {
    Ok(String::all(inputs)?
        .iter()
        .map(|text| text.chars().collect())
        .collect())
}

impl Subsequence {
    /// Calls `ending(l, i, j, weight)` with the weight of the common subsequences of l + 1 characters that end at
    /// `x[i]` and `y[j]`, wherever those are equal.
    fn common(
        &self,
        x: &[char],
        y: &[char],
        run: &Run,
        mut ending: impl FnMut(usize, usize, usize, f64),
    ) {
        let (width, decay) = (y.len() + 1, self.decay);
        // Entry (l, j): the common subsequences of l characters so far and before y[j], with their spans run out to there.
        let mut open = vec![0.0; (self.k + 1) * width];
        open[..width].fill(1.0);
        for (i, letter) in x.iter().enumerate().take_while(|_| !run.cancelled()) {
            for l in (0..self.k).rev() {
                let ((shorter, longer), mut in_row) = (open[l * width..].split_at_mut(width), 0.0);
                for (j, ((other, before), open)) in
                    y.iter().zip(&*shorter).zip(&mut longer[1..]).enumerate()
                {
                    in_row *= decay;
                    if letter == other {
                        let weight = decay * decay * before;
                        ending(l, i, j, weight);
                        in_row += weight;
                    }
                    *open = decay * *open + in_row;
                }
            }
        }
    }

    fn product(&self, x: &[char], y: &[char], run: &Run) -> f64 {
        let mut sum = 0.0;
        self.common(x, y, run, |l, _, _, weight| {
            sum += if l + 1 == self.k { weight } else { 0.0 }
        });
        sum
    }

    /// The product, shared among the characters of `x`. An occurrence through a match is one that ends there joined
    /// to one that starts there, and the latter are those that end there when both strings are reversed.
    fn split(&self, x: &[char], y: &[char], run: &Run) -> Result<Vec<f64>> {
        let (k, n, m) = (self.k, x.len(), y.len());
        let bytes = 8.0 * k as f64 * n as f64 * m as f64;
        run.afford(
            bytes,
            &format!("explaining a string of {n} characters by `subsequence`"),
            "use `gapped`",
        )?;
        let (mut ends, mut products) = (vec![0.0; k * n * m], vec![0.0; n]);
        self.common(x, y, run, |l, i, j, weight| {
            ends[(i * k + l) * m + j] = weight
        });
        let reversed = |text: &[char]| text.iter().rev().copied().collect::<Vec<_>>();
        self.common(&reversed(x), &reversed(y), run, |l, i, j, weight| {
            let (l, i, j) = (k - 1 - l, n - 1 - i, m - 1 - j);
            products[i] +=
                weight / (self.decay * self.decay * k as f64) * ends[(i * k + l) * m + j];
        });
        Ok(products)
    }

    /// Fills `out` with the weight of each subsequence over `alphabet`, and last with the length along all others.
    fn list(&self, text: &[char], alphabet: &[char], out: &mut [f64], run: &Run) -> Result<()> {
        // The occurrences of each shorter subsequence so far, with their spans run out to here.
        let mut open: Vec<Vec<f64>> = (0..self.k)
            .map(|l| vec![0.0; alphabet.len().pow(l as u32)])
            .collect();
        open[0][0] = 1.0;
        let extend = |longer: &mut [f64], shorter: &[f64], letter: usize| {
            longer[letter * shorter.len()..]
                .iter_mut()
                .zip(shorter)
                .for_each(|(sum, x)| *sum += self.decay * x);
        };
        for letter in text {
            run.check()?;
            let letter = alphabet.binary_search(letter).ok();
            letter.inspect(|&letter| extend(out, &open[self.k - 1], letter));
            for l in (1..self.k).rev() {
                let (shorter, longer) = open.split_at_mut(l);
                longer[0]
                    .iter_mut()
                    .for_each(|weight| *weight *= self.decay);
                letter.inspect(|&letter| extend(&mut longer[0], &shorter[l - 1], letter));
            }
        }
        if text
            .iter()
            .any(|letter| alphabet.binary_search(letter).is_err())
        {
            let inside: f64 = out.iter().map(|x| x * x).sum();
            out[out.len() - 1] = (self.square(text, run)? - inside).max(0.0).sqrt();
        }
        Ok(())
    }

    /// The product of `text` with itself, in linear time if its own alphabet is small.
    fn square(&self, text: &[char], run: &Run) -> Result<f64> {
        let alphabet = Vec::from_iter(BTreeSet::from_iter(text.iter().copied()));
        let features = (alphabet.len() as f64).powi(self.k as i32);
        if features > LISTED {
            return Ok(self.product(text, text, run));
        }
        let mut listed = vec![0.0; features as usize];
        self.list(text, &alphabet, &mut listed, run)?;
        Ok(listed.iter().map(|x| x * x).sum())
    }

    fn features(&self, strings: &[Vec<char>], alphabet: &[char], run: &Run) -> Result<Matrix> {
        let width = alphabet.len().pow(self.k as u32) + 1;
        let mut matrix = Matrix::zeros(strings.len(), width);
        matrix
            .values_mut()
            .par_chunks_mut(width)
            .zip(strings)
            .try_for_each(|(out, text)| self.list(text, alphabet, out, run))?;
        Ok(matrix)
    }
}

impl Embedding for Subsequence {
    fn spec(&self) -> Spec {
        Spec::new(SUBSEQUENCE.name)
            .with("k", self.k)
            .with("decay", self.decay)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let profile = Profile::of(String::all(rows)?);
        let (alphabet, rows, columns) = (
            profile.alphabet(),
            characters(rows)?,
            columns.map(characters).transpose()?,
        );
        let features = (alphabet.len() as f64).powi(self.k as i32);
        let bytes = 12.0 * features * (rows.len() + columns.as_ref().map_or(0, Vec::len)) as f64;
        if features <= LISTED && bytes <= run.memory() as f64 / 4.0 {
            let columns = columns
                .map(|columns| self.features(&columns, &alphabet, run))
                .transpose()?;
            return Embedded::dense(self.features(&rows, &alphabet, run)?, columns);
        }
        let (kernel, own) = (*self, run.clone());
        let cost =
            50.0 + 2.0 * self.k as f64 * (profile.total as f64 / rows.len().max(1) as f64).powi(2);
        Embedded::pairwise_costing(
            rows,
            columns,
            move |x, y| kernel.product(x, y, &own),
            cost,
            run,
        )
    }

    fn injective(&self, _: bool) -> Claim {
        super::confuses::<String>(SUBSEQUENCE.name)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        shares::of_pairs(
            &characters(rows)?,
            &characters(new)?,
            directions,
            |x, y| self.split(x, y, run),
            run,
        )
    }
}
