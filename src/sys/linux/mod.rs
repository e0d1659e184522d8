//! The Linux back end.

pub mod datagram;
mod descriptors;
mod epoll;
pub mod file_shortcuts;
pub mod file_status;
pub mod inotify;
pub mod multicast;
mod random;
mod resolver;
mod runtime;

pub use descriptors::{
    accept, nonblocking_socket, pipe, receive_with_descriptors, send_with_descriptor, socket_pair,
};
pub use epoll::{Event, PEER_CLOSED_EVENT, Poller, Waker};
pub use random::fill_random;
pub use resolver::EXTRA_RESOLVER_ERRORS;
pub use runtime::{errno, name_this_thread, set_errno, stderr_stream, usable_cpus};
