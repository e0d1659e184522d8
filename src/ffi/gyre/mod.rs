//! The exports of `gyre.h`.

mod delay;
mod monitor;
mod pool;
mod tasks;
mod timer;
mod version;
mod writers;
