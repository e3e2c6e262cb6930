//! The calls through which device code speaks to `cargo ox`, which replaces each of them.
//!
//! This is the only place where the host's build and the device's differ in more than the body of
//! a function. No type differs, so both agree on every layout and on the identity of each kernel.
#![allow(clippy::missing_safety_doc)]

macro_rules! markers {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(ox_device)]
        unsafe extern "Rust" {$(
            $(#[$doc])*
            #[link_name = concat!("ox.", stringify!($name))]
            pub fn $name($($arg: $type),*) $(-> $result)?;
        )*}
        $(
            $(#[$doc])*
            #[cfg(not(ox_device))]
            pub unsafe fn $name($(_: $type),*) $(-> $result)? {
                panic!("this function of ox runs only in a kernel, but the host called it")
            }
        )*
    };
}

// A `&str` travels as a pointer and a length. All but the pointers to values must be constants.
markers! {
    /// Makes the calling function the entry of the kernel with this key.
    fn kernel(low: u64, high: u64, name: &str);
    /// Gives the calling kernel a setting, such as "nvvm.reqntid".
    fn setting(name: &str, values: &[u32]);
    /// Gives it a setting that is text, or an input to link.
    fn bytes_setting(name: &str, bytes: &[u8]);
    /// The first word of a parameter.
    fn pointer(index: u32, may_be_null: bool, unchanging: bool) -> *mut u8;
    /// A later word of it.
    fn word(index: u32, part: u32) -> usize;
    /// The address of a parameter that is passed by value.
    fn value(index: u32, size: usize, align: usize, in_place: bool) -> *const u8;

    /// Shared memory: one allocation for each call in the code.
    fn shared(size: usize, align: usize) -> *mut u8;
    /// The start of the launch's dynamic shared memory.
    fn dynamic(align: usize) -> *mut u8;
    /// Gives undefined bytes some fixed value.
    fn freeze(place: *mut u8, size: usize, align: usize);

    /// Begins an op of ox's IR. Each later step takes the number that the step before it gave.
    fn begin(name: &str) -> u32;
    /// Adds a group of operands. `code` describes their type, as `raw::Value` does.
    fn operand(op: u32, name: &str, code: u64, value: *const u8) -> u32;
    /// Appends text to an attribute.
    fn text(op: u32, name: &str, text: &str) -> u32;
    /// Appends a number to an attribute.
    fn number(op: u32, name: &str, number: i64) -> u32;
    /// Runs the op.
    fn run(op: u32) -> u32;
    /// Stores the next result.
    fn result(op: u32, code: u64, place: *mut u8) -> u32;
}

#[cfg(ox_device)]
unsafe extern "C" {
    #[link_name = "ox.unroll"]
    pub safe fn unroll(times: u32);
}

/// Host code may share a loop with a kernel.
#[cfg(not(ox_device))]
#[inline(always)]
pub fn unroll(_: u32) {}
