//! Python frames, from CPython's record of each thread.

mod code;
#[cfg(test)]
mod fuzz;
mod layout;

use std::collections::BTreeMap;
use std::iter::successors;

use code::Code;
use layout::Entry;
pub use layout::Layout;

use crate::Frame;
use crate::memory::Memory;

const MOST_INTERPRETERS: usize = 64;
const MOST_THREADS: usize = 4096;
/// A little more than Python's default limit on recursion.
const MOST_CALLS: usize = 1100;
/// A frame with this owner, or a later one, marks where C called into the interpreter.
const OWNED_BY_C: u64 = 3;

/// A `PyThreadState`.
#[derive(Clone, Copy)]
pub struct ThreadState {
    address: u64,
    interpreter: u64,
    tid: u64,
}

#[derive(Default)]
pub struct Calls {
    /// Innermost first, each with an address in the C frame that is interpreting it.
    pub list: Vec<(Call, u64)>,
    pub is_truncated: bool,
    pub is_collecting: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Call {
    code: Code,
    instruction: u64,
}

impl Call {
    /// The interpreter's own glue gives no frame, and `None` is a function that could not be read.
    pub fn name(&self, layout: &Layout, memory: &dyn Memory) -> Option<Vec<Frame>> {
        let frame = self.code.frame(layout, memory, self.instruction)?;
        Some(if frame.file.as_deref() == Some("__init__") { Vec::new() } else { vec![frame] })
    }
}

impl ThreadState {
    /// `tid` is as the process itself sees it.
    pub fn find(layout: &Layout, memory: &dyn Memory, tid: u32) -> Option<Self> {
        let list = |head: Option<u64>, next: u64| {
            successors(head, move |&it| memory.word(it, next)).take_while(|&it| it != 0)
        };
        let interpreters =
            list(memory.word(layout.runtime, layout.first_interpreter), layout.next_interpreter);
        let states = interpreters.take(MOST_INTERPRETERS).flat_map(|interpreter| {
            let threads = list(memory.word(interpreter, layout.first_thread), layout.next_thread);
            threads.map(move |address| Self { address, interpreter, tid: tid.into() })
        });
        // A thread has a state in each interpreter that it has entered, and the newest comes first.
        let mut own = states.take(MOST_THREADS).filter(|it| it.is_still_ours(layout, memory)).peekable();
        let first = *own.peek()?;
        Some(
            own.find(|it| it.innermost(layout, memory).is_some_and(|(frame, _)| frame != 0)).unwrap_or(first),
        )
    }

    fn is_still_ours(self, layout: &Layout, memory: &dyn Memory) -> bool {
        memory.word(self.address, layout.thread_id) == Some(self.tid)
    }

    /// The innermost frame, and until 3.12 the `_PyCFrame` on the C stack that points to it.
    fn innermost(self, layout: &Layout, memory: &dyn Memory) -> Option<(u64, u64)> {
        let first = memory.word(self.address, layout.current_frame)?;
        layout.c_frame_current.map_or(Some((first, 0)), |offset| Some((memory.word(first, offset)?, first)))
    }

    pub fn calls(self, layout: &Layout, memory: &dyn Memory) -> Calls {
        let is_collecting = memory.number(self.interpreter, layout.collecting, 4) == Some(1);
        let mut calls = Calls { is_collecting, ..Calls::default() };
        calls.is_truncated = self.walk(layout, memory, &mut calls.list).is_none();
        calls
    }

    fn walk(self, layout: &Layout, memory: &dyn Memory, calls: &mut Vec<(Call, u64)>) -> Option<()> {
        self.is_still_ours(layout, memory).then_some(())?;
        let (mut frame, mut c_frame) = self.innermost(layout, memory)?;
        let (mut codes, mut placed) = (BTreeMap::new(), 0);
        let mut landmark = 0;
        for step in 1..=MOST_CALLS {
            if frame == 0 {
                return Some(());
            }
            // A new frame can become current before its link is set, and the old link may lead back to it.
            // Comparing with a landmark that moves ever less often finds any cycle (Brent's algorithm).
            if frame == landmark {
                calls.clear();
                return None;
            }
            landmark = if step.is_power_of_two() { frame } else { landmark };
            let previous = memory.word(frame, layout.previous_frame)?;
            let is_marker = matches!(layout.entry, Entry::Marker { owner } if memory.number(frame, owner, 1)? >= OWNED_BY_C);
            if !is_marker {
                // Since 3.14, the low bits say how the reference is counted.
                let address = memory.word(frame, layout.frame_code)? & !3;
                let code = (*codes.entry(address).or_insert_with(|| Code::read(layout, memory, address)))?;
                calls.push((Call { code, instruction: memory.word(frame, layout.instruction)? }, c_frame));
            }
            match layout.entry {
                Entry::Marker { .. } if is_marker => {
                    calls[placed..].iter_mut().for_each(|it| it.1 = frame);
                    placed = calls.len();
                }
                Entry::Flag { flag, c_frame_previous } if memory.number(frame, flag, 1)? != 0 => {
                    c_frame = memory.word(c_frame, c_frame_previous)?;
                    // For a few instructions, a new `_PyCFrame` still points to a call that has returned.
                    if memory.word(c_frame, layout.c_frame_current?)? != previous {
                        calls.clear();
                        return None;
                    }
                }
                _ => {}
            }
            frame = previous;
        }
        None
    }
}
