//! The sizes of a socket's buffers in the kernel.

use std::ffi::c_int;

use crate::abi::{Error, Result};
use crate::engine::Handle;
use crate::raw::Ptr;
use crate::sys::socket;

/// Reads the option into `size` if that is zero, and otherwise sets it.
pub fn read_or_set(handle: Ptr<Handle>, option: c_int, size: &mut c_int) -> Result<()> {
    if !handle.can_be_socket() {
        return Err(Error::ENOTSUP);
    }
    match *size {
        0 => socket::option(handle.fd()?, libc::SOL_SOCKET, option).map(|current| *size = current),
        wanted => socket::set_option(handle.fd()?, libc::SOL_SOCKET, option, wanted),
    }
}
