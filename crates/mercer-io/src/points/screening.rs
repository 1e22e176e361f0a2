//! A look at the first events of FCS files, for channels that measure no cell and for intensities
//! that want transforming.

use mercer::{Result, message, setting};

use super::file::PointFile;
use super::plan::Plan;
use crate::job::Job;
use crate::readers::source::Source;
use crate::schema::columns::{self, NamedColumn};
use crate::settings::Missing;

/// So many measurements are as good as never in rising order by chance.
const MIN_ORDERED_EVENTS: usize = 20;
/// The arcsinh of any intensity is below this, and raw intensities reach far above it.
const LARGEST_TRANSFORMED: f64 = 50.0;

/// The first few thousand events of a file, a list for each of `columns`.
fn first_events(file: &mut PointFile, columns: &[usize]) -> Vec<Vec<f64>> {
    // A fault in the values is reported when they are read in earnest, as they may yet be dropped.
    let chunk = file.next_chunk(columns, Missing::Drop).ok().flatten();
    let values = chunk.unwrap_or_default();
    let of_column = |first: usize| values.iter().skip(first).step_by(columns.len()).copied();
    (0..columns.len())
        .map(|at| of_column(at).collect())
        .collect()
}

/// Those of the first file's free channels that tell the files apart without measuring a cell,
/// whatever their names: a clock, a counter or the sample's number. None ever falls within a file.
/// Files are often run class by class, so such a channel would give the label away.
pub(super) fn counters(sources: &[Source], plan: &Plan, job: &Job) -> Result<Vec<usize>> {
    struct Suspect {
        column: usize,
        name: String,
        first_value: f64,
        varies: bool,
    }
    let never_falls = |values: &[f64]| values.len() >= MIN_ORDERED_EVENTS && values.is_sorted();

    let mut first = PointFile::open(&sources[0], plan, &job.quiet())?;
    let free = first.free.clone();
    if sources.len() < 2 || first.fcs().is_none() || free.is_empty() {
        return Ok(Vec::new());
    }
    let mut suspects = Vec::new();
    for (&column, values) in free.iter().zip(first_events(&mut first, &free)) {
        if never_falls(&values) {
            suspects.push(Suspect {
                column,
                name: first.names.all[column].clone(),
                first_value: values[0],
                varies: false,
            });
        }
    }
    // If all are in order, the events were sorted.
    if suspects.len() == free.len() {
        return Ok(Vec::new());
    }
    for source in sources {
        job.context.check()?;
        // The survey reports a file that cannot be opened.
        let Ok(mut file) = PointFile::open(source, plan, &job.quiet()) else {
            continue;
        };
        suspects.retain(|suspect| file.names.get(&suspect.name).is_some());
        if suspects.is_empty() {
            break;
        }
        let columns = suspects.iter().filter_map(|it| file.names.get(&it.name));
        let columns: Vec<usize> = columns.collect();
        let mut events = first_events(&mut file, &columns).into_iter();
        suspects.retain_mut(|suspect| {
            let values = events.next().unwrap_or_default();
            suspect.varies |= values.iter().any(|&value| value != suspect.first_value);
            values.is_sorted()
        });
    }
    // An unused detector has one value in every file, and gives nothing away.
    suspects.retain(|suspect| suspect.varies);
    Ok(suspects.iter().map(|suspect| suspect.column).collect())
}

/// Suggests the usual cofactor if the `selected` channels of a freshly opened file hold raw
/// intensities.
pub(super) fn note_raw_intensities(mut file: PointFile, selected: &[NamedColumn], job: &Job) {
    let Some(fcs) = file.fcs() else {
        return;
    };
    let (technique, cofactor) = fcs.usual_cofactor();
    let mut stained = columns::indices_of(selected);
    stained.retain(|&column| !fcs.channels[column].is_scatter());
    if stained.is_empty() {
        return;
    }
    let events = first_events(&mut file, &stained);
    if events.iter().flatten().any(|&x| x > LARGEST_TRANSFORMED) {
        job.note(message![
            "the values look like raw intensities, in which the brightest cells outweigh the \
             rest; the usual cofactor for {technique} is ",
            setting("arcsinh").to(cofactor)
        ]);
    }
}
