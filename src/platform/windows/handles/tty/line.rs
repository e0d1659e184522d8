//! Reading a line, which the console edits while a thread blocks, and interrupting that.
//!
//! Cancelling the call is not enough: the console would go on editing, and throw the line away at Enter
//! (microsoft/terminal#12143). So the read also ends at a control character, and to interrupt it we type that.
//! What the user had typed then goes back into the queue for the next reader, in whichever mode or process.

use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::UI::Input::KeyboardAndMouse::{VK_END, VK_RETURN};

use crate::sys::Outcome;
use crate::sys::console::{self, Input, Key, Record, Screen};
use crate::sys::operation::Operation;

/// Older consoles let a line grow only as long as the reader's buffer.
const UNITS_PER_READ: usize = 16 << 10;
/// Ctrl+^, which has no use in editing.
const WAKE_UP: u16 = 0x1e;
/// No keyboard has this scan code, so it marks the keys that we type.
const OURS: u16 = 0x7fff;
/// The wake-up can miss, as when another process that is reading takes it.
const PATIENCE: Duration = Duration::from_secs(1);

const CR: u16 = b'\r' as u16;
const LF: u16 = b'\n' as u16;

#[derive(Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Idle,
    /// The thread has yet to start.
    Prepared,
    Reading,
    Done(Vec<u16>),
}

#[derive(Default)]
pub struct LineRead {
    stage: Mutex<Stage>,
    done: Condvar,
}

impl LineRead {
    pub fn prepare(&self) {
        *self.stage() = Stage::Prepared;
    }

    /// The thread's part.
    pub fn run(&self, input: Input) -> Outcome<()> {
        match &mut *self.stage() {
            stage @ Stage::Prepared => *stage = Stage::Reading,
            _ => return Ok(()),
        }
        let mut text = Vec::new();
        let outcome = read_whole_line(input, &mut text);
        *self.stage() = Stage::Done(text);
        self.done.notify_one();
        outcome
    }

    /// The text that has been read, if any. The thread must have left the console.
    pub fn finish(&self) -> Vec<u16> {
        match mem::take(&mut *self.stage()) {
            Stage::Done(text) => text,
            _ => Vec::new(),
        }
    }

    /// When this returns, the thread of `operation` is not in the console and holds no text.
    pub fn interrupt(&self, input: Input, operation: &Operation) {
        let mut stage = self.stage();
        if matches!(*stage, Stage::Idle | Stage::Prepared) {
            *stage = Stage::Idle;
            return;
        }
        // The program's own handle may be read-only.
        let is_woken = *stage == Stage::Reading && console::with_input(type_wake_up).is_ok();
        if is_woken {
            let waited = self.done.wait_timeout_while(stage, PATIENCE, |stage| *stage == Stage::Reading);
            stage = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        let is_stuck = *stage == Stage::Reading;
        drop(stage);
        if is_stuck {
            operation.cancel();
        }
        let mut text = self.finish();
        if is_woken && let Some(place) = text.iter().rposition(|&unit| unit == WAKE_UP) {
            text.remove(place);
        }
        if console::mode(input.0).is_ok_and(|mode| mode & ENABLE_ECHO_INPUT != 0) {
            _ = console::with_active_screen(|screen| erase_echo(screen, &text));
        }
        // It fails only if the console is gone.
        _ = console::with_input(|input| put_back(input, &text));
    }

    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The console keeps what does not fit for the next read, but its handle is not signalled for that.
fn read_whole_line(input: Input, text: &mut Vec<u16>) -> Outcome<()> {
    loop {
        let part = input.read_line(UNITS_PER_READ, WAKE_UP)?;
        text.extend(&part);
        if part.len() < UNITS_PER_READ || matches!(part.last(), Some(&(LF | WAKE_UP))) {
            return Ok(());
        }
    }
}

fn press(unit: u16) -> Key {
    let code = if unit == CR { VK_RETURN } else { 0 };
    Key { is_down: true, repeats: 1, code, unit, ..Key::default() }
}

fn type_wake_up(input: Input) -> Outcome<()> {
    let end = Key { code: VK_END, scan_code: OURS, modifiers: ENHANCED_KEY, ..press(0) }.into();
    let wake_up = Key { scan_code: OURS, ..press(WAKE_UP) }.into();
    // The wake-up would replace what is under the cursor. But virtual-terminal input would turn End into text.
    if console::mode(input.0)? & ENABLE_VIRTUAL_TERMINAL_INPUT == 0 {
        input.append(&[end, wake_up])
    } else {
        input.append(&[wake_up])
    }
}

/// Puts `text` at the front of the queue. Our own keys are still in it if the line ended before them.
fn put_back(input: Input, text: &[u16]) -> Outcome<()> {
    // It was the console that added the line feed.
    let typed = if text.ends_with(&[CR, LF]) { &text[..text.len() - 1] } else { text };
    let mut records: Vec<Record> = typed.iter().map(|&unit| press(unit).into()).collect();
    let is_users = |record: &Record| record.key().is_none_or(|key| key.scan_code != OURS);
    records.extend(input.take(usize::MAX)?.into_iter().filter(is_users));
    if records.is_empty() { Ok(()) } else { input.append(&records) }
}

/// The next reader will show `text` again, so it is erased if it is still what comes before the cursor.
fn erase_echo(screen: Screen, text: &[u16]) -> Outcome<()> {
    let info = screen.info()?;
    let (width, cursor) = (info.dwSize.X as usize, info.dwCursorPosition);
    let cells_before = cursor.Y as usize * width + cursor.X as usize;
    let Some(first) = cells_before.checked_sub(text.len()).filter(|_| width > 0) else { return Ok(()) };
    let start = COORD { X: (first % width) as i16, Y: (first / width) as i16 };
    if !text.is_empty() && screen.read(start, text.len())? == text {
        screen.erase(start, text.len() as u32, info.wAttributes)?;
        screen.move_cursor(start)?;
    }
    Ok(())
}
