//! Passing descriptors over a local socket, in `SCM_RIGHTS` messages.

use std::ffi::{c_int, c_uint};
use std::mem::MaybeUninit;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};

use super::fd::{for_one_call, write_error};
use super::{RECEIVE_CLOSE_ON_EXEC, adopt_received, cancellable, retry, socket};
use crate::abi::{Error, Result};
use crate::raw::Buffer;

/// No kernel puts more in one message.
const MOST_PASSED: usize = 512;

/// The size of a message with `count` descriptors. Each system pads the header in its own way.
const fn space_for(count: usize) -> usize {
    // SAFETY: it is only arithmetic.
    unsafe { libc::CMSG_SPACE((count * size_of::<RawFd>()) as c_uint) as usize }
}

/// Room for a message, aligned for its header.
#[repr(C, align(8))]
struct Control<const SIZE: usize>(MaybeUninit<[u8; SIZE]>);

fn message<const SIZE: usize>(buffers: &[Buffer], control: &mut Control<SIZE>) -> libc::msghdr {
    let mut message = socket::message(for_one_call(buffers));
    message.msg_control = control.0.as_mut_ptr().cast();
    message.msg_controllen = SIZE as _;
    message
}

/// Writes to a local socket, with a copy of `passed` attached to the first byte.
pub fn send_with_descriptor(fd: RawFd, buffers: &[Buffer], passed: RawFd, flags: c_int) -> Result<usize> {
    let mut control = Control::<{ space_for(1) }>(MaybeUninit::zeroed());
    let message = message(buffers, &mut control);
    // SAFETY: `control` has room for a header and one descriptor. The message points to it and to `buffers`.
    let sent = unsafe {
        let header = libc::CMSG_FIRSTHDR(&message);
        (*header).cmsg_len = libc::CMSG_LEN(size_of::<RawFd>() as c_uint) as _;
        ((*header).cmsg_level, (*header).cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        libc::CMSG_DATA(header).cast::<RawFd>().write(passed);
        retry(|| cancellable::sendmsg(fd, &message, flags))
    };
    match sent {
        // This is how macOS says that the peer's buffer has no room for the descriptor just now.
        Err(Error::EMSGSIZE) if cfg!(target_os = "macos") => Err(Error::EAGAIN),
        sent => sent.map(isize::cast_unsigned).map_err(write_error),
    }
}

/// Reads from a local socket, and gives `keep` each descriptor that came with the bytes.
pub fn receive_with_descriptors(
    fd: RawFd,
    buffer: &Buffer,
    flags: c_int,
    mut keep: impl FnMut(OwnedFd),
) -> Result<usize> {
    let mut control = Control::<{ space_for(MOST_PASSED) }>(MaybeUninit::uninit());
    let mut message = message(std::slice::from_ref(buffer), &mut control);
    // SAFETY: the message points to `buffer` and `control`. The macros walk what the kernel wrote,
    // and the descriptors in an SCM_RIGHTS entry are new.
    unsafe {
        let count = retry(|| cancellable::recvmsg(fd, &mut message, flags | RECEIVE_CLOSE_ON_EXEC))?;
        let mut entry = libc::CMSG_FIRSTHDR(&message);
        while let Some(header) = entry.as_ref() {
            if (header.cmsg_level, header.cmsg_type) == (libc::SOL_SOCKET, libc::SCM_RIGHTS) {
                let fds = libc::CMSG_DATA(entry).cast::<RawFd>();
                let length: usize = header.cmsg_len as _;
                let passed = (length - libc::CMSG_LEN(0) as usize) / size_of::<RawFd>();
                (0..passed)
                    .for_each(|index| keep(adopt_received(OwnedFd::from_raw_fd(fds.add(index).read()))));
            }
            entry = libc::CMSG_NXTHDR(&message, entry);
        }
        Ok(count.cast_unsigned())
    }
}
