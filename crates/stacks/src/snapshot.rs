//! What is copied from a thread while it stands still, and how that becomes frames afterwards.

use std::cell::Cell;
use std::collections::HashMap;

use crate::interpreter::Interpreter;
use crate::maps::Maps;
use crate::memory::{Memory, Rationed, Region};
use crate::native::{AddressSpace, MachineFrame, Unwound};
use crate::sys::registers::{FP, Registers, SP};
use crate::{Frame, python, sys, v8};

/// All of Node's stack, which overflows just short of this.
const LARGEST_STACK: usize = 1 << 20;
const LARGEST_SECOND_STACK: usize = 32 << 10;
/// Code may keep values this far below the stack pointer.
const RED_ZONE: u64 = 128;

const MOST_FRAMES: usize = 256;
/// Of a deeper stack, this many outer frames are kept, to show what began the recursion.
const OUTER_FRAMES: usize = 64;

thread_local!(static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

#[derive(Default)]
pub struct Snapshot {
    pub registers: Registers,
    /// Go, and signal handlers, can run on one stack while their callers are on another.
    pub stacks: [Region; 2],
    pub functions: v8::Functions,
    pub python: python::Calls,
}

pub struct Named {
    pub frames: Vec<Frame>,
    pub is_truncated: bool,
}

#[derive(Clone, Copy)]
enum Call<'a> {
    Machine(&'a MachineFrame),
    Python(&'a python::Call),
}

impl Snapshot {
    /// Gets the buffer ready, so that no page fault lengthens the stop.
    pub fn prepare() -> Self {
        let mut snapshot = Self::default();
        snapshot.stacks[0].bytes = SPARE_BUFFER.take();
        snapshot.stacks[0].bytes.resize(LARGEST_STACK, 1);
        snapshot
    }

    /// This is all that happens while the thread is stopped.
    pub fn copy_stacks(&mut self, tid: u32, registers: Registers, maps: &Maps) {
        let copy = |region: &mut Region, pointer: u64, below: u64| {
            let mapping = maps.at_or_above(pointer).map_or(0..0, |it| it.range.clone());
            // The main thread's stack may have grown since the mappings were read.
            let lowest = if mapping.contains(&pointer) { mapping.start } else { pointer };
            region.start = pointer.saturating_sub(below).max(lowest);
            region.bytes.truncate(mapping.end.saturating_sub(region.start) as usize);
            let length = sys::read_memory(tid, region.start, &mut region.bytes).unwrap_or(0);
            region.bytes.truncate(length);
        };
        let [first, second] = &mut self.stacks;
        copy(first, registers.get(SP).unwrap_or(0), RED_ZONE);
        let chain = std::iter::successors(registers.get(FP), |&fp| first.word(fp, 0)).take(32);
        let is_other_stack =
            |&fp: &u64| first.word(fp, 0).is_none() && maps.at(fp).is_some_and(|it| it.inode == 0);
        if let Some(fp) = chain.last().filter(is_other_stack) {
            second.bytes = vec![0; LARGEST_SECOND_STACK];
            copy(second, fp, 0);
        }
        self.registers = registers;
    }

    /// This too happens while the thread is stopped, because objects move and frames are reused once it runs.
    pub fn copy_calls(
        &mut self,
        memory: &dyn Memory,
        interpreter: &Interpreter,
        state: Option<python::ThreadState>,
    ) {
        let memory = Rationed::new(memory);
        match (interpreter, state) {
            (Interpreter::V8(layout), _) => {
                self.functions = v8::Functions::find(layout, &self.stacks[0], &memory)
            }
            (Interpreter::Python(layout), Some(state)) => self.python = state.calls(layout, &memory),
            _ => {}
        }
    }

    pub fn name(
        &self,
        unwound: &Unwound,
        interpreter: &Interpreter,
        space: &mut AddressSpace,
        process: &v8::Owner,
    ) -> Named {
        let mut calls = self.interleave(&unwound.frames);
        let mut is_truncated = cut_middle(&mut calls) || !unwound.is_complete || self.python.is_truncated;
        let mut javascript = match interpreter {
            Interpreter::V8(layout) => Some(v8::Namer::new(layout, process, &self.functions)),
            _ => None,
        };
        // The interpreter's frames go first. Their names are in the process, which may end at any moment, and
        // the first native frame takes a while because it loads a symbol table.
        let mut python = HashMap::new();
        let interpreted = calls.iter().map(|&call| match (call, interpreter, &mut javascript) {
            (Call::Python(call), Interpreter::Python(layout), _) => {
                python.entry(call).or_insert_with(|| call.name(layout, process.memory)).clone()
            }
            (Call::Machine(frame), _, Some(namer)) if frame.may_be_generated => {
                namer.name(frame, &self.stacks)
            }
            _ => Some(Vec::new()),
        });
        let interpreted: Vec<_> = interpreted.collect();

        let (mut frames, mut native) = (Vec::new(), HashMap::new());
        for (call, interpreted) in calls.into_iter().zip(interpreted) {
            match (call, interpreted) {
                (_, None) => is_truncated = true,
                (Call::Machine(frame), Some(none)) if none.is_empty() => {
                    let named =
                        native.entry(frame.address).or_insert_with(|| space.locate(frame.address).frames());
                    let may_be_glue = javascript.is_some() && frame.may_be_generated;
                    frames.extend(named.iter().filter(|it| !(may_be_glue && v8::is_glue(it))).cloned());
                }
                (_, Some(interpreted)) => frames.extend(interpreted),
            }
        }
        is_truncated |= cut_middle(&mut frames);
        Named { frames, is_truncated }
    }

    /// Puts each Python call just inside the C function that is interpreting it.
    fn interleave<'a>(&'a self, frames: &'a [MachineFrame]) -> Vec<Call<'a>> {
        let (mut calls, mut python) = (Vec::new(), self.python.list.iter().peekable());
        for (index, frame) in frames.iter().enumerate() {
            let end = frames.get(index + 1).map_or(Some(u64::MAX), |caller| caller.sp).unwrap_or(0);
            // If the walk got lost here, the rest of the calls are further out than this frame.
            let is_last = index + 1 == frames.len();
            calls.extend(is_last.then_some(Call::Machine(frame)));
            calls
                .extend(std::iter::from_fn(|| python.next_if(|it| it.1 < end)).map(|it| Call::Python(&it.0)));
            calls.extend((!is_last).then_some(Call::Machine(frame)));
        }
        calls.extend(python.map(|it| Call::Python(&it.0)));
        calls
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        SPARE_BUFFER.set(std::mem::take(&mut self.stacks[0].bytes));
    }
}

fn cut_middle<T>(frames: &mut Vec<T>) -> bool {
    let is_too_deep = frames.len() > MOST_FRAMES;
    if is_too_deep {
        frames.drain(MOST_FRAMES - OUTER_FRAMES..frames.len() - OUTER_FRAMES);
    }
    is_too_deep
}
