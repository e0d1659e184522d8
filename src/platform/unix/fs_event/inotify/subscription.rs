//! What one started handle watches, and what it makes of a notice.

use std::ffi::{CStr, CString, c_int};

use super::FsEvent;
use super::tree::Tree;
use super::watches::{SubscriptionId, Watches};
use crate::abi::{Error, Result, UV_CHANGE, UV_RENAME};
use crate::raw::Ptr;
use crate::raw::alloc::try_c_string;
use crate::sys::fs;
use crate::sys::inotify::{Notice, WatchId};

/// The arguments of one callback.
pub struct Report {
    pub subscriber: SubscriptionId,
    pub name: Option<CString>,
    pub events: c_int,
    pub outcome: Result<()>,
}

pub struct Subscription {
    pub id: SubscriptionId,
    pub handle: Ptr<FsEvent>,
    pub path: CString,
    /// Empty if the path could not be watched again after a fork.
    root: Option<WatchId>,
    tree: Option<Tree>,
}

impl Subscription {
    pub fn new(id: SubscriptionId, handle: Ptr<FsEvent>, path: &CStr) -> Result<Self> {
        Ok(Self { id, handle, path: try_c_string(path.to_bytes())?, root: None, tree: None })
    }

    /// After a failure, some watches may be left to [release](Self::release).
    pub fn watch(&mut self, watches: &mut Watches, recursive: bool) -> Result<()> {
        if recursive {
            return self.watch_tree(watches, fs::real_path(&self.path)?);
        }
        self.root = Some(watches.add(&self.path, self.id)?);
        Ok(())
    }

    fn watch_tree(&mut self, watches: &mut Watches, root_path: CString) -> Result<()> {
        let root = *self.root.insert(watches.add(&root_path, self.id)?);
        self.tree.insert(Tree::new(self.id, root, root_path)?).refresh(watches)
    }

    /// Starts over in a new set of watches. A path that has gone since has nothing more to report.
    pub fn watch_again(&mut self, watches: &mut Watches) -> Result<()> {
        self.root = None;
        let watched = match self.tree.take() {
            Some(tree) => self.watch_tree(watches, tree.into_root_path()),
            None => self.watch(watches, false),
        };
        watched.or_else(|error| if error == Error::ENOENT { Ok(()) } else { Err(error) })
    }

    pub fn watches_the_same_as(&self, other: &Self) -> bool {
        self.root == other.root && self.tree.is_some() == other.tree.is_some()
    }

    pub fn release(self, watches: &mut Watches) {
        match (self.tree, self.root) {
            (Some(tree), _) => tree.release(watches),
            (None, Some(root)) => watches.remove(root, self.id),
            (None, None) => {}
        }
    }

    /// Fails only for want of memory, and then reports have been lost.
    pub fn handle_notice(
        &mut self,
        watches: &mut Watches,
        notice: Notice,
        mut queue: impl FnMut(Report) -> Result<()>,
    ) -> Result<()> {
        let subscriber = self.id;
        let mut report = |name, events, outcome| queue(Report { subscriber, name, events, outcome });
        if let Some(name) = self.name_for(notice)? {
            report(Some(name), notice.events(), Ok(()))?;
        }
        let Some(tree) = &mut self.tree else { return Ok(()) };
        let mut found = Vec::new();
        let outcome = tree.follow(watches, notice, &mut found);
        found.into_iter().try_for_each(|name| report(Some(name), UV_RENAME as c_int, Ok(())))?;
        if outcome.is_err() {
            report(self.name_for(notice)?, 0, outcome)?;
        }
        Ok(())
    }

    /// Catches up with a tree whose notices were lost, and says that anything may have changed.
    pub fn handle_loss(&mut self, watches: &mut Watches) -> Report {
        let outcome = self.tree.as_mut().map_or(Ok(()), |tree| tree.refresh(watches));
        Report { subscriber: self.id, name: None, events: UV_RENAME as c_int | UV_CHANGE as c_int, outcome }
    }

    /// None for a subdirectory's notice about itself, which repeats one from its parent.
    fn name_for(&self, notice: Notice) -> Result<Option<CString>> {
        match (notice.name, &self.tree) {
            (Some(name), Some(tree)) => tree.relative_path(notice.watch, name),
            (Some(name), None) => try_c_string(name.to_bytes()),
            (None, _) if self.root == Some(notice.watch) => {
                try_c_string(self.path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default())
            }
            (None, _) => return Ok(None),
        }
        .map(Some)
    }
}
