//! Text in any encoding and with any line ends, as bytes with `\n` after every line.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use eolify::{IoExt, LF};
use mercer::{Context, Error, Result};
use unicode_normalization::UnicodeNormalization;

use super::source::{self, Source};
use crate::error::unreadable;
use crate::limits::{self, MIB};

pub(super) const BUFFER_BYTES: usize = 1 << 16;
const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

/// A stream of text, held to the limits on its size. It is UTF-8, unless the file is in a one-byte
/// encoding that the user has not named. [`decode`] sees to that.
pub(crate) struct Text {
    input: Box<dyn Read>,
    /// The number of the last line, and its bytes so far.
    line: usize,
    line_length: usize,
    /// The bytes that may still come before a compressed file is refused.
    allowance: u64,
    is_exhausted: bool,
    /// Lets the user cancel a long read.
    context: Option<Context>,
}

impl Text {
    pub(crate) fn open(
        source: &Source,
        encoding: Option<&'static Encoding>,
        context: &Context,
    ) -> Result<Self> {
        let mut text = Self::decoding(source, encoding)?;
        text.context = Some(context.clone());
        Ok(text)
    }

    /// Up to `count` bytes from the start, for guessing what the file is.
    pub(super) fn head(
        source: &Source,
        encoding: Option<&'static Encoding>,
        count: u64,
    ) -> Result<Vec<u8>> {
        source::read_up_to(&mut Self::decoding(source, encoding)?, count)
    }

    fn decoding(source: &Source, encoding: Option<&'static Encoding>) -> Result<Self> {
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(encoding.or(unmarked_utf16(source)?))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source.open()?);
        Ok(Self::new(decoder, source.max_unpacked_size()?))
    }

    fn new(input: impl Read + 'static, allowance: u64) -> Self {
        Self {
            input: Box::new(LF::wrap_reader_with_buffer_size(input, BUFFER_BYTES)),
            line: 1,
            line_length: 0,
            allowance,
            is_exhausted: false,
            context: None,
        }
    }

    /// Whether the reader has asked for more after the last line end.
    pub(super) fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// The whole text as one string, without the spaces round it.
    pub(crate) fn into_string(mut self) -> Result<String> {
        let bytes = source::read_up_to(&mut self, limits::LINE as u64)?;
        let max_mib = limits::LINE / MIB;
        ensure!(
            bytes.len() < limits::LINE,
            "the text is over the limit of {max_mib} MiB; split it"
        );
        Ok(normalize(&bytes).trim().to_owned())
    }

    /// Passes each line that is not blank to `take`, trimmed. Errors get the line's number.
    pub(super) fn for_each_line(self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, self);
        let mut line = Vec::new();
        let mut number = 0_u64;
        while reader.read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
            number += 1;
            if !line.trim_ascii().is_empty() {
                take(line.trim_ascii()).map_err(|error| error.at(format_args!("line {number}")))?;
            }
            line.clear();
        }
        Ok(())
    }

    /// Counts `bytes` against the limits.
    fn account_for(&mut self, bytes: &[u8]) -> Result<()> {
        self.line += memchr::memchr_iter(b'\n', bytes).count();
        self.line_length = match memchr::memrchr(b'\n', bytes) {
            Some(line_end) => bytes.len() - line_end - 1,
            None => self.line_length + bytes.len(),
        };
        self.allowance = self.allowance.saturating_sub(bytes.len() as u64);
        if self.line_length > limits::LINE {
            return Err(Error::data(format!(
                "line {} is over the limit of {} MiB; split it",
                self.line,
                limits::LINE / MIB
            )));
        }
        let ratio = limits::COMPRESSION_RATIO;
        ensure!(
            self.allowance > 0,
            "it unpacks to over the limit of 1 GiB and {ratio} times its size; unpack it first"
        );
        Ok(())
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        if let Some(context) = &self.context {
            context.check().map_err(io::Error::other)?;
        }
        let mut count = self.input.read(buffer)?;
        if count == 0 && self.line_length > 0 {
            // The last line lacks its end.
            buffer[0] = b'\n';
            count = 1;
        }
        self.is_exhausted = count == 0;
        let accounted = self.account_for(&buffer[..count]);
        accounted.map(|()| count).map_err(io::Error::other)
    }
}

/// UTF-16 that has no byte order mark. Most of a table is ASCII, so every other byte is zero.
fn unmarked_utf16(source: &Source) -> Result<Option<&'static Encoding>> {
    let head = source.head(256)?;
    let zeros_from = |first| {
        let alternate = head.iter().skip(first).step_by(2);
        alternate.filter(|&&byte| byte == 0).count()
    };
    Ok(match (zeros_from(0), zeros_from(1)) {
        (0, odd) if 4 * odd > head.len() => Some(UTF_16LE),
        (even, 0) if 4 * even > head.len() => Some(UTF_16BE),
        _ => None,
    })
}

/// UTF-8 if the bytes are that, and else Windows-1252, in which Excel saves CSV. A statistical
/// detector would do worse: a table has too few accents, and `µs` or `naïve` misleads it.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => WINDOWS_1252.decode_without_bom_handling(bytes).0,
    }
}

/// As [`decode`], but so that text which looks the same is the same: accents are composed (NFC),
/// and the no-break spaces of text that was pasted from a page become spaces.
pub(crate) fn normalize(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode(bytes);
    if text.is_ascii() || (unicode_normalization::is_nfc(&text) && !text.contains(NO_BREAK_SPACES))
    {
        return text;
    }
    let composed: String = text.nfc().collect();
    composed.replace(NO_BREAK_SPACES, " ").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_are_unified_wherever_reads_fall() {
        let input = b"a\r\nb\rc\n\r\n\r\rd";
        for cut in 0..=input.len() {
            let (first, second) = input.split_at(cut);
            let mut text = Text::new(first.chain(second), u64::MAX);
            let mut buffer = vec![0; cut.max(1)];
            let mut all = Vec::new();
            while let count @ 1.. = text.read(&mut buffer).unwrap() {
                all.extend_from_slice(&buffer[..count]);
            }
            assert_eq!(all, b"a\nb\nc\n\n\n\nd\n");
        }
    }

    #[test]
    fn endless_input_is_refused() {
        let drain = |byte, line_length, allowance| {
            let mut text = Text {
                line_length,
                ..Text::new(io::repeat(byte), allowance)
            };
            let error = io::copy(&mut text, &mut io::sink()).unwrap_err();
            error.to_string()
        };
        assert!(drain(b'x', limits::LINE - 100_000, u64::MAX).contains("line 1 is over the limit"));
        assert!(drain(b'\n', 0, 100_000).contains("unpacks to over the limit"));
    }
}
