//! libuv's code for each of Windows's, as its `uv_translate_sys_error` answers.

use std::io;

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Networking::WinSock::*;

use crate::abi::Error;

pub fn translate(code: u32) -> Error {
    match code {
        ERROR_META_EXPANSION_TOO_LONG => Error::E2BIG,
        ERROR_CANT_ACCESS_FILE | ERROR_ELEVATION_REQUIRED => Error::EACCES,
        ERROR_ADDRESS_ALREADY_ASSOCIATED => Error::EADDRINUSE,
        ERROR_NO_DATA => Error::EAGAIN,
        ERROR_INVALID_FLAGS | ERROR_INVALID_HANDLE => Error::EBADF,
        ERROR_LOCK_VIOLATION | ERROR_PIPE_BUSY | ERROR_SHARING_VIOLATION => Error::EBUSY,
        ERROR_OPERATION_ABORTED => Error::ECANCELED,
        ERROR_NO_UNICODE_TRANSLATION => Error::ECHARSET,
        ERROR_CONNECTION_ABORTED => Error::ECONNABORTED,
        ERROR_CONNECTION_REFUSED => Error::ECONNREFUSED,
        ERROR_NETNAME_DELETED => Error::ECONNRESET,
        ERROR_ALREADY_EXISTS | ERROR_FILE_EXISTS => Error::EEXIST,
        ERROR_NOACCESS => Error::EFAULT,
        ERROR_BAD_EXE_FORMAT => Error::EFTYPE,
        ERROR_HOST_UNREACHABLE => Error::EHOSTUNREACH,
        ERROR_INSUFFICIENT_BUFFER
        | ERROR_INVALID_DATA
        | ERROR_INVALID_PARAMETER
        | ERROR_SYMLINK_NOT_SUPPORTED => Error::EINVAL,
        ERROR_BEGINNING_OF_MEDIA
        | ERROR_BUS_RESET
        | ERROR_CRC
        | ERROR_DEVICE_DOOR_OPEN
        | ERROR_DEVICE_REQUIRES_CLEANING
        | ERROR_DISK_CORRUPT
        | ERROR_EOM_OVERFLOW
        | ERROR_FILEMARK_DETECTED
        | ERROR_GEN_FAILURE
        | ERROR_INVALID_BLOCK_LENGTH
        | ERROR_IO_DEVICE
        | ERROR_NO_DATA_DETECTED
        | ERROR_NO_SIGNAL_SENT
        | ERROR_OPEN_FAILED
        | ERROR_SETMARK_DETECTED
        | ERROR_SIGNAL_REFUSED => Error::EIO,
        ERROR_INVALID_FUNCTION => Error::EISDIR,
        ERROR_CANT_RESOLVE_FILENAME => Error::ELOOP,
        ERROR_TOO_MANY_OPEN_FILES => Error::EMFILE,
        ERROR_BUFFER_OVERFLOW | ERROR_FILENAME_EXCED_RANGE => Error::ENAMETOOLONG,
        ERROR_NETWORK_UNREACHABLE => Error::ENETUNREACH,
        ERROR_BAD_PATHNAME
        | ERROR_DIRECTORY
        | ERROR_ENVVAR_NOT_FOUND
        | ERROR_FILE_NOT_FOUND
        | ERROR_INVALID_DRIVE
        | ERROR_INVALID_NAME
        | ERROR_INVALID_REPARSE_DATA
        | ERROR_MOD_NOT_FOUND
        | ERROR_PATH_NOT_FOUND => Error::ENOENT,
        ERROR_NOT_ENOUGH_MEMORY | ERROR_OUTOFMEMORY => Error::ENOMEM,
        ERROR_CANNOT_MAKE
        | ERROR_DISK_FULL
        | ERROR_EA_TABLE_FULL
        | ERROR_END_OF_MEDIA
        | ERROR_HANDLE_DISK_FULL => Error::ENOSPC,
        ERROR_NOT_CONNECTED => Error::ENOTCONN,
        ERROR_DIR_NOT_EMPTY => Error::ENOTEMPTY,
        ERROR_NOT_SUPPORTED => Error::ENOTSUP,
        ERROR_BROKEN_PIPE => Error::EOF,
        ERROR_ACCESS_DENIED | ERROR_PRIVILEGE_NOT_HELD => Error::EPERM,
        ERROR_BAD_PIPE | ERROR_PIPE_NOT_CONNECTED => Error::EPIPE,
        ERROR_WRITE_PROTECT => Error::EROFS,
        ERROR_SEM_TIMEOUT => Error::ETIMEDOUT,
        ERROR_NOT_SAME_DEVICE => Error::EXDEV,
        _ => translate_winsock(code as WSA_ERROR),
    }
}

fn translate_winsock(code: WSA_ERROR) -> Error {
    match code {
        WSAEACCES => Error::EACCES,
        WSAEADDRINUSE => Error::EADDRINUSE,
        WSAEADDRNOTAVAIL => Error::EADDRNOTAVAIL,
        WSAEAFNOSUPPORT => Error::EAFNOSUPPORT,
        WSAEWOULDBLOCK => Error::EAGAIN,
        WSAEALREADY => Error::EALREADY,
        WSAEINTR => Error::ECANCELED,
        WSAECONNABORTED => Error::ECONNABORTED,
        WSAECONNREFUSED => Error::ECONNREFUSED,
        WSAECONNRESET => Error::ECONNRESET,
        WSAEFAULT => Error::EFAULT,
        WSAEHOSTUNREACH => Error::EHOSTUNREACH,
        WSAEINVAL | WSAEPFNOSUPPORT => Error::EINVAL,
        WSAEISCONN => Error::EISCONN,
        WSAEMFILE => Error::EMFILE,
        WSAEMSGSIZE => Error::EMSGSIZE,
        WSAENETUNREACH => Error::ENETUNREACH,
        WSAENOBUFS => Error::ENOBUFS,
        WSAHOST_NOT_FOUND | WSANO_DATA => Error::ENOENT,
        WSAENOTCONN => Error::ENOTCONN,
        WSAENOTSOCK => Error::ENOTSOCK,
        WSAESHUTDOWN => Error::EPIPE,
        WSAEPROTONOSUPPORT => Error::EPROTONOSUPPORT,
        WSAESOCKTNOSUPPORT => Error::ESOCKTNOSUPPORT,
        WSAETIMEDOUT => Error::ETIMEDOUT,
        _ => Error::UNKNOWN,
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.raw_os_error().map_or(Self::UNKNOWN, |code| translate(code as u32))
    }
}
