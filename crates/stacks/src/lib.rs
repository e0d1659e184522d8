//! Reads the stack of one thread of another process, with no help from that process.
//!
//! [`Target::sample`] works in two steps. First it copies what could change: the registers, the stack, and
//! the interpreter's record of each call. A running thread is stopped for this, and a blocked one is not.
//! Then, with the thread free again, it unwinds the copy and looks up names. docs/stacks.md is the manual.
//!
//! Nothing that comes from the target is trusted. Every read and walk has a bound, and whatever does not
//! check out is left unnamed, because a wrong name is worse than none.

#![deny(unsafe_code)]

mod cache;
mod error;
mod files;
mod frame;
#[cfg(test)]
mod fuzz;
mod interpreter;
mod maps;
mod memory;
mod native;
mod python;
mod snapshot;
mod status;
mod stop;
#[allow(unsafe_code)]
mod sys;
mod system_call;
mod target;
mod v8;

pub use error::{Error, Refusal};
pub use frame::{Frame, Language, Origin};
pub use interpreter::Runtime;
pub use native::Location;
pub use status::{State, Status, threads};
pub use system_call::SystemCall;
pub use target::{Sample, Target};
