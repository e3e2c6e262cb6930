//! Printing, clocks and traps. `assert!` and `panic!` work as they do on the host.

use crate::raw::{self, Op};
use core::fmt::{self, Write};

unsafe extern "C" {
    pub(crate) fn vprintf(format: *const u8, arguments: *const u8) -> i32;
}

#[doc(hidden)]
pub unsafe fn printf(format: &str, arguments: &Packed) {
    if !cfg!(ox_device) {
        panic!("this macro of ox runs only in a kernel, but the host used it");
    }
    unsafe { vprintf(format.as_ptr(), arguments.bytes.as_ptr()) };
}

/// The arguments of a `printf`, each at its natural alignment.
#[doc(hidden)]
#[repr(C)]
pub struct Packed<const N: usize = 256> {
    len: usize,
    bytes: [u8; N],
}

impl Packed {
    pub const EMPTY: Self = Self { len: 0, bytes: [0; _] };

    pub fn with(mut self, argument: impl Printable) -> Self {
        let bytes = argument.promoted();
        let start = self.len.next_multiple_of(bytes.as_ref().len());
        self.len = start + bytes.as_ref().len();
        self.bytes[start..self.len].copy_from_slice(bytes.as_ref());
        self
    }
}

/// What [`printf!`](crate::printf) takes: a number or a pointer.
pub trait Printable {
    /// The bytes that C would pass.
    fn promoted(self) -> impl AsRef<[u8]>;
}

macro_rules! printable {
    ($($type:ty => $promoted:ty $(where $generic:ident)?),*) => {$(
        impl<$($generic)?> Printable for $type {
            fn promoted(self) -> impl AsRef<[u8]> {
                (self as $promoted).to_ne_bytes()
            }
        }
    )*};
}
printable!(u8 => u32, u16 => u32, u32 => u32, u64 => u64, usize => u64, f32 => f64, f64 => f64);
printable!(i8 => i32, i16 => i32, i32 => i32, i64 => i64, isize => i64);
printable!(*const T => usize where T, *mut T => usize where T);

/// CUDA's `printf`, with up to 32 arguments. It needs `unsafe`, since they must fit the format. It
/// takes far less code than [`println!`](crate::println).
#[macro_export]
macro_rules! printf {
    ($format:literal $(, $argument:expr)* $(,)?) => {
        $crate::debug::printf(
            concat!($format, "\0"),
            &$crate::debug::Packed::EMPTY$(.with($argument))*,
        )
    };
}

/// Collects text, so that what a thread prints is not mixed with another's unless it is long.
struct Line(Packed);

impl Line {
    fn flush(&mut self) {
        let Packed { len, bytes } = &mut self.0;
        bytes[core::mem::take(len)] = 0;
        // SAFETY: the text ends in a NUL.
        unsafe { printf("%s\0", &Packed::EMPTY.with(bytes.as_ptr())) };
    }
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            // A character has at most four bytes, and must stay in one piece.
            if self.0.len + 5 > self.0.bytes.len() && byte & 0xc0 != 0x80 {
                self.flush();
            }
            self.0.bytes[self.0.len] = if byte == 0 { b' ' } else { byte };
            self.0.len += 1;
        }
        Ok(())
    }
}

#[doc(hidden)]
#[inline(never)]
pub fn print(text: fmt::Arguments) {
    let mut line = Line(Packed::EMPTY);
    _ = line.write_fmt(text);
    line.flush();
}

/// Prints from a kernel, with all of `core::fmt`. The text appears once the launch is waited for.
#[macro_export]
macro_rules! print {
    ($($format:tt)*) => {
        $crate::debug::print(::core::format_args!($($format)*))
    };
}

/// The same, with a newline.
#[macro_export]
macro_rules! println {
    () => {
        $crate::print!("\n")
    };
    ($($format:tt)*) => {
        $crate::print!("{}\n", ::core::format_args!($($format)*))
    };
}

// SAFETY, in all of these: they reach no memory.

/// The multiprocessor's count of cycles.
pub fn clock() -> u64 {
    unsafe { raw::read_ptx_sreg_clock64().run() }
}

/// The device's time in nanoseconds.
pub fn nanoseconds() -> u64 {
    unsafe { raw::read_ptx_sreg_globaltimer().run() }
}

/// Lets other threads run for about so long.
pub fn sleep(nanoseconds: u32) {
    unsafe { raw::nanosleep(nanoseconds).run() }
}

/// Stops in a debugger.
pub fn breakpoint() {
    unsafe { raw::breakpoint().run() }
}

/// Fails the launch, without a message.
pub fn trap() -> ! {
    unsafe {
        Op::new("llvm.intr.trap").run::<()>();
        core::hint::unreachable_unchecked()
    }
}
