//! Files, lines and inlined calls, from DWARF debug information.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gimli::{EndianArcSlice, LittleEndian, SectionId};

use super::binary::{Binary, LARGEST_TABLE};
use crate::cache::{self, Weigh};
use crate::files::{in_root_of, open_ordinary};

const DEEPEST_INLINING: usize = 64;

pub struct Call {
    /// Mangled.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

struct Lines {
    context: Mutex<addr2line::Context<EndianArcSlice<LittleEndian>>>,
    size: usize,
}

impl Weigh for Lines {
    fn weight(&self) -> usize {
        self.size
    }
}

fn load(binary: &Binary) -> Option<Lines> {
    binary.section(".debug_info")?;
    let mut size = 0;
    let section = |id: SectionId| {
        let is_about_variables = matches!(id, SectionId::DebugLoc | SectionId::DebugLocLists)
            || matches!(id, SectionId::DebugMacinfo | SectionId::DebugMacro | SectionId::DebugTypes);
        let bytes = match binary.section(id.name()).filter(|_| !is_about_variables) {
            Some(section) => binary.contents(section).ok_or(())?,
            None => Vec::new(),
        };
        size += bytes.len();
        (size as u64 <= LARGEST_TABLE).then(|| EndianArcSlice::new(bytes.into(), LittleEndian)).ok_or(())
    };
    let context = addr2line::Context::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()?;
    Some(Lines { context: Mutex::new(context), size })
}

/// Innermost first. All but the last were inlined.
pub fn calls_at(binary: &Binary, address: u64) -> Option<Vec<Call>> {
    let lines = cache::get_or_load(binary.id, || load(binary));
    let context = lines.as_ref().as_ref()?.context.lock().ok()?;
    let mut frames = context.find_frames(address).skip_all_loads().ok()?;
    let calls = std::iter::from_fn(|| frames.next().ok()?).take(DEEPEST_INLINING).map(|frame| Call {
        function: frame.function.and_then(|it| Some(it.raw_name().ok()?.into_owned())),
        file: frame.location.as_ref().and_then(|it| Some(it.file?.to_owned())),
        line: frame.location.and_then(|it| it.line),
    });
    Some(calls.collect())
}

/// Looks where debuggers do. The build id must match, or the file could be from another build.
pub fn find_debug_file(pid: u32, path: &Path, binary: &Binary) -> Option<Arc<Binary>> {
    let id = binary.build_id().filter(|id| (2..=64).contains(&id.len()))?;
    binary.section(".debug_info").is_none().then_some(())?;
    let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    let mut paths =
        vec![PathBuf::from(format!("/usr/lib/debug/.build-id/{}/{}.debug", &hex[..2], &hex[2..]))];
    if let Some(link) = binary.section(".gnu_debuglink").and_then(|it| binary.contents(it)) {
        let (name, directory) = (OsStr::from_bytes(link.split(|&byte| byte == 0).next()?), path.parent()?);
        let system = Path::new("/usr/lib/debug").join(directory.strip_prefix("/").unwrap_or(directory));
        paths.extend([directory.join(name), directory.join(".debug").join(name), system.join(name)]);
    }
    let mut found = paths.iter().filter_map(|it| Binary::from_file(open_ordinary(&in_root_of(pid, it))?));
    found.find(|it| it.build_id().as_ref() == Some(&id))
}
