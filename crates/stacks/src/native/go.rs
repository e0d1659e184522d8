//! Go, which has frame pointers but no `.eh_frame`, and whose goroutines wait away from their threads.

use super::binary::Binary;
use super::prologue::{self, call_before};
use crate::memory::Memory;
use crate::sys::registers::{FP, Registers, SP};

/// Offsets in the runtime's `g`, a goroutine. Its assembly relies on them, so they have not changed.
const STACK_TOP: u64 = 8;
const THREAD: u64 = 48;
const SAVED_SP: u64 = 56;
const SAVED_PC: u64 = 64;
const SAVED_SELF: u64 = 72;
/// Go 1.25 removed a field before this one.
const SAVED_FP: [u64; 2] = [96, 104];
/// The runtime's `m`, a thread, has the fields that matter within this many bytes.
const THREAD_SIZE: u64 = 1024;

pub fn is_go(binary: &Binary) -> bool {
    binary.section(".go.buildinfo").is_some()
}

/// The caller of a function that has no frame, as small ones do not.
pub fn leave_leaf(
    function: u64,
    registers: &Registers,
    stack: &dyn Memory,
    code: &dyn Memory,
) -> Option<Registers> {
    let sp = registers.get(SP)?;
    let pc =
        stack.word(sp, 0).filter(|&it| call_before(it, code) == Some(prologue::Call::Direct(function)))?;
    Some(Registers::new(pc, sp.checked_add(8), registers.get(FP)))
}

/// Where the goroutine is that a sleeping thread is reserved for, given the futex that the thread sleeps on.
///
/// A callback from C keeps its thread while it waits for a timer, a channel or a socket. The thread's own stack
/// then shows only the scheduler. The futex is in the thread's `m`, which points to the goroutine. Their places
/// in it vary with the version, so both structures are recognised by pointers that lead back to them.
pub fn parked_goroutine(futex: u64, memory: &dyn Memory) -> Option<Registers> {
    let offsets = || (0..THREAD_SIZE).step_by(8);
    let is_thread =
        |&m: &u64| memory.word(m, 0).and_then(|scheduler| memory.word(scheduler, THREAD)) == Some(m);
    let thread = offsets().filter_map(|it| (futex & !7).checked_sub(it)).find(is_thread)?;
    let goroutine = offsets().filter_map(|it| memory.word(thread, it)).find(|&g| {
        memory.word(g, SAVED_SELF) == Some(g)
            && memory.word(g, THREAD) == Some(0)
            && offsets().take(48).any(|it| memory.word(g, it) == Some(thread))
    })?;
    let (sp, top) = (memory.word(goroutine, SAVED_SP)?, memory.word(goroutine, STACK_TOP)?);
    let fp = SAVED_FP
        .iter()
        .filter_map(|&it| memory.word(goroutine, it))
        .find(|it| (sp.saturating_sub(8)..top).contains(it))?;
    Some(Registers::new(memory.word(goroutine, SAVED_PC)?, Some(sp), Some(fp)))
}
