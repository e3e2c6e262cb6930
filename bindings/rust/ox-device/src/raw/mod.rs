//! Every op of ox's `nvvm` dialect, one function for each, and inline PTX.
//!
//! A function takes what the op needs, its methods add what is optional, and `run` does it:
//!
//! ```ignore
//! let sum: u32 = unsafe { raw::redux_sync(x, !0, raw::ReduxKind::Add).run() };
//! ```
//!
//! An argument whose type is an enum, `i64` or `&str` is an attribute, and must be known when the
//! kernel is compiled. So must the `bool`s that are attributes. An array stands for a group of
//! operands or for a struct of results. ox's verifier checks each op when the program is built.

use crate::float::{Bf16, Bf16x2, F16, F16x2};
use crate::marker;
use core::mem::MaybeUninit;

/// A type that an op can take or give.
///
/// # Safety
/// `CODE` describes how the type lies in memory.
pub unsafe trait Value: Copy {
    /// From the lowest byte: a letter for the kind of scalar, its bits or address space, two bytes
    /// for the lanes of a vector, two for the length of an array, and one that says a flag follows.
    #[doc(hidden)]
    const CODE: u64;
}

const fn scalar(kind: u8, detail: u64) -> u64 {
    kind as u64 | detail << 8
}

macro_rules! values {
    ($($kind:literal $detail:literal: $($type:ty),*;)*) => {$($(
        unsafe impl Value for $type {
            const CODE: u64 = scalar($kind, $detail);
        }
    )*)*};
}

values! {
    b'i' 0: ();
    b'i' 1: bool;
    b'i' 8: u8, i8;
    b'i' 16: u16, i16;
    b'i' 32: u32, i32;
    b'i' 64: u64, i64, usize, isize;
    b'i' 128: u128, i128;
    b'f' 16: F16;
    b'b' 16: Bf16;
    b'f' 32: f32;
    b'f' 64: f64;
    b'p' 1: GlobalPtr;
    b'p' 3: SharedPtr;
    b'p' 6: TensorPtr;
    b'p' 7: ClusterPtr;
}

macro_rules! derived {
    ($([$($generics:tt)*] $type:ty = $code:expr;)*) => {$(
        unsafe impl<$($generics)*> Value for $type {
            const CODE: u64 = $code;
        }
    )*};
}

derived! {
    [T] *const T = scalar(b'p', 0);
    [T] *mut T = scalar(b'p', 0);
    [] F16x2 = Vector::<F16, 2>::CODE;
    [] Bf16x2 = Vector::<Bf16, 2>::CODE;
    [T: Value] MaybeUninit<T> = T::CODE;
    [T: Value, const N: usize] Vector<T, N> = nested(T::CODE, 16, N);
    [T: Value, const N: usize] [T; N] = nested(T::CODE, 32, N);
    [T: Value] Flagged<T> = nested(T::CODE, 48, 1);
}

const fn nested(code: u64, place: u32, count: usize) -> u64 {
    assert!(code >> place == 0 && count > 0 && count < 1 << 16, "no op takes a type like this");
    code | (count as u64) << place
}

/// A vector, such as `vector<64xf32>`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Vector<T, const N: usize>(pub [T; N]);

/// A result with a predicate after it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Flagged<T>(pub T, pub bool);

/// An ordinary pointer that is known to lead to global memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct GlobalPtr(pub *const ());

/// An ordinary pointer that is known to lead to the block's shared memory.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct SharedPtr(pub *const ());

/// An ordinary pointer that is known to lead to the shared memory of some block of the cluster.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ClusterPtr(pub *const ());

/// An address in Blackwell's tensor memory: the lane in its upper half, and the column in its
/// lower.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct TensorPtr(pub u32);

impl SharedPtr {
    /// The address of a value in shared memory.
    pub fn of<T: ?Sized>(place: &T) -> Self {
        Self(core::ptr::from_ref(place).cast())
    }

    /// Its offset in the block's shared memory, as a matrix descriptor holds it.
    pub fn offset(self) -> u32 {
        // SAFETY: this reaches no memory.
        unsafe { Op::new("llvm.ptrtoint").operand("arg", self).run() }
    }
}

/// The value of an attribute: a number, a flag, text in ox's syntax, or a tuple of such pieces.
pub trait Attribute {
    #[doc(hidden)]
    fn append(self, op: Op, name: &'static str) -> Op;
}

impl Attribute for &'static str {
    #[inline]
    fn append(self, op: Op, name: &'static str) -> Op {
        // SAFETY: an op does nothing until it is run.
        Op(unsafe { marker::text(op.0, name, self) })
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Attribute for $type {
            #[inline]
            fn append(self, op: Op, name: &'static str) -> Op {
                // SAFETY: an op does nothing until it is run.
                Op(unsafe { marker::number(op.0, name, self as i64) })
            }
        }
    )*};
}
numbers!(bool, i32, u32, i64, usize);

macro_rules! pieces {
    ($(($($piece:ident $at:tt),*))*) => {$(
        impl<$($piece: Attribute),*> Attribute for ($($piece,)*) {
            fn append(self, mut op: Op, name: &'static str) -> Op {
                $(op = self.$at.append(op, name);)*
                op
            }
        }
    )*};
}
pieces!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4));

/// The attribute `#nvvm.shape`.
pub fn shape(m: usize, n: usize, k: usize) -> impl Attribute {
    (("#nvvm.shape<m = ", m), (", n = ", n), (", k = ", k), ">")
}

/// Any op of the `nvvm` or `llvm` dialect, in the making. Its parts are named as in ox's reference.
#[must_use]
pub struct Op(u32);

// SAFETY, but for `run` and `start`: an op does nothing until it is run.
impl Op {
    /// Begins the op with this name.
    #[inline]
    pub fn new(name: &'static str) -> Self {
        Self(unsafe { marker::begin(name) })
    }

    /// Adds an operand to the group `name`, or one for each item of an array.
    pub fn operand<V: Value>(self, name: &'static str, value: V) -> Self {
        Self(unsafe { marker::operand(self.0, name, V::CODE, (&raw const value).cast()) })
    }

    /// Sets an attribute.
    pub fn attribute(self, name: &'static str, value: impl Attribute) -> Self {
        value.append(self, name)
    }

    /// Runs the op and gives its result, which is `()` if it has none.
    ///
    /// # Safety
    /// The instruction's own rules hold, which the PTX ISA gives.
    pub unsafe fn run<R: Value>(self) -> R {
        unsafe { self.start().take() }
    }

    /// Runs an op that has several results.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    #[inline]
    pub unsafe fn start(self) -> Results {
        Results(unsafe { marker::run(self.0) })
    }
}

/// The results of an op, which must all be taken at once.
pub struct Results(u32);

impl Results {
    /// The next one.
    ///
    /// # Safety
    /// It has this type.
    pub unsafe fn take<R: Value>(&mut self) -> R {
        let mut result = MaybeUninit::<R>::uninit();
        unsafe {
            self.0 = marker::result(self.0, R::CODE, result.as_mut_ptr().cast());
            result.assume_init()
        }
    }
}

/// Inline PTX, in `unsafe`: `ptx!("mad.lo.u32 %0, %1, %2, %0;", inout(sum), in(a), in(b))`.
///
/// The operands are `inout`, then `out`, then `in`, and `%0`, `%1` and so on count them in that
/// order. Each gets a register of its type, and a `bool` a predicate. The text may be a tuple of
/// strings and constants. It may reach any memory, and is never moved or removed.
#[macro_export]
macro_rules! ptx {
    ($text:expr $(, inout($changed:expr))* $(, out($made:expr))* $(, in($read:expr))* $(,)?) => {{
        #[allow(unused_mut, unused_variables)]
        let mut results = $crate::raw::Op::new("nvvm.inline_ptx")
            .attribute("ptxCode", $text)
            .attribute("returns_rw", true)
            $(.operand("readWriteArgs", $changed))*
            $(.operand("readOnlyArgs", $read))*
            .start();
        $($changed = results.take();)*
        $($made = results.take();)*
    }};
}

macro_rules! enums {
    ($($text:literal $name:ident { $($case:ident = $value:literal),* })*) => {$(
        #[doc = concat!("The attribute `", $text, "`.")]
        #[derive(Clone, Copy)]
        #[allow(missing_docs)]
        pub enum $name {
            $($case = $value),*
        }
        numbers!($name);
    )*};
}

macro_rules! ops {
    ($(
        #[$doc:meta] $text:literal $op:ident $name:ident
        ($($needed:ident: $needed_type:ty = $add:ident $needed_text:literal),*)
        {$($optional:ident: $optional_type:ty = $set:ident $optional_text:literal),*}
        -> [$($generic:ident)?] $result:ty;
    )*) => {$(
        #[$doc]
        #[inline]
        #[allow(clippy::too_many_arguments)]
        pub fn $name($($needed: $needed_type),*) -> $op {
            $op(Op::new($text)$(.$add($needed_text, $needed))*)
        }

        #[doc = concat!("`", $text, "`, from [`", stringify!($name), "()`].")]
        #[must_use]
        pub struct $op(Op);

        impl $op {
            $(
                #[doc = concat!("Adds the ", stringify!($set), " `", $optional_text, "`.")]
                #[inline]
                #[allow(clippy::wrong_self_convention)]
                pub fn $optional(self, value: $optional_type) -> Self {
                    Self(self.0.$set($optional_text, value))
                }
            )*

            /// Runs the op.
            ///
            /// # Safety
            /// The instruction's own rules hold, which the PTX ISA gives.
            #[inline]
            #[allow(clippy::unused_unit)]
            pub unsafe fn run<$($generic: Value)?>(self) -> $result {
                unsafe { self.0.run() }
            }
        }
    )*};
}

include!("table.rs");
