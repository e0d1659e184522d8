//! How much memory and how many CPUs the process can count on.

use crate::sys;
use crate::sys::resources::Limit;

/// The lowest limit in bytes: `u64::MAX` if one could be set but is not, `None` if nothing is known.
pub fn memory_limit() -> Option<u64> {
    [sys::confined_memory(), Limit::AddressSpace.bytes(), Limit::Data.bytes()].into_iter().flatten().min()
}

pub fn available_memory() -> Option<u64> {
    [sys::available_memory(), sys::confined_memory_headroom()].into_iter().flatten().min()
}

pub fn parallelism() -> u32 {
    let quota = sys::confined_cpus().unwrap_or(u64::MAX);
    quota.min(sys::usable_cpus() as u64).max(1) as u32
}
