//! Operations that run on the pool, one module per kind.

pub mod dns;
pub mod fs;
pub mod random;
pub mod work;
