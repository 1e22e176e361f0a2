//! One open GPU: its limits, its buffers and pipelines, and every way in which it can fail.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pollster::block_on;
use wgpu::{BufferUsages, DeviceType, ErrorFilter};

use crate::arithmetic::Float;
use crate::error::{Error, Result};
use crate::shader::{Shader, THREADS};

/// Larger buffers gain no speed, and would ask a small card for much of its memory at once.
const LARGEST_BUFFER: usize = 128 << 20;
/// The most numbers that one dispatch writes, however large a buffer may be.
const LARGEST_OUTPUT: usize = 4 << 20;
/// No buffer limit is lower than this, so that a few points and their sums always fit.
const SMALLEST_BUFFER: usize = 4 << 10;

/// Which adapters may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adapters {
    /// Real GPUs only. A software adapter is slower than Mercer's own CPU code.
    Hardware,
    /// A software adapter too, if there is no other.
    Any,
}

/// Limits below the adapter's own. With them, any adapter can play a small or a full one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The most bytes in one buffer.
    pub buffer_limit: Option<usize>,
    /// The most workgroups along one axis of a dispatch.
    pub workgroup_limit: Option<usize>,
    /// The most bytes that all buffers may take, over the device's whole life.
    pub memory_limit: Option<usize>,
    /// Behave as an adapter without f64, as those under Metal and DX12 are.
    pub single_only: bool,
}

/// An open GPU. Any number of threads may give it work.
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    /// The most bytes in one buffer.
    pub(crate) buffer_limit: usize,
    /// The most workgroups along one axis of a dispatch.
    pub(crate) workgroup_limit: usize,
    /// The most numbers that one dispatch writes.
    pub(crate) output_limit: usize,
    /// The bytes that may still be allocated.
    memory_left: AtomicUsize,
    pipelines: Mutex<HashMap<Shader, wgpu::ComputePipeline>>,
    /// Why the device was lost, once it is.
    loss: Arc<OnceLock<String>>,
}

/// One run of a shader.
pub(crate) struct Dispatch<'a> {
    pub(crate) shader: Shader,
    /// Each buffer with its `@binding` in the shader.
    pub(crate) buffers: Vec<(u32, &'a wgpu::Buffer)>,
    pub(crate) workgroups: [usize; 2],
}

/// Work that the GPU has been given, with the buffer that its result comes back in.
pub(crate) struct Submission {
    readback: wgpu::Buffer,
    /// Set once the buffer can be read, or never will be.
    mapped: Arc<OnceLock<bool>>,
}

/// Faster kinds of adapter come first.
fn rank(kind: DeviceType) -> u8 {
    match kind {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu => 2,
        DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    }
}

impl Gpu {
    /// Loads the driver, and opens the fastest of `adapters`.
    pub fn open(adapters: Adapters, settings: Settings) -> Result<Self> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // Debug builds would otherwise look for validation layers.
        descriptor.flags = wgpu::InstanceFlags::empty();

        let instance = wgpu::Instance::new(descriptor);
        let adapter = block_on(instance.enumerate_adapters(wgpu::Backends::PRIMARY))
            .into_iter()
            .min_by_key(|adapter| rank(adapter.get_info().device_type))
            .ok_or(Error::NoAdapter)?;
        let info = adapter.get_info();
        if adapters == Adapters::Hardware && info.device_type == DeviceType::Cpu {
            return Err(Error::NoAdapter);
        }

        let limits = adapter.limits();
        let mut features = adapter.features() & wgpu::Features::SHADER_F64;
        if settings.single_only {
            features = wgpu::Features::empty();
        }
        let request = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits.clone(),
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&request))
            .map_err(|error| Error::Refused(error.to_string()))?;
        let loss = Arc::new(OnceLock::new());
        let lost = Arc::clone(&loss);
        device.set_device_lost_callback(move |kind, reason| {
            lost.get_or_init(|| format!("{kind:?} {reason}").trim().to_lowercase());
        });
        // wgpu panics on an error outside every scope of `checked`. It ends the device's use
        // instead.
        let lost = Arc::clone(&loss);
        device.on_uncaptured_error(Arc::new(move |error| {
            lost.get_or_init(|| Error::from(error).to_string());
        }));

        let adapter_limit = limits
            .max_buffer_size
            .min(limits.max_storage_buffer_binding_size);
        let wanted_limit = settings.buffer_limit.unwrap_or(LARGEST_BUFFER);
        let wanted_limit = wanted_limit.clamp(SMALLEST_BUFFER, LARGEST_BUFFER);
        let buffer_limit = adapter_limit.min(wanted_limit as u64) as usize;
        let workgroup_limit = (limits.max_compute_workgroups_per_dimension as usize)
            .min(settings.workgroup_limit.unwrap_or(usize::MAX));
        // Folding takes a thread for each number at most, all along one axis of workgroups.
        let output_limit = (buffer_limit / size_of::<f64>())
            .min(LARGEST_OUTPUT)
            .min(workgroup_limit * THREADS);
        Ok(Self {
            device,
            queue,
            info,
            buffer_limit,
            workgroup_limit,
            output_limit,
            memory_left: settings.memory_limit.unwrap_or(usize::MAX).into(),
            pipelines: Mutex::default(),
            loss,
        })
    }

    /// The adapter's name.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// Whether the adapter is a program that runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// Whether the adapter is a card with its own memory, which is many times faster than a CPU.
    pub fn is_discrete(&self) -> bool {
        self.info.device_type == DeviceType::DiscreteGpu
    }

    /// Whether shaders can compute in `float`.
    pub fn supports(&self, float: Float) -> bool {
        float == Float::Single || self.device.features().contains(wgpu::Features::SHADER_F64)
    }

    /// Ends the device, as a driver's reset would. All work on it then fails with [`Error::Lost`].
    pub fn destroy(&self) {
        self.device.destroy();
        self.loss.get_or_init(|| "destroyed".to_owned());
    }

    /// Fails if the device has been lost.
    pub(crate) fn check_alive(&self) -> Result<()> {
        match self.loss.get() {
            Some(reason) => Err(Error::Lost(reason.clone())),
            None => Ok(()),
        }
    }

    /// Runs `calls` on the device, and fails if wgpu reported an error from any of them.
    fn checked<T>(&self, calls: impl FnOnce() -> T) -> Result<T> {
        // The first error is the cause of the others, and lack of memory comes first.
        let filters = [
            ErrorFilter::Validation,
            ErrorFilter::Internal,
            ErrorFilter::OutOfMemory,
        ];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let value = calls();
        let mut cause = None;
        for scope in scopes.into_iter().rev() {
            cause = cause.or(block_on(scope.pop()));
        }
        self.check_alive()?;
        cause.map_or(Ok(value), |error| Err(error.into()))
    }

    fn buffer(&self, bytes: usize, usage: BufferUsages) -> Result<wgpu::Buffer> {
        if bytes > self.buffer_limit {
            let limit = self.buffer_limit;
            return Err(Error::Refused(format!(
                "{bytes} bytes in a buffer of at most {limit}"
            )));
        }
        let take = |left: usize| left.checked_sub(bytes);
        let taken = self
            .memory_left
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        taken.map_err(|_| Error::OutOfMemory)?;
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        };
        self.checked(|| self.device.create_buffer(&descriptor))
    }

    /// A buffer that shaders write.
    pub(crate) fn output(&self, bytes: usize) -> Result<wgpu::Buffer> {
        self.buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    /// A buffer that shaders read, as storage or as a uniform.
    pub(crate) fn input(&self, contents: &[u8]) -> Result<wgpu::Buffer> {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let buffer = self.buffer(contents.len(), usage)?;
        self.checked(|| self.queue.write_buffer(&buffer, 0, contents))?;
        Ok(buffer)
    }

    /// Starts the copies of all inputs so far. Until then, each has a second copy in host memory.
    pub(crate) fn flush(&self) -> Result<()> {
        self.checked(|| self.queue.submit([])).map(drop)
    }

    /// The pipeline of `shader`, which is compiled on its first use.
    fn pipeline(&self, shader: Shader) -> Result<wgpu::ComputePipeline> {
        let mut pipelines = self
            .pipelines
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = pipelines.get(&shader) {
            return Ok(pipeline.clone());
        }
        let pipeline = self.checked(|| {
            let module = self
                .device
                .create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: None,
                    source: wgpu::ShaderSource::Wgsl(shader.source().into()),
                });
            let compilation_options = wgpu::PipelineCompilationOptions {
                // Every tile is written before it is read.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            };
            self.device
                .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: None,
                    layout: None,
                    module: &module,
                    entry_point: None,
                    compilation_options,
                    cache: None,
                })
        })?;
        pipelines.insert(shader, pipeline.clone());
        Ok(pipeline)
    }

    fn encode(&self, dispatch: &Dispatch, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let pipeline = self.pipeline(dispatch.shader)?;
        let mut entries = Vec::new();
        for &(binding, buffer) in &dispatch.buffers {
            let resource = buffer.as_entire_binding();
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        self.checked(|| {
            let bindings = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &entries,
            });
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bindings, &[]);
            let [across, down] = dispatch.workgroups;
            pass.dispatch_workgroups(across as u32, down as u32, 1);
        })
    }

    /// Starts `dispatches` in order, followed by a copy of `result` to the host. It does not wait.
    pub(crate) fn submit(
        &self,
        dispatches: &[Dispatch],
        result: &wgpu::Buffer,
    ) -> Result<Submission> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let readback = self.buffer(result.size() as usize, usage)?;
        let mut encoder =
            self.checked(|| self.device.create_command_encoder(&Default::default()))?;
        for dispatch in dispatches {
            self.encode(dispatch, &mut encoder)?;
        }
        let mapped = Arc::new(OnceLock::new());
        let report = Arc::clone(&mapped);
        let accepted = self.checked(|| {
            encoder.copy_buffer_to_buffer(result, 0, &readback, 0, result.size());
            encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., move |outcome| {
                report.get_or_init(|| outcome.is_ok());
            });
            self.queue.submit([encoder.finish()]).is_some()
        })?;
        if !accepted {
            return Err(Error::Lost("it takes no more work".to_owned()));
        }
        Ok(Submission { readback, mapped })
    }

    /// The result of `submission`, if it has come. This does not wait.
    pub(crate) fn poll(&self, submission: &Submission, float: Float) -> Result<Option<Vec<f64>>> {
        // `wgpu::Device::poll` panics on a lost device, where the layer below it returns an error.
        if let Some(Err(error)) = self
            .device
            .as_core()
            .map(|core| core.poll(wgpu::wgt::PollType::Poll))
        {
            self.loss.get_or_init(|| error.to_string());
        }
        self.check_alive()?;
        let unreadable = || Error::Lost("its result could not be read".to_owned());
        match submission.mapped.get() {
            None => Ok(None),
            Some(false) => Err(unreadable()),
            Some(true) => {
                let bytes = submission
                    .readback
                    .get_mapped_range(..)
                    .map_err(|_| unreadable())?;
                Ok(Some(float.decode(&bytes)))
            }
        }
    }
}
