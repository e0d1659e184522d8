//! Another process's memory, live or copied.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::sys;

pub trait Memory {
    /// Fills all of `buffer`, or fails.
    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()>;

    /// The caller bounds `length`.
    fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes).map(|()| bytes)
    }

    /// An unsigned field of `size` bytes. `base` may be any number at all.
    fn number(&self, base: u64, offset: u64, size: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        self.read(base.checked_add(offset)?, bytes.get_mut(..size)?)?;
        Some(u64::from_le_bytes(bytes))
    }

    fn word(&self, base: u64, offset: u64) -> Option<u64> {
        self.number(base, offset, 8)
    }
}

/// The live memory of the process that has this thread.
#[derive(Clone, Copy)]
pub struct Process(pub u32);

impl Memory for Process {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        (sys::read_memory(self.0, address, buffer).ok()? == buffer.len()).then_some(())
    }
}

/// A copy of some memory.
#[derive(Clone, Default)]
pub struct Region {
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Memory for Region {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        let offset = usize::try_from(address.checked_sub(self.start)?).ok()?;
        buffer.copy_from_slice(self.bytes.get(offset..)?.get(..buffer.len())?);
        Some(())
    }
}

impl<const N: usize> Memory for [Region; N] {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Option<()> {
        self.iter().find_map(|region| region.read(address, buffer))
    }
}

/// For use while a thread is stopped: reads whole blocks, each once, and only so many. That keeps the stop short
/// whatever the target's memory holds.
pub struct Rationed<'a> {
    memory: &'a dyn Memory,
    blocks: RefCell<BTreeMap<u64, Option<Vec<u8>>>>,
}

impl<'a> Rationed<'a> {
    const BLOCK: usize = 1024;
    const MOST_BLOCKS: usize = 200;

    pub fn new(memory: &'a dyn Memory) -> Self {
        Self { memory, blocks: RefCell::default() }
    }
}

impl Memory for Rationed<'_> {
    fn read(&self, mut address: u64, mut buffer: &mut [u8]) -> Option<()> {
        let mut blocks = self.blocks.borrow_mut();
        while !buffer.is_empty() {
            let offset = address as usize % Self::BLOCK;
            let start = address - offset as u64;
            if blocks.len() == Self::MOST_BLOCKS && !blocks.contains_key(&start) {
                return None;
            }
            let block =
                blocks.entry(start).or_insert_with(|| self.memory.bytes(start, Self::BLOCK)).as_ref()?;
            let length = buffer.len().min(Self::BLOCK - offset);
            buffer.split_off_mut(..length)?.copy_from_slice(&block[offset..][..length]);
            address = address.checked_add(length as u64)?;
        }
        Some(())
    }
}
