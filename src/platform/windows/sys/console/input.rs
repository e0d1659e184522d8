//! The console's queue of input records.

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::Console::*;

use crate::sys::{Outcome, check};

/// A key going down or up.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Key {
    pub is_down: bool,
    pub repeats: u16,
    /// One of the `VK_` constants.
    pub code: u16,
    pub scan_code: u16,
    /// The UTF-16 unit that it types, or zero.
    pub unit: u16,
    /// `SHIFT_PRESSED` and its like.
    pub modifiers: u32,
}

#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub struct Record(INPUT_RECORD);

impl Record {
    pub fn key(&self) -> Option<Key> {
        // SAFETY: every member of both unions is plain integers, and a record starts out zeroed.
        let (event, unit) = unsafe { (self.0.Event.KeyEvent, self.0.Event.KeyEvent.uChar.UnicodeChar) };
        (u32::from(self.0.EventType) == KEY_EVENT).then_some(Key {
            is_down: event.bKeyDown != 0,
            repeats: event.wRepeatCount,
            code: event.wVirtualKeyCode,
            scan_code: event.wVirtualScanCode,
            unit,
            modifiers: event.dwControlKeyState,
        })
    }

    pub fn is_resize(&self) -> bool {
        u32::from(self.0.EventType) == WINDOW_BUFFER_SIZE_EVENT
    }
}

impl From<Key> for Record {
    fn from(key: Key) -> Self {
        let event = KEY_EVENT_RECORD {
            bKeyDown: key.is_down.into(),
            wRepeatCount: key.repeats,
            wVirtualKeyCode: key.code,
            wVirtualScanCode: key.scan_code,
            uChar: KEY_EVENT_RECORD_0 { UnicodeChar: key.unit },
            dwControlKeyState: key.modifiers,
        };
        Self(INPUT_RECORD { EventType: KEY_EVENT as u16, Event: INPUT_RECORD_0 { KeyEvent: event } })
    }
}

/// A borrowed handle. It is signalled while the queue holds a record.
#[derive(Clone, Copy)]
pub struct Input(pub HANDLE);

impl Input {
    /// It fails for a screen buffer.
    pub fn count(self) -> Outcome {
        let mut count = 0;
        // SAFETY: the count is valid for writes.
        check(unsafe { GetNumberOfConsoleInputEvents(self.0, &mut count) }).map(|()| count as usize)
    }

    /// The first record, which stays in the queue.
    pub fn peek(self) -> Outcome<Option<Record>> {
        let (mut record, mut count) = (Record::default(), 0);
        // SAFETY: there is room for one record.
        check(unsafe { PeekConsoleInputW(self.0, &mut record.0, 1, &mut count) })?;
        Ok((count > 0).then_some(record))
    }

    /// Takes up to `most` records, without waiting for any.
    pub fn take(self, most: usize) -> Outcome<Vec<Record>> {
        let (mut records, mut count) = (vec![Record::default(); self.count()?.min(most)], 0);
        if !records.is_empty() {
            // SAFETY: there is room for that many, and a `Record` is an `INPUT_RECORD`.
            check(unsafe {
                ReadConsoleInputW(self.0, records.as_mut_ptr().cast(), records.len() as u32, &mut count)
            })?;
        }
        records.truncate(count as usize);
        Ok(records)
    }

    /// Adds to the back of the queue. The handle needs write access.
    pub fn append(self, records: &[Record]) -> Outcome<()> {
        // SAFETY: there are that many, and a `Record` is an `INPUT_RECORD`.
        check(unsafe { WriteConsoleInputW(self.0, records.as_ptr().cast(), records.len() as u32, &mut 0) })
    }

    /// Blocks while the console edits a line, until Enter or the control character `wake_up` is typed. The text
    /// includes either. Ctrl+C makes it empty.
    pub fn read_line(self, capacity: usize, wake_up: u16) -> Outcome<Vec<u16>> {
        let control = CONSOLE_READCONSOLE_CONTROL {
            nLength: size_of::<CONSOLE_READCONSOLE_CONTROL>() as u32,
            dwCtrlWakeupMask: 1 << wake_up,
            ..Default::default()
        };
        let (mut text, mut count) = (vec![0; capacity], 0);
        // SAFETY: there is room for `capacity` units.
        check(unsafe {
            ReadConsoleW(self.0, text.as_mut_ptr().cast(), capacity as u32, &mut count, &control)
        })?;
        text.truncate(count as usize);
        Ok(text)
    }
}
