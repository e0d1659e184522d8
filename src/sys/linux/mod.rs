//! The Linux back end.

mod arena;
mod cgroup;
mod cpus;
pub mod datagram;
mod descriptors;
mod epoll;
pub mod file_notices;
pub mod file_shortcuts;
pub mod file_status;
mod interfaces;
mod introspection;
mod kernel_text;
mod limits;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod loader;
mod machine;
pub mod multicast;
mod random;
mod reopen;
mod resolver;
mod runtime;
mod sandbox;
mod spawn;
mod thread;

pub use arena::{clear_figures, create_arena, open_arena};
pub use cgroup::{confined_cpus, confined_memory, confined_memory_headroom};
pub use cpus::{Cpu, cpus};
pub use descriptors::{
    accept, duplicate_onto, nonblocking_pipe, nonblocking_socket, pipe, receive_with_descriptors,
    send_with_descriptor, socket_pair,
};
pub use epoll::{Event, PEER_CLOSED_EVENT, Poller, Waker};
pub use interfaces::{InterfaceAddress, interface_addresses};
pub use introspection::*;
pub use limits::{MOST_BUFFERS, MOST_BYTES, SIGNALS};
pub use machine::{
    USAGE_OF_THREAD, free_memory, load_averages, resident_memory, total_memory, uptime_seconds,
    with_executable_path,
};
pub use random::fill_random;
pub use reopen::{is_pty_master, reopen_pipe};
pub use resolver::EXTRA_RESOLVER_ERRORS;
pub use runtime::{environment_list, errno, name_this_thread, set_errno, stderr_stream, usable_cpus};
pub use sandbox::is_sandboxed;
pub use spawn::spawn;
pub use thread::{
    CANCEL_DISABLED, CPU_MASK_SIZE, CpuMask, current_cpu, set_thread_nice_value, thread_nice_value,
};
