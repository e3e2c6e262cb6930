//! Writing in parallel without `unsafe`: by a thread's own index, by tiles, by rows, and anywhere.

use ox::matrix::Matrix;
use ox::prelude::*;

#[kernel]
fn coordinates(mut image: Disjoint2d<(usize, usize)>) {
    let at = thread::index_2d();
    if let Some(pixel) = image.get_mut(at) {
        *pixel = (at.row(), at.col());
    }
}

/// Each thread turns its own tile of 2 by 2 around. Both tiles are checked once.
#[kernel]
fn turn_tiles(from: &[u32], mut to: Disjoint2d<u32, 2, 2>) {
    let (at, from) = (thread::index_2d(), Matrix::new(from, to.height(), to.width()));
    let Some(mut to) = to.tile_mut(at) else { return };
    let from = from.tile::<2, 2>(2 * at.row(), 2 * at.col());
    for (row, col) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        to[(row, col)] = from[(1 - row, 1 - col)];
    }
}

#[kernel]
fn add_row_numbers(mut matrix: DisjointRows<u32>) {
    for (_, x) in matrix.iter_mut() {
        *x += 1000 * thread::block_idx().x as u32;
    }
}

/// Any thread may write to any slot. If two pick the same one, the CPU's checker says so.
#[kernel]
fn scatter(places: &[u32], to: &[Slot<u32>]) {
    let i = thread::index().get();
    if let Some(&place) = places.get(i) {
        to[place as usize].set(i as u32);
    }
}

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    let (width, height) = (22, 6);
    let numbers = Vec::from_iter(0..(width * height) as u32);
    let places = || (0..width * height).map(|i| (i / width, i % width));

    let mut image = device.zeros(width * height)?;
    device.run(Shape::threads((width, height)), coordinates(image.rows_mut(width)))?;
    assert_eq!(image.to_vec()?, Vec::from_iter(places()));

    let (from, mut to) = (device.upload(&numbers)?, device.zeros(width * height)?);
    device.run(Shape::threads((width / 2, height / 2)), turn_tiles(&from, to.rows_mut(width)))?;
    let turned = places().map(|(row, col)| numbers[(row ^ 1) * width + (col ^ 1)]);
    assert_eq!(to.to_vec()?, Vec::from_iter(turned));

    to.write(0, &numbers)?;
    device.run(Shape::blocks(height + 1).block(8), add_row_numbers(to.rows_mut(width)))?;
    assert_eq!(to.to_vec()?, Vec::from_iter(numbers.iter().map(|i| i + i / 22 * 1000)));

    let (order, mut inverse) = (device.upload(&[2, 0, 3, 1])?, device.zeros(4)?);
    device.run(Shape::threads(4), scatter(&order, &mut inverse))?;
    assert_eq!(inverse.to_vec()?, [1, 3, 0, 2]);

    // Two threads along y would have one index, so this shape is refused.
    let error = device.run(Shape::blocks(1).block((4, 2)), add_row_numbers(to.rows_mut(width)));
    println!("{}\nwrites: right", error.unwrap_err());
    Ok(())
}
