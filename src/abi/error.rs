//! libuv's error codes, with their names and messages.

use std::ffi::{CStr, c_int};
use std::io;
use std::num::NonZeroI32;

pub type Result<T> = std::result::Result<T, Error>;

/// A negated `errno`, or one of libuv's own codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(NonZeroI32);

impl Error {
    pub const fn from_errno(errno: c_int) -> Self {
        match NonZeroI32::new(errno.wrapping_neg()) {
            Some(code) => Self(code),
            None => Self::from_errno(UNKNOWN_ERRNO),
        }
    }

    /// The negative number that C sees.
    pub const fn code(self) -> c_int {
        self.0.get()
    }

    /// Zero or the error's code, as callbacks and exports report a result.
    pub fn status(result: Result<()>) -> c_int {
        result.map_or_else(Self::code, |()| 0)
    }

    /// The name and the message, if libuv has them for `code`.
    pub fn describe(code: c_int) -> Option<(&'static CStr, &'static CStr)> {
        DESCRIPTIONS.iter().find(|it| it.error.code() == code).map(|it| (it.name, it.message))
    }
}

#[cfg(unix)]
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.raw_os_error().map_or(Self::UNKNOWN, Self::from_errno)
    }
}

const UNKNOWN_ERRNO: c_int = 4094;

const fn terminated(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("an error name must end in NUL"),
    }
}

mod errno {
    pub use libc::*;

    /// FreeBSD has it only in C++. libuv uses that number for C too.
    #[cfg(target_os = "freebsd")]
    pub const ENODATA: c_int = 9919;
}

/// One row of the table below.
pub struct Description {
    pub error: Error,
    pub name: &'static CStr,
    pub message: &'static CStr,
    /// libuv's number for the error, on a system that has no `errno` of this name.
    pub own_number: c_int,
    /// Whether any system has such an `errno`.
    pub is_errno: bool,
}

/// `NAME = 4056 or errno(SYSTEMS)` is the `errno` of that name on those systems, and 4056 elsewhere.
macro_rules! errors {
    ($($name:ident = $own:tt $(or errno($systems:meta))?, $message:literal;)*) => {
        impl Error {
            $(pub const $name: Self = {
                let _number = $own;
                $(#[cfg($systems)] let _number = errno::$name;)?
                Self::from_errno(_number)
            };)*
        }

        pub const DESCRIPTIONS: &[Description] = &[$(Description {
            error: Error::$name,
            name: terminated(concat!(stringify!($name), "\0")),
            message: $message,
            own_number: $own,
            is_errno: !stringify!($($systems)?).is_empty(),
        },)*];
    };
}

errors! {
    E2BIG = 4093 or errno(unix), c"argument list too long";
    EACCES = 4092 or errno(unix), c"permission denied";
    EADDRINUSE = 4091 or errno(unix), c"address already in use";
    EADDRNOTAVAIL = 4090 or errno(unix), c"address not available";
    EAFNOSUPPORT = 4089 or errno(unix), c"address family not supported";
    EAGAIN = 4088 or errno(unix), c"resource temporarily unavailable";
    EAI_ADDRFAMILY = 3000, c"address family not supported";
    EAI_AGAIN = 3001, c"temporary failure";
    EAI_BADFLAGS = 3002, c"bad ai_flags value";
    EAI_BADHINTS = 3013, c"invalid value for hints";
    EAI_CANCELED = 3003, c"request canceled";
    EAI_FAIL = 3004, c"permanent failure";
    EAI_FAMILY = 3005, c"ai_family not supported";
    EAI_MEMORY = 3006, c"out of memory";
    EAI_NODATA = 3007, c"no address";
    EAI_NONAME = 3008, c"unknown node or service";
    EAI_OVERFLOW = 3009, c"argument buffer overflow";
    EAI_PROTOCOL = 3014, c"resolved protocol is unknown";
    EAI_SERVICE = 3010, c"service not available for socket type";
    EAI_SOCKTYPE = 3011, c"socket type not supported";
    EALREADY = 4084 or errno(unix), c"connection already in progress";
    EBADF = 4083 or errno(unix), c"bad file descriptor";
    EBUSY = 4082 or errno(unix), c"resource busy or locked";
    ECANCELED = 4081 or errno(unix), c"operation canceled";
    ECHARSET = 4080, c"invalid Unicode character";
    ECONNABORTED = 4079 or errno(unix), c"software caused connection abort";
    ECONNREFUSED = 4078 or errno(unix), c"connection refused";
    ECONNRESET = 4077 or errno(unix), c"connection reset by peer";
    EDESTADDRREQ = 4076 or errno(unix), c"destination address required";
    EEXIST = 4075 or errno(unix), c"file already exists";
    EFAULT = 4074 or errno(unix), c"bad address in system call argument";
    EFBIG = 4036 or errno(unix), c"file too large";
    EHOSTUNREACH = 4073 or errno(unix), c"host is unreachable";
    EINTR = 4072 or errno(unix), c"interrupted system call";
    EINVAL = 4071 or errno(unix), c"invalid argument";
    EIO = 4070 or errno(unix), c"i/o error";
    EISCONN = 4069 or errno(unix), c"socket is already connected";
    EISDIR = 4068 or errno(unix), c"illegal operation on a directory";
    ELOOP = 4067 or errno(unix), c"too many symbolic links encountered";
    EMFILE = 4066 or errno(unix), c"too many open files";
    EMSGSIZE = 4065 or errno(unix), c"message too long";
    ENAMETOOLONG = 4064 or errno(unix), c"name too long";
    ENETDOWN = 4063 or errno(unix), c"network is down";
    ENETUNREACH = 4062 or errno(unix), c"network is unreachable";
    ENFILE = 4061 or errno(unix), c"file table overflow";
    ENOBUFS = 4060 or errno(unix), c"no buffer space available";
    ENODEV = 4059 or errno(unix), c"no such device";
    ENOENT = 4058 or errno(unix), c"no such file or directory";
    ENOMEM = 4057 or errno(unix), c"not enough memory";
    ENONET = 4056 or errno(target_os = "linux"), c"machine is not on the network";
    ENOPROTOOPT = 4035 or errno(unix), c"protocol not available";
    ENOSPC = 4055 or errno(unix), c"no space left on device";
    ENOSYS = 4054 or errno(unix), c"function not implemented";
    ENOTCONN = 4053 or errno(unix), c"socket is not connected";
    ENOTDIR = 4052 or errno(unix), c"not a directory";
    ENOTEMPTY = 4051 or errno(unix), c"directory not empty";
    ENOTSOCK = 4050 or errno(unix), c"socket operation on non-socket";
    ENOTSUP = 4049 or errno(unix), c"operation not supported on socket";
    EOVERFLOW = 4026 or errno(unix), c"value too large for defined data type";
    EPERM = 4048 or errno(unix), c"operation not permitted";
    EPIPE = 4047 or errno(unix), c"broken pipe";
    EPROTO = 4046 or errno(unix), c"protocol error";
    EPROTONOSUPPORT = 4045 or errno(unix), c"protocol not supported";
    EPROTOTYPE = 4044 or errno(unix), c"protocol wrong type for socket";
    ERANGE = 4034 or errno(unix), c"result too large";
    EROFS = 4043 or errno(unix), c"read-only file system";
    ESHUTDOWN = 4042 or errno(unix), c"cannot send after transport endpoint shutdown";
    ESPIPE = 4041 or errno(unix), c"invalid seek";
    ESRCH = 4040 or errno(unix), c"no such process";
    ETIMEDOUT = 4039 or errno(unix), c"connection timed out";
    ETXTBSY = 4038 or errno(unix), c"text file is busy";
    EXDEV = 4037 or errno(unix), c"cross-device link not permitted";
    UNKNOWN = UNKNOWN_ERRNO, c"unknown error";
    EOF = 4095, c"end of file";
    ENXIO = 4033 or errno(unix), c"no such device or address";
    EMLINK = 4032 or errno(unix), c"too many links";
    EHOSTDOWN = 4031 or errno(unix), c"host is down";
    EREMOTEIO = 4030 or errno(target_os = "linux"), c"remote I/O error";
    ENOTTY = 4029 or errno(unix), c"inappropriate ioctl for device";
    EFTYPE = 4028 or errno(any(target_os = "macos", target_os = "freebsd")), c"inappropriate file type or format";
    EILSEQ = 4027 or errno(unix), c"illegal byte sequence";
    ESOCKTNOSUPPORT = 4025 or errno(unix), c"socket type not supported";
    ENODATA = 4024 or errno(unix), c"no data available";
    EUNATCH = 4023 or errno(target_os = "linux"), c"protocol driver not attached";
    ENOEXEC = 4022 or errno(unix), c"exec format error";
}
