//! Gyre: libuv's binary interface, implemented in Rust.
//!
//! The modules are listed from the top layer to the bottom one, and import only downwards.
//! `docs/architecture.md` has the map and the invariants.

mod ffi;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[forbid(unsafe_code)]
mod takeover;

#[forbid(unsafe_code)]
mod monitor;

#[forbid(unsafe_code)]
mod tasks;

#[forbid(unsafe_code)]
mod handles;

#[forbid(unsafe_code)]
mod requests;

#[forbid(unsafe_code)]
mod engine;

#[forbid(unsafe_code)]
mod pool;

#[forbid(unsafe_code)]
mod handoff;

#[forbid(unsafe_code)]
mod host;

#[forbid(unsafe_code)]
mod text;

mod sys;

mod raw;

#[forbid(unsafe_code)]
mod abi;

#[cfg(test)]
mod testing;
