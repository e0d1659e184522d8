//! Where the loader enters `takeover`.

use crate::sys::preserving_errno;
use crate::takeover;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = {
    extern "C" fn start() {
        preserving_errno(takeover::start);
    }
    start
};

/// Not part of the API: see `takeover::LOAD_HOOK`.
#[unsafe(export_name = "gyre_private_hook_helkpxck")]
extern "C" fn libraries_loaded() {
    preserving_errno(takeover::libraries_loaded);
}
