//! Tests of the real binary, as one test program so that it is linked once.

mod faults;
mod journey;
mod refusals;
// Frozen, so a later rustfmt must not touch it either.
#[rustfmt::skip]
mod release_0_1;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A scratch folder in which commands run.
struct Desk(tempfile::TempDir);

impl Desk {
    /// It holds `bags.csv`: rings of two sizes whose centres say nothing, with a donor
    /// for every two.
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let mut text = String::from("id,label,x,y,donor\n");
        for point in 0..6 {
            for bag in 0..24 {
                let label = ["small", "large"][bag as usize % 2];
                let angle = f64::from(point) * 1.047 + f64::from(bag);
                let radius = 1.0 + f64::from(bag % 2) + 0.01 * f64::from(bag);
                let shift = 0.1 * f64::from(bag * bag).sin();
                let x = shift + radius * angle.cos();
                let y = radius * angle.sin();
                writeln!(text, "{bag:03},{label},{x:.4},{y:.4},d{}", bag / 2).unwrap();
            }
        }
        desk.write("bags.csv", &text);
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mercer"));
        command
            .args(line.split_whitespace())
            .current_dir(self.0.path());
        command
    }

    fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    /// Checks that a command ends with `code`, prints no result, and says each of `words`.
    #[track_caller]
    fn refuses(&self, line: &str, code: i32, words: &[&str]) {
        let output = self.run(line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{line}: {said}");
        assert!(
            output.stdout.is_empty() && words.iter().all(|word| said.contains(word)),
            "{line}: {said}"
        );
    }

    fn files(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }
}
