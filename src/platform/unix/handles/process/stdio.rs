//! Turns what the caller asks for into the descriptors that a child gets.

use std::iter::once;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

use crate::abi::{Error, HandleType, Result};
use crate::engine::{Flags, Loop};
use crate::handles::stream::Stream;
use crate::platform::Stdio;
use crate::platform::unix::handles::transport::LENT;
use crate::raw::Ptr;
use crate::raw::alloc::{try_push, try_vec};
use crate::sys::lending::{self, Loan};
use crate::sys::{self, socket};

/// Standard input, output and error, which a child always has.
const STANDARD: usize = 3;

/// Fails in the child with `EBADF`, as any closed descriptor does with libuv.
const NEVER_OPEN: RawFd = RawFd::MAX;

struct ParentEnd {
    stream: Ptr<Stream>,
    socket: OwnedFd,
    directions: Flags,
}

pub struct Descriptors {
    for_child: Vec<Option<RawFd>>,
    /// Those of `for_child` that were opened for it.
    opened: Vec<OwnedFd>,
    parent_ends: Vec<ParentEnd>,
}

impl Descriptors {
    pub fn prepare(
        event_loop: Ptr<Loop>,
        stdio: impl ExactSizeIterator<Item = Result<Stdio>>,
    ) -> Result<Self> {
        let count = stdio.len().max(STANDARD);
        let mut descriptors =
            Self { for_child: try_vec(count)?, opened: Vec::new(), parent_ends: Vec::new() };
        for wanted in stdio {
            let source = match wanted? {
                // libuv refuses only -1.
                Stdio::Ignore | Stdio::Fd(..-1) => None,
                Stdio::Fd(fd) => descriptors.lend(fd, event_loop.handles().filter_map(Stream::of))?,
                Stdio::Stream(stream) => {
                    stream.stop_offloading();
                    descriptors.lend(stream.fd().map_err(|_| Error::EINVAL)?, once(stream))?
                }
                Stdio::Pipe { stream, child_reads, child_writes, .. } => {
                    let only_if = |wanted, flag| if wanted { flag } else { Flags::NONE };
                    let directions =
                        only_if(child_reads, Flags::WRITABLE) | only_if(child_writes, Flags::READABLE);
                    Some(descriptors.connect(stream, directions)?)
                }
            };
            descriptors.for_child.push(source);
        }
        descriptors.for_child.resize(count, None);
        Ok(descriptors)
    }

    pub fn for_child(&mut self) -> &mut [Option<RawFd>] {
        &mut self.for_child
    }

    /// Hands each pipe's end to its stream, and closes the child's.
    pub fn open_pipes(self) -> Result<()> {
        self.parent_ends
            .into_iter()
            .try_for_each(|end| end.stream.open_owned(end.socket, end.directions).map(drop))
    }

    /// A parent that has closed its own standard input, output or error has none to pass on.
    /// `streams` are those that may be using `fd`.
    fn lend(&mut self, fd: RawFd, streams: impl Iterator<Item = Ptr<Stream>>) -> Result<Option<RawFd>> {
        if fd < 0 {
            return Err(Error::EINVAL);
        }
        // The number of a closed descriptor is the first that the spawn takes for one of its own.
        let mut own = self.opened.iter().chain(self.parent_ends.iter().map(|end| &end.socket));
        if own.any(|own| own.as_raw_fd() == fd) || sys::fd::status_flags(fd).is_err() {
            return Ok((fd > libc::STDERR_FILENO).then_some(NEVER_OPEN));
        }
        let is_standard = self.for_child.len() < STANDARD;
        match if is_standard { lending::lend(fd) } else { Loan::Shared } {
            Loan::Shared => {}
            Loan::MadeBlocking => {
                streams.filter(|it| it.fd() == Ok(fd)).for_each(|it| it.handle.set(LENT, true))
            }
            Loan::Twin(twin) => return self.keep_open(twin).map(Some),
        }
        Ok(Some(fd))
    }

    /// Does whatever can fail now, so that a child never starts without its pipes.
    fn connect(&mut self, stream: Ptr<Stream>, directions: Flags) -> Result<RawFd> {
        stream.handle.ensure_open()?;
        if stream.handle.kind != HandleType::UV_NAMED_PIPE {
            return Err(Error::EINVAL);
        }
        if stream.fd().is_ok() || self.parent_ends.iter().any(|end| end.stream == stream) {
            return Err(Error::EBUSY);
        }
        let [socket, child_end] = sys::socket_pair(libc::SOCK_STREAM, 0)?;
        sys::fd::set_nonblocking(socket.as_raw_fd(), true)?;
        enlarge_small_buffers([socket.as_raw_fd(), child_end.as_raw_fd()]);
        stream.handle.event_loop.make_room_for(socket.as_raw_fd())?;
        try_push(&mut self.parent_ends, ParentEnd { stream, socket, directions })?;
        self.keep_open(child_end)
    }

    fn keep_open(&mut self, fd: OwnedFd) -> Result<RawFd> {
        let number = fd.as_raw_fd();
        try_push(&mut self.opened, fd).map(|()| number)
    }
}

/// libuv gives a child's pipes at least 64 KiB, even where the system's default is less.
fn enlarge_small_buffers(ends: [RawFd; 2]) {
    const SMALLEST: libc::c_int = 64 << 10;
    // A local socket holds what its sender's buffer allows, and the two ends start out alike.
    if socket::option(ends[0], libc::SOL_SOCKET, libc::SO_SNDBUF).is_ok_and(|size| size < 2 * SMALLEST) {
        for end in ends {
            // The kernel doubles it.
            _ = socket::set_option(end, libc::SOL_SOCKET, libc::SO_SNDBUF, SMALLEST);
        }
    }
}
