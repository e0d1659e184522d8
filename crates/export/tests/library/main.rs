//! The crate through its API. What needs the command, or OTLP's variables, is in `../programs`.

mod html;
mod metrics;
mod server;
mod support;
