//! Operations that run on the pool, one module per kind.

pub mod work;
