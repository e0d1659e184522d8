//! Child processes: the handle, and how a child is described to it.

use std::ffi::{CStr, c_int};
use std::ops::Deref;

use crate::abi::*;
use crate::engine::Loop;
use crate::handles::stream::Stream;
use crate::raw::{Ptr, Strings, Vacant};

/// `uv_process_t`.
pub trait ProcessHandle: Deref<Target: Sized> {
    /// The handle can be closed whatever happens. As in libuv, it has to be unless the request
    /// itself was refused; and a program that fails to start still leaves its pipes open.
    fn spawn<'a>(
        event_loop: Ptr<Loop>,
        place: Vacant<Self::Target>,
        on_exit: uv_exit_cb,
        request: Result<(Command<'a>, impl ExactSizeIterator<Item = Result<Stdio>>)>,
    ) -> Result<()>;

    /// Without a child, the number in `pid` means the process group, or may be a stranger's by now.
    fn kill(self, signum: c_int) -> Result<()>;
}

/// A program to start. What is `None` is inherited.
pub struct Command<'a> {
    pub program: &'a CStr,
    pub arguments: Strings<'a>,
    pub environment: Option<Strings<'a>>,
    pub directory: Option<&'a CStr>,
    pub user: Option<uv_uid_t>,
    pub group: Option<uv_gid_t>,
    pub new_session: bool,
    #[cfg_attr(unix, expect(dead_code))]
    pub windows: WindowsOptions,
}

impl Command<'_> {
    pub fn changes_identity(&self) -> bool {
        self.user.is_some() || self.group.is_some()
    }
}

/// The flags that other systems ignore.
#[cfg_attr(unix, expect(dead_code))]
pub struct WindowsOptions {
    /// The arguments are joined with spaces, and nothing is quoted.
    pub verbatim_arguments: bool,
    /// A program named with a directory is looked for without an extension too.
    pub exact_name: bool,
    pub hide_console: bool,
    pub hide_gui: bool,
}

/// What a child gets as one of its descriptors.
pub enum Stdio {
    Ignore,
    /// A new pipe, whose other end `stream` takes.
    Pipe {
        stream: Ptr<Stream>,
        child_reads: bool,
        child_writes: bool,
        #[cfg_attr(unix, expect(dead_code))]
        child_is_overlapped: bool,
    },
    Fd(uv_file),
    Stream(Ptr<Stream>),
}
