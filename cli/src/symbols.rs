//! Naming functions from the symbol tables of the files that hold them.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use elf::abi::{PT_INTERP, PT_LOAD, STT_FUNC};
use elf::endian::AnyEndian;
use elf::symbol::Symbol;
use elf::{ElfStream, string_table::StringTable, symbol::SymbolTable};

use crate::process;
use crate::text::printable;

/// No table is larger than its file, so this bounds what a file can make us read.
const LARGEST_FILE: u64 = 2 << 30;
const MOST_NAMES_KEPT: usize = 4096;
const LONGEST_NAME: usize = 400;

/// Where a function is, in a form that outlasts its process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    /// Empty for generated code.
    pub file: PathBuf,
    /// As the file's symbol table has it. Without a file, as the process had it.
    pub address: u64,
}

impl Function {
    /// The function at `address` in a running process.
    pub fn locate(pid: u64, address: u64) -> Self {
        let in_file = process::file_at(pid, address).map(|(file, offset)| {
            let address = Binary::open(&file).and_then(|binary| binary.address_of(offset)).unwrap_or(offset);
            Self { file, address }
        });
        in_file.unwrap_or(Self { file: PathBuf::new(), address })
    }

    fn name(&self) -> String {
        let holds_it = |symbol: &Symbol, _: &StringTable| {
            self.address.checked_sub(symbol.st_value).is_some_and(|offset| offset < symbol.st_size.max(1))
        };
        match (Binary::open(&self.file).and_then(|mut it| it.find_function(holds_it)), self.file.file_name())
        {
            (Some(symbol), _) => demangle(&symbol).chars().take(LONGEST_NAME).collect(),
            (None, Some(file)) => format!("{}+{:#x}", file.display(), self.address),
            (None, None) => format!("{:#x}", self.address),
        }
    }
}

/// Remembers names, because finding one reads a whole symbol table.
#[derive(Default)]
pub struct Names(HashMap<Function, String>);

impl Names {
    pub fn of(&mut self, function: &Function) -> String {
        if self.0.len() >= MOST_NAMES_KEPT {
            self.0.clear();
        }
        self.0.entry(function.clone()).or_insert_with(|| printable(&function.name())).clone()
    }
}

/// Rust goes first, because its older names are also valid C++ ones.
fn demangle(symbol: &str) -> String {
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return format!("{name:#}");
    }
    let brief = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    // The demangler would take a C function called `f` for the type `float`.
    let parsed = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok()).flatten();
    match parsed.and_then(|name| name.demangle_with_options(&brief).ok()) {
        Some(name) => name.strip_suffix("::_FUN").map(without_parameters).unwrap_or(name),
        None => symbol.to_owned(),
    }
}

/// A lambda's name spells out its own parameters and those of the function around it.
fn without_parameters(name: &str) -> String {
    let mut depth = 0;
    let is_outside = |&character: &char| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0 && character != ')'
    };
    name.replace("(anonymous namespace)::", "").chars().filter(is_outside).collect()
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

    pub fn defines(&mut self, function: &str) -> bool {
        self.find_function(|symbol, names| {
            names.get_raw(symbol.st_name as usize).ok() == Some(function.as_bytes())
        })
        .is_some()
    }

    fn address_of(&self, offset: u64) -> Option<u64> {
        self.0.segments().iter().filter(|segment| segment.p_type == PT_LOAD).find_map(|segment| {
            let within = offset.checked_sub(segment.p_offset).filter(|&within| within < segment.p_filesz)?;
            segment.p_vaddr.checked_add(within)
        })
    }

    fn find_function(&mut self, is_wanted: impl Fn(&Symbol, &StringTable) -> bool) -> Option<String> {
        let search = |(symbols, names): (SymbolTable<AnyEndian>, StringTable)| {
            let mut functions = symbols.iter().filter(|it| it.st_symtype() == STT_FUNC && !it.is_undefined());
            let found = functions.find(|symbol| is_wanted(symbol, &names))?;
            Some(String::from_utf8_lossy(names.get_raw(found.st_name as usize).ok()?).into_owned())
        };
        let exported = self.0.dynamic_symbol_table().ok().flatten().and_then(search);
        exported.or_else(|| self.0.symbol_table().ok().flatten().and_then(search))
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
    fn names_are_demangled_by_language() {
        assert_eq!(demangle("_ZN4node11Environment9RunTimersEP10uv_timer_s"), "node::Environment::RunTimers");
        assert_eq!(demangle("_ZN3app7on_tick17h0123456789abcdefE"), "app::on_tick");
        assert_eq!(demangle("_RNvC3app7on_tick"), "app::on_tick");
        assert_eq!(demangle("_ZZN3app5startEiENUlPvE_4_FUNES0_"), "app::start::{lambda#1}");
        assert_eq!(demangle("f"), "f");
        assert_eq!(demangle("_Z!"), "_Z!");
    }

    #[test]
    fn a_function_is_found_in_a_running_process() {
        let function = Function::locate(std::process::id().into(), demangle as *const () as u64);
        assert_eq!(function.name(), "gyre::symbols::demangle");
    }

    #[test]
    fn a_fifo_or_a_huge_file_is_named_without_being_read() {
        let path = std::env::temp_dir().join(format!("gyre-symbols-{}", std::process::id()));
        let function = Function { file: path.clone(), address: 0x10 };
        let expected = format!("gyre-symbols-{}+0x10", std::process::id());

        rustix::fs::mkfifoat(rustix::fs::CWD, &path, rustix::fs::Mode::RWXU).unwrap();
        assert_eq!(function.name(), expected);
        std::fs::remove_file(&path).unwrap();

        File::create(&path).unwrap().set_len(LARGEST_FILE + 1).unwrap();
        assert!(open_ordinary_file(&path).is_none());
        assert_eq!(function.name(), expected);
        std::fs::remove_file(&path).unwrap();
    }
}
