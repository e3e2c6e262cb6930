//! Memory that many threads read and write without `unsafe`, and shared memory, which is made of
//! it.
//!
//! A slot holds only types for which all bytes are valid, and each read is frozen. LLVM defines a
//! racing or uninitialised read to give undefined bytes, and freezing makes those some fixed value.
//! So a missing barrier gives wrong numbers, which the CPU's checker reports, but nothing worse.

use crate::atomic::{Atomic, Number, Scope};
use crate::{Cell, Plain, marker, raw};
use core::cell::UnsafeCell;
use core::mem::MaybeUninit;
use core::ops::Deref;

/// A place that any thread may read and write. A slot of an array is indexed as an array of slots.
#[repr(transparent)]
pub struct Slot<T>(UnsafeCell<MaybeUninit<T>>);

unsafe impl<T: Plain> Sync for Slot<T> {}

unsafe impl<T: Plain> Cell for Slot<T> {
    type Value = T;
}

/// The value, with some fixed value for each byte that is undefined.
pub(crate) fn frozen<T: Plain>(mut value: MaybeUninit<T>) -> T {
    // SAFETY: all bytes are then defined, and any are a valid `T`.
    unsafe {
        let place = value.as_mut_ptr().cast();
        marker::freeze(place, const { size_of::<T>() }, const { align_of::<T>() });
        value.assume_init()
    }
}

impl<T: Plain> Slot<T> {
    /// Each closure has a type of its own, and so gets its own copy of this function.
    #[doc(hidden)]
    pub fn shared<const ALIGN: usize>(_site: impl Fn()) -> &'static Self {
        const { assert!(ALIGN.is_power_of_two(), "an alignment must be a power of two") };
        // SAFETY: the memory lasts as long as the block, and any bytes are a valid `T`.
        unsafe {
            &*marker::shared(
                const { size_of::<T>() },
                const { if ALIGN > align_of::<T>() { ALIGN } else { align_of::<T>() } },
            )
            .cast()
        }
    }

    /// Reads the value.
    pub fn get(&self) -> T {
        // SAFETY: see the top of this file.
        frozen(unsafe { *self.0.get() })
    }

    /// Writes the value.
    pub fn set(&self, value: T) {
        // SAFETY: see the top of this file.
        unsafe { *self.0.get() = MaybeUninit::new(value) }
    }

    /// Reads the value, and writes what `change` makes of it. This is not atomic.
    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }

    /// The value's address.
    pub fn as_ptr(&self) -> *mut T {
        self.0.get().cast()
    }

    /// The same place, for atomic operations in the scope `S`.
    pub fn atomic<S: Scope>(&self) -> &Atomic<T, S>
    where
        T: Number,
    {
        // SAFETY: both are just the number.
        unsafe { &*self.as_ptr().cast() }
    }

    /// The first bytes of these slots as one value of another type. It panics if they are too few
    /// or not aligned for it.
    #[track_caller]
    pub fn cast<U: Plain>(slots: &[Self]) -> &Slot<U> {
        let start = slots.as_ptr().cast::<Slot<U>>();
        assert!(size_of::<U>() <= size_of_val(slots), "the memory is too small for this type");
        assert!(start.is_aligned(), "the memory is not aligned for this type");
        // SAFETY: any bytes are valid for both types.
        unsafe { &*start }
    }
}

impl<T: Plain, const N: usize> Deref for Slot<[T; N]> {
    type Target = [Slot<T>; N];

    fn deref(&self) -> &Self::Target {
        // SAFETY: a slot is just its value.
        unsafe { &*self.as_ptr().cast() }
    }
}

/// A `&'static Slot<T>` in the block's shared memory: `shared!([f32; 256])`, or with
/// `shared!([f32; 256], align = 16)`. Each use in the code has memory of its own, which starts with
/// arbitrary contents.
#[macro_export]
macro_rules! shared {
    ($type:ty $(, align = $align:expr)? $(,)?) => {
        $crate::Slot::<$type>::shared::<{ 1 $(* $align)? }>(|| ())
    };
}

/// The launch's dynamic shared memory, as many `T` as fit. Every call gives the same memory.
pub fn dynamic_shared<T: Plain>() -> &'static [Slot<T>] {
    // SAFETY: the block has that many bytes, and any are valid for every type that shares them.
    unsafe {
        let start = marker::dynamic(const { align_of::<T>() }).cast();
        let bytes = raw::read_ptx_sreg_dynamic_smem_size().run() as usize;
        &*core::ptr::slice_from_raw_parts(start, bytes / size_of::<T>())
    }
}
