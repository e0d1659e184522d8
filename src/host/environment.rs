//! The environment as a list, and the directories that it names.

use std::ffi::CStr;

use crate::abi::{Error, Result};
use crate::raw::alloc::try_push;
use crate::raw::{CArray, CText};
use crate::sys::accounts::User;
use crate::sys::environment::{for_each_entry, with_variable};

#[repr(C)]
pub struct Variable {
    pub name: CText,
    pub value: CText,
}

/// Leaves out entries that have no `=`.
pub fn variables() -> Result<CArray<Variable>> {
    let mut variables = Vec::new();
    for_each_entry(|entry| {
        let Some(equals) = entry.iter().position(|&byte| byte == b'=') else { return Ok(()) };
        let (name, value) = (CText::new(&entry[..equals])?, CText::new(&entry[equals + 1..])?);
        try_push(&mut variables, Variable { name, value })
    })?;
    CArray::new(variables)
}

pub fn with_home_directory(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    with_variable(c"HOME", |home| match home {
        Some(home) => read(home),
        None => read(User::effective()?.home.get().ok_or(Error::ENOENT)?.to_bytes()),
    })
}

/// Lends the directory without a final slash, and its length as it was set.
pub fn with_temporary_directory(read: impl FnOnce(&[u8], usize) -> Result<()>) -> Result<()> {
    const NAMES: [&CStr; 4] = [c"TMPDIR", c"TMP", c"TEMP", c"TEMPDIR"];
    let name =
        NAMES.into_iter().find(|name| with_variable(name, |value| value.is_some())).unwrap_or(NAMES[0]);
    with_variable(name, |directory| {
        let directory = directory.unwrap_or(b"/tmp");
        read(
            directory.strip_suffix(b"/").filter(|rest| !rest.is_empty()).unwrap_or(directory),
            directory.len(),
        )
    })
}
