//! Views of rectangles in a row-major matrix, whose bounds are checked once.
//!
//! A tile is indexed by `(row, col)`. That is compared only with the tile's constant size, which
//! costs nothing if the compiler can see the range of the index. A matrix has fewer than 2^32 rows
//! and columns.

use crate::disjoint::checked;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// `ROWS` by `COLS` elements. To write through one, take it from a slice of [`Slot`](crate::Slot)s.
pub struct Tile<'a, T, const ROWS: usize, const COLS: usize> {
    corner: *mut T,
    width: u32,
    borrow: PhantomData<&'a T>,
}

impl<T, const ROWS: usize, const COLS: usize> Copy for Tile<'_, T, ROWS, COLS> {}

impl<T, const ROWS: usize, const COLS: usize> Clone for Tile<'_, T, ROWS, COLS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T, const ROWS: usize, const COLS: usize> Tile<'a, T, ROWS, COLS> {
    /// The tile that begins at `row` and `col` of a matrix whose rows have `width` elements, if all
    /// of it lies there.
    pub fn get(matrix: &'a [T], width: usize, row: usize, col: usize) -> Option<Self> {
        Self::within(matrix.as_ptr().cast_mut(), matrix.len(), width, row, col)
    }

    /// The same, but it panics if the tile does not fit.
    #[track_caller]
    pub fn at(matrix: &'a [T], width: usize, row: usize, col: usize) -> Self {
        Self::get(matrix, width, row, col).expect("the tile does not lie within its matrix")
    }

    fn within(start: *mut T, len: usize, width: usize, row: usize, col: usize) -> Option<Self> {
        // With sizes of 32 bits nothing wraps, and one branch serves for all tests.
        const { assert!((ROWS | COLS) >> 32 == 0) };
        let is_narrow = (row | col | width | row.wrapping_add(ROWS)) >> 32 == 0;
        let (row, col, width) = (row as u32, col as u32, width as u32);
        let end = row.wrapping_add(ROWS as u32) as usize * width as usize;
        if !is_narrow | (col as usize + COLS > width as usize) | (end > len) {
            return None;
        }
        let first = row as usize * width as usize + col as usize;
        // SAFETY: the corner lies in the matrix, unless the tile is empty.
        let corner = if ROWS == 0 { start } else { unsafe { start.add(first) } };
        Some(Self { corner, width, borrow: PhantomData })
    }

    #[track_caller]
    fn place(&self, (row, col): (usize, usize)) -> *mut T {
        // SAFETY: all of the tile lies in the matrix.
        unsafe { self.corner.add(checked(row, ROWS) * self.width as usize + checked(col, COLS)) }
    }
}

impl<T, const ROWS: usize, const COLS: usize> Index<(usize, usize)> for Tile<'_, T, ROWS, COLS> {
    type Output = T;

    fn index(&self, at: (usize, usize)) -> &T {
        // SAFETY: the tile borrows its elements.
        unsafe { &*self.place(at) }
    }
}

/// A tile that belongs to one thread, from a [`Disjoint2d`](crate::Disjoint2d).
pub struct TileMut<'a, T, const ROWS: usize, const COLS: usize>(
    Tile<'a, T, ROWS, COLS>,
    PhantomData<&'a mut T>,
);

impl<'a, T, const ROWS: usize, const COLS: usize> TileMut<'a, T, ROWS, COLS> {
    /// # Safety
    /// The matrix is valid, and the tile's elements are the caller's alone.
    pub(crate) unsafe fn within(
        start: *mut T,
        len: usize,
        width: usize,
        row: usize,
        col: usize,
    ) -> Option<Self> {
        Some(Self(Tile::within(start, len, width, row, col)?, PhantomData))
    }

    pub(crate) fn into_element(self) -> &'a mut T {
        // SAFETY: the tile borrows its elements exclusively.
        unsafe { &mut *self.0.place((0, 0)) }
    }
}

impl<T, const ROWS: usize, const COLS: usize> Index<(usize, usize)> for TileMut<'_, T, ROWS, COLS> {
    type Output = T;

    fn index(&self, at: (usize, usize)) -> &T {
        &self.0[at]
    }
}

impl<T, const ROWS: usize, const COLS: usize> IndexMut<(usize, usize)>
    for TileMut<'_, T, ROWS, COLS>
{
    fn index_mut(&mut self, at: (usize, usize)) -> &mut T {
        // SAFETY: the tile borrows its elements exclusively.
        unsafe { &mut *self.0.place(at) }
    }
}
