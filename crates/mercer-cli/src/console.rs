//! Notes, warnings and progress, on standard error.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use mercer::{Message, Observer, RemarkKind};

use crate::spelling::spelled;

/// Work that ends sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(500);
/// The time between redraws of the bar on a terminal.
const BAR_INTERVAL: Duration = Duration::from_millis(100);
/// The time between lines of progress in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// Until this fraction of a job is done, an estimate of the time left would be noise.
const MIN_FRACTION_TO_ESTIMATE: f64 = 0.002;

/// Prints a line, and does not mind if standard error is closed.
pub(crate) fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// How far the current job has come.
struct Progress {
    started: Instant,
    last_shown: Instant,
    fraction: f64,
    bar: Option<ProgressBar>,
}

impl Progress {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            started: now,
            last_shown: now,
            fraction: 0.0,
            bar: None,
        }
    }

    fn percent(&self) -> u64 {
        (100.0 * self.fraction) as u64
    }

    fn describe(&self, stage: &str) -> String {
        let mut text = format!("{stage}: {}%", self.percent());
        if self.fraction > MIN_FRACTION_TO_ESTIMATE {
            let left_per_done = (1.0 - self.fraction).max(0.0) / self.fraction;
            let time_left = self.started.elapsed().mul_f64(left_per_done);
            text += &format!(", about {} left", HumanDuration(time_left));
        }
        text
    }

    fn draw(&mut self, stage: &str) {
        let percent = self.percent();
        let text = self.describe(stage);
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {msg}");
            ProgressBar::new(100).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        bar.set_position(percent);
        bar.set_message(text);
    }
}

struct State {
    progress: Progress,
    /// Folds repeat their notes, which are worth reading once.
    said: Vec<String>,
}

pub(crate) struct Console {
    quiet: bool,
    is_terminal: bool,
    state: Mutex<State>,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        let state = State {
            progress: Progress::new(),
            said: Vec::new(),
        };
        Self {
            quiet,
            is_terminal: std::io::stderr().is_terminal(),
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the bar down. Later progress belongs to a new job.
    pub(crate) fn end_progress(&self) {
        let progress = &mut self.state().progress;
        if let Some(bar) = &progress.bar {
            bar.finish_and_clear();
        }
        *progress = Progress::new();
    }

    fn say_once(&self, line: String) {
        let mut state = self.state();
        if state.said.contains(&line) {
            return;
        }
        match &state.progress.bar {
            Some(bar) => bar.suspend(|| say(&line)),
            None => say(&line),
        }
        state.said.push(line);
    }
}

impl Observer for Console {
    fn progress(&self, stage: &str, fraction: f64) {
        if self.quiet {
            return;
        }
        // A thread that finds another reporting has nothing to add.
        let Ok(mut state) = self.state.try_lock() else {
            return;
        };
        let progress = &mut state.progress;
        // Threads report out of order, and the bar must not go back.
        progress.fraction = progress.fraction.max(fraction);
        let interval = if self.is_terminal {
            BAR_INTERVAL
        } else {
            LOG_INTERVAL
        };
        if progress.started.elapsed() < PROGRESS_DELAY || progress.last_shown.elapsed() < interval {
            return;
        }
        progress.last_shown = Instant::now();
        if self.is_terminal {
            progress.draw(stage);
        } else {
            say(&progress.describe(stage));
        }
    }

    fn note(&self, message: &str) {
        if !self.quiet {
            self.say_once(format!("note: {message}"));
        }
    }

    fn warn(&self, message: &str) {
        self.say_once(format!("warning: {message}"));
    }

    fn remark(&self, kind: RemarkKind, message: &Message) {
        match kind {
            RemarkKind::Note => self.note(&spelled(message)),
            _ => self.warn(&spelled(message)),
        }
    }
}
