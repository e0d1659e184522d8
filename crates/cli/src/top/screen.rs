//! The terminal, taken over for as long as a `Screen` lives.

use std::io::{Result, Write, stdout};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue, style::Print};
use unicode_width::UnicodeWidthChar;

use crate::sys::Signals;

/// How often a wait for a key looks for a signal.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Screen {
    /// Held, so that the terminal is put back first. After a hang-up there is none to put back.
    endings: Signals,
}

pub enum Wish {
    Quit,
    Redraw,
}

impl Screen {
    pub fn open() -> Result<Self> {
        let screen = Self { endings: Signals::hold([libc::SIGINT, libc::SIGQUIT, libc::SIGTERM]) };
        terminal::enable_raw_mode()?;
        execute!(stdout(), EnterAlternateScreen, cursor::Hide)?;
        Ok(screen)
    }

    /// `lines` is given the width and the height.
    pub fn draw(&self, lines: impl FnOnce((usize, usize)) -> Vec<String>) -> Result<()> {
        let (width, height) = terminal::size()?;
        let lines = lines((width.into(), height.into()));
        let mut frame = Vec::new();
        for row in 0..height {
            let line = lines.get(usize::from(row)).map_or(String::new(), |line| clip(line, width.into()));
            queue!(frame, cursor::MoveTo(0, row), Clear(ClearType::CurrentLine), Print(line))?;
        }
        stdout().write_all(&frame).and_then(|()| stdout().flush())
    }

    /// `None` once the deadline has passed.
    pub fn wait(&self, deadline: Instant) -> Result<Option<Wish>> {
        while self.endings.pending().is_none() {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return Ok(None) };
            match event::poll(left.min(SIGNAL_INTERVAL))?.then(event::read).transpose()? {
                Some(Event::Resize(..)) => return Ok(Some(Wish::Redraw)),
                Some(Event::Key(key)) => match (key.code, key.modifiers) {
                    (KeyCode::Char('q' | 'Q') | KeyCode::Esc, _)
                    | (KeyCode::Char('c'), KeyModifiers::CONTROL) => break,
                    _ => {}
                },
                _ => {}
            }
        }
        Ok(Some(Wish::Quit))
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = execute!(stdout(), cursor::Show, LeaveAlternateScreen);
        _ = terminal::disable_raw_mode();
    }
}

fn clip(line: &str, width: usize) -> String {
    let within = line.chars().scan(width, |left, character| {
        *left = left.checked_sub(character.width().unwrap_or(0))?;
        Some(character)
    });
    within.collect()
}
