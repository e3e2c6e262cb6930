//! Blackwell's tensor memory and its floats of 6 and 4 bits. These kernels have been assembled, but
//! never run: `cargo ox inspect --example blackwell --emit=sass` shows their machine code.
#![allow(dead_code)]

use ox::float::{Bf16, E2M1, E2M3, E3M2};
use ox::prelude::*;
use ox::tcgen05::{self, Kind, TensorMemory};
use ox::tma::{Swizzle, TensorMap};
use ox::wgmma::Descriptor;

type Rows<const N: usize> = [[Bf16; 64]; N];

/// Sums in f32, factors in bf16, 32 columns and 128 rows.
const INSTRUCTION: u32 = 1 << 4 | 1 << 7 | 1 << 10 | (32 >> 3) << 17 | (128 >> 4) << 24;

/// Multiplies A, of 128 by 64, and the transpose of B, of 32 by 64. Each thread writes a row.
#[kernel(block = 128)]
fn product(a: &TensorMap<Rows<128>>, b: &TensorMap<Rows<32>>, mut c: Disjoint<[f32; 32]>) {
    let (left, right) = (shared!(Rows<128>, align = 1024), shared!(Rows<32>, align = 1024));
    let barriers = ox::barriers!(2).init(1);
    let [loaded, multiplied] = &*barriers;
    // SAFETY: the memory is aligned, one thread starts the work, and each step is waited for.
    unsafe {
        let sums = TensorMemory::<32>::allocate();
        if thread::idx().x == 0 {
            loaded.arrive_expecting(size_of_val(left) + size_of_val(right));
            a.load([0, 0], left, loaded);
            b.load([0, 0], right, loaded);
            loaded.wait_phase(0);
            let both = [
                Descriptor::new(left, Swizzle::Bytes128),
                Descriptor::new(right, Swizzle::Bytes128),
            ];
            for step in 0..4 {
                sums.multiply(
                    Kind::F16,
                    INSTRUCTION,
                    both.map(|one| one.advance(32 * step).into()),
                    step > 0,
                );
            }
            tcgen05::commit(multiplied);
        }
        multiplied.wait_phase(0);
        tcgen05::sync();
        c[thread::index()] = sums.load::<32>(0).map(f32::from_bits);
        sums.free();
    }
}

fn rounded(x: f32) -> [f32; 3] {
    [E2M3::from_f32(x).to_f32(), E3M2::from_f32(x).to_f32(), E2M1::from_f32(x).to_f32()]
}

#[kernel]
fn round(mut data: Disjoint<[f32; 3]>) {
    data.iter_mut().for_each(|(_, place)| *place = rounded(place[0]));
}

fn main() {
    assert_eq!([rounded(2.6), rounded(-100.0)], [[2.5, 2.5, 3.0], [-7.5, -28.0, -6.0]]);
    println!("blackwell: right");
}
