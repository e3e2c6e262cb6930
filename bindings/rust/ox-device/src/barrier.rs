//! Barriers for a part of a block, and mbarriers, at which arriving and waiting are two steps.
//!
//! An mbarrier's life cycle is in its type. [`barriers!`](crate::barriers) gives `Barriers<Unset>`,
//! which can only be initialised. `Barriers<Ready>` lends out its [`Barrier`]s, and retiring it
//! ends those loans.

use crate::group::{self, Group};
use crate::raw::{self, ClusterPtr, SharedPtr};
use crate::{Slot, unroll};
use core::marker::PhantomData;
use core::ops::Deref;

/// Waits until `threads`, a multiple of 32, have come to the barrier `id`, which is from 1 to 15.
#[track_caller]
pub fn sync(id: u32, threads: u32) {
    check(id, threads);
    // SAFETY: a barrier reaches no memory.
    unsafe { raw::barrier().barrier_id(id).number_of_threads(threads).run() }
}

/// Counts towards that barrier, but does not wait.
#[track_caller]
pub fn arrive(id: u32, threads: u32) {
    check(id, threads);
    // SAFETY: a barrier reaches no memory.
    unsafe { raw::barrier_arrive(threads).barrier_id(id).run() }
}

#[track_caller]
fn check(id: u32, threads: u32) {
    let valid = (1..16).contains(&id) && threads.is_multiple_of(32);
    assert!(valid, "a barrier has an id from 1 to 15, and a multiple of 32 threads");
}

/// The state of mbarriers that have not been initialised, or have been retired.
pub enum Unset {}

/// The state of mbarriers that can be used.
pub enum Ready {}

/// `N` mbarriers in shared memory. All threads of the block change their state together.
pub struct Barriers<State, const N: usize>(*const [Barrier; N], PhantomData<State>);

/// So many mbarriers, as [`Barriers<Unset, N>`](crate::barrier::Barriers).
#[macro_export]
macro_rules! barriers {
    ($count:expr) => {
        $crate::barrier::Barriers::<_, { $count }>::new(|| ())
    };
}

impl<State, const N: usize> Barriers<State, N> {
    /// Has the first thread do `work` on each, while no thread uses them.
    fn change<Next>(self, work: impl Fn(SharedPtr)) -> Barriers<Next, N> {
        group::block().sync();
        if group::block().rank() == 0 {
            for i in 0..N {
                unroll!();
                work(SharedPtr(self.0.cast::<Barrier>().wrapping_add(i).cast()));
            }
        }
        group::block().sync();
        Barriers(self.0, PhantomData)
    }
}

impl<const N: usize> Barriers<Unset, N> {
    #[doc(hidden)]
    pub fn new(site: impl Fn()) -> Self {
        Self(Slot::<[u64; N]>::shared::<8>(site).as_ptr().cast(), PhantomData)
    }

    /// Makes each complete a phase whenever it has had so many arrivals.
    #[track_caller]
    pub fn init(self, arrivals: u32) -> Barriers<Ready, N> {
        assert!((1..1 << 20).contains(&arrivals), "an mbarrier counts 1 to 1048575 arrivals");
        // SAFETY: the memory is this value's alone.
        self.change(|place| unsafe { raw::mbarrier_init(place, arrivals).run() })
    }

    /// The same for mbarriers that other blocks use too. The whole cluster must call it.
    #[track_caller]
    pub fn init_in_cluster(self, arrivals: u32) -> Barriers<Ready, N> {
        let ready = self.init(arrivals);
        // SAFETY: a fence only adds order.
        unsafe { raw::fence_mbarrier_init().run() };
        group::cluster().sync();
        ready
    }
}

impl<const N: usize> Barriers<Ready, N> {
    /// Ends their use, so that they can be initialised anew.
    pub fn retire(self) -> Barriers<Unset, N> {
        // SAFETY: they were initialised, and no thread has a loan of one.
        self.change(|place| unsafe { raw::mbarrier_inval(place).run() })
    }
}

impl<const N: usize> Deref for Barriers<Ready, N> {
    type Target = [Barrier; N];

    fn deref(&self) -> &[Barrier; N] {
        // SAFETY: shared memory lasts as long as the block.
        unsafe { &*self.0 }
    }
}

/// An initialised mbarrier.
#[repr(transparent)]
pub struct Barrier(core::cell::UnsafeCell<u64>);

/// An arrival, with which the thread can wait for the end of that phase.
pub struct Arrival<'a>(&'a Barrier, u64);

// SAFETY, in all of these: the mbarrier is initialised, and in this block's shared memory.
impl Barrier {
    /// Arrives, after all that the thread has written.
    pub fn arrive(&self) -> Arrival<'_> {
        Arrival(self, unsafe { raw::mbarrier_arrive(SharedPtr::of(self)).run() })
    }

    /// Arrives, and makes the phase also wait for copies of so many bytes. It needs sm_90.
    pub fn arrive_expecting(&self, bytes: usize) -> Arrival<'_> {
        let op = raw::mbarrier_arrive_expect_tx(SharedPtr::of(self), bytes as u32);
        Arrival(self, unsafe { op.run() })
    }

    /// Arrives at the same mbarrier of another block of the cluster.
    ///
    /// # Safety
    /// That block exists, has initialised it with `init_in_cluster`, and has not ended.
    pub unsafe fn arrive_at(&self, block_rank: usize) {
        unsafe {
            let remote: ClusterPtr = raw::mapa(SharedPtr::of(self), block_rank as u32).run();
            raw::mbarrier_arrive(remote).run()
        }
    }

    /// Waits for the end of a phase, counted from 0. Only whether the number is odd matters, so it
    /// must be the current phase or the one before. It needs sm_90.
    pub fn wait_phase(&self, phase: u32) {
        while !unsafe { raw::mbarrier_try_wait(SharedPtr::of(self), phase & 1).run() } {}
    }
}

impl Arrival<'_> {
    /// Whether the phase has ended.
    pub fn is_complete(&self) -> bool {
        // SAFETY: the state is from this mbarrier.
        unsafe { raw::mbarrier_test_wait(SharedPtr::of(self.0), self.1).run() }
    }

    /// Waits until it has.
    pub fn wait(self) {
        while !self.is_complete() {}
    }
}
