//! `mercer libsvm scale`, which stands in for `svm-scale`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mercer::{Error, Result};

use crate::examples::Examples;
use crate::flags::Flags;
use crate::lines::load;
use crate::numbers::{exact, short};
use crate::ranges::{LabelRanges, Range, Ranges};
use crate::session::{Session, StartHost};

/// The shape of the command line.
pub const USAGE: &str = "mercer libsvm scale [FLAGS] DATA_FILE";
/// The help on the flags.
pub const FLAGS: &str = "Flags:
  -l LOWER        The features' least value after scaling [default: -1]
  -u UPPER        Their greatest [default: 1]
  -y LOWER UPPER  Scale the labels too
  -s FILE         Save the ranges
  -r FILE         Use saved ranges

The scaled data goes to standard output.";

/// What the flags ask for.
struct Request {
    target: Range,
    label_target: Option<Range>,
    save: Option<PathBuf>,
    restore: Option<PathBuf>,
}

impl Request {
    fn read(flags: &mut Flags) -> Result<Self> {
        let mut request = Self {
            target: Range {
                lower: -1.0,
                upper: 1.0,
            },
            label_target: None,
            save: None,
            restore: None,
        };
        while let Some(flag) = flags.next_flag()? {
            match &*flag {
                "-l" => request.target.lower = flags.number()?,
                "-u" => request.target.upper = flags.number()?,
                "-y" => {
                    let lower = flags.number()?;
                    let upper = flags.number()?;
                    request.label_target = Some(Range { lower, upper });
                }
                "-s" => request.save = Some(flags.path()?),
                "-r" => request.restore = Some(flags.path()?),
                _ => return Err(flags.unknown_flag()),
            }
        }
        request.check()?;
        Ok(request)
    }

    fn check(&self) -> Result<()> {
        let mut targets = self.label_target.into_iter().chain([self.target]);
        if let Some(Range { lower, upper }) = targets.find(|range| !range.has_width()) {
            return Err(Error::usage(format!(
                "the lower limit, {lower}, must be below the upper one, {upper}"
            )));
        }
        if self.save.is_some() && self.restore.is_some() {
            return Err(Error::usage(
                "-s saves new ranges and -r uses old ones; give only one of them",
            ));
        }
        Ok(())
    }

    /// The ranges that `examples` have.
    fn measure(&self, examples: &Examples) -> Ranges {
        Ranges {
            labels: self.label_target.map(|target| LabelRanges {
                source: Range::of(&examples.labels),
                target,
            }),
            target: self.target,
            features: Range::of_features(&examples.vectors),
        }
    }
}

/// Runs the program on the `words` that follow its name.
pub fn run(words: Vec<OsString>, start_host: StartHost) -> Result<()> {
    let mut flags = Flags::new(words, USAGE);
    let request = Request::read(&mut flags)?;
    let [path] = flags.files() else {
        return Err(flags.wrong_files());
    };
    let session = flags.session(start_host, &[path], request.save.as_deref())?;
    let saved = match &request.restore {
        Some(file) => Some((load(file, Ranges::parse)?, file)),
        None => None,
    };
    let examples = Examples::read(path, &session)?;

    let mut ranges = request.measure(&examples);
    if let Some((saved, file)) = saved {
        warn_of_new_features(&ranges, &saved, file, &session);
        ranges = Ranges {
            labels: saved.labels.or(ranges.labels),
            ..saved
        };
    }
    session.work(path, |_| check_finite(&examples, &ranges))?;
    if let Some(file) = &request.save {
        session.save(file, &mut |out| ranges.write(out))?;
    }

    let entries_before = examples.entry_count();
    let mut entries_after = 0;
    session.host.write(None, &mut |out| {
        entries_after = write_scaled(&examples, &ranges, out)?;
        Ok(())
    })?;
    if entries_after > entries_before {
        session.warn(format!(
            "scaling raised the number of non-zeros from {entries_before} to {entries_after}; \
             -l 0 keeps data with no negative values sparse"
        ));
    }
    Ok(())
}

/// Warns of features that vary in the data but have no range in `file`.
fn warn_of_new_features(measured: &Ranges, saved: &Ranges, file: &Path, session: &Session) {
    let is_new = |index: &&u32| !saved.features.contains_key(index);
    let mut new_features = measured.features.keys().filter(is_new);
    let Some(first) = new_features.next() else {
        return;
    };
    let file = file.display();
    session.warn(match new_features.count() {
        0 => format!("feature index {first} has no range in {file}, so it is scaled to 0"),
        more => format!(
            "feature index {first} and {more} more have no range in {file}, so they are scaled to 0"
        ),
    });
}

/// The entries of one example, scaled, without those of dropped features.
fn scaled_entries(
    examples: &Examples,
    row: usize,
    ranges: &Ranges,
) -> impl Iterator<Item = (u32, f64)> {
    let (indices, values) = examples.vectors.row(row);
    let entries = indices.iter().zip(values);
    entries.filter_map(|(&index, &value)| Some((index, ranges.scale_feature(index, value)?)))
}

/// Refuses, before any output, values that a saved range is too narrow to map.
fn check_finite(examples: &Examples, ranges: &Ranges) -> Result<()> {
    for (row, &label) in examples.labels.iter().enumerate() {
        let finite = ranges.scale_label(label).is_finite()
            && scaled_entries(examples, row, ranges).all(|(_, value)| value.is_finite());
        if !finite {
            return Err(Error::data(format!(
                "example {} scales to infinity, as a range has no width; save the ranges again",
                row + 1
            )));
        }
    }
    Ok(())
}

/// Writes the scaled examples, and gives their number of non-zeros.
fn write_scaled(examples: &Examples, ranges: &Ranges, out: &mut dyn Write) -> io::Result<usize> {
    // Only the features whose 0 is moved appear where the data has no entry. Listing them once
    // keeps the cost of wide sparse data in proportion to its size.
    let mut moved_zeros = Vec::new();
    for (&index, range) in &ranges.features {
        let scaled_zero = range.map(0.0, ranges.target);
        if scaled_zero != 0.0 {
            moved_zeros.push((index, scaled_zero));
        }
    }
    let mut non_zeros = 0;
    let mut entries = Vec::new();
    let mut line = Vec::new();
    for (row, &label) in examples.labels.iter().enumerate() {
        entries.extend(scaled_entries(examples, row, ranges));
        entries.extend_from_slice(&moved_zeros);
        // The sort is stable, so of two entries for an index, that of the example is kept.
        entries.sort_by_key(|&(index, _)| index);
        entries.dedup_by_key(|&mut (index, _)| index);
        write!(line, "{} ", exact(ranges.scale_label(label)))?;
        for (index, value) in entries.drain(..) {
            if value != 0.0 {
                write!(line, "{index}:{} ", short(value))?;
                non_zeros += 1;
            }
        }
        line.push(b'\n');
        out.write_all(&line)?;
        line.clear();
    }
    Ok(non_zeros)
}
