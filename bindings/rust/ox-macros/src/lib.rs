//! The attributes and derives of the crate `ox`, which documents what they work with.
//!
//! They read only as much of an item as they need, and leave the rest to rustc with its own spans.

mod derive;
mod foreign;
mod kernel;
mod syntax;

use proc_macro::TokenStream;
use syntax::Error;

/// Makes a function a kernel. Calling it on the host gives a `Call`, which a device can run.
///
/// | Setting | Meaning |
/// | --- | --- |
/// | `block = 256`, `block = (16, 16)` | The exact shape of a block. |
/// | `max_threads = 256` | The most threads in a block. |
/// | `min_blocks = 2` | So many blocks must fit on a multiprocessor. |
/// | `max_registers = 64` | The most registers for a thread. |
/// | `cluster = 2`, `cluster = (2, 2)` | The exact shape of a cluster. |
/// | `fuse` | `a * b + c` may be rounded once, as nvcc does it. |
/// | `arch = "sm_90a"` | The architecture. By default it is the oldest that has the kernel's ops. |
/// | `link = include_bytes!(..)` | LTOIR or LLVM IR to link with. It may be repeated. |
#[proc_macro_attribute]
pub fn kernel(settings: TokenStream, item: TokenStream) -> TokenStream {
    kernel::expand(settings, item).unwrap_or_else(Error::into_tokens)
}

/// On an `extern "C" fn`, lets linked CUDA C++ call it. On an `extern "C"` block, checks that
/// kernels can call its functions. Either way they take and give only numbers and pointers.
#[proc_macro_attribute]
pub fn device(settings: TokenStream, item: TokenStream) -> TokenStream {
    foreign::expand(settings, item).unwrap_or_else(Error::into_tokens)
}

/// Lets buffers hold a struct, an enum or a union, if they can hold all its fields.
#[proc_macro_derive(Data)]
pub fn data(item: TokenStream) -> TokenStream {
    derive::expand("Data", item).unwrap_or_else(Error::into_tokens)
}

/// Says that any bytes are a valid value of a struct, if that is so for all its fields.
#[proc_macro_derive(Plain)]
pub fn plain(item: TokenStream) -> TokenStream {
    derive::expand("Plain", item).unwrap_or_else(Error::into_tokens)
}
