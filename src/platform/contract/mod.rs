//! What a back end provides, as traits. The cut is high enough for readiness and for completion alike.
//!
//! | Trait | Is | Used by |
//! |---|---|---|
//! | [`Driver`], [`Waker`] | A loop's connection to the kernel | `engine` |
//! | [`Transport`] | What moves a stream's bytes | `handles::stream` |
//! | [`FileSystem`] | What carries out a file request | `requests::fs` |
//! | [`TcpHandle`] and its like | One whole type of handle each | `ffi` |

mod driver;
mod files;
mod handles;
mod process;
mod sockets;
mod transport;

pub use driver::{Driver, Waker};
pub use files::FileSystem;
pub use handles::*;
pub use process::*;
pub use sockets::*;
pub use transport::{AnyStream, Transport};
