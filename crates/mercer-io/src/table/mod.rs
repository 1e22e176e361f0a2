//! The one table reader. Delimited text, workbooks, Parquet and ARFF all become a header and a stream of rows.

mod arff;
mod body;
mod dates;
mod delimited;
mod frame;
mod header;
mod number;
#[cfg(feature = "parquet")]
mod parquet;
mod quotes;
mod row;
mod typed;
mod workbook;

use csv::ByteRecord;
use mercer::{Context, Result};

use self::body::Body;
pub(crate) use self::dates::Axis;
pub(crate) use self::header::Known;
pub(crate) use self::number::is_missing;
pub(crate) use self::row::Row;
use crate::error::{counted, quoted};
use crate::formats::Format;
use crate::limits;
use crate::settings::{Dialect, Mark};
use crate::source::Source;

/// Guesses rest on this many rows, or on those within this many bytes.
const SAMPLE: (usize, usize) = (1000, 4 << 20);

/// A row as it is in the file.
#[derive(Clone, Default)]
struct Record {
    cells: ByteRecord,
    line: u64,
    /// Which cells the format itself holds as numbers. They have a decimal point, whatever the text round them has.
    typed: Vec<bool>,
}

impl Record {
    fn is_typed(&self, column: usize) -> bool {
        self.typed.get(column) == Some(&true)
    }

    fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells
            .iter()
            .map(row::trim)
            .filter(|cell| !cell.is_empty())
    }

    /// Whether it is empty, or a rule such as `----,----`.
    fn is_blank(&self) -> bool {
        self.filled()
            .all(|cell| cell.len() > 2 && cell.iter().all(|byte| b"-=".contains(byte)))
    }

    fn is_comment(&self) -> bool {
        self.cells
            .get(0)
            .is_some_and(|cell| cell.starts_with(b"#") && !is_missing(cell))
    }
}

/// A format's rows.
trait Records {
    /// Reads the next row into `record`, unless there is none.
    fn next(&mut self, record: &mut Record) -> Result<bool>;

    /// The number of rows, if that is known without reading them.
    fn total(&self) -> Option<usize> {
        None
    }
}

/// An opened format.
struct Opened {
    records: Box<dyn Records>,
    /// The column names, if the format keeps them apart from the rows.
    names: Option<Vec<String>>,
    /// What separates the cells, if the table is text.
    delimiter: Option<u8>,
    /// Whether a header that is one cell short may lack the name of the first column, as R's does.
    row_names: bool,
}

/// What is known about the columns.
pub(crate) struct Header {
    /// A column without a name has an empty one.
    pub(crate) names: Vec<String>,
    /// Whether the names come from the file.
    pub(crate) named: bool,
    /// Unknown while no number has shown it.
    mark: Option<Mark>,
    /// Whether the format itself holds some of the names as numbers.
    typed: bool,
    /// What the place of a row is called.
    unit: &'static str,
}

impl Header {
    /// The number that a name spells.
    pub(crate) fn number(&self, text: &str) -> Option<f64> {
        number::parse(
            text.as_bytes(),
            if self.typed {
                Some(Mark::Point)
            } else {
                self.mark
            },
        )
        .filter(|value| value.is_finite())
    }
}

pub(crate) struct Table {
    pub(crate) header: Header,
    pub(crate) format: Format,
    body: Body,
    sample: Vec<Record>,
    records: Box<dyn Records>,
    /// The number of rows passed so far.
    passed: usize,
    /// The last row that was read, and room to read the next.
    current: Record,
    spare: Record,
    context: Context,
}

impl Table {
    pub(crate) fn open(
        source: &Source,
        dialect: &Dialect,
        known: &Known,
        context: &Context,
    ) -> Result<Self> {
        let format = Format::of(source, dialect)?;
        let of_frame = Dialect {
            skip: Some(0),
            header: Some(true),
            decimal: dialect.decimal,
            ..Dialect::default()
        };
        let dialect = if format == Format::Frame {
            &of_frame
        } else {
            dialect
        };
        let mut opened = match format {
            _ if source.frame().is_some() => frame::open(source.frame().unwrap()),
            Format::Workbook => workbook::open(source, dialect, context)?,
            Format::Arff => arff::open(source, dialect, context)?,
            #[cfg(feature = "parquet")]
            Format::Parquet => parquet::open(source, known, context)?,
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => bail!(
                "this build reads no Parquet; build with the feature `parquet`, or save as CSV"
            ),
            _ => delimited::open(source, dialect, context)?,
        };
        ensure!(
            dialect.worksheet.is_none() || format == Format::Workbook,
            usage: "--worksheet is for xlsx workbooks, and this is none; leave it out"
        );
        let (mut sample, mut record, mut bytes) = (Vec::new(), Record::default(), 0);
        while sample.len() < SAMPLE.0
            && (bytes < SAMPLE.1 || sample.len() < 8)
            && opened.records.next(&mut record)?
        {
            context.check()?;
            let width = record.cells.len();
            ensure!(
                width <= limits::COLUMNS,
                "{width} columns are over the limit of {}; use fewer",
                limits::COLUMNS
            );
            if !record.is_blank() && record.line > dialect.skip.unwrap_or(0) {
                bytes += record.cells.as_slice().len() + 8 * width;
                sample.push(record.clone());
            }
        }
        ensure!(
            !sample.is_empty(),
            "the file is empty; it needs a header and at least one row"
        );

        let unit = if opened.delimiter.is_some() {
            "line"
        } else if format == Format::Frame {
            "frame row"
        } else {
            "row"
        };
        let mut heading = None;
        if opened.names.is_none() {
            let place = header::find(&sample, dialect, known);
            let above = sample
                .drain(..place.unwrap_or_else(|above| above))
                .filter(|row| !row.is_comment())
                .count();
            if above > 0 {
                let above = counted(above, unit);
                context.observer().note(&format!(
                    "skipped {above} above the header (--skip sets how many)"
                ));
            }
            heading = place.is_ok().then(|| sample.remove(0));
        }
        let named = opened.names.is_some() || heading.is_some();
        let has_remarks = opened.names.is_none() && format != Format::Frame;
        let mut names = opened
            .names
            .unwrap_or_else(|| header::names(heading.as_ref(), &sample));
        if heading.is_some()
            && opened.row_names
            && header::lacks_first(names.len(), &sample, opened.delimiter == Some(b','))
        {
            context
                .observer()
                .note("the header is one cell short, so the first column is taken as row names");
            names.insert(0, String::new());
        }
        if !named {
            let last = names.len();
            context.observer().note(&format!(
                "found no header, so the columns are x1 to x{last} (see --header)"
            ));
        }
        let typed = heading
            .as_ref()
            .is_some_and(|heading| heading.typed.contains(&true));
        let mut body = Body::new(heading, names.len(), has_remarks, unit);
        sample.retain(|record| body.keeps(record, context));
        body.skip_units(&mut sample, context);
        ensure!(
            !sample.is_empty(),
            "the table has a header but no rows; it is empty of examples"
        );
        let cells = || {
            let all = sample.iter().flat_map(|record| {
                record
                    .cells
                    .iter()
                    .enumerate()
                    .map(move |cell| (record, cell))
            });
            all.filter_map(|(record, (column, cell))| (!record.is_typed(column)).then_some(cell))
        };
        let mark = dialect
            .decimal
            .or_else(|| number::guess_mark(cells(), opened.delimiter, context));
        let (header, context) = (
            Header {
                names,
                named,
                mark,
                typed,
                unit,
            },
            context.clone(),
        );
        let (records, current) = (opened.records, sample[sample.len() - 1].clone());
        Ok(Self {
            header,
            format,
            body,
            sample,
            records,
            passed: 0,
            current,
            spare: record,
            context,
        })
    }

    /// The first rows, of which there is at least one. They stay here however far the table is read.
    pub(crate) fn sample(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.sample
            .iter()
            .map(|record| Row::new(&self.header, record))
    }

    /// The number of rows.
    pub(crate) fn count(mut self) -> Result<usize> {
        if let Some(count) = self.records.total() {
            return Ok(count);
        }
        while self.next()?.is_some() {}
        Ok(self.passed)
    }

    pub(crate) fn next(&mut self) -> Result<Option<Row<'_>>> {
        self.context.check()?;
        let width = self.header.names.len();
        let record = if let Some(record) = self.sample.get(self.passed) {
            record
        } else {
            loop {
                if !self.records.next(&mut self.spare)? {
                    self.body.check_last(
                        &std::mem::take(&mut self.current),
                        &self.sample,
                        &self.context,
                    );
                    return Ok(None);
                } else if self.body.keeps(&self.spare, &self.context) {
                    std::mem::swap(&mut self.current, &mut self.spare);
                    break &self.current;
                }
                self.context.check()?;
            }
        };
        self.passed += 1;
        let row = Row::new(&self.header, record);
        if let Some(extra) =
            (width..record.cells.len()).find(|&column| !row.bytes(column).is_empty())
        {
            bail!(
                "{} has {} cells where the header has {width}, so {} is under no column; put quotes round cells \
                 that hold the delimiter or a decimal comma, or set --delimiter or --skip",
                row.place(),
                record.cells.len(),
                quoted(&row.text(extra))
            );
        }
        Ok(Some(row))
    }
}
