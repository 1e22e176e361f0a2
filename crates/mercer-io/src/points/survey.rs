//! The first pass over the files of a cohort. It lines their columns up with the first file's,
//! counts their points, and learns what stands in for missing values.

use mercer::data::Kind;
use mercer::{Context, Result, message, setting};

use super::cohort::PointFiles;
use super::compensation::Compensation;
use super::file::PointFile;
use super::plan::{Contents, Member, Plan};
use super::transform::Transform;
use crate::batch;
use crate::job::Job;
use crate::readers::source::{self, Source};
use crate::schema::columns::{self, NamedColumn, Selector};
use crate::schema::features;
use crate::settings::Missing;
use crate::wording::{all_dropped, counted, listed, quoted, see};

/// What a look at one file found.
struct Findings {
    member: Member,
    is_compensated: bool,
    /// The rows that are dropped, or the values that are imputed.
    gaps: usize,
    /// Each coordinate's known values, if any may be missing.
    totals: Vec<Total>,
}

#[derive(Clone, Copy, Default)]
struct Total {
    count: f64,
    sum: f64,
}

/// What each file is compared with.
struct FirstFile {
    /// The marker of each coordinate.
    markers: Vec<String>,
    /// Whether its columns were taken without anyone naming them.
    gave_all_columns: bool,
}

/// `weight` names the column of the points' weights.
pub(crate) fn survey(
    sources: &[Source],
    mut selector: Selector,
    weight: Option<&str>,
    job: &Job,
) -> Result<PointFiles> {
    let mut plan = Plan {
        dialect: job.settings.dialect.clone(),
        hints: job.header_hints(),
        weight: weight.filter(|name| !name.is_empty()).map(str::to_owned),
        compensation: Compensation::of(job)?,
        missing: job.settings.missing.unwrap_or(Missing::Refuse),
        columns: Vec::new(),
        fills: Vec::new(),
        transform: Transform::default(),
    };
    let first = choose_columns(&sources[0], &mut selector, &mut plan, job)?;
    let findings = batch::map_files(sources, job.context, |source, context| {
        let file = PointFile::open(source, &plan, context)?;
        let selected = selector.select(&file.names, &file.free)?;
        first.warn_of_differences(&file, &selected, &selector, context);
        inspect(source, file, columns::indices_of(&selected), &plan, context)
    })?;
    check_compensation(&findings, &plan.compensation, job)?;
    settle_gaps(&findings, &mut plan, job)?;

    let members = findings.into_iter().map(|it| it.member).collect();
    let files = PointFiles::new(plan, members, job.quiet().detached());
    // With the kind vector, each point is an example, and has no rows of its own.
    if let Some(kept_rows) = &job.kept_rows
        && job.wanted_kind() != Some(Kind::Vector)
    {
        kept_rows.replace(files.kept_rows(job.context)?);
    }
    Ok(files)
}

/// Takes the plan's columns from the first file, and makes `selector` follow them.
fn choose_columns(
    source: &Source,
    selector: &mut Selector,
    plan: &mut Plan,
    job: &Job,
) -> Result<FirstFile> {
    let locate = |error| source.locate(error);
    let file = PointFile::open(source, plan, &job.quiet()).map_err(locate)?;
    let selected = selector.select(&file.names, &file.free).map_err(locate)?;
    let gave_all_columns = selector.takes_all();
    if gave_all_columns {
        remark_on_default_columns(&file, &selected, job);
    }
    let find_alias = |name: &str| {
        let index = file.names.get(name)?;
        selected.iter().position(|column| column.index == index)
    };
    plan.columns = columns::names_of(&selected);
    plan.transform = Transform::new(&plan.columns, &find_alias, job)?;
    job.learn().value_columns.clone_from(&plan.columns);
    job.learn().unnamed = !selector.follow(&plan.columns, file.names.named);
    let marker = |column: &NamedColumn| file.marker(column.index).to_owned();
    Ok(FirstFile {
        markers: selected.iter().map(marker).collect(),
        gave_all_columns,
    })
}

fn remark_on_default_columns(file: &PointFile, selected: &[NamedColumn], job: &Job) {
    for (column, name) in file.names.all.iter().enumerate() {
        if name.eq_ignore_ascii_case("time") && !file.free.contains(&column) {
            job.note(message![
                "left out the channel ",
                quoted(name),
                see("columns")
            ]);
            break;
        }
    }
    // Miltenyi's instruments keep their clock and counters under these names.
    let names = selected.iter().map(|column| &column.name);
    let counters = listed(names.filter(|name| name.starts_with("HDR-")));
    if !counters.is_empty() {
        job.warn(message![
            "the channels {counters} describe the run and not the cells; consider ",
            setting("drop")
        ]);
    }
}

impl FirstFile {
    fn warn_of_differences(
        &self,
        file: &PointFile,
        selected: &[NamedColumn],
        selector: &Selector,
        context: &Context,
    ) {
        let available = selector.select_afresh(&file.names, &file.free);
        let mut extra = available.unwrap_or_default();
        if self.gave_all_columns && extra.len() > selected.len() {
            extra.retain(|column| selected.iter().all(|used| used.index != column.index));
            let extra = listed(columns::names_of(&extra));
            context.warn(format!("left out {extra}, which the first file lacks"));
        }
        for (column, expected) in selected.iter().zip(&self.markers) {
            let marker = file.marker(column.index);
            if !marker.is_empty() && !expected.is_empty() && marker != expected {
                return context.warn(message![
                    quoted(&column.name),
                    " has the marker ",
                    quoted(marker),
                    ", but in the first file ",
                    quoted(expected),
                    "; see ",
                    setting("columns")
                ]);
            }
        }
    }
}

/// Counts the file's points, which takes reading them if some may be missing.
fn inspect(
    source: &Source,
    mut file: PointFile,
    mut columns: Vec<usize>,
    plan: &Plan,
    context: &Context,
) -> Result<Findings> {
    let names = file.names.all.clone();
    let is_compensated = file.is_compensated();
    let is_weighted = file.weight.is_some();
    columns.extend(file.weight);
    let mut count = 0;
    let mut gaps = 0;
    let mut totals = vec![Total::default(); plan.columns.len()];
    if plan.missing == Missing::Refuse {
        count = file.count()?;
    } else {
        while let Some(values) = file.next_chunk(&columns, plan.missing)? {
            context.check()?;
            for point in values.chunks_exact(columns.len()) {
                let absent = point.iter().filter(|value| value.is_nan()).count();
                if absent > 0 && plan.missing == Missing::Drop {
                    gaps += 1;
                    continue;
                }
                count += 1;
                gaps += absent;
                for (total, value) in totals.iter_mut().zip(point) {
                    if !value.is_nan() {
                        total.count += 1.0;
                        total.sum += value;
                    }
                }
            }
        }
    }
    ensure!(count > 0, all_dropped("point"));
    let contents = Contents {
        names,
        columns,
        is_weighted,
        count,
    };
    let source = source.clone();
    Ok(Findings {
        member: Member { source, contents },
        is_compensated,
        gaps,
        totals,
    })
}

fn check_compensation(findings: &[Findings], compensation: &Compensation, job: &Job) -> Result<()> {
    let compensated = findings.iter().filter(|it| it.is_compensated).count();
    match compensation {
        Compensation::PerFile if compensated == 0 && !job.is_replay() => bail!(
            "no file has a spillover matrix to compensate with; give ",
            setting("spillover").to("FILE"),
            ", or leave out ",
            setting("compensate")
        ),
        Compensation::None if 0 < compensated && compensated < findings.len() => {
            let most_are = 2 * compensated > findings.len();
            let minority = findings.iter().filter(|it| it.is_compensated != most_are);
            let names = listed(minority.map(|it| source::file_name(it.member.source.path())));
            job.warn(message![
                "only some files are compensated, and the odd ones are {names}; give ",
                setting("compensate")
            ]);
        }
        _ => {}
    }
    Ok(())
}

/// Learns each coordinate's mean if gaps are to be filled, and says what becomes of them.
fn settle_gaps(findings: &[Findings], plan: &mut Plan, job: &Job) -> Result<()> {
    if plan.missing == Missing::Impute {
        for (column, name) in plan.columns.iter().enumerate() {
            let mut total = Total::default();
            for file in findings {
                total.count += file.totals[column].count;
                total.sum += file.totals[column].sum;
            }
            let mean = (total.count > 0.0).then(|| total.sum / total.count);
            plan.fills.push(features::learn_fill(name, mean, job)?);
        }
    }
    let gaps: usize = findings.iter().map(|file| file.gaps).sum();
    if gaps > 0 {
        job.warn(match plan.missing {
            Missing::Drop => format!("dropped {} with missing values", counted(gaps, "point")),
            _ => format!("filled in {}", counted(gaps, "missing value")),
        });
    }
    Ok(())
}
