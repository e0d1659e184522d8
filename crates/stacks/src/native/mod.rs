//! Compiled code: C, C++, Rust and Go, and the interpreters themselves.

mod address_space;
mod binary;
mod call_frames;
mod demangle;
#[cfg(test)]
mod fuzz;
mod go;
mod lines;
mod location;
mod musl;
mod origin;
mod prologue;
mod symbols;
mod unwind;

pub(crate) use address_space::AddressSpace;
pub(crate) use go::parked_goroutine;
pub use location::Location;
pub(crate) use unwind::{MachineFrame, Unwound, unwind};
