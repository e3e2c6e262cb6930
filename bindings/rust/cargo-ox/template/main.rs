use ox::prelude::*;

/// Runs on the device, in many threads at once. Each can change only its own element of `sums`.
#[kernel]
fn add(a: &[f32], b: &[f32], mut sums: Disjoint<f32>) {
    let i = thread::index();
    if let Some(sum) = sums.get_mut(i) {
        *sum = a[i.get()] + b[i.get()];
    }
}

fn add_on(device: &Device, a: &[f32], b: &[f32]) -> ox::Result<Vec<f32>> {
    let (a, b) = (device.upload(a)?, device.upload(b)?);
    let mut sums = device.zeros(a.len())?;
    device.run(Shape::threads(a.len()), add(&a, &b, &mut sums))?;
    sums.to_vec()
}

fn main() -> ox::Result<()> {
    let device = Device::new()?;
    let a: Vec<f32> = (0..1000).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| x * x).collect();
    let sums = add_on(&device, &a, &b)?;
    assert!((0..1000).all(|i| sums[i] == a[i] + b[i]));
    println!("ran on {}", device.name());
    println!("all 1000 sums are right: {:?} ...", &sums[..5]);
    Ok(())
}

/// In a test, `Device::new()` is the CPU, which fails a launch that has a race.
#[test]
fn adds() -> ox::Result<()> {
    let sums = add_on(&Device::new()?, &[1.0, 2.0], &[0.5, 0.25])?;
    assert_eq!(sums, [1.5, 2.25]);
    Ok(())
}
