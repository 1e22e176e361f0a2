//! LIBSVM's parameters, and the specs that they stand for.

use mercer::{Options, Rank, Scale, Spec};

/// The highest degree of a polynomial kernel that the core takes.
pub(crate) const MAX_DEGREE: u32 = 100;

/// Which SVM is trained: the flag `-s`, and `svm_type` in a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SvmType {
    CSvc,
    NuSvc,
    OneClass,
    EpsilonSvr,
    NuSvr,
}

impl SvmType {
    /// In the order of `-s`.
    pub(crate) const ALL: [Self; 5] = [
        Self::CSvc,
        Self::NuSvc,
        Self::OneClass,
        Self::EpsilonSvr,
        Self::NuSvr,
    ];

    /// As model files spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::CSvc => "c_svc",
            Self::NuSvc => "nu_svc",
            Self::OneClass => "one_class",
            Self::EpsilonSvr => "epsilon_svr",
            Self::NuSvr => "nu_svr",
        }
    }

    pub(crate) fn classifies(self) -> bool {
        matches!(self, Self::CSvc | Self::NuSvc)
    }

    pub(crate) fn regresses(self) -> bool {
        matches!(self, Self::EpsilonSvr | Self::NuSvr)
    }
}

/// The flag `-t`, and `kernel_type` in a model file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KernelType {
    Linear,
    Polynomial,
    Gaussian,
    Sigmoid,
    Precomputed,
}

impl KernelType {
    /// In the order of `-t`.
    pub(crate) const ALL: [Self; 5] = [
        Self::Linear,
        Self::Polynomial,
        Self::Gaussian,
        Self::Sigmoid,
        Self::Precomputed,
    ];

    /// As model files spell it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Polynomial => "polynomial",
            Self::Gaussian => "rbf",
            Self::Sigmoid => "sigmoid",
            Self::Precomputed => "precomputed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kernel {
    pub(crate) kind: KernelType,
    pub(crate) degree: u32,
    /// 0 until it is given or taken from the data.
    pub(crate) gamma: f64,
    /// LIBSVM's `coef0`.
    pub(crate) offset: f64,
}

impl Default for Kernel {
    fn default() -> Self {
        Self {
            kind: KernelType::Gaussian,
            degree: 3,
            gamma: 0.0,
            offset: 0.0,
        }
    }
}

impl Kernel {
    pub(crate) fn is_precomputed(&self) -> bool {
        self.kind == KernelType::Precomputed
    }

    pub(crate) fn has_degree(&self) -> bool {
        self.kind == KernelType::Polynomial
    }

    pub(crate) fn has_gamma(&self) -> bool {
        !matches!(self.kind, KernelType::Linear | KernelType::Precomputed)
    }

    pub(crate) fn has_offset(&self) -> bool {
        matches!(self.kind, KernelType::Polynomial | KernelType::Sigmoid)
    }

    pub(crate) fn spec(&self) -> Spec {
        // Data with no features leaves gamma at 0, which the core does not take.
        let with_gamma = |name| Spec::new(name).with("gamma", self.gamma.max(f64::MIN_POSITIVE));
        match self.kind {
            KernelType::Linear | KernelType::Precomputed => Spec::new("linear"),
            KernelType::Polynomial => with_gamma("polynomial")
                .with("offset", self.offset)
                .with("degree", self.degree),
            KernelType::Gaussian => with_gamma("gaussian"),
            KernelType::Sigmoid => with_gamma("sigmoid").with("offset", self.offset),
        }
    }
}

/// One `-w` flag.
pub(crate) struct ClassWeight {
    pub(crate) class: i32,
    /// What C is multiplied by.
    pub(crate) factor: f64,
}

pub(crate) struct Parameters {
    pub(crate) svm_type: SvmType,
    pub(crate) kernel: Kernel,
    /// C, the cost of a margin error.
    pub(crate) cost: f64,
    pub(crate) nu: f64,
    /// The half-width of epsilon-SVR's tube.
    pub(crate) epsilon: f64,
    pub(crate) tolerance: f64,
    pub(crate) weights: Vec<ClassWeight>,
}

impl Default for Parameters {
    fn default() -> Self {
        Self {
            svm_type: SvmType::CSvc,
            kernel: Kernel::default(),
            cost: 1.0,
            nu: 0.5,
            epsilon: 0.1,
            tolerance: 1e-3,
            weights: Vec::new(),
        }
    }
}

impl Parameters {
    /// The factor on C for this class. Only C-SVC has weights, and several for one class multiply.
    pub(crate) fn weight(&self, class: i32) -> f64 {
        if self.svm_type != SvmType::CSvc {
            return 1.0;
        }
        let given = self.weights.iter().filter(|weight| weight.class == class);
        given.map(|weight| weight.factor).product()
    }

    /// The options of an exact fit with nothing tuned. A fold may need a `nu` below the user's.
    pub(crate) fn options(&self, nu: f64) -> Options {
        let learner = match self.svm_type {
            SvmType::CSvc => Spec::new("svc").with("c", self.cost).with("ties", "first"),
            SvmType::NuSvc => Spec::new("nu-svc").with("nu", nu).with("ties", "first"),
            SvmType::OneClass => Spec::new("one-class").with("nu", nu),
            SvmType::EpsilonSvr => Spec::new("svr")
                .with("c", self.cost)
                .with("epsilon", self.epsilon),
            SvmType::NuSvr => Spec::new("nu-svr").with("nu", nu).with("c", self.cost),
        };
        let mut options = Options::default();
        options.kernel = Some(self.kernel.spec());
        options.learner = Some(learner.with("tol", self.tolerance));
        options.scale = Some(Scale::None);
        options.rank = Rank::Exact;
        options.search = false;
        options.calibrate = false;
        options
    }
}
