//! Groups of whole blocks, whose threads exchange values through memory.

use super::lanes::{scan_lanes, shuffle};
use super::{Collective, Group, warp};
use crate::raw::{self, ShflKind};
use crate::{Plain, Slot, shared, thread};
use core::marker::PhantomData;

// ---- Blocks ----

/// The threads of a block.
#[derive(Clone, Copy)]
pub struct Block(PhantomData<*const ()>);

/// The thread's block.
pub fn block() -> Block {
    Block(PhantomData)
}

impl Block {
    /// Waits as [`sync`](Group::sync) does, and counts the threads that pass true.
    pub fn count(self, vote: bool) -> usize {
        let barrier = raw::barrier().reduction_op(raw::Reduction::Popc);
        // SAFETY: a barrier reaches no memory.
        unsafe { barrier.reduction_predicate(vote.into()).run::<u32>() as usize }
    }

    /// Scans each warp, of which the last may be short. Says whether the thread is last in its
    /// warp.
    fn scan_warps<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> (T, bool) {
        let (lane, left) = (self.rank() % 32, self.size() - thread::warp() * 32);
        let lanes = if self.size().is_multiple_of(32) { 32 } else { left.min(32) };
        let below = |value, by| shuffle(value, u32::MAX >> (32 - lanes), by, 0, || ShflKind::Up);
        (scan_lanes(value, (lane, 32), below, op), lane + 1 == lanes)
    }

    /// One thread of each warp gives a value, and all threads may `read` those.
    fn exchange<T: Plain>(self, value: T, gives: bool, read: impl FnOnce(&[Slot<T>]) -> T) -> T {
        let parts = shared!([T; 32], align = 16);
        if gives {
            parts[thread::warp() % 32].set(value);
        }
        self.sync();
        let result = read(&parts[..self.size().div_ceil(32).min(32)]);
        self.sync();
        result
    }
}

impl Group for Block {
    fn size(self) -> usize {
        thread::block_dim().volume()
    }

    fn rank(self) -> usize {
        thread::idx().rank_in(thread::block_dim())
    }

    fn sync(self) {
        // SAFETY: a barrier reaches no memory.
        unsafe { raw::barrier0().run() }
    }
}

/// Combines the parts from the first to the one before `end`.
fn total<T: Plain>(end: usize, part: impl Fn(usize) -> T, op: impl Fn(T, T) -> T) -> T {
    (1..end).fold(part(0), |sum, i| op(sum, part(i)))
}

impl Collective for Block {
    fn reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let (value, gives) = if self.size().is_multiple_of(32) {
            (warp().reduce(value, &op), self.rank().is_multiple_of(32))
        } else {
            self.scan_warps(value, &op)
        };
        self.exchange(value, gives, |parts| total(parts.len(), |i| parts[i].get(), &op))
    }

    fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let (value, gives) = self.scan_warps(value, &op);
        // All threads read all parts, so that the loop has a constant length.
        let before = |value, (i, part): (usize, &Slot<T>)| {
            let part = part.get();
            if i < thread::warp() { op(part, value) } else { value }
        };
        self.exchange(value, gives, |parts| parts.iter().enumerate().rev().fold(value, before))
    }
}

// ---- Clusters and the grid ----

/// Scans or reduces several blocks. Each leaves its total in `part` of its own number, `own`.
fn across<'a, T: Plain>(
    group: impl Group,
    part: impl Fn(usize) -> &'a Slot<T>,
    (own, scans): (usize, bool),
    value: T,
    op: impl Fn(T, T) -> T,
) -> T {
    let value = block().scan(value, &op);
    // A block may only be reached once it has started.
    group.sync();
    if block().rank() + 1 == block().size() {
        part(own).set(value);
    }
    group.sync();
    let result = match (scans, own) {
        (false, _) => total(group.size() / block().size(), |i| part(i).get(), &op),
        (true, 0) => value,
        (true, _) => op(total(own, |i| part(i).get(), &op), value),
    };
    group.sync();
    result
}

/// The threads of a cluster of blocks. It needs sm_90.
#[derive(Clone, Copy)]
pub struct Cluster(PhantomData<*const ()>);

/// The thread's cluster.
pub fn cluster() -> Cluster {
    Cluster(PhantomData)
}

impl Cluster {
    /// The number of blocks.
    pub fn blocks(self) -> usize {
        // SAFETY: reading this register has no effect.
        unsafe { raw::read_ptx_sreg_cluster_nctarank().run() as usize }
    }

    /// The number of this block among them.
    pub fn block_rank(self) -> usize {
        // SAFETY: reading this register has no effect.
        unsafe { raw::read_ptx_sreg_cluster_ctarank().run() as usize }
    }

    /// Lets `work` reach the shared memory of the other blocks. The cluster synchronises before and
    /// after it, so each block has started, and none has ended.
    pub fn share<R>(self, work: impl FnOnce(&Peers) -> R) -> R {
        self.sync();
        let result = work(&Peers(self));
        self.sync();
        result
    }

    fn combine<T: Plain>(self, scans: bool, value: T, op: impl Fn(T, T) -> T) -> T {
        let (peers, part) = (Peers(self), shared!(T));
        across(self, |rank| peers.get(part, rank), (self.block_rank(), scans), value, op)
    }
}

/// The blocks of a cluster, while all of them run.
pub struct Peers(Cluster);

impl Peers {
    /// The slot that the block of this rank has where this block has `own`.
    #[track_caller]
    pub fn get<T: Plain>(&self, own: &Slot<T>, rank: usize) -> &Slot<T> {
        let place = own.as_ptr().cast_const();
        // SAFETY: all blocks lay their shared memory out alike, and that block is running.
        unsafe {
            let is_shared = raw::isspacep(place.cast(), raw::StateSpace::Shared).run();
            assert!(is_shared, "the slot is not in this block's shared memory");
            assert!(rank < self.0.blocks(), "the cluster has no block of this rank");
            &*raw::mapa(place, rank as u32).run::<*const Slot<T>>()
        }
    }
}

impl Group for Cluster {
    fn size(self) -> usize {
        self.blocks() * block().size()
    }

    fn rank(self) -> usize {
        self.block_rank() * block().size() + block().rank()
    }

    fn sync(self) {
        // SAFETY: a barrier reaches no memory.
        unsafe {
            raw::cluster_arrive().run();
            raw::cluster_wait().run();
        }
    }
}

impl Collective for Cluster {
    fn reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.combine(false, value, op)
    }

    fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.combine(true, value, op)
    }
}

/// All threads of a launch. A kernel that makes them wait is launched as cooperative.
#[derive(Clone, Copy)]
pub struct Grid(PhantomData<*const ()>);

/// The thread's grid.
pub fn grid() -> Grid {
    Grid(PhantomData)
}

impl Grid {
    /// The number of this block in the grid.
    pub fn block_rank(self) -> usize {
        thread::block_idx().rank_in(thread::grid_dim())
    }

    /// As [`Collective::reduce`], through `scratch`, which has a slot for each block.
    pub fn reduce<T: Plain>(self, scratch: &[Slot<T>], value: T, op: impl Fn(T, T) -> T) -> T {
        across(self, |i| &scratch[i], (self.block_rank(), false), value, op)
    }

    /// As [`Collective::scan`], through `scratch`, which has a slot for each block.
    pub fn scan<T: Plain>(self, scratch: &[Slot<T>], value: T, op: impl Fn(T, T) -> T) -> T {
        across(self, |i| &scratch[i], (self.block_rank(), true), value, op)
    }
}

impl Group for Grid {
    fn size(self) -> usize {
        thread::grid_dim().volume() * block().size()
    }

    fn rank(self) -> usize {
        self.block_rank() * block().size() + block().rank()
    }

    fn sync(self) {
        // SAFETY: the host sees this op, and launches all blocks at once or not at all.
        unsafe { raw::grid_sync().run() }
    }
}
