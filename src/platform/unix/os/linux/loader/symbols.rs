//! A loaded object's dynamic symbols.

use std::ffi::CStr;
use std::slice;

use elf::abi::{DT_GNU_HASH, DT_HASH, SHN_UNDEF, STB_LOCAL, STT_FUNC, STT_GNU_IFUNC};
use elf::hash::{gnu_hash, sysv_hash};
use libc::Elf64_Sym;

use super::Object;
use crate::abi::{Error, Result};

/// A function that an object exports.
#[derive(Clone, Copy)]
pub struct Symbol {
    pub name: &'static CStr,
    pub address: usize,
    /// 0 where the table does not give the extent of the code.
    pub size: usize,
    entry: *const Elf64_Sym,
}

/// The table that `DT_GNU_HASH` points to, without its Bloom filter.
struct GnuHash {
    buckets: &'static [u32],
    first_hashed: usize,
    chains: *const u32,
}

impl GnuHash {
    /// The indices and hashes of the symbols in a bucket that starts at `first`.
    fn chain(&self, first: u32) -> impl Iterator<Item = (usize, u32)> {
        // SAFETY: there is a word for each hashed symbol, and the last of a chain has its low bit set.
        let link = |index: usize| (index, unsafe { *self.chains.add(index - self.first_hashed) });
        let first = Some(first as usize).filter(|&first| first != 0 && first >= self.first_hashed);
        std::iter::successors(first.map(link), move |&(index, hash)| (hash & 1 == 0).then(|| link(index + 1)))
    }
}

impl Object {
    pub fn function(&self, name: &CStr) -> Option<Symbol> {
        let named = |index| self.function_at(index).filter(|it| it.name == name);
        let Some(table) = self.gnu_hash() else { return self.sysv_chain(name)?.find_map(named) };
        let hash = gnu_hash(name.to_bytes());
        let first = table.buckets[(hash as usize).checked_rem(table.buckets.len())?];
        table.chain(first).filter(|&(_, other)| other | 1 == hash | 1).find_map(|(index, _)| named(index))
    }

    /// The exported functions whose names start with `uv_`, sorted by name.
    pub fn uv_functions(&self) -> Vec<Symbol> {
        self.uv_functions_at(|_| true)
    }

    /// The same, reading only the names of symbols whose address `is_wanted`.
    pub fn uv_functions_at(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Symbol> {
        if self.symbols == 0 {
            return Vec::new();
        }
        // SAFETY: the hash table gives the number of symbols.
        let entries = unsafe { slice::from_raw_parts(self.entry(0), self.symbol_count()) };
        let matching = entries.iter().enumerate().filter(|(_, entry)| {
            is_wanted(self.base.wrapping_add(entry.st_value as usize)) && self.has_uv_name(entry)
        });
        let mut all: Vec<_> = matching.filter_map(|(index, _)| self.function_at(index)).collect();
        all.sort_unstable_by_key(|it| it.name);
        all
    }

    /// Makes later look-ups of each symbol give the address beside it.
    pub fn redirect_symbols(&self, targets: &[(Symbol, usize)]) -> Result<()> {
        let value = |&(symbol, target): &(Symbol, usize)| {
            (
                symbol.entry as usize + std::mem::offset_of!(Elf64_Sym, st_value),
                target.wrapping_sub(self.base),
            )
        };
        self.write(&targets.iter().map(value).collect::<Vec<_>>())
    }

    /// Makes later look-ups pass these symbols by, as they do any whose value is 0.
    pub fn hide_symbols(&self, symbols: &[Symbol]) -> Result<()> {
        self.redirect_symbols(&symbols.iter().map(|&symbol| (symbol, self.base)).collect::<Vec<_>>())
    }

    /// Gives a symbol another name, which must have the same hash and lie in this object.
    pub fn rename_symbol(&self, symbol: Symbol, name: &'static CStr) -> Result<()> {
        let offset = (name.as_ptr() as usize).checked_sub(self.strings).and_then(|it| u32::try_from(it).ok());
        self.write(&[(symbol.entry as usize, offset.ok_or(Error::ERANGE)?)])
    }

    pub(super) fn entry(&self, index: usize) -> *const Elf64_Sym {
        (self.symbols as *const Elf64_Sym).wrapping_add(index)
    }

    /// This reads no more of a name than it must.
    #[inline]
    pub(super) fn has_uv_name(&self, entry: &Elf64_Sym) -> bool {
        let name = self.string_start(entry.st_name as usize).cast::<u8>();
        // SAFETY: a byte is read only after one that does not end the string.
        unsafe { *name == b'u' && *name.add(1) == b'v' && *name.add(2) == b'_' }
    }

    fn function_at(&self, index: usize) -> Option<Symbol> {
        // SAFETY: indices come from the hash table.
        let entry = unsafe { *self.entry(index) };
        let (binding, kind) = (entry.st_info >> 4, entry.st_info & 0xf);
        let is_exported = entry.st_shndx != SHN_UNDEF && entry.st_value != 0 && binding != STB_LOCAL;
        (is_exported && [STT_FUNC, STT_GNU_IFUNC].contains(&kind)).then(|| Symbol {
            name: self.string(entry.st_name as usize),
            address: self.base.wrapping_add(entry.st_value as usize),
            size: if kind == STT_FUNC { entry.st_size as usize } else { 0 },
            entry: self.entry(index),
        })
    }

    pub fn symbol_count(&self) -> usize {
        if let Some(table) = self.gnu_hash() {
            let last = table.buckets.iter().max().and_then(|&first| table.chain(first).last());
            return last.map_or(0, |(index, _)| index + 1);
        }
        // SAFETY: the second word of this table is the number of symbols.
        self.table(DT_HASH).map_or(0, |table| unsafe { *(table as *const u32).add(1) } as usize)
    }

    /// The indices of the symbols in the bucket for `name`, in the older kind of table.
    fn sysv_chain(&self, name: &CStr) -> Option<impl Iterator<Item = usize>> {
        let table = self.table(DT_HASH)? as *const u32;
        // SAFETY: the numbers of buckets and of symbols are followed by a word for each of them.
        let word = move |index: usize| unsafe { *table.add(index) } as usize;
        let first = word(2 + (sysv_hash(name.to_bytes()) as usize).checked_rem(word(0))?);
        Some(
            std::iter::successors(Some(first), move |&index| Some(word(2 + word(0) + index)))
                .take_while(|&index| index != 0),
        )
    }

    fn gnu_hash(&self) -> Option<GnuHash> {
        let header = self.table(DT_GNU_HASH)? as *const [u32; 4];
        // SAFETY: the header is followed by the filter's 64-bit words, the buckets and the chains.
        unsafe {
            let [bucket_count, first_hashed, filter_words, _] = (*header).map(|word| word as usize);
            let buckets = header.add(1).cast::<u64>().add(filter_words).cast::<u32>();
            let chains = buckets.add(bucket_count);
            Some(GnuHash { buckets: slice::from_raw_parts(buckets, bucket_count), first_hashed, chains })
        }
    }
}
