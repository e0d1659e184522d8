//! Sampling the threads of one process.

use std::cell::RefCell;
use std::time::Duration;

use crate::maps::Maps;
use crate::memory::{Process, Region};
use crate::native::{self, AddressSpace, Unwound};
use crate::status::Resting;
use crate::sys::registers::{FP, Registers, SP};
use crate::{Error, Frame, Location, State, Status, stop, sys};

/// All of Node's stack, which overflows just short of this.
const LARGEST_STACK: usize = 1 << 20;
/// Code may keep values this far below the stack pointer.
const RED_ZONE: u64 = 128;
const MOST_FRAMES: usize = 256;

pub struct Target {
    pid: u32,
    space: AddressSpace,
}

#[derive(Clone, Debug)]
pub struct Sample {
    pub status: Status,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Some frames are missing: the middle of a very deep stack, or those beyond where the walk got lost.
    pub is_truncated: bool,
    /// It is collecting garbage, or waiting for the threads that help with that.
    pub in_gc: bool,
    /// At most. Zero if the thread was read without stopping it.
    pub stopped_for: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    Node,
    Python,
    Native,
    /// An interpreter of which only the native frames can be read. The text says why, and what to do.
    Unknown(String),
}

impl Target {
    /// Opens nothing until it is used.
    pub fn new(pid: u32) -> Self {
        Self { pid, space: AddressSpace::default() }
    }

    pub fn runtime(&mut self) -> Result<Runtime, Error> {
        self.space.refresh(self.pid).map(|()| Runtime::Native)
    }

    /// The place of a code address, such as a callback's.
    pub fn locate(&mut self, address: u64) -> Location {
        self.space.expire();
        let _ = self.space.refresh(self.pid);
        self.space.locate(address)
    }

    pub fn sample(&mut self, tid: u32) -> Result<Sample, Error> {
        let mut status = Status::read(self.pid, tid)?;
        self.space.refresh(tid)?;
        let resting = Resting::read(self.pid, tid).map_err(|error| Error::from_io(&error, tid))?;
        let mut stopped_for = Duration::ZERO;
        let unwound = match resting {
            Some(resting) => {
                let registers = Registers::new(resting.pc, Some(resting.sp), None);
                let stack =
                    BUFFER.with_borrow_mut(|buffer| copy_stack(tid, &registers, &self.space.maps, buffer));
                native::unwind(registers, &stack, &Process(tid), &mut self.space)
            }
            None => {
                status.state = State::Running;
                let ((registers, stack), time) = BUFFER.with_borrow_mut(|buffer| {
                    stop::while_stopped(tid, |it| {
                        (it.clone(), copy_stack(tid, &it, &self.space.maps, buffer))
                    })
                })?;
                stopped_for = time;
                native::unwind(registers, &stack, &Process(tid), &mut self.space)
            }
        };
        let Unwound { frames, is_complete, .. } = unwound;
        let frames =
            frames.iter().flat_map(|it| self.space.locate(it.address).frames()).take(MOST_FRAMES).collect();
        Ok(Sample { status, frames, is_truncated: !is_complete, in_gc: false, stopped_for })
    }
}

thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![1; LARGEST_STACK]));

fn copy_stack(tid: u32, registers: &Registers, maps: &Maps, buffer: &mut [u8]) -> [Region; 1] {
    let start = registers.get(SP).or(registers.get(FP)).unwrap_or(0).saturating_sub(RED_ZONE);
    let end = maps.at_or_above(start + RED_ZONE).map_or(start, |it| it.range.end);
    let length = sys::read_memory(tid, start, &mut buffer[..LARGEST_STACK.min((end - start) as usize)]);
    [Region { start, bytes: buffer[..length.unwrap_or(0)].to_vec() }]
}
