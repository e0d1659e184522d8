//! Files and directories. Calls that a signal interrupts are repeated, unless they say otherwise.

mod data;
mod directory;
mod metadata;
mod names;

pub use super::{sync_file as sync, sync_file_data as sync_data};
pub use data::*;
pub use directory::{Directory, Entry};
pub use metadata::*;
pub use names::*;

/// Why a file request failed. libuv's code is the system's own, so it says everything.
pub type Failure = crate::abi::Error;
