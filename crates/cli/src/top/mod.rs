//! `gyre top`. It only reads, so any number can watch the same programs.

pub mod board;
mod screen;
pub mod view;

use std::collections::BTreeSet;
use std::io::{ErrorKind, IsTerminal, Result, Write, stdout};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use board::Board;
use screen::{Screen, Wish};

use crate::discovery::{Finder, Scope};
use crate::figures::flaw;
use crate::owner::Owner;
use crate::symbols::Names;
use crate::watch::HOW_TO_MONITOR;
use crate::{Failure, process, sys};

const FRAME: Duration = Duration::from_secs(1);

/// Like `pgrep`, it gives status 1 if it finds nothing in the process that it was asked about.
pub fn top(only: Option<u32>) -> std::result::Result<ExitCode, Failure> {
    only.map(process::require).transpose()?;
    let mut top = Top { only, ..Top::default() };
    top.update();
    match if stdout().is_terminal() { top.show_live() } else { top.print_once() } {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot draw: {error}").into()),
        _ => Ok(u8::from(only.is_some() && !top.has_found_loop).into()),
    }
}

#[derive(Default)]
struct Top {
    only: Option<u32>,
    has_found_loop: bool,
    board: Board,
    problems: BTreeSet<String>,
    names: Names,
}

impl Top {
    fn update(&mut self) {
        let scope = Scope::of(self.only);
        let found = Finder::find_all(scope);
        let is_shown =
            |owner: &Owner| owner.pid.is_some_and(|pid| scope.includes(pid)) && owner.is_publishing();
        self.board.update(found.arenas.values(), is_shown, sys::now());
        self.has_found_loop |= !self.board.loops.is_empty();
        let flaws = found.arenas.values().filter_map(|arena| arena.used_pages().iter().find_map(flaw));
        self.problems =
            flaws.map(|flaw| format!("the shared memory is damaged: {flaw}")).chain(found.problems).collect();
    }

    fn lines(&mut self, (width, height): (usize, usize)) -> Vec<String> {
        let mut lines = Vec::from_iter(self.problems.iter().map(|problem| format!("gyre: {problem}")));
        if self.board.loops.is_empty() {
            let place = self.only.map_or("among your processes".into(), |pid| format!("in process {pid}"));
            lines.extend([format!("No monitored loop is running {place}."), HOW_TO_MONITOR.into()]);
        }
        lines.extend((!lines.is_empty()).then(String::new));
        let size = (width, height.saturating_sub(lines.len()));
        lines.extend(view::render(&self.board, &mut self.names, sys::now(), size));
        lines
    }

    fn show_live(&mut self) -> Result<()> {
        let (screen, mut next_frame) = (Screen::open()?, Instant::now() + FRAME);
        loop {
            screen.draw(|(width, height)| {
                let title = "gyre top: UTIL, DELAY and PHASES cover the last second. Press q to quit.";
                [vec![title.into(), String::new()], self.lines((width, height.saturating_sub(2)))].concat()
            })?;
            match screen.wait(next_frame)? {
                Some(Wish::Quit) => return Ok(()),
                Some(Wish::Redraw) => {}
                None => {
                    self.update();
                    next_frame = Instant::now() + FRAME;
                }
            }
        }
    }

    fn print_once(&mut self) -> Result<()> {
        if !self.board.loops.is_empty() {
            std::thread::sleep(FRAME);
            self.update();
        }
        writeln!(stdout(), "{}", self.lines((usize::MAX, usize::MAX)).join("\n").trim_end())
    }
}
