use std::ffi::c_int;

use super::convert::{nullable, status};
use crate::abi::*;
use crate::platform::{Direction, SocketBuffers};
use crate::sys::address::SocketAddress;

/// Sets the kernel's send buffer size to `*value`, or reads it into `*value` if that is zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_send_buffer_size(handle: *mut uv_handle_t, value: *mut c_int) -> c_int {
    unsafe { buffer_size(handle, Direction::Send, value) }
}

/// As `uv_send_buffer_size`, for the receive buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_recv_buffer_size(handle: *mut uv_handle_t, value: *mut c_int) -> c_int {
    unsafe { buffer_size(handle, Direction::Receive, value) }
}

unsafe fn buffer_size(handle: *mut uv_handle_t, direction: Direction, value: *mut c_int) -> c_int {
    status(|| {
        let (handle, value) = unsafe { nullable(handle).zip(value.as_mut()) }.ok_or(Error::EINVAL)?;
        handle.buffer_size(direction, value)
    })
}

/// As `getsockname` does: copies what fits in `*len` bytes, and sets `*len` to the full length.
pub(super) unsafe fn store_address(
    address: SocketAddress,
    output: *mut sockaddr,
    len: *mut c_int,
) -> Result<()> {
    let len = unsafe { len.as_mut() }.ok_or(Error::EINVAL)?;
    let bytes = address.as_bytes();
    let fitting = usize::try_from(*len).map_err(|_| Error::EINVAL)?.min(bytes.len());
    if fitting > 0 {
        if output.is_null() {
            return Err(Error::EFAULT);
        }
        unsafe { output.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), fitting) };
    }
    *len = bytes.len() as c_int;
    Ok(())
}
