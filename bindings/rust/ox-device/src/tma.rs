//! Copies that run in the background: boxes of a tensor through TMA, and plain ranges of bytes.
//!
//! They need sm_90. Coordinates begin with the innermost dimension, as in PTX.

use crate::barrier::Barrier;
use crate::float::{Bf16, E4M3, E5M2, F16};
use crate::raw::{self, ClusterPtr, GlobalPtr, SharedPtr};
use crate::{Plain, Slot};
use core::marker::PhantomData;

/// How the 16-byte pieces of each row are permuted in shared memory, to spread them over its banks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Swizzle {
    None = 0,
    Bytes32 = 32,
    Bytes64 = 64,
    Bytes128 = 128,
}

/// What one copy moves: arrays of a number, nested up to five deep.
///
/// # Safety
/// The constants describe the type.
pub unsafe trait Boxed: Plain {
    /// The number.
    type Element: Plain;
    /// That number's type in ox's IR.
    const TYPE: &'static str;
    /// How deep the arrays are nested.
    const RANK: usize = 0;
    /// Their lengths, from the innermost.
    const SIZES: [u32; 5] = [0; 5];
}

macro_rules! elements {
    ($($type:ty: $text:literal),*) => {$(
        unsafe impl Boxed for $type {
            type Element = Self;
            const TYPE: &'static str = $text;
        }
    )*};
}
elements!(u8: "ui8", u16: "ui16", u32: "ui32", u64: "ui64", i8: "si8", i16: "si16", i32: "si32");
elements!(i64: "si64", f32: "f32", f64: "f64", F16: "f16", Bf16: "bf16", E4M3: "ui8", E5M2: "ui8");

unsafe impl<B: Boxed, const N: usize> Boxed for [B; N] {
    type Element = B::Element;
    const TYPE: &'static str = B::TYPE;
    const RANK: usize = B::RANK + 1;
    const SIZES: [u32; 5] = {
        let mut sizes = B::SIZES;
        sizes[B::RANK] = N as u32;
        sizes
    };
}

/// Describes a tensor, from which boxes of the type `B` are copied. A kernel takes a
/// `&TensorMap<B>`, for which the host passes a `&Tensor<B>`.
#[repr(C, align(64))]
pub struct TensorMap<B>([u8; 128], PhantomData<B>);

impl<B: Boxed> TensorMap<B> {
    fn address<const RANK: usize>(&self) -> *const () {
        const { assert!(RANK == B::RANK, "a box needs one coordinate for each dimension") };
        core::ptr::from_ref(self).cast()
    }

    /// Starts to copy the box at `corner` to `to`. The barrier counts its bytes as they arrive.
    /// What lies outside the tensor reads as zero.
    ///
    /// # Safety
    /// `to` is shared memory that is aligned to 128 bytes, or to eight rows if they are swizzled.
    /// The block does not end, or retire the barrier, before the copy has.
    pub unsafe fn load<const RANK: usize>(
        &self,
        corner: [i32; RANK],
        to: &Slot<B>,
        done: &Barrier,
    ) {
        unsafe { self.begin_load(corner, to, done).run() }
    }

    /// The same, to each block of the cluster that has a bit in `blocks`, and its barrier.
    ///
    /// # Safety
    /// As for [`load`](Self::load), in each of those blocks.
    pub unsafe fn multicast<const RANK: usize>(
        &self,
        corner: [i32; RANK],
        to: &Slot<B>,
        done: &Barrier,
        blocks: u16,
    ) {
        unsafe { self.begin_load(corner, to, done).multicast_mask(blocks).run() }
    }

    fn begin_load<const RANK: usize>(
        &self,
        corner: [i32; RANK],
        to: &Slot<B>,
        done: &Barrier,
    ) -> raw::CpAsyncBulkTensorSharedClusterGlobalOp {
        let (to, done) = (ClusterPtr(to.as_ptr().cast()), SharedPtr::of(done));
        raw::cp_async_bulk_tensor_shared_cluster_global(to, self.address::<RANK>(), done)
            .coordinates(corner)
    }

    /// Starts to copy `from` to the box at `corner`, as far as that lies in the tensor.
    ///
    /// # Safety
    /// The host made the tensor from a `&mut` buffer. `from` is aligned as for
    /// [`load`](Self::load), and the block does not end before [`wait`] or [`wait_read`] says so.
    pub unsafe fn store<const RANK: usize>(&self, corner: [i32; RANK], from: &Slot<B>) {
        let map = self.address::<RANK>();
        let op = raw::cp_async_bulk_tensor_global_shared_cta(map, SharedPtr::of(from));
        unsafe { op.coordinates(corner).run() }
    }
}

/// Starts to copy a value from global memory. The barrier counts its bytes as they arrive.
///
/// # Safety
/// `to` is shared memory. Both addresses and the size are multiples of 16 bytes. The block does not
/// end, or retire the barrier, before the copy has.
pub unsafe fn copy<T: Plain>(from: &T, to: &Slot<T>, done: &Barrier) {
    let (from, to) = (GlobalPtr(core::ptr::from_ref(from).cast()), ClusterPtr(to.as_ptr().cast()));
    let size = size_of::<T>() as u32;
    unsafe { raw::cp_async_bulk_shared_cluster_global(to, from, SharedPtr::of(done), size).run() }
}

// SAFETY, in the rest: they only add order.

/// Makes what this thread has written to shared memory visible to later copies and products.
pub fn fence() {
    unsafe { raw::fence_proxy(raw::ProxyKind::AsyncShared).space(raw::SharedSpace::Cta).run() }
}

/// Makes a group of this thread's stores since the last one.
pub fn commit() {
    unsafe { raw::cp_async_bulk_commit_group().run() }
}

/// Waits until at most `PENDING` of the latest groups are unfinished.
pub fn wait<const PENDING: i64>() {
    unsafe { raw::cp_async_bulk_wait_group(PENDING).run() }
}

/// The same, but only until their shared memory has been read.
pub fn wait_read<const PENDING: i64>() {
    unsafe { raw::cp_async_bulk_wait_group(PENDING).read(true).run() }
}
