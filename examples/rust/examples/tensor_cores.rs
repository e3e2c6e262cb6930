//! TMA, `mma`, `wgmma`, pairs of halves, the small floats, the raw layer and the clock.

use ox::float::{Bf16, Bf16x2, E4M3, E5M2, F16, F16x2};
use ox::prelude::*;
use ox::tma::{self, Swizzle, TensorMap};
use ox::{Tensor, mma, raw, wgmma};

/// One warp multiplies A, of 16 by 16, and the transpose of B, of 8 by 16.
#[kernel(block = 32)]
fn warp_product(a: &[[F16; 8]], b: &[[F16; 8]], c: &[Slot<f32>]) {
    let (rows, lane) = (shared!([[[F16; 8]; 2]; 24], align = 16), thread::lane());
    rows[lane / 2][lane % 2].set(a[lane]);
    if lane < 16 {
        rows[16 + lane / 2][lane % 2].set(b[lane]);
    }
    group::warp().sync();
    // SAFETY: the rows are aligned, and in shared memory.
    let (a, b) = unsafe {
        let a = mma::load::<4, false>(&rows[lane % 16][lane / 16]);
        (a, mma::load::<2, false>(&rows[16 + lane % 8][lane / 8 % 2]))
    };
    for (i, sum) in mma::multiply::<F16>(a, b, [0.0; 4]).into_iter().enumerate() {
        let (row, col) = mma::place_of_sum(i);
        c[row * 8 + col].set(sum);
    }
}

type Rows<const N: usize> = [[Bf16; 64]; N];

/// Four warps multiply A, of 64 by 64, and the transpose of B, of 8 by 64. TMA moves all three.
#[kernel(block = 128)]
fn group_product(a: &TensorMap<Rows<64>>, b: &TensorMap<Rows<8>>, c: &TensorMap<[[f32; 8]; 64]>) {
    let (left, right) = (shared!(Rows<64>, align = 1024), shared!(Rows<8>, align = 1024));
    let (out, leads) = (shared!([[f32; 8]; 64], align = 128), thread::idx().x == 0);
    let barriers = ox::barriers!(1).init(1);
    let mut sums = wgmma::Sums::<Bf16, 4>::default();
    // SAFETY: the memory is aligned, all threads multiply, and each step is waited for.
    unsafe {
        if leads {
            barriers[0].arrive_expecting(size_of_val(left) + size_of_val(right));
            a.load([0, 0], left, &barriers[0]);
            b.load([0, 0], right, &barriers[0]);
        }
        barriers[0].wait_phase(0);
        let a = wgmma::Descriptor::new(left, Swizzle::Bytes128);
        let b = wgmma::Descriptor::new(right, Swizzle::Bytes128);
        wgmma::fence();
        for step in 0..4 {
            unroll!();
            sums.multiply(a.advance(32 * step), b.advance(32 * step), true);
        }
        wgmma::commit();
        wgmma::wait::<0>();
        for (i, sum) in sums.into_array().into_iter().enumerate() {
            let (row, col) = mma::place_of_sum(i);
            out[16 * thread::warp() + row][col].set(sum);
        }
        tma::fence();
        group::block().sync();
        if leads {
            c.store([0, 0], out);
            tma::commit();
            tma::wait::<0>();
        }
    }
}

/// The device has instructions for all this, and the host does it in software.
fn narrow(x: f32) -> ([u32; 6], [f32; 2]) {
    let (pair, wide) = (F16x2::from_f32([x, 1.5]), Bf16x2::from_f32([3.0, x]));
    let (e4m3, e5m2) = (E4M3::from_f32(x), E5M2::from_f32(x));
    let bits =
        [F16::from_f32(x).0, Bf16::from_f32(x).0, e4m3.0.into(), e5m2.0.into()].map(u32::from);
    let pairs = [(pair * pair).to_bits(), (wide + Bf16x2::from_f32([x, 0.3])).to_bits()];
    ([bits[0], bits[1], bits[2], bits[3], pairs[0], pairs[1]], [e4m3.to_f32(), e5m2.to_f32()])
}

#[kernel]
fn small_floats(from: &[f32], mut to: Disjoint<([u32; 6], [f32; 2])>) {
    to.iter_mut().for_each(|(i, place)| *place = narrow(from[i]));
}

#[kernel(block = 32)]
fn others(from: &[[u32; 32]], mut out: Disjoint<[u32; 3]>) {
    let (start, row) = (ox::debug::clock(), shared!([u32; 32], align = 16));
    let barriers = ox::barriers!(1).init(1);
    if thread::lane() == 0 {
        barriers[0].arrive_expecting(size_of_val(row));
        // SAFETY: both sides are aligned, and all threads wait.
        unsafe { tma::copy(&from[0], row, &barriers[0]) };
    }
    barriers[0].wait_phase(0);
    let word = row[thread::lane()].get();
    // SAFETY: this instruction reaches no memory.
    let turned = unsafe { raw::prmt(word, 0x0123, raw::PermuteMode::Default).hi(0).run() };
    let ones = F16x2::from_f32([1.0, 2.0]);
    out[thread::index()] =
        [turned, ones.mul_add(ones, ones).to_bits(), (ox::debug::clock() >= start).into()];
}

fn product(rows: usize, depth: usize, a: &[f32], b: &[f32]) -> Vec<f32> {
    let sum = |at: usize| (0..depth).map(|k| a[at / 8 * depth + k] * b[at % 8 * depth + k]).sum();
    (0..rows * 8).map(sum).collect()
}

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    let a = Vec::from_iter((0..64 * 64).map(|i| (i * 7 % 23) as f32 - 11.0));
    let b = Vec::from_iter((0..8 * 64).map(|i| (i * 5 % 13) as f32 / 4.0));

    let halves =
        |all: &[f32]| device.upload(&Vec::from_iter(all.iter().map(|&x| F16::from_f32(x))));
    let (left, right, mut c) = (halves(&a[..256])?, halves(&b[..128])?, device.zeros(128)?);
    device.run(
        Shape::blocks(1),
        warp_product(left.slice(..).chunks(), right.slice(..).chunks(), &mut c),
    )?;
    assert_eq!(c.to_vec()?, product(16, 16, &a, &b));

    let halves =
        |all: &[f32]| device.upload(&Vec::from_iter(all.iter().map(|&x| Bf16::from_f32(x))));
    let (left, right, mut c) = (halves(&a)?, halves(&b)?, device.zeros(64 * 8)?);
    let left = Tensor::new(&device, &left, &[64, 64], Swizzle::Bytes128)?;
    let right = Tensor::new(&device, &right, &[64, 8], Swizzle::Bytes128)?;
    let out = Tensor::new_mut(&device, &mut c, &[8, 64], Swizzle::None)?;
    device.run(Shape::blocks(1), group_product(&left, &right, &out))?;
    assert_eq!(c.to_vec()?, product(64, 64, &a, &b));

    // Ties, values between them, and both ends of each format, with both signs.
    let sizes = (0x3200_0000..0x4a00_0000u32).step_by(1 << 16).chain([0, 1, 0x7f80_0000]);
    let floats = Vec::from_iter(
        sizes.flat_map(|x| [x, x | 1 << 31, (x | 0x1000).min(0x7f7f_ffff)]).map(f32::from_bits),
    );
    let (from, mut to) = (device.upload(&floats)?, device.zeros(floats.len())?);
    device.run(Shape::blocks(4), small_floats(&from, &mut to))?;
    floats.iter().zip(to.to_vec()?).for_each(|(&x, got)| assert_eq!(got, narrow(x), "{x:e}"));

    let words: [u32; 32] = std::array::from_fn(|i| 0x0102_0300 + i as u32);
    let (from, mut out) = (device.upload(&[words])?, device.zeros(32)?);
    device.run(Shape::blocks(1), others(&from, &mut out))?;
    assert_eq!(out.to_vec()?, words.map(|word| [word.swap_bytes(), 0x4600_4000, 1]));
    println!("tensor_cores: right");
    Ok(())
}
