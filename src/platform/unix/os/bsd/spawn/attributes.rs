//! The signals and the session of a child that `posix_spawn` starts.

use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::null_mut;

use crate::abi::Result;
use crate::sys::{EXTRA_SPAWN_FLAGS, POSIX_SPAWN_SETSID, check_returned};

pub struct Attributes(libc::posix_spawnattr_t);

impl Attributes {
    /// The child starts with no signal blocked or ignored.
    pub fn new(new_session: bool) -> Result<Self> {
        let session: c_int = POSIX_SPAWN_SETSID.filter(|_| new_session).unwrap_or(0);
        let flags = libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETSIGMASK | EXTRA_SPAWN_FLAGS | session;
        let mut raw = null_mut();
        // SAFETY: the attributes are a pointer, which the first call sets and `drop` frees. All zeros is
        // the empty set of signals.
        unsafe {
            check_returned(libc::posix_spawnattr_init(&mut raw))?;
            let mut attributes = Self(raw);
            let (mut changeable, none) = (zeroed(), zeroed());
            libc::sigfillset(&mut changeable);
            libc::sigdelset(&mut changeable, libc::SIGKILL);
            libc::sigdelset(&mut changeable, libc::SIGSTOP);
            check_returned(libc::posix_spawnattr_setsigdefault(&mut attributes.0, &changeable))?;
            check_returned(libc::posix_spawnattr_setsigmask(&mut attributes.0, &none))?;
            check_returned(libc::posix_spawnattr_setflags(&mut attributes.0, flags as _))?;
            Ok(attributes)
        }
    }

    pub fn as_ptr(&self) -> *const libc::posix_spawnattr_t {
        &self.0
    }
}

impl Drop for Attributes {
    fn drop(&mut self) {
        // SAFETY: they were initialised, and are not used again.
        unsafe { libc::posix_spawnattr_destroy(&mut self.0) };
    }
}
