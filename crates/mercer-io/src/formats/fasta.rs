//! FASTA sequences.

use mercer::Result;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::error::quoted;
use crate::examples::{About, Examples};
use crate::job::Job;
use crate::layouts::strings;
use crate::source::Source;
use crate::text::{self, Text};

/// What the line that opens a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Heading {
    Label,
    /// An id first and a label last, set apart by spaces or bars.
    IdAndLabel,
    Id,
}

const BREAKS: [char; 3] = [' ', '\t', '|'];

pub(crate) fn read(source: &Source, job: &Job) -> Result<Examples> {
    job.accept("FASTA", &["encoding case"])?;
    let (mut headings, mut sequences) = (Vec::new(), Vec::<String>::new());
    text::for_each_line(
        Text::open(source, job.settings.dialect.encoding, job.context)?,
        |line| {
            match (line, sequences.last_mut()) {
                ([b'>', heading @ ..], _) => {
                    headings.push(text::composed(heading.trim_ascii()).into_owned());
                    sequences.push(String::new());
                }
                ([b';' | b'#', ..], _) => {}
                (_, Some(sequence)) => {
                    ensure!(
                        !line.contains(&b'>'),
                        "a `>` is inside a sequence; start each record on a line of its own"
                    );
                    sequence.extend(text::decode(line).split_whitespace());
                }
                (_, None) => bail!("a sequence comes before any `>` line; give each record one"),
            }
            Ok(())
        },
    )?;
    let labels = || headings.iter().map(|heading| label(heading));
    let repeat = |values: FxHashSet<&str>| {
        values.len() < headings.len() && values.len() <= 2.max(headings.len() / 2)
    };
    let heading = match job.earlier.as_ref().and_then(|earlier| earlier.heading) {
        Some(heading) => heading,
        None if job.settings.labels.is_some() => Heading::Id,
        None if headings
            .iter()
            .all(|heading| heading.contains(BREAKS) && keyed(heading).is_some()) =>
        {
            Heading::IdAndLabel
        }
        None if repeat(headings.iter().map(String::as_str).collect()) => Heading::Label,
        None if headings.iter().all(|heading| heading.contains(BREAKS)) => {
            let are_numbers = labels().all(|label| label.parse::<f64>().is_ok());
            if are_numbers || repeat(labels().collect()) {
                Heading::IdAndLabel
            } else {
                Heading::Id
            }
        }
        None if job.options.labels_needed
            && headings.iter().all(|text| text.parse::<f64>().is_ok()) =>
        {
            Heading::Label
        }
        None => Heading::Id,
    };
    job.learn().heading = Some(heading);
    // New records often have only names where those of training had labels.
    let are_distinct = headings.iter().collect::<FxHashSet<_>>().len() == headings.len();
    let are_names = job.earlier.is_some() && !job.options.labels_needed && are_distinct;
    let ids = || {
        headings
            .iter()
            .map(|heading| heading.split_whitespace().next().unwrap_or("").to_owned())
            .collect()
    };
    let (about, held) = match heading {
        Heading::Label if !are_names => (
            About {
                labels: vec![headings.clone()],
                ..About::default()
            },
            "a label",
        ),
        Heading::IdAndLabel if headings.iter().all(|heading| heading.contains(BREAKS)) => {
            let id = |heading: &String| {
                heading
                    .split_once([' ', '\t'])
                    .or(heading.rsplit_once('|'))
                    .map(|cut| cut.0.to_owned())
            };
            let (ids, labels) = (
                headings.iter().filter_map(id).collect(),
                labels().map(str::to_owned).collect(),
            );
            (
                About {
                    ids,
                    labels: vec![labels],
                    ..About::default()
                },
                "an id, and last a label",
            )
        }
        _ => (
            About {
                ids: ids(),
                ..About::default()
            },
            "an id",
        ),
    };
    let is_prose =
        |heading: &&String| keyed(heading).is_none() && heading.split_whitespace().count() > 3;
    if let Some(prose) = headings
        .iter()
        .find(is_prose)
        .filter(|_| heading == Heading::IdAndLabel && job.options.labels_needed)
    {
        let cure = "if that is no label, give the labels with --labels";
        job.warn(&format!(
            "took the last word of each header as its label, such as {}; {cure}",
            quoted(label(prose))
        ));
    }
    job.note(&format!("took each FASTA header as {held} (see --labels)"));
    Ok(Examples {
        inputs: strings::finish(sequences, true, job),
        columns: Vec::new(),
        about,
    })
}

/// The value of `label=` or `class=`, or else the last word.
fn label(heading: &str) -> &str {
    keyed(heading)
        .or(heading.rsplit(BREAKS).next())
        .unwrap_or(heading)
}

fn keyed(heading: &str) -> Option<&str> {
    heading
        .split(BREAKS)
        .find_map(|word| word.strip_prefix("label=").or(word.strip_prefix("class=")))
}
