//! An input that can be opened again and again: a file, a pipe, standard input or a frame.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::read::MultiGzDecoder;
use mercer::{Context, Error, Result};
use tempfile::SpooledTempFile;

use crate::error::unreadable;
use crate::frame::Frame;
use crate::limits::{self, MIB};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// A larger copy of a pipe goes to a temporary file.
const SPOOL_MEMORY: usize = 32 * MIB;

pub(crate) trait Seekable: Read + Seek {}
impl<T: Read + Seek> Seekable for T {}

/// Gzip is recognised by content and unpacked on the way.
#[derive(Clone)]
pub(crate) struct Source {
    path: PathBuf,
    content: Content,
    is_gzipped: bool,
    /// Whether a sample sheet names it, so that its errors have to name it too.
    is_in_sheet: bool,
}

#[derive(Clone)]
enum Content {
    File,
    Spooled(Spool),
    Frame(Arc<Frame>),
}

impl Source {
    /// `-` is standard input.
    pub(crate) fn new(path: &Path, context: &Context) -> Result<Self> {
        let mut source = Self {
            path: path.to_owned(),
            content: Content::at(path, context)?,
            is_gzipped: false,
            is_in_sheet: false,
        };
        source.is_gzipped = source.head(GZIP_MAGIC.len() as u64)? == GZIP_MAGIC;
        Ok(source)
    }

    pub(crate) fn of_frame(frame: Frame) -> Self {
        Self {
            path: "frame".into(),
            content: Content::Frame(Arc::new(frame)),
            is_gzipped: false,
            is_in_sheet: false,
        }
    }

    /// The same input, as one that a sample sheet names.
    pub(crate) fn in_sheet(self) -> Self {
        Self {
            is_in_sheet: true,
            ..self
        }
    }

    /// Puts the file's name before an error, if it is not the file that the user named.
    pub(crate) fn locate(&self, error: Error) -> Error {
        if self.is_in_sheet {
            error.at(self.path.display())
        } else {
            error
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn frame(&self) -> Option<&Arc<Frame>> {
        match &self.content {
            Content::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    /// The folder that paths inside it are relative to: a file's own, or else the working one.
    pub(crate) fn folder(&self) -> &Path {
        match (&self.content, self.path.parent()) {
            (Content::File, Some(folder)) => folder,
            _ => Path::new(""),
        }
    }

    /// The file's name in lower case, without `.gz`.
    pub(crate) fn name(&self) -> String {
        let name = file_name(&self.path).to_lowercase();
        name.strip_suffix(".gz").unwrap_or(&name).to_owned()
    }

    pub(crate) fn has_extension(&self, extensions: &[&str]) -> bool {
        self.name()
            .rsplit_once('.')
            .is_some_and(|(_, extension)| extensions.contains(&extension))
    }

    /// The file itself, if its content is there as it is.
    #[cfg(feature = "parquet")]
    pub(crate) fn plain_file(&self) -> Option<File> {
        match self.content {
            Content::File if !self.is_gzipped => File::open(&self.path).ok(),
            _ => None,
        }
    }

    /// The most bytes that it may unpack to.
    pub(crate) fn max_unpacked_size(&self) -> Result<u64> {
        if !self.is_gzipped {
            return Ok(u64::MAX);
        }
        let size = self.raw()?.seek(SeekFrom::End(0)).map_err(unreadable)?;
        let most = size.saturating_mul(limits::COMPRESSION_RATIO);
        Ok(most.max(limits::UNPACKED))
    }

    /// The bytes as they are stored.
    fn raw(&self) -> Result<Box<dyn Seekable>> {
        Ok(match &self.content {
            Content::File => Box::new(File::open(&self.path).map_err(unreadable)?),
            Content::Spooled(spool) => Box::new(spool.clone()),
            Content::Frame(_) => Box::new(io::empty()),
        })
    }

    /// The content from its start.
    pub(crate) fn open(&self) -> Result<Box<dyn Read>> {
        Ok(if self.is_gzipped {
            Box::new(MultiGzDecoder::new(self.raw()?))
        } else {
            self.raw()?
        })
    }

    /// The content with its length, for formats that jump about.
    pub(crate) fn open_seekable(&self, context: &Context) -> Result<(Box<dyn Seekable>, u64)> {
        let mut bytes = if self.is_gzipped {
            let max_size = self.max_unpacked_size()?;
            Box::new(Spool::new(&mut self.open()?, max_size, context)?)
        } else {
            self.raw()?
        };
        let length = bytes.seek(SeekFrom::End(0)).map_err(unreadable)?;
        bytes.rewind().map_err(unreadable)?;
        Ok((bytes, length))
    }

    /// Up to `count` bytes from the start.
    pub(crate) fn head(&self, count: u64) -> Result<Vec<u8>> {
        read_up_to(&mut self.open()?, count)
    }
}

impl Content {
    fn at(path: &Path, context: &Context) -> Result<Self> {
        let spool = |input: &mut dyn Read| Spool::new(input, u64::MAX, context).map(Self::Spooled);
        if path == Path::new("-") {
            return spool(&mut io::stdin().lock());
        }
        let metadata = path.metadata().map_err(unreadable)?;
        ensure!(!metadata.is_dir(), "this is a folder; name a file");
        // A descriptor may lead to a plain file, and yet not start over when it is opened again.
        let is_descriptor = path.starts_with("/dev/stdin") || path.starts_with("/dev/fd");
        if metadata.is_file() && !is_descriptor {
            return Ok(Self::File);
        }
        spool(&mut File::open(path).map_err(unreadable)?)
    }
}

/// A copy of what can be read only once. Each clone has its own position in it.
#[derive(Clone)]
struct Spool {
    copy: Arc<Mutex<SpooledTempFile>>,
    position: u64,
}

impl Spool {
    fn new(input: &mut dyn Read, max_size: u64, context: &Context) -> Result<Self> {
        let max_size = max_size.min(limits::COPIED);
        let max_mib = max_size / MIB as u64;
        let mut copy = SpooledTempFile::new(SPOOL_MEMORY);
        while io::copy(&mut input.take(MIB as u64), &mut copy).map_err(unreadable)? > 0 {
            context.check()?;
            ensure!(
                copy.stream_position().map_err(unreadable)? <= max_size,
                "it is over the limit of {max_mib} MiB for piped or compressed input; \
                 save or unpack it to a plain file"
            );
        }
        Ok(Self {
            copy: Arc::new(Mutex::new(copy)),
            position: 0,
        })
    }

    /// Does `work` on the shared copy, from this clone's position.
    fn resume<T>(
        &mut self,
        work: impl FnOnce(&mut SpooledTempFile) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut copy = self.copy.lock().unwrap_or_else(PoisonError::into_inner);
        copy.seek(SeekFrom::Start(self.position))?;
        let result = work(&mut copy)?;
        self.position = copy.stream_position()?;
        Ok(result)
    }
}

impl Read for Spool {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.resume(|copy| copy.read(buffer))
    }
}

impl Seek for Spool {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.resume(|copy| copy.seek(to))
    }
}

/// The next `count` bytes, or as many as are left.
pub(super) fn read_up_to(input: &mut dyn Read, count: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut input = input.take(count);
    input.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// The last part of a path.
pub(crate) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

/// What messages call the input.
pub(crate) fn title(path: &Path) -> String {
    if path == Path::new("-") {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}
