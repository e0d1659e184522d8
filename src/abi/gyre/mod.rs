//! The types of `gyre.h`. Structs end in spare words, and enums only ever gain values.

mod monitor;
mod pool;
mod tasks;

pub use monitor::{gyre_job_kind::*, gyre_phase::*, gyre_source::*, *};
pub use pool::*;
pub use tasks::*;
