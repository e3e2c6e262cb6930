//! A library of generic kernels. It needs neither `std` nor the host crate, and each kernel is
//! compiled for the types that a program launches it with.
#![no_std]

use ox::group::{self, Collective, Group};
use ox::{Disjoint, DisjointRows, Plain, kernel, thread};

/// Applies a function to each element.
#[kernel]
pub fn map<T: Copy, U, F>(f: F, from: &[T], mut to: Disjoint<U>)
where
    F: Fn(T) -> U,
{
    for (i, place) in to.iter_mut() {
        *place = f(from[i]);
    }
}

/// Each block combines `THREADS` elements into one.
#[kernel(block = THREADS)]
pub fn reduce<T: Plain, const THREADS: usize>(
    op: impl Fn(T, T) -> T,
    from: &[T],
    mut to: DisjointRows<T>,
) {
    let total = group::block().reduce(from[group::grid().rank()], op);
    to.iter_mut().for_each(|(_, place)| *place = total);
}

/// An ordinary function, which the host and kernels can both call.
pub fn collatz_steps(start: u64) -> usize {
    let next = |&n: &u64| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    core::iter::successors(Some(start), next).count() - 1
}

/// A kernel that is not generic.
#[kernel]
pub fn collatz(mut steps: Disjoint<usize>) {
    let i = thread::index();
    steps[i] = collatz_steps(i.get() as u64 + 1);
}
