//! WAV sound.

use std::io::BufReader;

use hound::{SampleFormat, WavReader};
use mercer::data::Matrix;
use mercer::{Context, Result};

use crate::error::damaged;
use crate::source::Source;

/// The axis in seconds, and a column of readings from −1 to 1 for each channel.
pub(crate) fn read(source: &Source, context: &Context) -> Result<(Vec<f64>, Matrix)> {
    let mut reader = WavReader::new(BufReader::new(source.open()?)).map_err(damaged)?;
    let spec = reader.spec();
    ensure!(spec.sample_rate > 0 && reader.len() > 0, "the sound is empty or has no sampling rate; drop it");
    let full = 2_f64.powi(i32::from(spec.bits_per_sample) - 1);
    let samples: Box<dyn Iterator<Item = hound::Result<f64>>> = match spec.sample_format {
        SampleFormat::Float => Box::new(reader.samples::<f32>().map(|sample| sample.map(f64::from))),
        SampleFormat::Int => Box::new(reader.samples::<i32>().map(|sample| Ok(f64::from(sample?) / full))),
    };
    let values = samples.map(|sample| context.check().and(sample.map_err(damaged))).collect::<Result<Vec<f64>>>()?;
    let frames = values.len() / usize::from(spec.channels);
    let axis = (0..frames).map(|frame| frame as f64 / f64::from(spec.sample_rate)).collect();
    Ok((axis, Matrix::new(frames, spec.channels.into(), values)?))
}
