//! Sending and receiving datagrams, singly and in batches, and the socket's error queue.

use std::array;
use std::ffi::{c_int, c_uint};
use std::mem::zeroed;
use std::os::fd::RawFd;
use std::ptr::null_mut;

use libc::{mmsghdr, msghdr, sock_extended_err, sockaddr, sockaddr_storage, socklen_t};

// A child that was given the socket may have made it blocking.
use libc::MSG_DONTWAIT;

use crate::abi::{Error, Result};
use crate::raw::Buffer;
use crate::sys::address::SocketAddress;
use crate::sys::{cancellable, retry, socket};

/// The most datagrams that one call moves.
pub const BATCH: usize = 20;

const SENDER_CAPACITY: socklen_t = size_of::<sockaddr_storage>() as socklen_t;

// SAFETY: an address is plain integers.
const NO_ADDRESS: sockaddr_storage = unsafe { zeroed() };

pub trait Outgoing {
    fn buffers(&self) -> &[Buffer];

    /// `None` on a connected socket.
    fn destination(&self) -> Option<&SocketAddress>;
}

/// What came with a datagram's bytes.
pub struct Incoming {
    pub length: usize,
    pub truncated: bool,
    sender: sockaddr_storage,
    has_sender: bool,
}

impl Incoming {
    pub const NONE: Self = Self { length: 0, truncated: false, sender: NO_ADDRESS, has_sender: false };

    /// A local socket may have no name. libuv then gives null in a batch, and otherwise a blank address.
    pub fn sender(&self) -> *const sockaddr {
        if self.has_sender { (&raw const self.sender).cast() } else { std::ptr::null() }
    }
}

fn header(buffers: &[Buffer], address: Option<&SocketAddress>) -> msghdr {
    let mut header = socket::message(buffers);
    if let Some((name, length)) = address.map(SocketAddress::as_c) {
        (header.msg_name, header.msg_namelen) = (name.cast_mut().cast(), length);
    }
    header
}

/// A full queue in the network device is a reason to wait, like a full socket.
fn congestion_as_waiting(error: Error) -> Error {
    if error == Error::ENOBUFS { Error::EAGAIN } else { error }
}

/// Returns the number of bytes sent.
#[inline]
pub fn send(fd: RawFd, datagram: &impl Outgoing) -> Result<usize> {
    let header = header(datagram.buffers(), datagram.destination());
    // SAFETY: the header points into `datagram`, and the caller keeps its buffers valid.
    let sent = retry(|| unsafe { cancellable::sendmsg(fd, &header, MSG_DONTWAIT) });
    sent.map(isize::cast_unsigned).map_err(congestion_as_waiting)
}

/// Sends up to [`BATCH`] datagrams, and returns how many. An error belongs to the first.
pub fn send_batch<T: Outgoing>(fd: RawFd, datagrams: impl Iterator<Item = T>) -> Result<usize> {
    let mut datagrams = datagrams.fuse();
    let batch: [Option<T>; BATCH] = array::from_fn(|_| datagrams.next());
    let count = batch.iter().flatten().count() as c_uint;
    let mut headers = batch.each_ref().map(|datagram| {
        let datagram = datagram.as_ref();
        mmsghdr {
            msg_hdr: header(datagram.map_or(&[], T::buffers), datagram.and_then(T::destination)),
            msg_len: 0,
        }
    });
    // SAFETY: the first `count` headers point into `batch`, and the caller keeps its buffers valid.
    let sent = retry(|| unsafe { cancellable::sendmmsg(fd, headers.as_mut_ptr(), count, MSG_DONTWAIT) });
    sent.map(|count| count as usize).map_err(congestion_as_waiting)
}

#[inline]
pub fn receive(fd: RawFd, buffer: &Buffer) -> Result<Incoming> {
    let (mut sender, mut header) = (NO_ADDRESS, header(std::slice::from_ref(buffer), None));
    (header.msg_name, header.msg_namelen) = ((&raw mut sender).cast(), SENDER_CAPACITY);
    // SAFETY: the caller keeps its buffer valid, and `sender` has that capacity.
    let length = retry(|| unsafe { cancellable::recvmsg(fd, &mut header, MSG_DONTWAIT) })?.cast_unsigned();
    Ok(Incoming { length, truncated: header.msg_flags & libc::MSG_TRUNC != 0, sender, has_sender: true })
}

/// Receives one datagram into each of `buffers`, as far as there are any, and returns how many.
pub fn receive_batch(fd: RawFd, buffers: &[Buffer], incoming: &mut [Incoming; BATCH]) -> Result<usize> {
    let count = buffers.len().min(BATCH) as c_uint;
    let mut buffers = buffers.chunks(1);
    let mut headers = incoming.each_mut().map(|incoming| {
        let mut msg_hdr = header(buffers.next().unwrap_or_default(), None);
        msg_hdr.msg_name = (&raw mut incoming.sender).cast();
        msg_hdr.msg_namelen = SENDER_CAPACITY;
        mmsghdr { msg_hdr, msg_len: 0 }
    });
    // SAFETY: the first `count` headers each point to a buffer that the caller keeps valid, and to an
    // address of that capacity.
    let received = retry(|| unsafe {
        cancellable::recvmmsg(fd, headers.as_mut_ptr(), count, MSG_DONTWAIT, null_mut())
    })?;
    for (incoming, header) in incoming.iter_mut().zip(&headers) {
        incoming.has_sender = header.msg_hdr.msg_namelen != 0;
        incoming.length = header.msg_len as usize;
        incoming.truncated = header.msg_hdr.msg_flags & libc::MSG_TRUNC != 0;
    }
    Ok(received as usize)
}

/// The option that makes a socket queue its ICMP errors, which is also the tag on each of them.
fn error_option(family: c_int) -> (c_int, c_int) {
    match family {
        libc::AF_INET6 => (libc::IPPROTO_IPV6, libc::IPV6_RECVERR),
        _ => (libc::IPPROTO_IP, libc::IP_RECVERR),
    }
}

pub fn enable_error_queue(fd: RawFd, family: c_int) -> Result<()> {
    let (level, name) = error_option(family);
    socket::set_option(fd, level, name, 1)
}

/// Takes an entry from the error queue. `buffer` gets the datagram that failed, and the sender is
/// the host that complained.
pub fn receive_error(fd: RawFd, buffer: &Buffer) -> Result<(Error, Incoming)> {
    let mut control = [0_usize; 64];
    let mut header = header(std::slice::from_ref(buffer), None);
    header.msg_control = control.as_mut_ptr().cast();
    header.msg_controllen = size_of_val(&control) as _;
    // SAFETY: the header points to `control`, and to a buffer that the caller keeps valid.
    let length =
        retry(|| unsafe { cancellable::recvmsg(fd, &mut header, libc::MSG_ERRQUEUE) })?.cast_unsigned();
    let truncated = header.msg_flags & libc::MSG_TRUNC != 0;
    let (mut error, mut sender) = (Error::UNKNOWN, NO_ADDRESS);
    if header.msg_flags & libc::MSG_CTRUNC == 0 {
        // SAFETY: the kernel wrote whole, aligned messages to `control`. One with either tag holds an
        // extended error followed by a socket address (ip(7)), which `sender` has room for.
        unsafe {
            let mut next = libc::CMSG_FIRSTHDR(&header);
            while let Some(message) = next.as_ref() {
                let tag = (message.cmsg_level, message.cmsg_type);
                if [libc::AF_INET, libc::AF_INET6].map(error_option).contains(&tag) {
                    let report = libc::CMSG_DATA(next).cast::<sock_extended_err>();
                    error = Error::from_errno((*report).ee_errno.cast_signed());
                    if let Ok(offender) = SocketAddress::from_internet(report.add(1).cast()) {
                        let bytes = offender.as_bytes();
                        (&raw mut sender).cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                    }
                }
                next = libc::CMSG_NXTHDR(&header, next);
            }
        }
    }
    Ok((error, Incoming { length, truncated, sender, has_sender: true }))
}
