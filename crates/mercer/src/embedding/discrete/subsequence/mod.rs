//! `subsequence`: the gap-weighted subsequence kernel of Lodhi and others.
//!
//! ```text
//! ρ(x)ᵤ = Σ decay^span, over the occurrences of u as a subsequence of x
//! t = Σᵤ ρ(x)ᵤ·ρ(y)ᵤ
//! ```
//!
//! The sum is over all strings u of `k` characters. The characters of a subsequence keep their
//! order but need not be neighbours, and the span runs from the first to the last, both included.
//! So `ct` occurs in `cart` with a span of 4.
//!
//! There are two routes to t. Over a small alphabet, [`explicit`] lists the features in time linear
//! in a string's length. Otherwise [`pairwise`] takes k·|x|·|y| steps for each pair of strings.

mod explicit;
mod pairwise;

use std::sync::Arc;

use super::letters::Letters;
use super::profile::{Lengths, Profile};
use super::{Structure, not_injective, shares};
use crate::data::{Inputs, Kind, Matrix};
use crate::embedding::{Arrays, Embedded, Embedding, Entry, Origin, Piece};
use crate::error::ensure;
use crate::spec::{Domain, Grid};
use crate::{Claim, Result, Run, Spec};

/// The search for `k` starts no higher than this, as the cost grows with it by either route.
const MAX_USUAL_LENGTH: usize = 5;
/// The least that an unbroken match may weigh, which leaves its sums well clear of underflow.
const MIN_WEIGHT: f64 = 1e-250;
/// The memory of one listed feature: an f64, and the f32 that the tiles make of it.
const FEATURE_BYTES: f64 = 12.0;
/// Listed features may take this share of the memory budget. The rest is for what is made of them.
const FEATURE_MEMORY_SHARE: f64 = 0.25;

pub(super) const SUBSEQUENCE: Entry = Entry {
    name: "subsequence",
    kinds: &[Kind::String],
    keys: &[("k", Domain::Count(1, 20)), ("decay", Domain::Fraction)],
    normalize: true,
    grids,
    build,
    sweep: None,
};

fn grids(spec: &Spec, inputs: &Inputs, _: &Run) -> Result<Vec<Grid>> {
    let informative = Profile::of_inputs(inputs)?.informative_length();
    let lengths = Lengths {
        usual: informative.min(MAX_USUAL_LENGTH),
        reach: 1,
        least: 1,
    };
    let decays = [0.9, 0.7, 0.5, 0.25];
    Ok(vec![lengths.grid(spec).choices("decay", &decays, 2..=2, 2)])
}

fn build(spec: &Spec, origin: Origin) -> Result<Arc<dyn Embedding>> {
    let k: usize = spec.value("k")?;
    let decay: f64 = spec.value("decay")?;
    ensure!(
        decay.powi(2 * k as i32) > MIN_WEIGHT,
        usage: "the weights of `{spec}` are too small to hold; raise `decay`"
    );
    let letters = Letters::of(origin)?;
    Ok(Arc::new(Subsequence { k, decay, letters }))
}

#[derive(Clone, Copy)]
struct Subsequence {
    k: usize,
    decay: f64,
    letters: Letters,
}

impl Subsequence {
    fn characters(self, inputs: &Inputs) -> Result<Vec<Vec<char>>> {
        let of_string = |text: &String| self.letters.read(text).chars().collect();
        Ok(String::from_inputs(inputs)?.iter().map(of_string).collect())
    }

    /// Whether the features of so many strings over `alphabet` are few enough to list.
    fn can_list(self, alphabet: &[char], strings: usize, run: &Run) -> bool {
        explicit::feature_count(self, alphabet).is_some_and(|features| {
            let bytes = FEATURE_BYTES * features as f64 * strings as f64;
            bytes <= FEATURE_MEMORY_SHARE * run.memory() as f64
        })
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
        let kernel = *self;
        let profile = Profile::of_inputs(rows)?;
        let alphabet = self.letters.alphabet(profile.alphabet());
        let rows = self.characters(rows)?;
        let columns = columns.map(|it| self.characters(it)).transpose()?;

        let strings = rows.len() + columns.as_ref().map_or(0, Vec::len);
        if kernel.can_list(&alphabet, strings, run) {
            let images = |strings: &[Vec<char>]| explicit::images(kernel, strings, &alphabet, run);
            let column_images = columns.as_deref().map(images).transpose()?;
            return Embedded::dense(images(&rows)?, column_images);
        }

        let mean_length = profile.characters as f64 / rows.len().max(1) as f64;
        let nanoseconds = pairwise::nanoseconds(kernel, mean_length);
        let product_run = run.clone();
        let product =
            move |x: &Vec<char>, y: &Vec<char>| pairwise::product(kernel, x, y, &product_run);
        Embedded::pairwise_costing(rows, columns, product, nanoseconds, run)
    }

    fn state(&self) -> Arrays {
        self.letters.state()
    }

    fn injective(&self, _: bool) -> Claim {
        not_injective(SUBSEQUENCE.name, Kind::String)
    }

    fn pieces(
        &self,
        rows: &Inputs,
        new: &Inputs,
        directions: &Matrix,
        run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        let rows = self.characters(rows)?;
        let new = self.characters(new)?;
        let split = |x: &Vec<char>, y: &Vec<char>| pairwise::split(*self, x, y, run);
        shares::pieces_from_pairs(&rows, &new, directions, split, run)
    }
}
