//! A loop's watches in the kernel, which its subscriptions share.

use std::collections::HashMap;
use std::ffi::CStr;
use std::os::fd::RawFd;

use crate::abi::{Error, Result};
use crate::raw::alloc::try_reserve;
use crate::sys::file_notices::{Notices, Notifier, WatchId};

/// Names the time from one start of a handle to its stop. Later starts get higher numbers.
pub type SubscriptionId = u64;

pub struct Watches {
    notifier: Notifier,
    /// Each list is sorted, and none is empty.
    subscribers: HashMap<WatchId, Vec<SubscriptionId>>,
}

impl Watches {
    pub fn new() -> Result<Self> {
        Ok(Self { notifier: Notifier::new()?, subscribers: HashMap::new() })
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

    pub fn add_folder(&mut self, path: &CStr, subscriber: SubscriptionId) -> Result<WatchId> {
        let watch = self.notifier.watch_folder(path)?;
        self.join(watch, subscriber)
    }

    fn join(&mut self, watch: WatchId, subscriber: SubscriptionId) -> Result<WatchId> {
        let listed = self.subscribers.try_reserve(1).map_err(|_| Error::ENOMEM).and_then(|()| {
            let list = self.subscribers.entry(watch).or_default();
            if let Err(place) = list.binary_search(&subscriber) {
                try_reserve(list, 1)?;
                list.insert(place, subscriber);
            }
            Ok(watch)
        });
        listed.inspect_err(|_| self.remove(watch, subscriber))
    }

    pub fn remove(&mut self, watch: WatchId, subscriber: SubscriptionId) {
        let unused = self.subscribers.get_mut(&watch).is_none_or(|list| {
            list.retain(|&listed| listed != subscriber);
            list.is_empty()
        });
        if unused {
            self.subscribers.remove(&watch);
            self.notifier.unwatch(watch);
        }
    }

    /// The first subscriber of `watch` from `least` on.
    pub fn subscriber_from(&self, watch: WatchId, least: SubscriptionId) -> Option<SubscriptionId> {
        let list = self.subscribers.get(&watch)?;
        list.get(list.partition_point(|&listed| listed < least)).copied()
    }
}
