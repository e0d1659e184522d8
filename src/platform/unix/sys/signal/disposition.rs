//! Installs the handler while a signal has watchers, and then puts back what was there before.

use std::{mem, ptr};

use super::inbox::post_to_all;
use super::{SIGNALS, Signum, sigchld};
use crate::abi::Result;
use crate::sys::check;
use crate::sys::process_lock::ProcessLock;

/// How long a watcher wants its signal for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Lasting,
    Once,
    /// Lasting, and on behalf of `uv_spawn`. The program did not ask to give up its own handler.
    ForChildren,
}

#[derive(Clone, Copy)]
struct Watchers {
    lasting: usize,
    once: usize,
    for_children: usize,
    /// The last disposition seen that was not ours.
    displaced: libc::sigaction,
}

// SAFETY: all zeros is a valid `sigaction`: the default disposition.
const DEFAULT: libc::sigaction = unsafe { mem::zeroed() };

static WATCHERS: ProcessLock<[Watchers; SIGNALS]> =
    ProcessLock::new([Watchers { lasting: 0, once: 0, for_children: 0, displaced: DEFAULT }; SIGNALS]);

/// Adds a watcher of `signum`. As in libuv, only the first one replaces a handler of the program's.
pub fn catch(signum: Signum, span: Span) -> Result<()> {
    WATCHERS.with(|table| {
        let mut watchers = table[signum.index()];
        let (foreign, is_first) = (foreign_disposition(signum)?, watchers.is_empty());
        // libuv also installs its handler anew when a lasting watcher joins one-shot ones.
        let is_upgrade = span != Span::Once && watchers.are_all_once();
        *watchers.count(span) += 1;
        if is_first || is_upgrade || !foreign.as_ref().is_some_and(is_function) {
            watchers.displaced = foreign.unwrap_or(watchers.displaced);
            watchers.install(signum)?;
        }
        table[signum.index()] = watchers;
        Ok(())
    })
}

/// Undoes one [`catch`]. A handler that the program has installed since is left in place.
pub fn release(signum: Signum, span: Span) {
    WATCHERS.with(|table| {
        let watchers = &mut table[signum.index()];
        *watchers.count(span) -= 1;
        let needs_change = watchers.are_all_once() || span == Span::ForChildren;
        if needs_change && matches!(foreign_disposition(signum), Ok(None)) {
            // The same call succeeded in `catch`.
            let _ = watchers.install(signum);
        }
    });
}

fn is_function(action: &libc::sigaction) -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction)
}

impl Watchers {
    fn count(&mut self, span: Span) -> &mut usize {
        match span {
            Span::Lasting => &mut self.lasting,
            Span::Once => &mut self.once,
            Span::ForChildren => &mut self.for_children,
        }
    }

    fn are_all_once(&self) -> bool {
        self.lasting + self.for_children == 0
    }

    fn is_empty(&self) -> bool {
        self.are_all_once() && self.once == 0
    }

    fn shares_sigchld(&self) -> bool {
        self.for_children > 0 && is_function(&self.displaced)
    }

    fn install(&self, signum: Signum) -> Result<()> {
        if signum == Signum::CHILD {
            sigchld::forward_to(self.shares_sigchld().then_some(self.displaced.sa_sigaction));
        }
        // SAFETY: the handler is ours, which is signal-safe, or one that the program had installed.
        check(unsafe { libc::sigaction(signum.number(), &self.disposition(), ptr::null_mut()) }).map(drop)
    }

    fn disposition(&self) -> libc::sigaction {
        if self.is_empty() {
            return self.displaced;
        }
        let mut action = DEFAULT;
        action.sa_sigaction = plain_handler();
        // Go gives its threads stacks too small for a handler, and an alternate one for them.
        action.sa_flags = libc::SA_ONSTACK | libc::SA_RESTART;
        if self.shares_sigchld() {
            action.sa_sigaction = sharing_handler();
            action.sa_flags |= libc::SA_SIGINFO | self.displaced.sa_flags & libc::SA_NOCLDSTOP;
        }
        // The kernel can reset only to the default, which would make an ignored signal fatal.
        if self.are_all_once() && self.displaced.sa_sigaction == libc::SIG_DFL {
            action.sa_flags |= libc::SA_RESETHAND;
        }
        // SAFETY: the set is valid for writes.
        unsafe { libc::sigfillset(&mut action.sa_mask) };
        action
    }
}

fn plain_handler() -> libc::sighandler_t {
    post_to_all as *const () as libc::sighandler_t
}

fn sharing_handler() -> libc::sighandler_t {
    sigchld::reap_and_forward as *const () as libc::sighandler_t
}

/// The current disposition, unless it is our handler.
fn foreign_disposition(signum: Signum) -> Result<Option<libc::sigaction>> {
    let mut current = DEFAULT;
    // SAFETY: `current` is valid for writes, and nothing is installed.
    check(unsafe { libc::sigaction(signum.number(), ptr::null(), &mut current) })?;
    Ok(Some(current).filter(|current| ![plain_handler(), sharing_handler()].contains(&current.sa_sigaction)))
}
