//! Turns what the caller asks for into the handles that a child gets.

use std::os::windows::io::AsRawHandle;

use crate::abi::*;
use crate::engine::Handle;
use crate::platform::Stdio;
use crate::platform::windows::handles::Pipe;
use crate::raw::Ptr;
use crate::sys::crt;
use crate::sys::process::Inheritable;

/// Standard input, output and error, which a child always has.
const STANDARD: usize = 3;

/// libuv's limit.
const MOST: usize = 255;

#[derive(Default)]
pub struct Descriptors {
    for_child: Vec<Option<Inheritable>>,
    /// Those whose other end is the child's.
    pipes: Vec<Ptr<Pipe>>,
    shares_any: bool,
}

impl Descriptors {
    pub fn prepare(stdio: impl ExactSizeIterator<Item = Result<Stdio>>) -> Result<Self> {
        if stdio.len() > MOST {
            return Err(Error::ENOTSUP);
        }
        let mut wanted = stdio.collect::<Result<Vec<_>>>()?;
        wanted.resize_with(wanted.len().max(STANDARD), || Stdio::Ignore);
        let mut descriptors = Self::default();
        for (number, wanted) in wanted.into_iter().enumerate() {
            let handle = descriptors.open(number, wanted)?;
            descriptors.for_child.push(handle);
        }
        Ok(descriptors)
    }

    pub fn for_child(&self) -> &[Option<Inheritable>] {
        &self.for_child
    }

    /// Whether the child gets one of this process's own descriptors, which may be its console.
    pub fn shares_any(&self) -> bool {
        self.shares_any
    }

    /// Tells each pipe which process is at its other end, for passing sockets, and closes the child's handles.
    pub fn introduce(self, child: u32) {
        self.pipes.iter().for_each(|pipe| pipe.set_peer_process(child));
    }

    fn open(&mut self, number: usize, wanted: Stdio) -> Result<Option<Inheritable>> {
        let handle = match wanted {
            Stdio::Ignore if number >= STANDARD => return Ok(None),
            Stdio::Ignore => Inheritable::null_device(number > 0)?,
            Stdio::Fd(fd) => {
                self.shares_any = true;
                match crt::handle_of(fd).and_then(|handle| Ok(Inheritable::copy_of(handle)?)) {
                    // A program with windows and no console has no standard streams to pass on.
                    Err(Error::EBADF) if fd < STANDARD as uv_file => return self.open(number, Stdio::Ignore),
                    copy => copy?,
                }
            }
            Stdio::Stream(stream) => {
                self.shares_any |= stream.handle.kind == UV_TTY;
                let handle = stream.part::<Handle>().fd().ok().filter(|_| stream.handle.kind != UV_TCP);
                Inheritable::copy_of(handle.ok_or(Error::ENOTSUP)?)?
            }
            Stdio::Pipe { stream, child_reads, child_writes, child_is_overlapped } => {
                let pipe = stream.part::<Handle>().downcast::<Pipe>().ok_or(Error::EINVAL)?;
                let end = pipe.create_for_child(child_reads, child_writes, child_is_overlapped)?;
                self.pipes.push(pipe);
                Inheritable::copy_of(end.as_raw_handle())?
            }
        };
        Ok(Some(handle))
    }
}
