//! Files and folders. Calls that a signal interrupts are repeated, unless they say otherwise.

mod data;
mod folder;
mod metadata;
mod names;

pub use data::*;
pub use folder::{Entry, Folder};
pub use metadata::*;
pub use names::*;
