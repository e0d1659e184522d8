//! Sending and receiving datagrams. Batches and the error queue are each system's own.
//!
//! Every call is told not to wait, since a child that was given the socket may have made it blocking.

use std::mem::zeroed;
use std::os::fd::RawFd;

use libc::{msghdr, sockaddr, sockaddr_storage, socklen_t};

use super::address::SocketAddress;
use super::{DONT_WAIT, cancellable, retry, socket};
use crate::abi::{Error, Result};
pub use crate::platform::unix::os::datagram::{enable_error_queue, receive_batch, receive_error, send_batch};
use crate::raw::Buffer;

/// The most datagrams that one call moves.
pub const BATCH: usize = 20;

pub const SENDER_CAPACITY: socklen_t = size_of::<sockaddr_storage>() as socklen_t;

// SAFETY: an address is plain integers.
pub const NO_ADDRESS: sockaddr_storage = unsafe { zeroed() };

pub trait Outgoing {
    fn buffers(&self) -> &[Buffer];

    /// `None` on a connected socket.
    fn destination(&self) -> Option<&SocketAddress>;
}

/// What came with a datagram's bytes.
pub struct Incoming {
    pub length: usize,
    pub truncated: bool,
    pub(in crate::platform::unix) sender: sockaddr_storage,
    pub(in crate::platform::unix) has_sender: bool,
}

impl Incoming {
    pub const NONE: Self = Self { length: 0, truncated: false, sender: NO_ADDRESS, has_sender: false };

    /// A local socket may have no name. libuv then gives null in a batch, and otherwise a blank address.
    pub fn sender(&self) -> *const sockaddr {
        if self.has_sender { (&raw const self.sender).cast() } else { std::ptr::null() }
    }
}

pub fn header(buffers: &[Buffer], address: Option<&SocketAddress>) -> msghdr {
    let mut header = socket::message(buffers);
    if let Some((name, length)) = address.map(SocketAddress::as_c) {
        (header.msg_name, header.msg_namelen) = (name.cast_mut().cast(), length);
    }
    header
}

/// A full queue in the network device is a reason to wait, like a full socket.
pub fn congestion_as_waiting(error: Error) -> Error {
    if error == Error::ENOBUFS { Error::EAGAIN } else { error }
}

/// Returns the number of bytes sent.
#[inline]
pub fn send(fd: RawFd, datagram: &impl Outgoing) -> Result<usize> {
    let header = header(datagram.buffers(), datagram.destination());
    // SAFETY: the header points into `datagram`, and the caller keeps its buffers valid.
    let sent = retry(|| unsafe { cancellable::sendmsg(fd, &header, DONT_WAIT) });
    sent.map(isize::cast_unsigned).map_err(congestion_as_waiting)
}

#[inline]
pub fn receive(fd: RawFd, buffer: &Buffer) -> Result<Incoming> {
    let (mut sender, mut header) = (NO_ADDRESS, header(std::slice::from_ref(buffer), None));
    (header.msg_name, header.msg_namelen) = ((&raw mut sender).cast(), SENDER_CAPACITY);
    // SAFETY: the caller keeps its buffer valid, and `sender` has that capacity.
    let length = retry(|| unsafe { cancellable::recvmsg(fd, &mut header, DONT_WAIT) })?.cast_unsigned();
    Ok(Incoming { length, truncated: header.msg_flags & libc::MSG_TRUNC != 0, sender, has_sender: true })
}
