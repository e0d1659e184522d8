//! A code object's name, file and lines.

use super::Layout;
use crate::frame::LONGEST_NAME;
use crate::memory::Memory;
use crate::{Frame, Language, Origin};

const LONGEST_PATH: u64 = 4096;
const LARGEST_LINE_TABLE: u64 = 1 << 20;

/// The fields of a code object that say which function it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Code {
    address: u64,
    name: u64,
    file: u64,
    line_table: u64,
    first_line: u32,
}

impl Code {
    pub fn read(layout: &Layout, memory: &dyn Memory, address: u64) -> Option<Self> {
        (memory.word(address, layout.object_type)? == layout.code_type).then_some(())?;
        Some(Self {
            address,
            name: memory.word(address, layout.code_name)?,
            file: memory.word(address, layout.code_file)?,
            line_table: memory.word(address, layout.code_line_table)?,
            first_line: memory.number(address, layout.code_first_line, 4)? as u32,
        })
    }

    /// The thread is running again by now. If the object still reads the same afterwards, it has not been freed
    /// to make room for something else.
    pub fn frame(self, layout: &Layout, memory: &dyn Memory, instruction: u64) -> Option<Frame> {
        let function = string(layout, memory, self.name, LONGEST_NAME as u64)?;
        let file = string(layout, memory, self.file, LONGEST_PATH)?;
        let line = self.line(layout, memory, instruction).unwrap_or(self.first_line);
        let is_standard = ["/lib/python3.", "/lib64/python3.", "<frozen "].iter().any(|it| file.contains(it));
        let origin = match Origin::of_path(&file) {
            Origin::Program if is_standard => Origin::Runtime,
            origin => origin,
        };
        let frame = Frame {
            function,
            file: Some(file),
            line: Some(line).filter(|&it| it > 0),
            language: Language::Python,
            origin,
        };
        (Self::read(layout, memory, self.address)? == self).then_some(frame)
    }

    fn line(self, layout: &Layout, memory: &dyn Memory, instruction: u64) -> Option<u32> {
        let offset = instruction.checked_sub(self.address)?.checked_sub(layout.code_instructions)?;
        let length = memory.word(self.line_table, layout.bytes_length)?.min(LARGEST_LINE_TABLE);
        let table = memory.bytes(self.line_table.checked_add(layout.bytes_body)?, length as usize)?;
        line_at(&table, self.first_line, offset / 2)
    }
}

/// CPython's `InternalDocs/code_objects.md` gives the format. Only the first byte of an entry has its top bit
/// set. It holds the kind of entry, and how many instructions that covers.
fn line_at(table: &[u8], first_line: u32, instruction: u64) -> Option<u32> {
    let (mut line, mut end) = (first_line, 0);
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        let step = match entry[0] >> 3 & 0xf {
            kind @ 10..=12 => i32::from(kind) - 10,
            13 | 14 => {
                // Six bits to a byte, lowest first, and the lowest of all is the sign.
                let length = entry[1..].iter().take(5).position(|byte| byte & 0x40 == 0)? + 1;
                let number =
                    entry[1..=length].iter().rev().fold(0, |sum, byte| sum << 6 | i32::from(byte & 0x3f));
                if number & 1 == 0 { number >> 1 } else { -(number >> 1) }
            }
            _ => 0,
        };
        line = line.checked_add_signed(step)?;
        end += u64::from(entry[0] & 7) + 1;
        if instruction < end {
            return Some(line);
        }
    }
    None
}

/// A string has one, two or four bytes to a character.
fn string(layout: &Layout, memory: &dyn Memory, address: u64, limit: u64) -> Option<String> {
    let state = memory.number(address, layout.string_state, 4)? >> layout.string_kind_shift;
    let (width, is_compact, is_ascii) = (state & 7, state & 8 != 0, state & 16 != 0);
    (is_compact && matches!(width, 1 | 2 | 4)).then_some(())?;
    let body = address.checked_add(if is_ascii { layout.ascii_body } else { layout.unicode_body })?;
    let bytes =
        memory.bytes(body, (memory.word(address, layout.string_length)?.min(limit) * width) as usize)?;
    let characters = bytes
        .chunks(width as usize)
        .map(|it| it.iter().rev().fold(0, |sum, &byte| sum << 8 | u32::from(byte)));
    Some(characters.map(|it| char::from_u32(it).unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
}
