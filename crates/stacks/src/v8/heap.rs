//! V8's tagged values, objects and strings.

use std::ops::Range;

use super::Layout;
use crate::memory::Memory;

/// Instance types below this are strings, and their bits say which kind.
const FIRST_NON_STRING_TYPE: u64 = 0x80;
const REPRESENTATION: u64 = 0x7;
const SEQUENTIAL: u64 = 0;
const CONS: u64 = 1;
const EXTERNAL: u64 = 2;
const SLICED: u64 = 3;
const THIN: u64 = 5;
const ONE_BYTE: u64 = 0x8;
/// An external string that does not say where its characters are.
const UNCACHED: u64 = 0x10;

const MOST_STRING_PIECES: usize = 4096;
const CHUNK: u64 = 32 << 10;

/// A pointer to an object is its address plus one.
pub fn is_pointer(value: u64) -> bool {
    value & 7 == 1
}

/// A small integer is kept in the upper half of a word.
pub fn small_integer(value: u64) -> Option<i32> {
    (value as u32 == 0).then_some((value >> 32) as i32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Object {
    pub address: u64,
    pub instance_type: u64,
}

impl Object {
    pub fn is_string(self) -> bool {
        self.instance_type < FIRST_NON_STRING_TYPE
    }
}

pub struct Heap<'a> {
    pub layout: &'a Layout,
    pub memory: &'a dyn Memory,
}

impl Heap<'_> {
    /// An object starts with a pointer to its map, which has its type. When the collector has moved it, the
    /// old copy starts with the new address instead.
    pub fn object(&self, pointer: u64) -> Option<Object> {
        let follow = |address| {
            let first = self.memory.word(address, 0)?;
            if first & 7 == 0 { Some((first, self.memory.word(first, 0)?)) } else { Some((address, first)) }
        };
        let (address, map) = follow(is_pointer(pointer).then(|| pointer - 1)?)?;
        let map = is_pointer(map).then(|| map - 1)?;
        Some(Object { address, instance_type: self.memory.number(map, self.layout.map_instance_type, 2)? })
    }

    pub fn object_of_type(&self, pointer: u64, instance_type: u64) -> Option<Object> {
        self.object(pointer).filter(|it| it.instance_type == instance_type)
    }

    pub fn field(&self, object: Object, offset: u64) -> Option<u64> {
        self.memory.word(object.address, offset)
    }

    pub fn length(&self, string: u64) -> Option<u64> {
        let string = self.object(string).filter(|it| it.is_string())?;
        self.memory.number(string.address, self.layout.string_length, 4)
    }

    /// The string's first `limit` UTF-16 units.
    pub fn text(&self, string: u64, limit: u64) -> Option<String> {
        self.substring(string, 0..self.length(string)?.min(limit))
    }

    /// The caller bounds the range.
    pub fn substring(&self, string: u64, range: Range<u64>) -> Option<String> {
        let mut units = Vec::new();
        self.for_each_chunk(string, range, &mut |chunk| units.extend_from_slice(chunk))?;
        Some(String::from_utf16_lossy(&units))
    }

    /// Hands over part of a string as UTF-16, in order.
    pub fn for_each_chunk(&self, string: u64, range: Range<u64>, take: &mut dyn FnMut(&[u16])) -> Option<()> {
        let mut pieces = vec![(string, range)];
        for _ in 0..MOST_STRING_PIECES {
            let Some((string, Range { start, end })) = pieces.pop() else { return Some(()) };
            let object = self.object(string).filter(|_| self.length(string).is_some_and(|it| end <= it))?;
            let body = |index: u64| self.field(object, self.layout.string_body + 8 * index);
            let characters = match object.instance_type & REPRESENTATION {
                SEQUENTIAL => object.address.checked_add(self.layout.string_body)?,
                EXTERNAL if object.instance_type & UNCACHED == 0 => body(1)?,
                THIN => {
                    pieces.push((body(0)?, start..end));
                    continue;
                }
                SLICED => {
                    let offset = u64::try_from(small_integer(body(1)?)?).ok()?;
                    pieces.push((body(0)?, start + offset..end + offset));
                    continue;
                }
                CONS => {
                    let split = self.length(body(0)?)?;
                    let halves = [
                        (body(1)?, start.saturating_sub(split)..end.saturating_sub(split)),
                        (body(0)?, start..end.min(split)),
                    ];
                    pieces.extend(halves.into_iter().filter(|half| !half.1.is_empty()));
                    continue;
                }
                _ => return None,
            };
            let width = if object.instance_type & ONE_BYTE == 0 { 2 } else { 1 };
            for at in (start..end).step_by(CHUNK as usize) {
                let bytes = self
                    .memory
                    .bytes(characters.checked_add(at * width)?, (CHUNK.min(end - at) * width) as usize)?;
                let units: Vec<u16> = match width {
                    1 => bytes.into_iter().map(u16::from).collect(),
                    _ => bytes.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it)).collect(),
                };
                take(&units);
            }
        }
        None
    }
}
