//! The process title, which is that of its console window.

use std::ffi::CStr;
use std::sync::Mutex;

use windows_sys::Win32::System::Console::SetConsoleTitleW;

use super::{check, wide, with_executable_path};
use crate::abi::Result;
use crate::raw::lock;

/// libuv cuts off what the console is given here.
const LONGEST_IN_CONSOLE: usize = 8191;

/// Other processes share the console and may change its title, so ours is kept.
static TITLE: Mutex<Option<Vec<u8>>> = Mutex::new(None);

pub fn set(title: &CStr) -> Result<()> {
    let mut units = wide::encode(title.to_bytes())?;
    units.truncate(LONGEST_IN_CONSOLE);
    units.push(0);
    let mut kept = lock(&TITLE);
    // SAFETY: the title ends in NUL.
    check(unsafe { SetConsoleTitleW(units.as_ptr()) })?;
    *kept = Some(title.to_bytes().to_vec());
    Ok(())
}

/// Until one is set, it is the program's path.
pub fn with_title(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    if let Some(title) = &*lock(&TITLE) {
        return read(title);
    }
    let mut result = Ok(());
    with_executable_path(|path| result = read(path)).and(result)
}

/// The title outlasts `uv_library_shutdown`, since it holds nothing of the program's.
pub fn release() {}
