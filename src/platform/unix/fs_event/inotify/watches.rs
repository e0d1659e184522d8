//! A loop's watches in the kernel, which its subscriptions share.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::os::fd::RawFd;

use super::HashMap;
use crate::abi::{Error, Result};
use crate::sys::inotify::{Notices, Notifier, WatchId};

/// Names the time from one start of a handle to its stop. Later starts get higher numbers.
pub type SubscriptionId = u64;

pub struct Watches {
    notifier: Notifier,
    /// No set is empty.
    subscribers: HashMap<WatchId, BTreeSet<SubscriptionId>>,
}

impl Watches {
    pub fn new() -> Result<Self> {
        Ok(Self { notifier: Notifier::new()?, subscribers: HashMap::default() })
    }

    pub fn fd(&self) -> RawFd {
        self.notifier.fd()
    }

    pub fn read<'a>(&self, buffer: &'a mut [u8]) -> Result<Notices<'a>> {
        self.notifier.read(buffer)
    }

    pub fn add(&mut self, path: &CStr, subscriber: SubscriptionId) -> Result<WatchId> {
        let watch = self.notifier.watch(path)?;
        self.join(watch, subscriber)
    }

    pub fn add_directory(&mut self, path: &CStr, subscriber: SubscriptionId) -> Result<WatchId> {
        let watch = self.notifier.watch_directory(path)?;
        self.join(watch, subscriber)
    }

    fn join(&mut self, watch: WatchId, subscriber: SubscriptionId) -> Result<WatchId> {
        if self.subscribers.try_reserve(1).is_err() {
            self.remove(watch, subscriber);
            return Err(Error::ENOMEM);
        }
        self.subscribers.entry(watch).or_default().insert(subscriber);
        Ok(watch)
    }

    pub fn remove(&mut self, watch: WatchId, subscriber: SubscriptionId) {
        let unused = self.subscribers.get_mut(&watch).is_none_or(|subscribers| {
            subscribers.remove(&subscriber);
            subscribers.is_empty()
        });
        if unused {
            self.subscribers.remove(&watch);
            self.notifier.unwatch(watch);
        }
    }

    /// The first subscriber of `watch` from `least` on.
    pub fn subscriber_from(&self, watch: WatchId, least: SubscriptionId) -> Option<SubscriptionId> {
        self.subscribers.get(&watch)?.range(least..).next().copied()
    }
}
