//! The system's calls behind safe functions.
//!
//! What the shared layers use has the same names as in `unix/sys`.

pub mod crt;
pub mod error;
pub mod operation;
pub mod port;
pub mod socket;
pub mod tcp;

pub use error::{Outcome, WindowsError, check};
