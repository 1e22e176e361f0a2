//! Where the points of a data set came from, so that results can be put back beside them.

use std::path::{Path, PathBuf};

use mercer::{Context, Error, ErrorKind, Result};
use rustc_hash::FxHashMap;

use crate::readers::fcs::Fcs;
use crate::readers::format::Format;
use crate::readers::source::{self, Source};
use crate::settings::Dialect;
use crate::{batch, write};

/// Where each example's points lie in the files that [`read_with_origins`](crate::read_with_origins)
/// read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Origins {
    /// For each example, the place of each of its points, bins or readings among its rows, counted
    /// on through its files. It is empty unless some rows may have been dropped or not drawn.
    pub places: Vec<Vec<usize>>,
    /// For each bag, its files. It is empty unless the bags have files of their own.
    pub files: Vec<Vec<PathBuf>>,
}

/// What a further channel of FCS files holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Annotation {
    /// `mercer_contribution`: what the event adds to its example's score, and 0 if it was not read.
    Contribution,
    /// `mercer_population`: the number of the event's population, 0 if it is in none, and −1 if it
    /// was not read.
    Population,
}

impl Annotation {
    /// The name of the channel, and its value for an event that was not read.
    fn channel(self) -> (&'static str, f64) {
        match self {
            Self::Contribution => ("mercer_contribution", 0.0),
            Self::Population => ("mercer_population", -1.0),
        }
    }
}

impl Origins {
    /// Checks, before long work, that [`write_fcs`](Self::write_fcs) can copy the files to `folder`.
    pub fn check_fcs(&self, folder: &Path, context: &Context) -> Result<()> {
        if self.files.is_empty() {
            bail_usage!("the data did not come from FCS files, so there are none to copy");
        }
        if folder.exists() && !folder.is_dir() {
            let folder = folder.display();
            bail_usage!("{folder} is a file; name a folder for the copies");
        }
        let mut original_of_copy = FxHashMap::default();
        for path in self.files.iter().flatten() {
            let name = path.display();
            let source = Source::new(path, context).map_err(|error| error.at(&name))?;
            if Format::of(&source, &Dialect::default()).ok() != Some(Format::Fcs) {
                bail_usage!("{name} is no FCS file, and only those can take a further channel");
            }
            let copy = path_of_copy(path, folder);
            write::check_distinct(&copy, path)?;
            if let Some(other) = original_of_copy.insert(copy, path) {
                let other = other.display();
                bail_usage!("the copies of {other} and {name} would have one name; rename one");
            }
        }
        Ok(())
    }

    /// Copies each FCS file into `folder`, with a further channel. `values` gives that channel for
    /// the points of an example.
    ///
    /// The events are as they were stored: not compensated, transformed or subsampled.
    pub fn write_fcs(
        &self,
        folder: &Path,
        annotation: Annotation,
        values: &(dyn Fn(usize) -> Vec<f64> + Sync),
        context: &Context,
    ) -> Result<()> {
        self.check_fcs(folder, context)?;
        std::fs::create_dir_all(folder).map_err(|why| {
            let message = format!("cannot create {}: {why}", folder.display());
            Error::new(ErrorKind::Io, message)
        })?;
        // What there is to say of the files was said when they were read.
        let quiet = batch::silenced(context);
        let outcomes = batch::map_indices(self.files.len(), context, |example| {
            context.check()?;
            self.write_example(example, folder, annotation, values(example), &quiet)
        })?;
        outcomes.into_iter().collect()
    }

    fn write_example(
        &self,
        example: usize,
        folder: &Path,
        annotation: Annotation,
        values: Vec<f64>,
        context: &Context,
    ) -> Result<()> {
        let paths = &self.files[example];
        let mut files = Vec::new();
        for path in paths {
            let open = || Fcs::open(&Source::new(path, context)?, context);
            files.push(open().map_err(|error| error.at(path.display()))?);
        }
        let events = files.iter().map(|file| file.events).sum();
        let (channel, unread) = annotation.channel();
        let Some(values) = spread(values, self.places.get(example), events, unread) else {
            let path = paths[0].display();
            bail!("{path} has other events than those that were analysed; run again");
        };
        let mut rest = values.as_slice();
        for (file, path) in files.into_iter().zip(paths) {
            let of_file;
            (of_file, rest) = rest.split_at(file.events);
            write::write_atomic(&path_of_copy(path, folder), |out| {
                file.write_with_channel(channel, of_file, out)
            })?;
        }
        Ok(())
    }
}

/// A value for each of so many `rows`: `values` at their `places`, and `filler` at the others.
/// `None` if they do not fit.
fn spread(
    values: Vec<f64>,
    places: Option<&Vec<usize>>,
    rows: usize,
    filler: f64,
) -> Option<Vec<f64>> {
    let Some(places) = places else {
        return (values.len() == rows).then_some(values);
    };
    let mut all = vec![filler; rows];
    for (&place, &value) in places.iter().zip(&values) {
        *all.get_mut(place)? = value;
    }
    (places.len() == values.len()).then_some(all)
}

/// A copy is never compressed.
fn path_of_copy(original: &Path, folder: &Path) -> PathBuf {
    let name = source::file_name(original);
    folder.join(name.strip_suffix(".gz").unwrap_or(&name))
}
