//! Atomics at each scope, the operations of a warp, and reductions and scans over each kind of
//! group.

use ox::atomic::{self, Atomic, Ordering::*};
use ox::float::F16;
use ox::prelude::*;

#[kernel(block = 64)]
fn atomics(ints: &[Atomic<i64>], floats: &[Atomic<f32, atomic::System>], half: &[Atomic<F16>]) {
    let (i, count) = (thread::index().get() as i64, shared!(u32));
    if thread::idx().x == 0 {
        count.set(0);
    }
    group::block().sync();
    count.atomic::<atomic::Block>().fetch_add(2, Relaxed);
    group::block().sync();
    ints[0].fetch_add(count.get().into(), Relaxed);
    ints[1].fetch_min(5 - i, AcqRel);
    ints[2].fetch_xor(1 << (i % 63), Release);
    let mut seen = ints[3].load(Acquire);
    while let Err(now) = ints[3].compare_exchange(seen, seen + i, SeqCst, Relaxed) {
        seen = now;
    }
    floats[0].fetch_add(0.5, Relaxed);
    floats[1].fetch_max(i as f32, Relaxed);
    half[0].fetch_add(F16::from_f32(1.0), Relaxed);
}

#[kernel(block = 64)]
fn lanes(mut out: Disjoint<[u64; 7]>) {
    let (i, warp, eight) = (thread::index(), group::warp(), group::tile::<8>());
    let n = i.get() as u64;
    out[i] = [
        warp.shuffle((n << 40, n as u8), 3).0,
        eight.shuffle_down(n, 2),
        eight.shuffle_xor(n, 1),
        eight.ballot(n.is_multiple_of(2)).into(),
        (warp.any(n == 40) as u64) << 1 | eight.all(n < 8) as u64,
        warp.sum(n as u32).into(),
        group::block().count(n.is_multiple_of(5)) as u64,
    ];
}

/// Joins runs of digits, so a scan that changed their order would show.
fn join((a, scale): (u32, u32), (b, more): (u32, u32)) -> (u32, u32) {
    (a.wrapping_mul(more).wrapping_add(b), scale.wrapping_mul(more))
}

fn digit(i: usize) -> (u32, u32) {
    (i as u32 * 7 % 11, 11)
}

fn both(group: impl Collective, i: usize) -> [u32; 2] {
    [group.reduce(i as u32, |a, b| a + b), group.scan(digit(i), join).0]
}

#[kernel]
fn in_blocks(mut out: Disjoint<[[u32; 2]; 3]>) {
    let i = thread::index();
    let n = i.get();
    // The lanes that have the same remainder form a group.
    let alike = group::tile::<16>().matching(n as u64 % 3);
    assert!(group::coalesced().size() >= 1);
    out[i] = [both(group::tile::<4>(), n), both(alike, n), both(group::block(), n)];
}

#[kernel(cluster = 2)]
fn in_clusters(mut out: Disjoint<[u32; 2]>) {
    out[thread::index()] = both(group::cluster(), thread::index().get());
}

#[kernel]
fn in_grid(sums: &[Slot<u32>], runs: &[Slot<(u32, u32)>], mut out: Disjoint<[u32; 2]>) {
    let (grid, i) = (group::grid(), thread::index());
    out[i] =
        [grid.reduce(sums, i.get() as u32, |a, b| a + b), grid.scan(runs, digit(i.get()), join).0];
}

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    let (mut ints, mut floats, mut half) = (device.zeros(4)?, device.zeros(2)?, device.zeros(1)?);
    device.run(Shape::blocks(2), atomics(&mut ints, &mut floats, &mut half))?;
    assert_eq!(ints.to_vec()?, [128 * 128, -122, 3, 127 * 64]);
    assert_eq!((floats.to_vec()?, half.to_vec()?[0].to_f32()), (vec![64.0, 127.0], 128.0));

    let mut out = device.zeros(64)?;
    device.run(Shape::blocks(1), lanes(&mut out))?;
    for (n, got) in (0u64..).zip(out.to_vec()?) {
        let (first, down) = (n / 32 * 32, if n % 8 < 6 { n + 2 } else { n });
        let votes = u64::from(n >= 32) << 1 | u64::from(n < 8);
        let sum = (first..first + 32).sum();
        assert_eq!(got, [(first + 3) << 40, down, n ^ 1, 0x55 << (n & 24), votes, sum, 13]);
    }

    // A block of 80 threads ends in half a warp.
    let (threads, shape) = (320, Shape::blocks(4).block(80));
    let wanted = |i: usize, group_of: fn(usize) -> usize| {
        let members = || (0..threads).filter(move |&k| group_of(k) == group_of(i));
        let run = members().take_while(|&k| k <= i).map(digit).reduce(join).unwrap();
        [members().sum::<usize>() as u32, run.0]
    };
    let mut out = device.zeros(threads)?;
    device.run(shape, in_blocks(&mut out))?;
    for (i, got) in out.to_vec()?.into_iter().enumerate() {
        assert_eq!(
            got,
            [wanted(i, |k| k / 4), wanted(i, |k| k / 16 * 3 + k % 3), wanted(i, |k| k / 80)]
        );
    }
    let mut out = device.zeros(threads)?;
    device.run(shape, in_clusters(&mut out))?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..threads).map(|i| wanted(i, |k| k / 160))));
    let (mut sums, mut runs) = (device.zeros(4)?, device.zeros(4)?);
    device.run(shape, in_grid(&mut sums, &mut runs, &mut out))?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..threads).map(|i| wanted(i, |_| 0))));
    println!("groups: right");
    Ok(())
}
