//! The host crate on a GPU, for which the mock of the driver stands in. It can only run `vecadd`.

use ox::prelude::*;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

#[kernel(cluster = 2)]
fn vecadd(a: &[f32], b: &[f32], mut sums: Disjoint<f32>) {
    for (i, sum) in sums.iter_mut() {
        *sum = a.get(i).zip(b.get(i)).map_or(0.0, |(a, b)| a + b);
    }
}

#[test]
fn a_launch_is_awaited_and_timed() -> ox::Result<()> {
    let device = Device::open("auto")?;
    assert_eq!((device.name(), device.capability()), ("Mock GPU".into(), 90));
    let (a, b) = (device.upload(&[1.0, 2.0, 3.0])?, device.pinned(&[0.5; 3])?);
    let (stream, mut sums) = (device.stream()?, device.zeros(3)?);
    let start = stream.record()?;
    let mut pending = stream.start(Shape::threads(3), vecadd(&a, &b, &mut sums))?;
    loop {
        match Pin::new(&mut pending).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => break result?,
            Poll::Pending => std::thread::yield_now(),
        }
    }
    drop(pending);
    assert_eq!(stream.record()?.since(&start)?.as_micros(), 250);
    assert_eq!(sums.to_vec()?, [1.5, 2.5, 3.5]);
    Ok(())
}
