//! Why a stack could not be read, and what to do about it.

use std::{fmt, fs, io};

use crate::status::field;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The thread or its process has ended.
    Gone,
    Refused(Refusal),
    /// This one sample failed, usually because the thread got no CPU on which to stop. The next may work.
    Missed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Refusal {
    /// With the value of `kernel.yama.ptrace_scope`.
    Yama(u8),
    Seccomp,
    OtherUser,
    /// By this process, for as long as it stays attached.
    Traced(u32),
    Other,
}

impl Error {
    pub(crate) fn from_io(error: &io::Error, tid: u32) -> Self {
        match error.raw_os_error() {
            Some(libc::ENOENT | libc::ESRCH) => Self::Gone,
            Some(libc::EPERM | libc::EACCES | libc::ENOSYS) => {
                let read =
                    |path: &str| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
                let theirs = read(&format!("/proc/{tid}/status"));
                // A thread that is ending has no memory left, and refuses everyone.
                if field(&theirs, "VmSize").is_none() {
                    return Self::Gone;
                }
                let scope = read("/proc/sys/kernel/yama/ptrace_scope").trim().parse().unwrap_or(0);
                Self::Refused(Refusal::diagnose(&read("/proc/self/status"), &theirs, scope))
            }
            _ => Self::Missed,
        }
    }
}

impl Refusal {
    /// The kernel gives the same error for every cause, so this works it out from both `status` files.
    fn diagnose(ours: &str, theirs: &str, yama_scope: u8) -> Self {
        const CAP_SYS_PTRACE: u64 = 1 << 19;
        let capabilities = field(ours, "CapEff").and_then(|it| u64::from_str_radix(it, 16).ok());
        let is_privileged = capabilities.is_some_and(|it| it & CAP_SYS_PTRACE != 0);
        let differs = |name| field(ours, name) != field(theirs, name);
        match field(theirs, "TracerPid").and_then(|it| it.parse().ok()) {
            _ if !is_privileged && (differs("Uid") || differs("Gid")) => Self::OtherUser,
            Some(tracer @ 1..) => Self::Traced(tracer),
            _ if yama_scope >= 3 || (yama_scope > 0 && !is_privileged) => Self::Yama(yama_scope),
            _ if field(ours, "Seccomp").is_some_and(|mode| mode != "0") => Self::Seccomp,
            _ => Self::Other,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gone => f.write_str("the process has ended"),
            Self::Refused(refusal) => refusal.fmt(f),
            Self::Missed => f.write_str("the thread could not be caught in time. Try again"),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("ptrace was refused: ")?;
        match self {
            Self::Yama(scope @ 3..) => {
                write!(f, "kernel.yama.ptrace_scope is {scope}. Set it lower in /etc/sysctl.d, and reboot")
            }
            Self::Yama(scope) => write!(
                f,
                "kernel.yama.ptrace_scope is {scope}. Run gyre as root or with CAP_SYS_PTRACE, \
                 or run `sudo sysctl kernel.yama.ptrace_scope=0`"
            ),
            Self::Seccomp => f.write_str(
                "a seccomp filter may forbid it. Allow ptrace and process_vm_readv \
                 (Docker: --cap-add SYS_PTRACE; systemd: SystemCallFilter=ptrace process_vm_readv)",
            ),
            Self::OtherUser => f.write_str(
                "the process belongs to another user or group. Run gyre as that user, as root, \
                 or with CAP_SYS_PTRACE",
            ),
            Self::Traced(tracer) => write!(f, "process {tracer} is already tracing it. Detach that debugger"),
            Self::Other => f.write_str(
                "the process has raised its privileges, or a security module protects it. \
                 Run gyre with CAP_SYS_PTRACE (Docker: --cap-add SYS_PTRACE)",
            ),
        }
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(uid: u32, capabilities: u64, seccomp: u8, tracer: u32) -> String {
        format!(
            "TracerPid:\t{tracer}\nUid:\t{uid}\t{uid}\t{uid}\t{uid}\nGid:\t1\t1\t1\t1\n\
             CapEff:\t{capabilities:016x}\nSeccomp:\t{seccomp}\n"
        )
    }

    #[test]
    fn a_refusal_is_put_down_to_its_cause() {
        let (user, root) = (status(1000, 0, 0, 0), status(0, u64::MAX, 0, 0));
        assert_eq!(Refusal::diagnose(&user, &root, 1), Refusal::OtherUser);
        assert_eq!(Refusal::diagnose(&user, &user, 1), Refusal::Yama(1));
        assert_eq!(Refusal::diagnose(&root, &user, 3), Refusal::Yama(3));
        assert_eq!(Refusal::diagnose(&root, &user, 2), Refusal::Other);
        assert_eq!(Refusal::diagnose(&user, &status(1000, 0, 0, 77), 1), Refusal::Traced(77));
        assert_eq!(Refusal::diagnose(&status(1000, 0, 2, 0), &user, 0), Refusal::Seccomp);
    }
}
