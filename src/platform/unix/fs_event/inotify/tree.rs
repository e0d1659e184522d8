//! The directories below a watched path, for `UV_FS_EVENT_RECURSIVE`.
//!
//! The kernel watches single directories, and its notices lag behind the disk: by the time one is read,
//! the path it names may lead nowhere, or to another directory. So a notice only says where to look, and
//! the tree takes over what it finds there. Whatever made a look come out wrong has a notice of its own
//! further down the queue, and the look for that one puts it right.
//!
//! A new directory is first watched and then listed. Each of its files is therefore either in the listing
//! or in a later notice, and now and then in both.

use std::ffi::{CStr, CString};
use std::iter::successors;

use super::HashMap;
use super::watches::{SubscriptionId, Watches};
use crate::abi::{Error, Result, UV_DIRENT_DIR, UV_DIRENT_UNKNOWN};
use crate::raw::alloc::{try_c_string, try_push, try_slice};
use crate::sys::fs::{Directory, Entry};
use crate::sys::inotify::{Notice, WatchId};

#[derive(Default)]
struct Node {
    /// The parent, and the name that this directory has there. The root has neither.
    place: Option<(WatchId, CString)>,
    children: HashMap<CString, WatchId>,
    was_listed: bool,
}

pub struct Tree {
    subscriber: SubscriptionId,
    root: WatchId,
    /// Absolute, since the program may change its working directory.
    root_path: CString,
    nodes: HashMap<WatchId, Node>,
}

impl Tree {
    /// A tree of only its root, which is watched already. [`Self::refresh`] finds the rest.
    pub fn new(subscriber: SubscriptionId, root: WatchId, root_path: CString) -> Result<Self> {
        let mut nodes = HashMap::default();
        nodes.try_reserve(1).map_err(|_| Error::ENOMEM)?;
        nodes.insert(root, Node::default());
        Ok(Self { subscriber, root, root_path, nodes })
    }

    pub fn into_root_path(self) -> CString {
        self.root_path
    }

    pub fn relative_path(&self, directory: WatchId, name: &CStr) -> Result<CString> {
        self.path(None, directory, Some(name))
    }

    /// Brings the whole tree in line with the disk.
    pub fn refresh(&mut self, watches: &mut Watches) -> Result<()> {
        self.explore(watches, self.root, None)
    }

    /// Follows a change, and adds to `found` the paths of all that lies in directories not listed before.
    pub fn follow(&mut self, watches: &mut Watches, notice: Notice, found: &mut Vec<CString>) -> Result<()> {
        let Some(node) = self.nodes.get(&notice.watch) else { return Ok(()) };
        let directory = match (notice.name, &node.place) {
            // A directory that could not be read before may have new permissions.
            (Some(name), _)
                if notice.is_about_directory()
                    && (notice.is_arrival()
                        || notice.is_attribute_change() && !node.children.contains_key(name)) =>
            {
                self.look_at(watches, notice.watch, name)?
            }
            // A move within the tree has given it its new place by now. After a move out, this look drops it.
            (None, Some((parent, name))) if notice.is_own_move() => {
                let (parent, name) = (*parent, try_c_string(name.to_bytes())?);
                self.look_at(watches, parent, &name)?.filter(|&directory| directory != notice.watch)
            }
            (None, Some(_)) if notice.is_last() => {
                self.prune(watches, notice.watch);
                None
            }
            _ => None,
        };
        directory.map_or(Ok(()), |directory| self.explore(watches, directory, Some(found)))
    }

    /// Gives up every watch, the root's too.
    pub fn release(self, watches: &mut Watches) {
        self.nodes.into_keys().for_each(|directory| watches.remove(directory, self.subscriber));
    }

    fn explore(
        &mut self,
        watches: &mut Watches,
        first: WatchId,
        mut found: Option<&mut Vec<CString>>,
    ) -> Result<()> {
        let mut waiting = Vec::new();
        try_push(&mut waiting, first)?;
        while let Some(directory) = waiting.pop() {
            let Some(node) = self.nodes.get(&directory) else { continue };
            let path = self.path(Some(&self.root_path), directory, None)?;
            let Some(entries) = if_reachable(Directory::sorted_entries(&path))? else { continue };

            let mut gone = Vec::new();
            for (name, &child) in &node.children {
                if !entries
                    .binary_search_by(|entry| entry.name.cmp(name))
                    .is_ok_and(|at| may_be_directory(&entries[at]))
                {
                    try_push(&mut gone, child)?;
                }
            }
            gone.into_iter().for_each(|child| self.prune(watches, child));

            let is_new = !std::mem::replace(&mut self.node(directory).was_listed, true);
            for entry in &entries {
                if is_new && let Some(found) = &mut found {
                    try_push(found, self.relative_path(directory, &entry.name)?)?;
                }
                if may_be_directory(entry)
                    && let Some(child) = self.look_at(watches, directory, &entry.name)?
                {
                    try_push(&mut waiting, child)?;
                }
            }
        }
        Ok(())
    }

    /// Makes the child `name` of `parent` whichever directory is there on the disk, if any.
    fn look_at(&mut self, watches: &mut Watches, parent: WatchId, name: &CStr) -> Result<Option<WatchId>> {
        let path = self.path(Some(&self.root_path), parent, Some(name))?;
        // All that can fail comes before the tree changes.
        let (own_name, key) = (try_c_string(name.to_bytes())?, try_c_string(name.to_bytes())?);
        self.nodes.try_reserve(1).map_err(|_| Error::ENOMEM)?;
        self.node(parent).children.try_reserve(1).map_err(|_| Error::ENOMEM)?;
        let directory = if_reachable(watches.add_directory(&path, self.subscriber))?
            // A bind mount, or a move not yet heard of, can make a directory seem to lie inside itself.
            .filter(|&directory| !self.lineage(parent).any(|ancestor| ancestor == directory));

        if let Some(directory) = directory {
            self.detach(directory);
        }
        if let Some(&former) = self.node(parent).children.get(name) {
            self.prune(watches, former);
        }
        if let Some(directory) = directory {
            self.nodes.entry(directory).or_default().place = Some((parent, own_name));
            self.node(parent).children.insert(key, directory);
        }
        Ok(directory)
    }

    /// Takes a directory away from its parent, which is returned.
    fn detach(&mut self, directory: WatchId) -> Option<WatchId> {
        let (parent, name) = self.nodes.get_mut(&directory)?.place.take()?;
        self.node(parent).children.remove(&name);
        Some(parent)
    }

    /// Drops a directory and all below it, leaves first, with neither recursion nor allocation.
    fn prune(&mut self, watches: &mut Watches, top: WatchId) {
        self.detach(top);
        let mut next = Some(top);
        while let Some(directory) = next {
            next = self.node(directory).children.values().next().copied().or_else(|| {
                let parent = self.detach(directory);
                self.nodes.remove(&directory);
                watches.remove(directory, self.subscriber);
                parent
            });
        }
    }

    fn node(&mut self, directory: WatchId) -> &mut Node {
        self.nodes.get_mut(&directory).expect("parents and children are in the tree")
    }

    /// The directory, its parent, and so on up to the root.
    fn lineage(&self, directory: WatchId) -> impl Iterator<Item = WatchId> + Clone {
        successors(Some(directory), |directory| Some(self.nodes.get(directory)?.place.as_ref()?.0))
    }

    /// Joins `base`, the way from the root to `directory`, and `name`.
    fn path(&self, base: Option<&CStr>, directory: WatchId, name: Option<&CStr>) -> Result<CString> {
        let way = self
            .lineage(directory)
            .filter_map(|directory| Some(self.nodes.get(&directory)?.place.as_ref()?.1.as_c_str()));
        let backwards = name.into_iter().chain(way).chain(base).map(CStr::to_bytes);
        let mut end = backwards.clone().map(|part| part.len() + 1).sum();
        let mut path = try_slice(end, || b'/')?;
        path[end - 1] = 0;
        for part in backwards {
            end -= part.len() + 1;
            path[end..][..part.len()].copy_from_slice(part);
        }
        CString::from_vec_with_nul(path.into_vec()).map_err(|_| Error::EINVAL)
    }
}

fn may_be_directory(entry: &Entry) -> bool {
    matches!(entry.kind, UV_DIRENT_DIR | UV_DIRENT_UNKNOWN)
}

/// A directory that has gone, or that the user may not read, is left out of the tree without complaint.
fn if_reachable<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::ENOENT | Error::ENOTDIR | Error::ELOOP | Error::EACCES) => Ok(None),
        result => result.map(Some),
    }
}
