//! `gyre top`. It only reads, so any number can watch the same programs.

mod arenas;
pub mod board;
mod screen;
pub mod view;

use std::collections::BTreeSet;
use std::io::{ErrorKind, IsTerminal, Result, Write, stdout};
use std::time::{Duration, Instant};

use arenas::Arenas;
use board::Board;
use screen::{Screen, Wish};

use crate::symbols::Names;
use crate::{Failure, process, sys};

const FRAME: Duration = Duration::from_secs(1);
const HOW_TO_MONITOR: &str = "Start a program with `gyre run`, or on Gyre with GYRE_MONITOR=1.";

pub fn top(only: Option<u64>) -> std::result::Result<(), Failure> {
    if let Some(pid) = only.filter(|&pid| !process::is_alive(pid)) {
        return Err(format!("there is no process {pid}").into());
    }
    let mut top = Top { only, ..Top::default() };
    top.update();
    match if stdout().is_terminal() { top.show_live() } else { top.print_once() } {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot draw: {error}").into()),
        _ => Ok(()),
    }
}

#[derive(Default)]
struct Top {
    only: Option<u64>,
    board: Board,
    problems: BTreeSet<String>,
    names: Names,
}

impl Top {
    fn update(&mut self) {
        let is_chosen = |pid| self.only.is_none_or(|only| process::lineage(pid).any(|it| it == only));
        // The arena of a process under `gyre run` is held by an ancestor.
        let ancestors: Vec<_> = self.only.into_iter().flat_map(process::lineage).collect();
        let arenas = Arenas::find(|pid| ancestors.contains(&pid) || is_chosen(pid));
        let is_shown = |pid| is_chosen(pid) && process::may_be_publishing(pid);
        self.board.update(arenas.readable.values(), is_shown, sys::now());
        self.problems = arenas.problems;
    }

    fn lines(&mut self, (width, height): (usize, usize)) -> Vec<String> {
        let mut lines = Vec::from_iter(self.problems.iter().cloned());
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
