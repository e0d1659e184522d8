//! JavaScript frames, from V8's heap.
//!
//! Every JavaScript frame, interpreted or compiled, has a frame pointer, and below it a context and a
//! `JSFunction`. That leads to a `SharedFunctionInfo`, which has the name, the position and the `Script`.

mod function;
#[cfg(test)]
mod fuzz;
mod heap;
mod inlining;
mod layout;
mod script;
mod source_map;

use std::collections::{BTreeMap, HashMap};

use function::{Function, Shared};
use heap::{Heap, is_pointer};
pub use layout::Layout;

use crate::memory::{Memory, Region};
use crate::native::MachineFrame;
use crate::{Frame, Language, Origin};

const MOST_FUNCTIONS: usize = 256;
/// How many words are searched at each end of a stack. The middle of a deep one is never shown.
const INNER_WORDS: usize = 24 << 10;
const OUTER_WORDS: usize = 8 << 10;

/// The process whose heap it is.
pub struct Owner<'a> {
    pub memory: &'a dyn Memory,
    pub tid: u32,
    /// Part of the key under which its scripts are cached.
    pub run: u64,
}

/// The `JSFunction`s on a stack, by address.
///
/// They are often young objects, which move at every collection, so they are read while the thread is stopped.
/// A `SharedFunctionInfo` is old and seldom moves, so the rest can wait.
#[derive(Default)]
pub struct Functions(BTreeMap<u64, Option<Shared>>);

impl Functions {
    /// Takes everything that looks like a frame, which is quicker than unwinding. Extra entries do no harm.
    pub fn find(layout: &Layout, stack: &Region, memory: &dyn Memory) -> Self {
        let (heap, mut found) = (Heap { layout, memory }, BTreeMap::new());
        let (words, _) = stack.bytes.as_chunks();
        let (mut function, mut context, mut last) = (0, 0, 0);
        let (inner, rest) = words.split_at(words.len().min(INNER_WORDS));
        for word in inner.iter().chain(&rest[rest.len().saturating_sub(OUTER_WORDS)..]) {
            let word = u64::from_le_bytes(*word);
            let is_frame_pointer = word.wrapping_sub(stack.start) < stack.bytes.len() as u64;
            if is_frame_pointer && is_pointer(context) && is_pointer(function) && function != last {
                found.entry(function).or_insert_with(|| Shared::of_function(&heap, function));
                last = function;
                if found.len() == MOST_FUNCTIONS {
                    break;
                }
            }
            (function, context) = (context, word);
        }
        Self(found)
    }
}

/// Names the frames of one sample.
pub struct Namer<'a> {
    heap: Heap<'a>,
    owner: &'a Owner<'a>,
    functions: &'a Functions,
    /// By code address and function, for the sake of recursion.
    named: HashMap<(u64, u64), Option<Vec<Frame>>>,
}

impl<'a> Namer<'a> {
    pub fn new(layout: &'a Layout, owner: &'a Owner, functions: &'a Functions) -> Self {
        Self { heap: Heap { layout, memory: owner.memory }, owner, functions, named: HashMap::new() }
    }

    /// Names a frame that has no unwind table. One that is not JavaScript gives no frames, and `None` is a
    /// function that could not be read.
    pub fn name(&mut self, frame: &MachineFrame, stack: &dyn Memory) -> Option<Vec<Frame>> {
        // In a prologue, what is below the stack pointer was left there by an earlier call.
        let slot = |below: u64| {
            let address = frame.fp?.checked_sub(below).filter(|&it| frame.sp.is_none_or(|sp| it >= sp))?;
            stack.word(address, 0)
        };
        let runtime = |name: &str| {
            let (language, origin) = (Language::JavaScript, Origin::Runtime);
            Some(vec![Frame { function: name.to_owned(), file: None, line: None, language, origin }])
        };
        match (slot(8), slot(16)) {
            (Some(context), Some(function)) if is_pointer(context) && is_pointer(function) => {
                let shared = (*self.functions.0.get(&function)?)?;
                let name = || with_inlined_calls(&self.heap, self.owner, shared, frame);
                self.named.entry((frame.address, function)).or_insert_with(name).clone()
            }
            // Other frames have a number in place of the context, which says what kind they are.
            (Some(marker), _) if Some(marker) == self.heap.layout.regexp_marker => {
                runtime("(regular expression)")
            }
            (Some(marker), _) if Some(marker) == self.heap.layout.wasm_marker => runtime("(WebAssembly)"),
            _ => Some(Vec::new()),
        }
    }
}

fn with_inlined_calls(
    heap: &Heap,
    owner: &Owner,
    shared: Shared,
    frame: &MachineFrame,
) -> Option<Vec<Frame>> {
    let outer = Function::read(heap, shared)?;
    // The interpreter and the built-in functions are in Node's own file, and inline nothing.
    let inlined = if frame.is_in_file { None } else { inlining::calls_at(heap, &outer, frame.address) };
    let inlined = inlined.unwrap_or_default();
    Some(inlined.iter().chain([&outer]).map(|it| it.frame(heap, owner)).collect())
}

/// Whether it is one of the stubs between JavaScript and C++, which say nothing to a reader.
pub fn is_glue(frame: &Frame) -> bool {
    frame.function.starts_with("Builtins_") || frame.function.contains("0x")
}

pub fn is_collector(frame: &Frame) -> bool {
    const ENTRIES: [&str; 9] = [
        "Heap::CollectGarbage",
        "Heap::PerformGarbageCollection",
        "Heap::EnsureSweepingCompleted",
        "IncrementalMarking::",
        "IncrementalMarkingJob::Task::",
        "MarkCompactCollector::",
        "MinorMarkSweepCollector::",
        "ScavengerCollector::",
        "Sweeper::",
    ];
    let name = frame.function.strip_prefix("v8::internal::").filter(|_| frame.language == Language::Native);
    name.is_some_and(|name| ENTRIES.iter().any(|it| name.starts_with(it)))
}
