//! The Linux back end.

mod epoll;
mod runtime;

pub use epoll::{Event, PEER_CLOSED_EVENT, Poller, Waker};
pub use runtime::{errno, name_this_thread, set_errno, stderr_stream, usable_cpus};
