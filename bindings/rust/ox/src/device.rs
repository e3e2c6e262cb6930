//! Devices, as programs see them.

use crate::state::{Handle, IMAGE, Shared};
use crate::{Call, Kernel, Launch, Result, Shape, Stream, sys};
use ox_device::launch::Arguments;
use std::ffi::CStr;
use std::sync::Arc;

/// A GPU, or the CPU standing in for one. Its clones are the same device, for any thread.
#[derive(Clone)]
pub struct Device(Stream);

impl Device {
    /// Opens the device that `OX_DEVICE` names. Without that it is `"check"` in a test, and else
    /// `"auto"`.
    pub fn new() -> Result<Self> {
        let named = std::env::var("OX_DEVICE").ok().filter(|name| !name.is_empty());
        let is_test = IMAGE.is_test && !std::env::args_os().any(|arg| arg == "--bench");
        Self::open(named.as_deref().unwrap_or(if is_test { "check" } else { "auto" }))
    }

    /// Opens `"gpu"`, `"gpu:N"`, `"cpu"`, `"check"` or `"auto"`. `"check"` is the CPU, where races
    /// and bad accesses fail a launch. `"auto"` is the first GPU if there is one, and else the CPU.
    pub fn open(name: &str) -> Result<Self> {
        Stream::on(&Arc::new(Shared::open(name)?), None).map(Self)
    }

    /// The number of GPUs, which is 0 without a driver.
    pub fn gpu_count() -> usize {
        Handle::open(c"cpu").map_or(0, |handle| unsafe { sys::ox_gpu_count(handle.ctx) })
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        self.0.shared()
    }

    fn property(&self, property: u32) -> usize {
        unsafe { sys::ox_device_property(self.shared().lock().handle.device, property) as usize }
    }

    /// The model, such as "NVIDIA H100 80GB HBM3".
    pub fn name(&self) -> String {
        let state = self.shared().lock();
        unsafe { CStr::from_ptr(sys::ox_device_name(state.handle.device)) }.to_string_lossy().into()
    }

    /// Whether it is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.property(sys::IS_GPU) == 1
    }

    /// 90 for compute capability 9.0, and 0 for the CPU.
    pub fn capability(&self) -> usize {
        self.property(sys::CAPABILITY)
    }

    /// Its multiprocessors, or the CPU's threads.
    pub fn processors(&self) -> usize {
        self.property(sys::PROCESSORS)
    }

    /// Its memory in bytes.
    pub fn memory(&self) -> usize {
        self.property(sys::MEMORY)
    }

    /// Whether a kernel can follow references to the host's ordinary memory, as in a closure
    /// without `move`. The CPU can, and so can a GPU whose system has HMM or ATS.
    pub fn reaches_host_memory(&self) -> bool {
        const PAGEABLE_MEMORY_ACCESS: u32 = 88;
        type Current = unsafe extern "C" fn(&mut i32) -> u32;
        type Attribute = unsafe extern "C" fn(&mut i32, u32, i32) -> u32;
        let (state, mut gpu, mut has) = (self.shared().lock(), 0, 0);
        unsafe {
            if state.is_gpu
                && state.enter().is_ok()
                && let Some(current) = sys::driver::<Current>(c"cuCtxGetDevice")
                && let Some(attribute) = sys::driver::<Attribute>(c"cuDeviceGetAttribute")
                && current(&mut gpu) == 0
            {
                attribute(&mut has, PAGEABLE_MEMORY_ACCESS, gpu);
            }
        }
        !state.is_gpu || has == 1
    }

    /// Gives each thread of a GPU at least this much stack. A kernel that recurses or calls through
    /// pointers gets 4 KB by itself, besides room for one call of each function.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        self.shared().lock().reserve_stack(bytes)
    }

    /// The stream of the calls that wait, such as [`run`](Self::run).
    pub fn default_stream(&self) -> &Stream {
        &self.0
    }

    /// Makes a stream, whose work may overlap that of the others.
    pub fn stream(&self) -> Result<Stream> {
        Stream::on(self.shared(), None)
    }

    /// Uses another library's `CUstream` or `cudaStream_t`.
    ///
    /// # Safety
    /// It is a stream of this GPU's primary context, and outlives the result and its clones.
    pub unsafe fn foreign_stream(&self, stream: *mut std::ffi::c_void) -> Result<Stream> {
        Stream::on(self.shared(), Some(stream))
    }

    /// Runs a kernel, and waits until it has ended.
    pub fn run<K: Kernel>(&self, shape: Shape, call: Call<K, impl Arguments>) -> Result<()> {
        Launch::new(self, shape)?.run(call)
    }

    pub(crate) fn of(stream: &Stream) -> Self {
        Self(stream.clone())
    }
}
