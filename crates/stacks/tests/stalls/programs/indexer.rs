//! A Rust callback that sleeps in a function that is inlined.

use std::ffi::{c_int, c_void};
use std::time::Duration;

/// Room for a `uv_timer_t`.
type Timer = [u64; 32];

unsafe extern "C" {
    fn uv_default_loop() -> *mut c_void;
    fn uv_timer_init(event_loop: *mut c_void, timer: *mut Timer) -> c_int;
    fn uv_timer_start(
        timer: *mut Timer,
        callback: extern "C" fn(*mut Timer),
        after: u64,
        every: u64,
    ) -> c_int;
    fn uv_run(event_loop: *mut c_void, mode: c_int) -> c_int;
}

#[inline(always)]
fn flush_index() {
    std::thread::sleep(Duration::from_millis(400)); // expect: flush_index blocked
}

extern "C" fn on_due(_: *mut Timer) {
    flush_index(); // expect: on_due blocked
    println!("flushed");
}

fn main() {
    let timer = Box::into_raw(Box::new([0; 32]));
    // SAFETY: the timer is never freed.
    unsafe {
        uv_timer_init(uv_default_loop(), timer);
        uv_timer_start(timer, on_due, 40, 0);
        uv_run(uv_default_loop(), 0);
    }
}
