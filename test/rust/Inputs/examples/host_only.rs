//! Each kernel reaches something that only the host has.
#![allow(dead_code)]

use ox::prelude::*;

fn log(x: usize) {
    println!("{x}");
}

fn helper() {
    log(thread::lane());
}

#[kernel]
fn prints() {
    helper();
}

#[kernel]
fn allocates(n: usize, mut out: Disjoint<u8>) {
    out[thread::index()] = *Box::new(n as u8);
}

#[kernel]
fn assembles() {
    unsafe { core::arch::asm!("nop") };
}

#[kernel]
fn counts_cycles(mut out: Disjoint<u64>) {
    out[thread::index()] = unsafe { core::arch::x86_64::_rdtsc() };
}

#[kernel]
fn hides_it() {
    let later: &dyn Fn() = &|| std::process::exit(1);
    later();
}

fn main() {}

// CHECK-DAG: error: device code reaches `std::io::stdio::_print`, {{.*}} use `ox::println!`{{[[:space:]]+}}the kernel `host_only::prints` at examples/host_only.rs:16:5{{[[:space:]]+}}through `host_only::helper` at examples/host_only.rs:11:5{{[[:space:]]+}}through `host_only::log` at examples/host_only.rs:7:5
// CHECK-DAG: which is part of the host's heap, {{.*[[:space:]]+}}the kernel `host_only::allocates`
// CHECK-DAG: reaches assembly for the host; {{.*[[:space:]]+}}the kernel `host_only::assembles` at examples/host_only.rs:26:14
// CHECK-DAG: reaches `llvm.x86.rdtsc`, an instruction of the host{{[[:space:]]+}}the kernel `host_only::counts_cycles`
// CHECK-DAG: reaches `std::process::exit`, {{.*[[:space:]]+}}the kernel `host_only::hides_it`{{.*[[:space:]]+}}through a table of functions
