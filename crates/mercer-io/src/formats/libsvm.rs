//! LIBSVM's sparse text: a line an example, as `label index:value index:value ...`.

use std::path::Path;

use mercer::data::{LARGEST, Sparse};
use mercer::{Context, Error, Result};

use crate::error::quoted;
use crate::source::{self, Source};
use crate::text::{self, Text};

/// Reads LIBSVM text, plain or gzipped, as labels and vectors. `-` is standard input.
///
/// Labels come as typed, and empty where a line has none. Indices are literal: 0 is an index like any other.
pub fn read_libsvm(path: &Path, context: &Context) -> Result<(Vec<String>, Sparse)> {
    let read = || parse(Text::open(&Source::new(path, context)?, None, context)?);
    read().map_err(|error| error.at(source::title(path)))
}

pub(crate) fn parse(text: Text) -> Result<(Vec<String>, Sparse)> {
    let (mut labels, mut offsets, mut indices, mut values) =
        (Vec::new(), vec![0], Vec::new(), Vec::new());
    text::for_each_line(text, |line| {
        let line = line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii_end();
        if line.is_empty() {
            return Ok(());
        }
        let label = Some(token(line))
            .filter(|token| !token.contains(&b':'))
            .unwrap_or_default();
        labels.push(check_label(label)?);
        let (start, mut rest) = (indices.len(), line[label.len()..].trim_ascii_start());
        if rest.starts_with(b"qid:") {
            rest = rest[token(rest).len()..].trim_ascii_start();
        }
        while !rest.is_empty() {
            let (index, value, length) = entry(rest).ok_or_else(|| complaint(token(rest)))?;
            indices.push(index);
            values.push(value);
            rest = rest[length..].trim_ascii_start();
        }
        offsets.push(indices.len());
        sort(&mut indices[start..], &mut values[start..])
    })?;
    ensure!(
        !labels.is_empty(),
        "the file is empty; it needs a line for each example"
    );
    Ok((labels, Sparse::new(offsets, indices, values)?))
}

fn token(text: &[u8]) -> &[u8] {
    &text[..text
        .iter()
        .position(u8::is_ascii_whitespace)
        .unwrap_or(text.len())]
}

/// A label is a word or a finite number, but not the wreck of a number.
fn check_label(label: &[u8]) -> Result<String> {
    let text = text::decode(label);
    let sound = match fast_float2::parse::<f64, _>(label) {
        Ok(value) => value.is_finite(),
        Err(_) => label.is_empty() || text.starts_with(char::is_alphabetic),
    };
    ensure!(
        sound || !text.contains(','),
        "{} is several labels, and an example may have only one; keep one",
        quoted(&text)
    );
    ensure!(
        sound,
        "the label {} is neither a finite number nor a word; mend it",
        quoted(&text)
    );
    Ok(text.into_owned())
}

/// The `index:value` that `text` starts with, and its length.
fn entry(text: &[u8]) -> Option<(u32, f64, usize)> {
    let (mut index, mut digits) = (0_u32, 0);
    while let digit @ b'0'..=b'9' = *text.get(digits)? {
        index = index.checked_mul(10)?.checked_add((digit - b'0').into())?;
        digits += 1;
    }
    let rest = text[digits..].strip_prefix(b":").filter(|_| digits > 0)?;
    let (value, length) = fast_float2::parse_partial::<f64, _>(rest).ok()?;
    let whole = rest.get(length).is_none_or(u8::is_ascii_whitespace);
    (whole && value.abs() <= LARGEST).then_some((index, value, digits + 1 + length))
}

fn complaint(token: &[u8]) -> Error {
    let token = text::decode(token);
    let why = match token.split_once(':') {
        None => "has no colon; write index:value".into(),
        Some((index, _))
            if index.is_empty() || !index.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            "has no whole number from 0 up as its index; write index:value".into()
        }
        Some((index, _)) if index.parse::<u32>().is_err() => {
            format!(
                "has an index over the limit of {}; renumber the features",
                u32::MAX
            )
        }
        Some(_) => format!(
            "has no finite number, of size up to {LARGEST:e}, as its value; mend or remove it"
        ),
    };
    Error::data(format!("{} {why}", quoted(&token)))
}

fn sort(indices: &mut [u32], values: &mut [f64]) -> Result<()> {
    if indices.is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let mut entries: Vec<(u32, f64)> = indices
        .iter()
        .copied()
        .zip(values.iter().copied())
        .collect();
    entries.sort_by_key(|entry| entry.0);
    if let Some([_, (index, value)]) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        bail!("`{index}:{value}` repeats the index {index}; give each index once");
    }
    for (place, entry) in entries.into_iter().enumerate() {
        (indices[place], values[place]) = entry;
    }
    Ok(())
}
