//! The metrics: what they are, their values from one reading to the next, and Prometheus's text for them.

mod families;
mod histogram;
mod ledger;
mod scrape;

pub use families::{CULPRIT_STALL_TIME, CULPRIT_STALLS, DELAY, FAMILIES, Metric};
pub use histogram::{BOUNDS, DelayHistogram};
pub use ledger::{Ledger, Script, Snapshot, Tally};
pub use scrape::Scrape;

pub type LiveLoops = std::sync::Arc<dyn Fn() -> Vec<crate::Loop> + Send + Sync>;
