//! PNG and JPEG images as distributions of colour.

use std::io::BufReader;

use mercer::{Context, Result};
use rustc_hash::FxHashMap;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::format::Format;
use super::source::{Seekable, Source};
use crate::error::damaged;
use crate::limits;

/// JPEG stores each side in 16 bits. The decoder's own limit is lower.
const MAX_JPEG_SIDE: usize = 1 << 16;

struct Pixels {
    bytes: Vec<u8>,
    /// 1 or 3 for grey or colour, and one more with opacity.
    channels: usize,
    /// The bytes of one channel, most significant first.
    depth: usize,
}

/// Red, green, blue (from 0 to 1) and weight of each distinct colour, one after another. A pixel
/// weighs as much as it is opaque.
pub(crate) fn colours(source: &Source, format: Format, context: &Context) -> Result<Vec<f64>> {
    let (file, _) = source.open_seekable(context)?;
    let pixels = if format == Format::Png {
        decode_png(file)?
    } else {
        decode_jpeg(file)?
    };
    let mut colours: Vec<_> = pixels.weigh_colours(context)?.into_iter().collect();
    ensure!(
        !colours.is_empty(),
        "the image is wholly transparent; drop it"
    );
    colours.sort_unstable();
    let mut values = Vec::with_capacity(4 * colours.len());
    for ([red, green, blue], weight) in colours {
        let levels = [red.into(), green.into(), blue.into(), weight as f64];
        values.extend(levels.map(|level| level / f64::from(u16::MAX)));
    }
    Ok(values)
}

impl Pixels {
    /// The total opacity of each colour, with all levels in 16 bits.
    fn weigh_colours(&self, context: &Context) -> Result<FxHashMap<[u16; 3], u64>> {
        let Self {
            channels, depth, ..
        } = *self;
        let has_opacity = channels.is_multiple_of(2);
        let mut weights = FxHashMap::default();
        for pixel in self.bytes.chunks_exact(channels * depth) {
            context.check()?;
            // A lone byte is taken twice, which maps 255 to 65,535.
            let level = |channel: usize| {
                u16::from_be_bytes([pixel[channel * depth], pixel[channel * depth + depth - 1]])
            };
            let colour = if channels < 3 {
                [level(0); 3]
            } else {
                [0, 1, 2].map(level)
            };
            let opacity = if has_opacity {
                level(channels - 1)
            } else {
                u16::MAX
            };
            if opacity > 0 {
                *weights.entry(colour).or_default() += u64::from(opacity);
            }
        }
        Ok(weights)
    }
}

fn check_size(width: usize, height: usize) -> Result<()> {
    let limit = limits::PIXELS;
    ensure!(
        width.saturating_mul(height) <= limit,
        "{width} × {height} pixels are over the limit of {limit}; shrink it"
    );
    Ok(())
}

fn decode_png(file: Box<dyn Seekable>) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(BufReader::new(file));
    // Palettes, and depths under a byte, become plain channels.
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(damaged)?;
    check_size(reader.info().width as usize, reader.info().height as usize)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    bytes.truncate(frame.buffer_size());
    Ok(Pixels {
        bytes,
        channels: frame.color_type.samples(),
        depth: match frame.bit_depth {
            png::BitDepth::Sixteen => 2,
            _ => 1,
        },
    })
}

fn decode_jpeg(file: Box<dyn Seekable>) -> Result<Pixels> {
    let options = DecoderOptions::default()
        .set_max_width(MAX_JPEG_SIDE)
        .set_max_height(MAX_JPEG_SIDE)
        .set_strict_mode(true)
        .jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder = JpegDecoder::new_with_options(BufReader::new(file), options);
    decoder.decode_headers().map_err(damaged)?;
    if let Some(info) = decoder.info() {
        check_size(info.width.into(), info.height.into())?;
    }
    let bytes = decoder.decode().map_err(damaged)?;
    let colour_space = decoder.output_colorspace().unwrap_or(ColorSpace::RGB);
    Ok(Pixels {
        bytes,
        channels: colour_space.num_components(),
        depth: 1,
    })
}
