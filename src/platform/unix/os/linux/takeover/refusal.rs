//! Why a libuv was left as it is, and telling `gyre run`.

use std::ffi::CStr;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;

use crate::abi::{Error, UV_VERSION_HEX};
use crate::sys::loader::{CodeError, Object};
use crate::sys::resources::Limit;
use crate::sys::{is_privileged, settings};

/// `gyre run` sets this to the path of a file in memory, to which any process may append.
const LOG_VARIABLE: &CStr = c"GYRE_REFUSALS";
const LOG_NAME: &str = "/memfd:gyre-refusals (deleted)";
const LARGEST_LOG: u64 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Refusal {
    TurnedOff,
    LoadedLate,
    AlreadyUsed,
    AlreadyChanged,
    Newer(u32),
    UnknownVersion,
    UnknownFunction(&'static CStr),
    NotExported(&'static CStr),
    Inlined,
    CalledDirectly,
    SharedAddress(&'static CStr, &'static CStr),
    NoRoom(&'static CStr),
    System(&'static str, Error),
}

impl From<CodeError> for Refusal {
    fn from(failure: CodeError) -> Self {
        match failure {
            CodeError::System(call, error) => Self::System(call, error),
            CodeError::AlreadyChanged => Self::AlreadyChanged,
        }
    }
}

struct Version(u32);

impl Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}.{}.{}", self.0 >> 16, self.0 >> 8 & 0xff, self.0 & 0xff)
    }
}

impl Refusal {
    /// A code for programs, and a reason for people.
    fn describe(self) -> (&'static str, String) {
        let text = CStr::to_string_lossy;
        match self {
            Self::TurnedOff => ("turned_off", "it has libuv built in, and GYRE_TAKEOVER is off".into()),
            Self::LoadedLate => {
                ("loaded_late", "it has libuv built in, and Gyre was loaded after it had started".into())
            }
            Self::AlreadyUsed => {
                ("already_used", "its built-in libuv may have made a loop before Gyre could start".into())
            }
            Self::AlreadyChanged => {
                ("already_changed", "a debugger or another tool has changed its built-in libuv".into())
            }
            Self::UnknownVersion => {
                ("unknown_version", "the version of its built-in libuv cannot be read".into())
            }
            Self::Newer(version) => (
                "newer_libuv",
                format!(
                    "its built-in libuv is {}, newer than the {} that Gyre implements",
                    Version(version),
                    Version(UV_VERSION_HEX)
                ),
            ),
            Self::UnknownFunction(name) => {
                ("unknown_function", format!("its built-in libuv has {}, which Gyre lacks", text(name)))
            }
            Self::NotExported(name) => {
                ("not_exported", format!("it has libuv built in, and does not export {}", text(name)))
            }
            Self::Inlined => (
                "inlined",
                "its built-in libuv seems built with link-time optimisation, which leaves inlined copies"
                    .into(),
            ),
            Self::CalledDirectly => (
                "called_directly",
                "it calls its built-in libuv directly, not through the dynamic linker".into(),
            ),
            Self::SharedAddress(first, second) => (
                "shared_address",
                format!("in its built-in libuv, {} and {} share an address", text(first), text(second)),
            ),
            Self::NoRoom(name) => {
                ("no_room", format!("in its built-in libuv, {} has no room for a jump", text(name)))
            }
            Self::System(call, error) => (
                "system_refused",
                format!(
                    "the system refused to let its built-in libuv be changed: {call}: {}",
                    std::io::Error::from_raw_os_error(-error.code())
                ),
            ),
        }
    }

    /// Tells `gyre run`, if it started this process or an ancestor. `library` is none for the executable.
    ///
    /// A record is the process ID, the code, the reason and the file, each ended by a NUL.
    pub fn report(self, library: Option<&Object>) {
        let Some(path) = settings::text(LOG_VARIABLE).filter(|_| !is_privileged()) else { return };
        // After `gyre run` has ended, the path may lead to some other process's file.
        if !std::fs::read_link(&path).is_ok_and(|target| target.as_os_str() == LOG_NAME) {
            return;
        }
        let file = library.map_or_else(
            || std::env::current_exe().unwrap_or_default().into_os_string().into_vec(),
            |library| library.path.to_bytes().to_vec(),
        );
        let (code, reason) = self.describe();
        let record =
            [format!("{}\0{code}\0{reason}\0", std::process::id()).as_bytes(), &file, b"\0"].concat();
        // Writing past a file size limit would end the process with SIGXFSZ.
        let largest = Limit::FileSize.bytes().map_or(LARGEST_LOG, |limit| LARGEST_LOG.min(limit / 2));
        if let Ok(mut log) = File::options().append(true).open(&path)
            && log.metadata().is_ok_and(|status| status.len() + (record.len() as u64) < largest)
        {
            let _ = log.write(&record);
        }
    }
}
