//! A file's status, for those who need only libuv's code when it fails.

use super::fs::{self, Target};
use crate::abi::{Result, uv_stat_t};

pub fn of_file(target: Target) -> Result<uv_stat_t> {
    Ok(fs::status(target)?)
}
