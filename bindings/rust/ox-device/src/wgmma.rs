//! Hopper's matrix products, which four warps start together and which then run in the background.
//!
//! A round is [`fence`], some [`Sums::multiply`], [`commit`] and [`wait`]. It needs sm_90a.

use crate::mma::Factor;
use crate::raw::{self, MmaLayout, SharedPtr, Vector, WgmmaScaleIn, WgmmaScaleOut};
use crate::tma::Swizzle;
use crate::{Plain, Slot};

/// Where a matrix lies in shared memory, with the elements of one sum side by side.
#[derive(Clone, Copy)]
pub struct Descriptor(pub u64);

impl Descriptor {
    /// A matrix as TMA writes it with this swizzle: each row is as long as the swizzle. It must be
    /// aligned to eight rows.
    #[track_caller]
    pub fn new(matrix: &Slot<impl Plain>, swizzle: Swizzle) -> Self {
        let mode = match swizzle {
            Swizzle::None => panic!("without a swizzle, a descriptor needs its two strides"),
            Swizzle::Bytes128 => 1,
            Swizzle::Bytes64 => 2,
            Swizzle::Bytes32 => 3,
        };
        Self(Self::with_strides(matrix, 16, 8 * swizzle as u32).0 | mode << 62)
    }

    /// A matrix without a swizzle, in pieces of 8 rows of 16 bytes. The next piece of those rows is
    /// `across` bytes further, and the piece of the next rows `down` bytes.
    pub fn with_strides(matrix: &Slot<impl Plain>, across: u32, down: u32) -> Self {
        let field = |bytes: u32| u64::from(bytes & 0x3ffff) >> 4;
        Self(field(SharedPtr::of(matrix).offset()) | field(across) << 16 | field(down) << 32)
    }

    /// The same rows, from so many bytes further on, which is a multiple of 16.
    pub fn advance(self, bytes: usize) -> Self {
        Self(self.0 >> 32 << 32 | u64::from((self.0 as u32).wrapping_add(bytes as u32 >> 4)))
    }
}

/// One thread's `N` sums, of a product of 64 rows and `2 * N` columns.
pub struct Sums<T: Factor, const N: usize>(Vector<T::Sum, N>);

impl<T: Factor, const N: usize> Default for Sums<T, N> {
    fn default() -> Self {
        // SAFETY: any bytes are a valid sum.
        Self(unsafe { core::mem::zeroed() })
    }
}

impl<T: Factor, const N: usize> Sums<T, N> {
    /// Starts `A * B` over `T::DEPTH` elements. It is added to the sums, or else replaces them.
    ///
    /// # Safety
    /// The whole warpgroup calls this, after a [`fence`]. Both matrices lie in shared memory.
    /// Until the product is waited for, the sums are used by further products only.
    pub unsafe fn multiply(&mut self, a: Descriptor, b: Descriptor, adds: bool) {
        let (factor, sum, one) = (const { T::TYPES.1 }, const { T::TYPES.2 }, WgmmaScaleIn::One);
        let (shape, keep) = (raw::shape(64, 2 * N, T::DEPTH), WgmmaScaleOut::One);
        let (row, col) = (MmaLayout::Row, MmaLayout::Col);
        let op = raw::wgmma_mma_async(
            self.0, a.0, b.0, shape, factor, factor, sum, keep, one, one, row, col,
        );
        self.0 = unsafe { op.accumulate(adds).run() };
    }

    /// The sums, in the order of [`place_of_sum`](crate::mma::place_of_sum).
    pub fn into_array(self) -> [T::Sum; N] {
        self.0.0
    }
}

/// Comes before the first product, and before any that follows other use of its sums.
///
/// # Safety
/// The whole warpgroup calls this, and likewise the functions below.
pub unsafe fn fence() {
    unsafe { raw::wgmma_fence_aligned().run() }
}

/// Makes a group of the products since the last one.
///
/// # Safety
/// As for [`fence`].
pub unsafe fn commit() {
    unsafe { raw::wgmma_commit_group_sync_aligned().run() }
}

/// Waits until at most `PENDING` of the latest groups are unfinished.
///
/// # Safety
/// As for [`fence`].
pub unsafe fn wait<const PENDING: i64>() {
    unsafe { raw::wgmma_wait_group_sync_aligned(PENDING).run() }
}
