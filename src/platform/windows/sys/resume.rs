//! Wakes every loop when the machine resumes from sleep.
//!
//! A wait's timeout stands still while the machine sleeps, but the clock does not. So timers may be overdue.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, Once};

use windows_sys::Win32::Foundation::ERROR_SUCCESS;
use windows_sys::Win32::System::Power::*;
use windows_sys::Win32::UI::WindowsAndMessaging::{DEVICE_NOTIFY_CALLBACK, PBT_APMRESUMEAUTOMATIC};

use super::port::Poster;
use crate::platform::Waker;
use crate::raw::lock;

static LOOPS: Mutex<Vec<Poster>> = Mutex::new(Vec::new());

/// Drop it before closing the port.
pub struct WakeOnResume(Poster);

impl WakeOnResume {
    pub fn new(poster: Poster) -> Self {
        static SUBSCRIBED: Once = Once::new();
        SUBSCRIBED.call_once(subscribe);
        lock(&LOOPS).push(poster);
        Self(poster)
    }
}

impl Drop for WakeOnResume {
    fn drop(&mut self) {
        lock(&LOOPS).retain(|&poster| poster != self.0);
    }
}

/// If this fails, timers are only late.
fn subscribe() {
    extern "system" fn on_power_event(_: *const c_void, event: u32, _: *const c_void) -> u32 {
        if event == PBT_APMRESUMEAUTOMATIC {
            lock(&LOOPS).iter().for_each(Waker::wake);
        }
        ERROR_SUCCESS
    }

    let recipient =
        DEVICE_NOTIFY_SUBSCRIBE_PARAMETERS { Callback: Some(on_power_event), Context: null_mut() };
    let recipient = Box::into_raw(Box::new(recipient)).cast();
    // SAFETY: the recipient is never freed, and the library stays loaded.
    unsafe { PowerRegisterSuspendResumeNotification(DEVICE_NOTIFY_CALLBACK, recipient, &mut null_mut()) };
}
