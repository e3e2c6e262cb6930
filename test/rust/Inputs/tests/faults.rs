//! What a test finds in a kernel without a GPU, and what a launch refuses.

use ox::matrix::Matrix;
use ox::prelude::*;

#[kernel(block = 64)]
fn faulty(fault: u32, out: &[Slot<u32>]) {
    let (tile, t) = (shared!([u32; 64]), thread::idx().x);
    match fault {
        0 => out[0].set(t as u32), // global race
        1 => {
            tile[t].set(t as u32);
            out[t].set(tile[63 - t].get()); // shared race
        }
        2 => out[t].set(tile[t].get() / 3), // never written
        3 => unsafe { *out.as_ptr().cast::<u32>().cast_mut().add(t + 1) = 1 }, // past the end
        4 if t < 32 => group::block().sync(), // half a barrier
        4 => ox::barrier::sync(1, 64),
        5 => out[t].set(t as u32 - 1), // overflow
        6 => drop(Matrix::new(out, 8, 8).tile::<2, 5>(0, 4)), // crosses a row
        7 => drop(Matrix::new(out, 8, 8).tile::<2, 2>(usize::MAX, 0)), // wraps
        8 => Matrix::new(out, 8, 8).tile::<2, 2>(0, 0)[(0, t)].set(0), // leaves its tile
        9 => drop(Matrix::new(out, 5, 13)), // too few
        10 => drop(Matrix::new(out, 1 << 32, 1 << 32)), // too large
        _ => out[t].set(1),
    }
}

#[test]
fn each_fault_is_found_at_its_line() -> ox::Result<()> {
    let device = Device::new()?;
    let mut out = device.zeros(64)?;
    let faults = [
        ("global race", "data race in global memory"),
        ("shared race", "data race in shared memory"),
        ("never written", "uninitialised shared memory"),
        ("past the end", "out-of-bounds write"),
        ("half a barrier", "barrier"),
        ("overflow", "attempt to subtract with overflow"),
        ("crosses a row", "the tile does not lie within its matrix"),
        ("wraps", "the tile does not lie within its matrix"),
        ("leaves its tile", "the len is 2 but the index is 2"),
        ("too few", "no matrix of this height and width"),
        ("too large", "no matrix of this height and width"),
    ];
    for (fault, (comment, message)) in (0..).zip(faults) {
        let error =
            device.run(Shape::blocks(1), faulty(fault, &mut out)).expect_err(comment).to_string();
        let line =
            1 + include_str!("faults.rs").lines().position(|line| line.ends_with(comment)).unwrap();
        assert!(
            error.contains(message) && error.contains(&format!("faults.rs:{line}:")),
            "{error}"
        );
    }
    device.run(Shape::blocks(1), faulty(99, &mut out))?;
    assert_eq!(out.to_vec()?, [1; 64]);
    Ok(())
}

#[kernel(cluster = 2)]
fn plane(_: Disjoint2d<u8>) {}

#[kernel]
fn line(_: Disjoint2d<u8>, _: Disjoint<u8>) {}

#[kernel]
fn waits() {
    group::grid().sync();
}

#[track_caller]
fn refused<T>(result: ox::Result<T>, message: &str) {
    let error = result.err().expect("an error").to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn bad_shapes_are_refused() -> ox::Result<()> {
    let device = Device::new()?;
    refused(
        Launch::<faulty>::new(&device, Shape::blocks(1).block(32)),
        "requires a block of 64,1,1",
    );
    refused(Launch::<faulty>::new(&device, Shape::blocks(-1)), "the grid's size in x");
    refused(Launch::<faulty>::new(&device, Shape::blocks(1).shared(1 << 20)), "shared memory");
    refused(Launch::<plane>::new(&device, Shape::blocks(3)), "not a multiple of the cluster's");
    refused(
        Launch::<plane>::new(&device, Shape::blocks((2, 2, 2))),
        "more than one thread along z",
    );
    refused(Launch::<line>::new(&device, Shape::threads((4, 4))), "more than one thread along y");
    refused(Launch::<line>::new(&device, Shape::blocks(1).block(0)), "a size of 0");
    refused(device.run(Shape::blocks(1 << 20), waits()), "a cooperative launch needs all");
    Launch::<plane>::new(&device, Shape::threads((1, 100))).map(drop)
}

#[test]
fn bad_buffers_are_refused() -> ox::Result<()> {
    let (device, other) = (Device::new()?, Device::new()?);
    let (mut theirs, mut empty) = (other.zeros::<u32>(64)?, device.zeros::<u32>(0)?);
    refused(device.run(Shape::blocks(1), faulty(99, &mut theirs)), "another `Device`");
    refused(device.run(Shape::blocks(1), faulty(99, &mut empty)), "the len is 0");
    refused(
        other.stream()?.copy(&mut theirs, &other.upload(&[1])?),
        "cannot copy 1 elements to 64",
    );
    refused(theirs.on_host(), "only a pinned or a managed buffer");
    refused(device.zeros::<u64>(usize::MAX), "too large");
    refused(Device::open("tpu"), "tpu");
    device.run(Shape::threads(0), faulty(99, &mut empty))
}

#[test]
#[should_panic = "runs only in a kernel"]
fn the_host_has_no_index() {
    thread::index();
}
