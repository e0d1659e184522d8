//! Input for the generator's test. Nothing named "inner" may reach the header.

#[repr(C)]
pub struct uv_unmentioned_s {
    pub field: i32,
}

#[repr(C)]
pub struct Inner {
    pub field: i32,
}

pub const UV_LIMIT: i32 = 1;
pub const INNER_LIMIT: i32 = 2;

#[unsafe(no_mangle)]
pub extern "C" fn gyre_answer() -> i32 {
    INNER_LIMIT
}
