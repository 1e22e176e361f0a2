//! Bytes from a file, a pipe or standard input, which can be opened again and again.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use mercer::{Context, Error, Result};

use crate::error::unreadable;
use crate::limits;

pub(crate) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// An input. Gzip is recognised by content and unpacked on the way.
#[derive(Clone)]
pub(crate) struct Source {
    path: PathBuf,
    /// All the bytes of what can be read only once.
    held: Option<Arc<[u8]>>,
    packed: bool,
    /// Whether another file names it, so that its errors have to.
    listed: bool,
}

impl Source {
    /// `-` is standard input.
    pub(crate) fn new(path: &Path, context: &Context) -> Result<Self> {
        let held = if path == Path::new("-") {
            Some(hold(io::stdin().lock(), context)?)
        } else {
            let about = path.metadata().map_err(unreadable)?;
            ensure!(!about.is_dir(), "this is a folder; name a file");
            if about.is_file() { None } else { Some(hold(File::open(path).map_err(unreadable)?, context)?) }
        };
        let mut source = Self { path: path.to_owned(), held, packed: false, listed: false };
        source.packed = source.head(2)? == [0x1f, 0x8b];
        Ok(source)
    }

    /// The same input as one that a sample sheet names.
    pub(crate) fn listed(self) -> Self {
        Self { listed: true, ..self }
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        if self.listed { error.at(self.path.display()) } else { error }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that paths inside the file are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().filter(|_| self.held.is_none()).unwrap_or(Path::new(""))
    }

    /// The file's name in lower case, without `.gz`.
    pub(crate) fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.strip_suffix(".gz").unwrap_or(&name).to_owned()
    }

    pub(crate) fn has_extension(&self, extensions: &[&str]) -> bool {
        self.name().rsplit_once('.').is_some_and(|(_, own)| extensions.contains(&own))
    }

    /// Whether the input may be endless for all that its size on disk says.
    pub(crate) fn is_packed(&self) -> bool {
        self.packed
    }

    fn raw(&self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.held {
            Some(bytes) => Box::new(Cursor::new(bytes.clone())),
            None => Box::new(File::open(&self.path).map_err(unreadable)?),
        })
    }

    /// The content from its start.
    pub(crate) fn open(&self) -> Result<Box<dyn Read>> {
        Ok(if self.packed { Box::new(MultiGzDecoder::new(self.raw()?)) } else { self.raw()? })
    }

    /// The content with its length, for formats that jump about.
    pub(crate) fn seekable(&self, context: &Context) -> Result<(Box<dyn Seekable>, u64)> {
        let mut bytes = if self.packed { Box::new(Cursor::new(hold(self.open()?, context)?)) } else { self.raw()? };
        let length = bytes.seek(io::SeekFrom::End(0)).map_err(unreadable)?;
        bytes.rewind().map_err(unreadable)?;
        Ok((bytes, length))
    }

    /// Up to `count` bytes from the start.
    pub(crate) fn head(&self, count: u64) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.open()?.take(count).read_to_end(&mut head).map_err(unreadable)?;
        Ok(head)
    }
}

fn hold(mut input: impl Read, context: &Context) -> Result<Arc<[u8]>> {
    let mut bytes = Vec::new();
    let most = limits::HELD.min(context.memory() as u64 / 2);
    while input.by_ref().take(1 << 20).read_to_end(&mut bytes).map_err(unreadable)? > 0 {
        context.check()?;
        ensure!(
            bytes.len() as u64 <= most,
            "it has to be held in memory, and is over the limit of {} MiB (half of --memory, at most {} GiB); \
             save or unpack it to a plain file",
            most >> 20,
            limits::HELD >> 30
        );
    }
    Ok(bytes.into())
}

/// What messages call the input.
pub(crate) fn title(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}
