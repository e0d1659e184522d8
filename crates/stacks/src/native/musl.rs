//! Getting out of musl, Alpine's C library, which has neither unwind tables nor frame pointers.

use super::prologue::{Call, call_before};
use crate::maps::{Mapping, Maps};
use crate::memory::Memory;
use crate::sys::registers::Registers;

/// musl's frames are small.
const LONGEST_SEARCH: u64 = 1024;

pub fn is_musl(mapping: &Mapping) -> bool {
    mapping.file_name().starts_with("ld-musl-") || mapping.path.to_string_lossy().ends_with("-musl/libc.so")
}

/// Finds the nearest return address that follows a call from another file into this library.
pub fn leave(
    library: &Mapping,
    sp: u64,
    maps: &Maps,
    stack: &dyn Memory,
    code: &dyn Memory,
) -> Option<Registers> {
    (sp..sp.checked_add(LONGEST_SEARCH)?).step_by(8).find_map(|slot| {
        let pc = stack.word(slot, 0)?;
        maps.at(pc).filter(|it| it.is_executable && it.inode != library.inode)?;
        let entry = match call_before(pc, code)? {
            Call::Direct(stub) => entry_used_by(stub, code)?,
            Call::Through(entry) => entry,
            Call::Computed => return None,
        };
        library.range.contains(&code.word(entry, 0)?).then(|| Registers::new(pc, Some(slot + 8), None))
    })
}

/// A call to another file goes to a stub, `jmp [rip + n]`, which jumps through the global offset table.
fn entry_used_by(stub: u64, code: &dyn Memory) -> Option<u64> {
    let bytes = code.bytes(stub, 12)?;
    // `endbr64` and a prefix may come first.
    let start = bytes[..7].windows(2).position(|it| it == [0xff, 0x25])?;
    let distance = i32::from_le_bytes(*bytes[start + 2..].first_chunk()?);
    stub.checked_add(start as u64 + 6)?.checked_add_signed(distance.into())
}
