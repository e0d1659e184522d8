//! What C knows as `uv_fs_t`. The fields are the same everywhere, but libuv's lie at different places on Windows.
//!
//! Programs overwrite the public fields, so those only mirror what the private ones own. They also clean
//! up requests that they have merely zeroed, so all zeros must be a request that owns nothing.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;

use super::{Input, Operation, Output};
use crate::abi::{uv_file, uv_fs_cb, uv_stat_t};
use crate::engine::{Gap, Loop, Request};
use crate::raw::{Buffer, Ptr};

#[cfg(unix)]
#[repr(C)]
pub struct FsRequest {
    pub(super) request: Request,
    pub(super) gap: Gap,
    pub kind: c_int,
    pub event_loop: Option<Ptr<Loop>>,
    pub on_done: uv_fs_cb,
    pub result: Cell<isize>,
    pub pointer: Cell<*const c_void>,
    pub path: Cell<*const c_char>,
    pub status: Cell<MaybeUninit<uv_stat_t>>,
    pub new_path: Cell<*const c_char>,
    pub file: uv_file,
    /// Puts what follows where C expects it.
    pub(super) padding: [u32; 3],
    pub buffers: Cell<*const Buffer>,
    pub operation: Operation,
    pub(super) spare: usize,
    /// libuv's own test reads this word of a pending read, and takes null to mean that it can be cancelled.
    pub(super) output: Cell<Option<Box<Output>>>,
    pub input: RefCell<Input>,
}

#[cfg(windows)]
#[repr(C)]
pub struct FsRequest {
    pub(super) request: Request,
    pub(super) gap: Gap,
    pub kind: c_int,
    pub event_loop: Option<Ptr<Loop>>,
    pub on_done: uv_fs_cb,
    pub result: Cell<isize>,
    pub pointer: Cell<*const c_void>,
    pub path: Cell<*const c_char>,
    pub status: Cell<MaybeUninit<uv_stat_t>>,
    pub operation: Operation,
    pub(super) output: Cell<Option<Box<Output>>>,
    pub file: uv_file,
    pub system_error: Cell<u32>,
    /// libuv keeps the paths in UTF-16 here and in `padding`. Its tests expect null once a request has been refused.
    pub(super) spare: usize,
    pub new_path: Cell<*const c_char>,
    pub(super) padding: [u32; 6],
    pub buffers: Cell<*const Buffer>,
    pub input: RefCell<Input>,
}
