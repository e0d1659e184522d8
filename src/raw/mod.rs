//! Memory that the caller owns: pointers, intrusive containers, buffers, callbacks, the allocator.
//!
//! # The contract
//!
//! These types let the layers above be written without `unsafe`, but they cannot prove what only
//! the C program knows. Everything here is sound as long as:
//!
//! 1. **Lifetime.** An object behind a [`Ptr`] stays where it is while the library refers to it:
//!    a handle from its `init` to its close callback, a request until its callback, a loop until
//!    `uv_loop_close`. That is libuv's rule for C. In turn, the library unlinks an object from
//!    every container before its final callback, and does not touch it afterwards.
//! 2. **Threads.** A loop and its objects are used by one thread at a time. What other threads
//!    reach is atomic, or handed over through [`atomic`].
//! 3. **Downcasts.** [`Ptr::owner`] is used only on a part known to lie inside that owner, which
//!    is the case in a hook that the owner's own constructor installed. For handles and requests,
//!    debug builds check it.
//!
//! So [`Ptr::to`] and [`Ptr::owner`] are trusted rather than proved: they are safe functions that
//! the library itself could misuse. Everything that frees or moves memory is `unsafe` or takes ownership.

pub mod alloc;
#[cfg(unix)]
mod arguments;
pub mod atomic;
mod buffer;
mod c_array;
mod callback;
mod heap;
mod list;
mod lock;
mod ptr;
mod strings;
pub mod sync;

#[cfg(unix)]
pub use arguments::Arguments;
pub use buffer::{Buffer, BufferList};
pub use c_array::{CArray, CText, null_terminated_strings};
pub use callback::Callback;
pub use heap::{Heap, HeapNode, Ranked, Sibling};
pub use list::{Link, List};
pub use lock::{Guard, lock};
pub(crate) use ptr::embeds;
pub use ptr::{CStruct, Embeds, Owned, Ptr, UserData, Vacant};
pub use strings::Strings;
