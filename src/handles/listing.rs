//! The lines that `uv_print_all_handles` and `uv_print_active_handles` write.

use crate::abi::HandleType;
use crate::engine::Handle;
use crate::raw::Ptr;

pub fn line(handle: Ptr<Handle>) -> String {
    let referenced = if handle.is_referenced() { 'R' } else { '-' };
    let active = if handle.is_active() { 'A' } else { '-' };
    let (name, _) = HandleType::describe(handle.kind as u32).unwrap_or((c"<unknown>", 0));
    // As the system's printf writes a pointer.
    let address = handle.as_raw().addr();
    let address = if cfg!(windows) { format!("{address:016X}") } else { format!("{address:#x}") };
    format!("[{referenced}{active}-] {:<8} {address}\n", name.to_string_lossy())
}
