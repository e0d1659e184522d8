//! Models of `uv_async_send`.

use loom::sync::atomic::{AtomicBool, Ordering};

use crate::handoff::{Mailbox, SendState};
use crate::raw::Ptr;
use crate::raw::atomic::Letter;
use crate::test_loop::TestLoop;

struct Handle {
    mailbox: Ptr<Mailbox>,
    letter: Letter,
    state: SendState,
}

impl Handle {
    fn new(event_loop: &TestLoop) -> Self {
        Self { mailbox: Ptr::to(&event_loop.mailbox), letter: Letter::default(), state: SendState::default() }
    }

    fn send(&self) {
        self.state.send(|| self.mailbox.post_wakeup(Ptr::to(&self.letter)));
    }
}

/// After a close, the handle is in the mailbox exactly if it was pending, and the loop may go.
pub fn closing_waits_for_the_sender() {
    let event_loop = TestLoop::new();
    // So that every send uses the waker.
    event_loop.mailbox.embed();
    let handle = Handle::new(&event_loop);
    let shared = Ptr::to(&handle);
    let sender = loom::thread::spawn(move || shared.send());
    assert_eq!(handle.state.close(), event_loop.mailbox.has_mail());
    event_loop.close();
    sender.join().unwrap();
}

/// What a thread wrote before its send is seen by this callback, or else another callback follows.
pub fn a_merged_send_is_seen() {
    let (event_loop, message) = (TestLoop::new(), AtomicBool::new(false));
    let handle = Handle::new(&event_loop);
    handle.send();
    let (shared, written) = (Ptr::to(&handle), Ptr::to(&message));
    let sender = loom::thread::spawn(move || {
        written.store(true, Ordering::Relaxed);
        shared.send();
    });
    loop {
        event_loop.receive(&event_loop.mailbox.wakeups, 1);
        handle.state.acknowledge();
        if message.load(Ordering::Relaxed) {
            break;
        }
    }
    sender.join().unwrap();
}
