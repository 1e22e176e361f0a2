//! A table that is already in memory, as named and typed columns.

use mercer::Result;

use crate::wording::{counted, quoted};

/// The cells of one column. `None` is a missing value.
#[derive(Clone, Debug)]
pub enum Column {
    /// Real numbers, with NaN for a missing one.
    Floats(Vec<f64>),
    /// Whole numbers.
    Integers(Vec<Option<i64>>),
    /// True or false.
    Booleans(Vec<Option<bool>>),
    /// Text, which is read as a file's cells are, and so may spell numbers or dates.
    Text(Vec<Option<String>>),
    /// Text that repeats.
    Categories {
        /// The distinct texts.
        levels: Vec<String>,
        /// Each row's index into `levels`.
        codes: Vec<Option<u32>>,
    },
    /// Days from 1970-01-01.
    Dates(Vec<Option<i64>>),
    /// Moments in UTC.
    Timestamps {
        /// The time since the start of 1970.
        ticks: Vec<Option<i64>>,
        /// The ticks in a second, from 1 to 10⁹.
        per_second: i64,
    },
    /// Nanoseconds from midnight.
    TimesOfDay(Vec<Option<i64>>),
}

impl Column {
    fn len(&self) -> usize {
        match self {
            Self::Floats(values) => values.len(),
            Self::Booleans(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Categories { codes, .. } => codes.len(),
            Self::Timestamps { ticks, .. } => ticks.len(),
            Self::Integers(values) | Self::Dates(values) | Self::TimesOfDay(values) => values.len(),
        }
    }

    fn is_well_formed(&self) -> bool {
        match self {
            Self::Categories { levels, codes } => {
                let mut codes = codes.iter().flatten();
                codes.all(|&code| (code as usize) < levels.len())
            }
            Self::Timestamps { per_second, .. } => (1..=1_000_000_000).contains(per_second),
            _ => true,
        }
    }
}

/// Named columns of equal length, for [`read_frame`](crate::read_frame).
#[derive(Clone, Debug)]
pub struct Frame {
    pub(crate) names: Vec<String>,
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
    pub(crate) has_positional_names: bool,
}

impl Frame {
    /// As in a file, a first column with an empty name is the index.
    pub fn new(columns: Vec<(String, Column)>) -> Result<Self> {
        let rows = columns.first().map_or(0, |(_, column)| column.len());
        ensure!(
            rows > 0,
            "the frame is empty; it needs a column and at least one row"
        );
        for (name, column) in &columns {
            let name = quoted(name);
            ensure!(
                column.len() == rows,
                "the frame's column {name} has ",
                counted(column.len(), "row"),
                ", where the first has {rows}"
            );
            ensure!(
                column.is_well_formed(),
                "the frame's column {name} has a category code or unit of time that is out of range"
            );
        }
        let (names, columns) = columns.into_iter().unzip();
        Ok(Self {
            names,
            columns,
            rows,
            has_positional_names: false,
        })
    }

    /// Says that the names only number the columns, as those that pandas gives to an array do.
    /// They are then never guessed to be an axis, or the ids of a Gram matrix.
    #[must_use]
    pub fn with_positional_names(self) -> Self {
        Self {
            has_positional_names: true,
            ..self
        }
    }
}
