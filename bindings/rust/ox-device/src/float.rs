//! Floats of 16 bits and fewer, alone and in pairs.
//!
//! All round to the nearest value, and to the even one on a tie. The host converts in software, and
//! gets the same bits as the device for everything but a NaN.

use crate::raw::{self, FpRndMode, Op, SatMode, Vector};
use crate::{Data, Plain};
use core::{cmp, fmt, ops};

/// A format: its bits of exponent and fraction, and the bits of its greatest finite value.
#[derive(Clone, Copy)]
struct Format {
    exponent: u32,
    fraction: u32,
    greatest: u32,
}

impl Format {
    fn sign(self) -> u32 {
        1 << (self.exponent + self.fraction)
    }

    /// The distance between neighbours whose exponent field is this.
    fn step(self, field: u32) -> f64 {
        let power = field.max(1) + 1024 - (1 << (self.exponent - 1)) - self.fraction;
        f64::from_bits(u64::from(power) << 52)
    }

    fn decode(self, bits: u32) -> f32 {
        let size = bits & (self.sign() - 1);
        let field = size >> self.fraction;
        let steps = size - (field.saturating_sub(1) << self.fraction);
        let value = match size {
            _ if size <= self.greatest => (f64::from(steps) * self.step(field)) as f32,
            _ if size.trailing_zeros() >= self.fraction => f32::INFINITY,
            _ => f32::NAN,
        };
        if bits & self.sign() == 0 { value } else { -value }
    }

    /// What is too large becomes the greatest value if it `saturates`, and else infinite.
    fn encode(self, value: f32, saturates: bool) -> u32 {
        if value.is_nan() {
            return self.sign() - 1;
        }
        let field = (value.abs().to_bits() >> 23) + (1 << (self.exponent - 1));
        let field = field.saturating_sub(128).max(1);
        // Adding 2^52 leaves no bits after the point.
        let whole = (1u64 << 52) as f64;
        let steps = (f64::from(value.abs()) / self.step(field) + whole - whole) as u32;
        let size = steps.saturating_add((field - 1) << self.fraction);
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        sign | size.min(self.greatest + u32::from(!saturates))
    }
}

macro_rules! float {
    (#[$doc:meta] $name:ident($bits:ty) $exponent:literal $fraction:literal $greatest:literal) => {
        #[$doc]
        #[derive(Clone, Copy, Default, Data, Plain)]
        #[repr(transparent)]
        pub struct $name(pub $bits);

        impl $name {
            const FORMAT: Format =
                Format { exponent: $exponent, fraction: $fraction, greatest: $greatest };
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<cmp::Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.to_f32().fmt(f)
            }
        }
    };
}

// SAFETY, in the rest of this file: these ops reach no memory.

macro_rules! arithmetic {
    ($half:ident $pair:ident: $($trait:ident $method:ident $packed:ident),*) => {$(
        // An f32 has more than twice the digits, so rounding twice does no harm.
        impl ops::$trait for $half {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::from_f32(ops::$trait::$method(self.to_f32(), other.to_f32()))
            }
        }

        impl ops::$trait for $pair {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                if cfg!(ox_device) {
                    return unsafe { raw::$packed(self, other).run() };
                }
                Self([0, 1].map(|i| ops::$trait::$method(self.0[i], other.0[i])))
            }
        }
    )*};
}

macro_rules! half {
    ($half:ident $pair:ident $convert:ident) => {
        impl $half {
            /// Rounds an `f32`.
            pub fn from_f32(value: f32) -> Self {
                if cfg!(ox_device) {
                    return unsafe { Op::new("llvm.fptrunc").operand("arg", value).run() };
                }
                Self(Self::FORMAT.encode(value, false) as u16)
            }

            /// The exact value.
            pub fn to_f32(self) -> f32 {
                if cfg!(ox_device) {
                    return unsafe { Op::new("llvm.fpext").operand("arg", self).run() };
                }
                Self::FORMAT.decode(self.0.into())
            }
        }

        #[doc = concat!("Two [`", stringify!($half), "`] in one register, computed at once.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Data, Plain)]
        #[repr(C, align(4))]
        pub struct $pair(pub [$half; 2]);

        impl $pair {
            /// Rounds two `f32`.
            pub fn from_f32([low, high]: [f32; 2]) -> Self {
                if cfg!(ox_device) {
                    return unsafe { raw::$convert(high, low).rnd(FpRndMode::Rn).run() };
                }
                Self([low, high].map($half::from_f32))
            }

            /// The exact values.
            pub fn to_f32(self) -> [f32; 2] {
                [self.0[0].to_f32(), self.0[1].to_f32()]
            }

            /// The register, as the tensor cores take it.
            pub fn to_bits(self) -> u32 {
                unsafe { core::mem::transmute::<Self, u32>(self) }
            }

            /// `self * a + b`, rounded once. Only the device can run this and the next two.
            pub fn mul_add(self, a: Self, b: Self) -> Self {
                unsafe { raw::packed_fma(self, a, b).run() }
            }

            /// The lesser in each half.
            pub fn min(self, other: Self) -> Self {
                unsafe { raw::packed_min(self, other).run() }
            }

            /// The greater in each half.
            pub fn max(self, other: Self) -> Self {
                unsafe { raw::packed_max(self, other).run() }
            }
        }

        arithmetic!($half $pair: Add add packed_add, Sub sub packed_sub, Mul mul packed_mul);
    };
}

float!(/** IEEE's half precision. */ F16(u16) 5 10 0x7bff);
float!(/** The upper half of an `f32`. */ Bf16(u16) 8 7 0x7f7f);
half!(F16 F16x2 convert_f32x2_to_f16x2);
half!(Bf16 Bf16x2 convert_f32x2_to_bf16x2);

macro_rules! small {
    ($name:ident $type:literal, |$value:ident| $narrow:expr, |$bits:ident| $widen:expr) => {
        impl $name {
            /// Rounds an `f32`. What is too large becomes the greatest value.
            pub fn from_f32($value: f32) -> Self {
                const TYPE: &str = $type;
                if cfg!(ox_device) {
                    return Self(unsafe { $narrow } as u8);
                }
                Self(Self::FORMAT.encode($value, true) as u8)
            }

            /// The exact value.
            pub fn to_f32(self) -> f32 {
                const TYPE: &str = $type;
                let $bits = self.0 & (2 * Self::FORMAT.sign() - 1) as u8;
                if cfg!(ox_device) {
                    return unsafe { $widen.run() }.0[0].to_f32();
                }
                Self::FORMAT.decode($bits.into())
            }
        }
    };
    (8 $name:ident $type:literal) => {
        small!(
            $name $type,
            |x| (raw::convert_f32x2_to_f8x2(0.0, x, TYPE).rnd(FpRndMode::Rn))
                .sat(SatMode::Satfinite)
                .run::<u16>(),
            |bits| raw::convert_f8x2_to_f16x2(Vector([bits, 0]), TYPE)
        );
    };
    (6 $name:ident $type:literal) => {
        small!(
            $name $type,
            |x| raw::convert_f32x2_to_f6x2(0.0, x, TYPE).run::<u16>(),
            |bits| raw::convert_f6x2_to_f16x2(Vector([bits, 0]), TYPE)
        );
    };
}

float!(/** 8 bits, up to 448. The device needs sm_89 to convert it. */ E4M3(u8) 4 3 0x7e);
float!(/** 8 bits, up to 57344. The device needs sm_89 to convert it. */ E5M2(u8) 5 2 0x7b);
float!(/** 6 bits of a byte, up to 7.5. The device needs Blackwell. */ E2M3(u8) 2 3 0x1f);
float!(/** 6 bits of a byte, up to 28. The device needs Blackwell. */ E3M2(u8) 3 2 0x1f);
float!(/** 4 bits of a byte, up to 6. The device needs Blackwell. */ E2M1(u8) 2 1 0x7);
small!(8 E4M3 "f8E4M3FN");
small!(8 E5M2 "f8E5M2");
small!(6 E2M3 "f6E2M3FN");
small!(6 E3M2 "f6E3M2FN");
small!(
    E2M1 "f4E2M1FN",
    |x| raw::convert_f32x2_to_f4x2(0.0, x, TYPE).run(),
    |bits| raw::convert_f4x2_to_f16x2(bits, TYPE)
);
