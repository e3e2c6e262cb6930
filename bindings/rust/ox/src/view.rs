//! Borrowed parts of buffers, and which of them a kernel can take for which of its parameters.

use crate::error::{Result, refuse};
use crate::state::c_string;
use crate::tma::{Boxed, Swizzle, TensorMap};
use crate::{Argument, Buffer, Cell, Data, Device, Disjoint, Disjoint2d, DisjointRows, sys};
use ox_device::launch::{Binding, Passed};
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Elements of a buffer that a kernel may read, as a `&[T]` or a `*const T`.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub(crate) start: *mut T,
    pub(crate) len: usize,
    /// The start of the whole buffer, or null if that is another library's.
    pub(crate) buffer: *const (),
    pub(crate) borrow: PhantomData<&'a [T]>,
}

/// Elements that a kernel may change, as a `Disjoint<T>`, a slice of cells or a `*mut T`.
pub struct ViewMut<'a, T>(pub(crate) View<'a, T>, pub(crate) PhantomData<&'a mut [T]>);

/// The same as a row-major matrix, for a `Disjoint2d<T>` or a `DisjointRows<T>`.
pub struct Rows<'a, T>(ViewMut<'a, T>, usize);

unsafe impl<T: Data> Send for View<'_, T> {}
unsafe impl<T: Data> Sync for View<'_, T> {}

impl<'a, T: Data> View<'a, T> {
    /// Another library's memory.
    ///
    /// # Safety
    /// These are valid elements that the device can reach, and `start` is not null. Nothing changes
    /// or frees them until the work that uses the view has ended.
    pub unsafe fn from_raw_parts(start: *const T, len: usize) -> Self {
        Self { start: start.cast_mut(), len, buffer: std::ptr::null(), borrow: PhantomData }
    }

    /// A part of it. It panics if the range does not fit.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let units = &[(); usize::MAX][..self.len];
        let (from, to) = (range.start_bound().cloned(), range.end_bound().cloned());
        let skipped = self.len - units[(from, std::ops::Bound::Unbounded)].len();
        Self { start: self.start.wrapping_add(skipped), len: units[(from, to)].len(), ..self }
    }

    /// The same elements in arrays of `N`. It panics if some are left over.
    #[track_caller]
    pub fn chunks<const N: usize>(self) -> View<'a, [T; N]> {
        assert!(N > 0 && self.len.is_multiple_of(N), "{} elements are no chunks of {N}", self.len);
        View {
            start: self.start.cast(),
            len: self.len / N,
            buffer: self.buffer,
            borrow: PhantomData,
        }
    }

    fn binding(self, words: usize, width: usize, writes: bool) -> Binding {
        let passed = Passed::Words([self.start.expose_provenance(), self.len, width], words);
        Binding { passed, buffer: self.buffer, writes }
    }
}

impl<'a, T: Data> ViewMut<'a, T> {
    /// Another library's memory.
    ///
    /// # Safety
    /// As for [`View::from_raw_parts`], and nothing else reads them meanwhile.
    pub unsafe fn from_raw_parts(start: *mut T, len: usize) -> Self {
        Self(unsafe { View::from_raw_parts(start, len) }, PhantomData)
    }

    /// The elements before `middle`, and the rest.
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (Self(self.0.slice(..middle), PhantomData), Self(self.0.slice(middle..), PhantomData))
    }

    /// See [`View::chunks`].
    #[track_caller]
    pub fn chunks<const N: usize>(self) -> ViewMut<'a, [T; N]> {
        ViewMut(self.0.chunks(), PhantomData)
    }

    /// The elements as rows of this width. It panics if some are left over.
    #[track_caller]
    pub fn rows(self, width: usize) -> Rows<'a, T> {
        assert!(self.0.len.is_multiple_of(width), "{} elements are no rows of {width}", self.0.len);
        let height = self.0.len.checked_div(width).unwrap_or(0);
        assert!((width | height) >> 32 == 0, "a matrix has fewer than 2^32 rows and columns");
        Rows(self, width)
    }
}

impl<'a, T: Data> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.slice(..)
    }
}

impl<'a, T: Data> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.slice_mut(..)
    }
}

/// A dense tensor with its TMA descriptor, for a kernel's `&TensorMap<B>`. It borrows its buffer.
#[repr(C, align(64))]
pub struct Tensor<'a, B> {
    map: [u8; 128],
    buffer: usize,
    writes: bool,
    borrow: PhantomData<(&'a (), B)>,
}

impl<'a, B: Boxed> Tensor<'a, B> {
    /// A tensor that kernels load from. `sizes` begins with the innermost dimension.
    pub fn new(
        device: &Device,
        data: impl Into<View<'a, B::Element>>,
        sizes: &[usize],
        swizzle: Swizzle,
    ) -> Result<Self> {
        let data = data.into();
        let volume = sizes.iter().try_fold(1usize, |volume, &size| volume.checked_mul(size));
        if sizes.len() != B::RANK || volume != Some(data.len) {
            let (rank, len) = (B::RANK, data.len);
            return refuse(format!(
                "{sizes:?} are not the {rank} sizes of a tensor of {len} elements"
            ));
        }
        let (state, element) = (device.shared().lock(), c_string(B::TYPE)?);
        let options = sys::TensorMapOptions {
            size: size_of::<sys::TensorMapOptions>(),
            data: data.start.cast(),
            element: unsafe { sys::ox_type_from_text(state.handle.ctx, element.as_ptr()) },
            rank: B::RANK,
            sizes: std::array::from_fn(|i| sizes.get(i).map_or(0, |&size| size as u64)),
            box_sizes: B::SIZES,
            swizzle: swizzle as u32,
            l2_promotion: 256,
            ..Default::default()
        };
        let mut new =
            Self { map: [0; _], buffer: data.buffer.addr(), writes: false, borrow: PhantomData };
        let map = new.map.as_mut_ptr().cast();
        state.check(unsafe { sys::ox_tensor_map_encode(state.handle.device, &options, map) })?;
        Ok(new)
    }

    /// A tensor that kernels may also store to.
    pub fn new_mut(
        device: &Device,
        data: impl Into<ViewMut<'a, B::Element>>,
        sizes: &[usize],
        swizzle: Swizzle,
    ) -> Result<Self> {
        Ok(Self { writes: true, ..Self::new(device, data.into().0, sizes, swizzle)? })
    }
}

macro_rules! arguments {
    ($([$($generics:tt)*] $parameter:ty: $($argument:ty),* => |$it:ident| $binding:expr;)*) => {
        $(arguments!(@each [$($generics)*] $parameter: $($argument),* => |$it| $binding);)*
    };
    (@each [$($generics:tt)*] $parameter:ty: $first:ty $(, $rest:ty)* =>
        |$it:ident| $binding:expr) => {
        unsafe impl<'a, $($generics)*> Argument<$parameter> for $first {
            fn bind(self) -> Binding {
                let $it = self;
                $binding
            }
        }
        arguments!(@each [$($generics)*] $parameter: $($rest),* => |$it| $binding);
    };
    (@each $generics:tt $parameter:ty: => |$it:ident| $binding:expr) => {};
}

fn read<'a, T: Data>(view: impl Into<View<'a, T>>, words: usize) -> Binding {
    view.into().binding(words, 0, false)
}

fn written<'a, T: Data>(view: impl Into<ViewMut<'a, T>>, words: usize, width: usize) -> Binding {
    view.into().0.binding(words, width, true)
}

arguments! {
    [T: Data] &'a [T]: &'a Buffer<T>, View<'a, T> => |it| read(it, 2);
    [T: Data] *const T: &'a Buffer<T>, View<'a, T> => |it| read(it, 1);
    [T: Data] *mut T: &'a mut Buffer<T>, ViewMut<'a, T> => |it| written(it, 1, 0);
    [T: Data] Disjoint<'a, T>: &'a mut Buffer<T>, ViewMut<'a, T> => |it| written(it, 2, 0);
    [T: Data, C: Cell<Value = T>] &'a [C]: &'a mut Buffer<T>, ViewMut<'a, T> =>
        |it| written(it, 2, 0);
    [T: Data] DisjointRows<'a, T>: Rows<'a, T> => |it| written(it.0, 3, it.1);
    [T: Data, const R: usize, const C: usize] Disjoint2d<'a, T, R, C>: Rows<'a, T> => |it| {
        let Rows(ViewMut(view, _), width) = it;
        View { len: view.len.checked_div(width).unwrap_or(0), ..view }.binding(3, width, true)
    };
    [B: Boxed] &'a TensorMap<B>: &'a Tensor<'_, B> => |it| Binding {
        passed: Passed::Bytes(it.map.as_ptr(), it.map.len()),
        buffer: std::ptr::without_provenance(it.buffer),
        writes: it.writes,
    };
}
