//! The benchmark's eleven kernels, with the algorithms and parameters of their twins in
//! `bench/kernels/cuda`. All are safe Rust, and check every index.
#![forbid(unsafe_code)]

use ox::atomic::{self, Atomic, Ordering::Relaxed};
use ox::math::Real;
use ox::matrix::Matrix;
use ox::prelude::*;
use ox::thread::strided;
use std::ops::{Mul, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Data, Plain)]
#[repr(C, align(16))]
pub struct Quad<T>(pub [T; 4]);

fn block_sum(x: f32) -> f32 {
    group::block().reduce(x, |a, b| a + b)
}

#[kernel(block = 256, fuse)]
pub fn saxpy(a: f32, x: &[f32], mut y: Disjoint<f32>) {
    let i = thread::index();
    if let Some(y) = y.get_mut(i) {
        *y += a * x[i.get()];
    }
}

#[kernel(block = 256, fuse)]
pub fn reduction(input: &[f32], sums: &[Slot<f32>]) {
    let (block, t) = (thread::block_idx().x, thread::idx().x);
    let mut sum = 0.0;
    for step in 0..16 {
        unroll!();
        if let Some(x) = input.get(block * 4096 + t + step * 256) {
            sum += x;
        }
    }
    let sum = block_sum(sum);
    if t == 0 {
        sums[block].set(sum);
    }
}

#[kernel(block = 256)]
pub fn scan(input: &[Quad<u32>], out: &[Slot<Quad<u32>>], quads: u32) {
    let (total, t, quads) = (shared!(u32), thread::idx().x, quads as usize);
    let row = thread::block_idx().x * quads;
    let (input, out) = (&input[row..][..quads], &out[row..][..quads]);
    let mut carry = 0;
    for base in strided(0, quads, 256) {
        let Quad([a, b, c, d]) = input[base + t];
        let sums = [a, a + b, a + b + c, a + b + c + d];
        let through = group::block().scan(sums[3], |a, b| a + b) + carry;
        out[base + t].set(Quad(sums.map(|sum| sum + (through - sums[3]))));
        if t == 255 {
            total.set(through);
        }
        group::block().sync();
        carry = total.get();
    }
}

#[kernel(block = (32, 8))]
pub fn transpose(input: &[f32], out: &[Slot<f32>], n: usize) {
    let (left, top) = (thread::block_idx().x * 32, thread::block_idx().y * 32);
    let (tile, x, y) = (shared!([[f32; 33]; 32]), thread::idx().x, thread::idx().y);
    let (input, out) = (Matrix::new(input, n, n), Matrix::new(out, n, n));
    let (input, out) = (input.tile::<32, 32>(top, left), out.tile::<32, 32>(left, top));
    for j in 0..4 {
        unroll!();
        tile[y + 8 * j][x].set(input[(y + 8 * j, x)]);
    }
    group::block().sync();
    for j in 0..4 {
        unroll!();
        out[(y + 8 * j, x)].set(tile[x][y + 8 * j].get());
    }
}

#[kernel(block = 256)]
pub fn histogram(words: &[u32], bins: &[Atomic<u32>]) {
    let (counts, t) = (shared!([u32; 256]), thread::idx().x);
    counts[t].set(0);
    group::block().sync();
    for i in strided(thread::index().get(), words.len(), thread::grid_dim().x * 256) {
        for byte in words[i].to_le_bytes() {
            unroll!();
            counts[usize::from(byte)].atomic::<atomic::Block>().fetch_add(1, Relaxed);
        }
    }
    group::block().sync();
    bins[t].fetch_add(counts[t].get(), Relaxed);
}

#[kernel(block = (64, 4), fuse)]
pub fn stencil(input: &[f32], out: &[Slot<f32>], n: u32) {
    let (at, n) = (thread::index_2d(), n as usize);
    let (input, out) = (Matrix::new(input, n, n), Matrix::new(out, n, n));
    // At the grid's edge, the tile around a point does not fit.
    let [top, left] = [at.row(), at.col()].map(|place| (place as u32).wrapping_sub(1) as usize);
    let Some(around) = input.get::<3, 3>(top, left) else { return };
    let sum = around[(1, 0)] + around[(1, 2)] + around[(0, 1)] + around[(2, 1)];
    out.tile::<3, 3>(top, left)[(1, 1)].set(0.5 * around[(1, 1)] + 0.125 * sum);
}

#[kernel(block = 256, fuse)]
pub fn softmax(input: &[f32], mut out: DisjointRows<f32>) {
    let cols = out.width();
    let x = &input[thread::block_idx().x * cols..][..cols];
    let own = || strided(thread::idx().x, cols, 256).map(|i| x[i]);
    let most = group::block().reduce(own().fold(f32::NEG_INFINITY, f32::max), f32::max);
    let scale = 1.0 / block_sum(own().map(|x| (x - most).exp()).sum());
    for (i, y) in out.iter_mut() {
        *y = (x[i] - most).exp() * scale;
    }
}

#[kernel(block = 256, fuse)]
pub fn layer_norm(input: &[f32], gain: &[f32], bias: &[f32], out: &[Slot<f32>]) {
    let cols = gain.len();
    let row = thread::block_idx().x * cols;
    let (x, y, bias) = (&input[row..][..cols], &out[row..][..cols], &bias[..cols]);
    let own = || strided(thread::idx().x, cols, 256);
    let mean = block_sum(own().map(|i| x[i]).sum()) / cols as f32;
    let squares = own().map(|i| (x[i] - mean) * (x[i] - mean)).sum();
    let scale = (block_sum(squares) / cols as f32 + 1e-5).rsqrt();
    for i in own() {
        y[i].set((x[i] - mean) * scale * gain[i] + bias[i]);
    }
}

#[derive(Clone, Copy, Debug, Default, Data, Plain)]
#[repr(C)]
pub struct Vec3(pub f32, pub f32, pub f32);

impl Vec3 {
    fn dot(self, other: Self) -> f32 {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, by: f32) -> Self {
        Self(self.0 * by, self.1 * by, self.2 * by)
    }
}

#[derive(Clone, Copy, Data, Plain)]
#[repr(C, align(16))]
pub struct Body {
    pub place: Vec3,
    pub mass: f32,
}

pub fn attract(me: Body, other: Body, pull: Vec3) -> Vec3 {
    let Vec3(dx, dy, dz) = other.place - me.place;
    let inverse = (dx * dx + 0.01 + dy * dy + dz * dz).rsqrt();
    let force = other.mass * inverse * (inverse * inverse);
    Vec3(pull.0 + dx * force, pull.1 + dy * force, pull.2 + dz * force)
}

#[kernel(block = 256, fuse)]
pub fn nbody(bodies: &[Body], mut pulls: Disjoint<Vec3>) {
    let (tile, t, i) = (shared!([Body; 256]), thread::idx().x, thread::index());
    let (me, mut pull) = (bodies[i.get()], Vec3::default());
    for others in bodies.as_chunks::<256>().0 {
        tile[t].set(others[t]);
        group::block().sync();
        for j in 0..256u32 {
            unroll!(16);
            pull = attract(me, tile[j as usize].get(), pull);
        }
        group::block().sync();
    }
    pulls[i] = pull;
}

#[kernel(block = 256, fuse)]
pub fn sgemm(a: &[Quad<f32>], b: &[Quad<f32>], c: &[Slot<Quad<f32>>], n: usize) {
    let (a_tile, b_tile) = (shared!([[f32; 128]; 8], align = 16), shared!([[Quad<f32>; 32]; 8]));
    let (t, quads) = (thread::idx().x, n / 4);
    let (top, left) = (thread::block_idx().y * 128, thread::block_idx().x * 32);
    let (x, y) = (t % 16, t / 16);
    let a_row = &a[(top + t / 2) * quads..][..quads];
    let mut sums = [[0.0; 8]; 8];
    for (step, pair) in a_row.as_chunks::<2>().0.iter().enumerate() {
        let from_b = b[(8 * step + t / 32) * quads + left + t % 32];
        for (j, part) in pair[t % 2].0.into_iter().enumerate() {
            unroll!();
            a_tile[t % 2 * 4 + j][t / 2].set(part);
        }
        b_tile[t / 32][t % 32].set(from_b);
        group::block().sync();
        for k in 0..8 {
            unroll!();
            let across = [b_tile[k][x].get(), b_tile[k][16 + x].get()];
            for (i, row) in sums.iter_mut().enumerate() {
                unroll!();
                let down = a_tile[k][y * 8 + i].get();
                for (j, sum) in row.iter_mut().enumerate() {
                    unroll!();
                    *sum += down * across[j / 4].0[j % 4];
                }
            }
        }
        group::block().sync();
    }
    let c = Matrix::new(c, n, quads).tile::<128, 32>(top, left);
    for (i, [p, q, r, s, t, u, v, w]) in sums.into_iter().enumerate() {
        unroll!();
        c[(y * 8 + i, x)].set(Quad([p, q, r, s]));
        c[(y * 8 + i, 16 + x)].set(Quad([t, u, v, w]));
    }
}

#[derive(Clone, Copy, Data)]
#[repr(C, u32)]
pub enum Solid {
    Sphere { centre: Vec3, radius: f32 },
    Plane { normal: Vec3, offset: f32 },
    Disc { centre: Vec3, normal: Vec3, radius: f32 },
}

#[derive(Clone, Copy)]
struct Hit {
    distance: f32,
    normal: Vec3,
}

fn hit_plane(ray: Vec3, normal: Vec3, offset: f32) -> Option<Hit> {
    let distance = offset / ray.dot(normal);
    (distance > 0.0).then_some(Hit { distance, normal })
}

fn intersect(ray: Vec3, solid: Solid) -> Option<Hit> {
    match solid {
        Solid::Sphere { centre, radius } => {
            let along = ray.dot(centre);
            let square = along * along - centre.dot(centre) + radius * radius;
            (square > 0.0).then(|| {
                let distance = along - square.sqrt();
                Hit { distance, normal: (ray * distance - centre) * (1.0 / radius) }
            })
        }
        Solid::Plane { normal, offset } => hit_plane(ray, normal, offset),
        Solid::Disc { centre, normal, radius } => hit_plane(ray, normal, centre.dot(normal))
            .filter(|hit| {
                let away = ray * hit.distance - centre;
                away.dot(away) < radius * radius
            }),
    }
}

pub fn shade(scene: &[Solid], x: u32, y: u32, side: u32) -> f32 {
    let toward = Vec3(x as f32 / side as f32 - 0.5, y as f32 / side as f32 - 0.5, 1.0);
    let ray = toward * toward.dot(toward).rsqrt();
    let mut nearest: Option<Hit> = None;
    for &solid in scene {
        if let Some(hit) = intersect(ray, solid)
            && nearest.is_none_or(|nearest| hit.distance < nearest.distance)
        {
            nearest = Some(hit);
        }
    }
    nearest.map_or(0.0, |hit| hit.normal.dot(ray).abs())
}

#[kernel(block = (16, 16), fuse)]
pub fn raycast(scene: &[Solid], image: &[Slot<f32>], side: u32) {
    let (x, y) = (thread::index_2d().col() as u32, thread::index_2d().row() as u32);
    image[y as usize * side as usize + x as usize].set(shade(scene, x, y, side));
}
