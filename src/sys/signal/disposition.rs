//! Installs the handler while a signal has watchers, and then puts back what was there before.

use std::ffi::c_int;
use std::{mem, ptr};

use super::inbox::post_to_all;
use super::{SIGNALS, Signum};
use crate::abi::Result;
use crate::sys::check;
use crate::sys::process_lock::ProcessLock;

/// How long a watcher wants its signal for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Lasting,
    Once,
}

#[derive(Clone, Copy)]
struct Watchers {
    lasting: usize,
    once: usize,
    /// The last disposition seen that was not ours.
    displaced: libc::sigaction,
}

// SAFETY: all zeros is a valid `sigaction`: the default disposition.
const DEFAULT: libc::sigaction = unsafe { mem::zeroed() };

static WATCHERS: ProcessLock<[Watchers; SIGNALS]> =
    ProcessLock::new([Watchers { lasting: 0, once: 0, displaced: DEFAULT }; SIGNALS]);

/// Adds a watcher of `signum`.
pub fn catch(signum: Signum, span: Span) -> Result<()> {
    WATCHERS.with(|table| {
        let mut watchers = table[signum.index()];
        watchers.displaced = foreign_disposition(signum)?.unwrap_or(watchers.displaced);
        *watchers.count(span) += 1;
        install(signum, &watchers.disposition())?;
        table[signum.index()] = watchers;
        Ok(())
    })
}

/// Undoes one [`catch`]. A handler that the program has installed since is left in place.
pub fn release(signum: Signum, span: Span) {
    WATCHERS.with(|table| {
        let watchers = &mut table[signum.index()];
        *watchers.count(span) -= 1;
        if watchers.lasting == 0 && matches!(foreign_disposition(signum), Ok(None)) {
            // The same call succeeded in `catch`.
            let _ = install(signum, &watchers.disposition());
        }
    });
}

impl Watchers {
    fn count(&mut self, span: Span) -> &mut usize {
        match span {
            Span::Lasting => &mut self.lasting,
            Span::Once => &mut self.once,
        }
    }

    fn disposition(&self) -> libc::sigaction {
        if self.lasting + self.once == 0 {
            return self.displaced;
        }
        let mut action = DEFAULT;
        action.sa_sigaction = handler();
        // Go gives its threads stacks too small for a handler, and an alternate one for them.
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESTART;
        // The kernel can reset only to the default, which would make an ignored signal fatal.
        if self.lasting == 0 && self.displaced.sa_sigaction == libc::SIG_DFL {
            action.sa_flags |= libc::SA_RESETHAND;
        }
        // SAFETY: the set is valid for writes.
        unsafe { libc::sigfillset(&mut action.sa_mask) };
        action
    }
}

fn handler() -> libc::sighandler_t {
    post_to_all as extern "C" fn(c_int) as libc::sighandler_t
}

/// The current disposition, unless it is our handler.
fn foreign_disposition(signum: Signum) -> Result<Option<libc::sigaction>> {
    let mut current = DEFAULT;
    // SAFETY: `current` is valid for writes, and nothing is installed.
    check(unsafe { libc::sigaction(signum.number(), ptr::null(), &mut current) })?;
    Ok(Some(current).filter(|current| current.sa_sigaction != handler()))
}

fn install(signum: Signum, action: &libc::sigaction) -> Result<()> {
    // SAFETY: the handler is ours, which is signal-safe, or one that the program had installed.
    check(unsafe { libc::sigaction(signum.number(), action, ptr::null_mut()) }).map(drop)
}
