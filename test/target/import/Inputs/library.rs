//! Exercises what rustc makes of enums, traits, iterators and wide or checked arithmetic.
use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering};

#[derive(Debug)]
enum Tree {
    Leaf(Option<char>),
    Pair(Box<Tree>, Box<Tree>),
}

fn grow(depth: u32) -> Tree {
    static NEXT: AtomicU32 = AtomicU32::new(0xd7fe);
    match depth {
        0 => Tree::Leaf(char::from_u32(NEXT.fetch_add(1, Ordering::AcqRel))),
        _ => Tree::Pair(Box::new(grow(depth - 1)), Box::new(grow(depth - 1))),
    }
}

fn leaves(tree: &Tree) -> usize {
    match tree {
        Tree::Leaf(c) => c.iter().count(),
        Tree::Pair(a, b) => leaves(a) + leaves(b),
    }
}

fn main() {
    let tree = grow(black_box(2));
    let squares: BTreeMap<i16, f32> = (1..black_box(40)).map(|i| (i * i % 17, i.into())).collect();
    let facts: [&dyn Debug; 7] = [
        &tree,
        &leaves(&tree),
        &squares,
        &black_box(u128::MAX / 3).checked_mul(4),
        &black_box(-128i8).saturating_sub(1).cmp(&3),
        &(black_box(300.7f32) as u8),
        &black_box(0x1234_u64).rotate_right(7).leading_zeros(),
    ];
    println!("{facts:?}");
}
