//! One of the console's screen buffers: a grid of cells, of which a window is on show.

use std::ptr::null;

use windows_sys::Win32::Foundation::{ERROR_WRITE_FAULT, HANDLE};
use windows_sys::Win32::System::Console::*;

use crate::sys::{Outcome, WindowsError, check};

/// A borrowed handle.
#[derive(Clone, Copy)]
pub struct Screen(pub HANDLE);

impl Screen {
    /// It fails for the input queue.
    pub fn info(self) -> Outcome<CONSOLE_SCREEN_BUFFER_INFO> {
        let mut info = CONSOLE_SCREEN_BUFFER_INFO::default();
        // SAFETY: the struct is valid for writes.
        check(unsafe { GetConsoleScreenBufferInfo(self.0, &mut info) }).map(|()| info)
    }

    /// Columns and rows. Lines wrap at the edge of the buffer, even if the window is narrower.
    pub fn size(self) -> Outcome<(u16, u16)> {
        self.info().map(|info| (info.dwSize.X as u16, (info.srWindow.Bottom - info.srWindow.Top + 1) as u16))
    }

    /// Writes all of `text` at the cursor.
    pub fn write(self, mut text: &[u16]) -> Outcome<()> {
        while !text.is_empty() {
            let mut count = 0;
            // SAFETY: there are that many units.
            check(unsafe { WriteConsoleW(self.0, text.as_ptr(), text.len() as u32, &mut count, null()) })?;
            if count == 0 {
                return Err(WindowsError(ERROR_WRITE_FAULT));
            }
            text = text.get(count as usize..).unwrap_or_default();
        }
        Ok(())
    }

    /// The characters in `cells` cells, running on from one row to the next.
    pub fn read(self, start: COORD, cells: usize) -> Outcome<Vec<u16>> {
        let (mut text, mut count) = (vec![0; cells], 0);
        // SAFETY: there is room for that many units.
        check(unsafe {
            ReadConsoleOutputCharacterW(self.0, text.as_mut_ptr(), cells as u32, start, &mut count)
        })?;
        text.truncate(count as usize);
        Ok(text)
    }

    /// Blanks `cells` cells, running on from one row to the next.
    pub fn erase(self, start: COORD, cells: u32, attributes: u16) -> Outcome<()> {
        // SAFETY: the counts are valid for writes.
        unsafe {
            check(FillConsoleOutputCharacterW(self.0, b' '.into(), cells, start, &mut 0))?;
            check(FillConsoleOutputAttribute(self.0, attributes, cells, start, &mut 0))
        }
    }

    pub fn move_cursor(self, position: COORD) -> Outcome<()> {
        // SAFETY: it takes no pointer.
        check(unsafe { SetConsoleCursorPosition(self.0, position) })
    }

    pub fn cursor_shape(self) -> Outcome<CONSOLE_CURSOR_INFO> {
        let mut shape = CONSOLE_CURSOR_INFO::default();
        // SAFETY: the struct is valid for writes.
        check(unsafe { GetConsoleCursorInfo(self.0, &mut shape) }).map(|()| shape)
    }

    pub fn set_cursor_shape(self, shape: CONSOLE_CURSOR_INFO) -> Outcome<()> {
        // SAFETY: the struct is valid for reads.
        check(unsafe { SetConsoleCursorInfo(self.0, &shape) })
    }

    /// The colours of what is written from now on.
    pub fn set_attributes(self, attributes: u16) -> Outcome<()> {
        // SAFETY: it takes no pointer.
        check(unsafe { SetConsoleTextAttribute(self.0, attributes) })
    }
}
