//! Prepared launches, streams, events, futures, and memory that the host or another library shares.

use ox::prelude::*;
use ox::{View, ViewMut};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

#[kernel(max_threads = 128)]
fn axpy(a: u32, x: &[u32], mut y: Disjoint<u32>) {
    for (i, y) in y.iter_mut() {
        *y += a * x[i];
    }
}

/// A value that is too large to copy for each thread is passed by reference.
#[kernel]
unsafe fn look_up(table: &[u32; 200], data: *mut u32) {
    // SAFETY: the host launches one thread for each element.
    let x = unsafe { &mut *data.add(thread::index().get()) };
    *x = table[*x as usize % 200];
}

/// The smallest executor. Any other does as well.
fn block_on<T>(future: impl Future<Output = T> + Send) -> T {
    struct Thread(std::thread::Thread);
    impl Wake for Thread {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let (waker, mut future) =
        (Waker::from(Arc::new(Thread(std::thread::current()))), Box::pin(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => std::thread::park(),
        }
    }
}

fn main() -> ox::Result<()> {
    let (device, n) = (Device::new()?, 1 << 16);
    let (first, second) = (device.stream()?, device.stream()?);
    let (ones, mut x, mut y) = (device.upload(&vec![1; n])?, device.zeros(n)?, device.zeros(n)?);

    // The shape is checked once. Work on one buffer stays in order, whichever stream has it.
    let launch = Launch::new(&device, Shape::blocks(2))?;
    let start = first.record()?;
    for _ in 0..10 {
        launch.queue(&first, axpy(1, &ones, &mut x))?;
        launch.queue(&second, axpy(2, &x, &mut y))?;
    }
    drop(x); // waits for the kernels that use it
    first.follow(&second.record()?)?;
    let taken = first.record()?.since(&start)?;
    assert!(y.to_vec()? == vec![110; n] && launch.occupancy() > 0 && taken.as_secs() < 60);
    println!("{}", Launch::<axpy>::new(&device, Shape::blocks(1).block(256)).err().unwrap());

    let mut z = device.managed(&[5; 8])?;
    block_on(async {
        let (head, tail) = z.slice_mut(..).split_at(3);
        let one = first.start(Shape::threads(3), axpy(1, y.slice(..3), head))?;
        let other = second.start(Shape::threads(5), axpy(2, &ones, tail))?;
        one.await.and(other.await)
    })?;
    assert_eq!(z.on_host()?, [115, 115, 115, 7, 7, 7, 7, 7]);

    let mut pinned = device.pinned(&[0; 8])?;
    first.copy(&mut pinned, &z)?;
    let table = std::array::from_fn(|i| 1000 + i as u32);
    // SAFETY: there is one thread for each element.
    second.queue(Shape::blocks(1).block(8), unsafe { look_up(&table, &mut pinned) })?;
    assert_eq!(pinned.on_host()?[2..4], [1115, 1007]);

    // Another library would give and take these addresses.
    let (address, stream) = (first.lend(&mut y)?, first.as_raw());
    // SAFETY: the stream and both buffers outlive the work, which is waited for.
    unsafe {
        let (x, y) = (View::from_raw_parts(ones.as_ptr(), n), ViewMut::from_raw_parts(address, n));
        let foreign = device.foreign_stream(stream)?;
        foreign.queue(Shape::threads(n), axpy(5, x, y))?;
        foreign.wait()?;
    }
    assert!(y.to_vec()? == vec![115; n]);

    // Any thread may use a device.
    std::thread::scope(|scope| {
        for a in 1..4 {
            let (device, launch, ones) = (&device, &launch, &ones);
            scope.spawn(move || {
                let mut own = device.zeros(100).unwrap();
                launch.run(axpy(a, ones, &mut own)).unwrap();
                assert_eq!(own.to_vec().unwrap(), [a; 100]);
            });
        }
    });
    println!("streams: right");
    Ok(())
}
