//! Conversions of text: IP addresses, international host names, the names of functions, and WTF-8.

pub mod address;
pub mod idna;
pub mod symbol;
pub mod wtf8;
