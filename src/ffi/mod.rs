//! The exports, one file per family. Each converts its arguments, makes one call, and converts back.
//!
//! # Safety
//!
//! Every export is `unsafe` under one contract, libuv's, which stands as the reason for each
//! `unsafe` block here that only converts an argument:
//!
//! - A pointer is null or points to what its type says, for as long as the call, or the handle or
//!   request that it starts, needs it. Strings end in NUL; arrays have the stated length.
//! - A handle, request or loop has been initialised, except in the call that initialises it, and
//!   keeps the contract of [`crate::raw`].
//! - A callback has the declared type.
//!
//! An export that can run a callback, or in which `pthread_cancel` can end the thread, is `extern "C-unwind"`.

#![allow(clippy::undocumented_unsafe_blocks)]

mod accounts;
mod address;
mod convert;
mod divert;
mod dns;
mod dynamic_library;
mod environment;
mod error_text;
mod event_loop;
mod fs_data;
mod fs_directories;
mod fs_metadata;
mod fs_names;
mod fs_request;
mod fs_watch;
mod gyre;
mod handle;
mod layout;
mod library;
mod locks;
mod machine;
mod output;
mod pipe;
mod poll;
mod process;
mod process_title;
mod random;
mod request;
mod signal;
mod socket;
mod stream;
mod tcp;
mod this_process;
mod thread;
mod time;
mod timer;
mod tty;
mod udp;
mod wakeup;
mod watcher;
mod work;
mod wtf8;
