//! Recognising the interpreter that a process runs.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::maps::Mapping;
use crate::memory::{Memory, Process};
use crate::native::AddressSpace;
use crate::{python, v8};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    Node,
    Python,
    Native,
    /// An interpreter of which only the native frames can be read. The text says why, and what to do.
    Unknown(String),
}

/// Symbols, with their addresses in the process.
pub(crate) type Exports = HashMap<String, u64>;

#[derive(Default)]
pub(crate) enum Interpreter {
    V8(Box<v8::Layout>),
    Python(Box<python::Layout>),
    #[default]
    None,
    Unknown(String),
}

/// Where each file that could hold an interpreter begins: the executable, and libraries with telling names.
/// If the list changes, the process has run another program or loaded an interpreter.
pub(crate) fn candidates(tid: u32, space: &AddressSpace) -> Vec<(u64, u64, PathBuf)> {
    const NAMES: [&str; 5] = ["node", "libnode", "libv8", "python", "libpython"];
    let executable = std::fs::metadata(format!("/proc/{tid}/exe")).map(|it| it.ino()).ok();
    let is_executable = |it: &Mapping| Some(it.inode) == executable;
    let is_candidate =
        |it: &Mapping| is_executable(it) || NAMES.iter().any(|name| it.file_name().starts_with(name));
    let mut found: Vec<_> =
        space.maps.0.iter().filter(|it| it.offset == 0 && it.inode != 0 && is_candidate(it)).collect();
    // As in the dynamic loader, the executable's symbols come first.
    found.sort_by_key(|it| !is_executable(it));
    found.into_iter().take(16).map(|it| (it.range.start, it.inode, it.path.clone())).collect()
}

impl Interpreter {
    /// Also tells `space` which file is the interpreter's.
    pub fn detect(tid: u32, candidates: &[(u64, u64, PathBuf)], space: &mut AddressSpace) -> Self {
        let mut exports = Exports::new();
        space.interpreter = None;
        for (address, _, path) in candidates.iter().rev() {
            let found = space.interpreter_exports(*address);
            if !found.is_empty() {
                space.interpreter = Some(path.as_path().into());
            }
            exports.extend(found);
        }
        Self::from_exports(&exports, &Process(tid))
    }

    pub fn from_exports(exports: &Exports, memory: &dyn Memory) -> Self {
        let found = if exports.contains_key("napi_get_version") || exports.contains_key("v8dbg_SmiTag") {
            v8::Layout::read(exports, memory).map(|it| Self::V8(it.into())).ok_or_else(|| {
                "this JavaScript runtime does not describe its heap as Node 20 to 26 do, so only its native \
                 frames can be read. Run the program on one of those"
                    .to_owned()
            })
        } else if exports.contains_key("_PyRuntime") {
            python::Layout::read(exports, memory).map(|it| Self::Python(it.into())).ok_or_else(|| {
                "this is not CPython 3.11 to 3.15, so only its native frames can be read. Run the program on one \
                 of those"
                    .to_owned()
            })
        } else {
            Ok(Self::None)
        };
        found.unwrap_or_else(Self::Unknown)
    }

    pub fn runtime(&self) -> Runtime {
        match self {
            Self::V8(_) => Runtime::Node,
            Self::Python(_) => Runtime::Python,
            Self::None => Runtime::Native,
            Self::Unknown(why) => Runtime::Unknown(why.clone()),
        }
    }
}
