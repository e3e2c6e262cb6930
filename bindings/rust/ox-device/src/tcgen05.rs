//! Blackwell's tensor cores, which keep their sums in a memory of their own. They need sm_100a.
//!
//! This code has been assembled, but never run. [`raw`] has the other forms, such as those for
//! pairs of blocks and for scaled or sparse products.

use crate::barrier::Barrier;
use crate::group::{self, Group};
use crate::raw::{self, SharedPtr, Tcgen05Fence, Tcgen05LdstShape, Tcgen05Wait, TensorPtr, Vector};
use crate::{shared, thread, wgmma};
pub use raw::Tcgen05MmaKind as Kind;

/// Where a matrix lies in shared memory.
#[derive(Clone, Copy)]
pub struct Descriptor(pub u64);

impl From<wgmma::Descriptor> for Descriptor {
    /// Hopper's fields keep their places and meanings. Bit 46 marks the newer format.
    fn from(descriptor: wgmma::Descriptor) -> Self {
        Self(descriptor.0 | 1 << 46)
    }
}

/// `COLUMNS` columns of tensor memory, each with a word for 128 lanes. It must be freed.
#[must_use]
pub struct TensorMemory<const COLUMNS: u32>(TensorPtr);

/// Makes the block's threads wait for each other, and orders their work on tensor memory.
pub fn sync() {
    // SAFETY: fences only add order.
    unsafe { raw::tcgen05_fence(Tcgen05Fence::Before).run() };
    group::block().sync();
    unsafe { raw::tcgen05_fence(Tcgen05Fence::After).run() };
}

impl<const COLUMNS: u32> TensorMemory<COLUMNS> {
    /// Takes the columns, and waits for them if need be.
    ///
    /// # Safety
    /// The whole block calls this, once, and its first warp is complete.
    pub unsafe fn allocate() -> Self {
        const { assert!(COLUMNS.is_power_of_two() && COLUMNS >= 32 && COLUMNS <= 512) };
        let address = shared!(u32);
        if thread::warp() == 0 {
            unsafe {
                raw::tcgen05_alloc(SharedPtr::of(address), COLUMNS).run();
                raw::tcgen05_relinquish_alloc_permit().run();
            }
        }
        sync();
        Self(TensorPtr(address.get()))
    }

    /// Gives them back.
    ///
    /// # Safety
    /// The whole block calls this, when no product is in flight.
    pub unsafe fn free(self) {
        sync();
        if thread::warp() == 0 {
            unsafe { raw::tcgen05_dealloc(self.0, COLUMNS).run() }
        }
    }

    /// Starts `A * B`, as the PTX ISA's instruction descriptor says. The product is added to the
    /// sums from the first column on, or else replaces them. `kind` must be a constant.
    ///
    /// # Safety
    /// One thread calls this. The descriptors fit the matrices and the columns.
    pub unsafe fn multiply(
        &self,
        kind: Kind,
        instruction: u32,
        [a, b]: [Descriptor; 2],
        adds: bool,
    ) {
        let group = raw::CtaGroup::Cta1;
        unsafe { raw::tcgen05_mma(self.0, a.0, b.0, instruction, adds, kind, group).run() }
    }

    /// Reads `N` words from `column` on, in the lane that has this thread's rank in its warpgroup.
    ///
    /// # Safety
    /// The whole warp calls this, after the products have ended and a [`sync`]. The columns exist.
    pub unsafe fn load<const N: usize>(&self, column: u32) -> [u32; N] {
        let address = TensorPtr(self.0.0 + ((thread::warp() as u32 % 4 * 32) << 16) + column);
        unsafe {
            let words: Vector<u32, N> =
                raw::tcgen05_ld(address, Tcgen05LdstShape::Shape32x32b).run();
            raw::tcgen05_wait(Tcgen05Wait::Load).run();
            words.0
        }
    }
}

/// Arrives at the barrier once the products that this thread has started have ended.
///
/// # Safety
/// The block does not end, or retire the barrier, before that.
pub unsafe fn commit(done: &Barrier) {
    unsafe { raw::tcgen05_commit(SharedPtr::of(done)).run() }
}
