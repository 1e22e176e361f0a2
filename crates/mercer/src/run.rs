//! One job under way, and its progress.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::stage::Stage;
use crate::{Context, Finding, Message, Precision, RemarkKind, Result};

/// Values of any type, by their keys.
pub(crate) type SharedValues = Mutex<FxHashMap<String, Arc<dyn Any + Send + Sync>>>;

/// One job under way: its context, precision and seed, and the share of the progress bar that it
/// fills.
#[derive(Clone)]
pub struct Run {
    pub(crate) context: Context,
    pub(crate) precision: Precision,
    pub(crate) seed: u64,
    /// Set once the memory budget has refused something.
    pub(crate) refused: Arc<AtomicBool>,
    /// The part of the whole progress bar, from 0 to 1, that this job fills.
    span: Range<f64>,
    /// Whether notes and warnings are dropped.
    quiet: bool,
    /// The address of each set of examples that the job is sharing, with what was computed from it.
    pub(crate) shared: Vec<(usize, Arc<SharedValues>)>,
}

impl Run {
    pub(crate) fn new(context: &Context, precision: Precision, seed: u64) -> Self {
        Self {
            context: context.clone(),
            precision,
            seed,
            refused: Arc::default(),
            span: 0.0..1.0,
            quiet: false,
            shared: Vec::new(),
        }
    }

    /// The arithmetic that the user asked for.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The seed of every random choice.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Fails once the job is cancelled.
    pub fn check(&self) -> Result<()> {
        self.context.check()
    }

    pub(crate) fn cancelled(&self) -> bool {
        self.check().is_err()
    }

    /// The step that takes this job from the fraction `from` to `to`. An empty one reports nothing.
    fn part(&self, from: f64, to: f64) -> Self {
        Self {
            span: self.at(from)..self.at(to),
            ..self.clone()
        }
    }

    /// Divides this job's progress among `stages`, which run in that order.
    pub(crate) fn stages<const N: usize>(&self, stages: [Stage; N]) -> [Self; N] {
        let total: f64 = stages.iter().map(|stage| stage.weight()).sum();
        let mut done = 0.0;
        stages.map(|stage| {
            let from = done / total;
            done += stage.weight();
            self.part(from, done / total)
        })
    }

    /// The part of this job that does `steps`, of `count` equal ones.
    pub(crate) fn steps(&self, steps: Range<usize>, count: usize) -> Self {
        let count = count.max(1) as f64;
        self.part(steps.start as f64 / count, steps.end as f64 / count)
    }

    /// The same job without progress, for work that is brief or that its caller counts.
    pub(crate) fn untracked(&self) -> Self {
        self.part(0.0, 0.0)
    }

    /// The same job without notes and warnings, for trials whose model the user does not get.
    pub(crate) fn quietly(&self) -> Self {
        Self {
            quiet: true,
            ..self.clone()
        }
    }

    /// Where on the whole progress bar this job is, once it has done `fraction` of its work.
    fn at(&self, fraction: f64) -> f64 {
        self.span.start + fraction.clamp(0.0, 1.0) * (self.span.end - self.span.start)
    }

    pub(crate) fn progress(&self, stage: &str, fraction: f64) {
        if !self.span.is_empty() {
            self.context.observer().progress(stage, self.at(fraction));
        }
    }

    pub(crate) fn note(&self, message: impl Into<Message>) {
        self.remark(RemarkKind::Note, message);
    }

    pub(crate) fn warn(&self, message: impl Into<Message>) {
        self.remark(RemarkKind::Warning, message);
    }

    pub(crate) fn report(&self, findings: &[Finding]) {
        for Finding { code, message } in findings {
            self.warn(Message::from(format!("[{code}] ")).then(message.clone()));
        }
    }

    pub(crate) fn remark(&self, kind: RemarkKind, message: impl Into<Message>) {
        if !self.quiet {
            self.context.observer().remark(kind, &message.into());
        }
    }
}

/// Counts the finished steps of a parallel loop and reports them.
pub(crate) struct Meter<'a> {
    run: &'a Run,
    stage: &'a str,
    total: usize,
    done: AtomicUsize,
}

impl<'a> Meter<'a> {
    pub(crate) fn new(run: &'a Run, stage: &'a str, total: usize) -> Self {
        Self {
            run,
            stage,
            total,
            done: 0.into(),
        }
    }

    /// Counts `steps` more, and fails if the job is cancelled.
    pub(crate) fn add(&self, steps: usize) -> Result<()> {
        let done = self.done.fetch_add(steps, Ordering::Relaxed) + steps;
        self.run
            .progress(self.stage, done as f64 / self.total.max(1) as f64);
        self.run.check()
    }
}
