//! The parts of `sys` that are the same on every system. Each back end's `sys` exports them as its own.

pub mod figures;
pub mod process_lock;
pub mod records;
pub mod settings;
pub mod worker_thread;
