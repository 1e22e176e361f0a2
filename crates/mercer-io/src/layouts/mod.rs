//! Rows to examples: a module for each way to lay data out.
//!
//! A *long* table has many rows for an example, which share its id. A *wide* table has one row for
//! an example, and a column for each of its bins or readings.

mod arrays;
mod bags;
mod bins;
mod file_index;
pub(crate) mod folder;
pub(crate) mod graphs;
mod grouping;
mod guess;
mod headings;
mod histograms;
pub(crate) mod label_file;
mod layout;
mod molecules;
mod point_files;
mod readings;
mod recordings;
mod repeats;
mod sequences;
mod sheet;
mod signals;
mod sparse;
mod strings;
pub(crate) mod units;
mod vectors;

use mercer::Result;
use mercer::data::Kind;

use self::layout::Layout;
use crate::job::Job;
use crate::readers::format::Format;
use crate::readers::source::Source;
use crate::schema::parts::DatasetParts;

pub(crate) fn read_file(source: &Source, job: &mut Job) -> Result<DatasetParts> {
    match Format::of(source, &job.settings.dialect)? {
        Format::Delimited | Format::Workbook | Format::Parquet | Format::Arff | Format::Frame => {
            sheet::assign_dialects(source, job);
            read_table(source, job)
        }
        Format::Libsvm => sparse::read(source, job),
        Format::Fasta => sequences::read(source, job),
        Format::Ts => signals::read_ts(source, job),
        Format::Npy => arrays::read(source, job),
        Format::Fcs | Format::Png | Format::Jpeg => point_files::read_lone(source, job),
        Format::Wav => recordings::read_lone(source, job),
    }
}

pub(crate) fn read_table(source: &Source, job: &Job) -> Result<DatasetParts> {
    let layout = Layout::open(source, job)?;
    if let Some(column) = layout.roles.file {
        return sheet::read(layout, column);
    }
    match guess::kind(&layout)? {
        Kind::Distribution => bags::read(layout),
        Kind::Histogram => histograms::read(layout),
        Kind::Signal => signals::read(layout),
        kind @ (Kind::String | Kind::Tree) => strings::read(layout, kind),
        Kind::Molecule => molecules::read(layout),
        Kind::Vector => vectors::read(layout),
        Kind::Precomputed => vectors::read_precomputed(layout),
        kind => bail!(
            "a table cannot hold examples of kind {kind}; graphs come as a folder in the TU format"
        ),
    }
}
