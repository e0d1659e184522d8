//! What the monitor needs to know about the process and its threads.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;

use crate::sys::clock;

/// The monotonic clock as of the last scheduler tick: a few milliseconds behind, and far cheaper.
#[inline]
pub fn coarse_now() -> u64 {
    clock::read(libc::CLOCK_MONOTONIC_COARSE)
}

pub fn thread_id() -> u64 {
    // SAFETY: it takes no argument.
    unsafe { libc::syscall(libc::SYS_gettid) as u64 }
}

/// Whether the process has privileges that whoever set its environment does not.
pub fn is_privileged() -> bool {
    // SAFETY: it takes no pointer.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// The name of the file that was executed. The kernel's name for the process is also its first
/// thread's, which runtimes change to things like "MainThread".
pub fn program_name() -> Vec<u8> {
    // SAFETY: AT_EXECFN is null or a C string that lasts as long as the process.
    let path =
        unsafe { (libc::getauxval(libc::AT_EXECFN) as *const c_char).as_ref().map(|it| CStr::from_ptr(it)) };
    path.and_then(|path| path.to_bytes().rsplit(|&byte| byte == b'/').next()).unwrap_or_default().to_vec()
}

/// The executable or library that `address` is in, and the address as that file has it.
pub fn file_holding(address: usize) -> Option<(Vec<u8>, u64)> {
    struct Search {
        address: u64,
        found: Option<(Vec<u8>, u64)>,
    }

    unsafe extern "C" fn examine(
        object: *mut libc::dl_phdr_info,
        _size: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a loaded object, and `search` is the one passed below.
        unsafe {
            let (object, search) = (&*object, &mut *search.cast::<Search>());
            let in_file = search.address.wrapping_sub(object.dlpi_addr);
            let segments = std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into());
            if segments
                .iter()
                .any(|it| it.p_type == libc::PT_LOAD && in_file.wrapping_sub(it.p_vaddr) < it.p_memsz)
            {
                search.found = Some((CStr::from_ptr(object.dlpi_name).to_bytes().to_vec(), in_file));
            }
            search.found.is_some().into()
        }
    }

    let mut search = Search { address: address as u64, found: None };
    // SAFETY: `search` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(examine), (&raw mut search).cast()) };
    let (path, in_file) = search.found?;
    // The loader has no name for the executable.
    Some((
        if path.is_empty() { std::env::current_exe().ok()?.into_os_string().into_vec() } else { path },
        in_file,
    ))
}
