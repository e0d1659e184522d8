//! Carries out escape sequences with the console's own calls. Those that it does not know do nothing.

use std::ops::Range;
use std::sync::OnceLock;

use windows_sys::Win32::System::Console::*;

use super::escapes::{Control, Sequence};
use super::style;
use crate::sys::Outcome;
use crate::sys::console::Screen;

/// How much of its cell the cursor fills, in per cent.
const BLOCK_CURSOR: u32 = 100;
const LINE_CURSOR: u32 = 25;

/// What a reset goes back to. All handles share it, because a later one may find colours that an earlier one set.
static DEFAULTS: OnceLock<Defaults> = OnceLock::new();

struct Defaults {
    attributes: u16,
    cursor: CONSOLE_CURSOR_INFO,
}

pub struct Emulator {
    screen: Screen,
    defaults: &'static Defaults,
    /// Column and row.
    saved_position: Option<(i32, i32)>,
    saved_attributes: Option<u16>,
}

/// The part of the screen buffer that stands for a terminal's screen. Rows count from its top, and from zero.
struct Page {
    screen: Screen,
    /// The buffer's row at which it starts.
    top: i32,
    width: i32,
    height: i32,
    column: i32,
    row: i32,
    attributes: u16,
}

impl Emulator {
    pub fn new(screen: Screen) -> Outcome<Self> {
        let current = Defaults { attributes: screen.info()?.wAttributes, cursor: screen.cursor_shape()? };
        let defaults = DEFAULTS.get_or_init(|| current);
        Ok(Self { screen, defaults, saved_position: None, saved_attributes: None })
    }

    pub fn perform(&mut self, sequence: &Sequence) -> Outcome<()> {
        let page = Page::of(self.screen)?;
        match sequence {
            Sequence::Control(control) => self.control(&page, control),
            Sequence::Escape('7') => {
                self.saved_attributes = Some(page.attributes);
                self.save_position(&page)
            }
            Sequence::Escape('8') => {
                self.saved_attributes.map_or(Ok(()), |saved| self.screen.set_attributes(saved))?;
                self.restore_position(&page)
            }
            Sequence::Escape('c') => self.reset(),
            Sequence::Escape(_) => Ok(()),
        }
    }

    fn control(&mut self, page: &Page, control: &Control) -> Outcome<()> {
        let count = |index| i32::from(control.argument(index).unwrap_or(1));
        let (column, row, choice) = (page.column, page.row, control.argument(0));
        match (control.private_marker, control.intermediate, control.command) {
            (None, None, 'A') => page.move_to(column, row - count(0)),
            (None, None, 'B') => page.move_to(column, row + count(0)),
            (None, None, 'C') => page.move_to(column + count(0), row),
            (None, None, 'D') => page.move_to(column - count(0), row),
            (None, None, 'E') => page.move_to(0, row + count(0)),
            (None, None, 'F') => page.move_to(0, row - count(0)),
            (None, None, 'G') => page.move_to(count(0) - 1, row),
            (None, None, 'H' | 'f') => page.move_to(count(1) - 1, count(0) - 1),
            (None, None, 'J') => page.erase(0..page.height, choice),
            (None, None, 'K') => page.erase(row..row + 1, choice),
            (None, None, 'm') => {
                let attributes = style::apply(control.arguments(), page.attributes, self.defaults.attributes);
                self.screen.set_attributes(attributes)
            }
            (None, None, 's') => self.save_position(page),
            (None, None, 'u') => self.restore_position(page),
            (Some('?'), None, command @ ('h' | 'l')) if control.arguments().any(|mode| mode == 25) => {
                self.change_cursor(|shape| shape.bVisible = (command == 'h').into())
            }
            (None, Some(' '), 'q') => self.change_cursor(|shape| match choice {
                Some(0) => shape.dwSize = self.defaults.cursor.dwSize,
                None | Some(1..=2) => shape.dwSize = BLOCK_CURSOR,
                Some(3..=6) => shape.dwSize = LINE_CURSOR,
                Some(_) => {}
            }),
            _ => Ok(()),
        }
    }

    fn save_position(&mut self, page: &Page) -> Outcome<()> {
        self.saved_position = Some((page.column, page.row));
        Ok(())
    }

    fn restore_position(&self, page: &Page) -> Outcome<()> {
        self.saved_position.map_or(Ok(()), |(column, row)| page.move_to(column, row))
    }

    fn change_cursor(&self, change: impl FnOnce(&mut CONSOLE_CURSOR_INFO)) -> Outcome<()> {
        let mut shape = self.screen.cursor_shape()?;
        change(&mut shape);
        self.screen.set_cursor_shape(shape)
    }

    /// It also clears what has scrolled out of the window.
    fn reset(&self) -> Outcome<()> {
        let (size, origin) = (self.screen.info()?.dwSize, COORD::default());
        self.screen.set_attributes(self.defaults.attributes)?;
        self.screen.erase(origin, size.X as u32 * size.Y as u32, self.defaults.attributes)?;
        self.screen.move_cursor(origin)?;
        self.screen.set_cursor_shape(self.defaults.cursor)
    }
}

impl Page {
    fn of(screen: Screen) -> Outcome<Self> {
        let info = screen.info()?;
        let (window, cursor) = (info.srWindow, info.dwCursorPosition);
        let height = i32::from(window.Bottom - window.Top + 1);
        // If the user has scrolled away from the cursor, the page ends at the cursor's row, as it does at a prompt.
        let top = if (window.Top..=window.Bottom).contains(&cursor.Y) {
            window.Top.into()
        } else {
            (i32::from(cursor.Y) + 1 - height).max(0)
        };
        let (column, row) = (cursor.X.into(), i32::from(cursor.Y) - top);
        Ok(Self {
            screen,
            top,
            width: info.dwSize.X.into(),
            height,
            column,
            row,
            attributes: info.wAttributes,
        })
    }

    /// The nearest cell of the page, in the buffer's coordinates.
    fn cell(&self, column: i32, row: i32) -> COORD {
        let nearest = |index: i32, count: i32| index.min(count - 1).max(0);
        COORD { X: nearest(column, self.width) as i16, Y: (self.top + nearest(row, self.height)) as i16 }
    }

    fn move_to(&self, column: i32, row: i32) -> Outcome<()> {
        self.screen.move_cursor(self.cell(column, row))
    }

    /// Erases `rows` from the cursor on (0), up to the cursor (1), or wholly (2).
    fn erase(&self, rows: Range<i32>, choice: Option<u16>) -> Outcome<()> {
        let (first, end) = (rows.start * self.width, rows.end * self.width);
        let cursor = self.row * self.width + self.column;
        let cells = match choice.unwrap_or(0) {
            0 => cursor..end,
            1 => first..cursor + 1,
            2 => first..end,
            _ => return Ok(()),
        };
        let width = self.width.max(1);
        self.screen.erase(
            self.cell(cells.start % width, cells.start / width),
            cells.len() as u32,
            self.attributes,
        )
    }
}
