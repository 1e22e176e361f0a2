//! Molecules, a row each, as SMILES. The table's other columns are their covariates.

use mercer::data::{Inputs, Molecule};
use mercer::{Error, Result, message, setting};

use super::layout::Layout;
use crate::readers::smiles;
use crate::readers::table::{Row, is_missing};
use crate::schema::columns::{self, Selector};
use crate::schema::example_index::Span;
use crate::schema::features::Features;
use crate::schema::parts::DatasetParts;
use crate::settings::Missing;
use crate::wording::{counted, quoted, see};

/// One atom of any element, which stands in for a molecule that is missing.
const UNKNOWN: &str = "*";

/// The column of the molecules: the one named, the earlier data's, `smiles`, or else the first
/// whose cells are SMILES.
pub(super) fn find_column(layout: &Layout) -> Result<Option<usize>> {
    let Layout { job, roles, .. } = layout;
    match job.settings.smiles.as_deref() {
        Some("") => return Ok(None),
        Some(name) if job.is_given("smiles") => {
            return roles.names.require(name, "smiles").map(Some);
        }
        _ => {}
    }
    let selected = Selector::of(job).select_afresh(&roles.names, &roles.free)?;
    let mut selected = columns::indices_of(&selected).into_iter();
    let earlier_name = job.earlier.as_ref().and_then(|it| it.headings.first());
    let earlier = earlier_name.and_then(|name| roles.find_free(&[name]));
    let usual = roles.find_free(&["smiles"]).filter(|&column| {
        // A count of smiles is a number.
        let has_text = layout.table.sample().any(|row| row.number(column).is_err());
        has_text && selected.as_slice().contains(&column)
    });
    let holds_molecules = |&column: &usize| {
        // This spares a wide table of numbers from being parsed.
        let is_numeric = layout
            .table
            .sample()
            .take(1)
            .any(|row| row.is_numeric(column));
        !is_numeric
            && smiles::are_molecules(
                layout
                    .table
                    .sample()
                    .map(|row| row.text(column).into_owned()),
            )
    };
    Ok(earlier.or(usual).or_else(|| selected.find(holds_molecules)))
}

pub(super) fn read(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    job.allow_table_options("molecules", &["smiles", "columns", "dates"])?;
    let lone_column = layout
        .roles
        .free
        .first()
        .copied()
        .filter(|_| layout.roles.free.len() == 1);
    let Some(column) = find_column(&layout)?.or(lone_column) else {
        bail!(
            "there is no column `smiles`",
            layout.roles.names.offer("smiles")
        );
    };
    if layout.roles.names.named {
        job.learn().headings = vec![layout.roles.names.all[column].clone()];
    }
    layout.roles.text = Some(column);
    layout.roles.reserve(&[column]);
    // An embedding that names no input would embed the molecules alone.
    if !job.is_replay() && !job.is_given("covariates") && job.options.embedding.is_none() {
        let others = Selector::of(job).select_afresh(&layout.roles.names, &layout.roles.free)?;
        layout.roles.add_covariates(&columns::indices_of(&others));
    }
    layout.settle_inputs("molecule", Span::OneRow)?;
    layout.note_unused();

    let mut cells = Cells::default();
    let is_strict = job.settings.missing == Some(Missing::Refuse);
    let scanned = layout.scan_with(Span::OneRow, &mut Features::none(), &mut |row, _| {
        cells.push(row, column, is_strict)
    })?;
    let name = quoted(&layout.roles.names.all[column]);
    if cells.missing == cells.molecules.len() && !job.is_replay() {
        bail!("column {name} is empty; check ", setting("smiles"));
    }
    if cells.missing > 0 {
        let rows = counted(cells.missing, "row");
        job.warn(message![
            "column {name} is missing in {rows}, read as the unknown atom `{UNKNOWN}`",
            see("missing")
        ]);
    }
    if let Some(first) = cells.first_doubt {
        let molecules = counted(cells.doubtful, "impossible molecule");
        job.warn(message![
            "read {molecules} as written; the first is at ",
            first.message().clone()
        ]);
    }
    let inputs = Inputs::Molecules(cells.molecules);
    Ok(DatasetParts::new(inputs, Vec::new(), scanned.metadata))
}

/// The column so far.
#[derive(Default)]
struct Cells {
    molecules: Vec<Molecule>,
    missing: usize,
    /// How many are chemically impossible, and what is wrong with the first.
    doubtful: usize,
    first_doubt: Option<Error>,
}

impl Cells {
    fn push(&mut self, row: Row, column: usize, is_strict: bool) -> Result<()> {
        let molecule: Molecule = match smiles::without_name(&row.text(column)).parse() {
            Ok(molecule) => molecule,
            Err(_) if is_missing(row.bytes(column)) && !is_strict => {
                self.missing += 1;
                UNKNOWN.parse()?
            }
            Err(error) => {
                let why = message![quoted(&row.text(column)), " is ", error.message().clone()];
                return Err(row.error(column, why));
            }
        };
        if let Some(doubt) = molecule.doubt() {
            self.doubtful += 1;
            self.first_doubt
                .get_or_insert_with(|| row.error(column, doubt.to_owned()));
        }
        self.molecules.push(molecule);
        Ok(())
    }
}
