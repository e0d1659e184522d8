//! Reading. An idle handle only waits for the input queue to hold something, so it takes nothing from others.

use std::cell::{Cell, RefCell};

use super::Tty;
use super::keys::Translator;
use super::line::LineRead;
use crate::abi::{Error, Result};
use crate::handles::stream::Stream;
use crate::platform::Mode;
use crate::raw::{Buffer, Ptr, embeds};
use crate::sys::console::{self, Input};
use crate::sys::operation::{Completion, Operation};
use crate::sys::{Outcome, WindowsError, signal};

/// Keeps a flood of input from holding the loop.
const RECORDS_PER_TURN: usize = 1024;

pub struct Reader {
    /// Waits for input, or runs `line`.
    operation: Operation,
    input: Input,
    pub mode: Cell<Mode>,
    line: LineRead,
    translator: RefCell<Translator>,
    /// Taken from the console, and not yet given to the program.
    unread: RefCell<Vec<u8>>,
}

embeds!(Reader, operation: Operation);

impl Reader {
    pub fn new(input: Input) -> Self {
        Self {
            operation: Operation::new(|done| done.operation.owner::<Self>().on_done(done)),
            input,
            mode: Cell::new(Mode::Normal),
            line: LineRead::default(),
            translator: RefCell::default(),
            unread: RefCell::default(),
        }
    }

    /// For `uv_read_start`.
    pub fn resume(&self, stream: Ptr<Stream>) {
        if self.has_unread() {
            // What is left over must not wait for the next key.
            self.operation.cancel();
        }
        self.await_input(stream);
    }

    /// Ends the reading of a line, if one has begun, and leaves what was typed in the console's queue.
    pub fn interrupt(&self) {
        self.line.interrupt(self.input, &self.operation);
    }

    /// For `uv_close`, which has stopped the reading.
    pub fn cancel(&self) {
        self.operation.cancel();
    }

    fn await_input(&self, stream: Ptr<Stream>) {
        if !stream.is_reading() || self.operation.is_pending() {
            return;
        }
        if self.has_unread() {
            self.operation.await_post(stream.part());
            self.operation.post(Ok(0));
        } else if let Err(error) = self.operation.await_object(stream.part(), self.input.0) {
            self.operation.fail_later(stream.part(), error);
        }
    }

    fn on_done(&self, done: Completion) {
        let stream: Ptr<Stream> = done.handle.owner::<Tty>().part();
        self.translator.borrow_mut().add_text(&self.line.finish(), &mut self.unread.borrow_mut());
        if !stream.is_reading() {
            return;
        }
        let outcome = match done.outcome {
            Err(error) if error != WindowsError::ABORTED => Err(error),
            _ if self.has_unread() => Ok(()),
            _ if self.mode.get() == Mode::Normal => self.begin_line(stream),
            _ => self.translate_keys(1),
        };
        match outcome {
            Err(error) => _ = stream.read_with(|_| Err(error.into())),
            Ok(()) if self.has_unread() => _ = stream.read_with(|buffer| self.hand_over(buffer)),
            Ok(()) => {}
        }
        self.await_input(stream);
    }

    /// Has the console edit a line, if a key is waiting. It would skip the records before that key too.
    fn begin_line(&self, stream: Ptr<Stream>) -> Outcome<()> {
        for _ in 0..RECORDS_PER_TURN {
            let Some(record) = self.input.peek()? else { break };
            if record.key().is_some_and(|key| key.is_down || key.ends_composition()) {
                self.line.prepare();
                return self.operation.start_on_thread(stream.part(), |operation| {
                    let reader = operation.owner::<Self>();
                    reader.line.run(reader.input).map(|()| 0)
                });
            }
            self.input.take(1)?;
        }
        Ok(())
    }

    /// Takes no more records than it needs for `wanted` bytes: the rest may be meant for another program.
    fn translate_keys(&self, wanted: usize) -> Outcome<()> {
        let unread = &mut *self.unread.borrow_mut();
        for _ in 0..RECORDS_PER_TURN {
            let next = if unread.len() < wanted { self.input.take(1)?.pop() } else { None };
            let Some(record) = next else { break };
            if let Some(key) = record.key() {
                self.translator.borrow_mut().add_key(key, unread);
            } else if record.is_resize() {
                signal::check_for_resize();
            }
        }
        Ok(())
    }

    fn hand_over(&self, buffer: &Buffer) -> Result<usize> {
        if self.mode.get() != Mode::Normal {
            // The bytes that are here come first. A failure will come again at the next turn.
            _ = self.translate_keys(buffer.len());
        }
        let unread = &mut *self.unread.borrow_mut();
        let count = console::fill(buffer, unread);
        unread.drain(..count);
        if count > 0 { Ok(count) } else { Err(Error::EAGAIN) }
    }

    fn has_unread(&self) -> bool {
        !self.unread.borrow().is_empty()
    }
}
