//! Buffers that a kernel writes without races, because each element belongs to one thread.
//!
//! The type says which thread that is. A launch is refused if it has threads along an axis that the
//! type does not count, so no two threads have one index. None of these can leave its thread.

use crate::launch::Parameter;
use crate::marker;
use crate::matrix::{Matrix, TileMut};
use crate::thread::{self, Index, Index2d};
use core::marker::PhantomData;
use core::ops;

/// A slice in which each thread has the element at its [`Index`], and those that follow it at
/// distances of the whole grid. The host passes `&mut buffer`.
pub struct Disjoint<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut T>,
}

unsafe impl<T> Parameter for Disjoint<'_, T> {
    const AXES: usize = 1;

    unsafe fn receive(index: u32, _: bool) -> Self {
        let (start, len) =
            unsafe { (marker::pointer(index, false, false), marker::word(index, 1)) };
        Self { start: start.cast(), len, borrow: PhantomData }
    }
}

impl<T> Disjoint<'_, T> {
    /// The number of elements, of all threads together.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The thread's element, unless the slice ends before it.
    pub fn get_mut(&mut self, index: Index) -> Option<&mut T> {
        // SAFETY: no other thread has this index, and `self` is borrowed in this one.
        if index.get() < self.len {
            Some(unsafe { &mut *self.start.add(index.get()) })
        } else {
            None
        }
    }

    /// All of the thread's elements with their places, so that any grid covers the slice.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let threads = thread::grid_dim().x * thread::block_dim().x;
        // SAFETY: the threads' indices are different, and all below `threads`.
        unsafe { every(self.start, self.len, thread::index().get(), threads) }
    }

    /// The start of the whole slice, for accesses that you keep apart yourself.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.start
    }

    #[track_caller]
    fn place(&self, index: Index) -> *mut T {
        self.start.wrapping_add(checked(index.get(), self.len))
    }
}

impl<T> ops::Index<Index> for Disjoint<'_, T> {
    type Output = T;

    fn index(&self, index: Index) -> &T {
        // SAFETY: as in `get_mut`.
        unsafe { &*self.place(index) }
    }
}

impl<T> ops::IndexMut<Index> for Disjoint<'_, T> {
    fn index_mut(&mut self, index: Index) -> &mut T {
        // SAFETY: as in `get_mut`.
        unsafe { &mut *self.place(index) }
    }
}

/// Panics as a slice of this length would.
#[track_caller]
pub(crate) fn checked(index: usize, len: usize) -> usize {
    let units: &[()] = &[(); usize::MAX][..len];
    let () = units[index];
    index
}

/// # Safety
/// The elements at `first`, `first + step` and so on, below `len`, are the caller's alone.
unsafe fn every<'a, T: 'a>(
    start: *mut T,
    len: usize,
    first: usize,
    step: usize,
) -> impl Iterator<Item = (usize, &'a mut T)> {
    thread::strided(first, len, step).map(move |i| (i, unsafe { &mut *start.add(i) }))
}

/// A row-major matrix, in which each thread has one tile of `ROWS` by `COLS` elements: the one at
/// its [`Index2d`]. The host passes `buffer.rows_mut(width)`.
pub struct Disjoint2d<'a, T, const ROWS: usize = 1, const COLS: usize = 1> {
    all: Matrix<'a, T>,
    borrow: PhantomData<&'a mut T>,
}

unsafe impl<T, const ROWS: usize, const COLS: usize> Parameter for Disjoint2d<'_, T, ROWS, COLS> {
    const AXES: usize = 2;

    unsafe fn receive(index: u32, _: bool) -> Self {
        // The host's `Rows` has sizes below 2^32.
        let all = unsafe {
            let (height, width) = (marker::word(index, 1) as u32, marker::word(index, 2) as u32);
            Matrix::from_raw_parts(marker::pointer(index, false, false).cast(), height, width)
        };
        Self { all, borrow: PhantomData }
    }
}

impl<T, const ROWS: usize, const COLS: usize> Disjoint2d<'_, T, ROWS, COLS> {
    /// The elements in a row.
    pub fn width(&self) -> usize {
        self.all.width as usize
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.all.height as usize
    }

    /// The thread's tile, if all of it lies in the matrix. That is checked here, and only here.
    pub fn tile_mut(&mut self, index: Index2d) -> Option<TileMut<'_, T, ROWS, COLS>> {
        let (row, col) = (index.row().checked_mul(ROWS)?, index.col().checked_mul(COLS)?);
        // SAFETY: tiles at different indices do not overlap, since none crosses the end of a row.
        Some(unsafe { TileMut::new(self.all.get(row, col)?) })
    }
}

impl<T> Disjoint2d<'_, T> {
    /// The thread's element, if that lies in the matrix.
    pub fn get_mut(&mut self, index: Index2d) -> Option<&mut T> {
        self.tile_mut(index).map(TileMut::into_element)
    }
}

/// A row-major matrix, in which each block has the row at its index. There, a thread has the column
/// at its own, and those that follow at distances of a block. The host passes
/// `buffer.rows_mut(width)`.
pub struct DisjointRows<'a, T> {
    all: Disjoint<'a, T>,
    width: usize,
}

unsafe impl<T> Parameter for DisjointRows<'_, T> {
    const AXES: usize = 1;

    unsafe fn receive(index: u32, _: bool) -> Self {
        unsafe { Self { all: Disjoint::receive(index, false), width: marker::word(index, 2) } }
    }
}

impl<T> DisjointRows<'_, T> {
    /// The elements in a row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The thread's elements with their columns. A block past the last row has none.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let (row, Self { all, width }) = (thread::block_idx().x, &*self);
        // The host's `Rows` has a width below 2^32, so this cannot wrap.
        let exists = width * (row + 1) <= all.len;
        let start = all.start.wrapping_add(row * width);
        let first = if exists { thread::idx().x } else { *width };
        // SAFETY: the row is this block's, and its threads begin at different columns.
        unsafe { every(start, *width, first, thread::block_dim().x) }
    }
}
