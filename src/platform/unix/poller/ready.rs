//! What a descriptor is ready for, or is being watched for.

use std::ops::{BitAnd, BitOr, Sub};

/// A set of poll(2) events.
#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Ready(pub(in crate::platform) u32);

impl Ready {
    pub const NONE: Self = Self(0);
    pub const READ: Self = Self(libc::POLLIN as u32);
    pub const WRITE: Self = Self(libc::POLLOUT as u32);
    pub const URGENT: Self = Self(libc::POLLPRI as u32);
    pub const ERROR: Self = Self(libc::POLLERR as u32);
    pub const HANGUP: Self = Self(libc::POLLHUP as u32);
    /// Linux's `POLLRDHUP`. Elsewhere the poller gives the bit this meaning.
    pub const PEER_CLOSED: Self = Self(0x2000);
    /// The poller turned out not to accept the descriptor, and has dropped it.
    pub const REFUSED: Self = Self(libc::POLLNVAL as u32);

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }
}

impl BitOr for Ready {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Ready {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Ready {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
