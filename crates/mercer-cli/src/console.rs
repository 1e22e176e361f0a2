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
/// Once a stage has run this long, its own pace gives the time left. Each stage's share of the bar
/// is only a guess, so the pace of the earlier ones can be far from it.
const MIN_TIME_FOR_PACE: Duration = Duration::from_secs(1);

/// Prints a line, and does not mind if standard error is closed.
pub(crate) fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// How far the current job has come.
struct Progress {
    started: Instant,
    last_shown: Instant,
    fraction: f64,
    stage: StageStart,
    bar: Option<ProgressBar>,
}

/// Where the current stage began.
struct StageStart {
    name: String,
    time: Instant,
    fraction: f64,
}

impl Progress {
    fn new() -> Self {
        let now = Instant::now();
        Self {
            started: now,
            last_shown: now,
            fraction: 0.0,
            stage: StageStart {
                name: String::new(),
                time: now,
                fraction: 0.0,
            },
            bar: None,
        }
    }

    fn advance(&mut self, stage: &str, fraction: f64, now: Instant) {
        // Threads report out of order, and the bar must not go back.
        self.fraction = self.fraction.max(fraction);
        if stage != self.stage.name {
            self.stage = StageStart {
                name: stage.to_owned(),
                time: now,
                fraction: self.fraction,
            };
        }
    }

    fn time_left(&self, now: Instant) -> Option<Duration> {
        let in_stage = now - self.stage.time;
        let (elapsed, done) = if in_stage >= MIN_TIME_FOR_PACE {
            (in_stage, self.fraction - self.stage.fraction)
        } else {
            (now - self.started, self.fraction)
        };
        let left = (1.0 - self.fraction).max(0.0);
        (done > MIN_FRACTION_TO_ESTIMATE).then(|| elapsed.mul_f64(left / done))
    }

    fn percent(&self) -> u64 {
        (100.0 * self.fraction) as u64
    }

    fn describe(&self, stage: &str) -> String {
        let mut text = format!("{stage}: {}%", self.percent());
        if let Some(time_left) = self.time_left(Instant::now()) {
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
        progress.advance(stage, fraction, Instant::now());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_pace_of_a_slow_last_stage() {
        let mut progress = Progress::new();
        let start = progress.started;
        let after = |seconds| start + Duration::from_secs(seconds);
        progress.advance("tuning", 0.0, start);
        progress.advance("tuning", 0.5, after(2));
        assert_eq!(progress.time_left(after(2)), Some(Duration::from_secs(2)));
        // A quarter of the factorisation takes 10 s. The job's mean pace would say 3 s.
        progress.advance("factorising", 0.75, after(3));
        progress.advance("factorising", 0.8125, after(13));
        assert_eq!(progress.time_left(after(13)), Some(Duration::from_secs(30)));
    }
}
