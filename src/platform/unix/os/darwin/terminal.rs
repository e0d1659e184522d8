//! What it takes to open a terminal a second time.

use std::ffi::{CStr, c_char, c_int};
use std::mem::zeroed;
use std::os::fd::RawFd;

use crate::sys::identity::process_id;

unsafe extern "C" {
    fn devname_r(device: libc::dev_t, kind: libc::mode_t, name: *mut c_char, size: c_int) -> *mut c_char;
}

pub fn is_pty_master(fd: RawFd) -> bool {
    let mut name = [0_u8; 128];
    // SAFETY: TIOCPTYGNAME writes at most 128 bytes.
    unsafe { libc::ioctl(fd, libc::TIOCPTYGNAME.into(), name.as_mut_ptr()) == 0 }
}

/// Replaces "/dev/tty" with the device that it stands for, since kqueue can watch only the latter.
pub fn resolve_controlling_terminal(path: &mut [u8; 256]) {
    const DIRECTORY: usize = "/dev/".len();
    if CStr::from_bytes_until_nul(path) != Ok(c"/dev/tty") {
        return;
    }
    let mut resolved = *path;
    let (name, size) = (&mut resolved[DIRECTORY..], size_of::<libc::proc_bsdinfo>() as c_int);
    // SAFETY: the struct holds only integers, and each call is given its buffer's true size.
    let is_found = unsafe {
        let mut process: libc::proc_bsdinfo = zeroed();
        libc::proc_pidinfo(process_id(), libc::PROC_PIDTBSDINFO, 0, (&raw mut process).cast(), size) == size
            && !devname_r(
                process.e_tdev.cast_signed(),
                libc::S_IFCHR,
                name.as_mut_ptr().cast(),
                name.len() as c_int,
            )
            .is_null()
    };
    if is_found {
        *path = resolved;
    }
}
