//! Receiving. An idle handle holds no buffer: it waits until the socket is readable, and then asks for one.
//!
//! TCP waits with a read of zero bytes. Here that would discard the datagram, and Microsoft allows `MSG_PEEK` only
//! in calls that are not overlapped.

use windows_sys::Win32::Networking::WinSock::{WSAECONNRESET, WSAENETRESET};

use super::Udp;
use crate::abi::*;
use crate::handles::udp::DATAGRAMS_PER_TURN;
use crate::platform::UdpReceiver;
use crate::platform::windows::proactor::Deferred;
use crate::raw::alloc::try_box;
use crate::raw::{Buffer, Ptr, embeds};
use crate::sys::afd::{self, Readiness};
use crate::sys::socket::SOCKET;
use crate::sys::{Outcome, WindowsError, datagram};

#[repr(C)]
pub struct Receiver {
    udp: Ptr<Udp>,
    readiness: Readiness,
    /// Starts the next wait for a callback that throws, or that runs the loop again.
    next_wait: Deferred,
}

embeds!(Receiver, next_wait: Deferred);

impl Receiver {
    pub fn cancel(&self) {
        self.readiness.operation.cancel();
        self.next_wait.cancel();
    }

    fn wait(&self) -> Outcome<()> {
        if self.udp.on_received.get().is_none() || self.readiness.operation.is_pending() {
            return Ok(());
        }
        self.readiness.start(self.udp.part(), self.udp.socket.get(), afd::RECEIVE)
    }

    fn wait_or_report(&self) {
        self.wait().unwrap_or_else(|error| self.readiness.operation.fail_later(self.udp.part(), error));
    }
}

impl UdpReceiver for Ptr<Udp> {
    fn start_receiving(self, allocate: uv_alloc_cb, on_received: uv_udp_recv_cb) -> Result<()> {
        self.ensure_can_receive(allocate, on_received)?;
        self.ensure_bound(AF_INET, 0)?;
        let receiver = self.receiver.get_or_create(|| {
            try_box(Receiver {
                udp: self,
                readiness: Readiness::new(|done| done.handle.owner::<Udp>().on_readable(done.outcome)),
                next_wait: Deferred::new(|deferred| deferred.owner::<Receiver>().wait_or_report()),
            })
        })?;
        self.allocate.set(allocate);
        self.on_received.set(on_received);
        self.handle.activate();
        Ok(receiver.wait().inspect_err(|_| self.stop_receiving())?)
    }

    /// A wait that is under way has taken nothing, so it can stay.
    fn stop_receiving(self) {
        self.allocate.set(None);
        self.on_received.set(None);
        self.deactivate_if_idle();
    }

    fn receives_batches(self) -> bool {
        false
    }
}

impl Ptr<Udp> {
    fn on_readable(self, outcome: Outcome) {
        let Some(on_received) = self.on_received.get() else { return };
        let receiver = self.receiver.get().expect("it started the wait");
        match outcome {
            Ok(_) => {
                self.handle.event_loop.defer(&receiver.next_wait);
                (0..DATAGRAMS_PER_TURN).all(|_| self.receive_one());
                receiver.next_wait.cancel();
            }
            // The system also cancels an operation when the thread that started it ends.
            Err(WindowsError::ABORTED) => {}
            Err(error) => {
                self.stop_receiving();
                let (status, nothing) = (Error::from(error).code() as isize, Buffer::empty());
                return self
                    .handle
                    .invoke(on_received, (self.as_c(), status, nothing.as_c(), std::ptr::null(), 0));
            }
        }
        receiver.wait_or_report();
    }

    /// Returns whether there may be more.
    fn receive_one(self) -> bool {
        let Some((socket, buffer)) = self.borrow_buffer() else { return false };
        let received = datagram::receive(socket as SOCKET, &buffer);
        match &received {
            Ok(incoming) => self.deliver(incoming.length.cast_signed(), &buffer, Some(incoming), 0),
            Err(error) if is_complaint(*error) => self.return_unused(&buffer, Error::EAGAIN),
            Err(error) => self.return_unused(&buffer, (*error).into()),
        }
        received.err().is_none_or(is_complaint)
    }
}

/// ICMP's answer to an earlier send: the port was closed, or the datagram ran out of hops. Windows reports those
/// even on a socket that is not connected, so any client that went away would look like a failure of the server.
fn is_complaint(error: WindowsError) -> bool {
    error.is(WSAECONNRESET) || error.is(WSAENETRESET)
}
