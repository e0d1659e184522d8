//! Recovering the calls that V8's optimising compilers have inlined.
//!
//! Optimised code has a table from each instruction to a position in the source and an inlining number. Each
//! number leads to a function and to the position of the call to it, which may be inlined in turn. Node has V8
//! keep these tables complete, for its own profiler. Every position must fall within the function that it is
//! said to be in, or nothing is reported.

use super::function::{Function, Shared};
use super::heap::{Heap, Object, is_pointer, small_integer};
use super::layout::CodeLayout;

/// How far before an instruction the start of its code is looked for.
const LONGEST_CODE: u64 = 256 << 10;
const LARGEST_TABLE: u64 = 256 << 10;
const DEEPEST_INLINING: usize = 32;
const PAGE: u64 = 4096;
/// An array's map and length come before its elements.
const ELEMENTS: u64 = 16;

/// The functions inlined into `outer` at this instruction, innermost first.
pub fn calls_at(heap: &Heap, outer: &Function, address: u64) -> Option<Vec<Function>> {
    let (layout, outer_span) = (heap.layout.code.as_ref()?, outer.span.as_ref()?);
    let (code, start) = find_code(heap, layout, address)?;
    let array = |holder, offset| heap.object(heap.field(holder, offset)?);
    let data = array(code, layout.deoptimization_data)?;
    let literals = heap.object(element(heap, data, layout.literals)?)?;
    let inlinings = bytes(heap, heap.object(element(heap, data, layout.inlining_positions)?)?)?;
    let table = bytes(heap, array(code, layout.source_positions)?)?;

    let (mut position, mut calls) =
        (position_at(&table, layout.position_flag_bits, address.checked_sub(start)?)?, Vec::new());
    while let Some(inlining) = position.inlining() {
        // Each entry is the position of the call, and the callee's index among the literals.
        let (call, rest) = inlinings.get(inlining * 16..)?.split_first_chunk()?;
        let literal = element(heap, literals, u32::from_le_bytes(*rest.first_chunk()?).into())?;
        // The reference is weak, which sets one more bit.
        let callee = Function::read(heap, Shared::read(heap, literal & !2)?)?;
        if calls.len() == DEEPEST_INLINING || callee.span.as_ref().is_some_and(|it| !position.is_within(it)) {
            return None;
        }
        calls.push(callee);
        position = Position(u64::from_le_bytes(*call));
    }
    position.is_within(outer_span).then_some(calls)
}

/// The object that describes the code around `address`, and where its instructions start.
fn find_code(heap: &Heap, layout: &CodeLayout, address: u64) -> Option<(Object, u64)> {
    let last_page = address - address % PAGE;
    let pages = (last_page.saturating_sub(LONGEST_CODE) / PAGE..=last_page / PAGE).rev().map(|it| it * PAGE);
    let mut headers = pages
        .map_while(|page| Some((page, heap.memory.bytes(page, PAGE as usize)?)))
        .flat_map(|(page, bytes)| {
            // Instructions seldom look like a pointer to a map, which is what a header starts with.
            let is_map = move |&at: &u64| {
                let word =
                    bytes[(at - page) as usize..].first_chunk().map_or(0, |&it| u64::from_le_bytes(it));
                is_pointer(word) && (1 << 16..1 << 48).contains(&word)
            };
            (0..PAGE / 16)
                .rev()
                .map(move |index| page + index * 16)
                .filter(move |&at| at < address)
                .filter(is_map)
        })
        .take(64);
    let stream = headers.find_map(|at| heap.object_of_type(at + 1, layout.instruction_stream_type))?;
    let code =
        (1..=4).find_map(|index| heap.object_of_type(heap.field(stream, 8 * index)?, layout.code_type))?;
    Some((code, stream.address + layout.instructions))
}

fn length(heap: &Heap, array: Object) -> Option<u64> {
    small_integer(heap.field(array, 8)?)?.try_into().ok()
}

fn element(heap: &Heap, array: Object, index: u64) -> Option<u64> {
    heap.field(array, ELEMENTS + 8 * (index < length(heap, array)?).then_some(index)?)
}

fn bytes(heap: &Heap, array: Object) -> Option<Vec<u8>> {
    let length = length(heap, array).filter(|&it| it <= LARGEST_TABLE)?;
    heap.memory.bytes(array.address.checked_add(ELEMENTS)?, length as usize)
}

/// From the lowest bit: a flag, 30 bits of offset into the source, and 16 of inlining number. The two numbers
/// are stored plus one, so that zero means none.
#[derive(Clone, Copy)]
struct Position(u64);

impl Position {
    fn inlining(self) -> Option<usize> {
        ((self.0 >> 31) as u16 as usize).checked_sub(1)
    }

    fn is_within(self, span: &std::ops::Range<u64>) -> bool {
        let offset = (self.0 >> 1 & 0x3fff_ffff).checked_sub(1);
        offset.is_some_and(|it| (span.start..=span.end).contains(&it))
    }
}

/// The table is pairs of variable-length numbers: the step in the code, and the step in the position.
fn position_at(mut table: &[u8], flag_bits: u32, offset: u64) -> Option<Position> {
    let mut next = || {
        let length = table.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        Some(
            table.split_off(..length)?.iter().rev().fold(0u64, |sum, byte| sum << 7 | u64::from(byte & 0x7f)),
        )
    };
    let (mut at, mut position) = (0u64, None);
    while let (Some(code_step), Some(step)) = (next(), next()) {
        at = at.checked_add(code_step >> flag_bits)?;
        if at > offset {
            break;
        }
        // The lowest bit is the sign.
        position = Some(position.unwrap_or(0u64).wrapping_add(step >> 1 ^ (step & 1).wrapping_neg()));
    }
    position.map(Position)
}
