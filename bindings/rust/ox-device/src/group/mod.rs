//! Groups of threads that wait for each other and combine their values.
//!
//! All threads of a group must make the same calls on it, in the same order. If they do not, a GPU
//! may hang or give wrong values, and the CPU reports it.

mod blocks;
mod lanes;

use crate::Plain;
pub use blocks::{Block, Cluster, Grid, Peers, block, cluster, grid};
pub use lanes::{Coalesced, Lanes, Tile, coalesced, tile, warp};

/// What all groups can do.
pub trait Group: Copy {
    /// The number of threads.
    fn size(self) -> usize;
    /// This thread's number among them.
    fn rank(self) -> usize;
    /// Waits for all of them, and makes what each has written visible to the others.
    fn sync(self);
}

/// Reductions and scans. The order in which values are combined depends only on the group's shape.
pub trait Collective: Group {
    /// Gives each thread the combination of all values. `op` must be associative and commutative.
    fn reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T;
    /// Gives each thread the combination of the values up to its own. `op` must be associative.
    fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T;
}
