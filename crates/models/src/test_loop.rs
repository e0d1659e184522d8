//! The loop's side of a mailbox: the same calls that the engine's poll phase and `uv_loop_close` make.

use std::sync::Arc;

use crate::handoff::Mailbox;
use crate::platform::SystemWaker;
use crate::raw::Ptr;
use crate::raw::atomic::{Batch, Inbox, Letter};
use crate::sys::Event;

pub struct TestLoop {
    pub mailbox: Box<Mailbox>,
    /// The model has no timeouts, so a doze ends only if the last job rings.
    pub dozes: bool,
    readable: Arc<Event>,
}

impl TestLoop {
    pub fn new() -> Self {
        let readable = Arc::new(Event::default());
        Self {
            mailbox: Box::new(Mailbox::new(SystemWaker::new(Arc::clone(&readable)))),
            dozes: false,
            readable,
        }
    }

    /// Sleeps until `count` letters have come to `inbox`. A lost wake-up is a deadlock.
    pub fn receive(&self, inbox: &Inbox, count: usize) -> Vec<Ptr<Letter>> {
        let (mut letters, batch) = (Vec::new(), Batch::default());
        while letters.len() < count {
            self.mailbox.doorbell.sleep_unless(
                self.dozes,
                || self.mailbox.has_mail(),
                || self.readable.wait(),
            );
            inbox.collect(&batch);
            letters.extend(std::iter::from_fn(|| batch.pop()));
        }
        letters
    }

    pub fn close(self) {
        self.mailbox.wait_for_visitors();
    }
}
