#![no_main]

use std::io::{self, Cursor, Read};

use mercer::Model;
use mercer::data::{Dataset, Kind};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipReadOptions, ZipWriter};

/// The same archive with right checksums, so that damage gets as far as the parsers behind them.
fn mended(data: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let (mut archive, mut out) = (
        ZipArchive::new(Cursor::new(data))?,
        ZipWriter::new(Cursor::new(Vec::new())),
    );
    for place in 0..archive.len().min(100) {
        let entry =
            archive.by_index_with_options(place, ZipReadOptions::new().ignore_crc32(true))?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        out.start_file(
            name,
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )?;
        io::copy(&mut entry.take(1 << 20), &mut out)?;
    }
    Ok(out.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    for bytes in [data, &mended(data).unwrap_or_default()] {
        let Ok(model) = Model::from_bytes(bytes) else {
            continue;
        };
        if let Ok(saved) = model.to_bytes() {
            Model::from_bytes(&saved).unwrap();
        }
        // What is kept of precomputed values is no example.
        let kept = model
            .kept()
            .first()
            .filter(|kept| kept.kind() != Kind::Precomputed);
        if let Some(Ok(support)) = kept.map(|kept| Dataset::new(kept.select(&[0]))) {
            drop(model.predict_with_intervals(&support, &mercer_fuzz::context()));
        }
    }
});
