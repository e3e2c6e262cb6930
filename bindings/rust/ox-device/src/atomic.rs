//! Atomics and fences with a scope, which says among which threads they are atomic and ordered.
//!
//! `core::sync::atomic` works in kernels too, and has the scope [`System`]. A narrower one is
//! faster.

use crate::float::F16;
use crate::raw::{Flagged, Op, Value};
use crate::slot::frozen;
use crate::{Cell, Plain};
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::mem::transmute_copy;
pub use core::sync::atomic::Ordering;

mod sealed {
    pub trait Scope: Sync + 'static {
        const NAME: &'static str;
    }

    pub trait Number {
        /// An integer of the same size.
        type Bits: crate::raw::Value + crate::Plain + PartialEq;
        /// The names that `llvm.atomicrmw` has for adding, subtracting, the least and the most.
        const OPS: [&'static str; 4];
    }
}

/// [`Block`], [`Cluster`], [`Device`] or [`System`].
pub trait Scope: sealed::Scope {}

macro_rules! scopes {
    ($($(#[$doc:meta])* $scope:ident $name:literal)*) => {$(
        $(#[$doc])*
        pub enum $scope {}
        impl Scope for $scope {}
        impl sealed::Scope for $scope {
            const NAME: &'static str = $name;
        }
    )*};
}

scopes! {
    /// The threads of one block.
    Block "block"
    /// The threads of one cluster. It needs sm_90.
    Cluster "cluster"
    /// All threads of one GPU.
    Device "device"
    /// All GPUs and the host.
    System ""
}

/// What an [`Atomic`] can hold: an integer of 32 or 64 bits, `f32`, `f64` or [`F16`].
pub trait Number: sealed::Number + Value + Plain {}

/// The integers among them.
pub trait Integer: Number {}

macro_rules! numbers {
    ($ops:expr => $($type:ty: $bits:ty $(, $more:ident)?);*) => {$(
        impl Number for $type {}
        $(impl $more for $type {})?
        impl sealed::Number for $type {
            type Bits = $bits;
            const OPS: [&'static str; 4] = $ops;
        }
    )*};
}
numbers!(["add", "sub", "umin", "umax"] => u32: u32, Integer; u64: u64, Integer);
numbers!(["add", "sub", "min", "max"] => i32: u32, Integer; i64: u64, Integer);
numbers!(["fadd", "fsub", "fmin", "fmax"] => f32: u32; f64: u64; F16: u16);

/// An op's ordering must be a constant, so each gets a call of its own. The others fold away.
fn ordered<R>(order: Ordering, build: impl Fn(&'static str) -> R) -> R {
    match order {
        Ordering::Relaxed => build("monotonic"),
        Ordering::Acquire => build("acquire"),
        Ordering::Release => build("release"),
        Ordering::AcqRel => build("acq_rel"),
        _ => build("seq_cst"),
    }
}

/// The same for what only reads (`half` is `Acquire`) or only writes (`Release`).
#[track_caller]
fn half_ordered<R>(order: Ordering, half: Ordering, build: impl Fn(&'static str) -> R) -> R {
    match order {
        Ordering::Relaxed => build("monotonic"),
        Ordering::SeqCst => build("seq_cst"),
        _ if order != half => panic!("a load cannot release, and a store cannot acquire"),
        _ => build(if half == Ordering::Acquire { "acquire" } else { "release" }),
    }
}

fn scoped<S: Scope>(name: &'static str) -> Op {
    if S::NAME.is_empty() { Op::new(name) } else { Op::new(name).attribute("syncscope", S::NAME) }
}

/// Orders the thread's accesses to memory, as the threads in the scope `S` see them.
#[track_caller]
pub fn fence<S: Scope>(order: Ordering) {
    // SAFETY: a fence only adds order.
    let build = |order| unsafe { scoped::<S>("llvm.fence").attribute("ordering", order).run() };
    match order {
        Ordering::Relaxed => panic!("there is no such thing as a relaxed fence"),
        Ordering::SeqCst => build("seq_cst"),
        _ => build("acq_rel"),
    }
}

/// A number that is changed atomically among the threads of the scope `S`. A kernel takes a slice
/// of them for a `&mut` buffer of `T`, or gets one from [`Slot::atomic`](crate::Slot::atomic).
#[repr(transparent)]
pub struct Atomic<T, S = Device>(UnsafeCell<T>, PhantomData<S>);

// Threads outside the scope race as they do on a `Slot`, and what is read is frozen likewise.
unsafe impl<T: Number, S: Scope> Sync for Atomic<T, S> {}

unsafe impl<T: Number, S: Scope> Cell for Atomic<T, S> {
    type Value = T;
}

macro_rules! updates {
    ($($(#[$doc:meta])* $name:ident $op:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, value: T, order: Ordering) -> T {
            self.modify(|| const { $op }, value, order)
        }
    )*};
}

// SAFETY, in all of these: `self` is the address of an aligned `T`.
impl<T: Number, S: Scope> Atomic<T, S> {
    /// Makes one, as for a `static`.
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value), PhantomData)
    }

    fn access(&self, op: &'static str, address: &'static str) -> Op {
        let op = scoped::<S>(op).attribute("alignment", size_of::<T>() as i64);
        op.operand(address, self.0.get().cast_const())
    }

    /// Reads the number.
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        let bits: T::Bits = frozen(half_ordered(order, Ordering::Acquire, |order| unsafe {
            self.access("llvm.load", "addr").attribute("ordering", order).run()
        }));
        unsafe { transmute_copy(&bits) }
    }

    /// Writes the number.
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        half_ordered(order, Ordering::Release, |order| unsafe {
            let op = self.access("llvm.store", "addr").attribute("ordering", order);
            op.operand("value", transmute_copy::<T, T::Bits>(&value)).run()
        })
    }

    fn modify<V: Value + Plain>(
        &self,
        op: impl Fn() -> &'static str,
        value: V,
        order: Ordering,
    ) -> V {
        frozen(ordered(order, |order| unsafe {
            let access = self.access("llvm.atomicrmw", "ptr").operand("val", value);
            access.attribute("bin_op", op()).attribute("ordering", order).run()
        }))
    }

    /// Writes the number, and gives the old one.
    pub fn swap(&self, value: T, order: Ordering) -> T {
        unsafe { transmute_copy(&self.modify::<T::Bits>(|| "xchg", transmute_copy(&value), order)) }
    }

    /// Writes `new` if the number has the bits of `current`. It gives the old number, as `Ok` if
    /// so.
    #[track_caller]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        let bits = |value: T| unsafe { transmute_copy::<T, T::Bits>(&value) };
        let Flagged(old, _) = half_ordered(failure, Ordering::Acquire, |failure| {
            ordered(success, |success| unsafe {
                let op = self.access("llvm.cmpxchg", "ptr").operand("cmp", bits(current));
                let op = op.operand("val", bits(new)).attribute("success_ordering", success);
                op.attribute("failure_ordering", failure).run()
            })
        });
        let old: T::Bits = frozen(old);
        let number = unsafe { transmute_copy(&old) };
        if old == bits(current) { Ok(number) } else { Err(number) }
    }

    updates! {
        /// Adds, and gives the old number. Integers wrap.
        fetch_add T::OPS[0];
        /// Subtracts, and gives the old number. Integers wrap.
        fetch_sub T::OPS[1];
        /// Keeps the lesser number, and gives the old one.
        fetch_min T::OPS[2];
        /// Keeps the greater number, and gives the old one.
        fetch_max T::OPS[3];
    }
}

impl<T: Integer, S: Scope> Atomic<T, S> {
    updates! {
        /// Keeps the bits that both have, and gives the old number.
        fetch_and "_and";
        /// Sets these bits, and gives the old number.
        fetch_or "_or";
        /// Flips these bits, and gives the old number.
        fetch_xor "_xor";
    }
}
