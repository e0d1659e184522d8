//! Writing to streams that the program shares.

use std::os::fd::AsFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr, write};

use crate::text::printable;

/// Writes a line to stderr in one piece, so that the program's own output cannot split it.
pub fn warn(message: &str) {
    print_to_stderr(&line(message));
}

pub fn line(message: &str) -> String {
    format!("gyre: {}\n", printable(message))
}

/// To stdout. A reader that has seen enough is no failure.
pub fn print(text: &str) -> Result<(), crate::Failure> {
    match write_all(std::io::stdout(), text) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(format!("cannot print: {error}").into())
        }
        _ => Ok(()),
    }
}

/// A stream that has closed is no reason to stop watching the program.
pub fn print_to_stderr(text: &str) {
    _ = write_all(std::io::stderr(), text);
}

/// Waits for room, even if the program has made the stream non-blocking, as libuv does to a pipe.
pub fn write_all(stream: impl AsFd, text: &str) -> std::io::Result<()> {
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        match retry_on_intr(|| write(&stream, rest)) {
            Ok(0) => return Err(std::io::ErrorKind::WriteZero.into()),
            Ok(written) => rest = &rest[written..],
            Err(Errno::AGAIN) => {
                retry_on_intr(|| poll(&mut [PollFd::new(&stream, PollFlags::OUT)], None))?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_lost_on_a_non_blocking_stream_with_a_slow_reader() {
        let (reader, writer) = std::io::pipe().unwrap();
        rustix::io::ioctl_fionbio(&writer, true).unwrap();
        let text = "a report\n".repeat(200_000);
        let received = std::thread::spawn(move || std::io::read_to_string(reader).unwrap());
        write_all(writer, &text).unwrap();
        assert!(received.join().unwrap() == text);
    }
}
