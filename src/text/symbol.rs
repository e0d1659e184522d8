//! Naming a function from its address.

use crate::sys;

/// The symbol's name, else `file+0x…` if the file is stripped, else just the address.
pub fn function_name(address: usize) -> String {
    sys::symbol_at(address).unwrap_or_else(|| match sys::file_holding(address) {
        Some((path, address_in_file)) => format!("{}+{address_in_file:#x}", String::from_utf8_lossy(&path)),
        None => format!("{address:#x}"),
    })
}
