//! What `#[kernel]` expands to, and what the host crate and the device agree on: how a kernel is
//! identified, how its arguments travel, and how it reports a panic.
//!
//! A parameter is some words, of which the first is a pointer, or else the bytes of a value.

use crate::marker;
use core::any::TypeId;
use core::marker::PhantomData;
use core::sync::atomic::AtomicU32;

/// A kernel, with all its generic arguments. `#[kernel]` gives this type the function's name.
///
/// # Safety
/// Only `#[kernel]` implements this.
pub unsafe trait Kernel {
    /// The function's name.
    const NAME: &'static str;
    /// The shape of a block, if the kernel fixes it.
    const BLOCK: Option<[u32; 3]>;
    /// The shape of a cluster, if the kernel fixes it.
    const CLUSTER: Option<[u32; 3]>;
    /// Along how many axes a launch may have more than one thread.
    const AXES: usize;

    #[doc(hidden)]
    unsafe fn enter();
}

/// The `TypeId` of any type. Lifetimes are gone when code is generated, so they do not count.
fn type_key<T>() -> [u64; 2] {
    trait Identified {
        fn id(&self) -> TypeId
        where
            Self: 'static;
    }
    impl<T> Identified for PhantomData<T> {
        fn id(&self) -> TypeId
        where
            Self: 'static,
        {
            TypeId::of::<T>()
        }
    }
    let any: &dyn Identified = &PhantomData::<T>;
    // SAFETY: there is no value whose life this could extend.
    unsafe {
        let any = core::mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(any);
        core::mem::transmute::<TypeId, [u64; 2]>(any.id())
    }
}

// `cargo ox` looks for functions in these sections: the first in all crates, the second only in
// the one that is being linked.

#[cfg_attr(ox_device, unsafe(link_section = ".text.ox_kernel"))]
unsafe fn entry<K: Kernel>() {
    let [low, high] = type_key::<K>();
    unsafe {
        marker::kernel(low, high, K::NAME);
        K::enter();
    }
}

/// Has a kernel compiled even if nothing launches it.
#[cfg_attr(ox_device, unsafe(link_section = ".text.ox_declared"))]
pub fn declare<K: Kernel>() {
    key::<K>();
}

/// What the kernel's code is filed under. Asking for that is what has it compiled.
pub fn key<K: Kernel>() -> [u64; 2] {
    if cfg!(ox_device) {
        // SAFETY: this is never run. The host's build has no such call, and so no kernel.
        unsafe { entry::<K>() }
    }
    type_key::<K>()
}

pub const fn fewest(axes: &[usize]) -> usize {
    match axes {
        [] => 3,
        [first, rest @ ..] if *first < fewest(rest) => *first,
        [_, rest @ ..] => fewest(rest),
    }
}

// ---- Parameters ----

/// A parameter that refers to memory.
///
/// # Safety
/// `receive` reads what each `Argument<Self>` passes.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "to write to a buffer, take a `Disjoint<T>`, a `&[Slot<T>]` or a slice of atomics"
)]
pub unsafe trait Parameter {
    const AXES: usize = 3;
    /// # Safety
    /// It is called once, by the kernel's entry.
    unsafe fn receive(index: u32, unchanging: bool) -> Self;
}

unsafe impl<T> Parameter for &[T] {
    unsafe fn receive(index: u32, unchanging: bool) -> Self {
        unsafe {
            let start = marker::pointer(index, false, unchanging);
            &*core::ptr::slice_from_raw_parts(start.cast(), marker::word(index, 1))
        }
    }
}

unsafe impl<T> Parameter for &T {
    unsafe fn receive(index: u32, _: bool) -> Self {
        unsafe { &*marker::value(index, size_of::<T>(), align_of::<T>(), true).cast() }
    }
}

unsafe impl<T> Parameter for *const T {
    unsafe fn receive(index: u32, _: bool) -> Self {
        unsafe { marker::pointer(index, true, false).cast() }
    }
}

unsafe impl<T> Parameter for *mut T {
    unsafe fn receive(index: u32, _: bool) -> Self {
        unsafe { marker::pointer(index, true, false).cast() }
    }
}

/// # Safety
/// As for `Parameter::receive`.
pub unsafe fn receive_value<T>(index: u32) -> T {
    unsafe { marker::value(index, size_of::<T>(), align_of::<T>(), false).cast::<T>().read() }
}

/// `Probe::<P>::UNCHANGING` is true if `P` is known to be a slice that no thread can write to. An
/// inherent constant hides the trait's, and a type that is `Copy` holds no cell.
pub struct Probe<P>(PhantomData<P>);

impl<T: Copy> Probe<&[T]> {
    pub const UNCHANGING: bool = true;
}

pub trait MayChange {
    const UNCHANGING: bool = false;
}

impl<P> MayChange for Probe<P> {}

// ---- Arguments ----

/// What one parameter gets.
#[derive(Clone, Copy)]
pub enum Passed {
    /// So many of these words.
    Words([usize; 3], usize),
    /// The bytes at this address.
    Bytes(*const u8, usize),
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub passed: Passed,
    /// The host crate's record of the buffer that is used, or null.
    pub buffer: *const (),
    pub writes: bool,
}

impl Binding {
    fn alone(passed: Passed) -> Self {
        Self { passed, buffer: core::ptr::null(), writes: false }
    }

    fn of<T>(value: &T) -> Self {
        Self::alone(Passed::Bytes(core::ptr::from_ref(value).cast(), size_of::<T>()))
    }
}

/// What the host can pass for a parameter of type `P`.
///
/// # Safety
/// The binding describes a valid `P` for as long as `Self` borrows.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is the wrong argument for a kernel's `{P}`",
    note = "pass `&buffer` for what the kernel reads, and `&mut buffer` for what it may change"
)]
pub unsafe trait Argument<P> {
    #[doc(hidden)]
    fn bind(self) -> Binding;
}

unsafe impl<'a, T: Copy + Sync> Argument<&'a T> for &'a T {
    fn bind(self) -> Binding {
        Binding::of(self)
    }
}

unsafe impl<T> Argument<*const T> for *const T {
    fn bind(self) -> Binding {
        Binding::alone(Passed::Words([self.expose_provenance(), 0, 0], 1))
    }
}

unsafe impl<T> Argument<*mut T> for *mut T {
    fn bind(self) -> Binding {
        Argument::<*const T>::bind(self.cast_const())
    }
}

/// An argument of which each thread gets a copy.
pub struct ByValue<T>(pub T);

/// An argument that the kernel reads in place. The type is there for its lifetimes.
pub struct InPlace<T>(pub Binding, pub PhantomData<fn() -> T>);

/// A kernel's arguments, as nested pairs.
///
/// # Safety
/// Only this module implements it.
pub unsafe trait Arguments {
    fn each(&self, visit: &mut dyn FnMut(Binding));
}

unsafe impl Arguments for () {
    fn each(&self, _: &mut dyn FnMut(Binding)) {}
}

unsafe impl<T> Arguments for InPlace<T> {
    fn each(&self, visit: &mut dyn FnMut(Binding)) {
        visit(self.0);
    }
}

unsafe impl<T> Arguments for ByValue<T> {
    fn each(&self, visit: &mut dyn FnMut(Binding)) {
        visit(Binding::of(&self.0));
    }
}

unsafe impl<A: Arguments, B: Arguments> Arguments for (A, B) {
    fn each(&self, visit: &mut dyn FnMut(Binding)) {
        self.0.each(visit);
        self.1.each(visit);
    }
}

/// A kernel with its arguments, which borrows their buffers. Calling a `#[kernel]` makes one.
#[must_use = "a kernel runs only when a device, a stream or a prepared launch is given this call"]
pub struct Call<'a, K, A> {
    arguments: A,
    kernel: PhantomData<(&'a (), K)>,
}

impl<K, A> Call<'_, K, A> {
    /// # Safety
    /// These are the arguments that `K` receives.
    #[doc(hidden)]
    pub unsafe fn new(arguments: A) -> Self {
        Self { arguments, kernel: PhantomData }
    }

    #[doc(hidden)]
    pub fn arguments(&self) -> &A {
        &self.arguments
    }
}

/// What crosses to other languages as it is. The host's C convention splits or merges the fields of
/// a struct, and the GPU's does not.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross between Rust and C++ on the device",
    note = "only numbers and pointers can; pass a struct by reference"
)]
pub trait Scalar {}

macro_rules! scalars {
    ($($type:ty),*) => {$(impl Scalar for $type {})*};
}
scalars!((), bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
impl<T> Scalar for *const T {}
impl<T> Scalar for *mut T {}
impl<T> Scalar for &T {}
impl<T> Scalar for &mut T {}

pub const fn is_scalar<T: Scalar>() {}

// ---- Panics ----

/// Begins what a thread prints on the CPU in place of a `Report`: its numbers, its file and its
/// message, with a byte 0x1f between these three.
pub const PANIC_MARK: &str = "\x1fox panic\x1f";

/// Where the first thread that panics on a GPU says why. It lies in the host's memory, which can
/// still be read after the trap.
#[repr(C)]
pub struct Report {
    pub is_taken: AtomicU32,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    pub line: u32,
    pub column: u32,
    /// How many of `numbers` belong in the places of `{}` in the message.
    pub count: usize,
    pub numbers: [usize; 2],
    pub file: Text<512>,
    pub message: Text<2048>,
}

#[repr(C)]
pub struct Text<const N: usize> {
    pub len: usize,
    pub bytes: [u8; N],
}
