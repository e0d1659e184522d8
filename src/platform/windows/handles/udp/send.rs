//! Sending. Every datagram goes to the system at once, which keeps them in order, so closing the handle right
//! afterwards loses none that fitted. One that does not fit, or follows one that did not, becomes an operation.

use std::cell::Cell;
use std::ffi::c_uint;

use windows_sys::Win32::Networking::WinSock::{AF_INET, SOCKET, WSAEWOULDBLOCK};

use super::Udp;
use crate::abi::{Error, RequestType, Result, uv_udp_send_cb};
use crate::engine::{Gap, Request};
use crate::handles::udp::{allow_only, check_destination};
use crate::platform::windows::proactor::Deferred;
use crate::platform::{Datagram, UdpSender};
use crate::raw::alloc::try_box;
use crate::raw::{Buffer, Link, List, Ptr, Vacant, embeds};
use crate::sys::address::SocketAddress;
use crate::sys::operation::{Completion, Operation, Target};
use crate::sys::{datagram, socket};

#[repr(C)]
pub struct SendRequest {
    request: Request,
    progress: Progress,
    pub udp: Ptr<Udp>,
    pub on_sent: uv_udp_send_cb,
}

#[repr(C)]
struct Progress {
    link: Link,
    /// Its share of the handle's `queued_bytes`. As in libuv, that is none if it went out at once.
    queued_bytes: Cell<usize>,
    /// There while the system has the datagram, since the request has no room for an operation.
    transfer: Cell<Option<Box<Transfer>>>,
    /// `None` until the system has answered.
    outcome: Cell<Option<Result<()>>>,
    _padding: usize,
}

const _: () = assert!(size_of::<Progress>() == size_of::<Gap>());

embeds!(SendRequest, request: Request, kind UV_UDP_SEND);
embeds!(SendRequest, progress.link: Link);

#[repr(C)]
struct Transfer {
    operation: Operation,
    request: Ptr<SendRequest>,
    destination: Option<SocketAddress>,
}

embeds!(Transfer, operation: Operation);

#[repr(C)]
pub struct Sender {
    report: Deferred,
    /// Those without their callback yet, oldest first.
    requests: List<SendRequest>,
    /// How many of them have a [`Transfer`].
    transfers: Cell<usize>,
}

embeds!(Sender, report: Deferred);

impl Default for Sender {
    fn default() -> Self {
        let report = Deferred::new(|deferred| deferred.owner::<Sender>().owner::<Udp>().report_sends());
        Self { report, requests: List::new(), transfers: Cell::new(0) }
    }
}

impl Sender {
    pub fn cancel(&self) {
        self.report.cancel();
        for request in self.requests.iter() {
            let transfer = request.progress.transfer.take();
            request.progress.transfer.set(transfer.inspect(|transfer| transfer.operation.cancel()));
        }
    }
}

impl UdpSender for Ptr<Udp> {
    type Request = SendRequest;

    fn send(self, place: Vacant<SendRequest>, datagram: &Datagram, on_sent: uv_udp_send_cb) -> Result<()> {
        let (socket, destination) = self.prepare(datagram)?;
        let (transfer, outcome) = (Cell::new(None), Cell::new(None));
        let request = place.fill(SendRequest {
            request: Request::new(RequestType::UV_UDP_SEND),
            progress: Progress {
                link: Link::new(),
                queued_bytes: Cell::new(0),
                transfer,
                outcome,
                _padding: 0,
            },
            udp: self,
            on_sent,
        });
        self.handle.event_loop.begin_request(request.part());
        self.handle.activate();
        self.sender.requests.push_back(request);
        self.queued_requests.update(|count| count + 1);
        let at_once = (self.sender.transfers.get() == 0)
            .then(|| datagram::send(socket, datagram.buffers, destination.as_ref()))
            .filter(|sent| !sent.is_err_and(|error| error.is(WSAEWOULDBLOCK)));
        let outcome = match at_once {
            Some(sent) => Some(sent.map(drop).map_err(Error::from)),
            None => self.start_transfer(request, datagram.buffers, destination).err().map(Err),
        };
        if outcome.is_some() {
            request.progress.outcome.set(outcome);
            self.handle.event_loop.defer(&self.sender.report);
        }
        Ok(())
    }

    fn try_send(self, datagram: &Datagram) -> Result<usize> {
        let (socket, destination) = self.prepare(datagram)?;
        // Nothing may overtake a request.
        if !self.sender.requests.is_empty() {
            return Err(Error::EAGAIN);
        }
        Ok(datagram::send(socket, datagram.buffers, destination.as_ref())?)
    }

    fn try_send_many<'a>(
        self,
        count: usize,
        datagram_at: impl Fn(usize) -> Result<Datagram<'a>>,
        flags: c_uint,
    ) -> Result<usize> {
        allow_only(0, flags)?;
        if count == 0 {
            return Err(Error::EINVAL);
        }
        let send = |index| self.try_send(&datagram_at(index)?);
        send(0)?;
        Ok((1..count).find(|&index| send(index).is_err()).unwrap_or(count))
    }
}

impl Ptr<Udp> {
    /// Gives the socket and the destination. Unix takes an unspecified one to mean this host, and Winsock does not.
    fn prepare(self, datagram: &Datagram) -> Result<(SOCKET, Option<SocketAddress>)> {
        check_destination(&self.handle, datagram)?;
        let family = datagram.destination.map_or(AF_INET.into(), |address| address.family());
        Ok((self.ensure_bound(family, 0)?, datagram.destination.map(|address| address.or_loopback())))
    }

    fn start_transfer(
        self,
        request: Ptr<SendRequest>,
        buffers: &[Buffer],
        destination: Option<SocketAddress>,
    ) -> Result<()> {
        let operation = Operation::new(|done| done.handle.owner::<Udp>().on_transferred(done));
        let transfer = try_box(Transfer { operation, request, destination })?;
        let target = Target { file: socket::as_handle(self.socket.get()), route: self.route.get() };
        datagram::start_send(
            &transfer.operation,
            self.part(),
            target,
            buffers,
            transfer.destination.as_ref(),
        )?;
        request.progress.transfer.set(Some(transfer));
        request.progress.queued_bytes.set(Buffer::total_len(buffers));
        self.queued_bytes.update(|bytes| bytes.wrapping_add(Buffer::total_len(buffers)));
        self.sender.transfers.update(|count| count + 1);
        Ok(())
    }

    fn on_transferred(self, done: Completion) {
        let request = done.operation.owner::<Transfer>().request;
        let outcome = socket::outcome_of(done, self.socket.get());
        request.progress.transfer.take();
        request.progress.outcome.set(Some(outcome.map(drop).map_err(Error::from)));
        self.sender.transfers.update(|count| count - 1);
        if !self.handle.is_closing() {
            self.handle.event_loop.defer(&self.sender.report);
        }
    }

    /// Runs the callbacks that are due. Sends that these start have theirs in a later round, or one chain could
    /// hold the loop.
    pub(super) fn report_sends(self) {
        let (event_loop, requests) = (self.handle.event_loop, &self.sender.requests);
        for _ in 0..self.queued_requests.get() {
            let Some(request) = requests.front() else { return };
            let Some(outcome) = request.progress.outcome.get() else { return };
            request.progress.link.unlink();
            self.queued_requests.update(|count| count - 1);
            self.queued_bytes.update(|bytes| bytes.wrapping_sub(request.progress.queued_bytes.get()));
            self.deactivate_if_idle();
            // The callback may throw, or run the loop again to wait for the next one.
            if !requests.is_empty() && !self.handle.is_closing() {
                event_loop.defer(&self.sender.report);
            }
            event_loop.end_request(request.part());
            if let Some(on_sent) = request.on_sent {
                event_loop.invoke(
                    RequestType::UV_UDP_SEND,
                    on_sent,
                    (request.as_c(), Error::status(outcome)),
                );
            }
        }
    }
}
