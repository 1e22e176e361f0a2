//! From all the cells that were read to the matrix that a learner sees.

use mercer::data::Matrix;
use mercer::{Result, message, setting};

use super::column::{Column, values_at};
use super::encoder::{Encoder, Form};
use super::listing::list_roles;
use super::role::{self, Role};
use super::texts::{Faults, Text};
use super::{Encoded, Features, Preparation, Purpose};
use crate::job::Job;
use crate::limits;
use crate::wording::{counted, listed, see};

pub(super) struct Cells {
    features: Features,
    /// A number or a code for each cell, row after row.
    values: Vec<f64>,
    rows: usize,
    /// The sum of each column.
    sums: Vec<f64>,
    /// For each column that has codes, what they stand for.
    texts: Vec<Option<Vec<Text>>>,
    faults: Vec<Faults>,
}

impl Cells {
    pub(super) fn new(mut features: Features, values: Vec<f64>) -> Self {
        let width = features.len();
        let mut texts = Vec::new();
        let mut faults = Vec::new();
        for (place, feature) in features.features.iter_mut().enumerate() {
            let codes = values_at(&values, place, width);
            let (its_texts, its_faults) =
                feature.dictionary.take().map(|it| it.finish(codes)).unzip();
            texts.push(its_texts);
            faults.push(its_faults.unwrap_or_default());
        }
        let mut sums = vec![0.0; width];
        for row in values.chunks_exact(width) {
            for (sum, value) in sums.iter_mut().zip(row) {
                *sum += value;
            }
        }
        Self {
            features,
            sums,
            rows: values.len() / width,
            values,
            texts,
            faults,
        }
    }

    fn name(&self, place: usize) -> &str {
        &self.features.features[place].column.name
    }

    fn column(&self, place: usize) -> Column<'_> {
        let feature = &self.features.features[place];
        Column {
            name: self.name(place),
            values: values_at(&self.values, place, self.features.len()),
            sum: self.sums[place],
            texts: self.texts[place].as_deref(),
            faults: &self.faults[place],
            decimal_mark: self.features.decimal_mark,
            is_first: feature.column.index == 0,
            may_be_left_out: feature.may_be_left_out && role::can_judge(self.rows),
        }
    }

    pub(super) fn encode(self, job: &Job) -> Result<Encoded> {
        let mut encoders = Vec::new();
        let mut names = Vec::new();
        let mut sources = Vec::new();
        let mut preparations = Vec::new();
        for (place, role) in self.roles(job)?.iter().enumerate() {
            job.context.check()?;
            let source = self.name(place);
            role.record(source, &mut job.learn());
            let Some(encoder) = self.column(place).encoder(role, self.features.gaps, job)? else {
                continue;
            };
            sources.resize(sources.len() + encoder.names.len(), source.to_owned());
            preparations.extend(preparations_of(&encoder, names.len()));
            names.extend_from_slice(&encoder.names);
            encoders.push((place, encoder));
        }
        if self.features.purpose != Purpose::Numbers {
            job.learn().has_all_fills = job.earlier.as_ref().is_none_or(|it| it.has_all_fills);
        }
        self.remark_on_gaps(&encoders, job);
        limits::check_memory(self.rows * names.len(), job.context)?;
        Ok(Encoded {
            matrix: self.into_matrix(&encoders, names.len())?,
            names,
            sources,
            preparations,
        })
    }

    fn roles(&self, job: &Job) -> Result<Vec<Role>> {
        let places = 0..self.features.len();
        if self.features.purpose == Purpose::Numbers {
            return Ok(places.map(|_| Role::NUMBER).collect());
        }
        if let Some(earlier) = &job.earlier {
            let recall = |place| Role::recall(self.name(place), earlier);
            return Ok(places.map(recall).collect());
        }
        let decide_all = |keeps_numbers: bool| -> Result<Vec<Role>> {
            let decide = |place| {
                job.context.check()?;
                let mut column = self.column(place);
                column.may_be_left_out &= !keeps_numbers;
                Role::decide(&column, job)
            };
            places.clone().map(decide).collect()
        };
        let leaves_nothing = |roles: &[Role]| {
            self.features.purpose == Purpose::Vectors
                && roles.iter().all(|role| matches!(role, Role::LeftOut(_)))
        };
        let mut roles = decide_all(false)?;
        if leaves_nothing(&roles) {
            // A counter that is all there is to learn from must be meant as a measurement.
            roles = decide_all(true)?;
        }
        let names: Vec<&str> = places.clone().map(|place| self.name(place)).collect();
        list_roles(&names, &roles, job);
        ensure!(
            !leaves_nothing(&roles),
            "no column holds numbers or categories; for strings, name the column with ",
            setting("text")
        );
        Ok(roles)
    }

    fn remark_on_gaps(&self, encoders: &[(usize, Encoder)], job: &Job) {
        let gaps: usize = encoders.iter().map(|(_, it)| it.gap_rows.len()).sum();
        if gaps == 0 {
            return;
        }
        let gaps = counted(gaps, "missing value");
        let with_gaps = encoders.iter().filter(|(_, it)| !it.gap_rows.is_empty());
        let columns = listed(with_gaps.clone().map(|&(place, _)| self.name(place)));
        // A gap that the model cannot see as one passes for an ordinary value.
        if with_gaps.clone().all(|(_, encoder)| encoder.marks_gaps) {
            job.note(message![
                "filled in and marked {gaps}, in {columns}",
                see("missing")
            ]);
        } else {
            job.warn(format!("filled in {gaps}, in {columns}"));
        }
    }

    fn into_matrix(self, encoders: &[(usize, Encoder)], width: usize) -> Result<Matrix> {
        let read_width = self.features.len();
        if encoders.len() == read_width && encoders.iter().all(|(_, it)| it.is_identity()) {
            return Matrix::new(self.rows, width, self.values);
        }
        let mut encoded = vec![0.0; self.rows * width];
        let mut start = 0;
        for row in self.values.chunks_exact(read_width) {
            for (place, encoder) in encoders {
                let end = start + encoder.names.len();
                encoder.write(row[*place], &mut encoded[start..end]);
                start = end;
            }
        }
        Matrix::new(self.rows, width, encoded)
    }
}

/// What a fold has to learn again of an encoder's columns, of which the first is `start`.
fn preparations_of(encoder: &Encoder, start: usize) -> Vec<Preparation> {
    let filled = match &encoder.form {
        Form::Number { fills, .. } => fills.len(),
        Form::Indicators { .. } => 0,
    };
    let mut preparations = Vec::new();
    if !encoder.gap_rows.is_empty() {
        preparations.extend((start..start + filled).map(|column| Preparation {
            columns: column..column + 1,
            is_category: false,
            imputed_rows: encoder.gap_rows.clone(),
        }));
    }
    if filled < encoder.names.len() {
        preparations.push(Preparation {
            columns: start + filled..start + encoder.names.len(),
            is_category: true,
            imputed_rows: Vec::new(),
        });
    }
    preparations
}
