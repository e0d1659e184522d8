//! Gyre: libuv's binary interface, implemented in Rust.
//!
//! The modules are listed from the top layer to the bottom one, and import only downwards.
//! `platform` is the exception: its system calls lie below the engine, and its handles above.
//! `docs/architecture.md` has the map and the invariants.

// For this target, clippy asks for `const` even where it is written.
#![cfg_attr(all(windows, target_env = "gnu"), allow(clippy::missing_const_for_thread_local))]

mod ffi;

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
mod waiting;

#[forbid(unsafe_code)]
mod host;

#[forbid(unsafe_code)]
mod text;

mod platform;
use platform::sys;

mod raw;

#[forbid(unsafe_code)]
mod abi;

#[cfg(test)]
mod testing;
