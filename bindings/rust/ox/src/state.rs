//! What lies behind a device: libox's handle, the loaded kernels, and the order of work on buffers.
//!
//! libox lets one thread use a device at a time, so all calls go through a lock. Waiting would hold
//! that for long, so it goes through further handles of the same GPU.

use crate::error::{Error, Panic, Result, refuse};
use crate::image::{Entry, Image, Program};
use crate::sys::{self, MemoryKind, Raw};
use ox_device::launch::Report;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

pub static IMAGE: LazyLock<Image> = LazyLock::new(|| {
    unsafe extern "C" {
        /// Its size, and then its bytes. Without `cargo ox`, the linker shows this name.
        static build_with_cargo_ox_to_get_the_kernels: usize;
    }
    // SAFETY: `cargo ox` has put that there.
    unsafe {
        let size = &raw const build_with_cargo_ox_to_get_the_kernels;
        Image::read(std::slice::from_raw_parts(size.add(1).cast(), *size))
    }
});

pub fn c_string(text: &str) -> Result<CString> {
    CString::new(text).or_else(|_| refuse(format!("{text:?} holds a NUL")))
}

/// A context of libox with a device.
pub struct Handle {
    pub ctx: Raw,
    pub device: Raw,
}

unsafe impl Send for Handle {}

impl Handle {
    pub fn open(name: &CStr) -> Result<Self> {
        // SAFETY, here and in all calls of libox: it checks its arguments, and one thread has them.
        unsafe {
            let ctx = sys::ox_context_create();
            sys::ox_context_set_threads(ctx, 0);
            let handle = Self { ctx, device: sys::ox_device_open(ctx, name.as_ptr()) };
            if handle.device.is_null() { refuse(handle.diagnostics()) } else { Ok(handle) }
        }
    }

    fn diagnostics(&self) -> String {
        let text = unsafe { CStr::from_ptr(sys::ox_context_take_diagnostics(self.ctx)) };
        // A place in the IR, and the line of IR that is shown below it, mean nothing to the user.
        let text = text.to_string_lossy();
        let lines = text.lines().filter(|line| !line.starts_with(' ')).map(|line| {
            let without_place =
                line.strip_prefix("the device code:").and_then(|rest| rest.split_once(' '));
            without_place.map_or(line, |parts| parts.1)
        });
        Vec::from_iter(lines).join("\n").trim_start_matches("error: ").into()
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe {
            sys::ox_device_close(self.device);
            sys::ox_context_destroy(self.ctx);
        }
    }
}

pub struct State {
    pub handle: Handle,
    pub is_gpu: bool,
    is_checked: bool,
    report: *mut Report,
    /// By their number in the image.
    programs: HashMap<usize, Raw>,
    /// By a number that is never given twice. A stream that is gone has finished its work.
    pub streams: HashMap<u64, Raw>,
    /// For each buffer's address: the stream that last wrote to it, if any, and those that have
    /// read it since. The flag marks the writer.
    pub users: HashMap<usize, Vec<(u64, bool)>>,
}

unsafe impl Send for State {}

thread_local! {
    /// The first panic of the launch that this thread is running on the CPU.
    static PRINTED: RefCell<Option<Panic>> = const { RefCell::new(None) };
}

unsafe extern "C" fn print(_: Raw, text: *const u8, size: usize) {
    let text = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text, size) });
    match Panic::from_print(&text) {
        Some(panic) => PRINTED.with_borrow_mut(|first| _ = first.get_or_insert(panic)),
        None => print!("{text}"), // the test harness captures only what goes this way
    }
}

/// The stack for code whose calls the driver cannot follow: room for the locals of all functions at
/// once, and 4 KB for saved registers and recursion. Printing a float alone takes more than 4 KB.
fn stack_for(ptx: &str) -> usize {
    let size = |line: &str| {
        let (_, rest) = line.trim_start().strip_prefix(".local")?.split_once('[')?;
        rest.split_once(']')?.0.parse::<usize>().ok()
    };
    4096 + ptx.lines().filter_map(size).sum::<usize>()
}

impl State {
    /// A panic is why everything after it fails, so it comes before what libox said.
    fn explain(&self, mut diagnostics: String) -> Error {
        if diagnostics.contains("ILLEGAL_ADDRESS") {
            diagnostics += "\nnote: safe code does this if it outgrows its stack, or if an argument \
                            borrows from the host, as a closure without `move` does, and the GPU \
                            cannot reach the host's memory";
        }
        // SAFETY: a kernel that wrote a report has ended, since it has failed.
        let reported = || Panic::from_report(unsafe { self.report.as_ref() }?);
        PRINTED.take().or_else(reported).map_or(Error::Other(diagnostics), Error::Panic)
    }

    pub fn check(&self, succeeded: bool) -> Result<()> {
        let diagnostics = || self.handle.diagnostics();
        if succeeded { Ok(()) } else { Err(self.explain(diagnostics())) }
    }

    pub fn made(&self, object: Raw) -> Result<Raw> {
        self.check(!object.is_null()).map(|()| object)
    }

    /// Makes the next work in `stream` follow the work in other streams that it conflicts with on
    /// this buffer. That work must be queued before the lock is released.
    pub fn order(&mut self, buffer: *const (), stream: u64, writes: bool) -> Result<()> {
        if buffer.is_null() {
            return Ok(());
        }
        let Some(users) = self.users.get(&buffer.addr()) else {
            return refuse("the buffer belongs to another `Device`");
        };
        if !writes && users.iter().any(|user| user.0 == stream) {
            return Ok(());
        }
        let rivals = users.iter().filter(|&&(other, wrote)| other != stream && (wrote || writes));
        for &other in rivals.filter_map(|(other, _)| self.streams.get(other)) {
            let device = self.handle.device;
            unsafe {
                let event = self.made(sys::ox_event_create(device))?;
                let ordered = sys::ox_event_record(device, event, other)
                    && sys::ox_stream_wait_event(device, self.streams[&stream], event);
                self.check(sys::ox_event_destroy(device, event) && ordered)?;
            }
        }
        let users = self.users.entry(buffer.addr()).or_default();
        users.retain(|user| !writes && self.streams.contains_key(&user.0));
        users.push((stream, writes));
        Ok(())
    }

    fn load(&mut self, program: &Program) -> Result<Raw> {
        let Handle { ctx, device } = self.handle;
        let own_llvm =
            std::env::var_os("OX_LLVM").is_none() && std::fs::exists(IMAGE.llvm).is_ok_and(|is| is);
        let llvm = c_string(IMAGE.llvm)?;
        let compile = sys::CompileOptions {
            size: size_of::<sys::CompileOptions>(),
            flags: program.flags(),
            llvm_path: if own_llvm { llvm.as_ptr() } else { null() },
            ..Default::default()
        };
        let options = sys::ProgramOptions {
            size: size_of::<sys::ProgramOptions>(),
            compile: &compile,
            cache: null(),
            check: self.is_checked,
            output: print,
            output_data: null_mut(),
            host_memory: true,
        };
        let name = c"the device code".as_ptr();
        unsafe {
            sys::ox_register_all(ctx);
            let loaded = self.made(if self.is_gpu || !program.linked.is_empty() {
                let ptx = if self.is_gpu { program.ptx.or_else(refuse)? } else { program.linked };
                sys::ox_program_load_image_with(device, name, ptx.as_ptr(), ptx.len(), &options)
            } else {
                let module = sys::ox_parse_text(ctx, name, program.ir.as_ptr(), program.ir.len());
                self.check(!module.is_null() && sys::ox_verify(module))?;
                let loaded = sys::ox_program_load(device, module, &options);
                sys::ox_op_erase(module);
                loaded
            })?;
            if program.reports && self.is_gpu {
                let place =
                    self.made(sys::ox_program_global(loaded, c"ox_report".as_ptr(), null_mut()))?;
                let address = (&raw mut self.report).cast();
                self.check(sys::ox_device_copy(
                    device,
                    place,
                    address,
                    size_of::<usize>(),
                    null_mut(),
                ))?;
            }
            if let (true, Ok(ptx)) = (program.needs_stack, program.ptx) {
                self.reserve_stack(stack_for(ptx))?;
            }
            Ok(loaded)
        }
    }

    /// The kernel with this key, loaded if need be.
    pub fn kernel(&mut self, key: [u64; 2], name: &str) -> Result<(Raw, &'static Entry<'static>)> {
        let find = |(number, program): (usize, &'static Program)| {
            Some((number, program.kernels.iter().find(|entry| entry.key == key)?))
        };
        let Some((number, entry)) = IMAGE.programs.iter().enumerate().find_map(find) else {
            return refuse(format!("the program has no device code for the kernel `{name}`"));
        };
        if !self.programs.contains_key(&number) {
            let loaded = self.load(&IMAGE.programs[number])?;
            self.programs.insert(number, loaded);
        }
        let name = c_string(entry.name)?;
        Ok((
            self.made(unsafe { sys::ox_program_kernel(self.programs[&number], name.as_ptr()) })?,
            entry,
        ))
    }

    /// Any call of libox makes the GPU's context current, which calls of the driver need.
    pub fn enter(&self) -> Result<()> {
        let event = self.made(unsafe { sys::ox_event_create(self.handle.device) })?;
        self.check(unsafe { sys::ox_event_destroy(self.handle.device, event) })
    }

    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        const STACK_SIZE: u32 = 0;
        type Get = unsafe extern "C" fn(&mut usize, u32) -> u32;
        type Set = unsafe extern "C" fn(u32, usize) -> u32;
        let calls =
            unsafe { (sys::driver::<Get>(c"cuCtxGetLimit"), sys::driver::<Set>(c"cuCtxSetLimit")) };
        let (true, (Some(get), Some(set))) = (self.is_gpu, calls) else { return Ok(()) };
        self.enter()?;
        let mut now = 0;
        match unsafe {
            get(&mut now, STACK_SIZE) == 0 && (now >= bytes || set(STACK_SIZE, bytes) == 0)
        } {
            true => Ok(()),
            false => {
                refuse(format!("the GPU has no room for a stack of {bytes} bytes for each thread"))
            }
        }
    }
}

pub struct Shared {
    state: Mutex<State>,
    /// The name that opens this GPU again, and handles of it that no thread is waiting through.
    waiters: Option<(CString, Mutex<Vec<Handle>>)>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn open(name: &str) -> Result<Self> {
        let is_checked = name == "check";
        let name = c_string(if is_checked { "cpu" } else { name })?;
        let handle = Handle::open(&name)?;
        let device = handle.device;
        let is_gpu = unsafe { sys::ox_device_property(device, sys::IS_GPU) } == 1;
        let (programs, streams, users) = Default::default();
        let mut state =
            State { handle, is_gpu, is_checked, report: null_mut(), programs, streams, users };
        unsafe {
            let report = sys::ox_device_alloc(device, size_of::<Report>(), MemoryKind::Pinned);
            state.report = state.made(report)?.cast();
            state.report.write_bytes(0, 1);
        }
        let waiters = is_gpu.then(|| (name, Mutex::default()));
        Ok(Self { state: Mutex::new(state), waiters })
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Calls `wait` with a device, while other threads go on using this one.
    pub fn wait(&self, wait: impl FnOnce(Raw) -> bool) -> Result<()> {
        let Some((name, idle)) = &self.waiters else {
            let state = self.lock();
            return state.check(wait(state.handle.device));
        };
        let handle = lock(idle).pop();
        let handle = handle.map_or_else(|| Handle::open(name), Ok)?;
        let failure = (!wait(handle.device)).then(|| handle.diagnostics());
        lock(idle).push(handle);
        failure.map_or(Ok(()), |diagnostics| Err(self.lock().explain(diagnostics)))
    }
}
