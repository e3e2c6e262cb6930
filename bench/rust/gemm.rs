//! C = A B^T in bf16 on Hopper, with f32 sums. It is `examples/gemm_bf16.oxir` in Rust.
//!
//! A cluster of two blocks makes one tile of 256 by 256 after another, 128 rows to a block. In each
//! block, one thread fills a ring of four stages by TMA, and two warpgroups multiply 64 rows each.
//! The two blocks need the same columns of B, so each fetches half of them and multicasts it.

use ox::barrier::{self, Barrier};
use ox::float::{Bf16, Bf16x2};
use ox::prelude::*;
use ox::raw::{self, Action};
use ox::tma::{self, Swizzle, TensorMap};
use ox::wgmma::{self, Descriptor, Sums};
use ox::{Slot, mma};

/// Rows of 64 numbers. Swizzling puts the 16-byte piece `p` of row `r` at `p ^ (r % 8)`.
pub type Rows<const N: usize> = [[Bf16; 64]; N];

/// 128 rows of A, and then 256 rows of B.
type Stage = [Rows<128>; 3];
const STAGES: u32 = 4;

/// The stages, and then four boxes of 64 rows through which the results leave.
#[derive(Clone, Copy, Data, Plain)]
#[repr(C, align(1024))]
pub struct Memory([Rows<64>; 28]);

/// `step` counts the stages that have gone through the ring.
#[derive(Clone, Copy)]
struct Ring<'a> {
    boxes: &'a [Slot<Rows<64>>; 28],
    /// Counts the bytes that arrive in a stage.
    full: &'a [Barrier; 4],
    /// Counts the four warpgroups of the cluster that must finish with it.
    empty: &'a [Barrier; 4],
}

impl<'a> Ring<'a> {
    fn stage(self, step: u32) -> &'a Slot<Stage> {
        Slot::cast(&self.boxes[(step % STAGES * 6) as usize..])
    }

    /// A warpgroup has finished with a stage: its first two threads each tell one block.
    unsafe fn release(self, step: u32, thread: u32) {
        if thread < 2 {
            unsafe { self.empty[(step % STAGES) as usize].arrive_at(thread as usize) };
        }
    }
}

/// The first row and column of this block's half of each tile that its cluster makes. Tiles run
/// down bands of eight rows, so those in progress at one time share their inputs in the L2 cache.
fn corners(m: u32, n: u32) -> impl Iterator<Item = (i32, i32)> {
    let (rows, cols) = (m.div_ceil(256), n.div_ceil(256));
    let (first, clusters) = (thread::cluster_idx().x as u32, thread::clusters().x as u32);
    let tiles = std::iter::successors(Some(first), move |tile| Some(tile + clusters));
    tiles.take_while(move |&tile| tile < rows * cols).map(move |tile| {
        let band_tiles = (8 * cols).max(1);
        let (top, within) = (tile / band_tiles * 8, tile % band_tiles);
        let height = (rows - top).clamp(1, 8);
        let row = (top + within % height) * 256 + group::cluster().block_rank() as u32 * 128;
        (row as i32, (within / height * 256) as i32)
    })
}

type Map<const ROWS: usize> = TensorMap<Rows<ROWS>>;

unsafe fn produce(ring: Ring, a: &Map<128>, b: &Map<128>, [m, n, k]: [u32; 3]) {
    let (block, mut step) = (group::cluster().block_rank() % 2, 0);
    for (top, left) in corners(m, n) {
        for depth in 0..k.div_ceil(64) as i32 {
            let (slot, stage) = ((step % STAGES) as usize, ring.stage(step));
            ring.empty[slot].wait_phase(step / STAGES + 1);
            let full = &ring.full[slot];
            full.arrive_expecting(size_of::<Stage>());
            unsafe {
                a.load([64 * depth, top], &stage[0], full);
                b.multicast([64 * depth, left + 128 * block as i32], &stage[1 + block], full, 0b11);
            }
            step += 1;
        }
    }
}

/// Sums one tile over all of k. The products of a stage run while the warpgroup gives back the
/// stage before, and waits for the one after.
unsafe fn multiply(ring: Ring, step: &mut u32, half: u32, thread: u32, k: u32) -> [f32; 128] {
    let (mut sums, mut depth) = (Sums::<Bf16, 128>::default(), 0);
    unsafe {
        loop {
            let stage = ring.stage(*step);
            let a = Descriptor::new(&stage[0], Swizzle::Bytes128).advance(half as usize * 8192);
            let b = Descriptor::new(&stage[1], Swizzle::Bytes128);
            ring.full[(*step % STAGES) as usize].wait_phase(*step / STAGES);
            wgmma::fence();
            for slice in 0..4 {
                unroll!();
                sums.multiply(a.advance(32 * slice), b.advance(32 * slice), depth > 0 || slice > 0);
            }
            wgmma::commit();
            wgmma::wait::<1>();
            if depth > 0 {
                ring.release(*step - 1, thread);
            }
            (*step, depth) = (*step + 1, depth + 64);
            if depth >= k {
                break;
            }
        }
        wgmma::wait::<0>();
        ring.release(*step - 1, thread);
    }
    sums.into_array()
}

unsafe fn consume(ring: Ring, c: &Map<64>, half: u32, [m, n, k]: [u32; 3]) {
    let (thread, mut step) = (thread::idx().x as u32 % 128, 0);
    // One `stmatrix` writes 16 by 16 results of a warp. A lane names a row, in the left or right
    // half.
    let (row, side) = ((thread / 32 * 16 + thread % 16) as usize, (thread % 32 / 16) as usize);
    for (top, left) in corners(m, n) {
        let sums = unsafe { multiply(ring, &mut step, half, thread, k) };
        for part in 0..4 {
            unroll!();
            let out = &ring.boxes[24 + 2 * half as usize + part % 2];
            tma::wait_read::<1>(); // the copy before last must have left this box
            barrier::sync(1 + half, 128);
            for square in 0..4 {
                unroll!();
                let pair = |i: usize| {
                    Bf16x2::from_f32([0, 1].map(|j| sums[32 * part + 8 * square + 2 * i + j]))
                };
                let words = [pair(0), pair(1), pair(2), pair(3)].map(Bf16x2::to_bits);
                unsafe {
                    mma::store::<4, false>(&out[row][8 * ((2 * square + side) ^ (row % 8))], words)
                };
            }
            tma::fence();
            barrier::sync(1 + half, 128);
            if thread == 0 {
                unsafe { c.store([left + 64 * part as i32, top + 64 * half as i32], out) };
            }
            tma::commit();
        }
    }
    tma::wait_read::<0>();
}

/// # Safety
/// The launch has `size_of::<Memory>()` bytes of dynamic shared memory, the tensors have the
/// swizzle of 128 bytes, `c` may be stored to, and `k` is not 0.
#[kernel(block = 384, cluster = 2, min_blocks = 1)]
pub unsafe fn gemm_bf16(a: &Map<128>, b: &Map<128>, c: &Map<64>, m: u32, n: u32, k: u32) {
    let boxes = unsafe { &*ox::dynamic_shared::<Memory>().as_ptr().cast() };
    let (full, empty) = (ox::barriers!(4).init(1), ox::barriers!(4).init_in_cluster(4));
    let ring = Ring { boxes, full: &full, empty: &empty };
    // The shuffle shows ptxas that a warp agrees on its role, so it can use uniform registers.
    let role = group::warp().shuffle(thread::idx().x as u32 / 128, 0);
    unsafe {
        if role == 0 {
            raw::setmaxregister(40, Action::Decrease).run();
            if thread::idx().x == 0 {
                produce(ring, a, b, [m, n, k]);
            }
        } else {
            raw::setmaxregister(232, Action::Increase).run();
            consume(ring, c, (role - 1) % 2, [m, n, k]);
        }
    }
    // Neither block may leave while the other can still reach its barriers.
    group::cluster().sync();
}
