//! libuv's code for each of Windows's.

use crate::abi::Error;

pub fn translate(_code: u32) -> Error {
    Error::UNKNOWN
}
