//! Typed memory of a device. It is always initialised, and is freed only when no work uses it.

use crate::error::{Result, refuse};
use crate::sys::{self, MemoryKind, Raw};
use crate::{Data, Device, Plain, Rows, View, ViewMut};
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// Elements in a device's memory. A kernel reads a `&Buffer`, and may change a `&mut Buffer`.
pub struct Buffer<T> {
    device: Device,
    start: *mut T,
    len: usize,
    kind: MemoryKind,
}

unsafe impl<T: Data> Send for Buffer<T> {}
unsafe impl<T: Data> Sync for Buffer<T> {}

impl Device {
    fn allocate<T: Data>(&self, len: usize, kind: MemoryKind) -> Result<Buffer<T>> {
        const { assert!(align_of::<T>() <= 256, "a buffer is aligned to only 256 bytes") };
        let Ok(layout) = std::alloc::Layout::array::<T>(len) else {
            return refuse(format!("a buffer of {len} elements is too large"));
        };
        let mut state = self.shared().lock();
        let start = state
            .made(unsafe { sys::ox_device_alloc(state.handle.device, layout.size(), kind) })?;
        state.users.insert(start.addr(), Vec::new());
        Ok(Buffer { device: self.clone(), start: start.cast(), len, kind })
    }

    fn filled<T: Data>(&self, data: &[T], kind: MemoryKind) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(data.len(), kind)?;
        buffer.write(0, data).map(|()| buffer)
    }

    /// A buffer with a copy of `data`.
    pub fn upload<T: Data>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(data, MemoryKind::Device)
    }

    /// The same in page-locked memory of the host, which both sides can reach.
    pub fn pinned<T: Data>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(data, MemoryKind::Pinned)
    }

    /// The same in memory that moves to whichever side uses it.
    pub fn managed<T: Data>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.filled(data, MemoryKind::Managed)
    }

    /// A buffer whose bytes are all zero.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let buffer = self.allocate::<T>(len, MemoryKind::Device)?;
        buffer.complete(true, |device, stream| unsafe {
            sys::ox_device_fill(device, buffer.start.cast(), 0, len * size_of::<T>(), stream)
        })?;
        Ok(buffer)
    }
}

impl<T> Buffer<T> {
    /// Does `work` after all work that it conflicts with, and waits for it.
    fn complete(&self, writes: bool, work: impl FnOnce(Raw, Raw) -> bool) -> Result<()> {
        let stream = self.device.default_stream();
        stream.submit(&[(self.start.cast(), writes)], work)?;
        stream.wait()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that has it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Its address on the device. [`Stream::lend`](crate::Stream::lend) also keeps work in order.
    pub fn as_ptr(&self) -> *const T {
        self.start
    }
}

impl<T: Data> Buffer<T> {
    /// Copies all elements to the host, once earlier work has written them.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity(self.len);
        self.transfer(all.as_mut_ptr(), self.start, self.len, false)?;
        // SAFETY: the copy has filled it.
        unsafe { all.set_len(self.len) };
        Ok(all)
    }

    /// Fills `to` with the elements from `offset` on. It panics if there are too few.
    pub fn read(&self, offset: usize, to: &mut [T]) -> Result<()> {
        let from = self.slice(offset..).slice(..to.len());
        self.transfer(to.as_mut_ptr(), from.start, to.len(), false)
    }

    /// Copies `from` to the elements from `offset` on. It panics if there are too few.
    pub fn write(&mut self, offset: usize, from: &[T]) -> Result<()> {
        let to = self.slice(offset..).slice(..from.len());
        self.transfer(to.start, from.as_ptr(), from.len(), true)
    }

    fn transfer(&self, to: *mut T, from: *const T, len: usize, writes: bool) -> Result<()> {
        self.complete(writes, |device, stream| unsafe {
            sys::ox_device_copy(
                device,
                to.cast(),
                from.cast_mut().cast(),
                len * size_of::<T>(),
                stream,
            )
        })
    }

    /// The elements of a pinned or managed buffer, once no work uses them.
    pub fn on_host(&mut self) -> Result<&mut [T]> {
        if self.kind == MemoryKind::Device {
            return refuse("the host can reach only a pinned or a managed buffer");
        }
        self.complete(true, |_, _| true)?;
        // SAFETY: no work is in flight, and none can be queued while `self` is borrowed.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start, self.len) })
    }

    /// A part of it, to read. It panics if the range does not fit.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        let (start, len) = (self.start, self.len);
        View { start, len, buffer: start.cast(), borrow: PhantomData }.slice(range)
    }

    /// A part of it, to change. It panics if the range does not fit.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> ViewMut<'_, T> {
        ViewMut(self.slice(range), PhantomData)
    }

    /// See [`ViewMut::rows`].
    #[track_caller]
    pub fn rows_mut(&mut self, width: usize) -> Rows<'_, T> {
        self.slice_mut(..).rows(width)
    }
}

impl<T> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Buffer<{}>({} elements)", std::any::type_name::<T>(), self.len)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        _ = self.complete(true, |_, _| true); // a GPU that has failed does no more work
        let mut state = self.device.shared().lock();
        state.users.remove(&self.start.addr());
        unsafe { sys::ox_device_free(state.handle.device, self.start.cast()) };
    }
}
