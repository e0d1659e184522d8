//! What only Linux has.

mod arena;
mod cgroup;
mod cpus;
pub mod datagram;
pub mod file_shortcuts;
pub mod file_status;
pub mod inotify;
mod introspection;
mod kernel_text;
mod limits;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod loader;
mod machine;
mod network;
mod random;
mod reopen;
mod runtime;
mod sandbox;
pub mod spawn;
mod symbol_table;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[forbid(unsafe_code)]
pub mod takeover;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod takeover_hooks;

pub use arena::{create_arena, open_arena};
pub use cgroup::{confined_cpus, confined_memory, confined_memory_headroom};
pub use cpus::cpus;
pub use introspection::*;
pub use limits::{LONGEST_READ, MOST_BUFFERS, SIGNALS};
pub use machine::{
    available_memory, free_memory, load_averages, resident_memory, total_memory, uptime_seconds,
    with_executable_path,
};
pub use network::*;
pub use random::fill_random;
pub use reopen::{is_pty_master, reopen_pipe};
pub use runtime::*;
pub use sandbox::is_sandboxed;
pub use spawn::DEFAULT_PATH;
pub use symbol_table::symbol_at;

pub use super::linux_freebsd::*;
