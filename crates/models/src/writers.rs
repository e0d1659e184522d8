//! Models of handing a stream's bytes to the writer threads.

#[allow(dead_code)]
#[path = "../../../src/platform/unix/writers/outbox.rs"]
mod outbox;
#[path = "../../../src/platform/unix/writers/queue.rs"]
mod queue;

use std::sync::Arc;

use outbox::Outbox;
use queue::Queue;

use crate::raw::sync::{AtomicUsize, Ordering};
use crate::sys::socket::Wire;

struct Stream {
    queue: Arc<Queue>,
    outbox: Arc<Outbox>,
    held_by_all: &'static AtomicUsize,
    wire: Arc<Wire>,
    writers: Vec<loom::thread::JoinHandle<()>>,
}

impl Stream {
    fn with_writers(count: usize) -> Self {
        let (queue, held_by_all) = (Arc::new(Queue::default()), &*Box::leak(Box::default()));
        let wire = Wire::connect();
        let start = |_| {
            let queue = Arc::clone(&queue);
            loom::thread::spawn(move || queue.serve(|| false))
        };
        let writers = (0..count).map(start).collect();
        Self { queue, outbox: Arc::new(Outbox::new(0, held_by_all)), held_by_all, wire, writers }
    }

    fn write(&self, byte: u8) {
        if self.outbox.accept(1, |bytes| bytes.push(byte)).unwrap() {
            self.queue.push(Arc::clone(&self.outbox));
        }
    }

    fn finish(self) {
        self.queue.retire_writers(self.writers.len());
        self.writers.into_iter().for_each(|writer| writer.join().unwrap());
        assert_eq!(self.held_by_all.load(Ordering::Relaxed), 0);
    }
}

/// loom has no timeouts, so this also shows that the end of a batch does not depend on the doze's.
pub fn every_byte_is_sent_in_order() {
    let stream = Stream::with_writers(2);
    for byte in [1, 2] {
        stream.write(byte);
        stream.queue.wake_writer();
        assert_eq!(stream.wire.receive(), byte);
    }
    stream.finish();
}

/// The loop sends for itself only after what the writers held.
pub fn a_direct_write_does_not_overtake() {
    let stream = Stream::with_writers(1);
    stream.write(1);
    stream.write(2);
    assert!(stream.outbox.flush(false));
    stream.wire.send(&[3]);
    assert_eq!([(); 3].map(|()| stream.wire.receive()), [1, 2, 3]);
    stream.finish();
}

/// Once `close` returns, the bytes are out and the descriptor's number is free.
pub fn closing_waits_for_the_writer() {
    let stream = Stream::with_writers(1);
    stream.write(1);
    stream.write(2);
    stream.outbox.close(0, || unreachable!("the wire is never full"));
    stream.wire.close();
    assert_eq!([(); 2].map(|()| stream.wire.receive()), [1, 2]);
    stream.finish();
}

/// As before `exit` and `fork`: when the count reads zero, the bytes are out.
pub fn nothing_held_means_all_sent() {
    let stream = Stream::with_writers(1);
    stream.write(1);
    crate::sys::time::wait_until(|| stream.held_by_all.load(Ordering::Acquire) == 0);
    stream.wire.close();
    assert_eq!(stream.wire.receive(), 1);
    stream.finish();
}
