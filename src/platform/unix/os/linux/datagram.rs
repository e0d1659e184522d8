//! Batches of datagrams, and a socket's error queue.

use std::array;
use std::ffi::{c_int, c_uint};
use std::os::fd::RawFd;
use std::ptr::null_mut;

use libc::{MSG_DONTWAIT, mmsghdr, sock_extended_err, timespec};

use crate::abi::{Error, Result};
use crate::raw::Buffer;
use crate::sys::address::SocketAddress;
use crate::sys::datagram::{
    BATCH, Incoming, NO_ADDRESS, Outgoing, SENDER_CAPACITY, congestion_as_waiting, header,
};
use crate::sys::{cancellable, retry, socket};

// Cancelling a thread unwinds out of these, which `libc` declares as never unwinding.
unsafe extern "C-unwind" {
    fn recvmmsg(fd: c_int, batch: *mut mmsghdr, count: c_uint, flags: c_int, timeout: *mut timespec)
    -> c_int;
    fn sendmmsg(fd: c_int, batch: *mut mmsghdr, count: c_uint, flags: c_int) -> c_int;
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
    let sent = retry(|| unsafe { sendmmsg(fd, headers.as_mut_ptr(), count, MSG_DONTWAIT) });
    sent.map(|count| count as usize).map_err(congestion_as_waiting)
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
    let received = retry(|| unsafe { recvmmsg(fd, headers.as_mut_ptr(), count, MSG_DONTWAIT, null_mut()) })?;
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
