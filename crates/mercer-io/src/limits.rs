//! The sizes beyond which input is refused. `docs/data.md` states them.

/// Bytes in a line of text.
pub(crate) const LINE: usize = 256 << 20;
/// Bytes that a compressed text file may unpack to.
pub(crate) const UNPACKED: u64 = 64 << 30;
/// Bytes of a file that has to be held whole: standard input, a pipe, or a compressed binary file.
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
