//! Runs each kernel of the benchmark at a small size, and compares it with a plain loop.

mod gemm;
mod kernels;

use kernels::*;
use ox::float::Bf16;
use ox::prelude::*;
use ox::{Tensor, tma::Swizzle};

fn noise(count: usize, seed: usize) -> Vec<f32> {
    (0..count).map(|i| ((i * 7919 + seed) % 1009 % 17) as f32 / 8.0 - 1.0).collect()
}

#[track_caller]
fn close(got: Vec<f32>, wanted: impl IntoIterator<Item = f32>, tolerance: f32) {
    let wanted = Vec::from_iter(wanted);
    assert_eq!(got.len(), wanted.len());
    for (i, (a, b)) in got.iter().zip(wanted).enumerate() {
        assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "element {i} is {a}, not {b}");
    }
}

fn quads<T: Copy>(all: &[T]) -> Vec<Quad<T>> {
    all.as_chunks().0.iter().map(|&four| Quad(four)).collect()
}

fn main() -> ox::Result<()> {
    let (device, n) = (Device::new()?, 128);
    let (x, y) = (noise(n * n, 1), noise(n * n, 5));
    let (input, mut out) = (device.upload(&x)?, device.upload(&y)?);
    let places = || (0..n * n).map(|i| (i / n, i % n));

    device.run(Shape::threads(n * n), saxpy(1.5, &input, &mut out))?;
    close(out.to_vec()?, x.iter().zip(&y).map(|(x, y)| 1.5 * x + y), 0.0);

    let mut sums = device.zeros(4)?;
    device.run(Shape::blocks(4), reduction(input.slice(..15000), &mut sums))?;
    close(sums.to_vec()?, x[..15000].chunks(4096).map(|chunk| chunk.iter().sum()), 0.0);

    device.run(Shape::blocks((4, 4)), transpose(&input, &mut out, n))?;
    close(out.to_vec()?, places().map(|(row, col)| x[col * n + row]), 0.0);

    out.write(0, &y)?;
    device.run(Shape::threads((n, n)), stencil(&input, &mut out, n as u32))?;
    let diffused = |i: usize| 0.5 * x[i] + 0.125 * (x[i - 1] + x[i + 1] + x[i - n] + x[i + n]);
    let inside = |row, col| [row, col].iter().all(|at| (1..n - 1).contains(at));
    let wanted =
        places().zip(0..).map(|((row, col), i)| if inside(row, col) { diffused(i) } else { y[i] });
    close(out.to_vec()?, wanted, 0.0);

    device.run(Shape::blocks(16), softmax(&input, out.rows_mut(1024)))?;
    let shares = |row: &[f32]| {
        let total: f32 = row.iter().map(|x| x.exp()).sum();
        Vec::from_iter(row.iter().map(|x| x.exp() / total))
    };
    close(out.to_vec()?, x.chunks(1024).flat_map(shares), 1e-7);

    let (gain, bias) = (device.upload(&y[..1024])?, device.upload(&y[1024..2048])?);
    device.run(Shape::blocks(16), layer_norm(&input, &gain, &bias, &mut out))?;
    let normal = |row: &[f32]| {
        let mean = row.iter().sum::<f32>() / 1024.0;
        let spread = (row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / 1024.0 + 1e-5).sqrt();
        Vec::from_iter((0..1024).map(|i| (row[i] - mean) / spread * y[i] + y[1024 + i]))
    };
    close(out.to_vec()?, x.chunks(1024).flat_map(normal), 1e-4);

    let words = Vec::from_iter((0..4096u32).map(|i| i.wrapping_mul(0x9e37_79b9)));
    let (on_device, mut bins) = (device.upload(&words)?, device.zeros(256)?);
    device.run(Shape::blocks(3), histogram(&on_device, &mut bins))?;
    let mut counts = [0; 256];
    words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .for_each(|byte| counts[usize::from(byte)] += 1);
    assert_eq!(bins.to_vec()?, counts);

    let small = Vec::from_iter(words.iter().map(|word| word >> 24));
    let (on_device, mut scanned) = (device.upload(&quads(&small))?, device.zeros(1024)?);
    device.run(Shape::blocks(2), scan(&on_device, &mut scanned, 512))?;
    let through = Vec::from_iter((0..4096).map(|i| small[i / 2048 * 2048..=i].iter().sum()));
    assert_eq!(scanned.to_vec()?, quads(&through));

    let bodies = Vec::from_iter(
        quads(&x[..2048]).iter().map(|&Quad([x, y, z, mass])| Body { place: Vec3(x, y, z), mass }),
    );
    let (on_device, mut pulls) = (device.upload(&bodies)?, device.zeros(512)?);
    device.run(Shape::threads(512), nbody(&on_device, &mut pulls))?;
    let pull =
        |&me: &Body| bodies.iter().fold(Vec3::default(), |pull, &other| attract(me, other, pull));
    let parts = |Vec3(x, y, z)| [x, y, z];
    close(
        pulls.to_vec()?.into_iter().flat_map(parts).collect(),
        bodies.iter().map(pull).flat_map(parts),
        1e-3,
    );

    let (a, b, mut c) =
        (device.upload(&quads(&x))?, device.upload(&quads(&y))?, device.zeros(n * n / 4)?);
    device.run(Shape::blocks(1), sgemm(&a, &b, &mut c, n))?;
    let product = places().map(|(row, col)| (0..n).map(|k| x[row * n + k] * y[k * n + col]).sum());
    close(c.to_vec()?.iter().flat_map(|quad| quad.0).collect(), product, 0.0);

    let scene = [
        Solid::Plane { normal: Vec3(0.0, 0.6, 0.8), offset: 20.0 },
        Solid::Sphere { centre: Vec3(1.0, 0.0, 8.0), radius: 1.5 },
        Solid::Disc { centre: Vec3(-1.0, 1.0, 6.0), normal: Vec3(0.6, 0.0, 0.8), radius: 1.1 },
    ];
    device.run(Shape::threads((n, n)), raycast(&device.upload(&scene)?, &mut out, n as u32))?;
    close(out.to_vec()?, places().map(|(y, x)| shade(&scene, x as u32, y as u32, n as u32)), 1e-2);

    // Two tiles for one cluster, each with five stages.
    let (m, n, k) = (264, 16, 320);
    let (x, y) = (noise(m * k, 2), noise(n * k, 3));
    let halves =
        |all: &[f32]| device.upload(&Vec::from_iter(all.iter().map(|&x| Bf16::from_f32(x))));
    let (a, b, mut c) = (halves(&x)?, halves(&y)?, device.zeros(m * n)?);
    let a = Tensor::new(&device, &a, &[k, m], Swizzle::Bytes128)?;
    let b = Tensor::new(&device, &b, &[k, n], Swizzle::Bytes128)?;
    let out = Tensor::new_mut(&device, &mut c, &[n, m], Swizzle::Bytes128)?;
    // SAFETY: the memory and the tensors are as the kernel asks.
    let call = unsafe { gemm::gemm_bf16(&a, &b, &out, m as u32, n as u32, k as u32) };
    device.run(Shape::blocks(2).shared(size_of::<gemm::Memory>()), call)?;
    let product = (0..m * n).map(|at| (0..k).map(|i| x[at / n * k + i] * y[at % n * k + i]).sum());
    close(c.to_vec()?.into_iter().map(f32::from).collect(), product, 1.0 / 256.0);
    println!("all kernels are right on {}", device.name());
    Ok(())
}
