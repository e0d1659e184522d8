//! The exports of `gyre.h`.

mod version;
