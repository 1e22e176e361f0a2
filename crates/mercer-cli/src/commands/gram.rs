//! `mercer gram`, which writes the kernel matrix.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use mercer::data::Matrix;
use mercer::{KernelMatrix, Result};
use serde_json::{Value, json};

use crate::args::{KernelArgs, RunArgs, TableArgs};
use crate::input::Labels;
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;
use crate::table::{CsvWriter, ids};

/// Compute the kernel matrix, as CSV or .npy
#[derive(Args)]
#[command(after_help = "Examples:
  mercer gram cells.csv --embedding mean:gamma=0.5 --kernel linear
  mercer gram train.csv test.csv --transpose -o gram.npy")]
pub(crate) struct Gram {
    /// The examples of the rows. Scaling and open parameters come from these
    data: PathBuf,
    /// The examples of the columns [default: DATA]
    other: Option<PathBuf>,
    /// Give OTHER the rows and DATA the columns, as a model of kernel values takes new examples
    #[arg(long, requires = "other")]
    transpose: bool,
    #[command(flatten)]
    table: TableArgs,
    #[command(flatten)]
    kernel: KernelArgs,
    #[command(flatten)]
    running: RunArgs,
    #[command(flatten)]
    reading: ReadArgs,
}

impl Gram {
    pub(super) fn run(self) -> Result<()> {
        let inputs = [Some(&self.data), self.other.as_ref()];
        let session = Session::for_files(&self.running, &inputs, &[self.table.output.as_ref()])?
            .with_cache(self.kernel.cache.as_ref());
        let options = self.kernel.options();
        let data = session.read(&self.data, &self.reading, &options, Labels::Optional)?;
        let other = session.read_second(
            self.other.as_deref(),
            &self.reading,
            &data,
            Labels::Optional,
        )?;
        let gram = session.work(&self.data, |context| {
            mercer::gram(&data, other.as_ref(), &options, context)
        })?;

        session.note(format!(
            "--embedding '{}' --kernel '{}'",
            gram.embedding, gram.kernel
        ));
        if let Some(approximation) = &gram.approximation {
            session.note(format!("approximated by {approximation}"));
        }
        if let Some(adapter) = session.gpu_used() {
            session.note(format!("computed on {adapter}"));
        }
        let mut matrix = NamedMatrix {
            gram,
            row_ids: ids(&data),
            column_ids: ids(other.as_ref().unwrap_or(&data)),
        };
        if self.transpose {
            matrix.transpose();
        }
        self.write(&session, &matrix)
    }

    fn write(&self, session: &Session, matrix: &NamedMatrix) -> Result<()> {
        let output = self.table.output.as_deref();
        let values = &matrix.gram.values;
        if output.is_some_and(is_npy) {
            session.write(output, |out| mercer_io::write_npy(out, values))?;
            // The file has no room for the ids and specs, so JSON goes to standard output.
            session.show(None, || matrix.description(session), String::new)
        } else if session.json {
            let mut object = matrix.description(session);
            object["gram"] = values.iter().collect();
            session.write_json(output, &object)
        } else {
            session.write_csv(&self.table, |csv| matrix.write(csv))
        }
    }
}

fn is_npy(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// A kernel matrix with the ids of its examples.
struct NamedMatrix {
    gram: KernelMatrix,
    row_ids: Vec<String>,
    column_ids: Vec<String>,
}

impl NamedMatrix {
    fn transpose(&mut self) {
        std::mem::swap(&mut self.row_ids, &mut self.column_ids);
        let old = &self.gram.values;
        self.gram.values = Matrix::from_fn(old.columns(), old.rows(), |i, j| old.row(j)[i]);
    }

    /// All but the values.
    fn description(&self, session: &Session) -> Value {
        json!({
            "embedding": self.gram.embedding.to_string(),
            "kernel": self.gram.kernel.to_string(),
            "approximation": show::approximation_json(self.gram.approximation.as_ref()),
            "row_ids": self.row_ids,
            "column_ids": self.column_ids,
            "device": session.context.device_used(),
        })
    }

    fn write(&self, csv: &mut CsvWriter) -> io::Result<()> {
        csv.text("id")?;
        for id in &self.column_ids {
            csv.text(id)?;
        }
        csv.end_row()?;
        for (id, row) in self.row_ids.iter().zip(self.gram.values.iter()) {
            csv.text(id)?;
            for &value in row {
                csv.number(value)?;
            }
            csv.end_row()?;
        }
        Ok(())
    }
}
