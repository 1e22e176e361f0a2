//! Bags that have a file each. Small ones are loaded, and large ones stay on disk.

mod address;
mod cohort;
mod file;
mod prepare;

use std::sync::Arc;

use mercer::data::{Bags, Cohort, Inputs, Kind, Matrix};
use mercer::{Context, Result};

pub use self::address::open_cohort;
use self::cohort::{Files, Member};
use self::file::PointFile;
pub(crate) use self::prepare::Preparation;
use crate::columns::{self, Choice, Pick};
use crate::error::{counted, listed, quoted};
use crate::examples::{About, Examples};
use crate::fcs::Compensation;
use crate::job::{self, Job};
use crate::layouts::features;
use crate::remarks::each_file;
use crate::settings::{Dialect, Missing};
use crate::source::Source;
use crate::table::Known;

/// Up to this many points in all are held in memory.
const SMALL: usize = 200_000;

/// How every file is read.
#[derive(Clone)]
struct Plan {
    dialect: Dialect,
    known: Known,
    weight: Option<String>,
    compensation: Compensation,
    missing: Missing,
    columns: Vec<String>,
    fills: Vec<f64>,
    preparation: Preparation,
}

/// What a look at one file found.
struct Survey {
    member: Member,
    compensated: bool,
    /// The rows that are dropped, or the values that are imputed.
    gaps: usize,
    /// The count and sum of each column's known values, if any are to be imputed.
    sums: Vec<(f64, f64)>,
}

/// A file that is one example, or with the kind vector, one for each point.
pub(crate) fn lone(source: &Source, job: &Job) -> Result<Examples> {
    job.accept(
        "a file of points",
        &["columns drop missing weight compensate spillover arcsinh subsample"],
    )?;
    if job.wanted_kind() != Some(Kind::Vector) {
        return read(
            vec![source.clone()],
            job.choice(),
            About::lone(source.path()),
            job,
        );
    }
    let files = survey(
        vec![source.clone()],
        job.choice(),
        job.settings.weight.clone(),
        job,
    )?;
    let (values, weights, _) = files.load(job.context)?;
    let columns = files.plan.columns;
    let inputs = Inputs::Dense(Matrix::new(
        values.len() / columns.len(),
        columns.len(),
        values,
    )?);
    Ok(Examples {
        inputs,
        columns,
        about: About {
            weights,
            ..About::default()
        },
    })
}

pub(crate) fn read(
    sources: Vec<Source>,
    choice: Choice,
    about: About,
    job: &Job,
) -> Result<Examples> {
    let files = survey(sources, choice, job.settings.weight.clone(), job)?;
    let (columns, points) = (
        files.plan.columns.clone(),
        files.sizes.iter().sum::<usize>(),
    );
    if points > SMALL || job::afford(4 * points * columns.len(), job.context).is_err() {
        return Ok(Examples {
            inputs: Inputs::Cohort(Cohort::new(Arc::new(files))),
            columns,
            about,
        });
    }
    let (values, weights, offsets) = files.load(job.context)?;
    let bags = Bags::new(Matrix::new(points, columns.len(), values)?, offsets)?;
    let bags = if weights.is_empty() {
        bags
    } else {
        bags.with_weights(weights)?
    };
    Ok(Examples {
        inputs: Inputs::Bags(bags),
        columns,
        about,
    })
}

/// The chosen columns of all files, and where each file's rows start.
pub(crate) fn load(
    sources: Vec<Source>,
    choice: Choice,
    job: &Job,
) -> Result<(Vec<f64>, Vec<usize>)> {
    let (values, _, offsets) = survey(sources, choice, None, job)?.load(job.context)?;
    Ok((values, offsets))
}

/// Lines the files up with the first, and counts their points.
fn survey(
    sources: Vec<Source>,
    mut choice: Choice,
    weight: Option<String>,
    job: &Job,
) -> Result<Files> {
    let mut plan = Plan {
        dialect: job.settings.dialect.clone(),
        known: job.known_names(),
        weight: weight.filter(|name| !name.is_empty()),
        compensation: Compensation::of(job)?,
        missing: job.settings.missing.unwrap_or(Missing::Refuse),
        columns: Vec::new(),
        fills: Vec::new(),
        preparation: Preparation::default(),
    };
    let first = PointFile::open(&sources[0], &plan, &job.quiet())
        .map_err(|error| sources[0].blame(error))?;
    let picks = choice
        .pick(&first.names, &first.free)
        .map_err(|error| sources[0].blame(error))?;
    let (markers, takes_all) = (
        first.markers(&columns::places_of(&picks)),
        choice.wanted.is_none() && choice.columns.is_empty(),
    );
    if takes_all {
        remark_on_defaults(&first, &picks, job);
    }
    plan.columns = columns::names_of(&picks);
    plan.preparation = Preparation::new(&plan.columns, Some((&first.names, &picks)), job)?;
    choice.follow(&plan.columns, first.names.named);
    job.learn().values = plan.columns.clone();
    job.learn().made_up = choice.made_up;

    let surveys = each_file(&sources, job.context, |place, context| {
        let file = PointFile::open(&sources[place], &plan, context)?;
        let columns = columns::places_of(&choice.pick(&file.names, &file.free)?);
        let own = choice.own(&file.names, &file.free).unwrap_or_default();
        if takes_all && own.len() > columns.len() {
            let extra = listed(
                own.iter()
                    .filter(|pick| !columns.contains(&pick.0))
                    .map(|pick| &pick.1),
            );
            context
                .observer()
                .warn(&format!("left out {extra}, which the first file lacks"));
        }
        let differs = |((own, first), _): &((&String, &String), _)| {
            !own.is_empty() && !first.is_empty() && own != first
        };
        if let Some(((own, first), name)) = file
            .markers(&columns)
            .iter()
            .zip(&markers)
            .zip(&plan.columns)
            .find(differs)
        {
            let (name, own, first) = (quoted(name), quoted(own), quoted(first));
            context.observer().warn(&format!(
                "{name} has the marker {own}, but in the first file {first}; see --columns"
            ));
        }
        look(&sources[place], file, columns, &plan, context)
    })?;
    check_compensation(&surveys, &plan, job)?;
    let gaps: usize = surveys.iter().map(|survey| survey.gaps).sum();
    if plan.missing == Missing::Impute {
        for (column, name) in plan.columns.iter().enumerate() {
            let total = |(count, sum), survey: &Survey| {
                (count + survey.sums[column].0, sum + survey.sums[column].1)
            };
            let (count, sum) = surveys.iter().fold((0.0, 0.0), total);
            plan.fills.push(features::fill(
                name,
                (count > 0.0).then(|| sum / count),
                job,
            )?);
        }
    }
    match plan.missing {
        Missing::Drop if gaps > 0 => job.warn(&format!(
            "dropped {} with missing values",
            counted(gaps, "point")
        )),
        Missing::Impute if gaps > 0 => {
            job.warn(&format!("filled in {}", counted(gaps, "missing value")))
        }
        _ => {}
    }
    let files = Files::new(
        plan,
        surveys.into_iter().map(|survey| survey.member).collect(),
        job.quiet().detached(),
    );
    // With the kind vector, each point is an example, and its parts are its coordinates.
    if let Some(places) = job
        .places
        .as_ref()
        .filter(|_| job.wanted_kind() != Some(Kind::Vector))
    {
        places.replace(files.places(job.context)?);
    }
    Ok(files)
}

fn remark_on_defaults(first: &PointFile, picks: &[Pick], job: &Job) {
    let is_time = |&(column, name): &(usize, &String)| {
        name.eq_ignore_ascii_case("time") && !first.free.contains(&column)
    };
    if let Some((_, name)) = first.names.all.iter().enumerate().find(is_time) {
        job.note(&format!(
            "left out the channel {} (see --columns)",
            quoted(name)
        ));
    }
    // Miltenyi's instruments keep their clock and counters under these names.
    let records = listed(
        picks
            .iter()
            .map(|pick| &pick.1)
            .filter(|name| name.starts_with("HDR-")),
    );
    if !records.is_empty() {
        job.warn(&format!(
            "the channels {records} describe the run and not the cells; consider --drop"
        ));
    }
}

/// Counts the file's points, which takes reading them if some may be missing.
fn look(
    source: &Source,
    mut file: PointFile,
    mut columns: Vec<usize>,
    plan: &Plan,
    context: &Context,
) -> Result<Survey> {
    let (names, compensated, weighted) = (
        file.names.all.clone(),
        file.compensated,
        file.weight.is_some(),
    );
    columns.extend(file.weight);
    let (mut count, mut gaps, mut sums) = (0, 0, vec![(0.0, 0.0); plan.columns.len()]);
    if plan.missing == Missing::Refuse {
        count = file.count()?;
    } else {
        while let Some(values) = file.next(&columns, plan.missing)? {
            context.check()?;
            for point in values.chunks_exact(columns.len()) {
                let absent = point.iter().filter(|value| value.is_nan()).count();
                let is_dropped = absent > 0 && plan.missing == Missing::Drop;
                (count, gaps) = if is_dropped {
                    (count, gaps + 1)
                } else {
                    (count + 1, gaps + absent)
                };
                for (sum, value) in sums
                    .iter_mut()
                    .zip(point)
                    .filter(|(_, value)| !value.is_nan())
                {
                    *sum = (sum.0 + 1.0, sum.1 + value);
                }
            }
        }
    }
    ensure!(
        count > 0,
        "every point has a missing value; --drop the empty column, or give --missing impute"
    );
    Ok(Survey {
        member: Member {
            source: source.clone(),
            names,
            columns,
            weighted,
            count,
        },
        compensated,
        gaps,
        sums,
    })
}

fn check_compensation(surveys: &[Survey], plan: &Plan, job: &Job) -> Result<()> {
    let done = surveys.iter().filter(|survey| survey.compensated).count();
    match plan.compensation {
        Compensation::Own if done == 0 && job.earlier.is_none() => {
            bail!(
                "no file has a spillover matrix to compensate with; give --spillover FILE, or leave out --compensate"
            )
        }
        Compensation::None if 0 < done && done < surveys.len() => {
            let odd = surveys
                .iter()
                .filter(|survey| survey.compensated == (2 * done <= surveys.len()));
            let odd = listed(odd.map(|survey| {
                survey
                    .member
                    .source
                    .path()
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
            }));
            job.warn(&format!(
                "only some files are compensated, and the odd ones are {odd}; give --compensate"
            ));
        }
        _ => {}
    }
    Ok(())
}
