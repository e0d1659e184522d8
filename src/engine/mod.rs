//! The loop, its phases, and the bookkeeping of handles, requests and timers.
//!
//! The engine knows the layers above only through function pointers. Whatever is waiting for a
//! callback is kept in the loop and never on the stack, so a callback may run the loop again, or
//! leave it by an exception or `longjmp`.

mod dispatch;
mod event_loop;
mod handle;
mod jobs;
mod metrics;
mod phase_list;
mod poll;
mod request;
mod run;
mod services;
mod task_hooks;
mod timers;
mod wakeups;

pub use dispatch::{Observer, Phase, Site, Subject};
pub use event_loop::Loop;
pub use handle::{Flags, Handle, HandleKind};
pub use jobs::PoolRequest;
pub use phase_list::PhaseList;
pub use request::{Gap, Request};
pub use services::Service;
pub use task_hooks::TaskHooks;
pub use timers::TimerEntry;
pub use wakeups::WakeupEntry;
