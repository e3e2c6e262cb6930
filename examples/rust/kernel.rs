//! A GPU kernel in plain Rust: generics, a closure, an enum and iterators.
#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx::{_block_dim_x, _block_idx_x, _thread_idx_x};
use core::ops::{Add, Mul};
use core::slice;

/// What a row of samples looks like.
enum Summary {
    Empty,
    Single(f32),
    Several { squares: f32, largest: f32 },
}

fn sum_of_squares<T: Copy + Default + Add<Output = T> + Mul<Output = T>>(
    values: impl Iterator<Item = T>,
) -> T {
    values.fold(T::default(), |sum, x| sum + x * x)
}

fn summarise(row: &[f32], keep: impl Fn(f32) -> bool) -> Summary {
    let kept = || row.iter().copied().filter(|&x| keep(x));
    let mut values = kept();
    match (values.next(), values.next()) {
        (None, _) => Summary::Empty,
        (Some(only), None) => Summary::Single(only),
        _ => Summary::Several {
            squares: sum_of_squares(kept()),
            largest: kept().fold(f32::MIN, f32::max),
        },
    }
}

/// Scores each row of `width` samples by those above `threshold`. If `samples` is too short for
/// the rows, the slice's bounds check panics, which traps.
///
/// # Safety
/// The pointers and lengths describe two buffers that do not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "ptx-kernel" fn score(
    samples: *const f32,
    sample_count: usize,
    scores: *mut f32,
    row_count: usize,
    width: usize,
    threshold: f32,
) {
    let row = unsafe { _block_idx_x() as usize * _block_dim_x() as usize + _thread_idx_x() as usize };
    if row >= row_count {
        return;
    }
    let samples = unsafe { slice::from_raw_parts(samples, sample_count) };
    let score = match summarise(&samples[row * width..][..width], |x| x > threshold) {
        Summary::Empty => -1.0,
        Summary::Single(x) => x,
        Summary::Several { squares, largest } => squares / largest,
    };
    unsafe { scores.add(row).write(score) };
}
