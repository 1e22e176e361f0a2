//! PNG and JPEG images as distributions of colour.

use std::io::BufReader;

use mercer::{Context, Result};
use rustc_hash::FxHashMap;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Format;
use crate::error::damaged;
use crate::limits;
use crate::source::Source;

struct Pixels {
    bytes: Vec<u8>,
    /// 1 or 3 for grey or colour, and one more with opacity.
    channels: usize,
    /// The bytes of one channel, most significant first.
    depth: usize,
}

/// Red, green, blue (from 0 to 1) and weight of each distinct colour. A pixel weighs as much as it is opaque.
pub(crate) fn colours(source: &Source, format: Format, context: &Context) -> Result<Vec<f64>> {
    let Pixels {
        bytes,
        channels,
        depth,
    } = if format == Format::Png {
        png(source, context)
    } else {
        jpeg(source, context)
    }?;
    let mut weights = FxHashMap::<[u16; 3], u64>::default();
    for pixel in bytes.chunks_exact(channels * depth) {
        context.check()?;
        let level = |channel: usize| {
            u16::from_be_bytes([pixel[channel * depth], pixel[channel * depth + depth - 1]])
        };
        let colour = if channels < 3 {
            [level(0); 3]
        } else {
            [0, 1, 2].map(level)
        };
        let opacity = if channels % 2 == 0 {
            level(channels - 1)
        } else {
            u16::MAX
        };
        if opacity > 0 {
            *weights.entry(colour).or_default() += u64::from(opacity);
        }
    }
    ensure!(
        !weights.is_empty(),
        "the image is wholly transparent; drop it"
    );
    let mut colours: Vec<_> = weights.into_iter().collect();
    colours.sort_unstable();
    let levels = colours
        .into_iter()
        .flat_map(|([r, g, b], weight)| [r.into(), g.into(), b.into(), weight as f64]);
    Ok(levels
        .map(|level: f64| level / f64::from(u16::MAX))
        .collect())
}

fn check_size(width: usize, height: usize) -> Result<()> {
    let most = limits::PIXELS;
    ensure!(
        width.saturating_mul(height) <= most,
        "{width} × {height} pixels are over the limit of {most}; shrink it"
    );
    Ok(())
}

fn png(source: &Source, context: &Context) -> Result<Pixels> {
    let mut decoder = png::Decoder::new(BufReader::new(source.seekable(context)?.0));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(damaged)?;
    check_size(reader.info().width as usize, reader.info().height as usize)?;
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    bytes.truncate(frame.buffer_size());
    let depth = if frame.bit_depth == png::BitDepth::Sixteen {
        2
    } else {
        1
    };
    Ok(Pixels {
        bytes,
        channels: frame.color_type.samples(),
        depth,
    })
}

fn jpeg(source: &Source, context: &Context) -> Result<Pixels> {
    let options = DecoderOptions::default()
        .set_max_width(1 << 16)
        .set_max_height(1 << 16)
        .set_strict_mode(true);
    let options = options.jpeg_set_out_colorspace(ColorSpace::RGB);
    let mut decoder =
        JpegDecoder::new_with_options(BufReader::new(source.seekable(context)?.0), options);
    decoder.decode_headers().map_err(damaged)?;
    decoder.info().map_or(Ok(()), |info| {
        check_size(info.width.into(), info.height.into())
    })?;
    let bytes = decoder.decode().map_err(damaged)?;
    Ok(Pixels {
        bytes,
        channels: decoder
            .output_colorspace()
            .map_or(3, |space| space.num_components()),
        depth: 1,
    })
}
