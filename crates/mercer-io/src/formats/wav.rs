//! WAV sound, as integers or floats. The common decoders refuse the 64-bit floats that SciPy writes.

use std::io::{Read, Seek, SeekFrom};

use mercer::data::Matrix;
use mercer::{Context, Result};

use super::scalar::Scalar;
use crate::error::{damaged, unreadable};
use crate::job;
use crate::source::Source;

/// What the `fmt ` chunk says.
struct Shape {
    scalar: Scalar,
    channels: usize,
    rate: f64,
}

fn whole(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rfold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Shape {
    fn of(chunk: &[u8]) -> Result<Self> {
        ensure!(
            chunk.len() >= 16,
            "{}",
            damaged("its format chunk is too short")
        );
        // The extensible format keeps its real tag at the start of a longer code.
        let tag = whole(if chunk[..2] == [0xfe, 0xff] {
            chunk.get(24..26).unwrap_or_default()
        } else {
            &chunk[..2]
        });
        let (channels, rate, frame) = (
            whole(&chunk[2..4]) as usize,
            whole(&chunk[4..8]),
            whole(&chunk[12..14]) as usize,
        );
        ensure!(
            channels > 0 && rate > 0 && frame % channels == 0,
            "{}",
            damaged("it has no channels or no sampling rate")
        );
        let scalar = match (tag, frame / channels) {
            (1, 1) => Scalar::Unsigned(1),
            (1, size @ 2..=8) => Scalar::Signed(size),
            (3, 4) => Scalar::Single,
            (3, 8) => Scalar::Double,
            _ => bail!(
                "the sound is compressed (format {tag}); convert it to PCM, as with `ffmpeg -i IN.wav OUT.wav`"
            ),
        };
        Ok(Self {
            scalar,
            channels,
            rate: rate as f64,
        })
    }

    /// Brings a sample to the range from −1 to 1.
    fn level(&self, sample: f64) -> f64 {
        match self.scalar {
            Scalar::Unsigned(_) => sample / 128.0 - 1.0,
            Scalar::Signed(size) => sample / (1_u64 << (8 * size - 1)) as f64,
            _ => sample,
        }
    }
}

/// The axis in seconds, and a column of readings from −1 to 1 for each channel.
pub(crate) fn read(source: &Source, context: &Context) -> Result<(Vec<f64>, Matrix)> {
    let ((mut file, length), mut place, mut shape) = (source.seekable(context)?, 12, None);
    let size = loop {
        context.check()?;
        let mut head = [0; 8];
        file.seek(SeekFrom::Start(place))
            .and_then(|_| file.read_exact(&mut head))
            .map_err(unreadable)?;
        let (size, left) = (whole(&head[4..]), length.saturating_sub(place + 8));
        match &head[..4] {
            // A program that writes to a pipe cannot know the size.
            b"data" if size == u64::from(u32::MAX) => break left,
            b"data" if size <= left => break size,
            b"data" => bail!(
                "the sound is cut short (truncated): it has {left} of {size} bytes; copy it again"
            ),
            b"fmt " => {
                let mut chunk = Vec::new();
                file.by_ref()
                    .take(size.min(40))
                    .read_to_end(&mut chunk)
                    .map_err(unreadable)?;
                shape = Some(Shape::of(&chunk)?);
            }
            _ => {}
        }
        place += 8 + size.next_multiple_of(2);
    };
    let shape = shape.ok_or_else(|| damaged("its samples come before their format"))?;
    let frame = shape.channels * shape.scalar.size();
    let frames = size as usize / frame;
    ensure!(frames > 0, "the sound is empty; drop it");
    job::afford(frames * (shape.channels + 1), context)?;
    let (mut bytes, mut values) = (
        vec![0; frames * frame],
        Vec::with_capacity(frames * shape.channels),
    );
    file.read_exact(&mut bytes).map_err(unreadable)?;
    shape.scalar.decode_all(&bytes, false, &mut values);
    values
        .iter_mut()
        .for_each(|value| *value = shape.level(*value));
    let axis = (0..frames).map(|frame| frame as f64 / shape.rate).collect();
    Ok((axis, Matrix::new(frames, shape.channels, values)?))
}
