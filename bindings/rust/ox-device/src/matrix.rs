//! Views of a row-major matrix and of rectangles in it, whose bounds are checked once.
//!
//! A tile is indexed by `(row, col)`. That is compared only with the tile's constant size, which
//! costs nothing if the compiler can see the range of the index.

use crate::disjoint::checked;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// A slice as a row-major matrix. To write through it, make it from a slice of
/// [`Slot`](crate::Slot)s.
pub struct Matrix<'a, T> {
    // Sizes of 32 bits make each test one instruction, and each address two or three.
    start: *mut T,
    pub(crate) height: u32,
    pub(crate) width: u32,
    borrow: PhantomData<&'a T>,
}

impl<T> Copy for Matrix<'_, T> {}

impl<T> Clone for Matrix<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> Matrix<'a, T> {
    /// The first `height` rows of `width` elements. It panics if there are too few, or if a size is
    /// 2^32 or more.
    #[track_caller]
    pub fn new(elements: &'a [T], height: usize, width: usize) -> Self {
        let count = height as u32 as usize * width as u32 as usize;
        let fits = ((height | width) >> 32 == 0) & (count <= elements.len());
        assert!(fits, "the slice is no matrix of this height and width");
        // SAFETY: that has just been checked.
        unsafe { Self::from_raw_parts(elements.as_ptr().cast_mut(), height as u32, width as u32) }
    }

    /// # Safety
    /// So many elements are valid for `'a`.
    pub(crate) unsafe fn from_raw_parts(start: *mut T, height: u32, width: u32) -> Self {
        Self { start, height, width, borrow: PhantomData }
    }

    /// The tile that begins at `row` and `col`, if all of it lies in the matrix.
    pub fn get<const ROWS: usize, const COLS: usize>(
        self,
        row: usize,
        col: usize,
    ) -> Option<Tile<'a, T, ROWS, COLS>> {
        const { assert!(ROWS > 0 && COLS > 0 && (ROWS | COLS) >> 32 == 0, "no tile has this size") };
        let corners = |size: u32, tile: usize| size.saturating_sub(tile as u32 - 1) as usize;
        let fits = (row < corners(self.height, ROWS)) & (col < corners(self.width, COLS));
        let first = || row as u32 as usize * self.width as usize + col as u32 as usize;
        // SAFETY: the corner lies in the matrix.
        let corner = fits.then(|| unsafe { self.start.add(first()) })?;
        Some(Tile { corner, width: self.width, borrow: PhantomData })
    }

    /// The same, but it panics if the tile does not fit.
    #[track_caller]
    pub fn tile<const ROWS: usize, const COLS: usize>(
        self,
        row: usize,
        col: usize,
    ) -> Tile<'a, T, ROWS, COLS> {
        self.get(row, col).expect("the tile does not lie within its matrix")
    }
}

/// `ROWS` by `COLS` elements of a [`Matrix`].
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

impl<T, const ROWS: usize, const COLS: usize> Tile<'_, T, ROWS, COLS> {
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
    /// The tile's elements are the caller's alone, and its matrix may be written.
    pub(crate) unsafe fn new(tile: Tile<'a, T, ROWS, COLS>) -> Self {
        Self(tile, PhantomData)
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
