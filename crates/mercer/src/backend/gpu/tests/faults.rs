//! When the GPU is asked, and what happens when it fails. `python/tests/test_gpu.py` has the faults
//! that need a process of their own: no driver, and a fork.

use std::sync::Mutex;

use super::super::{Workload, engage};
use super::*;
use crate::{ErrorKind, Observer, Options, Result};

/// Keeps all remarks, and calls `act` once the work of some stage is under way.
struct Saboteur {
    stage: &'static str,
    act: Box<dyn Fn() + Send + Sync>,
    remarks: Mutex<Vec<String>>,
}

impl Observer for Saboteur {
    fn progress(&self, stage: &str, _: f64) {
        if stage == self.stage {
            (self.act)();
        }
    }

    fn note(&self, message: &str) {
        self.warn(message);
    }

    fn warn(&self, message: &str) {
        self.remarks.lock().unwrap().push(message.to_owned());
    }
}

impl Saboteur {
    fn new(stage: &'static str, act: impl Fn() + Send + Sync + 'static) -> Arc<Self> {
        Arc::new(Self {
            stage,
            act: Box::new(act),
            remarks: Mutex::default(),
        })
    }

    fn remarks_on_the_gpu(&self) -> Vec<String> {
        self.remarks
            .lock()
            .unwrap()
            .iter()
            .filter(|remark| remark.contains("GPU"))
            .cloned()
            .collect()
    }
}

type Work = dyn Fn(&Context) -> Result<Vec<f64>>;

/// A job of one kind, with the stage in which the GPU works on it.
struct Job {
    stage: &'static str,
    run: Box<Work>,
}

fn options(embedding: &str) -> Options {
    Options {
        embedding: Some(embedding.parse().unwrap()),
        kernel: Some("gaussian:gamma=0.5".parse().unwrap()),
        learner: Some("svc:c=1".parse().unwrap()),
        ..Options::default()
    }
}

/// The kernel matrix of `inputs`.
fn gram_job(inputs: Inputs, embedding: &str) -> Job {
    let data = Dataset::new(inputs).unwrap();
    let options = options(embedding);
    let run = move |context: &Context| {
        Ok(crate::gram(&data, None, &options, context)?
            .values
            .into_values())
    };
    Job {
        stage: "comparing examples",
        run: Box::new(run),
    }
}

/// The predictions on `data` of a model that the CPU has fitted to it.
fn prediction_job(stage: &'static str, data: Dataset, embedding: &str) -> Job {
    let model = crate::fit(&data, &options(embedding), &cpu()).unwrap();
    let run =
        move |context: &Context| Ok(model.predict(&data, context)?.scores().values().to_vec());
    Job {
        stage,
        run: Box::new(run),
    }
}

/// Pair sums, features of several groups of bags, a Gram block and an expansion.
fn jobs() -> [Job; 4] {
    let labels = Targets::Text(["a", "b"].repeat(4).into_iter().map(String::from).collect());
    let large = Dataset::new(bags(&[100_000; 8], 2, 0.0, 1))
        .unwrap()
        .with_targets(labels)
        .unwrap();
    [
        gram_job(bags(&[40, 300, 7], 2, 0.0, 1), "mean:gamma=0.3:error=0"),
        prediction_job(
            "embedding distributions",
            large,
            "mean:gamma=0.3:error=0.05",
        ),
        gram_job(Inputs::Dense(normal(50, 2, 0.0, 1)), "identity"),
        prediction_job("predicting", rings(100, 1), "identity"),
    ]
}

/// Runs each job on a GPU with these `settings`, which is destroyed during the work if `lose` is
/// set.
fn check_fault(settings: Settings, lose: bool, cause: &str, kind: ErrorKind) {
    for Job { stage, run: job } in jobs() {
        let want = job(&cpu()).unwrap();
        for choice in [Device::Auto, Device::Gpu] {
            let Some(gpu) = open(settings) else { return };
            let doomed = gpu.clone();
            let saboteur = Saboteur::new(stage, move || {
                if lose {
                    doomed.destroy()
                }
            });
            // One thread, so that some work is still to come when the first progress is reported.
            let outcome = job(&context_on(&gpu, choice)
                .with_threads(1)
                .with_observer(saboteur.clone()));
            if choice == Device::Auto {
                assert_close(&outcome.unwrap(), &want, 1e-4, 1.0, stage);
                let remarks = saboteur.remarks_on_the_gpu();
                assert!(
                    remarks.len() == 1 && remarks[0].contains(cause),
                    "{stage}: {remarks:?}"
                );
                assert!(
                    remarks[0].ends_with("finished on the CPU"),
                    "{stage}: {remarks:?}"
                );
            } else {
                let error = outcome.map(drop).unwrap_err();
                assert!(
                    error.kind() == kind && error.to_string().contains(cause),
                    "{stage}: {error}"
                );
                let cure = error.message().settings().next().unwrap();
                assert_eq!((cure.name(), cure.value()), ("device", Some("cpu")));
            }
        }
    }
}

#[test]
fn a_device_that_is_lost_during_a_job_ends_it_or_hands_it_to_the_cpu() {
    check_fault(Settings::default(), true, "the GPU was lost", ErrorKind::Io);
}

#[test]
fn exhausted_memory_ends_a_job_or_hands_it_to_the_cpu() {
    let full = Settings {
        memory_limit: Some(1000),
        ..Settings::default()
    };
    check_fault(full, false, "the GPU ran out of memory", ErrorKind::Memory);
}

#[test]
fn cancelling_stops_each_job_without_a_word_against_the_gpu() {
    let Some(gpu) = shared_gpus().into_iter().next() else {
        return;
    };
    for Job { stage, run: job } in jobs() {
        let context = context_on(&gpu, Device::Auto);
        let cancelled = context.clone();
        let saboteur = Saboteur::new(stage, move || cancelled.cancel());
        let error = job(&context.with_observer(saboteur.clone()))
            .map(drop)
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Interrupted, "{stage}");
        assert_eq!(saboteur.remarks_on_the_gpu(), Vec::<String>::new());
    }
}

#[test]
fn auto_asks_only_for_large_jobs_and_never_a_software_adapter() {
    let workload = |cpu_time, transfers| Workload {
        cpu_time,
        multiply_adds: 30.0 * cpu_time,
        transfers,
    };
    assert!(!workload(1e9, 0.0).pays(), "a small job");
    assert!(!workload(1e11, 1e11).pays(), "a job that is all transfers");
    assert!(workload(1e11, 1e6).pays());

    let Some(best) = shared_gpus().into_iter().next() else {
        return;
    };
    let listener = Saboteur::new("", || {});
    let run = Run::new(
        &Context::default().with_observer(listener.clone()),
        Precision::Single,
        0,
    );
    for _ in 0..2 {
        assert_eq!(
            engage(&workload(1e11, 1e6), &run).unwrap().is_none(),
            best.is_software()
        );
    }
    assert_eq!(
        listener.remarks_on_the_gpu().len(),
        usize::from(best.is_software())
    );
}
