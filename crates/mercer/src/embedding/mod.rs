//! Embeddings: maps ρ that place each example in a Hilbert space.
//!
//! The built-in ones are named by a [`Spec`]. Implement [`Embedding`] to give your own ρ every
//! kernel and learner:
//!
//! ```
//! use std::sync::Arc;
//! use mercer::data::{Dataset, Inputs, Matrix, Targets};
//! use mercer::embedding::{Embedded, Embedding};
//! use mercer::{Context, Error, Options, Result, Run, Spec};
//!
//! /// A word as its length and its number of vowels.
//! struct Letters;
//!
//! fn features(inputs: &Inputs) -> Result<Matrix> {
//!     let Inputs::Strings(words) = inputs else {
//!         return Err(Error::usage("`letters` needs strings"));
//!     };
//!     let vowels = |word: &str| word.matches(['a', 'e', 'i', 'o', 'u']).count();
//!     let count = |word: &String| [word.len() as f64, vowels(word) as f64];
//!     Matrix::from_rows(&words.iter().map(count).collect::<Vec<_>>())
//! }
//!
//! impl Embedding for Letters {
//!     fn spec(&self) -> Spec {
//!         Spec::new("letters")
//!     }
//!
//!     fn embed<'a>(
//!         &self,
//!         rows: &'a Inputs,
//!         columns: Option<&'a Inputs>,
//!         _: &Run,
//!     ) -> Result<Embedded<'a>> {
//!         Embedded::dense(features(rows)?, columns.map(features).transpose()?)
//!     }
//! }
//!
//! let strings = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
//! let words = Dataset::new(Inputs::Strings(strings("at be ox banana tomato avocado")))?
//!     .with_targets(Targets::Text(strings("short short short long long long")))?;
//! let mut options = Options::default();
//! options.custom_embedding = Some(Arc::new(Letters));
//! let model = mercer::fit(&words, &options, &Context::default())?;
//! let new = Dataset::new(Inputs::Strings(strings("papaya")))?;
//! assert_eq!(model.predict(&new, &Context::default())?.label(0), "long");
//! # Ok::<(), Error>(())
//! ```

mod catalogue;
mod composite;
mod discrete;
pub mod distributions;
mod embedded;
mod entry;
mod images;
mod registry;
mod relabelling;
pub(crate) mod signals;
mod universality;
mod vectors;
mod views;

use std::sync::Arc;

pub(crate) use catalogue::{Applied, Catalogue};
pub(crate) use composite::{Composite, KeptImages, Support, Term};
pub(crate) use discrete::Family;
pub use embedded::Embedded;
pub(crate) use entry::{Entry, Origin, Swept};
pub(crate) use images::Images;
pub(crate) use registry::usual_embedding;
pub(crate) use relabelling::Relabelling;
pub(crate) use vectors::{columns, scaled_by};

#[doc(hidden)]
pub use crate::arrays::Arrays;
use crate::data::{Inputs, Labels, Matrix};
use crate::{Approximation, Claim, Error, Result, Run, Spec, Verdict};

/// A map from examples to a Hilbert space, with its parameters fixed.
pub trait Embedding: Send + Sync {
    /// The name and every parameter.
    fn spec(&self) -> Spec;

    /// Places `rows`, and `columns` if given, in one space.
    ///
    /// The rows are training examples, or what [`keep`](Self::keep) made of them, and the columns
    /// are new examples. An example's image must not depend on the others.
    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>>;

    /// Whether distinct examples have distinct images, also if those are `normalized` to unit
    /// length. With a suitable kernel, that makes a model universal.
    fn injective(&self, _normalized: bool) -> Claim {
        Claim::new(
            Verdict::Unproved,
            format!("`{}` is not known to be injective", self.spec().name()),
        )
    }

    /// What a model stores of its support examples. A finite embedding may keep their features
    /// instead.
    fn keep(&self, support: Inputs, _run: &Run) -> Result<Inputs> {
        Ok(support)
    }

    /// Whether [`keep`](Self::keep) gives the examples' images, as `Inputs::Dense` or
    /// `Inputs::Sparse`. A fit then keeps those that it has, and does not ask for them again.
    #[doc(hidden)]
    fn keeps_images(&self) -> bool {
        false
    }

    /// Whether its images are vectors whose coordinates mean the same whichever rows it is given. A
    /// model then embeds its support examples once, and not for each prediction.
    #[doc(hidden)]
    fn has_fixed_features(&self) -> bool {
        self.keeps_images()
    }

    /// This embedding once it has learned from the `labels` of `inputs`, or `None` if it takes no
    /// labels. What it learned from any earlier labels must leave no trace.
    #[doc(hidden)]
    fn supervise(
        &self,
        _inputs: &Inputs,
        _labels: Labels,
        _run: &Run,
    ) -> Result<Option<Arc<dyn Embedding>>> {
        Ok(None)
    }

    /// What was learned from the training data beyond the spec, for the model file. Only built-in
    /// embeddings get it back.
    #[doc(hidden)]
    fn state(&self) -> Arrays {
        Arrays::default()
    }

    /// How this stands in for the embedding that the spec names, unless it is exact.
    fn approximation(&self) -> Option<Approximation> {
        None
    }

    /// Splits each example x of `new` into pieces whose images add up to ρ(x): its points, bins,
    /// readings, characters, nodes or coordinates, in the order read. Explanations are built from
    /// them.
    ///
    /// Row j of `directions` gives example j a vector v = Σ aᵢρ(rowsᵢ) + b·ρ(x), with b in the last
    /// column.
    fn pieces(
        &self,
        _rows: &Inputs,
        _new: &Inputs,
        _directions: &Matrix,
        _run: &Run,
    ) -> Result<Vec<Vec<Piece>>> {
        Err(Error::usage(format!(
            "`{}` does not split an example into parts, so it cannot be explained",
            self.spec().name()
        )))
    }

    /// Splits ⟨m, v⟩ over the same [`pieces`](Self::pieces), where m = Σ meanᵢρ(rowsᵢ), if m has
    /// pieces that correspond to them, as vectors and curves do. With `None`, it is split by their
    /// shares.
    fn reference_pieces(
        &self,
        _rows: &Inputs,
        _mean: &[f64],
        _new: &Inputs,
        _directions: &Matrix,
        _run: &Run,
    ) -> Result<Option<Vec<Vec<f64>>>> {
        Ok(None)
    }
}

/// One piece of an embedded example; see [`Embedding::pieces`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Piece {
    /// How much of the example it is, such as a point's mass. An example's shares add up to 1.
    pub share: f64,
    /// The inner product of its image with the direction v. An example's products add up to ⟨ρ(x),
    /// v⟩.
    pub product: f64,
}

impl Piece {
    /// A piece with this share and product.
    pub fn new(share: f64, product: f64) -> Self {
        Self { share, product }
    }
}
