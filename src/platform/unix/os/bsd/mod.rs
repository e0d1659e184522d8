//! What macOS and FreeBSD do alike.

pub mod datagram;
pub mod file_shortcuts;
pub mod file_status;
mod introspection;
mod machine;
mod network;
mod runtime;
pub mod spawn;
pub(super) mod sysctl;
pub mod vnode_queue;

pub use introspection::*;
pub use machine::*;
pub use network::*;
pub use runtime::*;
