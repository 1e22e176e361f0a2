//! How the characters of strings are compared.
//!
//! In most strings a character matches only itself. In DNA and RNA, U is T, lower case only marks
//! repeats, and N is an unknown base, which matches nothing. Which of the two holds is learned from
//! the training strings.

use std::borrow::Cow;

use super::Structure;
use crate::Result;
use crate::data::are_nucleic;
use crate::embedding::{Arrays, Origin};

/// The name of the saved state. Without it, letters are [`Letters::Plain`].
const STATE: &str = "bases-ignore-case";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Letters {
    Plain,
    /// Front ends bring bases to one case, so training strings that have both were meant to.
    Bases {
        ignore_case: bool,
    },
}

impl Letters {
    pub(super) fn of(origin: Origin) -> Result<Self> {
        Ok(match origin {
            Origin::Training(inputs, _) => Self::learn(String::from_inputs(inputs)?),
            Origin::Saved(state) if state.has(STATE) => Self::Bases {
                ignore_case: state.counts::<usize>(STATE)? == [1],
            },
            Origin::Saved(_) => Self::Plain,
        })
    }

    fn learn(strings: &[String]) -> Self {
        if !are_nucleic(strings) {
            return Self::Plain;
        }
        let has = |case: fn(&u8) -> bool| strings.iter().any(|it| it.as_bytes().iter().any(case));
        Self::Bases {
            ignore_case: !(has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase)),
        }
    }

    pub(super) fn state(self) -> Arrays {
        let mut state = Arrays::default();
        if let Self::Bases { ignore_case } = self {
            state.put_counts(STATE, [usize::from(ignore_case)]);
        }
        state
    }

    /// The one character that stands for all that match `letter`.
    pub(super) fn spell(self, letter: char) -> char {
        match (self, letter) {
            (Self::Plain, _) => letter,
            (_, 'N' | 'n') => 'N',
            (Self::Bases { ignore_case: false }, 'u') => 't',
            (_, 'U' | 'u') => 'T',
            (Self::Bases { ignore_case: true }, _) => letter.to_ascii_uppercase(),
            _ => letter,
        }
    }

    /// `text` with each character [spelled](Self::spell), at the same bytes.
    pub(super) fn read(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Plain => Cow::Borrowed(text),
            Self::Bases { .. } => text.chars().map(|letter| self.spell(letter)).collect(),
        }
    }

    /// Whether a spelled `letter` matches nothing, not even itself.
    pub(super) fn is_unknown(self, letter: char) -> bool {
        self != Self::Plain && letter == 'N'
    }

    /// Whether these bytes of a text that was [read](Self::read) hold such a letter.
    pub(super) fn has_unknown(self, bytes: &[u8]) -> bool {
        self != Self::Plain && bytes.contains(&b'N')
    }

    /// The distinct letters that these characters stand for, in ascending order.
    pub(super) fn alphabet(self, characters: impl IntoIterator<Item = char>) -> Vec<char> {
        let mut alphabet = Vec::from_iter(characters.into_iter().map(|it| self.spell(it)));
        alphabet.retain(|&letter| !self.is_unknown(letter));
        alphabet.sort_unstable();
        alphabet.dedup();
        alphabet
    }
}
