//! Catching signals on behalf of loops.

mod disposition;
mod inbox;
mod sigchld;
mod table;

use std::ffi::c_int;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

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
}

/// A set of signals that a handler can read and change.
#[derive(Default)]
struct AtomicSignalSet([AtomicU64; SIGNALS.div_ceil(64)]);

impl AtomicSignalSet {
    fn locate(&self, signum: Signum) -> (&AtomicU64, u64) {
        (&self.0[signum.index() / 64], 1 << (signum.index() % 64))
    }

    fn contains(&self, signum: Signum) -> bool {
        let (word, bit) = self.locate(signum);
        word.load(SeqCst) & bit != 0
    }

    fn insert(&self, signum: Signum) {
        let (word, bit) = self.locate(signum);
        word.fetch_or(bit, SeqCst);
    }

    /// Returns whether it was there.
    fn remove(&self, signum: Signum) -> bool {
        let (word, bit) = self.locate(signum);
        word.fetch_and(!bit, SeqCst) & bit != 0
    }

    fn clear(&self) {
        self.0.iter().for_each(|word| word.store(0, SeqCst));
    }
}
