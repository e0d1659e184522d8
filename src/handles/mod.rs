//! The handles that are the same on every system. The others are in `platform`.

pub mod fs_poll;
pub mod listing;
pub mod stream;
pub mod timer;
pub mod udp;
pub mod wakeup;
pub mod watcher;
