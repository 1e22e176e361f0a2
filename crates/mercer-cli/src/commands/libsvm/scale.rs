//! `mercer libsvm scale`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use mercer::{Error, Result};

use super::examples::Examples;
use super::flags::Flags;
use super::ranges::{Range, Ranges};
use super::text::{exact, load, short};

pub(super) const USAGE: &str = "mercer libsvm scale [FLAGS] DATA_FILE";
pub(super) const FLAGS: &str = "Flags:
  -l LOWER        The features' least value after scaling [default: -1]
  -u UPPER        Their greatest [default: 1]
  -y LOWER UPPER  Scale the labels too
  -s FILE         Save the ranges
  -r FILE         Use saved ranges

The scaled data goes to standard output.";

pub(super) fn run(mut flags: Flags) -> Result<()> {
    let (mut target, mut label_target, mut save, mut restore) =
        (Range(-1.0, 1.0), None, None, None::<PathBuf>);
    while let Some(flag) = flags.next_flag()? {
        match &*flag {
            "-l" => target.0 = flags.number()?,
            "-u" => target.1 = flags.number()?,
            "-y" => label_target = Some(Range(flags.number()?, flags.number()?)),
            "-s" => save = Some(flags.path()?),
            "-r" => restore = Some(flags.path()?),
            _ => return Err(flags.unknown()),
        }
    }
    if let Some(Range(lower, upper)) = label_target
        .into_iter()
        .chain([target])
        .find(|range| range.0 >= range.1)
    {
        return Err(Error::usage(format!(
            "the lower limit, {lower}, must be below the upper one, {upper}"
        )));
    }
    if save.is_some() && restore.is_some() {
        return Err(Error::usage(
            "-s saves new ranges and -r uses old ones; give only one of them",
        ));
    }
    let [path] = flags.files() else {
        return Err(flags.wrong_files());
    };
    let session = flags.session(&[path], save.as_ref())?;
    let saved = restore
        .as_deref()
        .map(|path| load(path, Ranges::parse))
        .transpose()?;
    let (examples, warn) = (Examples::read(path, &session)?, |message: &str| {
        session.context.observer().warn(message)
    });

    let labels = label_target.map(|target| (target, Range::of(&examples.labels)));
    let mut ranges = Ranges {
        labels,
        target,
        features: Range::of_features(&examples.vectors),
    };
    if let Some((saved, file)) = saved.zip(restore) {
        unseen(&ranges, &saved, &file).inspect(|message| warn(message));
        ranges = Ranges {
            labels: saved.labels.or(labels),
            ..saved
        };
    }
    session.work(path, |_| check_finite(&examples, &ranges))?;
    if let Some(save) = save {
        session.write(Some(&save), |out| ranges.write(out))?;
    }
    let (before, mut after) = (examples.vectors.parts().1.len(), 0);
    session.write(None, |out| {
        write(&examples, &ranges, out).map(|count| after = count)
    })?;
    if after > before {
        warn(&format!(
            "scaling raised the number of non-zeros from {before} to {after}; -l 0 keeps data with no negative values sparse"
        ));
    }
    Ok(())
}

/// A warning about features that vary in the data but have no saved range.
fn unseen(own: &Ranges, saved: &Ranges, file: &Path) -> Option<String> {
    let mut unseen = own
        .features
        .keys()
        .filter(|index| !saved.features.contains_key(index));
    let (first, file) = (unseen.next()?, file.display());
    Some(match unseen.count() {
        0 => format!("feature index {first} has no range in {file}, so it is scaled to 0"),
        more => format!(
            "feature index {first} and {more} more have no range in {file}, so they are scaled to 0"
        ),
    })
}

/// Refuses, before any output, values that a saved range is too narrow to map.
fn check_finite(examples: &Examples, ranges: &Ranges) -> Result<()> {
    let finite = |row: usize| {
        let (indices, values) = examples.vectors.row(row);
        let own = indices
            .iter()
            .zip(values)
            .filter_map(|(index, &value)| Some((ranges.features.get(index)?, value)));
        ranges
            .labels
            .is_none_or(|(target, own)| own.map(examples.labels[row], target).is_finite())
            && own
                .into_iter()
                .all(|(range, value)| range.map(value, ranges.target).is_finite())
    };
    let fault = |row: usize| {
        format!(
            "example {} scales to infinity, as a range has no width; save the ranges again",
            row + 1
        )
    };
    (0..examples.labels.len())
        .find(|&row| !finite(row))
        .map_or(Ok(()), |row| Err(Error::data(fault(row))))
}

/// Writes the scaled examples, and gives their number of non-zeros.
fn write(examples: &Examples, ranges: &Ranges, out: &mut dyn Write) -> io::Result<usize> {
    // Only features whose 0 is moved appear where the data has none, so wide sparse data costs no more than its size.
    let zeros = ranges
        .features
        .iter()
        .map(|(&index, range)| (index, range.map(0.0, ranges.target)));
    let moved: Vec<(u32, f64)> = zeros.filter(|entry| entry.1 != 0.0).collect();
    let (mut count, mut entries, mut line) = (0, Vec::new(), Vec::new());
    for (row, &label) in examples.labels.iter().enumerate() {
        let (indices, values) = examples.vectors.row(row);
        let scaled = |(&index, &value)| {
            Some((
                index,
                ranges.features.get(&index)?.map(value, ranges.target),
            ))
        };
        entries.extend(
            indices
                .iter()
                .zip(values)
                .filter_map(scaled)
                .chain(moved.iter().copied()),
        );
        // The sort is stable, so of two entries for an index the example's own is kept.
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        write!(
            line,
            "{} ",
            exact(
                ranges
                    .labels
                    .map_or(label, |(target, own)| own.map(label, target))
            )
        )?;
        for (index, value) in entries.drain(..).filter(|entry| entry.1 != 0.0) {
            write!(line, "{index}:{} ", short(value))?;
            count += 1;
        }
        line.push(b'\n');
        out.write_all(&line)?;
        line.clear();
    }
    Ok(count)
}
