//! Catching signals on behalf of loops.

mod disposition;
mod inbox;
mod sigchld;
mod table;

use std::ffi::c_int;

pub use disposition::{Span, catch, release};
pub use inbox::{Arrival, Inbox};
pub use sigchld::Shield;

pub use super::SIGNALS;
use crate::abi::{Error, Result};

/// A signal number that is in range.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signum(u8);

impl Signum {
    pub const CHILD: Self = Self(libc::SIGCHLD as u8);

    pub fn new(number: c_int) -> Result<Self> {
        if (1..=SIGNALS as c_int).contains(&number) { Ok(Self(number as u8)) } else { Err(Error::EINVAL) }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (1..=SIGNALS as u8).map(Self)
    }

    pub fn number(self) -> c_int {
        self.0.into()
    }

    /// Its place in a table of [`SIGNALS`] entries.
    pub fn index(self) -> usize {
        usize::from(self.0 - 1)
    }

    fn bit(self) -> u64 {
        1 << self.index()
    }
}
