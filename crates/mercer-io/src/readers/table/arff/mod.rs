//! Weka's ARFF: `@attribute` lines name the columns, and rows follow `@data`.
//!
//! A multi-instance file has a relational attribute, whose cell holds the rows of a bag. It is read
//! as the long table with a row for each of those.

mod cells;

use std::io::{BufRead, BufReader};

use mercer::{Context, Result};

use self::cells::{Cell, Line};
use super::record::{Numbering, Record};
use super::{Opened, Records};
use crate::error::unreadable;
use crate::readers::source::Source;
use crate::readers::text::{self, Text};
use crate::settings::Dialect;
use crate::wording::counted;

/// The column that holds the weights in braces, if any row ends in one.
pub(crate) const WEIGHT_COLUMN: &str = "{weight}";

struct Arff {
    input: BufReader<Text>,
    /// The last line that was read, and its number.
    line: Vec<u8>,
    line_number: u64,
    attributes: Vec<Attribute>,
    relation: Option<Relation>,
    has_weights: bool,
    /// The rows of the last line that are still to be given, last first.
    pending: Vec<Vec<Cell>>,
}

struct Attribute {
    name: String,
    /// Its value where a sparse row leaves it out: 0, or the first of its categories.
    zero: Cell,
    has_categories: bool,
}

/// The relational attribute.
struct Relation {
    place: usize,
    attributes: Vec<Attribute>,
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let has_weights = Arff::open(source, dialect, context)?.find_weight(context)?;
    let arff = Arff {
        has_weights,
        ..Arff::open(source, dialect, context)?
    };
    Ok(Opened {
        names: Some(arff.column_names()),
        records: Box::new(arff),
        numbering: Numbering::Lines,
        delimiter: Some(b','),
        may_have_row_names: false,
    })
}

impl Arff {
    /// The file, at its first row.
    fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Self> {
        let mut arff = Self {
            input: BufReader::new(Text::open(source, dialect.encoding, context)?),
            line: Vec::new(),
            line_number: 0,
            attributes: Vec::new(),
            relation: None,
            has_weights: false,
            pending: Vec::new(),
        };
        arff.read_header()?;
        Ok(arff)
    }

    /// Reads the next line, unless there is none.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        self.line_number += 1;
        let length = self.input.read_until(b'\n', &mut self.line);
        Ok(length.map_err(unreadable)? > 0)
    }

    fn read_header(&mut self) -> Result<()> {
        let mut is_in_relation = false;
        while self.read_line()? {
            let line = text::decode(self.line.trim_ascii());
            let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
            match keyword.to_ascii_lowercase().as_str() {
                "@data" => return Ok(()),
                "@end" => is_in_relation = false,
                "@attribute" => {
                    let (name, data_type) = split_attribute(rest.trim_start());
                    let data_type = data_type.trim();
                    let attribute = Attribute::new(name, data_type);
                    if data_type.eq_ignore_ascii_case("relational") {
                        self.start_relation()?;
                        self.attributes.push(attribute);
                        is_in_relation = true;
                    } else if let Some(relation) = self.relation.as_mut().filter(|_| is_in_relation)
                    {
                        relation.attributes.push(attribute);
                    } else {
                        self.attributes.push(attribute);
                    }
                }
                _ => {}
            }
        }
        bail!("there is no `@data` line; the file is cut short, or is no ARFF")
    }

    fn start_relation(&mut self) -> Result<()> {
        let number = self.line_number;
        // The UEA archive has signals in a relation with no id before it, and a row a channel.
        ensure!(
            self.relation.is_none() && !self.attributes.is_empty(),
            "line {number}: only one relational attribute is supported, after the id of each bag; \
             use a long table or a .ts file"
        );
        self.relation = Some(Relation {
            place: self.attributes.len(),
            attributes: Vec::new(),
        });
        Ok(())
    }

    fn find_weight(&mut self, context: &Context) -> Result<bool> {
        while self.read_line()? {
            context.check()?;
            let is_weighted = |line: Line| line.weight.is_some();
            if self.line.contains(&b'{') && self.split_line().is_ok_and(is_weighted) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn column_names(&self) -> Vec<String> {
        let name_of = |attribute: &Attribute| attribute.name.clone();
        let mut names: Vec<String> = self.attributes.iter().map(name_of).collect();
        if let Some(Relation { place, attributes }) = &self.relation {
            names.splice(*place..=*place, attributes.iter().map(name_of));
            // Weka takes the first attribute as the id of a bag, whatever its name.
            if !names.iter().any(|name| name.eq_ignore_ascii_case("id")) {
                names[0] = "id".to_owned();
            }
        }
        if self.has_weights {
            names.push(WEIGHT_COLUMN.to_owned());
        }
        names
    }

    fn split_line(&self) -> Result<Line> {
        let line = Line::split(&self.line, &self.attributes);
        line.map_err(|error| error.at(format_args!("line {}", self.line_number)))
    }

    /// The rows that the last line stands for.
    fn rows(&self) -> Result<Vec<Vec<Cell>>> {
        let Line { mut cells, weight } = self.split_line()?;
        if cells.is_empty() {
            return Ok(Vec::new());
        }
        if self.has_weights {
            cells.resize(cells.len().max(self.attributes.len()), Cell::new());
            cells.push(weight.unwrap_or_else(|| b"1".into()));
        }
        let Some(Relation { place, attributes }) = &self.relation else {
            return Ok(vec![cells]);
        };
        let number = self.line_number;
        let bag = cells.get(*place).map_or(&[][..], |cell| cell.trim_ascii());
        ensure!(
            !bag.is_empty(),
            "line {number}: the bag has no points; remove the line"
        );
        let mut rows = Vec::new();
        for point in bag.split(|&byte| byte == b'\n') {
            let point = Line::split(point, attributes);
            let point = point
                .map_err(|it| it.at(format_args!("line {number}")))?
                .cells;
            ensure!(
                point.len() == attributes.len(),
                "line {number}: a point of the bag has ",
                counted(point.len(), "value"),
                ", unlike the header; mend it"
            );
            rows.push([&cells[..*place], &point, &cells[place + 1..]].concat());
        }
        Ok(rows)
    }
}

impl Attribute {
    fn new(name: &str, data_type: &str) -> Self {
        let categories = data_type
            .strip_prefix('{')
            .and_then(|it| it.rsplit_once('}'));
        let first = categories.and_then(|(list, _)| cells::first(list.as_bytes()));
        Self {
            name: name.to_owned(),
            zero: first.unwrap_or_else(|| b"0".into()),
            has_categories: categories.is_some(),
        }
    }
}

/// An attribute's name, which may be in quotes, and its type.
fn split_attribute(text: &str) -> (&str, &str) {
    text.strip_prefix(['\'', '"'])
        .and_then(|inner| inner.split_once(&text[..1]))
        .or_else(|| text.split_once(char::is_whitespace))
        .unwrap_or((text, ""))
}

impl Records for Arff {
    fn declares_categories(&self, column: &str) -> bool {
        let mut attributes = self.attributes.iter();
        attributes.any(|attribute| attribute.name == column && attribute.has_categories)
    }

    fn next(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            if let Some(cells) = self.pending.pop() {
                record.line = self.line_number;
                record.cells.clear();
                record.cells.extend(cells);
                return Ok(true);
            }
            if !self.read_line()? {
                return Ok(false);
            }
            self.pending = self.rows()?;
            self.pending.reverse();
        }
    }
}
