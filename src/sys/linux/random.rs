//! The kernel's random number generator.

use crate::abi::Result;
use crate::raw::Buffer;
use crate::sys::retry;

/// Blocks until the generator has been seeded.
pub fn fill_random(buffer: &Buffer) -> Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        let rest = buffer.window(filled, usize::MAX);
        // SAFETY: the caller keeps its buffer valid, and `rest` lies within it.
        filled += retry(|| unsafe { libc::getrandom(rest.base().cast(), rest.len(), 0) })?.cast_unsigned();
    }
    Ok(())
}
