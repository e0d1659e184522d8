//! Writing: UTF-8, which may be split anywhere between writes, becomes the console's UTF-16.

use std::char::REPLACEMENT_CHARACTER;
use std::str;
use std::sync::Mutex;

use windows_sys::Win32::System::Console::{ENABLE_PROCESSED_OUTPUT, ENABLE_VIRTUAL_TERMINAL_PROCESSING};

use super::emulator::Emulator;
use super::escapes::{Action, Parser};
use crate::abi::{UV_TTY_SUPPORTED, UV_TTY_UNSUPPORTED, VtermState};
use crate::raw::lock;
use crate::sys::Outcome;
use crate::sys::console::{self, Screen};

/// Older consoles fail on a write that does not fit in a small heap of theirs.
const UNITS_PER_CALL: usize = 4096;

/// Its lock is held throughout a write, so that those of different threads do not mix.
static VTERM: Mutex<Vterm> = Mutex::new(Vterm { is_supported: false, is_chosen_by_program: false });

/// Whether the console interprets escape sequences itself.
struct Vterm {
    is_supported: bool,
    is_chosen_by_program: bool,
}

pub fn set_vterm_state(state: VtermState) {
    *lock(&VTERM) = Vterm { is_supported: matches!(state, UV_TTY_SUPPORTED), is_chosen_by_program: true };
}

pub fn vterm_state() -> VtermState {
    if lock(&VTERM).is_supported { UV_TTY_SUPPORTED } else { UV_TTY_UNSUPPORTED }
}

pub struct Writer {
    screen: Screen,
    /// The start of a character whose other bytes are yet to come.
    partial: Vec<u8>,
    follows_return: bool,
    parser: Parser,
    emulator: Emulator,
    /// Text that is about to go to the console.
    text: Vec<u16>,
}

impl Writer {
    pub fn new(screen: Screen) -> Outcome<Self> {
        let mut vterm = lock(&VTERM);
        let emulator = Emulator::new(screen)?;
        if !vterm.is_chosen_by_program {
            let wanted = ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING;
            vterm.is_supported = console::set_mode(screen.0, console::mode(screen.0)? | wanted).is_ok();
        }
        let (partial, text) = Default::default();
        Ok(Self { screen, partial, follows_return: false, parser: Parser::default(), emulator, text })
    }

    pub fn write(&mut self, mut bytes: impl Iterator<Item = u8>) -> Outcome<()> {
        let vterm = lock(&VTERM);
        bytes.try_for_each(|byte| self.decode(byte, vterm.is_supported))?;
        self.flush()
    }

    fn decode(&mut self, byte: u8, passes_escapes: bool) -> Outcome<()> {
        self.partial.push(byte);
        let character = match str::from_utf8(&self.partial) {
            Ok(text) => text.chars().next().unwrap_or(REPLACEMENT_CHARACTER),
            Err(error) if error.error_len().is_none() => return Ok(()),
            Err(_) if self.partial.len() == 1 => REPLACEMENT_CHARACTER,
            // The byte that cut a character short may itself start a good one.
            Err(_) => {
                self.partial.clear();
                self.put(REPLACEMENT_CHARACTER, passes_escapes)?;
                return self.decode(byte, passes_escapes);
            }
        };
        self.partial.clear();
        self.put(character, passes_escapes)
    }

    fn put(&mut self, character: char, passes_escapes: bool) -> Outcome<()> {
        match if passes_escapes { Action::Print } else { self.parser.advance(character) } {
            Action::Print => self.print(character),
            Action::Swallow => Ok(()),
            Action::Perform(sequence) => {
                self.follows_return = false;
                self.flush()?;
                self.emulator.perform(&sequence)
            }
        }
    }

    fn print(&mut self, character: char) -> Outcome<()> {
        // In some of the console's modes, a line feed alone stays in its column.
        if character == '\n' && !self.follows_return {
            self.text.push(b'\r'.into());
        }
        self.follows_return = character == '\r';
        self.text.extend_from_slice(character.encode_utf16(&mut [0; 2]));
        if self.text.len() >= UNITS_PER_CALL { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Outcome<()> {
        let outcome = self.screen.write(&self.text);
        self.text.clear();
        outcome
    }
}
