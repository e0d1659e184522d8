//! The handles that own a socket, a pipe, the console, a process or a signal.

mod channel;
mod pipe;
mod poll;
mod process;
mod signal;
mod socket_buffer;
mod tcp;
mod tty;
mod udp;

pub use channel::Channel;
pub use pipe::Pipe;
pub use poll::Poll;
pub use process::Process;
pub use signal::Signal;
pub use tcp::Tcp;
pub use tty::Tty;
pub use udp::{SendRequest, Udp};
