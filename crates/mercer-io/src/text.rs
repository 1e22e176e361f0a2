//! Text in any encoding and with any line ends, as bytes with `\n` after every line.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use mercer::{Context, Result};
use unicode_normalization::UnicodeNormalization;

use crate::error::unreadable;
use crate::limits;
use crate::source::Source;

/// The stream. It is UTF-8 unless the file is in an unnamed one-byte encoding, which [`decode`] sees to.
pub(crate) struct Text {
    input: Box<dyn Read>,
    /// The last byte of the input so far.
    last: u8,
    /// The number of the last line, and its length so far.
    line: usize,
    line_length: usize,
    room: u64,
    spent: bool,
    context: Option<Context>,
}

impl Text {
    pub(crate) fn open(
        source: &Source,
        encoding: Option<&'static Encoding>,
        context: &Context,
    ) -> Result<Self> {
        Ok(Self {
            context: Some(context.clone()),
            ..Self::decoding(source, encoding)?
        })
    }

    fn new(input: impl Read + 'static, room: u64) -> Self {
        Self {
            input: Box::new(input),
            last: b'\n',
            line: 1,
            line_length: 0,
            room,
            spent: false,
            context: None,
        }
    }

    fn decoding(source: &Source, encoding: Option<&'static Encoding>) -> Result<Self> {
        let head = source.head(256)?;
        let zeros = |parity| {
            head.iter()
                .skip(parity)
                .step_by(2)
                .filter(|&&byte| byte == 0)
                .count()
        };
        let unmarked = match (zeros(0), zeros(1)) {
            (0, odd) if 4 * odd > head.len() => Some(UTF_16LE),
            (even, 0) if 4 * even > head.len() => Some(UTF_16BE),
            _ => None,
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder
            .encoding(encoding.or(unmarked))
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true);
        Ok(Self::new(decoder.build(source.open()?), source.room()?))
    }

    /// Up to `count` bytes from the start, for guessing what the file is.
    pub(crate) fn head(
        source: &Source,
        encoding: Option<&'static Encoding>,
        count: u64,
    ) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        Self::decoding(source, encoding)?
            .take(count)
            .read_to_end(&mut head)
            .map_err(unreadable)?;
        Ok(head)
    }

    /// Whether the reader has asked for more after the last line end.
    pub(crate) fn is_spent(&self) -> bool {
        self.spent
    }

    /// Turns `\r\n` and `\r` into `\n`, and gives the new length.
    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        let mut from = usize::from(self.last == b'\r' && bytes[0] == b'\n');
        self.last = bytes[bytes.len() - 1];
        let mut kept = 0;
        while let Some(run) = memchr::memchr(b'\r', &bytes[from..]) {
            bytes.copy_within(from..from + run, kept);
            bytes[kept + run] = b'\n';
            (from, kept) = (from + run + 1, kept + run + 1);
            from += usize::from(bytes.get(from) == Some(&b'\n'));
        }
        if from > kept {
            bytes.copy_within(from.., kept);
        }
        kept + bytes.len() - from
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let too_large = |message| Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        while !buffer.is_empty() {
            self.context
                .as_ref()
                .map_or(Ok(()), Context::check)
                .map_err(io::Error::other)?;
            let count = self.input.read(buffer)?;
            if count == 0 {
                buffer[0] = b'\n';
                self.spent = matches!(std::mem::replace(&mut self.last, b'\n'), b'\n' | b'\r');
                return Ok(usize::from(!self.spent));
            }
            let kept = self.unify_line_ends(&mut buffer[..count]);
            self.line_length = memchr::memrchr(b'\n', &buffer[..kept])
                .map_or(self.line_length + kept, |at| kept - at);
            self.line += memchr::memchr_iter(b'\n', &buffer[..kept]).count();
            self.room = self.room.saturating_sub(count as u64);
            if self.line_length > limits::LINE {
                return too_large(format!(
                    "line {} is over the limit of {} MiB; split it",
                    self.line,
                    limits::LINE >> 20
                ));
            } else if self.room == 0 {
                return too_large(format!(
                    "it unpacks to over the limit of 1 GiB and {} times its size; unpack it first",
                    limits::PACKING
                ));
            } else if kept > 0 {
                return Ok(kept);
            }
        }
        Ok(0)
    }
}

/// UTF-8 if the bytes are that, and else Windows-1252.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(
        |_| WINDOWS_1252.decode_without_bom_handling(bytes).0,
        Cow::Borrowed,
    )
}

/// As [`decode`], but so that text which looks the same is the same: accents are composed (NFC), and the no-break spaces
/// of text that was pasted from a page become spaces.
pub(crate) fn composed(bytes: &[u8]) -> Cow<'_, str> {
    const NO_BREAK: [char; 2] = ['\u{a0}', '\u{202f}'];
    let text = decode(bytes);
    if text.is_ascii() || (unicode_normalization::is_nfc(&text) && !text.contains(NO_BREAK)) {
        return text;
    }
    text.nfc()
        .map(|letter| {
            if NO_BREAK.contains(&letter) {
                ' '
            } else {
                letter
            }
        })
        .collect()
}

/// Passes each line that is not blank to `take`, trimmed. Errors get the line's number.
pub(crate) fn for_each_line(text: Text, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, text), Vec::new());
    for number in 1_u64.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
            break;
        }
        if !line.trim_ascii().is_empty() {
            take(line.trim_ascii()).map_err(|error| error.at(format_args!("line {number}")))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_are_unified_wherever_reads_fall() {
        let input = "a\r\nb\rc\n\r\n\r\rd";
        for size in 1..=input.len() {
            let mut text = Text::new(input.as_bytes(), u64::MAX);
            let (mut buffer, mut all) = (vec![0; size], Vec::new());
            while let count @ 1.. = text.read(&mut buffer).unwrap() {
                all.extend_from_slice(&buffer[..count]);
            }
            assert_eq!(all, b"a\nb\nc\n\n\n\nd\n");
        }
    }

    #[test]
    fn endless_input_is_refused() {
        let drain = |byte, line_length, room| {
            let mut text = Text {
                line_length,
                ..Text::new(io::repeat(byte), room)
            };
            io::copy(&mut text, &mut io::sink())
                .unwrap_err()
                .to_string()
        };
        assert!(drain(b'x', limits::LINE - 100_000, u64::MAX).contains("line 1 is over the limit"));
        assert!(drain(b'\n', 0, 100_000).contains("unpacks to over the limit"));
    }
}
