//! Taking over a libuv in the executable, which calls it directly: each function gets a jump to ours.

use super::interface::Exports;
use super::machine_code;
use super::refusal::Refusal;
use crate::sys::loader::{self, Edit, JumpTable, Object, Symbol};

/// As long as the longest padding instruction that must be recognised.
const PADDING_SEEN: usize = 11;
const MANY_SYMBOLS: usize = 20_000;
/// All of libuv's code takes half of this.
const NEAR: usize = 256 << 10;

pub fn take_over(program: &Object, ours: &Exports) -> Result<(), Refusal> {
    let examine = |theirs: Exports| theirs.pair_with(program, ours, |_| false).map(|pairs| (pairs, theirs));
    let (mut pairs, theirs) = match exports_around_uv_run(program).map(examine) {
        Some(Ok(complete)) => complete,
        _ => examine(Exports(program.uv_functions()))?,
    };
    pairs.sort_unstable_by_key(|(function, _)| function.address);
    if !has_no_inlined_copies(program, &theirs) {
        return Err(Refusal::Inlined);
    }
    // A linker that merges identical functions may also have merged one with the program's own.
    if let Some([(first, _), (second, _)]) =
        pairs.array_windows().find(|[(a, _), (b, _)]| a.address == b.address)
    {
        return Err(Refusal::SharedAddress(first.name, second.name));
    }
    let mut edits = Vec::new();
    for (index, (function, _)) in pairs.iter().enumerate() {
        let next = pairs.get(index + 1).map_or(usize::MAX, |(next, _)| next.address);
        edits.push(room_in(program, function, next).ok_or(Refusal::NoRoom(function.name))?);
    }
    if loader::has_made_poller() {
        return Err(Refusal::AlreadyUsed);
    }

    // We are too far away for a jump that fits, so each goes by way of a table near the program.
    let far_jumps: Vec<_> = pairs.iter().map(|&(_, ours)| machine_code::far_jump(ours)).collect();
    let sources = edits[0].address..edits[edits.len() - 1].address + size_of_val(&far_jumps[0]);
    let table = JumpTable::new(program, far_jumps.as_flattened(), sources, machine_code::REACH)?;
    for (edit, target) in edits.iter_mut().zip((table.start()..).step_by(size_of_val(&far_jumps[0]))) {
        edit.bytes = machine_code::near_jump(edit.address, &edit.bytes, target);
    }
    loader::replace_code(program, edits)?;
    table.keep();
    Ok(())
}

/// A short cut for a program with very many exports. Reading Node's 90,000 names takes 1.5 ms.
///
/// A linker keeps a library's code together unless it is told to reorder functions. So if all that
/// we expect turns out to be near `uv_run`, then so is whatever else libuv's files define.
fn exports_around_uv_run(program: &Object) -> Option<Exports> {
    let middle = program.function(c"uv_run").filter(|_| program.symbol_count() > MANY_SYMBOLS)?.address;
    // GCC puts a destructor in a section of its own.
    let destructor = program.function(c"uv_library_shutdown")?.address;
    Some(Exports(program.uv_functions_at(|address| address.abs_diff(middle) < NEAR || address == destructor)))
}

/// Link-time optimisation copies libuv's functions into their callers, where no jump reaches them.
///
/// `uv_now` reads one field, so an optimiser that can see it from another source file always
/// inlines it. libuv calls it from another of its files. If that call is still there, libuv's
/// files were compiled apart. This needs no symbol table, and holds for any compiler.
fn has_no_inlined_copies(program: &Object, theirs: &Exports) -> bool {
    let Some(uv_now) = theirs.find(c"uv_now") else { return false };
    theirs.0.iter().any(|it| {
        program
            .code(it.address, it.size)
            .is_some_and(|code| machine_code::calls(it.address, code, uv_now.address))
    })
}

/// The bytes of `function` that a jump will replace, if they belong to nothing else.
fn room_in(program: &Object, function: &Symbol, next: usize) -> Option<Edit> {
    let Symbol { address, size, .. } = *function;
    let length = machine_code::near_jump(address, program.code(address, size)?, address).len();
    let is_padded =
        || program.code(address + size, PADDING_SEEN).is_some_and(|it| machine_code::is_padding(address, it));
    let fits = size != 0 && address + length <= next && (length <= size || is_padded());
    Some(Edit { address, bytes: program.code(address, length).filter(|_| fits)?.to_vec() })
}
