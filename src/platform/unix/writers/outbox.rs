//! One stream's bytes, from when the loop accepts them until the kernel has them.
//!
//! There are two locks, so that the loop can add bytes while a writer is inside `send`. Whoever sends holds the
//! socket's lock from taking the bytes until they are out, which keeps them in order. The loop takes that lock
//! too before it closes the descriptor, so a writer never sends to a number that has been reused.

use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use crate::abi::{Error, Result};
use crate::raw::lock;
use crate::raw::sync::{AtomicUsize, Mutex, Ordering};
use crate::sys::socket;

#[derive(Default)]
struct Accepted {
    bytes: Vec<u8>,
    /// The writers have the outbox, and will look at it again.
    is_queued: bool,
    /// From a send that failed, until the stream has been told.
    error: Option<Error>,
}

struct Sending {
    socket: Socket,
    /// What the kernel had no room for. It goes before anything that is accepted.
    left_over: Vec<u8>,
}

enum Socket {
    Open(RawFd),
    /// The stream has closed with bytes left over. This keeps the connection open for so many more tries.
    Lingering(OwnedFd, u32),
    Closed,
}

/// What a writer does with an outbox next.
pub enum Next {
    Nothing,
    SendAgain,
    RetryLater,
}

pub struct Outbox {
    accepted: Mutex<Accepted>,
    sending: Mutex<Sending>,
    held: AtomicUsize,
    /// The sum of `held` over all outboxes.
    held_by_all: &'static AtomicUsize,
}

impl Outbox {
    pub fn new(fd: RawFd, held_by_all: &'static AtomicUsize) -> Self {
        let sending = Mutex::new(Sending { socket: Socket::Open(fd), left_over: Vec::new() });
        Self { accepted: Mutex::default(), sending, held: AtomicUsize::new(0), held_by_all }
    }

    /// How many accepted bytes the kernel does not have yet.
    pub fn held(&self) -> usize {
        self.held.load(Ordering::Acquire)
    }

    /// Has `append` add `len` bytes. Returns whether the outbox must now be given to the writers.
    pub fn accept(&self, len: usize, append: impl FnOnce(&mut Vec<u8>)) -> Result<bool> {
        let mut accepted = lock(&self.accepted);
        accepted.error.take().map_or(Ok(()), Err)?;
        accepted.bytes.try_reserve(len).map_err(|_| Error::ENOMEM)?;
        append(&mut accepted.bytes);
        self.held.fetch_add(len, Ordering::Relaxed);
        self.held_by_all.fetch_add(len, Ordering::Relaxed);
        Ok(!std::mem::replace(&mut accepted.is_queued, true))
    }

    /// For the loop: sends everything now, and says whether the kernel took it all. With `by_force`, the socket's
    /// limits are raised if it does not.
    pub fn flush(&self, by_force: bool) -> bool {
        self.held() == 0 || self.send_all(&mut lock(&self.sending), by_force)
    }

    /// The error of a send that failed. It is given once.
    pub fn take_error(&self) -> Result<()> {
        lock(&self.accepted).error.take().map_or(Ok(()), Err)
    }

    /// After this, no writer uses the stream's descriptor. Bytes that cannot go now go through a `duplicate`.
    pub fn close(&self, tries: u32, duplicate: impl FnOnce() -> Option<OwnedFd>) {
        let mut sending = lock(&self.sending);
        let has_left_over = !self.send_all(&mut sending, true);
        match has_left_over.then(duplicate).flatten() {
            Some(duplicate) => sending.socket = Socket::Lingering(duplicate, tries),
            None => self.give_up(&mut sending),
        }
    }

    /// For a writer.
    pub fn take_turn(&self, by_force: bool) -> Next {
        let mut sending = lock(&self.sending);
        let is_sent = self.send_all(&mut sending, by_force);
        match &mut sending.socket {
            Socket::Open(_) if is_sent => {}
            Socket::Open(_) => return Next::RetryLater,
            Socket::Lingering(_, tries @ 1..) if !is_sent => {
                *tries -= 1;
                return Next::RetryLater;
            }
            Socket::Lingering(..) | Socket::Closed => self.give_up(&mut sending),
        }
        let mut accepted = lock(&self.accepted);
        accepted.is_queued = !accepted.bytes.is_empty();
        if accepted.is_queued { Next::SendAgain } else { Next::Nothing }
    }

    /// False if the kernel is full. A connection that has failed counts as having taken everything.
    fn send_all(&self, sending: &mut Sending, by_force: bool) -> bool {
        let Some(fd) = sending.socket.fd() else { return true };
        let mut send_both = || {
            self.send(fd, &mut sending.left_over) && {
                sending.left_over = std::mem::take(&mut lock(&self.accepted).bytes);
                self.send(fd, &mut sending.left_over)
            }
        };
        send_both() || by_force && socket::lift_send_limits(fd).is_ok() && send_both()
    }

    fn send(&self, fd: RawFd, bytes: &mut Vec<u8>) -> bool {
        while !bytes.is_empty() {
            match socket::send_without_signal(fd, bytes) {
                Ok(sent) => self.release(bytes.drain(..sent).len()),
                Err(Error::EAGAIN | Error::ENOBUFS | Error::ENOMEM) => return false,
                Err(error) => self.discard(fd, bytes, error),
            }
        }
        // Otherwise each idle stream would keep a buffer, which no limit counts.
        *bytes = Vec::new();
        true
    }

    fn give_up(&self, sending: &mut Sending) {
        if let Some(fd) = sending.socket.fd().filter(|_| !sending.left_over.is_empty()) {
            self.discard(fd, &mut sending.left_over, Error::ETIMEDOUT);
        }
        sending.socket = Socket::Closed;
    }

    /// Later bytes go too, so that the peer never gets a stream with a hole in it. It gets a reset,
    /// because an orderly end would make what it has look complete.
    fn discard(&self, fd: RawFd, left_over: &mut Vec<u8>, error: Error) {
        _ = socket::reset_on_close(fd);
        let mut accepted = lock(&self.accepted);
        accepted.error = Some(error);
        self.release(std::mem::take(left_over).len() + std::mem::take(&mut accepted.bytes).len());
    }

    fn release(&self, len: usize) {
        self.held.fetch_sub(len, Ordering::Release);
        self.held_by_all.fetch_sub(len, Ordering::Release);
    }
}

impl Socket {
    fn fd(&self) -> Option<RawFd> {
        match self {
            Self::Open(fd) => Some(*fd),
            Self::Lingering(duplicate, _) => Some(duplicate.as_raw_fd()),
            Self::Closed => None,
        }
    }
}
