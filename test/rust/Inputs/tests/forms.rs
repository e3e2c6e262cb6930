//! The forms that a kernel and its parameters can have.

use cases::fill;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use ox::prelude::*;

/// Runs a call on one thread, with a buffer of one element, and gives that.
macro_rules! result {
    ($kernel:expr $(, $arg:expr)*) => {{
        let device = Device::new().unwrap();
        let mut out = device.zeros(1).unwrap();
        device.run(Shape::blocks(1).block(1), $kernel($($arg,)* &mut out)).unwrap();
        out.to_vec().unwrap()[0]
    }};
}

#[test]
fn one_instance_in_two_crates() {
    assert_eq!(cases::sevens(&Device::new().unwrap()).unwrap(), [7; 3]);
    assert_eq!(
        (result!(fill, 9u8), result!(fill, -9i8), result!(fill, 1u128 << 100)),
        (9, -9, 1 << 100)
    );
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned(u16);

#[kernel]
#[allow(unused_mut)]
fn odd_values(
    _: (),
    mut flag: bool,
    (a, b): (i8, f64),
    Packed(c, d): Packed,
    _empty: [u64; 0],
    e: Aligned,
    r#type: Option<char>,
    mut out: ox::Disjoint<'_, i64>,
) {
    let letter = r#type.map_or(0, |letter| letter as i64);
    out[thread::index()] =
        flag as i64 + a as i64 + b as i64 + c as i64 + d as i64 + e.0 as i64 + letter;
}

#[test]
fn values_of_odd_sizes() {
    let sum =
        result!(odd_values, (), true, (-2, 30.0), Packed(4, 500), [], Aligned(6000), Some('a'));
    assert_eq!(sum, 1 - 2 + 30 + 4 + 500 + 6000 + 97);
}

#[derive(Clone, Copy)]
struct Borrowed<'a> {
    text: &'a str,
    count: &'a AtomicU32,
}

#[kernel]
fn borrows<'a, F: for<'x> Fn(&'x str) -> &'x str + Copy>(
    first: Borrowed<'_>,
    second: Option<&'a u32>,
    trim: F,
    longer: impl Fn(&str, &u32) -> bool,
    mut out: Disjoint<usize>,
) {
    first.count.fetch_add(1, Relaxed);
    out[thread::index()] =
        trim(first.text).len() + usize::from(longer(first.text, second.unwrap()));
}

#[test]
fn values_that_borrow_from_the_host() {
    let (text, count, limit) = (String::from("  naïve "), AtomicU32::new(4), 3);
    let both = Borrowed { text: &text, count: &count };
    let longer = |text: &str, limit: &u32| text.len() > *limit as usize;
    assert_eq!(result!(borrows, both, Some(&limit), str::trim, longer), 7);
    assert_eq!(count.into_inner(), 5);
}

macro_rules! constant_kernel {
    ($visibility:vis $name:ident, $type:ty, $value:expr, $threads:expr) => {
        #[ox::kernel(max_threads = $threads * 2)]
        $visibility fn $name(mut out: ox::Disjoint<[$type; $threads * 2]>) {
            out[ox::thread::index()] = [$value + $value; $threads * 2];
        }
    };
}

mod one {
    constant_kernel!(pub(crate) größe, u16, 1 + 2, 1 + 1);
    constant_kernel!(pub exp, f32, 0f32.exp(), 1);
}

mod other {
    constant_kernel!(pub(super) größe, u16, 5, 1);
}

#[test]
fn kernels_from_macros_and_with_one_name() {
    assert_eq!((result!(one::größe), result!(other::größe)), ([6; 4], [10; 2]));
    assert_eq!(result!(one::exp), [2.0; 2]);
}

#[test]
fn drops_pointers_to_functions_and_statics() {
    static mut TOTAL: u64 = 40;
    static STEPS: [fn(u64) -> u64; 2] = [|x| x + 1, u64::reverse_bits];
    struct Doubles<'a>(&'a mut u64);
    impl Drop for Doubles<'_> {
        fn drop(&mut self) {
            *self.0 *= 2;
        }
    }

    #[kernel]
    fn inner(step: usize, mut out: Disjoint<u64>) {
        let place = &mut out[thread::index()];
        let guard = Doubles(place);
        let add: &dyn Fn(u64) -> u64 = &|x| core::hint::black_box(x) + unsafe { TOTAL };
        core::hint::spin_loop();
        core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
        *guard.0 = add(STEPS[step](1));
        unsafe { TOTAL += "12".parse::<u64>().unwrap() };
    }

    let device = Device::new().unwrap();
    let mut out = device.zeros(1).unwrap();
    for wanted in [84, 108] {
        device.run(Shape::blocks(1).block(1), inner(0, &mut out)).unwrap();
        assert_eq!(out.to_vec().unwrap(), [wanted]);
    }
    assert_eq!(unsafe { TOTAL }, 40);
}

#[derive(Clone, Copy, Data)]
union Either {
    small: u8,
    large: u32,
}

#[derive(Clone, Copy, Data)]
#[repr(u8)]
enum Generic<T, const N: usize = 2>
where
    T: Default,
{
    /// Documented.
    Many([T; N], Either) = 1 << 2,
    None,
}

#[kernel]
fn unpack(from: &[Generic<u32>], mut out: Disjoint<u32>) {
    let value = |each: &Generic<u32>| match *each {
        Generic::Many([a, b], either) => a + b + unsafe { either.large + either.small as u32 },
        Generic::None => 1000,
    };
    out[thread::index()] = from.iter().map(value).sum();
}

#[test]
fn derived_data() -> ox::Result<()> {
    let device = Device::new()?;
    let from = device.upload(&[Generic::None, Generic::Many([1, 2], Either { large: 0x110 })])?;
    let mut out = device.zeros(1)?;
    device.run(Shape::blocks(1).block(1), unpack(&from, &mut out))?;
    assert_eq!(out.to_vec()?, [1000 + 3 + 0x110 + 0x10]);
    Ok(())
}

fn square_less(x: f32, y: f32) -> f32 {
    x * x - y
}

#[kernel]
fn apart(x: f32, y: f32, mut out: Disjoint<f32>) {
    out[thread::index()] = square_less(x, y);
}

#[test]
fn floats_are_not_fused() {
    assert_eq!(result!(apart, 1.0 + 2f32.powi(-12), 1.0 + 2f32.powi(-11)), 0.0);
}

#[kernel]
fn pointers(at: usize, mut out: Disjoint<[u8; 8]>) {
    let mut bytes = [1, 2, 3, 4, 5, 6, 7, 8];
    let start = bytes.as_mut_ptr();
    unsafe {
        start.copy_to_nonoverlapping(start.add(at), 3);
        start.write_volatile(start.add(at).offset_from(start) as u8);
        start.add(1).cast::<u16>().write_unaligned(0x0a09);
    }
    out[thread::index()] = bytes;
}

#[test]
fn raw_pointers() {
    assert_eq!(result!(pointers, 5), [5, 9, 10, 4, 5, 1, 2, 3]);
}

#[inline(never)]
fn greatest(x: u32) -> u32 {
    group::block().reduce(x, u32::max)
}

/// The host's optimiser would copy the call into both arms of the branch around it.
#[kernel(block = 64)]
fn waits_within(which: usize, mut out: Disjoint<u32>) {
    let own = Some(thread::idx().x as u32).filter(|t| t % 5 == 0);
    let both: [&dyn Fn(u32) -> u32; 2] = [&|x| group::warp().sum(x), &greatest];
    let most = both[which](own.unwrap_or(0));
    out[thread::index()] = own.map_or(0, |own| most - own);
}

#[test]
fn barriers_in_functions_that_are_not_inlined() -> ox::Result<()> {
    let device = Device::new()?;
    let mut out = device.zeros(64)?;
    device.run(Shape::blocks(1), waits_within(1, &mut out))?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..64).map(|t| if t % 5 == 0 { 60 - t } else { 0 })));
    Ok(())
}
