//! Watching for text after a closing quote. The CSV parser accepts it, and drops the quotes.

use std::io::{self, Read};

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    /// In a cell that does not start with a quote.
    Plain,
    Quoted,
    /// Just past a quote that closes its cell, unless another follows.
    Closed,
    /// Past a closed cell and some spaces.
    Spaced,
}

/// Passes `input` on unchanged.
pub(super) struct QuoteWatcher<R> {
    pub(super) input: R,
    delimiter: u8,
    state: State,
    line: u64,
    /// The first line with such text.
    pub(super) first_stray: Option<u64>,
}

impl<R> QuoteWatcher<R> {
    pub(super) fn new(input: R, delimiter: u8) -> Self {
        Self {
            input,
            delimiter,
            state: State::CellStart,
            line: 1,
            first_stray: None,
        }
    }

    fn step(&mut self, byte: u8) {
        self.state = match (self.state, byte) {
            (State::Quoted, b'"') => State::Closed,
            (State::Quoted, _) | (State::CellStart | State::Closed, b'"') => State::Quoted,
            _ if byte == self.delimiter || byte == b'\n' => State::CellStart,
            (State::Closed | State::Spaced, b' ') => State::Spaced,
            (State::Closed | State::Spaced, _) => {
                self.first_stray.get_or_insert(self.line);
                State::Plain
            }
            (State::CellStart | State::Plain, _) => State::Plain,
        };
        self.line += u64::from(byte == b'\n');
    }
}

impl<R: Read> Read for QuoteWatcher<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        let mut bytes = &buffer[..count];
        // Outside quotes, only the last byte before the next one matters.
        if matches!(self.state, State::CellStart | State::Plain) {
            let next_quote = memchr::memchr(b'"', bytes).unwrap_or(count);
            let skipped = next_quote.saturating_sub(1);
            self.line += memchr::memchr_iter(b'\n', &bytes[..skipped]).count() as u64;
            bytes = &bytes[skipped..];
        }
        for &byte in bytes {
            self.step(byte);
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_after_a_quote_is_found_wherever_reads_fall() {
        let sound = "a,b\n5\" nail,\"say \"\"hi\"\",\nnow\" \n\"\",x\n";
        for (text, expected) in [
            (sound.to_owned(), None),
            (format!("{sound}1,\"Hi\" she said\n"), Some(5)),
        ] {
            for size in 1..=text.len() {
                let mut watched = QuoteWatcher::new(text.as_bytes(), b',');
                let mut buffer = vec![0; size];
                while watched.read(&mut buffer).unwrap() > 0 {}
                assert_eq!(watched.first_stray, expected, "{size}");
            }
        }
    }
}
