//! FASTA sequences. The format does not say what a header holds, so that has to be guessed.

use mercer::{Result, message, setting};
use rustc_hash::FxHashSet;

use super::strings;
use crate::job::Job;
use crate::readers::fasta::{self, Fasta};
use crate::readers::source::Source;
use crate::readers::text::Text;
use crate::recipe::FastaHeader;
use crate::schema::parts::{DatasetParts, Metadata};
use crate::wording::{quoted, see};

/// What sets the words of a header apart.
const SEPARATORS: [char; 3] = [' ', '\t', '|'];
/// A longer header is more likely a description than an id with a label.
const MAX_LABELLED_WORDS: usize = 3;
/// Benchmarks end their headers with the part that a record is in, as in `>s1|1|training`.
const SPLITS: [&str; 6] = [
    "train",
    "training",
    "test",
    "testing",
    "valid",
    "validation",
];

pub(super) fn read(source: &Source, job: &Job) -> Result<DatasetParts> {
    job.allow_options("FASTA", &["encoding", "case"])?;
    let text = Text::open(source, job.settings.dialect.encoding, job.context)?;
    let Fasta { headers, sequences } = fasta::parse(text)?;
    let earlier = job.earlier.as_ref().and_then(|it| it.fasta_header);
    let expected = earlier.unwrap_or_else(|| guess_content(&headers, job));
    job.learn().fasta_header = Some(expected);
    if expected == FastaHeader::IdAndLabel && job.options.labels_needed {
        warn_of_doubtful_labels(&headers, job);
    }

    // New records often have only names where those of training had labels.
    let is_to_predict = job.is_replay() && !job.options.labels_needed;
    let are_distinct = || headers.iter().collect::<FxHashSet<_>>().len() == headers.len();
    let each = |part: fn(&str) -> &str| headers.iter().map(|it| part(it).to_owned()).collect();
    let (metadata, content) = match expected {
        FastaHeader::Label if !(is_to_predict && are_distinct()) => {
            (Metadata::new(Vec::new(), Some(headers)), "a label")
        }
        FastaHeader::IdAndLabel if have_several_words(&headers) => {
            let metadata = Metadata::new(each(id_before_label), Some(each(label)));
            (metadata, "an id, and last a label")
        }
        _ => (Metadata::new(each(first_word), None), "an id"),
    };
    job.note(message![
        "took each FASTA header as {content}",
        see("labels")
    ]);
    let inputs = strings::into_inputs(sequences, true, job);
    Ok(DatasetParts::new(inputs, Vec::new(), metadata))
}

fn guess_content(headers: &[String], job: &Job) -> FastaHeader {
    let is_number = |text: &str| text.parse::<f64>().is_ok();
    let whole = || headers.iter().map(String::as_str);
    let labels = || whole().map(label);
    let has_words = have_several_words(headers);
    if job.settings.labels.is_some() {
        FastaHeader::Id
    } else if has_words && whole().all(|header| keyed_label(header).is_some()) {
        FastaHeader::IdAndLabel
    } else if are_classes(whole()) {
        FastaHeader::Label
    } else if has_words && (labels().all(is_number) || are_classes(labels())) {
        FastaHeader::IdAndLabel
    } else if job.options.labels_needed && whole().all(is_number) {
        FastaHeader::Label
    } else {
        FastaHeader::Id
    }
}

/// Whether these words, one from each header, repeat as the names of classes do.
fn are_classes<'a>(words: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let count = words.len();
    let distinct = words.collect::<FxHashSet<_>>().len();
    distinct < count && distinct <= (count / 2).max(2)
}

/// The last word may be the end of a description, or the word before it may be the label.
fn warn_of_doubtful_labels(headers: &[String], job: &Job) {
    let words = |header| without_split(header).rsplit(SEPARATORS);
    let rivals = headers
        .iter()
        .map(|header| words(header).nth(1).unwrap_or_default());
    let has_rival = headers
        .iter()
        .all(|it| keyed_label(it).is_none() && words(it).count() > 2)
        && rivals.clone().min() != rivals.clone().max()
        && are_classes(rivals);
    let is_description = |header: &&String| {
        keyed_label(header).is_none() && header.split_whitespace().count() > MAX_LABELLED_WORDS
    };
    if let Some(header) = headers
        .iter()
        .find(|header| has_rival || is_description(header))
    {
        job.warn(message![
            "took the last word of each header as its label, such as ",
            quoted(label(header)),
            "; if that is no label, give the labels with ",
            setting("labels")
        ]);
    }
}

fn have_several_words(headers: &[String]) -> bool {
    headers.iter().all(|header| header.contains(SEPARATORS))
}

fn first_word(header: &str) -> &str {
    header.split_whitespace().next().unwrap_or("")
}

/// An id such as `sp|P69905` has bars of its own, so only the last one sets the label apart.
fn id_before_label(header: &str) -> &str {
    let header = without_split(header);
    let parts = header.split_once([' ', '\t']).or(header.rsplit_once('|'));
    parts.map_or(header, |(id, _)| id)
}

/// The value of `label=` or `class=`, or else the last word that names no split.
fn label(header: &str) -> &str {
    let last_word = without_split(header)
        .rsplit(SEPARATORS)
        .next()
        .unwrap_or(header);
    keyed_label(header).unwrap_or(last_word)
}

/// `header` without a last word that names a split, if an id and a label are left.
fn without_split(header: &str) -> &str {
    let is_split = |word: &str| SPLITS.iter().any(|split| word.eq_ignore_ascii_case(split));
    match header.rsplit_once(SEPARATORS) {
        Some((rest, last)) if is_split(last) && rest.contains(SEPARATORS) => rest,
        _ => header,
    }
}

fn keyed_label(header: &str) -> Option<&str> {
    header
        .split(SEPARATORS)
        .find_map(|word| word.strip_prefix("label=").or(word.strip_prefix("class=")))
}
