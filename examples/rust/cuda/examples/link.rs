//! Calls between Rust and CUDA C++, in both directions. They are linked as LTOIR, and so inlined.

use ox::prelude::*;

#[ox::device]
unsafe extern "C" {
    safe fn weighted_warp_sum(x: f32, power: i8) -> f32;
}

#[ox::device]
extern "C" fn weight(x: f32, power: &i32) -> f32 {
    x * [0.5, 1.0, 2.0][(power + 1) as usize]
}

#[kernel(block = 32, link = include_bytes!(concat!(env!("OUT_DIR"), "/sums.ltoir")))]
fn sums(power: i8, mut data: Disjoint<f32>) {
    let i = thread::index();
    data[i] = weighted_warp_sum(data[i], power);
}

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    let mut data = device.upload(&Vec::from_iter((0..32).map(|i| i as f32)))?;
    device.run(Shape::blocks(1), sums(-1, &mut data))?;
    assert_eq!(data.to_vec()?, [248.0; 32]);
    println!("{}", device.run(Shape::blocks(1), sums(2, &mut data)).unwrap_err());
    println!("link: right");
    Ok(())
}
