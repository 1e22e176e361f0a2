#![no_main]

use std::io::{self, Cursor, Read};

use mercer::Model;
use mercer::data::{Dataset, Kind};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipReadOptions, ZipWriter};

/// A damaged archive may claim any size, and the fuzzer has to stay fast.
const MAX_ENTRIES: usize = 100;
const MAX_ENTRY_BYTES: u64 = 1 << 20;

/// The same archive with right checksums, so that damage gets as far as the parsers behind them.
fn mended(data: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(data))?;
    let mut out = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..archive.len().min(MAX_ENTRIES) {
        let entry =
            archive.by_index_with_options(index, ZipReadOptions::new().ignore_crc32(true))?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        out.start_file(
            name,
            SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
        )?;
        io::copy(&mut entry.take(MAX_ENTRY_BYTES), &mut out)?;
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
