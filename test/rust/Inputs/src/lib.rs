//! A library whose host code launches a kernel that its users launch too.

use ox::prelude::*;

#[kernel]
pub fn fill<T: Copy>(value: T, mut out: Disjoint<T>) {
    out.iter_mut().for_each(|(_, place)| *place = value);
}

pub fn sevens(device: &Device) -> ox::Result<Vec<u8>> {
    let mut out = device.zeros(3)?;
    device.run(Shape::threads(3), fill(7, &mut out))?;
    out.to_vec()
}
