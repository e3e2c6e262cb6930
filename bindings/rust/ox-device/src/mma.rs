//! Matrix products that one warp computes in its registers, on the tensor cores.
//!
//! All 32 lanes must make each call together. A register of A or B holds as many elements as fit.

use crate::float::{Bf16, E4M3, E5M2, F16, F16x2};
use crate::raw::{self, LdStMatrixEltType, MmaLayout, MmaType, SharedPtr, Value, WgmmaType};
use crate::{Plain, Slot, thread};
use core::mem::transmute_copy;

/// A type that the tensor cores multiply. `f32` stands for tf32, which ignores the last 13 bits.
pub trait Factor: Plain {
    /// The type of the sums.
    type Sum: Value + Plain + Default;
    #[doc(hidden)]
    type Register: Value;
    #[doc(hidden)]
    const TYPES: (MmaType, WgmmaType, WgmmaType);
    /// The length of the sum in one product: as many elements as fill 32 bytes.
    const DEPTH: usize = 32 / size_of::<Self>();
}

macro_rules! factors {
    ($($type:ty: $case:ident in $register:ty => $sum:ty: $sum_case:ident;)*) => {$(
        impl Factor for $type {
            type Sum = $sum;
            type Register = $register;
            const TYPES: (MmaType, WgmmaType, WgmmaType) =
                (MmaType::$case, WgmmaType::$case, WgmmaType::$sum_case);
        }
    )*};
}

factors! {
    F16: F16 in F16x2 => f32: F32;
    Bf16: Bf16 in u32 => f32: F32;
    f32: Tf32 in u32 => f32: F32;
    E4M3: E4m3 in u32 => f32: F32;
    E5M2: E5m2 in u32 => f32: F32;
    i8: S8 in u32 => i32: S32;
    u8: U8 in u32 => i32: S32;
}

/// `A * B + C`, where A is 16 by `T::DEPTH` and row-major, and B is `T::DEPTH` by 8 and
/// column-major.
pub fn multiply<T: Factor>(a: [u32; 4], b: [u32; 2], c: [T::Sum; 4]) -> [T::Sum; 4] {
    let (shape, kind) = (raw::shape(16, 8, T::DEPTH), const { T::TYPES.0 });
    // SAFETY: a register is a word, and the op reaches no memory.
    unsafe {
        raw::mma_sync(shape, kind, kind, MmaLayout::Row, MmaLayout::Col)
            .operand_a(transmute_copy::<_, [T::Register; 4]>(&a))
            .operand_b(transmute_copy::<_, [T::Register; 2]>(&b))
            .operand_c(c)
            .run()
    }
}

/// The row and the column of this lane's sum number `i`, in its warp's 16 rows. It holds for
/// [`wgmma`](crate::wgmma) too, where each warp has the next 16 rows.
pub fn place_of_sum(i: usize) -> (usize, usize) {
    (thread::lane() / 4 + i / 2 % 2 * 8, i / 4 * 8 + thread::lane() % 4 * 2 + i % 2)
}

const SQUARE: &str = "#nvvm.ld_st_matrix_shape<m = 8, n = 8>";

fn layout<const TRANSPOSE: bool>() -> MmaLayout {
    if TRANSPOSE { MmaLayout::Col } else { MmaLayout::Row }
}

/// Loads `N` matrices of 8 rows of 16 bytes, where `N` is 1, 2 or 4. Lane `8 * m + r` names row `r`
/// of matrix `m`.
///
/// # Safety
/// Each row lies in shared memory, and is aligned to 16 bytes.
pub unsafe fn load<const N: usize, const TRANSPOSE: bool>(row: &Slot<impl Plain>) -> [u32; N] {
    let (row, layout) = (SharedPtr::of(row), layout::<TRANSPOSE>());
    unsafe { raw::ldmatrix(row, N as i64, layout, SQUARE, LdStMatrixEltType::B16).run() }
}

/// Stores what [`load`] loads. It needs sm_90.
///
/// # Safety
/// As for [`load`].
pub unsafe fn store<const N: usize, const TRANSPOSE: bool>(
    row: &Slot<impl Plain>,
    words: [u32; N],
) {
    let (row, layout) = (SharedPtr::of(row), layout::<TRANSPOSE>());
    unsafe { raw::stmatrix(row, layout, SQUARE, LdStMatrixEltType::B16).sources(words).run() }
}
