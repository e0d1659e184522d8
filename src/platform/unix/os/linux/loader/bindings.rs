//! The places where the loader stores the address of a function for an object.

use std::ffi::CStr;
use std::slice;

use elf::abi::*;

use super::Object;
use crate::abi::Result;

/// The relocations that store a symbol's plain address.
#[cfg(target_arch = "x86_64")]
const ADDRESS_KINDS: [u32; 3] = [R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64];
#[cfg(target_arch = "aarch64")]
const ADDRESS_KINDS: [u32; 3] = [R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_ABS64];

#[derive(Clone, Copy)]
pub struct Binding {
    pub name: &'static CStr,
    /// The object copes with there being no such function.
    pub is_weak: bool,
    slot: usize,
}

impl Binding {
    /// Where it leads at the moment. Until a lazy one is first used, that is the object's own stub.
    pub fn target(&self) -> usize {
        // SAFETY: the loader has stored an address there.
        unsafe { (self.slot as *const usize).read_unaligned() }
    }
}

#[repr(C)]
struct Relocation {
    offset: usize,
    info: u64,
    addend: i64,
}

impl Object {
    /// Its references, through the loader, to names that start with `uv_`.
    pub fn uv_bindings(&self) -> Vec<Binding> {
        self.bindings(|entry| self.has_uv_name(entry))
    }

    pub fn binding(&self, name: &CStr) -> Option<Binding> {
        self.bindings(|entry| self.string(entry.st_name as usize) == name).pop()
    }

    fn bindings(&self, is_wanted: impl Fn(&libc::Elf64_Sym) -> bool) -> Vec<Binding> {
        // Relative relocations come first and name no symbol. A large library has a million.
        let relative = self.value(DT_RELACOUNT).unwrap_or(0);
        let data = self.relocations(DT_RELA, DT_RELASZ).iter().skip(relative);
        let binding = |relocation: &Relocation| {
            let (index, kind) = ((relocation.info >> 32) as usize, relocation.info as u32);
            if index == 0 || !ADDRESS_KINDS.contains(&kind) || relocation.addend != 0 {
                return None;
            }
            // SAFETY: the index is the one that the loader used.
            let entry = unsafe { *self.entry(index) };
            is_wanted(&entry).then(|| Binding {
                name: self.string(entry.st_name as usize),
                is_weak: entry.st_info >> 4 == STB_WEAK,
                slot: self.base.wrapping_add(relocation.offset),
            })
        };
        data.chain(self.relocations(DT_JMPREL, DT_PLTRELSZ)).filter_map(binding).collect()
    }

    /// Points each of its bindings at the address beside it.
    pub fn rebind(&self, targets: &[(Binding, usize)]) -> Result<()> {
        let changed = targets.iter().filter(|(binding, target)| binding.target() != *target);
        self.write(&changed.map(|&(binding, target)| (binding.slot, target)).collect::<Vec<_>>())
    }

    fn relocations(&self, table: i64, size: i64) -> &'static [Relocation] {
        let count = self.value(size).unwrap_or(0) / size_of::<Relocation>();
        // SAFETY: the dynamic section gives the table's place and size.
        self.table(table).map_or(&[], |start| unsafe { slice::from_raw_parts(start as *const _, count) })
    }
}
