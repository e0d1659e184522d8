//! Files and folders. Calls that a signal interrupts are repeated, unless they say otherwise.

mod data;
mod folder;
mod metadata;
mod names;

pub use super::{sync_file as sync, sync_file_data as sync_data};
pub use data::*;
pub use folder::{Entry, Folder};
pub use metadata::*;
pub use names::*;
