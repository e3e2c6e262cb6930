//! Each line with a comment must give an error that holds the comment's text, and no other line
//! may.
#![allow(unused)]

use ox::barrier::{Barriers, Ready};
use ox::prelude::*;
use std::cell::Cell;
use std::rc::Rc;

#[kernel]
fn copy(from: &[f32], mut to: Disjoint<f32>) {}

#[kernel]
fn apply(f: impl Fn() -> u32) {}

#[kernel]
fn matrix(to: Disjoint2d<f32>) {}

#[kernel]
unsafe fn raw(to: *mut f32) {}

// ---- An index is the thread's own ----

fn by_a_number(mut out: Disjoint<u32>) {
    out[0] = 1; // mismatched types
}

fn by_another_shape(mut out: Disjoint<u32>) {
    out.get_mut(thread::index_2d()); // mismatched types
}

fn forged() -> thread::Index {
    thread::Index(0, std::marker::PhantomData) // is private
}

fn changed(mut index: thread::Index) {
    index.0 += 1; // is private
}

fn shuffled() {
    group::warp().shuffle(thread::index(), 0); // not all bytes are a valid
}

static KEPT: Option<thread::Index> = None; // cannot be shared between threads

#[kernel]
fn from_the_host(index: thread::Index) {} // cannot be sent between threads

fn twice(mut out: Disjoint<u32>) {
    let first = out.get_mut(thread::index());
    out.iter_mut(); // as mutable more than once
    drop(first);
}

fn two_tiles(mut out: Disjoint2d<u32, 2, 2>) {
    let first = out.tile_mut(thread::index_2d());
    out.tile_mut(thread::index_2d()); // as mutable more than once
    drop(first);
}

#[kernel]
fn whole_slice(all: &mut [f32]) {} // a kernel cannot take

fn through_a_tile(from: &[f32]) {
    ox::matrix::Matrix::new(from, 8, 8).tile::<2, 2>(0, 0)[(0, 0)] = 1.0; // cannot assign
}

// ---- No race or copy can make a bad value ----

fn racy_bool() {
    shared!(bool); // trait bounds were not satisfied
}

#[derive(Clone, Copy, Data, Plain)] // not all bytes are a valid
struct Flagged(u8, bool);

#[derive(Clone, Copy, Data, Plain)]
enum Choice {} // none is `Plain`

#[derive(Clone, Copy, Data)] // cannot be copied between the host and the device
struct Named(&'static str);

fn pointers(device: &Device) {
    device.upload(&["text"]); // cannot be copied between the host and the device
}

fn zero_enum(device: &Device) {
    device.zeros::<std::num::NonZeroU8>(1); // not all bytes are a valid
}

// ---- Life cycles ----

fn before_init() {
    ox::barriers!(1)[0].arrive(); // cannot index
}

fn init_twice() {
    ox::barriers!(1).init(1).init(1); // no method named `init`
}

fn after_retiring(barriers: Barriers<Ready, 1>) {
    let arrival = barriers[0].arrive();
    barriers.retire(); // cannot move out of `barriers`
    arrival.wait();
}

fn after_sharing(own: &Slot<u32>) {
    group::cluster().share(|peers| peers.get(own, 1)); // lifetime may not live long enough
}

// ---- Launches are typed ----

fn wrong_element(a: &Buffer<u32>, mut b: Buffer<f32>) {
    copy(a, &mut b); // is the wrong argument
}

fn not_mutable(a: &Buffer<f32>, b: &Buffer<f32>) {
    copy(a, b); // is the wrong argument
}

fn host_slice(mut b: Buffer<f32>) {
    copy(&[1.0f32][..], &mut b); // is the wrong argument
}

fn no_width(mut b: Buffer<f32>) {
    matrix(&mut b); // is the wrong argument
}

fn too_few(a: &Buffer<f32>) {
    copy(a); // takes 2 arguments
}

fn aliased(mut a: Buffer<f32>) {
    copy(&a, &mut a); // also borrowed as immutable
}

fn other_kernel(launch: Launch<matrix>, a: &Buffer<f32>, mut b: Buffer<f32>) {
    launch.run(copy(a, &mut b)); // mismatched types
}

fn not_said_unsafe(mut a: Buffer<f32>) {
    raw(&mut a); // requires unsafe
}

fn owning_closure(list: Vec<u32>) {
    apply(move || list[0]); // Copy
}

fn unsynchronised_closure(cell: &Cell<u32>) {
    apply(|| cell.replace(1)); // cannot be shared between threads
}

// ---- Nothing is freed in flight ----

async fn freed(stream: &ox::Stream, a: Buffer<f32>, mut b: Buffer<f32>) {
    let pending = stream.start(Shape::threads(1), copy(&a, &mut b)).unwrap();
    drop(a); // cannot move out of `a`
    pending.await;
}

async fn read_early(stream: &ox::Stream, a: Buffer<f32>, mut b: Buffer<f32>) {
    let pending = stream.start(Shape::threads(1), copy(&a, &mut b)).unwrap();
    b.to_vec(); // also borrowed as mutable
    pending.await;
}

fn queued_borrow(stream: &ox::Stream, local: u32) {
    stream.queue(Shape::threads(1), apply(|| local)); // may outlive the current function
}

fn tensor_outlives(device: &Device, a: Buffer<f32>) {
    let tensor = ox::Tensor::<[f32; 4]>::new(device, &a, &[4], ox::tma::Swizzle::None);
    drop(a); // cannot move out of `a`
    drop(tensor);
}

// ---- The attributes ----

#[kernel]
fn returns() -> u32 {} // a kernel returns nothing

#[kernel]
fn host_code(f: fn() -> u32) {} // mean nothing on the device

#[kernel(blocks = 2)] // expected `fuse`, or a value for
fn misspelt() {}

#[ox::device]
extern "C" fn by_value(pair: [f32; 2]) {} // cannot cross between Rust and C++

fn main() {}
