//! The readers and writers, through the public interface, on files made here.

mod arff;
mod cohorts;
mod dialects;
mod fcs;
mod folds;
mod formats;
mod frames;
mod layouts;
mod molecules;
mod refusals;
mod replay;
mod studies;
mod tables;
mod workbooks;
mod writing;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use mercer::data::{Bags, Dataset, Inputs, Matrix, Signals, Targets};
use mercer::{Context, Message, Observer, RemarkKind, Result};
use mercer_io::ReadOptions;

#[derive(Default)]
struct Log(Mutex<String>);

impl Observer for Log {
    fn remark(&self, kind: RemarkKind, message: &Message) {
        let kind = match kind {
            RemarkKind::Note => "note",
            _ => "warning",
        };
        *self.0.lock().unwrap() += &format!("{kind}: {}\n", spelled(message));
    }
}

/// A message with each option that it holds as data written `<name>` or `<name value>`.
fn spelled(message: &Message) -> String {
    message.spelled(&|setting| match setting.value() {
        Some(value) => format!("<{} {value}>", setting.name()),
        None => format!("<{}>", setting.name()),
    })
}

/// A folder to put files in, and what reading them has said.
struct Desk {
    folder: tempfile::TempDir,
    log: Arc<Log>,
    context: Context,
}

/// Options written as `name=value name=value`, with `need` for `labels_needed`.
fn options(text: &str) -> ReadOptions {
    let mut options = ReadOptions::default();
    for option in text.split_whitespace() {
        match option.split_once('=') {
            Some((name, value)) => options.set(name, value).unwrap(),
            None => options.labels_needed = option == "need",
        }
    }
    options
}

impl Desk {
    fn new() -> Self {
        let log = Arc::<Log>::default();
        Self {
            folder: tempfile::tempdir().unwrap(),
            context: Context::default().with_observer(log.clone()),
            log,
        }
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    fn open(&self, name: &str, options: &ReadOptions) -> Result<Dataset> {
        self.log.0.lock().unwrap().clear();
        mercer_io::read(&self.folder.path().join(name), options, &self.context)
    }

    fn attempt(&self, content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset> {
        self.put("data.csv", content);
        self.open("data.csv", options)
    }

    #[track_caller]
    fn read(&self, content: impl AsRef<[u8]>, given: &str) -> Dataset {
        self.attempt(content, &options(given)).unwrap()
    }

    fn read_like(
        &self,
        content: impl AsRef<[u8]>,
        given: &str,
        first: &Dataset,
    ) -> Result<Dataset> {
        self.attempt(
            content,
            &options(given).like(first.inputs().kind(), first.columns(), first.recipe()),
        )
    }

    #[track_caller]
    fn refuses(&self, content: impl AsRef<[u8]>, given: &str, words: &[&str]) {
        let error = self.attempt(content, &options(given)).unwrap_err();
        mentions(&spelled(error.message()), words);
    }

    #[track_caller]
    fn said(&self, words: &[&str]) {
        let log = self.log.0.lock().unwrap().clone();
        mentions(&log, words);
    }
}

#[track_caller]
fn mentions(message: &str, words: &[&str]) {
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{message:?} lacks one of {words:?}"
    );
}

/// All that a learner would see.
fn summary(data: &Dataset) -> String {
    format!("{:?} {:?} {:?}", data.inputs(), ids(data), data.targets())
}

fn ids(data: &Dataset) -> Vec<String> {
    (0..data.inputs().len())
        .map(|example| data.id(example))
        .collect()
}

fn labels(data: &Dataset) -> &[String] {
    let Some(Targets::Text(labels)) = data.targets() else {
        panic!("no labels: {:?}", data.targets())
    };
    labels
}

fn bags(data: &Dataset) -> &Bags {
    let Inputs::Bags(bags) = data.inputs() else {
        panic!("no bags: {:?}", data.inputs())
    };
    bags
}

fn signals(data: &Dataset) -> &Signals {
    let Inputs::Signals(signals) = data.inputs() else {
        panic!("no signals: {:?}", data.inputs())
    };
    signals
}

fn dense(inputs: &Inputs) -> &[f64] {
    let Inputs::Dense(matrix) = inputs else {
        panic!("no vectors: {inputs:?}")
    };
    matrix.values()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64]) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * b.abs().max(1.0);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{found:?} is not {expected:?}"
    );
}

fn npy(matrix: &Matrix) -> Vec<u8> {
    let mut bytes = Vec::new();
    mercer_io::write_npy(&mut bytes, matrix).unwrap();
    bytes
}

fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// Reads seeded corruptions of `content`, and gives how many were refused. None may panic or name
/// no file.
fn corrupt(name: &str, content: &[u8], rounds: u64, given: &str) -> usize {
    use rand_chacha::rand_core::{Rng, SeedableRng};
    let (desk, options) = (Desk::new(), options(given));
    let is_refused = |&seed: &u64| {
        let (mut random, mut bytes) = (
            rand_chacha::ChaCha8Rng::seed_from_u64(seed),
            content.to_vec(),
        );
        let mut below = |bound: usize| random.next_u32() as usize % bound.max(1);
        for _ in 0..=below(3) {
            let (at, length) = (below(bytes.len()), bytes.len());
            match below(if length == 0 { 1 } else { 8 }) {
                0 => bytes.insert(at, content[below(content.len())]),
                1 => bytes.truncate(at),
                2 => drop(bytes.drain(at..length.min(at + 1 + below(8)))),
                3 => bytes[at..length.min(at + 1 + below(20))].fill(b'9'),
                4 | 5 => bytes[at] = content[below(content.len())],
                _ => bytes[at] = below(256) as u8,
            }
        }
        desk.put(name, bytes);
        desk.open(name, &options)
            .inspect_err(|error| mentions(&error.to_string(), &[name]))
            .is_err()
    };
    (0..rounds).filter(is_refused).count()
}
