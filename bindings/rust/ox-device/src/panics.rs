//! The device's replacements for `core`'s panic functions, which `cargo ox` matches by name.
//!
//! Formatting takes registers and a stack, even from a launch that never panics. So the common
//! panics only copy a pattern and two numbers, which the host puts together.

use crate::launch::{PANIC_MARK, Report, Text};
use crate::{debug, raw, thread};
use core::fmt::{self, Write};
use core::panic::Location;
use core::sync::atomic::{Ordering, fence};

/// The host sets this when it loads the program.
#[unsafe(export_name = "ox_report")]
static mut REPORT: *mut Report = core::ptr::null_mut();

impl<const N: usize> Write for Text<N> {
    #[inline(always)]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut len = self.len;
        for &byte in text.as_bytes() {
            crate::unroll!(1);
            let Some(place) = self.bytes.get_mut(len) else { break };
            // SAFETY: it is a reference. Being volatile keeps the loop small.
            unsafe { core::ptr::write_volatile(place, byte) };
            len += 1;
        }
        self.len = len;
        Ok(())
    }
}

/// Reports a panic and ends the launch. `count` of the numbers belong in the pattern.
#[cold]
#[inline(never)]
#[unsafe(export_name = "ox_fail")]
fn fail(pattern: &str, count: usize, first: usize, second: usize, at: &Location) -> ! {
    // SAFETY: only the first thread gets past the exchange.
    unsafe {
        if !REPORT.is_null() {
            if (*REPORT).is_taken.swap(1, Ordering::Relaxed) != 0 {
                raw::exit().run(); // a trap would stop the first thread too
            }
            let (report, block, own) = (&mut *REPORT, thread::block_idx(), thread::idx());
            report.block = [block.x as u32, block.y as u32, block.z as u32];
            report.thread = [own.x as u32, own.y as u32, own.z as u32];
            (report.line, report.column) = (at.line(), at.column());
            (report.count, report.numbers) = (count, [first, second]);
            _ = report.file.write_str(at.file());
            _ = report.message.write_str(pattern);
            fence(Ordering::SeqCst);
        }
    }
    debug::trap()
}

/// Takes its place on the CPU, which would inline a function with an atomic or an exit into every
/// caller. There the host gets what is printed, in the order of the blocks.
#[cold]
#[inline(never)]
#[unsafe(export_name = "ox_fail_on_cpu")]
fn fail_on_cpu(pattern: &str, count: usize, first: usize, second: usize, at: &Location) -> ! {
    let (block, own, file) = (thread::block_idx(), thread::idx(), at.file());
    let (line, column) = (at.line() as usize, at.column() as usize);
    let text = |text: &str| [text.len(), text.as_ptr().expose_provenance()];
    #[repr(C)]
    struct Arguments([usize; 2], [usize; 11], [usize; 2], [usize; 2]);
    let numbers =
        [block.x, block.y, block.z, own.x, own.y, own.z, line, column, count, first, second];
    let arguments = Arguments(text(PANIC_MARK), numbers, text(file), text(pattern));
    let format = c"%.*s%zu %zu %zu %zu %zu %zu %zu %zu %zu %zu %zu\x1f%.*s\x1f%.*s";
    // SAFETY: the arguments fit the format. The `int` of a `*` is the low half of its word.
    unsafe { debug::vprintf(format.as_ptr().cast(), (&raw const arguments).cast()) };
    debug::trap()
}

#[cold]
#[inline(never)]
fn fail_formatted(message: fmt::Arguments, at: &Location) -> ! {
    let mut text = Text { len: 0, bytes: [0; 512] };
    _ = text.write_fmt(message);
    // SAFETY: only its bytes are read, so it does not matter if the last character was cut.
    fail(unsafe { str::from_utf8_unchecked(text.bytes.get_unchecked(..text.len)) }, 0, 0, 0, at)
}

macro_rules! replace {
    ($($path:literal fn $name:ident($($arg:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(export_name = concat!("ox.core::", $path))]
        #[track_caller]
        fn $name($($arg: $type),*) -> ! $body
    )*};
}

replace! {
    "panicking::panic_fmt" fn formatted(message: fmt::Arguments) {
        match message.as_str() {
            Some(text) => plain(text),
            None => fail_formatted(message, Location::caller()),
        }
    }
    "panicking::panic_nounwind_fmt" fn without_unwinding(message: fmt::Arguments, _trace: bool) {
        formatted(message)
    }
    "panicking::panic" fn plain(text: &str) {
        fail(text, 0, 0, 0, Location::caller())
    }
    "option::expect_failed" fn expected(text: &str) {
        plain(text)
    }
    "panicking::panic_bounds_check" fn out_of_bounds(index: usize, len: usize) {
        let pattern = "index out of bounds: the len is {} but the index is {}";
        fail(pattern, 2, len, index, Location::caller())
    }
    "slice::index::slice_index_fail" fn bad_range(start: usize, end: usize, len: usize) {
        let (pattern, first, second) = if start > len {
            ("range start index {} out of range for slice of length {}", start, len)
        } else if start > end && end <= len {
            ("slice index starts at {} but ends at {}", start, end)
        } else {
            ("range end index {} out of range for slice of length {}", end, len)
        };
        fail(pattern, 2, first, second, Location::caller())
    }
    "slice::copy_from_slice_impl::len_mismatch_fail" fn unequal(to: usize, from: usize) {
        let pattern = "copy_from_slice: source slice length ({}) does not match destination slice \
                       length ({})";
        fail(pattern, 2, from, to, Location::caller())
    }
    "panicking::panic_misaligned_pointer_dereference" fn misaligned(needed: usize, found: usize) {
        let pattern = "misaligned pointer dereference: address must be a multiple of {} but is {}";
        fail(pattern, 2, needed, found, Location::caller())
    }
}
