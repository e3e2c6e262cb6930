//! Groups within one warp, whose threads exchange values through their registers.

use super::{Collective, Group};
use crate::raw::{self, MatchSyncKind, ShflKind, VoteSyncKind};
use crate::slot::frozen;
use crate::{Plain, thread, unroll};
use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// What threads of one warp can do in their registers.
pub trait Lanes: Group {
    /// A bit for each lane of the warp that is in the group.
    fn mask(self) -> u32;
    /// The value of the thread with this rank.
    fn shuffle<T: Plain>(self, value: T, rank: usize) -> T;

    /// The bits of [`mask`](Self::mask) for the threads that pass true.
    fn ballot(self, vote: bool) -> u32 {
        // SAFETY, here and below: the thread's own lane is in the mask.
        unsafe { raw::vote_sync(self.mask(), vote, VoteSyncKind::Ballot).run() }
    }

    /// Whether any thread passes true.
    fn any(self, vote: bool) -> bool {
        unsafe { raw::vote_sync(self.mask(), vote, VoteSyncKind::Any).run() }
    }

    /// Whether all threads pass true.
    fn all(self, vote: bool) -> bool {
        unsafe { raw::vote_sync(self.mask(), vote, VoteSyncKind::All).run() }
    }

    /// The threads that pass the same key as this one.
    fn matching(self, key: u64) -> Coalesced {
        let mask = unsafe { raw::match_sync(self.mask(), key, MatchSyncKind::Any).run() };
        Coalesced(mask, PhantomData)
    }

    /// The wrapping sum of all values, in one instruction.
    fn sum(self, value: u32) -> u32 {
        unsafe { raw::redux_sync(value, self.mask(), raw::ReduxKind::Add).run() }
    }
}

/// Shuffles a value word by word, with `kind` as a constant.
pub fn shuffle<T: Plain>(
    value: T,
    mask: u32,
    lane: usize,
    clamp: u32,
    kind: impl Fn() -> ShflKind,
) -> T {
    #[repr(C, align(4))]
    struct Words<T>(MaybeUninit<T>);
    let mut words = Words(MaybeUninit::new(value));
    for i in 0..size_of::<Words<T>>() / 4 {
        unroll!();
        // SAFETY: the word lies in `words`, and the thread's own lane is in the mask.
        unsafe {
            let word = (&raw mut words).cast::<MaybeUninit<u32>>().add(i);
            *word = raw::shfl_sync(mask, *word, lane as u32, clamp, kind()).run();
        }
    }
    frozen(words.0)
}

/// Scans lanes that lie side by side. `below` gives the value that lies so many ranks lower.
pub fn scan_lanes<T: Plain>(
    mut value: T,
    (rank, size): (usize, usize),
    below: impl Fn(T, usize) -> T,
    op: impl Fn(T, T) -> T,
) -> T {
    for power in 0..size.ilog2() {
        unroll!();
        let lower = below(value, 1 << power);
        if rank >= 1 << power {
            value = op(lower, value);
        }
    }
    value
}

/// `N` neighbouring lanes of a warp, where `N` is a power of two.
#[derive(Clone, Copy)]
pub struct Tile<const N: usize>(PhantomData<*const ()>);

/// The thread's whole warp. All 32 lanes must exist.
pub fn warp() -> Tile<32> {
    tile()
}

/// The thread's tile. The size of the block must be a multiple of `N`.
pub fn tile<const N: usize>() -> Tile<N> {
    const { assert!(N.is_power_of_two() && N <= 32, "a tile has 1, 2, 4, 8, 16 or 32 threads") };
    Tile(PhantomData)
}

impl<const N: usize> Tile<N> {
    /// Tells a shuffle which bits of a lane's number are the same in the whole tile.
    const SEGMENT: u32 = (32 - N as u32) << 8;

    /// The value of the thread `distance` ranks lower, or the thread's own if there is none.
    pub fn shuffle_up<T: Plain>(self, value: T, distance: usize) -> T {
        shuffle(value, self.mask(), distance, Self::SEGMENT, || ShflKind::Up)
    }

    /// The value of the thread `distance` ranks higher, or the thread's own if there is none.
    pub fn shuffle_down<T: Plain>(self, value: T, distance: usize) -> T {
        shuffle(value, self.mask(), distance, Self::SEGMENT | 31, || ShflKind::Down)
    }

    /// The value of the thread whose rank differs in these bits.
    pub fn shuffle_xor<T: Plain>(self, value: T, bits: usize) -> T {
        shuffle(value, self.mask(), bits % N, Self::SEGMENT | 31, || ShflKind::Bfly)
    }
}

impl<const N: usize> Group for Tile<N> {
    fn size(self) -> usize {
        N
    }

    fn rank(self) -> usize {
        thread::lane() % N
    }

    fn sync(self) {
        Coalesced(self.mask(), PhantomData).sync();
    }
}

impl<const N: usize> Lanes for Tile<N> {
    fn mask(self) -> u32 {
        (u32::MAX >> (32 - N)) << (thread::lane() & (32 - N))
    }

    fn shuffle<T: Plain>(self, value: T, rank: usize) -> T {
        shuffle(value, self.mask(), rank, Self::SEGMENT | 31, || ShflKind::Idx)
    }
}

impl<const N: usize> Collective for Tile<N> {
    fn reduce<T: Plain>(self, mut value: T, op: impl Fn(T, T) -> T) -> T {
        for power in 1..N.ilog2() + 1 {
            unroll!();
            value = op(value, self.shuffle_xor(value, N >> power));
        }
        value
    }

    fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        scan_lanes(value, (self.rank(), N), |value, by| self.shuffle_up(value, by), op)
    }
}

/// Any lanes of a warp.
#[derive(Clone, Copy)]
pub struct Coalesced(u32, PhantomData<*const ()>);

/// The lanes that happen to run this call together.
pub fn coalesced() -> Coalesced {
    // SAFETY: this only reads the mask.
    Coalesced(unsafe { raw::activemask().run() }, PhantomData)
}

impl Group for Coalesced {
    fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    fn rank(self) -> usize {
        (self.0 & !(u32::MAX << thread::lane())).count_ones() as usize
    }

    fn sync(self) {
        // SAFETY: the thread's own lane is in the mask.
        unsafe { raw::bar_warp_sync(self.0).run() }
    }
}

impl Lanes for Coalesced {
    fn mask(self) -> u32 {
        self.0
    }

    fn shuffle<T: Plain>(self, value: T, rank: usize) -> T {
        // The highest lane that has no more than `rank` members below it.
        let mut lane = 0;
        for power in 1..6 {
            unroll!();
            let higher = lane + (32 >> power);
            if (self.0 << (32 - higher)).count_ones() as usize <= rank {
                lane = higher;
            }
        }
        shuffle(value, self.0, lane, 31, || ShflKind::Idx)
    }
}

impl Collective for Coalesced {
    fn reduce<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        self.shuffle(self.scan(value, op), self.size() - 1)
    }

    fn scan<T: Plain>(self, value: T, op: impl Fn(T, T) -> T) -> T {
        let rank = self.rank();
        scan_lanes(value, (rank, 32), |value, by| self.shuffle(value, rank.saturating_sub(by)), op)
    }
}
