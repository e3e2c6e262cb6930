//! GPU kernels in stable Rust, beside the host code that launches them. Build with `cargo ox`.
//!
//! ```ignore
//! use ox::prelude::*;
//!
//! #[kernel]
//! fn scale(by: f32, mut data: Disjoint<f32>) {
//!     if let Some(x) = data.get_mut(thread::index()) {
//!         *x *= by;
//!     }
//! }
//!
//! let device = Device::new()?;
//! let mut data = device.upload(&[1.0, 2.0])?;
//! device.run(Shape::threads(2), scale(3.0, &mut data))?;
//! assert_eq!(data.to_vec()?, [3.0, 6.0]);
//! ```
//!
//! This crate is the host's side. It repeats all of `ox-device`, which is what kernels use.

mod buffer;
mod device;
mod error;
mod image;
mod prepared;
mod state;
mod stream;
mod sys;
mod view;

pub use buffer::Buffer;
pub use device::Device;
pub use error::{Error, Panic, Result};
pub use ox_device::*;
pub use prepared::{Launch, Shape, Sizes};
pub use stream::{Event, Pending, Stream};
pub use view::{Rows, Tensor, View, ViewMut};

/// What most programs use.
pub mod prelude {
    pub use crate::group::{self, Collective, Group, Lanes};
    pub use crate::{Buffer, Device, Launch, Shape};
    pub use crate::{Data, Disjoint, Disjoint2d, DisjointRows, Plain, Slot};
    pub use crate::{kernel, shared, thread, unroll};
}
