//! Static, dynamic and a cluster's shared memory, with barriers, mbarriers and fences.

use ox::atomic::{self, Atomic, Ordering};
use ox::prelude::*;

#[kernel(block = 64)]
fn reverse(mut data: Disjoint<u32>) {
    let (tile, t, i) = (shared!([u32; 64]), thread::idx().x, thread::index());
    tile[t].set(data[i]);
    group::block().sync();
    data[i] = tile[63 - t].get();
}

#[kernel]
fn rotate(mut data: Disjoint<u32>) {
    let (ring, t, i) = (ox::dynamic_shared::<u32>(), thread::idx().x, thread::index());
    ring[t].set(data[i]);
    ox::barrier::sync(1, ring.len() as u32);
    data[i] = ring[(t + 1) % ring.len()].get();
}

#[kernel(block = 64, cluster = 2)]
fn swap_blocks(mut data: Disjoint<u32>) {
    let (own, i) = (&shared!([u32; 64])[thread::idx().x], thread::index());
    own.set(data[i]);
    let other = 1 - group::cluster().block_rank();
    data[i] = group::cluster().share(|peers| peers.get(own, other).get());
}

/// A thread does other work between arriving and waiting.
#[kernel(block = 64)]
fn add_neighbour(mut data: Disjoint<u32>) {
    let (tile, t, i) = (shared!([u32; 64]), thread::idx().x, thread::index());
    let barriers = ox::barriers!(1).init(64);
    tile[t].set(data[i]);
    let arrival = barriers[0].arrive();
    data[i] *= 1000;
    arrival.wait();
    data[i] += tile[t ^ 33].get();
    barriers.retire();
}

/// The block that comes last adds up what all have written.
#[kernel(block = 1)]
fn last_adds(parts: &[Slot<u32>], done: &[Atomic<u32>]) {
    let block = thread::block_idx().x;
    parts[block].set(block as u32 + 1);
    atomic::fence::<atomic::Device>(Ordering::Release);
    if done[0].fetch_add(1, Ordering::Relaxed) as usize == parts.len() - 1 {
        atomic::fence::<atomic::Device>(Ordering::Acquire);
        done[1].store(parts.iter().map(Slot::get).sum(), Ordering::Relaxed);
    }
}

fn main() -> ox::Result<()> {
    let (device, shape) = (Device::new()?, Shape::blocks(4).block(64));
    let fresh = || device.upload(&Vec::from_iter(0..256));
    let check = |data: Buffer<u32>, wanted: fn(u32) -> u32| {
        data.to_vec().map(|got| assert_eq!(got, Vec::from_iter((0..256).map(wanted))))
    };
    let [mut a, mut b, mut c, mut d] = [fresh()?, fresh()?, fresh()?, fresh()?];
    device.run(shape, reverse(&mut a))?;
    check(a, |i| i ^ 63)?;
    device.run(shape.shared(64 * 4), rotate(&mut b))?;
    check(b, |i| i / 64 * 64 + (i + 1) % 64)?;
    device.run(shape, swap_blocks(&mut c))?;
    check(c, |i| i ^ 64)?;
    device.run(shape, add_neighbour(&mut d))?;
    check(d, |i| 1000 * i + (i ^ 33))?;

    let (mut parts, mut done) = (device.zeros(20)?, device.zeros(2)?);
    device.run(Shape::blocks(20), last_adds(&mut parts, &mut done))?;
    assert_eq!(done.to_vec()?, [20, 210]);
    println!("shared: right");
    Ok(())
}
