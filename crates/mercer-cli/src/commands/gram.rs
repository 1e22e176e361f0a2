//! `mercer gram`.

use std::path::PathBuf;

use clap::Args;
use mercer::Result;
use mercer::data::Matrix;
use serde_json::json;

use crate::args::{KernelArgs, RunArgs, TableArgs};
use crate::output::{ids, number};
use crate::reading::ReadArgs;
use crate::session::Session;
use crate::show;

/// Compute the kernel matrix, as CSV or, with -o FILE.npy, for numpy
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
        let inputs: Vec<_> = [&self.data]
            .into_iter()
            .chain(&self.other)
            .map(PathBuf::as_path)
            .collect();
        let session = Session::new(&self.running, &inputs, &[self.table.output.as_ref()])?
            .with_cache(self.kernel.cache.as_ref());
        let (options, output) = (self.kernel.options(), self.table.output.as_deref());
        let data = session.read(&self.data, &self.reading, &options, false)?;
        let other = self
            .other
            .as_ref()
            .map(|path| session.read_like(path, &self.reading, &data))
            .transpose()?;
        let mut gram = session.work(&self.data, |context| {
            mercer::gram(&data, other.as_ref(), &options, context)
        })?;
        session.note(&format!(
            "--embedding '{}' --kernel '{}'",
            gram.embedding, gram.kernel
        ));
        gram.approximation
            .as_ref()
            .inspect(|approximation| session.note(&format!("approximated by {approximation}")));
        if let Some(adapter) = session.gpu_used() {
            session.note(&format!("computed on {adapter}"));
        }
        let (mut rows, mut columns) = (ids(&data), ids(other.as_ref().unwrap_or(&data)));
        if self.transpose {
            std::mem::swap(&mut rows, &mut columns);
            gram.values = Matrix::from_fn(rows.len(), columns.len(), |i, j| gram.values.row(j)[i]);
        }
        let mut object = json!({
            "embedding": gram.embedding.to_string(),
            "kernel": gram.kernel.to_string(),
            "approximation": show::approximation_json(gram.approximation),
            "row_ids": rows,
            "column_ids": columns,
            "device": session.context.device_used(),
        });
        if output
            .and_then(|path| path.extension())
            .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
        {
            session.write(output, |out| mercer_io::write_npy(out, &gram.values))?;
            return session.show(None, || object, String::new);
        }
        if session.json {
            object["gram"] = gram.values.iter().collect();
            return session.show(output, || object, String::new);
        }
        let lines = rows
            .into_iter()
            .zip(gram.values.iter())
            .map(|(id, row)| [id].into_iter().chain(row.iter().copied().map(number)));
        session.csv(
            &self.table,
            ["id".to_owned()].into_iter().chain(columns),
            lines,
        )
    }
}
