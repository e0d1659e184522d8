//! Passing work between threads: a loop's mailbox, and deciding whether its loop needs waking.

mod doorbell;
mod mailbox;
mod send_state;

pub use mailbox::Mailbox;
pub use send_state::SendState;

/// Keeps a value off the cache lines of its neighbours, and of the lines prefetched with them.
#[repr(align(128))]
#[derive(Default)]
pub struct CacheLine<T>(pub T);
