use std::ffi::{c_char, c_int, c_void};
use std::ptr::null;

use super::convert::{object, status};
use super::layout::layout;
use crate::abi::*;
use crate::engine::Request;
use crate::handles::stream::Write;

layout!(uv_req_t => Request { data: data, r#type: kind });

/// Cancels a write, or a pool request that has not started; otherwise `UV_EBUSY`. Its callback still runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cancel(req: *mut uv_req_t) -> c_int {
    let request = unsafe { object(req) };
    status(|| match request.kind {
        RequestType::UV_WRITE => request.owner::<Write>().cancel(),
        _ => request.cancel(),
    })
}

/// The size of that type's struct, or `(size_t) -1`.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_size(r#type: uv_req_type) -> usize {
    RequestType::describe(r#type).map_or(usize::MAX, |(_, size)| size)
}

/// The type's name, such as "write", or NULL.
#[unsafe(no_mangle)]
pub extern "C" fn uv_req_type_name(r#type: uv_req_type) -> *const c_char {
    RequestType::describe(r#type).map_or(null(), |(name, _)| name.as_ptr())
}

/// Reads `req->type`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_req_get_type(req: *const uv_req_t) -> uv_req_type {
    unsafe { (*req).r#type }
}

/// Reads `req->data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_req_get_data(req: *const uv_req_t) -> *mut c_void {
    unsafe { (*req).data }
}

/// Sets `req->data`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_req_set_data(req: *mut uv_req_t, data: *mut c_void) {
    unsafe { (*req).data = data };
}
