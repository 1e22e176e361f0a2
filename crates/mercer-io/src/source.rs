//! Bytes from a file, a pipe or standard input, which can be opened again and again.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::read::MultiGzDecoder;
use mercer::{Context, Error, Result};
use tempfile::SpooledTempFile;

use crate::error::unreadable;
use crate::frame::Frame;
use crate::limits;

pub(crate) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// An input. Gzip is recognised by content and unpacked on the way.
#[derive(Clone)]
pub(crate) struct Source {
    path: PathBuf,
    held: Option<Held>,
    frame: Option<Arc<Frame>>,
    packed: bool,
    /// Whether another file names it, so that its errors have to.
    listed: bool,
}

impl Source {
    /// `-` is standard input.
    pub(crate) fn new(path: &Path, context: &Context) -> Result<Self> {
        let held = if path == Path::new("-") {
            Some(Held::new(io::stdin().lock(), u64::MAX, context)?)
        } else {
            let about = path.metadata().map_err(unreadable)?;
            ensure!(!about.is_dir(), "this is a folder; name a file");
            let is_plain =
                about.is_file() && !path.starts_with("/dev/stdin") && !path.starts_with("/dev/fd");
            if is_plain {
                None
            } else {
                Some(Held::new(
                    File::open(path).map_err(unreadable)?,
                    u64::MAX,
                    context,
                )?)
            }
        };
        let mut source = Self {
            path: path.to_owned(),
            held,
            frame: None,
            packed: false,
            listed: false,
        };
        source.packed = source.head(2)? == [0x1f, 0x8b];
        Ok(source)
    }

    /// A frame, whose paths are relative to the working directory.
    pub(crate) fn of_frame(frame: Frame) -> Self {
        Self {
            path: "frame".into(),
            held: None,
            frame: Some(Arc::new(frame)),
            packed: false,
            listed: false,
        }
    }

    pub(crate) fn frame(&self) -> Option<&Arc<Frame>> {
        self.frame.as_ref()
    }

    /// The same input as one that a sample sheet names.
    pub(crate) fn listed(self) -> Self {
        Self {
            listed: true,
            ..self
        }
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        if self.listed {
            error.at(self.path.display())
        } else {
            error
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that paths inside the file are relative to.
    pub(crate) fn folder(&self) -> &Path {
        self.path
            .parent()
            .filter(|_| self.held.is_none())
            .unwrap_or(Path::new(""))
    }

    /// The file's name in lower case, without `.gz`.
    pub(crate) fn name(&self) -> String {
        let name = self
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        name.strip_suffix(".gz").unwrap_or(&name).to_owned()
    }

    pub(crate) fn has_extension(&self, extensions: &[&str]) -> bool {
        self.name()
            .rsplit_once('.')
            .is_some_and(|(_, own)| extensions.contains(&own))
    }

    /// The file itself, if its content is there as it is.
    #[cfg(feature = "parquet")]
    pub(crate) fn plain(&self) -> Option<File> {
        (self.held.is_none() && !self.packed).then(|| File::open(&self.path).ok())?
    }

    /// The most bytes of content that it may have.
    pub(crate) fn room(&self) -> Result<u64> {
        if !self.packed {
            return Ok(u64::MAX);
        }
        Ok(self
            .raw()?
            .seek(SeekFrom::End(0))
            .map_err(unreadable)?
            .saturating_mul(limits::PACKING)
            .max(1 << 30))
    }

    fn raw(&self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.held {
            Some(held) => Box::new(held.clone()),
            None => Box::new(File::open(&self.path).map_err(unreadable)?),
        })
    }

    /// The content from its start.
    pub(crate) fn open(&self) -> Result<Box<dyn Read>> {
        Ok(if self.packed {
            Box::new(MultiGzDecoder::new(self.raw()?))
        } else {
            self.raw()?
        })
    }

    /// The content with its length, for formats that jump about.
    pub(crate) fn seekable(&self, context: &Context) -> Result<(Box<dyn Seekable>, u64)> {
        let mut bytes = if self.packed {
            Box::new(Held::new(self.open()?, self.room()?, context)?)
        } else {
            self.raw()?
        };
        let length = bytes.seek(SeekFrom::End(0)).map_err(unreadable)?;
        bytes.rewind().map_err(unreadable)?;
        Ok((bytes, length))
    }

    /// Up to `count` bytes from the start.
    pub(crate) fn head(&self, count: u64) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.open()?
            .take(count)
            .read_to_end(&mut head)
            .map_err(unreadable)?;
        Ok(head)
    }
}

/// A copy of what can be read only once, in memory while it is small. Each clone has its own place in it.
#[derive(Clone)]
struct Held {
    copy: Arc<Mutex<SpooledTempFile>>,
    at: u64,
}

impl Held {
    fn new(mut input: impl Read, room: u64, context: &Context) -> Result<Self> {
        let (mut copy, most) = (SpooledTempFile::new(32 << 20), room.min(limits::HELD));
        while io::copy(&mut input.by_ref().take(1 << 20), &mut copy).map_err(unreadable)? > 0 {
            context.check()?;
            ensure!(
                copy.stream_position().map_err(unreadable)? <= most,
                "it is over the limit of {} MiB for piped or compressed input; save or unpack it to a plain file",
                most >> 20
            );
        }
        Ok(Self {
            copy: Arc::new(Mutex::new(copy)),
            at: 0,
        })
    }

    fn with<T>(
        &mut self,
        work: impl FnOnce(&mut SpooledTempFile) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        copy.seek(SeekFrom::Start(self.at))?;
        let result = work(&mut copy)?;
        self.at = copy.stream_position()?;
        Ok(result)
    }
}

impl Read for Held {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with(|copy| copy.read(buffer))
    }
}

impl Seek for Held {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.with(|copy| copy.seek(to))
    }
}

/// What messages call the input.
pub(crate) fn title(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}
