//! Which processor does the heavy arithmetic, and what has become of the GPU during a job.

use std::str::FromStr;
use std::sync::OnceLock;

use crate::{Error, Result, message, setting};

/// Where pair sums, point features and Gram blocks are computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// A hardware GPU for the work that is large enough to gain by it, and the CPU for the rest.
    #[default]
    Auto,
    /// The CPU alone. The graphics driver is never loaded.
    Cpu,
    /// Any adapter, a software one too, for all work that it can do. Without one, the job fails.
    /// It needs this crate's feature `gpu`.
    Gpu,
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu),
            _ => Err(Error::usage(message![
                setting("device"),
                " must be auto, cpu or gpu, not `{name}`"
            ])),
        }
    }
}

/// The choice of device, with its history. A context's clones share one.
#[derive(Default)]
pub(crate) struct DeviceState {
    pub(crate) choice: Device,
    /// The adapter's name, once it has done work.
    pub(crate) used: OnceLock<String>,
    /// Set once `auto` has given the GPU up, so that it says so once and does not try again.
    #[cfg(feature = "gpu")]
    pub(crate) abandoned: OnceLock<()>,
    /// Takes the place of the process's GPU, and is given work of any size.
    #[cfg(all(test, feature = "gpu"))]
    pub(crate) stand_in: Option<std::sync::Arc<mercer_gpu::Gpu>>,
}

impl DeviceState {
    pub(crate) fn new(choice: Device) -> Self {
        Self {
            choice,
            ..Self::default()
        }
    }

    /// Fails if the user insists on a GPU and there is none, even where no work would reach it.
    pub(crate) fn check(&self) -> Result<()> {
        match self.choice {
            Device::Gpu => self.require_gpu(),
            _ => Ok(()),
        }
    }
}

#[cfg(not(feature = "gpu"))]
impl DeviceState {
    fn require_gpu(&self) -> Result<()> {
        Err(Error::usage(message![
            "this build of Mercer has no GPU support; build it with the cargo feature `gpu`, or \
             install the Python package, which has it; or use ",
            setting("device").to("cpu")
        ]))
    }
}

#[cfg(feature = "gpu")]
impl DeviceState {
    fn require_gpu(&self) -> Result<()> {
        self.open().map(drop).map_err(|fault| failure(&fault))
    }

    /// The GPU that this choice allows. The first call in a process loads the driver.
    pub(crate) fn open(&self) -> mercer_gpu::Result<std::sync::Arc<mercer_gpu::Gpu>> {
        #[cfg(test)]
        if let Some(gpu) = &self.stand_in {
            return Ok(gpu.clone());
        }
        let adapters = match self.choice {
            Device::Gpu => mercer_gpu::Adapters::Any,
            _ => mercer_gpu::Adapters::Hardware,
        };
        mercer_gpu::shared(adapters)
    }
}

/// The error for a user who insisted on the GPU.
#[cfg(feature = "gpu")]
pub(crate) fn failure(fault: &mercer_gpu::Error) -> Error {
    use mercer_gpu::Error as Fault;

    use crate::ErrorKind;

    let (kind, cure) = match fault {
        Fault::NoAdapter => (
            ErrorKind::Usage,
            "install a Vulkan, Metal or DirectX 12 driver",
        ),
        Fault::Forked => (
            ErrorKind::Usage,
            "start workers with `spawn` or `forkserver`",
        ),
        Fault::OutOfMemory => (ErrorKind::Memory, "close other programs that use it"),
        Fault::TooManyCoordinates(_) => (ErrorKind::Memory, "use fewer columns"),
        _ => (ErrorKind::Io, "run the job again, update the driver"),
    };
    Error::new(
        kind,
        message!["{fault}; {cure}, or use ", setting("device").to("cpu")],
    )
}
