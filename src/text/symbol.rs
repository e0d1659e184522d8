//! Naming a function from its address.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use elf::ElfStream;
use elf::endian::NativeEndian;

use crate::sys;

/// The symbol's name, else `file+0x…` if the file is stripped, else just the address.
///
/// It reads the file's full symbol table, since callbacks are mostly static functions.
pub fn function_name(address: usize) -> String {
    let Some((path, address_in_file)) = sys::file_holding(address) else { return format!("{address:#x}") };
    let path = Path::new(OsStr::from_bytes(&path));
    symbol_at(path, address_in_file).unwrap_or_else(|| format!("{}+{address_in_file:#x}", path.display()))
}

fn symbol_at(path: &Path, address: u64) -> Option<String> {
    let mut file = ElfStream::<NativeEndian, _>::open_stream(File::open(path).ok()?).ok()?;
    let find = |(symbols, names): (elf::symbol::SymbolTable<_>, elf::string_table::StringTable)| {
        let symbol =
            symbols.iter().find(|it| it.st_value == address && it.st_symtype() == elf::abi::STT_FUNC)?;
        Some(String::from_utf8_lossy(names.get_raw(symbol.st_name as usize).ok()?).into_owned())
    };
    file.symbol_table().ok()?.and_then(find).or_else(|| file.dynamic_symbol_table().ok()?.and_then(find))
}
