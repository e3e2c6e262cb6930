//! Functions of floats for code that is generic, or that lacks `std`.
//!
//! With `std`, a kernel can call all methods of `f32` and `f64`. These work on the host too.

use core::ops::{Add, Div, Mul, Neg, Sub};

macro_rules! real {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) $single:ident $double:ident;)*) => {
        /// `f32` or `f64`.
        pub trait Real:
            crate::Plain
            + PartialOrd
            + From<f32>
            + Neg<Output = Self>
            + Add<Output = Self>
            + Sub<Output = Self>
            + Mul<Output = Self>
            + Div<Output = Self>
        {
            $($(#[$doc])* fn $name(self $(, $arg: Self)*) -> Self;)*
            /// One over the square root. On a GPU it is faster than dividing, and less exact.
            fn rsqrt(self) -> Self;
        }
        real!(f32, __nv_rsqrtf, $($name($($arg),*) $single)*);
        real!(f64, __nv_rsqrt, $($name($($arg),*) $double)*);
    };
    ($type:ty, $rsqrt:ident, $($name:ident($($arg:ident),*) $c:ident)*) => {
        #[cfg_attr(not(ox_device), link(name = "m"))]
        unsafe extern "C" {
            $(safe fn $c(x: $type $(, $arg: $type)*) -> $type;)*
            safe fn $rsqrt(x: $type) -> $type;
        }

        impl Real for $type {
            $(fn $name(self $(, $arg: Self)*) -> Self {
                $c(self $(, $arg)*)
            })*

            fn rsqrt(self) -> Self {
                if cfg!(ox_device) { $rsqrt(self) } else { 1.0 / Real::sqrt(self) }
            }
        }
    };
}

real! {
    /// The square root.
    sqrt() sqrtf sqrt;
    /// e to this power.
    exp() expf exp;
    /// The natural logarithm.
    ln() logf log;
    /// This to the power `y`.
    powf(y) powf pow;
    /// The sine.
    sin() sinf sin;
    /// The cosine.
    cos() cosf cos;
    /// The hyperbolic tangent.
    tanh() tanhf tanh;
    /// The error function.
    erf() erff erf;
    /// The greatest integer that is not above this.
    floor() floorf floor;
    /// `self * a + b`, rounded once.
    mul_add(a, b) fmaf fma;
}
