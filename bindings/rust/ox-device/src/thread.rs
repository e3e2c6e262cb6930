//! Where a thread is in its launch.

use crate::raw;
use core::marker::PhantomData;

/// A place or a size in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, crate::Data, crate::Plain)]
#[allow(missing_docs)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

impl Dim3 {
    /// The product of the three.
    pub fn volume(self) -> usize {
        self.x * self.y * self.z
    }

    /// The number of this place in a box of that size, where x runs fastest.
    pub fn rank_in(self, size: Dim3) -> usize {
        (self.z * size.y + self.y) * size.x + self.x
    }
}

macro_rules! registers {
    ($($(#[$doc:meta])* $name:ident: $x:ident $y:ident $z:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name() -> Dim3 {
            // SAFETY: reading these registers has no effect.
            let (x, y, z) = unsafe { (raw::$x().run(), raw::$y().run(), raw::$z().run()) };
            Dim3 { x: x as usize, y: y as usize, z: z as usize }
        }
    )*};
}

registers! {
    /// The thread's place in its block: CUDA's `threadIdx`.
    idx: read_ptx_sreg_tid_x read_ptx_sreg_tid_y read_ptx_sreg_tid_z;
    /// The threads in a block.
    block_dim: read_ptx_sreg_ntid_x read_ptx_sreg_ntid_y read_ptx_sreg_ntid_z;
    /// The block's place in the grid.
    block_idx: read_ptx_sreg_ctaid_x read_ptx_sreg_ctaid_y read_ptx_sreg_ctaid_z;
    /// The blocks in the grid.
    grid_dim: read_ptx_sreg_nctaid_x read_ptx_sreg_nctaid_y read_ptx_sreg_nctaid_z;
    /// The cluster's place in the grid.
    cluster_idx: read_ptx_sreg_clusterid_x read_ptx_sreg_clusterid_y read_ptx_sreg_clusterid_z;
    /// The clusters in the grid.
    clusters: read_ptx_sreg_nclusterid_x read_ptx_sreg_nclusterid_y read_ptx_sreg_nclusterid_z;
}

/// The thread's place in its warp, from 0 to 31.
pub fn lane() -> usize {
    // SAFETY: reading this register has no effect.
    unsafe { raw::read_ptx_sreg_laneid().run() as usize }
}

/// The number of the thread's warp in its block.
pub fn warp() -> usize {
    idx().rank_in(block_dim()) / 32
}

/// Proof of the thread's number along x in the whole grid. It cannot be made up, changed or handed
/// to another thread, so a [`Disjoint`](crate::Disjoint) can trust it.
#[derive(Clone, Copy, Debug)]
pub struct Index(usize, PhantomData<*const ()>);

impl Index {
    /// The number itself, for reading other slices.
    pub fn get(self) -> usize {
        self.0
    }
}

/// The thread's own [`Index`].
pub fn index() -> Index {
    Index(block_idx().x * block_dim().x + idx().x, PhantomData)
}

/// The same proof along x and y, for a [`Disjoint2d`](crate::Disjoint2d).
#[derive(Clone, Copy, Debug)]
pub struct Index2d(Index, usize);

impl Index2d {
    /// The thread's number along x.
    pub fn col(self) -> usize {
        self.0.get()
    }

    /// The thread's number along y.
    pub fn row(self) -> usize {
        self.1
    }
}

/// The thread's own [`Index2d`].
pub fn index_2d() -> Index2d {
    Index2d(index(), block_idx().y * block_dim().y + idx().y)
}

/// `first`, `first + step` and so on, below `end`: the places that a thread takes of those that
/// many share. Unlike `step_by`, it needs no division.
pub fn strided(first: usize, end: usize, step: usize) -> impl Iterator<Item = usize> {
    let mut next = first;
    // No slice is long enough for this to matter, and then the sum cannot wrap.
    let (end, step) = (end.min(isize::MAX as usize), step.min(isize::MAX as usize));
    core::iter::from_fn(move || {
        let now = next;
        (now < end).then(|| {
            next = now + step;
            now
        })
    })
}
