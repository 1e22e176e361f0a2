//! WAV sound, as integers or floats. The common decoders refuse the 64-bit floats that SciPy
//! writes.
//!
//! After a signature, the file is a run of chunks. Each has a name of 4 bytes, a size of 4 bytes,
//! and then its content, padded to an even length. The signature `RIFX` makes every number
//! big-endian. `RF64` and `BW64` hold sizes over 4 GB in a chunk `ds64`.

use std::io::SeekFrom;

use mercer::data::Matrix;
use mercer::{Context, Result};

use super::scalar::{self, Scalar};
use super::source::{self, Seekable, Source};
use crate::error::{damaged, unreadable};
use crate::limits;

const SIGNATURE_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;
/// The lengths of the plain and of the extensible `fmt ` chunk.
const SHORTEST_FORMAT: usize = 16;
const LONGEST_FORMAT: u64 = 40;
/// Where the `ds64` chunk has the size of the samples.
const LONG_SIZE: std::ops::Range<usize> = 8..16;

/// The tags of the sample formats.
const INTEGERS: u64 = 1;
const FLOATS: u64 = 3;
const EXTENSIBLE: u64 = 0xfffe;

pub(crate) struct Sound {
    /// The time of each frame, in seconds.
    pub(crate) times: Vec<f64>,
    /// A row a frame and a column a channel, from −1 to 1.
    pub(crate) samples: Matrix,
}

/// What the `fmt ` chunk says.
struct SampleFormat {
    scalar: Scalar,
    channels: usize,
    frames_per_second: f64,
    big_endian: bool,
}

pub(super) fn has_signature(head: &[u8]) -> bool {
    let containers = [b"RIFF", b"RIFX", b"RF64", b"BW64"];
    containers.iter().any(|name| head.starts_with(*name)) && head.get(8..12) == Some(b"WAVE")
}

pub(crate) fn read(source: &Source, context: &Context) -> Result<Sound> {
    let (mut file, length) = source.open_seekable(context)?;
    let (format, size) = seek_samples(&mut *file, length, context)?;
    let frame_size = format.channels * format.scalar.size();
    let frames = size as usize / frame_size;
    ensure!(frames > 0, "the sound is empty; drop it");
    limits::check_memory(frames * (format.channels + 1), context)?;

    let mut bytes = vec![0; frames * frame_size];
    file.read_exact(&mut bytes).map_err(unreadable)?;
    let mut samples = Vec::with_capacity(frames * format.channels);
    let scalar = format.scalar;
    scalar.decode_all(&bytes, format.big_endian, &mut samples);
    for sample in &mut samples {
        *sample = format.normalize(*sample);
    }
    let times = (0..frames).map(|frame| frame as f64 / format.frames_per_second);
    Ok(Sound {
        times: times.collect(),
        samples: Matrix::new(frames, format.channels, samples)?,
    })
}

/// Leaves `file` at the samples, and gives their format and their size in bytes.
fn seek_samples(
    file: &mut dyn Seekable,
    length: u64,
    context: &Context,
) -> Result<(SampleFormat, u64)> {
    let big_endian = source::read_up_to(file, SIGNATURE_BYTES)?.starts_with(b"RIFX");
    let mut long_size = None;
    let mut chunk_start = SIGNATURE_BYTES;
    let mut format = None;
    let size = loop {
        context.check()?;
        let mut header = [0; CHUNK_HEADER_BYTES as usize];
        file.seek(SeekFrom::Start(chunk_start))
            .and_then(|_| file.read_exact(&mut header))
            .map_err(unreadable)?;
        let mut size = scalar::unsigned(&header[4..], big_endian);
        if header.starts_with(b"data") && size == u64::from(u32::MAX) {
            size = long_size.unwrap_or(size);
        }
        let left = length.saturating_sub(chunk_start + CHUNK_HEADER_BYTES);
        match &header[..4] {
            // A program that writes to a pipe cannot know the size.
            b"data" if size == u64::from(u32::MAX) => break left,
            b"data" if size <= left => break size,
            b"data" => bail!(
                "the sound is cut short (truncated): it has {left} of {size} bytes; copy it again"
            ),
            b"fmt " => {
                let chunk = source::read_up_to(file, size.min(LONGEST_FORMAT))?;
                format = Some(SampleFormat::parse(&chunk, big_endian)?);
            }
            b"ds64" => {
                let chunk = source::read_up_to(file, size.min(LONG_SIZE.end as u64))?;
                let field = chunk.get(LONG_SIZE);
                // A program that writes to a pipe leaves it at 0.
                long_size = field.map(|bytes| scalar::unsigned(bytes, false));
                long_size = long_size.filter(|&size| size > 0);
            }
            _ => {}
        }
        chunk_start += CHUNK_HEADER_BYTES + size.next_multiple_of(2);
    };
    let format = format.ok_or_else(|| damaged("its samples come before their format"))?;
    Ok((format, size))
}

impl SampleFormat {
    fn parse(chunk: &[u8], big_endian: bool) -> Result<Self> {
        if chunk.len() < SHORTEST_FORMAT {
            return Err(damaged("its format chunk is too short"));
        }
        let field = |bytes| scalar::unsigned(chunk.get(bytes).unwrap_or_default(), big_endian);
        let tag = match field(0..2) {
            // The real tag is then at the start of a longer code. Big-endian writers disagree on
            // whether it takes two bytes or four.
            EXTENSIBLE if big_endian => field(24..26) | field(26..28),
            EXTENSIBLE => field(24..26),
            tag => tag,
        };
        let channels = field(2..4) as usize;
        let rate = field(4..8);
        let frame_size = field(12..14) as usize;
        if channels == 0 || rate == 0 || !frame_size.is_multiple_of(channels) {
            return Err(damaged("it has no channels or no sampling rate"));
        }
        let scalar = match (tag, frame_size / channels) {
            (INTEGERS, 1) => Scalar::Unsigned(1),
            (INTEGERS, size @ 2..=8) => Scalar::Signed(size),
            (FLOATS, 4) => Scalar::Single,
            (FLOATS, 8) => Scalar::Double,
            _ => bail!(
                "the sound is compressed (format {tag}); \
                 convert it to PCM, as with `ffmpeg -i IN.wav OUT.wav`"
            ),
        };
        Ok(Self {
            scalar,
            channels,
            frames_per_second: rate as f64,
            big_endian,
        })
    }

    /// Brings a sample to the range from −1 to 1.
    fn normalize(&self, sample: f64) -> f64 {
        match self.scalar {
            // Samples of one byte have their silence at 128.
            Scalar::Unsigned(_) => sample / 128.0 - 1.0,
            Scalar::Signed(size) => sample / (1_u64 << (8 * size - 1)) as f64,
            _ => sample,
        }
    }
}
