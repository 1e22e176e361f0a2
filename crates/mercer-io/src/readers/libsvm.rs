//! LIBSVM's sparse text: a line an example, as `label index:value index:value ...`.

use std::path::Path;

use mercer::data::{LARGEST, Sparse};
use mercer::{Context, Error, Result};

use super::source::{self, Source};
use super::text::{self, Text};
use crate::wording::quoted;

/// Reads LIBSVM text, plain or gzipped, as labels and vectors. `-` is standard input.
///
/// Labels come as typed, and empty where a line has none. Indices are literal: 0 is an index like
/// any other.
pub fn read_libsvm(path: &Path, context: &Context) -> Result<(Vec<String>, Sparse)> {
    let read = || parse(Text::open(&Source::new(path, context)?, None, context)?);
    read().map_err(|error| error.at(source::title(path)))
}

/// The label and the vector of each line.
pub(crate) fn parse(text: Text) -> Result<(Vec<String>, Sparse)> {
    let mut labels = Vec::new();
    let mut offsets = vec![0];
    let mut indices = Vec::new();
    let mut values = Vec::new();
    text.for_each_line(|line| {
        let comment = memchr::memchr(b'#', line).unwrap_or(line.len());
        let line = line[..comment].trim_ascii_end();
        if line.is_empty() {
            return Ok(());
        }
        let (label, mut rest) = split_label(line);
        labels.push(check_label(label)?);
        let start = indices.len();
        while !rest.is_empty() {
            let entry = parse_entry(rest).ok_or_else(|| bad_entry(first_token(rest)))?;
            indices.push(entry.index);
            values.push(entry.value);
            rest = rest[entry.length..].trim_ascii_start();
        }
        offsets.push(indices.len());
        sort_by_index(&mut indices[start..], &mut values[start..])
    })?;
    ensure!(
        !labels.is_empty(),
        "the file is empty; it needs a line for each example"
    );
    Ok((labels, Sparse::new(offsets, indices, values)?))
}

fn first_token(text: &[u8]) -> &[u8] {
    let end = text.iter().position(u8::is_ascii_whitespace);
    &text[..end.unwrap_or(text.len())]
}

/// A line's label, which may be empty, and its entries.
fn split_label(line: &[u8]) -> (&[u8], &[u8]) {
    let mut label = first_token(line);
    if label.contains(&b':') {
        label = b"";
    }
    let mut entries = line[label.len()..].trim_ascii_start();
    // SVMlight's query id is no feature.
    if entries.starts_with(b"qid:") {
        entries = entries[first_token(entries).len()..].trim_ascii_start();
    }
    (label, entries)
}

/// A label is a word or a finite number, but not the wreck of a number.
fn check_label(label: &[u8]) -> Result<String> {
    let text = text::decode(label);
    let is_valid = match fast_float2::parse::<f64, _>(label) {
        Ok(value) => value.is_finite(),
        Err(_) => label.is_empty() || text.starts_with(char::is_alphabetic),
    };
    if is_valid {
        return Ok(text.into_owned());
    }
    let label = quoted(&text);
    if text.contains(',') {
        bail!("{label} is several labels, and an example may have only one; keep one");
    }
    bail!("the label {label} is neither a finite number nor a word; mend it")
}

struct Entry {
    index: u32,
    value: f64,
    /// The bytes of its text.
    length: usize,
}

/// The `index:value` that `text` starts with.
fn parse_entry(text: &[u8]) -> Option<Entry> {
    let mut index = 0_u32;
    let mut digits = 0;
    while let digit @ b'0'..=b'9' = *text.get(digits)? {
        index = index.checked_mul(10)?.checked_add((digit - b'0').into())?;
        digits += 1;
    }
    let rest = text[digits..].strip_prefix(b":").filter(|_| digits > 0)?;
    let (value, value_length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
    let ends_there = rest.get(value_length).is_none_or(u8::is_ascii_whitespace);
    (ends_there && value.abs() <= LARGEST).then_some(Entry {
        index,
        value,
        length: digits + 1 + value_length,
    })
}

/// Says why [`parse_entry`] refused a token.
fn bad_entry(token: &[u8]) -> Error {
    let token = text::decode(token);
    let is_whole = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let why = match token.split_once(':') {
        None => "has no colon; write index:value".into(),
        Some((index, _)) if !is_whole(index) => {
            "has no whole number from 0 up as its index; write index:value".into()
        }
        Some((index, _)) if index.parse::<u32>().is_err() => format!(
            "has an index over the limit of {}; renumber the features",
            u32::MAX
        ),
        Some(_) => format!(
            "has no finite number, of size up to {LARGEST:e}, as its value; mend or remove it"
        ),
    };
    Error::data(format!("{} {why}", quoted(&token)))
}

fn sort_by_index(indices: &mut [u32], values: &mut [f64]) -> Result<()> {
    if indices.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let mut entries: Vec<_> = std::iter::zip(indices.to_vec(), values.to_vec()).collect();
    entries.sort_by_key(|&(index, _)| index);
    for (position, (index, value)) in entries.into_iter().enumerate() {
        ensure!(
            position == 0 || indices[position - 1] != index,
            "`{index}:{value}` repeats the index {index}; give each index once"
        );
        indices[position] = index;
        values[position] = value;
    }
    Ok(())
}
