//! The parts of the library's `abi` that the modelled code uses.

#![allow(non_camel_case_types)]

#[path = "../../../src/abi/error.rs"]
mod error;
#[path = "../../../src/abi/gyre/pool.rs"]
mod pool;

pub use error::{Error, Result};
pub use pool::gyre_pool_stats_t;
