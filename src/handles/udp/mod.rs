//! What UDP handles do alike on every system: checking arguments, and lending buffers. The rest is in `platform`.

mod options;
mod receive;

use std::ffi::c_uint;

pub use options::{Interface, Subscription, check_byte, check_ttl, is_joining};

use crate::abi::*;
use crate::engine::{Flags, Handle};
use crate::platform::Datagram;

/// A back end may use the other private flags.
pub const CONNECTED: Flags = Flags::private(0);

pub const LARGEST_DATAGRAM: usize = 64 * 1024;

/// After this many datagrams, a flooded socket lets the rest of the loop have a turn.
pub const DATAGRAMS_PER_TURN: usize = 32;

pub const FAMILY_BITS: c_uint = 0xff;
pub const IPV6_ONLY: c_uint = UV_UDP_IPV6ONLY as c_uint;
pub const REUSE_ADDRESS: c_uint = UV_UDP_REUSEADDR as c_uint;
pub const REUSE_PORT: c_uint = UV_UDP_REUSEPORT as c_uint;
pub const RECVMMSG: c_uint = UV_UDP_RECVMMSG as c_uint;

pub fn allow_only(allowed: c_uint, flags: c_uint) -> Result<()> {
    if flags & !allowed == 0 { Ok(()) } else { Err(Error::EINVAL) }
}

/// A datagram has a destination exactly if its handle is not connected.
#[inline]
pub fn check_destination(handle: &Handle, datagram: &Datagram) -> Result<()> {
    handle.ensure_open()?;
    match (datagram.destination.is_some(), handle.has(CONNECTED)) {
        (true, true) => Err(Error::EISCONN),
        (false, false) => Err(Error::EDESTADDRREQ),
        _ => Ok(()),
    }
}
