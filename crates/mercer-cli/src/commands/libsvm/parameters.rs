//! LIBSVM's parameters, and the specs that they stand for.

use mercer::{Options, Rank, Scale, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Formulation {
    CSvc,
    NuSvc,
    OneClass,
    EpsilonSvr,
    NuSvr,
}

impl Formulation {
    /// In the order of `-s`.
    pub(super) const ALL: [Self; 5] = [
        Self::CSvc,
        Self::NuSvc,
        Self::OneClass,
        Self::EpsilonSvr,
        Self::NuSvr,
    ];
    /// As model files spell them.
    pub(super) const NAMES: [&str; 5] = ["c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr"];

    pub(super) fn classifies(self) -> bool {
        matches!(self, Self::CSvc | Self::NuSvc)
    }

    pub(super) fn regresses(self) -> bool {
        matches!(self, Self::EpsilonSvr | Self::NuSvr)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Family {
    Linear,
    Polynomial,
    Gaussian,
    Sigmoid,
    Precomputed,
}

impl Family {
    /// In the order of `-t`.
    pub(super) const ALL: [Self; 5] = [
        Self::Linear,
        Self::Polynomial,
        Self::Gaussian,
        Self::Sigmoid,
        Self::Precomputed,
    ];
    /// As model files spell them.
    pub(super) const NAMES: [&str; 5] = ["linear", "polynomial", "rbf", "sigmoid", "precomputed"];

    pub(super) fn has_degree(self) -> bool {
        self == Self::Polynomial
    }

    pub(super) fn has_gamma(self) -> bool {
        matches!(self, Self::Polynomial | Self::Gaussian | Self::Sigmoid)
    }

    pub(super) fn has_offset(self) -> bool {
        matches!(self, Self::Polynomial | Self::Sigmoid)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Kernel {
    pub(super) family: Family,
    pub(super) degree: u32,
    pub(super) gamma: f64,
    pub(super) offset: f64,
}

impl Kernel {
    pub(super) const DEFAULT: Self = Self {
        family: Family::Gaussian,
        degree: 3,
        gamma: 0.0,
        offset: 0.0,
    };

    pub(super) fn spec(&self) -> Spec {
        // Data with no features leaves gamma at 0, which the core does not take.
        let scaled = |name| Spec::new(name).with("gamma", self.gamma.max(f64::MIN_POSITIVE));
        match self.family {
            Family::Linear | Family::Precomputed => Spec::new("linear"),
            Family::Polynomial => scaled("polynomial")
                .with("offset", self.offset)
                .with("degree", self.degree),
            Family::Gaussian => scaled("gaussian"),
            Family::Sigmoid => scaled("sigmoid").with("offset", self.offset),
        }
    }
}

pub(super) struct Parameters {
    pub(super) formulation: Formulation,
    pub(super) kernel: Kernel,
    pub(super) cost: f64,
    pub(super) nu: f64,
    pub(super) epsilon: f64,
    pub(super) tolerance: f64,
    pub(super) weights: Vec<(i32, f64)>,
}

impl Default for Parameters {
    fn default() -> Self {
        let (formulation, kernel) = (Formulation::CSvc, Kernel::DEFAULT);
        Self {
            formulation,
            kernel,
            cost: 1.0,
            nu: 0.5,
            epsilon: 0.1,
            tolerance: 1e-3,
            weights: Vec::new(),
        }
    }
}

impl Parameters {
    /// The factor on C for this class. Weights count in C-SVC alone, and several for one class multiply.
    pub(super) fn weight(&self, class: i32) -> f64 {
        let own = self
            .weights
            .iter()
            .filter(|given| given.0 == class && self.formulation == Formulation::CSvc);
        own.map(|given| given.1).product()
    }

    /// The options of an exact fit with nothing tuned. Its `nu` may be below the user's, where a fold needs that.
    pub(super) fn options(&self, nu: f64) -> Options {
        let learner = match self.formulation {
            Formulation::CSvc => Spec::new("svc").with("c", self.cost).with("ties", "first"),
            Formulation::NuSvc => Spec::new("nu-svc").with("nu", nu).with("ties", "first"),
            Formulation::OneClass => Spec::new("one-class").with("nu", nu),
            Formulation::EpsilonSvr => Spec::new("svr")
                .with("c", self.cost)
                .with("epsilon", self.epsilon),
            Formulation::NuSvr => Spec::new("nu-svr").with("nu", nu).with("c", self.cost),
        };
        let mut options = Options::default();
        (options.kernel, options.learner) = (
            Some(self.kernel.spec()),
            Some(learner.with("tol", self.tolerance)),
        );
        (
            options.scale,
            options.rank,
            options.search,
            options.calibrate,
        ) = (Some(Scale::None), Rank::Exact, false, false);
        options
    }
}
