//! Where the loader enters `takeover`.

use super::takeover;
use crate::sys::{at_load, preserving_errno};

at_load!(preserving_errno(takeover::start));

/// Not part of the API: see `takeover::LOAD_HOOK`.
#[unsafe(export_name = "gyre_private_hook_helkpxck")]
extern "C" fn libraries_loaded() {
    preserving_errno(takeover::libraries_loaded);
}
