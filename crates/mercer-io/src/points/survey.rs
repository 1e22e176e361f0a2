//! The first pass over the files of a cohort. It lines their columns up with the first file's,
//! counts their points, and learns what stands in for missing values.

use mercer::data::{Kind, Markers};
use mercer::{Context, Error, Result, message, setting};

use super::cohort::PointFiles;
use super::compensation::Compensation;
use super::file::PointFile;
use super::plan::{Contents, Member, Plan};
use super::transform::Transform;
use super::{markers, screening};
use crate::batch;
use crate::job::Job;
use crate::readers::source::{self, Source};
use crate::schema::columns::{self, NamedColumn, Selector};
use crate::schema::features;
use crate::settings::Missing;
use crate::wording::{all_dropped, counted, listed, see};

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
struct Panel {
    /// The markers of the model's training data, or else of the first file.
    markers: Markers,
    /// Whether those are the model's, which new files must not contradict.
    is_binding: bool,
    /// Whether the first file's columns were taken without anyone naming them.
    gave_all_columns: bool,
    /// The channels that were left out for what they hold.
    counters: Vec<String>,
}

/// `bags` has the files of each bag, and `weight` names the column of the points' weights.
pub(crate) fn survey(
    bags: &[Vec<Source>],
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
    let sources = bags.concat();
    let panel = choose_columns(&sources, &mut selector, &mut plan, job)?;
    let findings = batch::map_files(&sources, job.context, |source, context| {
        let file = PointFile::open(source, &plan, context)?;
        let selected = panel.line_up(&file, &selector, context)?;
        inspect(source, file, columns::indices_of(&selected), &plan, context)
    })?;
    check_compensation(&findings, &plan.compensation, job)?;
    settle_gaps(&findings, &mut plan, job)?;

    let mut members = findings.into_iter().map(|it| it.member);
    let members_of = |files: &Vec<Source>| members.by_ref().take(files.len()).collect();
    let members = bags.iter().map(members_of).collect();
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
    sources: &[Source],
    selector: &mut Selector,
    plan: &mut Plan,
    job: &Job,
) -> Result<Panel> {
    let locate = |error| sources[0].locate(error);
    let mut file = PointFile::open(&sources[0], plan, &job.quiet()).map_err(locate)?;
    let earlier = job.earlier.as_ref().filter(|_| selector.columns.is_empty());
    let mut panel = Panel {
        markers: earlier.map(|it| it.markers.clone()).unwrap_or_default(),
        is_binding: earlier.is_some_and(|it| !it.markers.is_empty()),
        gave_all_columns: selector.takes_all(),
        counters: Vec::new(),
    };
    if panel.gave_all_columns {
        for column in screening::counters(sources, plan, job)? {
            file.free.retain(|&free| free != column);
            panel.counters.push(file.names.all[column].clone());
        }
        note_bookkeeping(&file, job);
    }
    let names = markers::follow(&file, &panel.markers, &job.quiet());
    let selected = selector.select(&names, &file.free).map_err(locate)?;
    let find_alias = |name: &str| {
        let index = names.get(name)?;
        selected.iter().position(|column| column.index == index)
    };
    plan.columns = columns::names_of(&selected);
    plan.transform = Transform::new(&plan.columns, &find_alias, job)?;
    if !panel.is_binding {
        panel.markers = markers::of_columns(&file, &selected);
    }
    job.learn().markers.clone_from(&panel.markers);
    job.learn().value_columns.clone_from(&plan.columns);
    job.learn().unnamed = !selector.follow(&plan.columns, file.names.named);
    if job.settings.arcsinh.is_empty() && !job.is_replay() {
        screening::note_raw_intensities(file, &selected, job);
    }
    Ok(panel)
}

fn note_bookkeeping(file: &PointFile, job: &Job) {
    let is_left_out = |column: &usize| !file.free.contains(column) && file.weight != Some(*column);
    let left_out: Vec<usize> = (0..file.names.all.len()).filter(is_left_out).collect();
    if file.fcs().is_some() && !left_out.is_empty() {
        let noun = if left_out.len() == 1 {
            "channel"
        } else {
            "channels"
        };
        let names = listed(left_out.iter().map(|&column| &file.names.all[column]));
        job.note(message![
            "left out the {noun} {names}, as clocks, counters and numbers of samples measure no \
             cell",
            see("columns")
        ]);
    }
}

impl Panel {
    /// The file's columns that match those of the cohort, in their order.
    fn line_up(
        &self,
        file: &PointFile,
        selector: &Selector,
        context: &Context,
    ) -> Result<Vec<NamedColumn>> {
        // Channels that the user lists are taken as listed.
        let names = if selector.columns.is_empty() {
            markers::follow(file, &self.markers, context)
        } else {
            file.names.clone()
        };
        let selected = selector.select(&names, &file.free)?;
        if self.gave_all_columns {
            let mut extra = selector
                .select_afresh(&file.names, &file.free)
                .unwrap_or_default();
            extra.retain(|column| !self.counters.contains(&column.name));
            if extra.len() > selected.len() {
                extra.retain(|column| selected.iter().all(|used| used.index != column.index));
                let extra = listed(columns::names_of(&extra));
                context.warn(format!("left out {extra}, which the first file lacks"));
            }
        }
        let expected_in = if self.is_binding {
            "the earlier data"
        } else {
            "the first file"
        };
        match markers::conflict(file, &selected, &self.markers, expected_in) {
            Some(why) if self.is_binding => return Err(Error::data(why)),
            Some(why) => context.warn(why),
            None => {}
        }
        Ok(selected)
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
