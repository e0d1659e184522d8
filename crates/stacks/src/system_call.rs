//! The system calls in which a thread can wait.

use std::fmt;

/// Shown by name, or by number if it is one that does not usually wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SystemCall(pub(crate) libc::c_long);

macro_rules! named {
    ($($call:ident)*) => { &[$((libc::$call, stringify!($call))),*] };
}

const NAMES: &[(libc::c_long, &str)] = named!(
    SYS_accept SYS_accept4 SYS_brk SYS_chdir SYS_clock_nanosleep SYS_clone SYS_clone3 SYS_close SYS_connect
    SYS_copy_file_range SYS_epoll_ctl SYS_epoll_pwait SYS_epoll_pwait2 SYS_execve SYS_exit_group
    SYS_faccessat SYS_faccessat2 SYS_fallocate SYS_fchmod SYS_fchmodat SYS_fchown SYS_fchownat SYS_fcntl
    SYS_fdatasync SYS_fgetxattr SYS_flock SYS_fstat SYS_fstatfs SYS_fsync SYS_ftruncate SYS_futex
    SYS_getdents64 SYS_getrandom SYS_getxattr SYS_io_getevents SYS_io_uring_enter SYS_ioctl SYS_linkat
    SYS_lseek SYS_madvise SYS_mkdirat SYS_mlock SYS_mmap SYS_mprotect SYS_mq_timedreceive SYS_mq_timedsend
    SYS_mremap SYS_msgrcv SYS_msgsnd SYS_msync SYS_munmap SYS_nanosleep SYS_newfstatat SYS_openat SYS_openat2
    SYS_ppoll SYS_pread64 SYS_preadv SYS_preadv2 SYS_pselect6 SYS_pwrite64 SYS_pwritev SYS_pwritev2 SYS_read
    SYS_readlinkat SYS_readv SYS_recvfrom SYS_recvmmsg SYS_recvmsg SYS_renameat2 SYS_restart_syscall
    SYS_rt_sigsuspend SYS_rt_sigtimedwait SYS_semop SYS_semtimedop SYS_sendmmsg SYS_sendmsg SYS_sendto
    SYS_splice SYS_statfs SYS_statx SYS_symlinkat SYS_sync SYS_syncfs SYS_truncate SYS_unlinkat SYS_utimensat
    SYS_wait4 SYS_waitid SYS_write SYS_writev
);

#[cfg(target_arch = "x86_64")]
const NAMES_ON_THIS_ARCHITECTURE: &[(libc::c_long, &str)] = named!(
    SYS_access SYS_chmod SYS_chown SYS_creat SYS_epoll_wait SYS_fork SYS_link SYS_lstat SYS_mkdir SYS_open
    SYS_pause SYS_poll SYS_readlink SYS_rename SYS_renameat SYS_rmdir SYS_select SYS_sendfile SYS_stat
    SYS_symlink SYS_unlink SYS_vfork
);
#[cfg(target_arch = "aarch64")]
const NAMES_ON_THIS_ARCHITECTURE: &[(libc::c_long, &str)] = &[(38, "renameat"), (71, "sendfile")];

impl SystemCall {
    fn name(self) -> Option<&'static str> {
        let (_, name) =
            NAMES.iter().chain(NAMES_ON_THIS_ARCHITECTURE).find(|(number, _)| *number == self.0)?;
        name.strip_prefix("SYS_").or(Some(name))
    }

    /// Whether the kernel resumes it after a stop, with its deadline kept and nothing done by halves.
    pub(crate) fn resumes_unnoticed(self) -> bool {
        const RESUMED: [&str; 12] = [
            "clock_nanosleep",
            "flock",
            "futex",
            "nanosleep",
            "pause",
            "poll",
            "ppoll",
            "pselect6",
            "restart_syscall",
            "select",
            "wait4",
            "waitid",
        ];
        self.name().is_some_and(|name| RESUMED.contains(&name))
    }

    /// Whether a stop, like any signal, can make it return with only some of its bytes moved.
    pub(crate) fn can_be_cut_short(self, arguments: &[u64]) -> bool {
        match (self.0, arguments) {
            (libc::SYS_write | libc::SYS_sendto, &[_, _, length, ..]) => length > libc::PIPE_BUF as u64,
            (libc::SYS_recvfrom, &[_, _, _, flags, ..]) | (libc::SYS_recvmsg, &[_, _, flags, ..]) => {
                flags & libc::MSG_WAITALL as u64 != 0
            }
            _ => matches!(self.name(), Some("writev" | "sendmsg" | "sendfile" | "splice")),
        }
    }

    /// Whether a stop can make it fail with `EINTR` before it has done anything. signal(7) lists these.
    #[cfg(target_arch = "x86_64")]
    pub(crate) fn fails_when_stopped(self) -> bool {
        const FAMILIES: [&str; 9] =
            ["accept", "epoll_", "io_", "read", "recv", "rt_sigtimedwait", "sem", "send", "write"];
        self.name().is_some_and(|name| FAMILIES.iter().any(|family| name.starts_with(family)))
    }
}

impl fmt::Display for SystemCall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "system call {}", self.0),
        }
    }
}
