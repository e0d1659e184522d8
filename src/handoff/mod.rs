//! Passing work between threads: a loop's mailbox, and waiting for the other side without sleeping.

mod back_off;
mod doorbell;
mod give_way;
mod mailbox;
mod send_state;
mod spin;

use back_off::{BackOff, LONGEST_TURN_NANOS};
pub use give_way::GiveWay;
pub use mailbox::Mailbox;
pub use send_state::SendState;
pub use spin::{
    GLANCE, LONGEST_SPIN, LastCpu, Spinner, cores, has_core_beside, has_one_core, is_waiting_plainly,
};

/// Keeps a value off the cache lines of its neighbours, and of the lines prefetched with them.
#[repr(align(128))]
#[derive(Default)]
pub struct CacheLine<T>(pub T);
