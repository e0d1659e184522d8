//! Naming callbacks, and asking an executable what it defines.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use elf::abi::{PT_INTERP, PT_LOAD, STT_FUNC};
use elf::endian::AnyEndian;
use elf::{ElfStream, string_table::StringTable, symbol::SymbolTable};
use gyre_stacks::{Frame, Location, Origin};

use crate::text::printable;
use crate::{frames, process};

/// No table is larger than its file, so this bounds what a file can make us read.
const LARGEST_FILE: u64 = 2 << 30;
const MOST_NAMES_KEPT: usize = 4096;

/// Where a function is, in a form that outlasts its process and costs nothing until it is named.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// Empty for generated code.
    pub file: PathBuf,
    /// Without a file, the address that the process had.
    offset: u64,
}

impl Function {
    /// The function at `address` in a running process.
    pub fn locate(pid: u32, address: u64) -> Option<Self> {
        process::file_at(pid, address).map(|(file, offset)| Self::in_file(file, offset))
    }

    pub fn in_file(file: PathBuf, offset: u64) -> Self {
        Self { file, offset }
    }

    pub fn generated(address: u64) -> Self {
        Self { file: PathBuf::new(), offset: address }
    }

    fn location(&self) -> Option<Location> {
        open_ordinary_file(&self.file)?;
        Some(Location::in_file(&self.file, self.offset)).filter(|location| location.path().is_some())
    }

    /// As the file's symbol table has it.
    pub fn address(&self) -> u64 {
        self.location().map_or(self.offset, |location| location.address())
    }

    fn frame(&self) -> Arc<Frame> {
        match (self.location(), self.file.file_name()) {
            (Some(location), _) => Arc::new(location.frame()),
            (None, Some(file)) => {
                frames::named(format!("{}+{:#x}", file.display(), self.offset), Origin::Program)
            }
            (None, None) => frames::named(format!("{:#x}", self.offset), Origin::Program),
        }
    }
}

/// Remembers names, because finding one reads a whole symbol table.
#[derive(Default)]
pub struct Names(HashMap<Function, Arc<Frame>>);

impl Names {
    pub fn frame(&mut self, function: &Function) -> Arc<Frame> {
        if self.0.len() >= MOST_NAMES_KEPT {
            self.0.clear();
        }
        self.0.entry(function.clone()).or_insert_with(|| function.frame()).clone()
    }

    pub fn of(&mut self, function: &Function) -> String {
        printable(&self.frame(function).function)
    }
}

/// An executable or a shared library.
pub struct Binary(ElfStream<AnyEndian, File>);

impl Binary {
    pub fn open(path: &Path) -> Option<Self> {
        ElfStream::open_stream(open_ordinary_file(path)?).ok().map(Self)
    }

    pub fn is_static(&self) -> bool {
        self.0.segments().iter().all(|segment| segment.p_type != PT_INTERP)
    }

    /// The address of a variable, in a process that has mapped this file's beginning at `start`.
    pub fn variable(&mut self, name: &str, start: u64) -> Option<u64> {
        let first = self.0.segments().iter().find(|segment| segment.p_type == PT_LOAD)?.p_vaddr;
        let (symbols, names) = self.0.symbol_table().ok()??;
        let symbol =
            symbols.iter().find(|it| names.get_raw(it.st_name as usize).ok() == Some(name.as_bytes()))?;
        start.checked_add(symbol.st_value.checked_sub(first)?)
    }

    pub fn defines(&mut self, function: &str) -> bool {
        let search = |(symbols, names): (SymbolTable<AnyEndian>, StringTable)| {
            let mut functions = symbols.iter().filter(|it| it.st_symtype() == STT_FUNC && !it.is_undefined());
            functions.any(|symbol| names.get_raw(symbol.st_name as usize).ok() == Some(function.as_bytes()))
        };
        self.0.dynamic_symbol_table().ok().flatten().is_some_and(search)
            || self.0.symbol_table().ok().flatten().is_some_and(search)
    }
}

/// The path may come from a page, so it may name a FIFO or a device, or become one at any moment.
pub fn open_ordinary_file(path: &Path) -> Option<File> {
    let is_ordinary = |status: &std::fs::Metadata| status.is_file() && status.len() <= LARGEST_FILE;
    path.metadata().ok().filter(is_ordinary)?;
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).ok()?;
    file.metadata().ok().filter(is_ordinary).map(|_| file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_is_found_in_a_running_process() {
        let function = Function::locate(std::process::id(), open_ordinary_file as *const () as u64).unwrap();
        assert_eq!(function.frame().function, "gyre::symbols::open_ordinary_file");
    }

    #[test]
    fn a_fifo_or_a_huge_file_is_named_without_being_read() {
        let path = std::env::temp_dir().join(format!("gyre-symbols-{}", std::process::id()));
        let function = Function { file: path.clone(), offset: 0x10 };
        let expected = format!("gyre-symbols-{}+0x10", std::process::id());

        rustix::fs::mkfifoat(rustix::fs::CWD, &path, rustix::fs::Mode::RWXU).unwrap();
        assert_eq!(function.frame().function, expected);
        std::fs::remove_file(&path).unwrap();

        File::create(&path).unwrap().set_len(LARGEST_FILE + 1).unwrap();
        assert!(open_ordinary_file(&path).is_none());
        assert_eq!(function.frame().function, expected);
        std::fs::remove_file(&path).unwrap();
    }
}
