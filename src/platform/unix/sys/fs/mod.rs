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
