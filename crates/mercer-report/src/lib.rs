//! Reports on Mercer's models, each one page of HTML that opens offline.
//!
//! A page holds no script and may load nothing. Labels, ids and column names stay text. Figures
//! draw a sample of large data, so a page stays small.
//!
//! Every front end shows the same pages, so their text names no flag of the command.
//!
//! ```
//! use mercer::data::{Dataset, Inputs, Matrix, Targets};
//! use mercer::{Context, Options};
//!
//! let vectors = Matrix::from_fn(20, 1, |i, _| (i % 2 * 100 + i) as f64);
//! let labels = (0..20).map(|i| ["<low>", "high"][i % 2].to_string()).collect();
//! let data = Dataset::new(Inputs::Dense(vectors))?.with_targets(Targets::Text(labels))?;
//! let (options, context) = (Options::default(), Context::default());
//! let evaluation = mercer::evaluate(&data, &options, 2, 1, &context)?;
//! let report = mercer_report::Report::evaluation(&evaluation, &data, &options, &context)?;
//! assert!(report.lead().contains("100.0%") && report.html().contains("&lt;low&gt;"));
//! # Ok::<(), mercer::Error>(())
//! ```

mod draw;
mod examples;
mod markup;
mod page;
mod reports;
mod sample;
mod sections;
mod words;

pub use page::Report;
