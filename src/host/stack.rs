//! The size of a new thread's stack.

use crate::abi::{Error, Result, UV_THREAD_HAS_STACK_SIZE, uv_thread_options_t};
use crate::sys::resources::{Limit, page_size};
use crate::sys::thread::SMALLEST_STACK;

/// What threads get when the main stack's limit is no guide.
const FALLBACK: usize = 2 << 20;

pub fn size(options: Option<&uv_thread_options_t>) -> Result<usize> {
    let requested = options.filter(|options| options.flags & UV_THREAD_HAS_STACK_SIZE as u32 != 0);
    match requested.map_or(0, |options| options.stack_size) {
        0 => Ok(like_the_main_stack().unwrap_or(FALLBACK)),
        size => size.max(SMALLEST_STACK).checked_next_multiple_of(page_size()).ok_or(Error::EINVAL),
    }
}

fn like_the_main_stack() -> Option<usize> {
    let limit = usize::try_from(Limit::Stack.bytes()?).ok()?;
    Some(limit - limit % page_size()).filter(|&size| size >= SMALLEST_STACK)
}
