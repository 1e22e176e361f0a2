//! The sizes beyond which input is refused. `docs/data.md` states them.

/// Bytes in a line of text.
pub(crate) const LINE: usize = 64 << 20;
/// How many times its size a compressed file may unpack to, once that is over 1 GiB.
pub(crate) const PACKING: u64 = 200;
/// Bytes of a file that has to be copied or unpacked whole: a pipe, a workbook, or a compressed binary file.
pub(crate) const HELD: u64 = 4 << 30;
/// Columns of a table or array.
pub(crate) const COLUMNS: usize = 2_000_000;
/// Channels of an FCS file.
pub(crate) const CHANNELS: usize = 10_000;
/// Distinct values of a text column that is encoded.
pub(crate) const LEVELS: usize = 1000;
/// Pixels of an image.
pub(crate) const PIXELS: usize = 200_000_000;
/// Cells of a worksheet.
pub(crate) const CELLS: usize = 100_000_000;
