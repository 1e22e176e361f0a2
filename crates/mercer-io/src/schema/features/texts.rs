//! The distinct cells of a column that holds text. Each row keeps only a code into them.

use mercer::Error;
use rustc_hash::FxHashMap;

use crate::readers::table::{Row, Table};

/// A column's distinct cells, while it is being read.
#[derive(Default)]
pub(super) struct Dictionary {
    codes: FxHashMap<String, usize>,
    /// By code, as in [`Text::number`].
    numbers: Vec<Option<f64>>,
    faults: Faults,
}

/// What is wrong with a column if it turns out to hold numbers. Each error has its cell's place.
#[derive(Default)]
pub(super) struct Faults {
    /// The first cell that is no number at all.
    pub(super) word: Option<Error>,
    /// The first number that cannot be used, such as an infinite one.
    pub(super) number: Option<Error>,
}

/// One distinct cell.
#[derive(Clone, Default)]
pub(super) struct Text {
    pub(super) text: String,
    /// The number that it spells. It is NaN for a word such as `none`, which is a gap among
    /// numbers.
    pub(super) number: Option<f64>,
    /// How many rows have it.
    pub(super) count: usize,
}

impl Dictionary {
    /// Whether the first rows show that a column's spelling matters. A code such as `007` has to
    /// keep it, in case words follow.
    pub(super) fn is_needed(column: usize, table: &Table) -> bool {
        let is_padded = |row: Row| matches!(row.bytes(column), [b'0', b'0'..=b'9', ..]);
        let mut rows = table.sample();
        rows.any(|row| is_padded(row) || row.number(column).is_err())
    }

    /// Takes over a column that has held only numbers so far, and turns those into codes.
    pub(super) fn of_numbers<'a>(values: impl Iterator<Item = &'a mut f64>) -> Self {
        let mut dictionary = Self::default();
        for value in values.filter(|value| !value.is_nan()) {
            let text = value.to_string();
            let known = dictionary.codes.get(&text).copied();
            *value = known.unwrap_or_else(|| dictionary.add(text, Some(*value))) as f64;
        }
        dictionary
    }

    /// The code of a cell that is not missing.
    pub(super) fn code(&mut self, row: Row, column: usize) -> usize {
        let text = row.text(column);
        if let Some(&code) = self.codes.get(&*text) {
            return code;
        }
        let number = row.number(column).map_err(|error| {
            let fault = if row.is_numeric(column) {
                &mut self.faults.number
            } else {
                &mut self.faults.word
            };
            fault.get_or_insert(error);
        });
        self.add(text.into_owned(), number.ok())
    }

    fn add(&mut self, text: String, number: Option<f64>) -> usize {
        let code = self.numbers.len();
        self.codes.insert(text, code);
        self.numbers.push(number);
        code
    }

    /// The texts by code, counted in the rows that were kept. Those of other rows have a count of 0.
    pub(super) fn finish(self, kept_codes: impl Iterator<Item = f64>) -> (Vec<Text>, Faults) {
        let mut texts = vec![Text::default(); self.numbers.len()];
        for (text, code) in self.codes {
            texts[code].text = text;
            texts[code].number = self.numbers[code];
        }
        for code in kept_codes.filter(|code| !code.is_nan()) {
            texts[code as usize].count += 1;
        }
        (texts, self.faults)
    }
}

/// The texts that some kept row has.
pub(super) fn present(texts: &[Text]) -> impl Iterator<Item = &Text> + Clone {
    texts.iter().filter(|text| text.count > 0)
}

/// How many rows have one of `texts`.
pub(super) fn rows_with<'a>(texts: impl Iterator<Item = &'a Text>) -> usize {
    texts.map(|text| text.count).sum()
}
