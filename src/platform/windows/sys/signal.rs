//! Signals, which Windows does not have. The console's control events and changes of its size stand in for four.
//!
//! They happen on threads of the system's, which count them in each [`Subscription`] and post its operation.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::{Mutex, OnceLock};

use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Threading::*;
use windows_sys::core::BOOL;

use super::console::{Screen, with_active_screen};
use super::operation::{Completion, Operation};
use super::{Outcome, check};
use crate::raw::{Link, List, Ptr, embeds, lock};

const SIGHUP: c_int = 1;
const SIGINT: c_int = 2;
const SIGBREAK: c_int = 21;
const SIGWINCH: c_int = 28;
/// As `uv.h` redefines it.
pub const NSIG: c_int = SIGWINCH + 1;

/// The console tells of a resize only through its input, which may be another program's to read. So a timer looks.
const RESIZE_CHECK_MILLIS: u32 = 50;

static SUBSCRIPTIONS: Mutex<Subscriptions> = Mutex::new(Subscriptions(List::new()));
static RESIZE_TIMER: Mutex<ResizeTimer> = Mutex::new(ResizeTimer { timer: null_mut(), users: 0 });
/// Columns and rows at the last look.
static KNOWN_SIZE: Mutex<Option<(u16, u16)>> = Mutex::new(None);

struct Subscriptions(List<Subscription>);

// SAFETY: a subscription's link and cells are used only under the lock, and any thread may post an operation.
unsafe impl Send for Subscriptions {}

/// One handle's interest in one signal. It stays in place from `start` to `stop`.
pub struct Subscription {
    /// It is posted at each arrival.
    pub operation: Operation,
    link: Link,
    number: Cell<c_int>,
    /// Arrivals that the handle has yet to take.
    arrivals: Cell<u32>,
    is_oneshot: Cell<bool>,
}

embeds!(Subscription, link: Link);

impl Subscription {
    pub fn new(on_arrival: fn(Completion)) -> Self {
        Self {
            operation: Operation::new(on_arrival),
            link: Link::new(),
            number: Cell::new(0),
            arrivals: Cell::new(0),
            is_oneshot: Cell::new(false),
        }
    }

    pub fn start(&self, number: c_int, is_oneshot: bool) -> Outcome<()> {
        match number {
            SIGHUP | SIGINT | SIGBREAK => install_control_handler()?,
            SIGWINCH => lock(&RESIZE_TIMER).add_user()?,
            _ => {}
        }
        let subscriptions = lock(&SUBSCRIPTIONS);
        self.number.set(number);
        self.is_oneshot.set(is_oneshot);
        subscriptions.0.push_back(Ptr::to(self));
        Ok(())
    }

    /// Forgets what has not been taken. No other thread touches the subscription after this.
    pub fn stop(&self) {
        let subscriptions = lock(&SUBSCRIPTIONS);
        self.link.unlink();
        self.arrivals.set(0);
        let number = self.number.take();
        drop(subscriptions);
        if number == SIGWINCH {
            lock(&RESIZE_TIMER).remove_user();
        }
    }

    /// Takes one arrival, if there is any, and posts the operation again if there are more.
    pub fn take_arrival(&self) -> bool {
        let _subscriptions = lock(&SUBSCRIPTIONS);
        let arrivals = self.arrivals.replace(self.arrivals.get().saturating_sub(1));
        if arrivals > 1 {
            self.operation.post(Ok(0));
        }
        arrivals > 0
    }

    /// Whether it is one-shot, and its one arrival has been taken.
    pub fn is_spent(&self) -> bool {
        let _subscriptions = lock(&SUBSCRIPTIONS);
        !self.link.is_linked() && self.arrivals.get() == 0
    }
}

/// Returns whether anyone was watching.
fn raise(number: c_int) -> bool {
    let subscriptions = lock(&SUBSCRIPTIONS);
    let (mut next, mut is_watched) = (subscriptions.0.front(), false);
    while let Some(subscription) = next {
        next = subscriptions.0.after(subscription);
        if subscription.number.get() == number {
            is_watched = true;
            subscription.arrivals.update(|count| count.saturating_add(1));
            // It stops catching at once, so that a second Ctrl+C ends a program whose loop is stuck.
            if subscription.is_oneshot.get() {
                subscription.link.unlink();
            }
            subscription.operation.post(Ok(0));
        }
    }
    is_watched
}

/// It is never removed, because that would wait for a running handler, and the one for `SIGHUP` does not return.
fn install_control_handler() -> Outcome<()> {
    static INSTALLED: OnceLock<Outcome<()>> = OnceLock::new();

    // SAFETY: the handler has the signature that the system expects.
    *INSTALLED.get_or_init(|| check(unsafe { SetConsoleCtrlHandler(Some(on_control_event), 1) }))
}

/// Returning false passes the event to the next handler. The last one ends the process.
extern "system" fn on_control_event(event: u32) -> BOOL {
    BOOL::from(match event {
        CTRL_C_EVENT => raise(SIGINT),
        CTRL_BREAK_EVENT => raise(SIGBREAK),
        // Windows ends the process when this returns, or else after some seconds. The loop gets those seconds.
        CTRL_CLOSE_EVENT if raise(SIGHUP) => loop {
            std::thread::park();
        },
        _ => false,
    })
}

/// Raises `SIGWINCH` if the console's size has changed since the last look.
pub fn check_for_resize() {
    let mut known = lock(&KNOWN_SIZE);
    if let Ok(size) = with_active_screen(Screen::size)
        && known.replace(size).is_some_and(|before| before != size)
    {
        raise(SIGWINCH);
    }
}

/// It runs while some handle watches `SIGWINCH`, and the process has a console.
struct ResizeTimer {
    timer: HANDLE,
    users: usize,
}

// SAFETY: any thread may delete a timer.
unsafe impl Send for ResizeTimer {}

impl ResizeTimer {
    fn add_user(&mut self) -> Outcome<()> {
        extern "system" fn on_tick(_: *mut c_void, _: u8) {
            check_for_resize();
        }

        // The new user is not to hear of a resize that came before it.
        check_for_resize();
        if self.timer.is_null() && lock(&KNOWN_SIZE).is_some() {
            let (mut timer, period) = (null_mut(), RESIZE_CHECK_MILLIS);
            // SAFETY: the handle is valid for writes, and the callback takes no context.
            check(unsafe {
                CreateTimerQueueTimer(
                    &mut timer,
                    null_mut(),
                    Some(on_tick),
                    null(),
                    period,
                    period,
                    WT_EXECUTEDEFAULT,
                )
            })?;
            self.timer = timer;
        }
        self.users += 1;
        Ok(())
    }

    fn remove_user(&mut self) {
        self.users -= 1;
        if self.users == 0 && !self.timer.is_null() {
            // SAFETY: the timer exists. This waits for a running tick, which does not take the timer's lock.
            unsafe { DeleteTimerQueueTimer(null_mut(), self.timer, INVALID_HANDLE_VALUE) };
            self.timer = null_mut();
        }
    }
}
