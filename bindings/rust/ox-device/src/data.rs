//! Which types may lie in memory that the host and the device, or many threads, have in common.

use core::num::{NonZero, Wrapping};
use core::sync::atomic as std;

/// A value that means the same on the host and on the device, so a buffer can hold it.
///
/// # Safety
/// The type holds no reference and no pointer to a function. `#[derive(Data)]` checks that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be copied between the host and the device",
    note = "a type of your own needs `#[derive(Clone, Copy, ox::Data)]`, and no references"
)]
pub unsafe trait Data: Copy + Send + Sync + 'static {}

/// Data for which any bytes are a valid value, so no race can make a bad one.
///
/// # Safety
/// That must be true. `#[derive(Plain)]` checks it.
#[diagnostic::on_unimplemented(
    message = "not all bytes are a valid `{Self}`",
    note = "a struct of numbers needs `#[derive(Clone, Copy, ox::Data, ox::Plain)]`"
)]
pub unsafe trait Plain: Data {}

/// A type through which all threads may change a `Value`. A kernel's `&[C]` takes a `&mut` buffer
/// of `C::Value`.
///
/// # Safety
/// The two types have the same size and alignment, and the same valid values.
pub unsafe trait Cell: Sync {
    /// What the host sees.
    type Value: Data;
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        unsafe impl Data for $type {}
        unsafe impl Plain for $type {}
    )*};
}
plain!((), u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);

macro_rules! data {
    ($($type:ty),*) => {$(unsafe impl Data for $type {})*};
}
data!(bool, char, core::cmp::Ordering);
data!(NonZero<u8>, NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<u128>, NonZero<usize>);
data!(NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<i64>, NonZero<i128>, NonZero<isize>);

macro_rules! compound {
    ($($name:ident)*: $type:ty) => {
        unsafe impl<$($name: Data),*> Data for $type {}
        unsafe impl<$($name: Plain),*> Plain for $type {}
    };
}
compound!(A: Wrapping<A>);
compound!(A B: (A, B));
compound!(A B C: (A, B, C));
compound!(A B C D: (A, B, C, D));
compound!(A B C D E: (A, B, C, D, E));
compound!(A B C D E F: (A, B, C, D, E, F));

unsafe impl<T: Data, const N: usize> Data for [T; N] {}
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}
unsafe impl<T: Data> Data for Option<T> {}
unsafe impl<T: Data, E: Data> Data for Result<T, E> {}
unsafe impl<T: Send + Sync + 'static> Data for core::marker::PhantomData<T> {}
unsafe impl<T: Send + Sync + 'static> Plain for core::marker::PhantomData<T> {}

macro_rules! cells {
    ($($cell:ident $value:ty),*) => {$(
        unsafe impl Cell for std::$cell {
            type Value = $value;
        }
    )*};
}
cells!(AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize);
cells!(AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize);
cells!(AtomicBool bool);

unsafe impl<C: Cell, const N: usize> Cell for [C; N] {
    type Value = [C::Value; N];
}
