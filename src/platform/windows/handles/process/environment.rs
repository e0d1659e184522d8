//! The environment of a child that does not inherit this process's.

use super::utf16;
use crate::abi::Result;
use crate::raw::Strings;
use crate::sys::process::variables::compare_names;
pub use crate::sys::process::variables::inherited;

const EQUALS: u16 = b'=' as u16;

/// Parts of Windows fail without these: Winsock, for one, needs `SYSTEMROOT`. As in libuv, a child that is not given
/// one of them inherits it.
const REQUIRED: [&str; 11] = [
    "HOMEDRIVE",
    "HOMEPATH",
    "LOGONSERVER",
    "PATH",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERDOMAIN",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

struct Variable {
    name: Vec<u16>,
    value: Vec<u16>,
}

pub struct Environment(Vec<Variable>);

impl Environment {
    /// An entry without `=` is left out.
    pub fn new(entries: Strings) -> Result<Self> {
        let mut environment = Self(Vec::new());
        for entry in entries.iter().map(|entry| entry.to_bytes()).filter(|entry| entry.contains(&b'=')) {
            let entry = utf16(entry)?;
            // A name may begin with `=`, as that of each drive's working directory does.
            let end = entry.iter().skip(1).position(|&unit| unit == EQUALS).map_or(0, |index| index + 1);
            environment.0.push(Variable { name: entry[..end].to_vec(), value: entry[end + 1..].to_vec() });
        }
        for name in REQUIRED {
            if environment.get(name).is_none()
                && let Some(value) = inherited(name)
            {
                environment.0.push(Variable { name: name.encode_utf16().collect(), value });
            }
        }
        Ok(environment)
    }

    pub fn path(&self) -> Option<Vec<u16>> {
        self.get("PATH").map(<[u16]>::to_vec)
    }

    /// `NAME=value` and a NUL for each variable, sorted by name as `CreateProcessW` requires, and then a NUL.
    pub fn into_block(mut self) -> Vec<u16> {
        self.0.sort_by(|left, right| compare_names(&left.name, &right.name));
        let entries = self.0.iter().map(|it| [&it.name[..], &[EQUALS], &it.value[..]].concat());
        let mut block = entries.collect::<Vec<_>>().join(&0);
        block.extend([0, 0]);
        block
    }

    /// Of several with one name, the child too finds the first.
    fn get(&self, name: &str) -> Option<&[u16]> {
        let name: Vec<u16> = name.encode_utf16().collect();
        self.0.iter().find(|it| compare_names(&it.name, &name).is_eq()).map(|it| &it.value[..])
    }
}
