//! The long-lived objects of the API, one module per kind.

pub mod listing;
pub mod poll;
pub mod timer;
pub mod wakeup;
pub mod watcher;
