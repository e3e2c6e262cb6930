//! Streams, events, and work in flight as a future.
//!
//! Queuing work is safe, because a device remembers which streams have used each buffer. Work that
//! conflicts with theirs waits for it, and so does freeing the buffer.

use crate::error::{Result, refuse};
use crate::state::Shared;
use crate::sys::{self, Raw};
use crate::{Call, Data, Device, Kernel, Launch, Shape, View, ViewMut};
use ox_device::launch::Arguments;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

struct Queue {
    shared: Arc<Shared>,
    id: u64,
    raw: Raw,
    is_foreign: bool,
}

unsafe impl Send for Queue {}
unsafe impl Sync for Queue {}

impl Queue {
    fn wait(&self) -> Result<()> {
        self.shared.wait(|device| unsafe { sys::ox_device_wait(device, self.raw) })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.wait(); // a GPU that has failed does no more work
        let mut state = self.shared.lock();
        state.streams.remove(&self.id);
        if !self.is_foreign {
            unsafe { sys::ox_stream_destroy(state.handle.device, self.raw) };
        }
    }
}

/// A queue of work, which a GPU does in order while the host goes on. The CPU does it at once.
#[derive(Clone)]
pub struct Stream(Arc<Queue>);

impl Stream {
    pub(crate) fn on(shared: &Arc<Shared>, foreign: Option<Raw>) -> Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (mut state, id) = (shared.lock(), COUNT.fetch_add(1, Ordering::Relaxed));
        let create = || state.made(unsafe { sys::ox_stream_create(state.handle.device) });
        let raw = foreign.map_or_else(create, Ok)?;
        state.streams.insert(id, raw);
        Ok(Self(Arc::new(Queue { shared: shared.clone(), id, raw, is_foreign: foreign.is_some() })))
    }

    pub(crate) fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }

    /// Queues `work` on these buffers, each with whether it is written.
    pub(crate) fn submit(
        &self,
        buffers: &[(*const (), bool)],
        work: impl FnOnce(Raw, Raw) -> bool,
    ) -> Result<()> {
        let mut state = self.shared().lock();
        for &(buffer, writes) in buffers {
            state.order(buffer, self.0.id, writes)?;
        }
        state.check(work(state.handle.device, self.0.raw))
    }

    /// Queues a kernel. Its values must not borrow from the host, which goes on meanwhile.
    pub fn queue<K: Kernel>(
        &self,
        shape: Shape,
        call: Call<K, impl Arguments + 'static>,
    ) -> Result<()> {
        Launch::new(&Device::of(self), shape)?.queue(self, call)
    }

    /// Queues a kernel, and gives a future that ends when the kernel has.
    pub fn start<'a, K: Kernel>(
        &self,
        shape: Shape,
        call: Call<'a, K, impl Arguments + 'static>,
    ) -> Result<Pending<'a>> {
        self.queue(shape, call)?;
        Ok(self.record()?.into_future())
    }

    /// Queues a copy between two buffers, or parts of them, that have the same length.
    pub fn copy<'a, T: Data>(
        &self,
        to: impl Into<ViewMut<'a, T>>,
        from: impl Into<View<'a, T>>,
    ) -> Result<()> {
        let (ViewMut(to, _), from) = (to.into(), from.into());
        if to.len != from.len {
            return refuse(format!("cannot copy {} elements to {}", from.len, to.len));
        }
        self.submit(&[(from.buffer, false), (to.buffer, true)], |device, stream| unsafe {
            let size = size_of::<T>() * to.len;
            sys::ox_device_copy(device, to.start.cast(), from.start.cast(), size, stream)
        })
    }

    /// Gives the address of a buffer, for work that another library then queues in this stream.
    /// That work is ordered with ox's own, if it is queued before the buffer is used again.
    pub fn lend<'a, T: Data>(&self, buffer: impl Into<ViewMut<'a, T>>) -> Result<*mut T> {
        let ViewMut(view, _) = buffer.into();
        self.submit(&[(view.buffer, true)], |_, _| true).map(|()| view.start)
    }

    /// The `CUstream`, for another library.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.raw
    }

    /// Waits for all work so far. A kernel that failed on a GPU is reported here.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Marks the point after all work so far.
    pub fn record(&self) -> Result<Event> {
        let state = self.shared().lock();
        let raw = state.made(unsafe { sys::ox_event_create(state.handle.device) })?;
        let recorded =
            state.check(unsafe { sys::ox_event_record(state.handle.device, raw, self.0.raw) });
        drop(state);
        recorded.and(Ok(Event { shared: self.shared().clone(), raw }))
    }

    /// Makes later work in this stream wait for the event. The host does not wait.
    pub fn follow(&self, event: &Event) -> Result<()> {
        event.belongs_to(self.shared())?;
        self.submit(&[], |device, stream| unsafe {
            sys::ox_stream_wait_event(device, stream, event.raw)
        })
    }
}

/// A point in a stream. It can be awaited.
pub struct Event {
    shared: Arc<Shared>,
    raw: Raw,
}

unsafe impl Send for Event {}
unsafe impl Sync for Event {}

impl Event {
    fn belongs_to(&self, shared: &Arc<Shared>) -> Result<()> {
        if Arc::ptr_eq(&self.shared, shared) {
            Ok(())
        } else {
            refuse("the event belongs to another `Device`")
        }
    }

    /// Waits until the stream has come this far.
    pub fn wait(&self) -> Result<()> {
        self.since(self).map(drop)
    }

    /// Waits likewise, and gives the device's time since an earlier event.
    pub fn since(&self, earlier: &Event) -> Result<Duration> {
        earlier.belongs_to(&self.shared)?;
        let mut seconds = 0.0;
        self.shared.wait(|device| unsafe {
            sys::ox_event_elapsed(device, earlier.raw, self.raw, &mut seconds)
        })?;
        Ok(Duration::from_secs_f64(seconds.max(0.0)))
    }

    /// The `CUevent`, for another library.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        unsafe { sys::ox_event_destroy(self.shared.lock().handle.device, self.raw) };
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = Pending<'static>;

    fn into_future(self) -> Pending<'static> {
        Pending {
            event: Some(self),
            outcome: Arc::new(Mutex::new(Err(Waker::noop().clone()))),
            buffers: PhantomData,
        }
    }
}

/// Work in flight, as a future for any executor. It borrows the buffers of that work. Dropping it
/// does not cancel the work.
#[must_use = "a kernel's failure is reported when this is awaited"]
pub struct Pending<'a> {
    /// Until the first poll, which has a thread wait for it.
    event: Option<Event>,
    /// The result, or whom to wake when there is one.
    outcome: Arc<Mutex<Result<Result<()>, Waker>>>,
    buffers: PhantomData<&'a ()>,
}

impl Future for Pending<'_> {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        if let Some(event) = self.event.take() {
            let outcome = self.outcome.clone();
            std::thread::spawn(move || {
                let result = event.wait();
                drop(event);
                let before = std::mem::replace(&mut *outcome.lock().unwrap(), Ok(result));
                before.map_err(Waker::wake)
            });
        }
        match &mut *self.outcome.lock().unwrap() {
            Ok(result) => Poll::Ready(result.clone()),
            Err(waker) => {
                waker.clone_from(context.waker());
                Poll::Pending
            }
        }
    }
}
