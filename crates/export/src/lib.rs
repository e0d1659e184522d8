//! What the `gyre` command hands to other tools. It takes plain data, and knows nothing of processes.
//!
//! An [`Exporter`] serves Prometheus metrics and pushes over OTLP. An [`HtmlReport`] makes the page.
//! The monitored program dies with the command, so everything here takes bounded memory, and no fault
//! leaves the thread that it happens on.

#![forbid(unsafe_code)]

mod exporter;
mod html;
mod input;
mod labels;
mod metrics;
mod otlp;
mod server;
pub mod text;

pub use exporter::{Exporter, Settings};
pub use html::HtmlReport;
pub use input::{Frame, Jobs, Loop, RunSummary, Stall};
pub use labels::{Label, Labels};
pub use metrics::DelayHistogram;

/// Figures that a panic left half updated are better than no figures.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
