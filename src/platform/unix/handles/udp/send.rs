//! Sending. A request goes out at once unless others await their callback; those that gather
//! meanwhile go out together in the next pending or poll phase.

use std::cell::Cell;
use std::ffi::c_uint;
use std::iter;
use std::os::fd::RawFd;

use super::Udp;
use crate::abi::{Error, RequestType, Result, uv_udp_send_cb};
use crate::engine::Request;
use crate::handles::udp::{allow_only, check_destination};
use crate::platform::Datagram;
use crate::platform::UdpSender;
use crate::platform::unix::poller::Ready;
use crate::raw::{Buffer, BufferList, Link, Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::datagram::{self, Outgoing};

impl Outgoing for Datagram<'_> {
    fn buffers(&self) -> &[Buffer] {
        self.buffers
    }

    fn destination(&self) -> Option<&SocketAddress> {
        self.destination.as_ref()
    }
}

#[repr(C)]
pub struct SendRequest {
    request: Request,
    pub udp: Ptr<Udp>,
    pub on_sent: uv_udp_send_cb,
    link: Link,
    buffers: BufferList,
    destination: SocketAddress,
    has_destination: bool,
    /// `ECANCELED` until the kernel has answered.
    outcome: Cell<Result<()>>,
}

embeds!(SendRequest, request: Request, kind UV_UDP_SEND);
embeds!(SendRequest, link: Link);

impl Outgoing for Ptr<SendRequest> {
    fn buffers(&self) -> &[Buffer] {
        self.buffers.remaining()
    }

    fn destination(&self) -> Option<&SocketAddress> {
        self.has_destination.then_some(&self.destination)
    }
}

impl UdpSender for Ptr<Udp> {
    type Request = SendRequest;

    fn send(self, place: Vacant<SendRequest>, datagram: &Datagram, on_sent: uv_udp_send_cb) -> Result<()> {
        check_destination(&self.handle, datagram)?;
        self.socket_for(datagram)?;
        let request = place.fill(SendRequest {
            request: Request::new(RequestType::UV_UDP_SEND),
            udp: self,
            on_sent,
            link: Link::new(),
            buffers: BufferList::new(datagram.buffers)?,
            destination: datagram.destination.unwrap_or_else(|| SocketAddress::unspecified(libc::AF_UNSPEC)),
            has_destination: datagram.destination.is_some(),
            outcome: Cell::new(Err(Error::ECANCELED)),
        });
        let is_first = self.requests.is_empty() && !self.reporting_sends.get();
        self.handle.event_loop.begin_request(request.part());
        self.handle.activate();
        self.requests.push_back(request);
        self.first_unsent.update(|first| first.or(Some(request)));
        self.queued_requests.update(|count| count + 1);
        self.queued_bytes.update(|bytes| bytes.wrapping_add(Buffer::total_len(datagram.buffers)));
        if is_first {
            self.send_queued();
        }
        if self.first_unsent.get().is_some() {
            self.handle.event_loop.watch(&self.watcher, Ready::WRITE);
        }
        Ok(())
    }

    fn try_send(self, datagram: &Datagram) -> Result<usize> {
        check_destination(&self.handle, datagram)?;
        self.ensure_no_requests()?;
        datagram::send(self.socket_for(datagram)?, datagram)
    }

    fn try_send_many<'a>(
        self,
        count: usize,
        datagram_at: impl Fn(usize) -> Result<Datagram<'a>>,
        flags: c_uint,
    ) -> Result<usize> {
        allow_only(0, flags)?;
        let fd = self.watcher.fd().ok().filter(|_| count > 0).ok_or(Error::EINVAL)?;
        self.ensure_no_requests()?;
        let send_from = |first| {
            let rest = (first + 1..count).map_while(|index| datagram_at(index).ok());
            datagram::send_batch(fd, iter::once(datagram_at(first)?).chain(rest))
        };
        let mut sent = send_from(0)?;
        // A short batch means that the next datagram failed.
        while sent < count
            && sent.is_multiple_of(datagram::BATCH)
            && let Ok(more) = send_from(sent)
        {
            sent += more;
        }
        Ok(sent)
    }
}

impl Udp {
    #[inline]
    fn socket_for(&self, datagram: &Datagram) -> Result<RawFd> {
        self.ensure_bound(datagram.destination().map_or(libc::AF_UNSPEC, SocketAddress::family), 0)
    }

    /// Nothing may overtake a request.
    fn ensure_no_requests(&self) -> Result<()> {
        if self.requests.is_empty() { Ok(()) } else { Err(Error::EAGAIN) }
    }
}

impl Ptr<Udp> {
    /// Sends until the socket is full, and asks for a pending phase in which to report.
    pub(super) fn send_queued(self) {
        while let (Some(first), Ok(fd)) = (self.first_unsent.get(), self.watcher.fd()) {
            let unsent = || iter::successors(Some(first), |&request| self.requests.after(request));
            let sent = match self.requests.after(first) {
                None => datagram::send(fd, &first).map(|_| 1),
                Some(_) => datagram::send_batch(fd, unsent()),
            };
            if sent == Err(Error::EAGAIN) {
                return;
            }
            for request in unsent().take(sent.unwrap_or(1)) {
                request.outcome.set(sent.map(drop));
                self.first_unsent.set(self.requests.after(request));
            }
            self.handle.event_loop.defer(&self.watcher);
        }
    }

    /// Runs the callbacks of the requests that have their outcome.
    pub(super) fn report_sends(self) {
        let event_loop = self.handle.event_loop;
        self.reporting_sends.set(true);
        while let Some(request) =
            self.requests.front().filter(|&front| Some(front) != self.first_unsent.get())
        {
            request.link.unlink();
            self.queued_requests.update(|count| count - 1);
            self.queued_bytes.update(|bytes| bytes.wrapping_sub(Buffer::total_len(request.buffers())));
            request.buffers.release();
            event_loop.end_request(request.part());
            if let Some(on_sent) = request.on_sent {
                let status = Error::status(request.outcome.get());
                event_loop.invoke(RequestType::UV_UDP_SEND, on_sent, (request.as_c(), status));
            }
        }
        self.reporting_sends.set(false);
        if self.first_unsent.get().is_none() {
            event_loop.unwatch(&self.watcher, Ready::WRITE);
            self.deactivate_if_idle();
        }
    }

    pub(super) fn cancel_sends(self) {
        self.first_unsent.set(None);
        self.report_sends();
    }
}
