use std::ffi::c_int;

use super::convert::{object, status, vacant};
use super::layout::layout;
use crate::abi::*;
use crate::requests::work::Work;

layout!(uv_work_t => Work { r#loop: event_loop, work_cb: work, after_work_cb: after_work });

/// Runs `work_cb` on the pool, then `after_work_cb`, which may be NULL, on the loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_queue_work(
    r#loop: *mut uv_loop_t,
    req: *mut uv_work_t,
    work_cb: uv_work_cb,
    after_work_cb: uv_after_work_cb,
) -> c_int {
    status(|| unsafe { Work::queue(object(r#loop), vacant(req)?, work_cb, after_work_cb) })
}
