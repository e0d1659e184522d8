//! The console as a stream that looks like a Unix terminal: UTF-8 and escape sequences in both directions.
//!
//! A handle is to the input queue, and only reads, or to a screen buffer, and only writes.
//!
//! | Direction | Modules, in the order that data passes through them |
//! |---|---|
//! | In | `line` in the normal mode or `keys` in the raw ones, then `reader` |
//! | Out | `writer`, and on a console that knows no escape sequences `escapes`, then `emulator` and `style` |

mod emulator;
mod escapes;
mod keys;
mod line;
mod reader;
mod style;
mod writer;

use std::cell::{Cell, RefCell};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::sync::OnceLock;

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Storage::FileSystem::{FILE_TYPE_CHAR, FILE_TYPE_DISK, FILE_TYPE_PIPE};
use windows_sys::Win32::System::Console::*;

use self::reader::Reader;
use self::writer::Writer;
use super::Channel;
use super::channel::Device;
use crate::abi::*;
use crate::engine::{Flags, Handle, Loop};
use crate::handles::stream::{Stream, StreamKind, Write};
use crate::platform::{Mode, Transport, TtyHandle};
use crate::raw::alloc::try_box;
use crate::raw::{Buffer, Owned, Ptr, Vacant, embeds};
use crate::sys::console::{self, Input, Screen};
use crate::sys::crt;
use crate::sys::operation::free_part;

/// The input's mode before the first `uv_tty_set_mode` changed it.
static ORIGINAL_MODE: OnceLock<CONSOLE_MODE> = OnceLock::new();

#[repr(C)]
pub struct Tty {
    pub stream: Stream,
    /// libuv's tests read it.
    pub console: Cell<HANDLE>,
    source: Cell<Option<Source>>,
    /// There is one or the other.
    reader: Owned<Reader>,
    writer: Owned<RefCell<Writer>>,
}

embeds!(Tty, stream: Stream, handle.kind UV_TTY);
embeds!(Tty, stream.handle: Handle, kind UV_TTY);

/// What keeps the console's handle open, and is closed with the stream.
enum Source {
    Descriptor(uv_file),
    /// The standard streams stay open, and the program may redirect them meanwhile.
    Duplicate {
        _handle: OwnedHandle,
    },
}

impl TtyHandle for Ptr<Tty> {
    fn init(event_loop: Ptr<Loop>, place: Vacant<Tty>, fd: uv_file) -> Result<()> {
        let (mut handle, mut source) = (crt::handle_of(fd)?, Source::Descriptor(fd));
        if fd <= 2 {
            let duplicate = console::duplicate(handle)?;
            handle = duplicate.as_raw_handle();
            source = Source::Duplicate { _handle: duplicate };
        }
        let tty = Tty {
            stream: Stream::new(Handle::new::<Tty>(event_loop), Channel::default()),
            console: Cell::new(handle),
            source: Cell::new(Some(source)),
            reader: Owned::default(),
            writer: Owned::default(),
        };
        if Input(handle).count().is_ok() {
            tty.reader.get_or_create(|| try_box(Reader::new(Input(handle))))?;
            tty.stream.handle.set(Flags::BOUND | Flags::READABLE, true);
        } else {
            // Whatever Windows calls it, the trouble is that this is not the console.
            let writer = Writer::new(Screen(handle)).map_err(|_| Error::EBADF)?;
            tty.writer.get_or_create(|| try_box(RefCell::new(writer)))?;
            tty.stream.handle.set(Flags::BOUND | Flags::WRITABLE, true);
        }
        event_loop.adopt(place, tty);
        Ok(())
    }

    fn guess_handle(fd: uv_file) -> HandleType {
        let Ok(handle) = crt::handle_of(fd) else { return UV_UNKNOWN_HANDLE };
        match console::file_type(handle) {
            FILE_TYPE_CHAR if console::mode(handle).is_ok() => UV_TTY,
            FILE_TYPE_CHAR | FILE_TYPE_DISK => UV_FILE,
            FILE_TYPE_PIPE => UV_NAMED_PIPE,
            _ => UV_UNKNOWN_HANDLE,
        }
    }

    fn set_mode(self, mode: Mode) -> Result<()> {
        let reader = self.reader.get().ok_or(Error::EINVAL)?;
        let handle = self.os_handle()?;
        let flags = match mode {
            _ if mode == reader.mode.get() => return Ok(()),
            Mode::Normal => ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT,
            Mode::Raw => ENABLE_WINDOW_INPUT,
            Mode::RawVt => ENABLE_WINDOW_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT,
            Mode::Binary => return Err(Error::ENOTSUP),
        };
        let current = console::mode(handle)?;
        ORIGINAL_MODE.get_or_init(|| current);
        reader.interrupt();
        // The legacy console refuses virtual-terminal input, and then `keys` makes the sequences.
        console::set_mode(handle, flags)
            .or_else(|_| console::set_mode(handle, flags & !ENABLE_VIRTUAL_TERMINAL_INPUT))?;
        reader.mode.set(mode);
        Ok(())
    }

    fn reset_mode() -> Result<()> {
        if let Some(&mode) = ORIGINAL_MODE.get() {
            // A console that is gone has no mode left to restore.
            _ = console::with_input(|input| console::set_mode(input.0, mode));
        }
        Ok(())
    }

    fn size(self) -> Result<(u16, u16)> {
        Ok(Screen(self.os_handle()?).size()?)
    }

    fn set_vterm_state(state: VtermState) {
        writer::set_vterm_state(state);
    }

    fn vterm_state() -> Result<VtermState> {
        Ok(writer::vterm_state())
    }
}

impl Device for Ptr<Tty> {
    fn os_handle(self) -> Result<uv_os_fd_t> {
        Some(self.console.get()).filter(|&handle| handle != INVALID_HANDLE_VALUE).ok_or(Error::EBADF)
    }

    fn set_reading(self, is_on: bool) {
        match self.reader.get() {
            Some(reader) if is_on => reader.resume(self.part()),
            Some(reader) => reader.interrupt(),
            None => {}
        }
    }

    /// The console has no overlapped writes, so each is done on the spot.
    fn send_queued(self) {
        let stream: Ptr<Stream> = self.part();
        while let Some(write) = stream.first_queued() {
            let outcome = self.try_send(write.unsent()).map(|sent| write.note_sent(sent));
            stream.finish_write(write, outcome);
        }
        Channel::defer(stream);
    }

    fn try_send(self, buffers: &[Buffer]) -> Result<usize> {
        let writer = self.writer.get().ok_or(Error::EPIPE)?;
        writer.borrow_mut().write(buffers.iter().flat_map(console::contents).copied())?;
        Ok(Buffer::total_len(buffers))
    }

    fn withdraw(self, _: Ptr<Write>) -> bool {
        true
    }

    fn shut_down(self) -> Result<()> {
        Ok(())
    }

    fn close(self) {
        if let Some(reader) = self.reader.get() {
            reader.cancel();
        }
        self.console.set(INVALID_HANDLE_VALUE);
        if let Some(Source::Descriptor(fd)) = self.source.take() {
            // The program may have closed it already.
            _ = crt::close(fd);
        }
    }
}

impl StreamKind for Tty {
    const TYPE: HandleType = UV_TTY;

    fn after_closing(&self) {
        free_part(&self.stream.handle, &self.reader);
        free_part(&self.stream.handle, &self.writer);
    }
}
