//! Callbacks that ran for long: telling the program's hook, and recording them in the page.

use std::ffi::{c_int, c_void};

use gyre_page::{Figures, Recorded, SLOW_CALLBACK};

use super::{Monitor, Publication, code_on_page, public_phase};
use crate::abi::{Result, gyre_stall_cb, gyre_stall_t};
use crate::engine::{Loop, Site};
use crate::raw::Ptr;
use crate::sys;

pub fn set_stall_hook(
    event_loop: Ptr<Loop>,
    threshold: u64,
    hook: gyre_stall_cb,
    argument: *mut c_void,
) -> Result<()> {
    let monitor = Monitor::of(event_loop)?;
    monitor.stall_threshold.set(threshold);
    monitor.reconfigure(|| monitor.on_stall.set((hook, argument)));
    Ok(())
}

impl Monitor {
    #[inline]
    pub(super) fn check_for_stall(&self, site: Site, started_at: u64, duration: u64) {
        if let Publication::Page { stall_threshold, .. } = self.publication.get()
            && duration >= stall_threshold.min(SLOW_CALLBACK)
        {
            record(&self.figures.get(), site, started_at, duration, duration >= stall_threshold);
        }
        if let (Some(hook), argument) = self.on_stall.get()
            && duration >= self.stall_threshold.get()
        {
            let stall = gyre_stall_t {
                phase: public_phase(self.event_loop.phase()),
                source: site.subject.source,
                r#type: site.subject.kind as c_int,
                type_name: site.subject.name().as_ptr(),
                function: site.function as *const c_void,
                started_at,
                duration,
            };
            hook(self.event_loop.as_c(), &stall, argument);
        }
    }
}

#[cold]
fn record(figures: &Figures, site: Site, started_at: u64, duration: u64, is_stall: bool) {
    let function = site.function as u64;
    let own_record = figures.slowest.iter().find(|record| record.function.get() == function);
    let earlier = own_record.and_then(|record| record.read());
    let (file, address_in_file) = match &earlier {
        Some(earlier) => (earlier.file.clone(), earlier.address_in_file),
        None => sys::file_holding(site.function).unwrap_or_default(),
    };
    let call = Recorded {
        function,
        file,
        address_in_file,
        calls: 1,
        total_time: duration,
        longest: duration,
        started_at,
        subject: code_on_page(site.subject),
        phase: figures.phase.get(),
    };
    if is_stall {
        figures.recent_stalls[figures.stalls.get() as usize % figures.recent_stalls.len()].write(&call);
        figures.stall_time.add(duration);
        figures.stalls.0.fetch_add(1, std::sync::atomic::Ordering::Release);
    }
    if let Some((record, earlier)) = own_record.zip(earlier) {
        let (calls, total_time) = (earlier.calls.wrapping_add(1), earlier.total_time.wrapping_add(duration));
        record.write(&Recorded {
            calls,
            total_time,
            ..if duration > earlier.longest { call } else { earlier }
        });
    } else if let Some(mildest) = figures.slowest.iter().min_by_key(|record| record.longest.get())
        && mildest.longest.get() < duration
    {
        mildest.write(&call);
    }
}
