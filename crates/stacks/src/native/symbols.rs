//! Symbol tables. Node's names alone take 19 MB, so they stay in the file until one is needed.

use std::ffi::CStr;
use std::sync::Arc;

use elf::abi::{SHT_DYNSYM, SHT_SYMTAB, STT_FUNC, STT_GNU_IFUNC};
use elf::endian::LittleEndian;
use elf::file::Class;
use elf::section::SectionHeader;
use elf::symbol::{Symbol, SymbolTable};

use super::binary::Binary;
use crate::cache::{self, Weigh};

const LONGEST_SYMBOL: u64 = 4096;

struct Function {
    address: u64,
    size: u32,
    name: u32,
}

/// In order of address.
struct Functions {
    list: Vec<Function>,
    names: SectionHeader,
}

impl Functions {
    /// One function may have several names.
    fn containing(&self, address: u64) -> impl Iterator<Item = &Function> {
        let before = &self.list[..self.list.partition_point(|it| it.address <= address)];
        let start = before.last().map(|it| it.address);
        let aliases = before.iter().rev().take_while(move |it| Some(it.address) == start).take(8);
        aliases.filter(move |it| address - it.address < u64::from(it.size.max(1)))
    }
}

impl Weigh for Functions {
    fn weight(&self) -> usize {
        size_of_val(&*self.list)
    }
}

/// The symbols that a table defines, and the section that has their names.
fn table(binary: &Binary, kind: u32) -> Option<(impl Iterator<Item = Symbol>, SectionHeader)> {
    const CHUNK: u64 = 24 * 4096;
    let section = binary.sections.iter().find(|it| it.sh_type == kind)?;
    let chunks = (0..section.sh_size.min(super::binary::LARGEST_TABLE)).step_by(CHUNK as usize);
    let symbols = chunks
        .map_while(|start| {
            binary.read(section.sh_offset.checked_add(start)?, CHUNK.min(section.sh_size - start))
        })
        .flat_map(|bytes| SymbolTable::new(LittleEndian, Class::ELF64, &bytes).iter().collect::<Vec<_>>());
    Some((symbols.filter(|it| !it.is_undefined()), *binary.sections.get(section.sh_link as usize)?))
}

fn functions(binary: &Binary) -> Arc<Option<Functions>> {
    cache::get_or_load(binary.id, || {
        let (symbols, names) = table(binary, SHT_SYMTAB).or_else(|| table(binary, SHT_DYNSYM))?;
        let mut list: Vec<_> = symbols
            .filter(|it| matches!(it.st_symtype(), STT_FUNC | STT_GNU_IFUNC))
            .map(|it| Function { address: it.st_value, size: it.st_size as u32, name: it.st_name })
            .collect();
        list.sort_unstable_by_key(|it| (it.address, it.name));
        list.shrink_to_fit();
        Some(Functions { list, names })
    })
}

/// Where the function that contains `address` starts.
pub fn function_start(binary: &Binary, address: u64) -> Option<u64> {
    Some(functions(binary).as_ref().as_ref()?.containing(address).next()?.address)
}

/// The mangled name of the function that contains `address`.
pub fn function_at(binary: &Binary, address: u64) -> Option<String> {
    let functions = functions(binary);
    let functions @ Functions { names, .. } = functions.as_ref().as_ref()?;
    let name = |function: &Function| {
        let length = names.sh_size.checked_sub(function.name.into())?.min(LONGEST_SYMBOL);
        let bytes = binary.read(names.sh_offset.checked_add(function.name.into())?, length)?;
        // A version may follow the name, as in `read@@GLIBC_2.2.5`.
        Some(String::from_utf8_lossy(bytes.split(|byte| b"\0@".contains(byte)).next()?).into_owned())
    };
    // Of `read` and `__libc_read`, people know the shorter.
    functions.containing(address).filter_map(name).min_by_key(String::len)
}

/// The exported symbols by which interpreters are recognised and read.
pub struct Exports(pub Vec<(String, u64)>);

impl Weigh for Exports {
    fn weight(&self) -> usize {
        self.0.iter().map(|it| it.0.len() + size_of_val(it)).sum()
    }
}

pub fn interpreter_exports(binary: &Binary) -> Arc<Option<Exports>> {
    const WANTED: [&str; 5] = ["v8dbg_", "napi_get_version", "_PyRuntime", "Py_Version", "PyCode_Type"];
    cache::get_or_load(binary.id, || {
        let (symbols, names) = table(binary, SHT_DYNSYM)?;
        let names = binary.contents(&names)?;
        let wanted = symbols.filter_map(|symbol| {
            let rest = names.get(symbol.st_name as usize..)?;
            WANTED.iter().any(|it| rest.starts_with(it.as_bytes())).then_some(())?;
            let name = CStr::from_bytes_until_nul(&rest[..rest.len().min(256)]).ok()?;
            Some((name.to_str().ok()?.to_owned(), symbol.st_value))
        });
        Some(Exports(wanted.take(10_000).collect()))
    })
}
