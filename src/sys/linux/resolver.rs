//! What the resolver can report beyond POSIX.

use std::ffi::c_int;

use crate::abi::Error;

// From <netdb.h>; the libc crate lacks them.
const EAI_ADDRFAMILY: c_int = -9;
const EAI_CANCELED: c_int = -101;

pub const EXTRA_RESOLVER_ERRORS: [(c_int, Error); 3] = [
    (EAI_ADDRFAMILY, Error::EAI_ADDRFAMILY),
    (EAI_CANCELED, Error::EAI_CANCELED),
    (libc::EAI_NODATA, Error::EAI_NODATA),
];
