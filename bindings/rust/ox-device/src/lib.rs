//! What a kernel can use. This crate needs only `core`, and the crate `ox` repeats all of it.
//!
//! The attributes refer to `::ox`, so a `no_std` library of kernels depends on this crate under
//! that name: `ox = { package = "ox-device", .. }`. A function that only the device can run panics
//! if the host calls it.
#![no_std]

extern crate self as ox;

pub mod atomic;
pub mod barrier;
mod data;
pub mod debug;
mod disjoint;
pub mod float;
pub mod group;
#[doc(hidden)]
pub mod launch;
#[doc(hidden)]
pub mod marker;
pub mod math;
pub mod matrix;
pub mod mma;
#[cfg(ox_device)]
mod panics;
pub mod raw;
mod slot;
pub mod tcgen05;
pub mod thread;
pub mod tma;
pub mod wgmma;

pub use data::{Cell, Data, Plain};
pub use disjoint::{Disjoint, Disjoint2d, DisjointRows};
pub use launch::{Argument, Call, Kernel};
pub use ox_macros::{Data, Plain, device, kernel};
pub use slot::{Slot, dynamic_shared};

/// Unrolls the innermost loop around it: wholly, or `unroll!(4)` times. `unroll!(1)` forbids it.
#[macro_export]
macro_rules! unroll {
    () => {
        $crate::unroll!(0)
    };
    ($times:expr) => {
        $crate::marker::unroll(const { $times as u32 })
    };
}
