//! Histograms in a table: long, a row a bin, or wide, a column a bin.

use mercer::{Result, setting};

use super::bins::{self, BinColumns};
use super::grouping::Grouping;
use super::headings;
use super::layout::Layout;
use crate::readers::table::Row;
use crate::schema::columns;
use crate::schema::example_index::{Span, check_weight};
use crate::schema::features::{Features, Gaps};
use crate::schema::parts::DatasetParts;

pub(super) fn read(layout: Layout) -> Result<DatasetParts> {
    let free = layout.roles.undropped(layout.job);
    match BinColumns::find(&layout.roles.names, &free, layout.job) {
        Some(bins) => read_long(layout, bins),
        None => read_wide(layout),
    }
}

fn read_long(mut layout: Layout, bins: BinColumns) -> Result<DatasetParts> {
    let job = layout.job;
    job.allow_table_options("a long table of bins", &["weight"])?;
    layout.roles.reserve(&bins.columns);
    layout.settle_inputs("points", Span::ManyRows)?;
    layout.note_unused();
    let columns = bins.columns.iter().map(|&it| layout.roles.names.column(it));
    let mut features = Features::numeric(columns.collect(), Gaps::of(job));
    let scanned = layout.scan_with(Span::ManyRows, &mut features, &mut |row, values| {
        check_bin(row, &bins.columns, values)
    })?;
    let grouping = Grouping::new(&scanned.example_of_row);
    let values = grouping.apply(scanned.values, features.len());
    bins.into_parts(&values, grouping.offsets, scanned.metadata, job)
}

/// `values` holds the low and the high end on each axis, and then the count.
fn check_bin(row: Row, columns: &[usize], values: &[f64]) -> Result<()> {
    let count = values.len() - 1;
    for high in (1..count).step_by(2) {
        let is_ordered = values[high - 1] <= values[high];
        if !is_ordered {
            let why = "the bin needs a high end from its low end up";
            return Err(row.error(columns[high], why));
        }
    }
    check_weight(row, columns[count], values[count])
}

fn read_wide(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    job.allow_table_options("a wide table of bins", &["columns"])?;
    // `low`, `medium` and `high` may be three bins, but otherwise a long table lacks a column.
    let has_any = |names: &[&str]| layout.roles.find_free(names).is_some();
    ensure!(
        !has_any(&["low", "high"]) || has_any(&["medium", "mid"]),
        "a long histogram needs the columns `low`, `high` and `count` (or ",
        setting("weight"),
        "); the columns are ",
        layout.roles.names.listed()
    );
    layout.settle_inputs("points", Span::OneRow)?;
    let header = &layout.table.header;
    let wide = layout.wide_columns(|names| {
        headings::as_ranges(names, header).or_else(|| headings::as_centres(names, header, job))
    })?;
    if wide.positions.is_none() {
        job.note(
            "the header gives no edges or centres, \
             so the bins are 1 wide and lie at 0, 1, 2 and so on",
        );
    }
    let columns = columns::indices_of(&wide.columns);
    let mut features = Features::numeric(wide.columns, Gaps::of(job));
    let scanned = layout.scan_with(Span::OneRow, &mut features, &mut |row, counts| {
        for (&column, &count) in columns.iter().zip(counts) {
            // A gap that gets this far is to be imputed.
            if !count.is_nan() {
                check_weight(row, column, count)?;
            }
        }
        Ok(())
    })?;
    let counts = features.encode(scanned.values, job)?.matrix;
    bins::from_counts(&counts, wide.positions, scanned.metadata, job)
}
