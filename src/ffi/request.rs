use std::ffi::{c_char, c_int, c_void};
use std::ptr::null;

use super::convert::{object, status};
use super::layout::layout;
use crate::abi::*;
use crate::engine::Request;
use crate::handles::stream::Write;
use crate::platform::{FileSystem, SystemFiles};
use crate::requests::dns::{AddressLookup, NameLookup};
use crate::requests::fs::FsRequest;
use crate::requests::random::Random;
use crate::requests::work::Work;

layout!(uv_req_t => Request { data: data, r#type: kind });

/// Cancels a write, or a pool request that has not started; otherwise `UV_EBUSY`. Its callback still runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cancel(req: *mut uv_req_t) -> c_int {
    let request = unsafe { object(req) };
    let event_loop = match request.kind {
        RequestType::UV_WRITE => return status(|| request.owner::<Write>().cancel()),
        RequestType::UV_FS => request.owner::<FsRequest>().event_loop,
        RequestType::UV_WORK => Some(request.owner::<Work>().event_loop),
        RequestType::UV_GETADDRINFO => request.owner::<AddressLookup>().event_loop,
        RequestType::UV_GETNAMEINFO => request.owner::<NameLookup>().event_loop,
        RequestType::UV_RANDOM => Some(request.owner::<Random>().event_loop),
        _ => return Error::EINVAL.code(),
    };
    // The loop of a request that has finished may be gone.
    let Some(event_loop) = event_loop.filter(|_| request.is_outstanding()) else {
        return Error::EBUSY.code();
    };
    if request.kind == RequestType::UV_FS && SystemFiles::cancel(event_loop, request.owner()) {
        return 0;
    }
    status(|| event_loop.cancel_job(request))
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
