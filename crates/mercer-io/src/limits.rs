//! The sizes beyond which input is refused. `docs/data.md` states them.

use mercer::{Context, Error, ErrorKind, Result, message, setting};

pub(crate) const MIB: usize = 1 << 20;

/// Bytes in a line of text.
pub(crate) const LINE: usize = 64 * MIB;
/// Bytes that any compressed file may unpack to.
pub(crate) const UNPACKED: u64 = 1 << 30;
/// How many times its size a compressed file may unpack to, once that is over [`UNPACKED`].
pub(crate) const COMPRESSION_RATIO: u64 = 200;
/// Bytes of a file that has to be copied or unpacked whole: a pipe, a workbook, or a compressed
/// binary file.
pub(crate) const COPIED: u64 = 4 << 30;
/// Columns of a table or array.
const COLUMNS: usize = 2_000_000;
/// Channels of an FCS file.
pub(crate) const CHANNELS: usize = 10_000;
/// Channels of a spillover matrix. Spectral instruments have under 200 detectors.
pub(crate) const SPILLOVER_CHANNELS: usize = 1000;
/// Distinct values of a text column that is encoded.
pub(crate) const CATEGORIES: usize = 1000;
/// Pixels of an image.
pub(crate) const PIXELS: usize = 200_000_000;
/// Cells of a worksheet.
pub(crate) const CELLS: usize = 100_000_000;

pub(crate) fn check_columns(count: usize) -> Result<()> {
    ensure!(
        count <= COLUMNS,
        "{count} columns are over the limit of {COLUMNS}; use fewer"
    );
    Ok(())
}

/// Refuses at once to hold more numbers than the memory budget has room for.
pub(crate) fn check_memory(numbers: usize, context: &Context) -> Result<()> {
    if numbers <= context.memory() / size_of::<f64>() {
        return Ok(());
    }
    let needed = numbers.div_ceil(MIB / size_of::<f64>());
    let budget = context.memory() / MIB;
    let message = message![
        "the values need at least {needed} MiB, over the memory budget of {budget} MiB; raise ",
        setting("memory"),
        ", use fewer ",
        setting("columns"),
        ", or give each bag its own file in a sample sheet"
    ];
    Err(Error::new(ErrorKind::Memory, message))
}
