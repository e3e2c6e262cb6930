//! The shape of a launch, and launches that have been checked against their kernel and device.

use crate::error::{Result, refuse};
use crate::sys::{self, Raw};
use crate::{Call, Device, Kernel, Pending, Stream};
use ox_device::launch::{Arguments, Binding, Passed, key};
use std::marker::PhantomData;
use std::sync::Arc;

/// One, two or three sizes: a number or a tuple.
pub trait Sizes {
    #[doc(hidden)]
    fn along_axes(self) -> [usize; 3];
}

macro_rules! sizes {
    ($($type:ty),*) => {$(
        impl Sizes for $type {
            fn along_axes(self) -> [usize; 3] {
                (self, 1, 1).along_axes()
            }
        }
    )*};
}
sizes!(usize, u32, i32);

impl<X: TryInto<usize>, Y: TryInto<usize>> Sizes for (X, Y) {
    fn along_axes(self) -> [usize; 3] {
        (self.0, self.1, 1).along_axes()
    }
}

impl<X: TryInto<usize>, Y: TryInto<usize>, Z: TryInto<usize>> Sizes for (X, Y, Z) {
    /// A negative size becomes one that is too large for any device.
    fn along_axes(self) -> [usize; 3] {
        [self.0.try_into().ok(), self.1.try_into().ok(), self.2.try_into().ok()]
            .map(|size| size.unwrap_or(usize::MAX))
    }
}

/// How many threads a launch has, and how they are grouped. A launch without any does nothing.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Shape {
    sizes: [usize; 3],
    counts_threads: bool,
    block: Option<[usize; 3]>,
    cluster: Option<[usize; 3]>,
    shared: usize,
    cooperative: bool,
}

impl Shape {
    /// At least so many threads along each axis, in whole blocks and clusters.
    pub fn threads(sizes: impl Sizes) -> Self {
        Self { counts_threads: true, ..Self::blocks(sizes) }
    }

    /// A grid of exactly so many blocks.
    pub fn blocks(sizes: impl Sizes) -> Self {
        Self { sizes: sizes.along_axes(), ..Self::default() }
    }

    /// The threads in a block. By default they are the kernel's own `block`, or else 256: along x,
    /// or 16 by 16 if the shape counts threads along y too.
    pub fn block(self, sizes: impl Sizes) -> Self {
        Self { block: Some(sizes.along_axes()), ..self }
    }

    /// The blocks in a cluster, if the kernel does not fix them.
    pub fn cluster(self, sizes: impl Sizes) -> Self {
        Self { cluster: Some(sizes.along_axes()), ..self }
    }

    /// The bytes of dynamic shared memory for each block.
    pub fn shared(self, bytes: usize) -> Self {
        Self { shared: bytes, ..self }
    }

    /// Runs all blocks at once or fails. A kernel that synchronises its grid gets this by itself.
    pub fn cooperative(self) -> Self {
        Self { cooperative: true, ..self }
    }

    fn settle<K: Kernel>(self, most_threads: usize) -> Result<sys::LaunchOptions> {
        let own = |sizes: Option<[u32; 3]>| sizes.map(|sizes| sizes.map(|size| size as usize));
        let usual = match most_threads.min(256) {
            threads @ 16.. if self.counts_threads && self.sizes[1] > 1 => [16, threads / 16, 1],
            threads => [threads, 1, 1],
        };
        let block = self.block.or(own(K::BLOCK)).unwrap_or(usual);
        let cluster = self.cluster.or(own(K::CLUSTER));
        let grid: [usize; 3] = std::array::from_fn(|i| {
            let together = cluster.map_or(1, |cluster| cluster[i].max(1));
            let clusters = self.sizes[i].div_ceil(block[i].max(1)).div_ceil(together);
            if self.counts_threads { clusters.saturating_mul(together) } else { self.sizes[i] }
        });
        if let Some(i) = (K::AXES..3).find(|&i| grid[i] > 1 || block[i] > 1) {
            return refuse(format!(
                "the kernel `{}` gives each thread its own elements by its place along {}, so it \
                 cannot have more than one thread along {}",
                K::NAME,
                if K::AXES == 1 { "x" } else { "x and y" },
                ["x", "y", "z"][i],
            ));
        }
        if block.contains(&0) || cluster.is_some_and(|cluster| cluster.contains(&0)) {
            return refuse("a block or a cluster cannot have a size of 0");
        }
        let narrow = |sizes: [usize; 3]| sizes.map(|size| size.try_into().unwrap_or(u32::MAX));
        Ok(sys::LaunchOptions {
            size: size_of::<sys::LaunchOptions>(),
            grid: narrow(grid),
            block: narrow(block),
            cluster: narrow(cluster.unwrap_or_default()),
            cooperative: self.cooperative,
            shared: self.shared,
        })
    }
}

/// A shape that has been checked for the kernel `K`: against its bounds, its cluster, the axes that
/// its parameters allow, and the device's limits. It can then be run with any arguments.
pub struct Launch<K> {
    device: Device,
    /// Null if there are no threads.
    raw: Raw,
    occupancy: usize,
    kernel: PhantomData<fn() -> K>,
}

unsafe impl<K> Send for Launch<K> {}
unsafe impl<K> Sync for Launch<K> {}

impl<K: Kernel> Launch<K> {
    /// Loads the kernel if need be, and checks the shape. `K` is named as the kernel's function is,
    /// but usually follows from the calls.
    pub fn new(device: &Device, shape: Shape) -> Result<Self> {
        let mut state = device.shared().lock();
        let (kernel, entry) = state.kernel(key::<K>(), K::NAME)?;
        unsafe {
            let most = sys::ox_kernel_property(kernel, sys::KERNEL_MAX_THREADS) as usize;
            let mut options = shape.settle::<K>(most)?;
            options.cooperative |= entry.is_cooperative;
            let sizes =
                (0..).map_while(|i| sys::ox_kernel_param(kernel, i)).map(|param| param.bytes);
            let zeros = vec![0; sizes.clone().max().unwrap_or(0)];
            let blanks: Vec<_> = sizes.map(|size| sys::Argument(zeros.as_ptr(), size)).collect();
            let raw = match options.grid.contains(&0) {
                true => std::ptr::null_mut(),
                false => state.made(sys::ox_launch_create(
                    kernel,
                    &options,
                    blanks.as_ptr(),
                    blanks.len(),
                ))?,
            };
            let threads = options.block.iter().fold(1u32, |all, &size| all.saturating_mul(size));
            let occupancy =
                sys::ox_kernel_occupancy(kernel, threads, options.shared).max(0) as usize;
            Ok(Self { device: device.clone(), raw, occupancy, kernel: PhantomData })
        }
    }

    /// How many such blocks one multiprocessor runs at once.
    pub fn occupancy(&self) -> usize {
        self.occupancy
    }

    fn submit(&self, stream: &Stream, call: &Call<K, impl Arguments>) -> Result<()> {
        if !Arc::ptr_eq(stream.shared(), self.device.shared()) {
            return refuse("the stream belongs to another `Device`");
        }
        let mut bindings = Vec::new();
        call.arguments().each(&mut |binding| bindings.push(binding));
        let buffers: Vec<_> = bindings.iter().map(|bound| (bound.buffer, bound.writes)).collect();
        let parameters = bindings.iter().flat_map(|Binding { passed, .. }| match passed {
            Passed::Bytes(_, 0) => vec![],
            Passed::Bytes(bytes, size) => vec![(*bytes, *size)],
            Passed::Words(words, count) => words[..*count]
                .iter()
                .map(|word| (std::ptr::from_ref(word).cast(), size_of_val(word)))
                .collect(),
        });
        stream.submit(&buffers, |_, stream| unsafe {
            let set = |(i, (bytes, size))| sys::ox_launch_set_arg(self.raw, i, bytes, size);
            self.raw.is_null()
                || (parameters.enumerate().all(set) && sys::ox_launch_run(self.raw, stream))
        })
    }

    /// Runs the kernel, and waits until it has ended.
    pub fn run(&self, call: Call<K, impl Arguments>) -> Result<()> {
        self.submit(self.device.default_stream(), &call)?;
        self.device.default_stream().wait()
    }

    /// See [`Stream::queue`].
    pub fn queue(&self, stream: &Stream, call: Call<K, impl Arguments + 'static>) -> Result<()> {
        self.submit(stream, &call)
    }

    /// See [`Stream::start`].
    pub fn start<'a>(
        &self,
        stream: &Stream,
        call: Call<'a, K, impl Arguments + 'static>,
    ) -> Result<Pending<'a>> {
        self.queue(stream, call)?;
        Ok(stream.record()?.into_future())
    }
}

impl<K> Drop for Launch<K> {
    fn drop(&mut self) {
        let _only_user = self.device.shared().lock();
        unsafe { sys::ox_launch_destroy(self.raw) };
    }
}
