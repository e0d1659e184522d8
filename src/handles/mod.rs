//! The long-lived objects of the API, one module per kind.

pub mod fs_event;
pub mod fs_poll;
pub mod listing;
pub mod pipe;
pub mod poll;
pub mod process;
pub mod signal;
pub mod socket_buffer;
pub mod stream;
pub mod tcp;
pub mod timer;
pub mod tty;
pub mod udp;
pub mod wakeup;
pub mod watcher;
