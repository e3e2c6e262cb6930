//! Each value of CASE picks one mistake, which is found only when the device code is built.
#![allow(dead_code)]

use ox::prelude::*;
use ox::raw;

unsafe extern "C" {
    safe fn getpid() -> i32;
}

const CASE: u8 = env!("CASE").as_bytes()[0] - b'0';

#[kernel(arch = "sm_80")]
fn wrong(n: i64, mut out: Disjoint<i32>) {
    unsafe {
        match CASE {
            // C0: error: device code reaches the C function `getpid`
            // C0-NEXT: the kernel `unbuildable::wrong` at examples/unbuildable.rs:[[@LINE+1]]
            0 => out[thread::index()] = getpid(),
            // C1: error: an attribute of this device operation is not known
            // C1-NEXT: examples/unbuildable.rs:[[@LINE+1]]
            1 => raw::cp_async_wait_group(n).run(),
            // C2: examples/unbuildable.rs:[[@LINE+1]]:{{.*}} needs sm_90
            2 => group::cluster().sync(),
            // C3: examples/unbuildable.rs:[[@LINE+1]]:{{.*}} error: 'nvvm.shfl.sync'
            3 => drop(raw::shfl_sync(!0, 1u8, 0, 31, raw::ShflKind::Up).run::<u8>()),
            _ => {}
        }
    }
}

fn main() {}
