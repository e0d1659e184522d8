//! The C library's cancellation points.
//!
//! `pthread_cancel` ends a thread by unwinding out of one of these. The `libc` crate declares them as never
//! unwinding, which would turn that into an abort.

use std::ffi::{c_char, c_int, c_void};

use libc::{addrinfo, iovec, msghdr, off_t, pid_t, sockaddr, socklen_t, timespec};

#[cfg(target_os = "freebsd")]
type NameLength = usize;
#[cfg(not(target_os = "freebsd"))]
type NameLength = socklen_t;

unsafe extern "C-unwind" {
    pub fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    pub fn read(fd: c_int, bytes: *mut c_void, len: usize) -> isize;
    pub fn readv(fd: c_int, vectors: *const iovec, count: c_int) -> isize;
    pub fn pread(fd: c_int, bytes: *mut c_void, len: usize, offset: off_t) -> isize;
    pub fn preadv(fd: c_int, vectors: *const iovec, count: c_int, offset: off_t) -> isize;
    pub fn write(fd: c_int, bytes: *const c_void, len: usize) -> isize;
    pub fn writev(fd: c_int, vectors: *const iovec, count: c_int) -> isize;
    pub fn pwrite(fd: c_int, bytes: *const c_void, len: usize, offset: off_t) -> isize;
    pub fn pwritev(fd: c_int, vectors: *const iovec, count: c_int, offset: off_t) -> isize;
    pub fn fsync(fd: c_int) -> c_int;
    #[cfg(target_os = "macos")]
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    #[cfg(not(target_os = "macos"))]
    pub fn fdatasync(fd: c_int) -> c_int;

    #[cfg(target_os = "macos")]
    pub fn accept(fd: c_int, peer: *mut sockaddr, len: *mut socklen_t) -> c_int;
    #[cfg(not(target_os = "macos"))]
    pub fn accept4(fd: c_int, peer: *mut sockaddr, len: *mut socklen_t, flags: c_int) -> c_int;
    pub fn connect(fd: c_int, peer: *const sockaddr, len: socklen_t) -> c_int;
    pub fn recvmsg(fd: c_int, message: *mut msghdr, flags: c_int) -> isize;
    pub fn sendmsg(fd: c_int, message: *const msghdr, flags: c_int) -> isize;
    pub fn getaddrinfo(
        host: *const c_char,
        service: *const c_char,
        hints: *const addrinfo,
        found: *mut *mut addrinfo,
    ) -> c_int;
    pub fn getnameinfo(
        address: *const sockaddr,
        len: socklen_t,
        host: *mut c_char,
        host_len: NameLength,
        service: *mut c_char,
        service_len: NameLength,
        flags: c_int,
    ) -> c_int;

    pub fn poll(entries: *mut libc::pollfd, count: libc::nfds_t, timeout: c_int) -> c_int;
    #[cfg(all(target_os = "linux", not(feature = "kqueue")))]
    pub fn epoll_pwait(
        epoll: c_int,
        events: *mut libc::epoll_event,
        count: c_int,
        timeout: c_int,
        mask: *const libc::sigset_t,
    ) -> c_int;
    pub fn nanosleep(duration: *const timespec, remaining: *mut timespec) -> c_int;
    pub fn waitpid(child: pid_t, status: *mut c_int, options: c_int) -> pid_t;
}
