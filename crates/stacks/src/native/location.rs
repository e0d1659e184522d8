//! Naming an address in compiled code.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use elf::abi::PT_INTERP;

use super::address_space::Module;
use super::binary::Binary;
use super::demangle::demangle;
use super::lines::{self, Call};
use super::{origin, symbols};
use crate::files::open_ordinary;
use crate::{Frame, Language, Origin};

/// A place in compiled code. It keeps the file open, so it can be named after the process has ended.
#[derive(Clone, Default)]
pub struct Location {
    pub(super) module: Option<Arc<Module>>,
    pub(super) path: Option<Arc<Path>>,
    pub(super) address: u64,
    pub(super) interpreter: Option<Arc<Path>>,
}

impl Location {
    /// The place at an offset in a file, for a process that can no longer be asked.
    pub fn in_file(path: &Path, offset: u64) -> Self {
        let open = || {
            let binary = Binary::from_file(open_ordinary(path)?)?;
            let address = binary.address_of(offset)?;
            let is_interpreter = symbols::interpreter_exports(&binary).iter().any(|it| !it.0.is_empty());
            let module = Module {
                is_executable: binary.segments.iter().any(|it| it.p_type == PT_INTERP),
                debug_file: lines::find_debug_file(std::process::id(), path, &binary),
                path: path.to_owned(),
                binary,
            };
            let interpreter = is_interpreter.then(|| path.into());
            Some(Self { module: Some(module.into()), path: Some(path.into()), address, interpreter })
        };
        open().unwrap_or_else(|| Self { path: Some(path.into()), address: offset, ..Self::default() })
    }

    /// The executable or library. Generated code has none.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// As the file's tables have it. If it could not be read, the offset in it. Without a file, as the process
    /// had it.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The function that contains it.
    pub fn frame(&self) -> Frame {
        self.frames().pop().expect("a location has at least one frame")
    }

    /// The calls that were inlined here, innermost first, and then the function that contains it.
    pub(crate) fn frames(&self) -> Vec<Frame> {
        let frame =
            |function, file, line, origin| Frame { function, file, line, language: Language::Native, origin };
        let Some(module) = &self.module else {
            return vec![frame(format!("{self:?}"), None, None, Origin::Runtime)];
        };
        let described = module.debug_file.as_ref().unwrap_or(&module.binary);
        let symbol = [&module.binary, described].iter().find_map(|it| symbols::function_at(it, self.address));
        let origin = origin::of_module(module, self.interpreter.as_deref());
        // The runtime's frames are folded away, so its debug information is not worth the memory.
        let calls = (origin != Some(Origin::Runtime)).then(|| lines::calls_at(described, self.address));
        let mut calls = calls.flatten().unwrap_or_default();
        let outermost = calls.pop().unwrap_or(Call { function: None, file: None, line: None });
        calls.retain(|it| it.function.is_some());
        // For a C++ function that is not exported, only the symbol has the namespace and class.
        calls.push(Call { function: symbol.or(outermost.function), ..outermost });

        let describe = |call: Call| {
            let name = call.function.map_or_else(|| format!("{self:?}"), |it| demangle(&it));
            let origin = origin.unwrap_or_else(|| origin::of_function(&name, call.file.as_deref()));
            frame(name, call.file, call.line, origin)
        };
        calls.into_iter().map(describe).collect()
    }

    fn key(&self) -> (Option<u64>, Option<&Path>, u64) {
        (self.module.as_ref().map(|it| it.binary.id), self.path(), self.address)
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Location {}

impl Hash for Location {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.path().and_then(Path::file_name) {
            Some(file) => write!(f, "{}+{:#x}", file.display(), self.address),
            None => write!(f, "{:#x}", self.address),
        }
    }
}
