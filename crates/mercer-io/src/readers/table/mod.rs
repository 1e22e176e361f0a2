//! The one table reader. Delimited text, workbooks, Parquet, ARFF and frames all become a header
//! and a stream of rows.

mod arff;
mod cell;
mod delimited;
mod filter;
mod frame;
mod header;
mod names;
mod number;
#[cfg(feature = "parquet")]
mod parquet;
mod quotes;
mod record;
mod row;
mod typed;
mod workbook;

use mercer::{Context, Result, message, setting};

pub(crate) use self::arff::WEIGHT_COLUMN as ARFF_WEIGHT;
pub(crate) use self::cell::is_missing;
use self::filter::RowFilter;
pub(crate) use self::header::HeaderHints;
use self::header::Start;
pub(crate) use self::number::parse as parse_number;
use self::record::{Numbering, Record};
pub(crate) use self::row::Row;
use super::format::Format;
use super::source::Source;
use crate::limits::{self, MIB};
use crate::settings::{DecimalMark, Dialect};
use crate::wording::{counted, quoted, see};

/// Guesses rest on a sample of the first rows. Very wide rows make it shorter.
const SAMPLE_ROWS: usize = 1000;
const MIN_SAMPLE_ROWS: usize = 8;
const SAMPLE_BYTES: usize = 4 * MIB;

/// A format's rows.
trait Records {
    /// Reads the next row into `record`, unless there is none.
    fn next(&mut self, record: &mut Record) -> Result<bool>;

    /// The number of rows, if that is known without reading them.
    fn total(&self) -> Option<usize> {
        None
    }

    /// Allows the numbers in these columns to come without their text.
    fn omit_text(&mut self, _columns: &[usize]) {}

    /// Whether the format's own header says that the column of this name holds categories.
    fn declares_categories(&self, _column: &str) -> bool {
        false
    }
}

/// An opened format.
struct Opened {
    records: Box<dyn Records>,
    /// The column names, if the format keeps them apart from the rows.
    names: Option<Vec<String>>,
    numbering: Numbering,
    /// What separates the cells, if the table is text.
    delimiter: Option<u8>,
    /// Whether a header that is one cell short may lack the name of the first column, as R's does.
    may_have_row_names: bool,
}

/// What is known about the columns.
pub(crate) struct Header {
    /// A column without a name has an empty one.
    pub(crate) names: Vec<String>,
    /// Whether the names come from the file.
    pub(crate) named: bool,
    /// Whether the file's names only number the columns, and so say nothing about them.
    pub(crate) is_positional: bool,
    /// Unknown while no number has shown it.
    pub(crate) decimal_mark: Option<DecimalMark>,
    /// Whether the format itself holds some of the names as numbers.
    has_typed_names: bool,
    numbering: Numbering,
}

impl Header {
    /// The number that a name spells.
    pub(crate) fn number(&self, name: &str) -> Option<f64> {
        let mark = if self.has_typed_names {
            Some(DecimalMark::Point)
        } else {
            self.decimal_mark
        };
        number::parse(name.as_bytes(), mark).filter(|value| value.is_finite())
    }
}

pub(crate) struct Table {
    pub(crate) header: Header,
    pub(crate) format: Format,
    filter: RowFilter,
    sample: Vec<Record>,
    /// The rows after the sample.
    records: Box<dyn Records>,
    rows_read: usize,
    /// The last row of data so far, and room to read the next.
    current: Record,
    spare: Record,
    context: Context,
}

impl Table {
    pub(crate) fn open(
        source: &Source,
        dialect: &Dialect,
        hints: &HeaderHints,
        context: &Context,
    ) -> Result<Self> {
        let format = Format::of(source, dialect)?;
        let mut opened = open_format(source, format, dialect, hints, context)?;
        let mut sample = opened.read_sample(dialect, context)?;
        let numbering = opened.numbering;

        let declares_names = opened.names.is_some();
        let mut header_row = None;
        let names = match opened.names.take() {
            Some(names) => names,
            None => {
                let start = header::find(&sample, dialect, hints);
                header_row = take_header_row(&mut sample, start, numbering, context);
                opened.column_names(header_row.as_ref(), &sample, context)
            }
        };
        let named = declares_names || header_row.is_some();
        let has_typed_names = match &header_row {
            Some(row) => row.typed.contains(&true),
            None => format == Format::Frame,
        };

        let mut filter = RowFilter::new(header_row, names.len(), !declares_names, numbering);
        sample.retain(|record| filter.is_data(record, context));
        filter.skip_units(&mut sample, context);
        let Some(current) = sample.last().cloned() else {
            bail!("the table has a header but no rows; it is empty of examples");
        };
        let guess_mark = || {
            let cells = sample.iter().flat_map(Record::untyped_cells);
            number::guess_mark(cells, opened.delimiter, context)
        };
        let header = Header {
            names,
            named,
            is_positional: source.frame().is_some_and(|it| it.has_positional_names),
            decimal_mark: dialect.decimal.or_else(guess_mark),
            has_typed_names,
            numbering,
        };
        Ok(Self {
            header,
            format,
            filter,
            sample,
            records: opened.records,
            rows_read: 0,
            current,
            spare: Record::default(),
            context: context.clone(),
        })
    }

    /// The first rows, of which there is at least one. They stay however far the table is read.
    pub(crate) fn sample(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        let records = self.sample.iter();
        records.map(|record| Row::new(&self.header, record))
    }

    /// How many different cells the sample has in a column.
    pub(crate) fn distinct_in_sample(&self, column: usize) -> usize {
        let cells = self.sample().map(|row| row.bytes(column));
        cells.collect::<rustc_hash::FxHashSet<_>>().len()
    }

    /// Promises that [`Row::bytes`] and [`Row::raw`] are not going to be asked for these columns.
    /// A frame can then hand its numbers over without writing them as text.
    pub(crate) fn omit_text(&mut self, columns: &[usize]) {
        self.records.omit_text(columns);
    }

    /// Whether the file's own header says that this column holds categories.
    pub(crate) fn declares_categories(&self, column: usize) -> bool {
        let name = self.header.names.get(column);
        name.is_some_and(|name| self.records.declares_categories(name))
    }

    /// The number of rows.
    pub(crate) fn count(mut self) -> Result<usize> {
        if let Some(count) = self.records.total() {
            return Ok(count);
        }
        while self.next()?.is_some() {}
        Ok(self.rows_read)
    }

    pub(crate) fn next(&mut self) -> Result<Option<Row<'_>>> {
        self.context.check()?;
        if self.rows_read >= self.sample.len() && !self.advance()? {
            return Ok(None);
        }
        let record = self.sample.get(self.rows_read).unwrap_or(&self.current);
        self.rows_read += 1;
        let row = Row::new(&self.header, record);
        let width = self.header.names.len();
        let cells = record.cells.len();
        if let Some(extra) = (width..cells).find(|&column| !row.bytes(column).is_empty()) {
            bail!(
                row.place(),
                " has {cells} cells where the header has {width}, so ",
                quoted(&row.text(extra)),
                " is under no column; put quotes round cells that hold the delimiter \
                 or a decimal comma, or set ",
                setting("delimiter"),
                " or ",
                setting("skip")
            );
        }
        Ok(Some(row))
    }

    /// Makes the next row of data the current one, unless there is none.
    fn advance(&mut self) -> Result<bool> {
        while self.records.next(&mut self.spare)? {
            if self.filter.is_data(&self.spare, &self.context) {
                std::mem::swap(&mut self.current, &mut self.spare);
                return Ok(true);
            }
            self.context.check()?;
        }
        // Taking the row means that the warning comes only once.
        let last = std::mem::take(&mut self.current);
        self.filter.check_totals(&last, &self.sample, &self.context);
        Ok(false)
    }
}

#[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
fn open_format(
    source: &Source,
    format: Format,
    dialect: &Dialect,
    hints: &HeaderHints,
    context: &Context,
) -> Result<Opened> {
    if let Some(frame) = source.frame() {
        return Ok(frame::open(frame));
    }
    let opened = match format {
        Format::Workbook => return workbook::open(source, dialect, context),
        Format::Arff => arff::open(source, dialect, context)?,
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::open(source, hints, context)?,
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => {
            bail!("this build reads no Parquet; build with the feature `parquet`, or save as CSV")
        }
        _ => delimited::open(source, dialect, context)?,
    };
    if dialect.worksheet.is_some() {
        bail_usage!(
            setting("worksheet"),
            " is for xlsx workbooks, and this is none; leave it out"
        );
    }
    Ok(opened)
}

impl Opened {
    /// The first rows that are neither blank nor to be skipped, of which there is at least one.
    fn read_sample(&mut self, dialect: &Dialect, context: &Context) -> Result<Vec<Record>> {
        let mut sample = Vec::new();
        let mut record = Record::default();
        let mut bytes = 0;
        while sample.len() < SAMPLE_ROWS
            && (bytes < SAMPLE_BYTES || sample.len() < MIN_SAMPLE_ROWS)
            && self.records.next(&mut record)?
        {
            context.check()?;
            limits::check_columns(record.cells.len())?;
            let is_skipped = record.is_blank() || record.line <= dialect.skip.unwrap_or(0);
            if !is_skipped || self.numbering == Numbering::FrameRows {
                bytes += record.cells.as_slice().len() + size_of::<usize>() * record.cells.len();
                sample.push(record.clone());
            }
        }
        ensure!(
            !sample.is_empty(),
            "the file is empty; it needs a header and at least one row"
        );
        Ok(sample)
    }

    /// The names in the header row, or numbered ones if there is none.
    fn column_names(
        &self,
        header_row: Option<&Record>,
        body: &[Record],
        context: &Context,
    ) -> Vec<String> {
        let mut names = names::of(header_row, body);
        let width = names.len();
        let has_commas = self.delimiter == Some(b',');
        if header_row.is_none() {
            context.note(message![
                "found no header, so the columns are x1 to x{width}",
                see("header")
            ]);
        } else if self.may_have_row_names && names::has_row_names(width, body, has_commas) {
            context.note("the header is one cell short, so the first column is taken as row names");
            names.insert(0, String::new());
        }
        names
    }
}

/// Removes the header row from the sample, with all that is above it.
fn take_header_row(
    sample: &mut Vec<Record>,
    start: Start,
    numbering: Numbering,
    context: &Context,
) -> Option<Record> {
    let (Start::Header(index) | Start::Data(index)) = start;
    let above = sample.drain(..index).filter(|row| !row.is_comment());
    let skipped = above.count();
    if skipped > 0 {
        context.note(message![
            "skipped ",
            counted(skipped, numbering.noun()),
            " above the header (",
            setting("skip"),
            " sets how many)"
        ]);
    }
    matches!(start, Start::Header(_)).then(|| sample.remove(0))
}
