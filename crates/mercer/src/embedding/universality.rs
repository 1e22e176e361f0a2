//! Whether a kernel over an embedding can approximate every continuous function of the input.
//!
//! It can if the embedding is injective and the kernel is universal on the embedding's space.

use super::composite::Composite;
use super::distributions;
use crate::kernel::{Kernel, Scope};
use crate::{Claim, Verdict};

/// The name of an input, or `None` where the data has only one or a kernel sees all.
type InputName<'a> = Option<&'a str>;

impl Composite {
    /// Whether `kernel` over this embedding is universal on examples with these named inputs.
    pub(crate) fn universal(&self, kernel: &Kernel, inputs: &[String]) -> Claim {
        let mut names: Vec<InputName> = inputs.iter().map(|name| Some(&**name)).collect();
        if names.is_empty() {
            names.push(None);
        }
        let specs = || self.terms.iter().map(|term| &term.spec);
        if specs().all(|spec| spec.name() == "precomputed") {
            // The kernel is then the user's, and `linear` only passes its values on.
            return self.injective(&names, &[Scope::default()]);
        }
        let scopes: Vec<Scope> = Kernel::scopes(&kernel.spec).collect();
        let claim = if kernel.spec.name() == "product" {
            both(
                product_claim(kernel, &names),
                self.injective(&names, &scopes),
            )
        } else {
            // A sum of kernels is universal if one term is, on the views that it sees.
            let mut claims = Vec::new();
            for (term, &scope) in kernel.terms.iter().zip(&scopes) {
                if scope.input.is_none() || names.len() == 1 {
                    claims.push(both(
                        term.universal.clone(),
                        self.injective(&names, &[scope]),
                    ));
                }
            }
            let reason = "a sum over separate inputs cannot express how they interact";
            strongest(claims).unwrap_or_else(|| Claim::new(Verdict::No, reason))
        };
        if claim.verdict != Verdict::Yes {
            return claim;
        }
        if !(kernel.is_definite() && specs().all(distributions::is_definite)) {
            let reason = "one term of the sum is not positive definite";
            return Claim::new(Verdict::Unproved, reason);
        }
        claim
    }

    /// Whether the terms in these `scopes` are injective together: each input has one that is.
    fn injective(&self, names: &[InputName], scopes: &[Scope]) -> Claim {
        let mut by_input = Vec::new();
        for &name in names {
            let terms = self.terms.iter();
            let terms = terms.filter(|term| term.spec.get("input") == name);
            let terms = terms.filter(|term| scopes.iter().any(|scope| scope.sees(&term.spec)));
            let claims = terms.map(|term| term.embedding.injective(term.normalize));
            by_input.push(strongest(claims.collect()).unwrap_or_else(input_left_out));
        }
        let weakest = by_input.into_iter().min_by_key(|claim| claim.verdict);
        weakest.unwrap_or_else(input_left_out)
    }
}

/// The claim for a kernel that is `universal` or not, on an embedding that is `injective` or not.
fn both(universal: Claim, injective: Claim) -> Claim {
    if universal.verdict == Verdict::Yes && injective.verdict == Verdict::Yes {
        let reason = format!(
            "on any compact set of inputs, as {} and {}",
            injective.reason, universal.reason
        );
        Claim::new(Verdict::Yes, reason)
    } else if universal.verdict <= injective.verdict {
        universal
    } else {
        injective
    }
}

/// A product is universal if all of its factors are, and between them they see every input.
fn product_claim(kernel: &Kernel, names: &[InputName]) -> Claim {
    let scopes = Kernel::scopes(&kernel.spec);
    let seen: Vec<InputName> = scopes.map(|scope| scope.input).collect();
    let claims = kernel.terms.iter().map(|term| &term.universal);
    if !seen.contains(&None) && !names.iter().all(|name| seen.contains(name)) {
        return input_left_out();
    }
    if claims
        .into_iter()
        .any(|claim| claim.verdict != Verdict::Yes)
    {
        let reason = "a factor of the product is not known to be universal";
        return Claim::new(Verdict::Unproved, reason);
    }
    let reason = "the kernel is a product of universal kernels that cover every input";
    Claim::new(Verdict::Yes, reason)
}

/// The first of the claims with the best verdict.
fn strongest(claims: Vec<Claim>) -> Option<Claim> {
    claims.into_iter().rev().max_by_key(|claim| claim.verdict)
}

fn input_left_out() -> Claim {
    Claim::new(Verdict::No, "the model leaves out one of the inputs")
}
