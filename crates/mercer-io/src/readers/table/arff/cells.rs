//! Cutting a line of ARFF into cells.
//!
//! A CSV parser cannot do this, as either sort of quote may enclose a cell, spaces may come before
//! it, and `%` starts a remark.

use mercer::Result;

use super::Attribute;
use crate::readers::text;
use crate::wording::quoted;

pub(super) type Cell = Vec<u8>;

/// A line of data. A blank line or a remark has no cells.
pub(super) struct Line {
    pub(super) cells: Vec<Cell>,
    /// The number in braces at its end.
    pub(super) weight: Option<Cell>,
}

struct Token {
    text: Cell,
    is_quoted: bool,
}

/// What sets tokens apart.
#[derive(Clone, Copy, PartialEq)]
enum Separators {
    Commas,
    /// Any run of commas, spaces and tabs. A brace is a token of its own.
    Any,
}

impl Line {
    pub(super) fn split(line: &[u8], attributes: &[Attribute]) -> Result<Self> {
        let line = line.trim_ascii();
        if line.starts_with(b"{") {
            return Self::sparse(&tokens(line, Separators::Any)?, attributes);
        }
        // Commas come first, since some files have spaces in cells without quotes.
        let by_commas = Self::dense(tokens(line, Separators::Commas)?);
        if by_commas.cells.len() == attributes.len() && !by_commas.has_unsplit_weight() {
            return Ok(by_commas);
        }
        let by_any = tokens(line, Separators::Any).map(Self::dense);
        let fits = |line: &Self| line.cells.len() == attributes.len();
        Ok(by_any.ok().filter(fits).unwrap_or(by_commas))
    }

    /// Whether a space and no comma may come before the weight.
    fn has_unsplit_weight(&self) -> bool {
        self.weight.is_none() && self.cells.last().is_some_and(|it| it.ends_with(b"}"))
    }

    fn dense(mut tokens: Vec<Token>) -> Self {
        let weight = take_weight(&mut tokens);
        let cells = tokens.into_iter().map(|token| token.cell()).collect();
        Self { cells, weight }
    }

    /// `{1 x, 3 y}` has the values of the attributes 1 and 3, counted from 0.
    fn sparse(tokens: &[Token], attributes: &[Attribute]) -> Result<Self> {
        let Some(end) = tokens.iter().position(|token| token.is(b"}")) else {
            bail!("a brace opens and is never closed; close it");
        };
        let mut cells: Vec<Cell> = attributes.iter().map(|it| it.zero.clone()).collect();
        for entry in tokens[1..end].chunks(2) {
            let index = text::decode(&entry[0].text);
            let cell = index.parse().ok().and_then(|it: usize| cells.get_mut(it));
            let (Some(cell), [_, value]) = (cell, entry) else {
                bail!(
                    quoted(&index),
                    " is not the number of an attribute with a value after it; \
                     write a sparse row as {{0 1.5, 3 yes}}"
                );
            };
            *cell = value.cell();
        }
        let weight = match &tokens[end + 1..] {
            [] => None,
            [open, weight, close] if open.is(b"{") && close.is(b"}") => Some(weight.cell()),
            _ => bail!("only a weight in braces may follow a sparse row; remove the rest"),
        };
        Ok(Self { cells, weight })
    }
}

impl Token {
    fn is(&self, mark: &[u8]) -> bool {
        !self.is_quoted && self.text == mark
    }

    /// A bare `?` is a missing value.
    fn cell(&self) -> Cell {
        if self.is(b"?") {
            Cell::new()
        } else {
            self.text.clone()
        }
    }
}

/// The first value of a list.
pub(super) fn first(list: &[u8]) -> Option<Cell> {
    Some(tokens(list, Separators::Commas).ok()?.first()?.text.clone())
}

fn take_weight(tokens: &mut Vec<Token>) -> Option<Cell> {
    let (weight, length) = match &tokens[..] {
        [.., open, weight, close] if open.is(b"{") && close.is(b"}") => (weight.cell(), 3),
        [_, .., last] if !last.is_quoted => {
            let inner = last.text.strip_prefix(b"{")?.strip_suffix(b"}")?;
            (inner.trim_ascii().to_vec(), 1)
        }
        _ => return None,
    };
    tokens.truncate(tokens.len() - length);
    Some(weight)
}

fn tokens(line: &[u8], separators: Separators) -> Result<Vec<Token>> {
    let splits_at_any = separators == Separators::Any;
    let mut tokens = Vec::new();
    let mut text = Cell::new();
    let mut is_quoted = false;
    let mut finish = |text: &mut Cell, is_quoted: &mut bool, may_be_empty: bool| {
        if may_be_empty || *is_quoted || !text.is_empty() {
            tokens.push(Token {
                text: text.trim_ascii().to_vec(),
                is_quoted: std::mem::take(is_quoted),
            });
        }
        text.clear();
    };
    let mut bytes = line.iter().copied();
    let mut open_quote = None;
    while let Some(byte) = bytes.next() {
        match (open_quote, byte) {
            (Some(_), b'\\') => text.extend(bytes.next().map(unescape)),
            (Some(quote), _) if byte == quote => open_quote = None,
            (Some(_), _) => text.push(byte),
            (None, b'%') => break,
            (None, b',') => finish(&mut text, &mut is_quoted, !splits_at_any),
            (None, b' ' | b'\t') if splits_at_any => finish(&mut text, &mut is_quoted, false),
            (None, b'{' | b'}') if splits_at_any => {
                finish(&mut text, &mut is_quoted, false);
                finish(&mut vec![byte], &mut false, false);
            }
            (None, b' ' | b'\t') if text.is_empty() => {}
            (None, b'\'' | b'"') if text.is_empty() => {
                open_quote = Some(byte);
                is_quoted = true;
            }
            (None, _) => text.push(byte),
        }
    }
    ensure!(
        open_quote.is_none(),
        "a quote opens and is never closed; close it"
    );
    finish(&mut text, &mut is_quoted, false);
    Ok(tokens)
}

/// What a byte means after a backslash.
fn unescape(byte: u8) -> u8 {
    match byte {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        other => other,
    }
}
