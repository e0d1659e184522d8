//! The long-lived objects of the API, one module per kind.

pub mod fs_event;
pub mod fs_poll;
pub mod listing;
pub mod poll;
pub mod timer;
pub mod wakeup;
pub mod watcher;
