//! Ordinary Rust in kernels. The host calls the same functions, and must get the same results.

use core::fmt::{self, Write};
use core::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use ox::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Data)]
enum Token {
    Number(i64),
    Sign { letter: char, twice: bool },
    End,
}

#[derive(Clone, Copy, Data)]
struct Settings {
    small: u8,
    large: u128,
    limit: Option<core::num::NonZeroU16>,
}

union Bits {
    float: f32,
    bytes: [u8; 4],
}

const SQUARES: [u16; 64] = {
    let (mut table, mut i) = ([0; 64], 0);
    while i < 64 {
        table[i] = (i * i) as u16;
        i += 1;
    }
    table
};
static NAMES: [&str; 3] = ["ox", "yak", "zebu"];

trait Solid {
    fn volume(&self) -> u64;
}

impl Solid for u64 {
    fn volume(&self) -> u64 {
        self.pow(3)
    }
}

impl Solid for [u64; 3] {
    fn volume(&self) -> u64 {
        self.iter().product()
    }
}

fn fibonacci(n: u64) -> u64 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

fn compute(i: usize, token: Token, settings: &Settings) -> [u64; 6] {
    let n = i as u64;
    let matched = match token {
        Token::Number(x @ ..0) => x.unsigned_abs(),
        Token::Number(x) => (settings.large / (x as u128 + 1)) as u64,
        Token::Sign { letter, twice } => u64::from(letter.to_ascii_uppercase()) << u8::from(twice),
        Token::End => settings.limit.map_or(0, |limit| limit.get().into()),
    };
    // SAFETY: any bytes are valid for both fields.
    let exponent = unsafe { Bits { float: i as f32 }.bytes[3] };
    let odd = SQUARES.iter().skip(i % 9).step_by(3).filter(|&&x| x % 2 == 1).zip(1u64..);
    let mut sorted: [u16; 12] = core::array::from_fn(|k| SQUARES[(i + 7 * k) % 64] % 50);
    sorted.sort_unstable();
    let solid: &dyn Solid = if i.is_multiple_of(3) { &n } else { &[n, 2, 3] };
    [
        matched,
        u64::from(exponent) + u64::from(settings.small),
        odd.map(|(&x, k)| u64::from(x) * k).sum(),
        u64::from(sorted[5]) + NAMES[i % 3].bytes().map(u64::from).sum::<u64>(),
        solid.volume(),
        fibonacci(n % 10),
    ]
}

#[kernel]
fn ordinary(tokens: &[Token], settings: Settings, mut out: Disjoint<[u64; 6]>) {
    for (i, place) in out.iter_mut() {
        *place = compute(i, tokens[i % tokens.len()], &settings);
    }
}

#[derive(Clone, Copy, Data, Plain)]
struct Text {
    len: usize,
    bytes: [u8; 120],
}

impl Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes[self.len..][..text.len()].copy_from_slice(text.as_bytes());
        self.len += text.len();
        Ok(())
    }
}

fn describe(out: &mut impl Write, i: usize, token: Token) {
    let third = i as f64 / 3.0;
    write!(out, "{i:>3} {i:#06x} {third:.4} {:e} {token:?}", third as f32).unwrap();
}

#[kernel]
fn formats(tokens: &[Token], mut out: Disjoint<Text>) {
    for (i, text) in out.iter_mut() {
        describe(text, i, tokens[i % tokens.len()]);
    }
    if thread::index().get() == 2 {
        ox::println!("the device prints {:?}", tokens[2]);
        // SAFETY: the arguments fit the format.
        unsafe { ox::printf!("and %d, %.2f, %llu\n", -7, 0.5f32, 1u64 << 40) };
    }
}

fn maths(x: f32) -> [f32; 12] {
    let wide = f64::from(x);
    let others = [wide.tan(), wide.ln_1p(), wide.cbrt(), wide.atan2(2.0)].map(|y| y as f32);
    let mut all =
        [x.sin(), x.exp(), x.sqrt(), x.powf(1.5), x.powi(3), x.round(), x.tanh(), x % 0.7]
            .into_iter()
            .chain(others);
    core::array::from_fn(|_| all.next().unwrap())
}

#[kernel]
fn floats(mut out: Disjoint<[f32; 12]>, mut exact: Disjoint<f32>) {
    let i = thread::index();
    let x = i.get() as f32 / 10.0;
    out[i] = maths(x);
    exact[i] = x * x - x; // rounded twice, as on the host
}

/// The device has its own copy of a static, which lasts from one launch to the next.
static CALLS: AtomicU32 = AtomicU32::new(100);

#[kernel]
fn count(seen: &[AtomicU8]) {
    CALLS.fetch_add(1, Relaxed);
    seen[thread::index().get() % 4].fetch_add(1, Relaxed);
}

#[kernel]
fn hints(mut out: Disjoint<u32>) {
    let mut sum = CALLS.load(Relaxed);
    for step in 0..8 {
        unroll!(4);
        let (high, is_odd): (u32, bool);
        // SAFETY: these instructions reach no memory.
        unsafe {
            ox::ptx!("mad.lo.u32 %0, %1, %1, %0;", inout(sum), in(step));
            ox::ptx!(
                "shr.u32 %0, %2, 1; setp.ne.u32 %1, %3, 0;",
                out(high), out(is_odd), in(step), in(step & 1),
            );
        }
        sum += high + u32::from(is_odd);
    }
    out[thread::index()] = sum;
}

fn main() -> ox::Result<()> {
    let (device, shape) = (Device::new()?, Shape::threads(64).block(32));
    let sign = |letter, twice| Token::Sign { letter, twice };
    let tokens =
        [Token::Number(-5), Token::End, sign('é', true), Token::Number(12), sign('q', false)];
    let settings = Settings { small: 3, large: 7 << 70, limit: 900.try_into().ok() };
    let on_device = device.upload(&tokens)?;

    let mut out = device.zeros(100)?;
    device.run(shape, ordinary(&on_device, settings, &mut out))?;
    assert_eq!(
        out.to_vec()?,
        Vec::from_iter((0..100).map(|i| compute(i, tokens[i % 5], &settings)))
    );

    let mut texts = device.zeros::<Text>(64)?;
    device.run(shape, formats(&on_device, &mut texts))?;
    for (i, text) in texts.to_vec()?.iter().enumerate() {
        let mut wanted = String::new();
        describe(&mut wanted, i, tokens[i % 5]);
        assert_eq!(str::from_utf8(&text.bytes[..text.len]), Ok(&*wanted));
    }

    let (mut out, mut exact) = (device.zeros(64)?, device.zeros(64)?);
    device.run(shape, floats(&mut out, &mut exact))?;
    for (i, (got, exact)) in out.to_vec()?.iter().zip(exact.to_vec()?).enumerate() {
        let x = i as f32 / 10.0;
        assert!(
            got.iter().zip(maths(x)).all(|(a, b)| (a - b).abs() <= 1e-6 * b.abs()),
            "{x}: {got:?}"
        );
        assert_eq!(exact, x * x - x);
    }

    let (mut seen, mut sums) = (device.zeros::<u8>(4)?, device.zeros(64)?);
    device.run(shape, count(&mut seen))?;
    device.run(shape, hints(&mut sums))?;
    assert_eq!(seen.to_vec()?, [16; 4]);
    assert_eq!(sums.to_vec()?, [164 + (0..8).map(|x| x * x + x / 2 + x % 2).sum::<u32>(); 64]);
    println!("language: right");
    Ok(())
}
