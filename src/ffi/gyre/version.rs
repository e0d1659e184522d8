use std::ffi::c_char;

/// Gyre's own version, such as "0.1.0". libuv has no such symbol, so finding it tells the two apart.
#[unsafe(no_mangle)]
pub extern "C" fn gyre_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
