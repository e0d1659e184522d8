//! Files and directories.

pub mod changes;
mod data;
mod directory;
mod failure;
mod information;
mod links;
mod metadata;
mod names;
mod open;
mod path;
mod reparse;
mod status;

pub use data::*;
pub use directory::{Directory, Entry};
pub use failure::Failure;
pub use links::*;
pub use metadata::*;
pub use names::*;
pub use open::{Target, close, descriptor, open, system_handle};
pub use status::{file_system_status, status};

type Result<T> = std::result::Result<T, Failure>;
