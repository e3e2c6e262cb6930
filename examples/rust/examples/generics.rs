//! Generic kernels from another crate, and closures from the host as their arguments.

use library::{collatz, collatz_steps, map, reduce};
use ox::prelude::*;

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    let numbers: Vec<u32> = (0..256).map(|i| i * i % 101).collect();
    let (input, shape) = (device.upload(&numbers)?, Shape::threads(256));

    // A closure that owns what it uses. Each thread gets a copy.
    let weights = [0.5, -2.0, 3.0];
    let polynomial = move |x: u32| weights.iter().fold(0.0, |sum, w| sum * f64::from(x) + w);
    let mut values = device.zeros(256)?;
    device.run(shape, map(polynomial, &input, &mut values))?;
    assert_eq!(values.to_vec()?, Vec::from_iter(numbers.iter().map(|&x| polynomial(x))));

    // Two closures that differ only in what they compute are two kernels.
    let mut out = device.zeros::<u32>(256)?;
    device.run(shape, map(|x: u32| x + 1, &input, &mut out))?;
    assert_eq!(out.to_vec()?[7], 50);
    device.run(shape, map(|x: u32| x + 2, &input, &mut out))?;
    assert_eq!(out.to_vec()?[7], 51);

    // A closure that borrows from the host.
    if device.reaches_host_memory() {
        let table: Vec<u32> = (0..101).rev().collect();
        device.run(shape, map(|x: u32| table[x as usize], &input, &mut out))?;
        assert_eq!(out.to_vec()?, Vec::from_iter(numbers.iter().map(|x| 100 - x)));
        println!("a closure read the host's memory");
    }

    let mut largest = device.zeros(4)?;
    device.run(shape, reduce::<u32, 64, _>(u32::max, &input, largest.rows_mut(1)))?;
    let wanted = numbers.chunks(64).map(|chunk| *chunk.iter().max().unwrap());
    assert_eq!(largest.to_vec()?, Vec::from_iter(wanted));

    let mut steps = device.zeros(256)?;
    device.run(shape, collatz(&mut steps))?;
    assert_eq!(steps.to_vec()?, Vec::from_iter((1..=256).map(collatz_steps)));
    println!("generics: right");
    Ok(())
}
