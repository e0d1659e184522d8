//! The system's calls behind safe functions.
//!
//! What the shared layers use has the same names as in `unix/sys`.

pub mod address;
pub mod afd;
pub mod clock;
pub mod console;
pub mod crt;
pub mod datagram;
pub mod error;
pub mod error_codes;
pub mod file_status;
pub mod fs;
pub mod multicast;
pub mod operation;
pub mod port;
pub mod process;
pub mod signal;
pub mod socket;
pub mod tcp;
pub mod time;
pub mod wide;

pub use error::{Outcome, WindowsError, check};
