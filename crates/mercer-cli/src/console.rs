//! Notes, warnings and progress, on standard error.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use mercer::{Message, RemarkKind};

use crate::spelling::spelled;

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
/// The time between lines of progress in a log.
const LOG_EVERY: Duration = Duration::from_secs(10);

/// Prints a line, and does not mind if standard error is closed.
pub(crate) fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

struct State {
    start: Instant,
    shown: Instant,
    fraction: f64,
    bar: Option<ProgressBar>,
    /// Folds repeat their notes, which are worth reading once.
    said: Vec<String>,
}

pub(crate) struct Console {
    quiet: bool,
    terminal: bool,
    state: Mutex<State>,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        let state = State {
            start: Instant::now(),
            shown: Instant::now(),
            fraction: 0.0,
            bar: None,
            said: Vec::new(),
        };
        Self {
            quiet,
            terminal: std::io::stderr().is_terminal(),
            state: Mutex::new(state),
        }
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the bar down. Later progress belongs to a new job.
    pub(crate) fn clear(&self) {
        let mut state = self.state();
        state.bar.take().inspect(|bar| bar.finish_and_clear());
        (state.start, state.shown, state.fraction) = (Instant::now(), Instant::now(), 0.0);
    }

    fn once(&self, line: String) {
        let mut state = self.state();
        if !state.said.contains(&line) {
            state
                .bar
                .as_ref()
                .map_or_else(|| say(&line), |bar| bar.suspend(|| say(&line)));
            state.said.push(line);
        }
    }
}

impl mercer::Observer for Console {
    fn progress(&self, stage: &str, fraction: f64) {
        // A thread that finds another reporting has nothing to add.
        let (false, Ok(mut state)) = (self.quiet, self.state.try_lock()) else {
            return;
        };
        state.fraction = state.fraction.max(fraction);
        let (spent, pause) = (
            state.start.elapsed(),
            if self.terminal {
                Duration::from_millis(100)
            } else {
                LOG_EVERY
            },
        );
        if spent < PATIENCE || state.shown.elapsed() < pause {
            return;
        }
        state.shown = Instant::now();
        let (done, percent) = (state.fraction, (100.0 * state.fraction) as u64);
        let left = (done > 0.002).then(|| {
            format!(
                ", about {} left",
                HumanDuration(spent.mul_f64((1.0 - done).max(0.0) / done))
            )
        });
        let message = format!("{stage}: {percent}%{}", left.unwrap_or_default());
        if !self.terminal {
            return say(&message);
        }
        let style = || {
            ProgressStyle::with_template("{bar:30} {msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar())
        };
        let bar = state
            .bar
            .get_or_insert_with(|| ProgressBar::new(100).with_style(style()));
        bar.set_position(percent);
        bar.set_message(message);
    }

    fn note(&self, message: &str) {
        if !self.quiet {
            self.once(format!("note: {message}"));
        }
    }

    fn warn(&self, message: &str) {
        self.once(format!("warning: {message}"));
    }

    fn remark(&self, kind: RemarkKind, message: &Message) {
        match kind {
            RemarkKind::Note => self.note(&spelled(message)),
            _ => self.warn(&spelled(message)),
        }
    }
}
