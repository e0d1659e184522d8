//! Finding a function's name in its file.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;

use elf::ElfStream;
use elf::endian::NativeEndian;

use super::file_holding;

/// The name of the function that starts at `address`.
///
/// It reads the file's full symbol table, since callbacks are mostly static functions.
pub fn symbol_at(address: usize) -> Option<String> {
    let (path, address) = file_holding(address)?;
    let mut file =
        ElfStream::<NativeEndian, _>::open_stream(File::open(OsStr::from_bytes(&path)).ok()?).ok()?;
    let find = |(symbols, names): (elf::symbol::SymbolTable<_>, elf::string_table::StringTable)| {
        let symbol =
            symbols.iter().find(|it| it.st_value == address && it.st_symtype() == elf::abi::STT_FUNC)?;
        Some(String::from_utf8_lossy(names.get_raw(symbol.st_name as usize).ok()?).into_owned())
    };
    file.symbol_table().ok()?.and_then(find).or_else(|| file.dynamic_symbol_table().ok()?.and_then(find))
}
