//! The handles that own a descriptor or a process.

mod any_stream;
mod listener;
mod offload;
mod overload;
mod pipe;
mod poll;
mod process;
mod signal;
mod socket_buffer;
mod tcp;
mod transport;
mod tty;
mod udp;

pub use pipe::Pipe;
pub use poll::Poll;
pub use process::Process;
pub use signal::Signal;
pub use tcp::Tcp;
pub use transport::Descriptor;
pub use tty::Tty;
pub use udp::{SendRequest, Udp};
