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
        DESCRIPTIONS
            .iter()
            .find(|(error, ..)| error.code() == code)
            .map(|&(_, name, message)| (name, message))
    }
}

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

macro_rules! errors {
    ($($name:ident = $errno:expr, $message:literal;)*) => {
        impl Error {
            $(pub const $name: Self = Self::from_errno($errno);)*
        }

        pub const DESCRIPTIONS: &[(Error, &CStr, &CStr)] =
            &[$((Error::$name, terminated(concat!(stringify!($name), "\0")), $message),)*];
    };
}

errors! {
    E2BIG = libc::E2BIG, c"argument list too long";
    EACCES = libc::EACCES, c"permission denied";
    EADDRINUSE = libc::EADDRINUSE, c"address already in use";
    EADDRNOTAVAIL = libc::EADDRNOTAVAIL, c"address not available";
    EAFNOSUPPORT = libc::EAFNOSUPPORT, c"address family not supported";
    EAGAIN = libc::EAGAIN, c"resource temporarily unavailable";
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
    EALREADY = libc::EALREADY, c"connection already in progress";
    EBADF = libc::EBADF, c"bad file descriptor";
    EBUSY = libc::EBUSY, c"resource busy or locked";
    ECANCELED = libc::ECANCELED, c"operation canceled";
    ECHARSET = 4080, c"invalid Unicode character";
    ECONNABORTED = libc::ECONNABORTED, c"software caused connection abort";
    ECONNREFUSED = libc::ECONNREFUSED, c"connection refused";
    ECONNRESET = libc::ECONNRESET, c"connection reset by peer";
    EDESTADDRREQ = libc::EDESTADDRREQ, c"destination address required";
    EEXIST = libc::EEXIST, c"file already exists";
    EFAULT = libc::EFAULT, c"bad address in system call argument";
    EFBIG = libc::EFBIG, c"file too large";
    EHOSTUNREACH = libc::EHOSTUNREACH, c"host is unreachable";
    EINTR = libc::EINTR, c"interrupted system call";
    EINVAL = libc::EINVAL, c"invalid argument";
    EIO = libc::EIO, c"i/o error";
    EISCONN = libc::EISCONN, c"socket is already connected";
    EISDIR = libc::EISDIR, c"illegal operation on a directory";
    ELOOP = libc::ELOOP, c"too many symbolic links encountered";
    EMFILE = libc::EMFILE, c"too many open files";
    EMSGSIZE = libc::EMSGSIZE, c"message too long";
    ENAMETOOLONG = libc::ENAMETOOLONG, c"name too long";
    ENETDOWN = libc::ENETDOWN, c"network is down";
    ENETUNREACH = libc::ENETUNREACH, c"network is unreachable";
    ENFILE = libc::ENFILE, c"file table overflow";
    ENOBUFS = libc::ENOBUFS, c"no buffer space available";
    ENODEV = libc::ENODEV, c"no such device";
    ENOENT = libc::ENOENT, c"no such file or directory";
    ENOMEM = libc::ENOMEM, c"not enough memory";
    ENONET = libc::ENONET, c"machine is not on the network";
    ENOPROTOOPT = libc::ENOPROTOOPT, c"protocol not available";
    ENOSPC = libc::ENOSPC, c"no space left on device";
    ENOSYS = libc::ENOSYS, c"function not implemented";
    ENOTCONN = libc::ENOTCONN, c"socket is not connected";
    ENOTDIR = libc::ENOTDIR, c"not a directory";
    ENOTEMPTY = libc::ENOTEMPTY, c"directory not empty";
    ENOTSOCK = libc::ENOTSOCK, c"socket operation on non-socket";
    ENOTSUP = libc::ENOTSUP, c"operation not supported on socket";
    EOVERFLOW = libc::EOVERFLOW, c"value too large for defined data type";
    EPERM = libc::EPERM, c"operation not permitted";
    EPIPE = libc::EPIPE, c"broken pipe";
    EPROTO = libc::EPROTO, c"protocol error";
    EPROTONOSUPPORT = libc::EPROTONOSUPPORT, c"protocol not supported";
    EPROTOTYPE = libc::EPROTOTYPE, c"protocol wrong type for socket";
    ERANGE = libc::ERANGE, c"result too large";
    EROFS = libc::EROFS, c"read-only file system";
    ESHUTDOWN = libc::ESHUTDOWN, c"cannot send after transport endpoint shutdown";
    ESPIPE = libc::ESPIPE, c"invalid seek";
    ESRCH = libc::ESRCH, c"no such process";
    ETIMEDOUT = libc::ETIMEDOUT, c"connection timed out";
    ETXTBSY = libc::ETXTBSY, c"text file is busy";
    EXDEV = libc::EXDEV, c"cross-device link not permitted";
    UNKNOWN = UNKNOWN_ERRNO, c"unknown error";
    EOF = 4095, c"end of file";
    ENXIO = libc::ENXIO, c"no such device or address";
    EMLINK = libc::EMLINK, c"too many links";
    EHOSTDOWN = libc::EHOSTDOWN, c"host is down";
    EREMOTEIO = libc::EREMOTEIO, c"remote I/O error";
    ENOTTY = libc::ENOTTY, c"inappropriate ioctl for device";
    EFTYPE = 4028, c"inappropriate file type or format";
    EILSEQ = libc::EILSEQ, c"illegal byte sequence";
    ESOCKTNOSUPPORT = libc::ESOCKTNOSUPPORT, c"socket type not supported";
    ENODATA = libc::ENODATA, c"no data available";
    EUNATCH = libc::EUNATCH, c"protocol driver not attached";
    ENOEXEC = libc::ENOEXEC, c"exec format error";
}
