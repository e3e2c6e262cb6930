//! The part of libox's C API that this crate calls. `cargo ox` links the library in.

use std::ffi::{CStr, c_char, c_int, c_void};

/// Any of the library's objects.
pub type Raw = *mut c_void;

#[repr(C)]
#[derive(Default)]
pub struct CompileOptions {
    pub size: usize,
    pub format: u32,
    pub backend: u32,
    pub opt_level: u32,
    pub ptx_version: u32,
    pub flags: u64,
    pub arch: *const c_char,
    pub cuda_path: *const c_char,
    pub llvm_path: *const c_char,
    pub links: *const c_void,
    pub link_count: usize,
}

#[repr(C)]
pub struct ProgramOptions {
    pub size: usize,
    pub compile: *const CompileOptions,
    pub cache: *const c_char,
    pub check: bool,
    pub output: unsafe extern "C" fn(Raw, *const u8, usize),
    pub output_data: Raw,
    pub host_memory: bool,
}

#[repr(C)]
pub struct LaunchOptions {
    pub size: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: [u32; 3],
    pub cooperative: bool,
    pub shared: usize,
}

#[repr(C)]
pub struct Param {
    pub kind: u32,
    pub bytes: usize,
}

#[repr(C)]
pub struct Argument(pub *const u8, pub usize);

#[repr(C)]
#[derive(Default)]
pub struct TensorMapOptions {
    pub size: usize,
    pub data: Raw,
    pub element: Raw,
    pub rank: usize,
    pub sizes: [u64; 5],
    pub strides: [u64; 5],
    pub box_sizes: [u32; 5],
    pub steps: [u32; 5],
    pub swizzle: u32,
    pub l2_promotion: u32,
}

pub const IS_GPU: u32 = 0;
pub const CAPABILITY: u32 = 1;
pub const PROCESSORS: u32 = 2;
pub const MEMORY: u32 = 3;
pub const KERNEL_MAX_THREADS: u32 = 0;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum MemoryKind {
    Device,
    Pinned,
    Managed,
}

unsafe extern "C" {
    pub fn ox_context_create() -> Raw;
    pub fn ox_context_destroy(ctx: Raw);
    pub fn ox_context_set_threads(ctx: Raw, threads: u32);
    pub fn ox_context_take_diagnostics(ctx: Raw) -> *const c_char;
    pub fn ox_register_all(ctx: Raw) -> bool;
    pub fn ox_parse_text(ctx: Raw, name: *const c_char, text: *const u8, size: usize) -> Raw;
    pub fn ox_verify(op: Raw) -> bool;
    pub fn ox_op_erase(op: Raw);
    pub fn ox_type_from_text(ctx: Raw, text: *const c_char) -> Raw;

    pub fn ox_gpu_count(ctx: Raw) -> usize;
    pub fn ox_device_open(ctx: Raw, name: *const c_char) -> Raw;
    pub fn ox_device_close(device: Raw);
    pub fn ox_device_name(device: Raw) -> *const c_char;
    pub fn ox_device_property(device: Raw, property: u32) -> i64;
    pub fn ox_device_wait(device: Raw, stream: Raw) -> bool;
    pub fn ox_device_alloc(device: Raw, size: usize, kind: MemoryKind) -> Raw;
    pub fn ox_device_free(device: Raw, memory: Raw) -> bool;
    pub fn ox_device_copy(device: Raw, to: Raw, from: Raw, size: usize, stream: Raw) -> bool;
    pub fn ox_device_fill(device: Raw, to: Raw, byte: u8, size: usize, stream: Raw) -> bool;
    pub fn ox_tensor_map_encode(device: Raw, options: &TensorMapOptions, map: Raw) -> bool;

    pub fn ox_stream_create(device: Raw) -> Raw;
    pub fn ox_stream_destroy(device: Raw, stream: Raw) -> bool;
    pub fn ox_stream_wait_event(device: Raw, stream: Raw, event: Raw) -> bool;
    pub fn ox_event_create(device: Raw) -> Raw;
    pub fn ox_event_destroy(device: Raw, event: Raw) -> bool;
    pub fn ox_event_record(device: Raw, event: Raw, stream: Raw) -> bool;
    pub fn ox_event_elapsed(device: Raw, start: Raw, end: Raw, seconds: &mut f64) -> bool;

    pub fn ox_program_load(device: Raw, module: Raw, options: &ProgramOptions) -> Raw;
    pub fn ox_program_load_image_with(
        device: Raw,
        name: *const c_char,
        bytes: *const u8,
        size: usize,
        options: &ProgramOptions,
    ) -> Raw;
    pub fn ox_program_kernel(program: Raw, name: *const c_char) -> Raw;
    pub fn ox_program_global(program: Raw, name: *const c_char, size: *mut usize) -> Raw;
    pub fn ox_kernel_param(kernel: Raw, index: usize) -> Option<&'static Param>;
    pub fn ox_kernel_property(kernel: Raw, property: u32) -> i64;
    pub fn ox_kernel_occupancy(kernel: Raw, threads: u32, shared: usize) -> i64;
    pub fn ox_launch_create(
        kernel: Raw,
        options: &LaunchOptions,
        args: *const Argument,
        count: usize,
    ) -> Raw;
    pub fn ox_launch_set_arg(launch: Raw, index: usize, data: *const u8, size: usize) -> bool;
    pub fn ox_launch_run(launch: Raw, stream: Raw) -> bool;
    pub fn ox_launch_destroy(launch: Raw);

    pub fn dlopen(path: *const c_char, flags: c_int) -> Raw;
    pub fn dlsym(library: Raw, name: *const c_char) -> Raw;
}

/// A function of the CUDA driver, which libox has loaded by now.
///
/// # Safety
/// `F` is its type.
pub unsafe fn driver<F: Copy>(name: &CStr) -> Option<F> {
    const LAZY_IF_LOADED: c_int = 1 | 4;
    unsafe {
        let library = dlopen(c"libcuda.so.1".as_ptr(), LAZY_IF_LOADED);
        let function = if library.is_null() { library } else { dlsym(library, name.as_ptr()) };
        (!function.is_null()).then(|| std::mem::transmute_copy(&function))
    }
}
